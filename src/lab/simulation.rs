//! Running a plan on the simulator, and asking it afterwards where a pixel came from.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Duration;

use serde::Serialize;

use super::Run;
use super::call::Prepared;
use super::finding::{Finding, as_given};
use super::plan::{Staged, Step};
use super::port::Port;
use super::traces::Traces;
use crate::cancel::Cancel;
use crate::cpu::lock;
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::ptx::Machine;

/// Who wrote a pixel, and from what.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Trace {
    pub kernel: String,
    pub block: [usize; 3],
    pub thread: [usize; 3],
    pub file: String,
    pub line: u32,
    /// The input's pixels that its value came from.
    pub reads: Vec<[usize; 2]>,
    /// The output's pixels that the same block wrote.
    #[serde(skip)]
    pub written_by_block: Vec<[usize; 2]>,
}

/// The simulator as a run left it.
pub struct Inspector {
    staged: Mutex<Staged>,
    output: Port,
}

pub fn run(prepared: &Prepared, inputs: &[Vec<u8>], timeout: Duration, cancel: &Cancel) -> Result<(Run, Inspector)> {
    let mut machine = Machine::with_checks();
    machine.limits.timeout = Some(timeout);
    let mut staged = Staged::new(Gpu::simulator(machine), prepared.compiled.image(), prepared.plan.clone())?;
    staged.perform(inputs, cancel).map_err(|error| with_first_fault(error, &staged))?;
    let output = prepared.plan.output()?;
    let bytes = staged.fetch(output.buffer)?;
    let (touched, found, printed) = with_machine(&staged, |machine| {
        Ok((
            machine.written(staged.addresses[output.buffer], bytes.len())?,
            machine.take_findings(),
            std::mem::take(&mut machine.printed),
        ))
    })?;
    let (advice, faults): (Vec<_>, Vec<_>) = found.into_iter().partition(|finding| finding.kind.is_advice());
    let traces = Traces::simulated(output, bytes, touched);
    let mut findings = Vec::from_iter(faults.into_iter().map(Finding::from));
    findings.extend(
        traces
            .faults(prepared.plan.output_starts_unwritten())
            .into_iter()
            .filter(|fault| !findings.iter().any(|known| known.is_like(fault)))
            .collect::<Vec<_>>(),
    );
    let advice = advice.into_iter().map(Finding::from).collect();
    let run =
        Run { bytes: traces.picture().to_vec(), unwritten: traces.unwritten(), findings, advice, printed, times: None };
    Ok((run, Inspector { staged: Mutex::new(staged), output }))
}

/// An access that was left out may be why a loop did not end, or an assertion failed.
fn with_first_fault(error: Error, staged: &Staged) -> Error {
    let found = staged.gpu.machine().map(|mut machine| machine.take_findings()).unwrap_or_default();
    match (error, found.into_iter().find(|finding| !finding.kind.is_advice())) {
        (Error::Invalid(cause), Some(fault)) => {
            Error::Invalid(format!("{cause}, after this fault:\n{}", Finding::from(fault)))
        }
        (error, _) => error,
    }
}

fn with_machine<T>(staged: &Staged, work: impl FnOnce(&mut Machine) -> Result<T>) -> Result<T> {
    work(
        &mut *staged
            .gpu
            .machine()
            .ok_or_else(|| Error::Internal("a card was asked what only the simulator knows".into()))?,
    )
}

impl Inspector {
    /// For each pixel, the number of the thread that wrote it, or 0.
    fn writers(&self, staged: &Staged, machine: &Machine) -> Result<Vec<u32>> {
        let bytes = staged.plan.buffers[self.output.buffer].as_ref().map_or(0, |buffer| buffer.bytes);
        let writers = machine.writers(staged.addresses[self.output.buffer], bytes)?;
        Ok(self
            .output
            .pixels()
            .map(|pixel| self.output.pixel(pixel).filter_map(|at| writers.get(at)).copied().max().unwrap_or(0))
            .collect())
    }

