//! The simulated device, as a host sees it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::checks::{Checks, Finding};
use super::decode::decode;
use super::memory::{Memory, Sampler, Texels, UNWRITTEN, address};
use super::program::Program;
use super::run::{Launch, LaunchConfig, Limits, Ran};
use super::survey::{Survey, Surveyor};
use super::syntax::{Module, Operand, Variable, plain_name};
use super::trace::{Past, Trace, trace};
use super::types::Space;
use crate::error::{Error, Result};

/// Of the buffers that are kept for tracing. Each byte takes seven, with its shadows.
const MOST_HISTORY: usize = 128 << 20;

#[derive(Default)]
pub struct Machine {
    memory: Memory,
    checks: Option<Checks>,
    /// The memory as it was before the last launch.
    snapshot: Memory,
    /// The last launches with checks on.
    history: Vec<Past>,
    threads_run: u32,
    pub limits: Limits,
    /// What kernels have printed.
    pub printed: String,
    /// If this is set, each launch adds one.
    pub surveys: Option<Vec<Survey>>,
}

/// A module whose variables are in a machine's memory.
pub struct Loaded {
    module: Module,
    addresses: HashMap<String, u64>,
}

#[derive(Clone)]
pub struct Kernel(Arc<Program>);

impl Loaded {
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let found = self.module.functions.iter().find(|function| function.is_kernel && function.name == name);
        let function = found.ok_or_else(|| Error::invalid(format!("the PTX has no kernel `{name}`")))?;
        decode(&self.module, &self.addresses, function).map(|program| Kernel(Arc::new(program)))
    }

    /// The address of a `__constant__` or `__device__` variable.
    pub fn variable(&self, name: &str) -> Option<u64> {
        self.addresses.get(name).copied()
    }
}

impl Machine {
    pub fn surveying() -> Self {
        Self { surveys: Some(Vec::new()), ..Self::default() }
    }

    pub fn with_checks() -> Self {
        Self { checks: Some(Checks::default()), ..Self::default() }
    }

    pub fn allocate(&mut self, bytes: usize) -> Result<u64> {
        self.memory.allocate(bytes, self.checks.is_some())
    }

    pub fn free(&mut self, address: u64) {
        self.memory.free(address);
    }

    /// Sets what findings call a buffer.
    pub fn name(&mut self, address: u64, name: &str) {
        self.memory.span(address, 0).iter().for_each(|(buffer, _)| _ = buffer.name.set(name.into()));
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        self.memory.span(address, bytes.len()).map(|(buffer, offset)| buffer.write(offset, bytes))
    }

    /// For each byte, whether anything has written it. It takes checks to know.
    pub fn written(&self, address: u64, bytes: usize) -> Result<Vec<bool>> {
        let (buffer, offset) = self.memory.span(address, bytes)?;
        Ok(buffer.origins.iter().skip(offset).take(bytes).map(|origin| origin.load(Relaxed) != UNWRITTEN).collect())
    }

    /// The bytes count as output, so an undefined value among them is a finding.
    pub fn read(&mut self, address: u64, bytes: &mut [u8]) -> Result<()> {
        let (buffer, offset) = self.memory.span(address, bytes.len())?;
        buffer.read(offset, bytes);
        self.checks.iter_mut().for_each(|checks| checks.download(buffer, offset, bytes.len()));
        Ok(())
    }

    pub fn copy(&mut self, from: u64, to: u64, bytes: usize) -> Result<()> {
        let (source, from) = self.memory.span(from, bytes)?;
        let (target, to) = self.memory.span(to, bytes)?;
        let mut copied = vec![0; bytes];
        source.read(from, &mut copied);
        target.write(to, &copied);
        target.copy_shadows(to, source, from..from + bytes);
        Ok(())
    }

    pub fn create_texture(&mut self, texels: Texels, sampler: Sampler) -> Result<u64> {
        self.memory.create_texture(texels, sampler)
    }

    pub fn destroy_texture(&mut self, handle: u64) {
        self.memory.destroy_texture(handle);
    }

    pub fn load(&mut self, ptx: &str) -> Result<Loaded> {
        let module = Module::parse(ptx)?;
        let mut addresses = HashMap::new();
        let in_memory = |variable: &&Variable| matches!(variable.space, Space::Global | Space::Constant);
        for variable in module.variables.iter().filter(in_memory) {
            let address = self.allocate(variable.bytes)?;
            self.name(address, plain_name(&variable.name));
            addresses.insert(variable.name.clone(), address);
        }
        for variable in module.variables.iter().filter(in_memory) {
            let mut bytes = Vec::new();
            for value in &variable.initial {
                let bits = match value {
                    Operand::Name(name, offset) => {
                        addresses.get(name).map(|address| address.wrapping_add_signed(*offset))
                    }
                    literal => literal.bits_as(variable.ty),
                };
                let lacking = || {
                    Error::invalid(format!("the simulator lacks the initialiser of `{}`", plain_name(&variable.name)))
                };
                bytes.extend(&bits.ok_or_else(lacking)?.to_le_bytes()[..variable.ty.bytes()]);
            }
            bytes.resize(variable.bytes, 0);
            self.write(addresses[&variable.name], &bytes)?;
        }
        Ok(Loaded { module, addresses })
    }

