//! A call with nothing left open, and carrying it out on a card or the simulator.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::host::{Address, Blob, Link};
use super::port::Port;
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::gpu::{self, Gpu, LaunchConfig, Loaded, Rows, Sampler, TEXTURE_ALIGNMENT, Texels, Texture};

/// A guard band is at least this many rows, so that a block's worth of overrun lands in it.
const GUARD_ROWS: usize = 40;
const GUARD_ALIGNMENT: usize = 1 << 16;

/// Indices are those of the script's regions and textures.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    /// None for those that are not used.
    pub buffers: Vec<Option<Buffer>>,
    /// The address of each one's texels is its buffer's index.
    pub textures: Vec<Option<(Texels, Sampler)>>,
    pub steps: Vec<Step>,
    pub inputs: Vec<Port>,
    /// The buffers that an input's red, green and blue are copied to, if each has its own.
    pub input_planes: Vec<Port>,
    pub output: Option<Port>,
}

impl Plan {
    pub fn output(&self) -> Result<Port> {
        self.output.ok_or_else(|| Error::Internal("a plan without an output was asked for it".into()))
    }

    pub fn name_of(&self, buffer: usize) -> &str {
        self.buffers[buffer].as_ref().map_or("", |buffer| &buffer.name)
    }

    /// Whether only kernels write to it.
    pub fn output_starts_unwritten(&self) -> bool {
        let is_output = |at: &Address| self.output.is_some_and(|port| port.buffer == at.0);
        !self.steps.iter().any(|step| matches!(step, Step::Write(at, _) | Step::Clear { at, .. } | Step::Copy { to: at, .. } if is_output(at)))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Buffer {
    pub name: String,
    pub bytes: usize,
    /// A variable's name in the module.
    pub symbol: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    Write(Address, Blob),
    Clear {
        at: Address,
        value: u8,
        bytes: usize,
    },
    /// A row's bytes, their count, and both pitches.
    Copy {
        from: Address,
        to: Address,
        rows: [usize; 4],
    },
    Launch {
        entry: String,
        config: LaunchConfig,
        arguments: Vec<Blob>,
    },
}

/// A compiled program, as a device loads it.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    pub ptx: &'a str,
    pub machine_code: Option<&'a [u8]>,
}

/// A plan's memory on a device.
pub struct Staged {
    pub gpu: Gpu,
    pub plan: Plan,
    pub addresses: Vec<u64>,
    /// The spare bytes before and after each buffer, on a card. The simulator needs none.
    pub guard: usize,
    textures: Vec<Option<Texture>>,
    memory: Vec<Option<gpu::Buffer<u8>>>,
    module: Loaded,
}

impl Staged {
    pub fn new(gpu: Gpu, image: Image, plan: Plan) -> Result<Self> {
        let widest = plan.inputs.iter().chain(&plan.output).map(|port| port.pitch).max().unwrap_or(0);
        let guard = if gpu.is_simulator() { 0 } else { (GUARD_ROWS * widest).max(1).next_multiple_of(GUARD_ALIGNMENT) };
        let module = gpu.foreign_module(image.ptx, image.machine_code)?;
        let mut addresses = Vec::new();
        let mut memory = Vec::new();
        for buffer in &plan.buffers {
            // Textures start on a multiple of their alignment, and allocations only of half that.
            let slack = if guard == 0 { 0 } else { 2 * guard + TEXTURE_ALIGNMENT };
            let own = buffer
                .as_ref()
                .filter(|buffer| buffer.symbol.is_none())
                .map(|buffer| gpu.buffer::<u8>(buffer.bytes + slack))
                .transpose()?;
            let variable = buffer.as_ref().and_then(|buffer| module.variable(buffer.symbol.as_ref()?));
            let address = own
                .as_ref()
                .map(|own| own.address().next_multiple_of(TEXTURE_ALIGNMENT as u64) + guard as u64)
                .or(variable)
                .unwrap_or(0);
            buffer.iter().zip(gpu.machine()).for_each(|(buffer, mut machine)| machine.name(address, &buffer.name));
            addresses.push(address);
            memory.push(own);
        }
        let texture = |(texels, sampler): (Texels, Sampler)| {
            // SAFETY: a plan's buffers hold their textures, and `memory` is dropped after `textures`.
            unsafe { gpu.texture(Texels { address: addresses[texels.address as usize], ..texels }, sampler) }
        };
        let textures = plan.textures.iter().map(|planned| planned.map(texture).transpose()).collect::<Result<_>>()?;
        Ok(Self { gpu, plan, addresses, guard, textures, memory, module })
    }