    /// For each pixel, a number that it shares with those that the same block wrote, or 0 if none did.
    pub fn blocks(&self) -> Result<Vec<u32>> {
        let staged = lock(&self.staged);
        with_machine(&staged, |machine| {
            let block = |writer| machine.block_threads(writer).map_or(0, |threads| threads.start);
            Ok(self.writers(&staged, machine)?.into_iter().map(block).collect())
        })
    }

    /// In an output that the host has filled nothing looks unwritten, so this looks for writes that end just where
    /// the threads do. A frame that is left on purpose may end there too, but not at an odd size.
    pub(super) fn short_grid(&self) -> Result<Option<Finding>> {
        let blocks = self.blocks()?;
        let reach = lock(&self.staged).plan.steps.iter().rev().find_map(|step| match step {
            Step::Launch { config, .. } => Some([0, 1].map(|axis| config.blocks[axis] * config.threads[axis])),
            _ => None,
        });
        let (Some([across, down]), Some(last)) = (reach, blocks.iter().rposition(|block| *block != 0)) else {
            return Ok(None);
        };
        let [width, height] = self.output.size;
        let [columns, rows] = [last % width + 1, last / width + 1];
        let is_short = match down {
            1 => last + 1 == across && across < width * height,
            _ => columns == across && across < width || rows == down && down < height,
        };
        let text = format!(
            "The grid's threads end at pixel {},{}, so those beyond it are never written. Round the grid up.",
            columns - 1,
            rows - 1
        );
        Ok(is_short.then(|| Finding::misbehaviour("unwritten", text)))
    }

    /// None if no thread wrote it.
    pub fn trace(&self, pixel: [usize; 2], cancel: &Cancel) -> Result<Option<Trace>> {
        let [width, height] = self.output.size;
        let staged = lock(&self.staged);
        if pixel[0] >= width || pixel[1] >= height {
            return Err(Error::invalid(format!(
                "{},{} is outside the output, which is {width}×{height}",
                pixel[0], pixel[1]
            )));
        }
        with_machine(&staged, |machine| {
            machine.limits.cancel = cancel.clone();
            let start = staged.addresses[self.output.buffer];
            let Some(found) = machine.trace(self.output.pixel(pixel).map(|at| start + at as u64))? else {
                return Ok(None);
            };
            let in_input = |address: &u64| {
                staged.plan.inputs.iter().chain(&staged.plan.input_planes).find_map(|port| {
                    port.pixel_at(usize::try_from(address.checked_sub(staged.addresses[port.buffer])?).ok()?)
                })
            };
            let reads: BTreeSet<_> = found.reads.iter().filter_map(in_input).map(|[x, y]| [y, x]).collect();
            let writers = self.output.pixels().zip(self.writers(&staged, machine)?);
            Ok(Some(Trace {
                kernel: found.kernel,
                block: found.block,
                thread: found.thread,
                file: as_given(&found.position.file),
                line: found.position.line,
                reads: reads.into_iter().map(|[y, x]| [x, y]).collect(),
                written_by_block: writers
                    .filter(|(_, writer)| found.block_threads.contains(writer))
                    .map(|(pixel, _)| pixel)
                    .collect(),
            }))
        })
    }

    /// For each pixel, whether a thread at fault wrote it, or if none wrote any, a thread of the same block.
    pub fn marks(&self, finding: &Finding) -> Result<Option<Vec<bool>>> {
        let (Some(threads), staged) = (&finding.threads, lock(&self.staged)) else { return Ok(None) };
        with_machine(&staged, |machine| {
            let writers = self.writers(&staged, machine)?;
            let blocks: BTreeSet<_> =
                threads.iter().filter_map(|thread| machine.block_threads(thread)).map(|block| block.start).collect();
            let by_thread: Vec<_> = writers.iter().map(|&writer| threads.contains(writer)).collect();
            let by_block = || {
                writers
                    .iter()
                    .map(|&writer| machine.block_threads(writer).is_some_and(|block| blocks.contains(&block.start)))
                    .collect()
            };
            Ok(Some(if by_thread.contains(&true) { by_thread } else { by_block() }))
        })
    }
}
