//! The child process: it launches a user's kernel between guard bands, with two fills and several
//! times over, and reports what that shows.

use std::io::{stdin, stdout};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use super::protocol::{Argument, Call, Reply, Rows, Run, receive, send};
use super::traces::{FILLS, Traces};
use crate::error::{Error, Result};
use crate::gpu::{self, Buffer, Gpu, Kernel, LaunchConfig};

/// The hidden command that makes Diptych this process.
pub const COMMAND: &str = "kernel-worker";

/// A guard band is at least this many rows, so that a block's worth of overrun lands in it.
const GUARD_ROWS: usize = 40;
const GUARD_ALIGNMENT: usize = 1 << 16;
/// Added to the fill around the input, so that copying from there does not pass for no write at all.
const INPUT_FILL_OFFSET: u8 = 1;
const REPEATS: usize = 3;
const TIMED_LAUNCHES: usize = 15;
/// A slow kernel is launched fewer times.
const PATIENCE: Duration = Duration::from_millis(500);

/// Answers calls until the parent hangs up.
pub fn serve() {
    let gpu = Gpu::start();
    while let Ok((call, blocks)) = receive::<Call>(&mut stdin().lock()) {
        match gpu.clone().and_then(|gpu| examine(&gpu, &call, [&blocks[0], &blocks[1]], &blocks[2])) {
            Ok((run, output)) => answer(&Ok(run), &output),
            Err(error) => answer(&Err(error.to_string()), &[]),
        }
    }
}

fn answer(reply: &Reply, output: &[u8]) {
    // If the parent has gone, the next read ends this process.
    let _ = send(&mut stdout().lock(), reply, &[output]);
}

/// A picture on the card, with a band of spare memory before it and after it.
struct Guarded {
    buffer: Buffer<u8>,
    rows: Rows,
    guard: usize,
}

impl Guarded {
    fn new(gpu: &Gpu, rows: Rows) -> Result<Self> {
        let guard = (GUARD_ROWS * rows.pitch).next_multiple_of(GUARD_ALIGNMENT);
        Ok(Self { buffer: gpu.buffer(2 * guard + rows.pitch * rows.size[1])?, rows, guard })
    }

    fn address(&self) -> u64 {
        self.buffer.address() + self.guard as u64
    }

    /// Everything but the pixels of `picture` becomes `fill`.
    fn reset(&mut self, fill: u8, picture: &[u8]) -> Result<()> {
        let Rows { size: [width, height], pitch, pixel_bytes, .. } = self.rows;
        let mut bytes = vec![fill; 2 * self.guard + pitch * height];
        for (to, from) in bytes[self.guard..].chunks_mut(pitch).zip(picture.chunks(pitch)) {
            to[..width * pixel_bytes].copy_from_slice(&from[..width * pixel_bytes]);
        }
        self.buffer.write(&bytes)
    }
}

struct Bench<'a> {
    gpu: &'a Gpu,
    call: &'a Call,
    kernel: Kernel,
    input: Guarded,
    output: Guarded,
}

impl Bench<'_> {
    /// The whole output buffer after one launch on freshly filled memory.
    fn run(&mut self, fill: u8, picture: &[u8]) -> Result<Vec<u8>> {
        self.input.reset(fill + INPUT_FILL_OFFSET, picture)?;
        self.output.reset(fill, &[])?;
        self.launch()?;
        self.output.buffer.to_vec()
    }

    fn launch(&self) -> Result<Duration> {
        let (Call { arguments, block, grid, shared_bytes, input, timeout, .. }, mut textures) = (self.call, Vec::new());
        let mut values = Vec::new();
        for argument in arguments {
            values.push(match *argument {
                Argument::Input => self.input.address(),
                Argument::Output => self.output.address(),
                Argument::Bits(bits) => bits,
                Argument::Texture(sampler) => {
                    let texels = gpu::Texels {
                        address: self.input.address(),
                        size: input.size,
                        pitch: input.pitch,
                        channels: input.channels,
                        sample_bytes: input.pixel_bytes / input.channels,
                    };
                    // SAFETY: these rows are `self.input`'s, which outlives `textures`.
                    textures.push_mut(unsafe { self.gpu.texture(texels, sampler) }?).handle()
                }
            });
        }
        // Every value travels in 64 bits, of which a parameter takes the low ones.
        let sized = values.iter().zip(self.kernel.parameter_sizes());
        let arguments: Vec<_> = sized.map(|(value, size)| &bytemuck::bytes_of(value)[..(*size).min(8)]).collect();
        let (grid, timeout) = (LaunchConfig { blocks: *grid, threads: *block, shared_bytes: *shared_bytes }, *timeout);

        // A running kernel cannot be stopped. This says so, and the parent ends the process.
        let (_finished, watch) = channel::<()>();
        std::thread::spawn(move || {
            if watch.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
                answer(
                    &Err(format!(
                        "the kernel was stopped after {} s: look for a loop that does not end",
                        timeout.as_secs_f64()
                    )),
                    &[],
                );
            }
        });
        // SAFETY: nothing is known of a user's kernel. This process exists to take the consequences.
        let launched = self.gpu.timed(|| unsafe { self.kernel.launch_with_bytes(grid, &arguments) });
        launched.map(|((), time)| time).map_err(|error| crash(&error))
    }
}

fn crash(error: &Error) -> Error {
    const CAUSES: [(&str, &str); 6] = [
        (
            "ILLEGAL_ADDRESS",
            "crashed on an address far outside its pictures: check its bounds and its index arithmetic",
        ),
        ("MISALIGNED_ADDRESS", "crashed on a misaligned address: check its pointer casts against the pitch"),
        ("ASSERT", "failed an assertion"),
        ("LAUNCH_FAILED", "crashed, as it does on shared memory out of range"),
        ("OUT_OF_RESOURCES", "needs too many registers for this block: choose a smaller @block"),
        ("INVALID_VALUE", "cannot be launched with this @block, @grid and @shared"),
    ];
    let text = error.to_string();
    CAUSES
        .iter()
        .find(|(code, _)| text.contains(code))
        .map_or(error.clone(), |(_, cause)| Error::invalid(format!("the kernel {cause}")))
}

fn examine(gpu: &Gpu, call: &Call, [ptx, machine_code]: [&[u8]; 2], picture: &[u8]) -> Result<(Run, Vec<u8>)> {
    let input = Guarded::new(gpu, call.input)?;
    let output = Guarded::new(gpu, call.output)?;
    let machine_code = Some(machine_code).filter(|code| !code.is_empty());
    let kernel = gpu.foreign_kernel(String::from_utf8_lossy(ptx).trim_end_matches('\0'), machine_code, &call.entry)?;
    let mut bench = Bench { gpu, call, kernel, input, output };
    let mut traces =
        Traces::new(call.output, bench.output.guard, [bench.run(FILLS[0], picture)?, bench.run(FILLS[1], picture)?]);
    let start = Instant::now();
    for _ in (0..REPEATS).take_while(|repeat| *repeat == 0 || start.elapsed() < PATIENCE) {
        traces.add_repeat(&bench.run(FILLS[0], picture)?);
    }
    let (mut times, start) = (vec![bench.launch()?], Instant::now());
    while times.len() < TIMED_LAUNCHES && start.elapsed() < PATIENCE {
        times.push(bench.launch()?);
    }
    times.sort();

    Ok((Run { time: times[times.len() / 2], faults: traces.faults() }, traces.picture().to_vec()))
}