    /// The rows, or as many as lie in their buffer.
    fn rows(&self, (buffer, offset): Address, row_bytes: usize, count: usize, pitch: usize) -> Rows {
        let whole =
            self.plan.buffers[buffer].as_ref().filter(|_| self.addresses[buffer] != 0).map_or(0, |buffer| buffer.bytes);
        let room = usize::try_from(offset).map_or(0, |offset| whole.saturating_sub(offset));
        let address = self.addresses[buffer].wrapping_add_signed(offset);
        let row_bytes = row_bytes.min(room);
        let count = if row_bytes == 0 { 0 } else { count.min((room - row_bytes) / pitch.max(row_bytes) + 1) };
        Rows { address, pitch: pitch.max(row_bytes), row_bytes, count }
    }

    fn write(&self, bytes: &[u8], to: Rows) -> Result<()> {
        // SAFETY: `rows` has cut them to their buffer, and no more is taken of `bytes` than they hold.
        if to.count == 0 { Ok(()) } else { unsafe { self.gpu.write_rows(&bytes[..to.tight_bytes()], to) } }
    }

    fn linked(&self, blob: &Blob) -> Vec<u8> {
        let mut bytes = blob.bytes.clone();
        for &(at, link) in &blob.links {
            let value = match link {
                Link::Region((buffer, offset)) => self.addresses[buffer].wrapping_add_signed(offset),
                Link::Texture(texture) => self.textures[texture].as_ref().map_or(0, Texture::handle),
            };
            bytes.iter_mut().skip(at).zip(value.to_le_bytes()).for_each(|(to, byte)| *to = byte);
        }
        bytes
    }

    /// Fills each buffer and its guards with the byte that `fill` gives for its index.
    pub fn scribble(&mut self, fill: impl Fn(usize) -> u8) -> Result<()> {
        let mut own = self.memory.iter_mut().enumerate().filter_map(|(index, memory)| Some((index, memory.as_mut()?)));
        own.try_for_each(|(index, memory)| memory.write(&vec![fill(index); memory.length()]))
    }

    /// `inputs` are tight rows for each of the plan's. Gives the launches' time.
    pub fn perform(&mut self, inputs: &[Vec<u8>], cancel: &Cancel) -> Result<Duration> {
        for (port, bytes) in self.plan.inputs.iter().zip(inputs) {
            self.write(bytes, self.rows((port.buffer, 0), port.row_bytes(), port.rows(), port.pitch))?;
        }
        let mut time = Duration::ZERO;
        for step in self.plan.steps.clone() {
            match step {
                Step::Write(at, blob) => self.write(&self.linked(&blob), self.rows(at, blob.bytes.len(), 1, 0))?,
                Step::Clear { at, value, bytes } => {
                    let rows = self.rows(at, bytes, 1, 0);
                    self.write(&vec![value; rows.row_bytes], rows)?;
                }
                Step::Copy { from, to, rows: [row_bytes, count, from_pitch, to_pitch] } => {
                    let [from, to] =
                        [(from, from_pitch), (to, to_pitch)].map(|(at, pitch)| self.rows(at, row_bytes, count, pitch));
                    let row_bytes = from.row_bytes.min(to.row_bytes);
                    let count = from.count.min(to.count);
                    if count > 0 {
                        // SAFETY: `rows` has cut both to their buffers.
                        unsafe {
                            self.gpu.copy_rows(Rows { row_bytes, count, ..from }, Rows { row_bytes, count, ..to })
                        }?;
                    }
                }
                Step::Launch { entry, config, arguments } => {
                    let (kernel, arguments): (_, Vec<_>) =
                        (self.module.kernel(&entry)?, arguments.iter().map(|blob| self.linked(blob)).collect());
                    if !arguments.iter().map(Vec::len).eq(kernel.parameter_sizes().iter().copied()) {
                        return Err(Error::invalid(
                            "a kernel takes a struct whose layout the lab cannot work out: pass its fields one by one",
                        ));
                    }
                    let arguments: Vec<_> = arguments.iter().map(Vec::as_slice).collect();
                    // SAFETY: nothing is known of a user's kernel. The simulator checks it, and a card runs it only in a
                    // process that is there to take the consequences.
                    time += self.gpu.timed(cancel, || unsafe { kernel.launch_with_bytes(config, &arguments) })?.1;
                }
            }
        }
        Ok(time)
    }

    /// A buffer with its guards.
    pub fn fetch(&self, buffer: usize) -> Result<Vec<u8>> {
        let (Some(memory), Some(planned)) = (&self.memory[buffer], &self.plan.buffers[buffer]) else {
            return Ok(Vec::new());
        };
        let start = (self.addresses[buffer] - memory.address()) as usize - self.guard;
        Ok(memory.to_vec()?[start..][..planned.bytes + 2 * self.guard].to_vec())
    }
}