    pub fn unload(&mut self, loaded: &Loaded) {
        loaded.addresses.values().for_each(|&address| self.free(address));
    }

    pub fn launch(&mut self, Kernel(program): &Kernel, grid: LaunchConfig, arguments: &[&[u8]]) -> Result<()> {
        let declared = &program.arrays[Space::Parameter as usize];
        let mut parameters = Vec::new();
        if !declared.iter().map(|parameter| parameter.bytes).eq(arguments.iter().map(|argument| Some(argument.len()))) {
            return Err(Error::invalid(format!("the arguments do not fit the parameters of `{}`", program.name)));
        }
        for (parameter, argument) in declared.iter().zip(arguments) {
            parameters.resize(parameter.offset, 0);
            parameters.extend(*argument);
        }
        let added = if self.checks.is_some() { self.take_snapshot()? } else { 0 };
        let launch = Launch { program, grid, parameters: &parameters, memory: &self.memory, limits: &self.limits };
        launch.check()?;
        let ran = match &mut self.checks {
            None if let Some(surveys) = &mut self.surveys => {
                let Ran { observers, error, .. } = launch.run(0..grid.block_count(), 1, || Surveyor::new(grid));
                surveys.extend(observers.into_iter().map(|surveyor| surveyor.survey));
                return error.map_or(Ok(()), Err);
            }
            None => launch.run(0..grid.block_count(), rayon::current_num_threads(), || ()),
            Some(checks) => {
                let threads =
                    grid.block_count().saturating_mul(grid.block_size() as u64).saturating_add(self.threads_run.into());
                let total = u32::try_from(threads).ok().filter(|total| *total < u32::MAX - 1);
                let total =
                    total.ok_or_else(|| Error::invalid("the simulator cannot check more than four billion threads"))?;
                let first_thread = std::mem::replace(&mut self.threads_run, total) + 1;
                let ran = checks.run(launch, &self.snapshot, first_thread)?;
                let program = program.clone();
                let before = self.snapshot.clone();
                self.remember(Past { program, grid, parameters, before, first_thread, bytes: added });
                ran
            }
        };
        self.printed += &ran.printed;
        ran.error.map_or(Ok(()), Err)
    }

    /// Copies the buffers that have changed, and gives their size.
    fn take_snapshot(&mut self) -> Result<usize> {
        let mut added = 0;
        self.snapshot.textures.clone_from(&self.memory.textures);
        self.snapshot.buffers.resize(self.memory.buffers.len(), None);
        for (copy, buffer) in self.snapshot.buffers.iter_mut().zip(&self.memory.buffers) {
            match buffer {
                Some(buffer) if buffer.changed.load(Relaxed) => {
                    *copy = Some(Arc::new(buffer.copy(true)?));
                    buffer.changed.store(false, Relaxed);
                    added += buffer.bytes;
                }
                Some(_) => {}
                None => *copy = None,
            }
        }
        Ok(added)
    }

    fn remember(&mut self, past: Past) {
        self.history.push(past);
        while self.history.len() > 1 && self.history.iter().map(|past| past.bytes).sum::<usize>() > MOST_HISTORY {
            self.history.remove(0);
        }
    }

    /// Faults and advice, since the last call. Without checks there are none.
    pub fn take_findings(&mut self) -> Vec<Finding> {
        let mut findings = self.checks.as_mut().map(Checks::take_findings).unwrap_or_default();
        for finding in findings.iter_mut().filter(|finding| finding.first.is_none()) {
            finding.first = finding.threads.least().and_then(|thread| self.thread(thread));
        }
        findings
    }

    /// `blockIdx` and `threadIdx` of the thread with this number.
    fn thread(&self, number: u32) -> Option<([usize; 3], [usize; 3])> {
        self.history.iter().find_map(|past| {
            past.find(number).map(|(block, thread)| (past.grid.block(block), past.grid.thread(thread)))
        })
    }

    /// The numbers of all the threads in this one's block.
    pub fn block_threads(&self, thread: u32) -> Option<std::ops::Range<u32>> {
        self.history.iter().find_map(|past| past.find(thread).map(|(block, _)| past.threads_of(block)))
    }

    /// For each byte, the number of the thread that wrote it last, or 0. It takes checks to know.
    pub fn writers(&self, address: u64, bytes: usize) -> Result<Vec<u32>> {
        let (buffer, offset) = self.memory.span(address, bytes)?;
        Ok(buffer.writers.iter().skip(offset).take(bytes).map(|writer| writer.load(Relaxed)).collect())
    }

    /// Who wrote these bytes, and from what. None if no thread did.
    pub fn trace(&self, addresses: impl Iterator<Item = u64>) -> Result<Option<Trace>> {
        let wanted = addresses.map(|at| {
            let (buffer, offset) = self.memory.span(at, 1)?;
            let writer = buffer.writers.get(offset).map_or(0, |writer| writer.load(Relaxed));
            Ok((writer, offset as u32, address::in_buffer(at).map_or(0, |(index, _)| index as u32)))
        });
        trace(&self.history, wanted.collect::<Result<_>>()?, &self.limits)
    }
}
