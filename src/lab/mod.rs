//! The kernel lab: a user's own CUDA program, called as its author calls it, checked, and set beside a reference.
//!
//! `cpp` parses the program. `host` reads its host code into a script of copies and launches, and `device` cuts out
//! what NVRTC compiles. `survey` runs that once to learn each buffer's role, and `planning` then makes a plan for any
//! picture, which `simulation` runs here and `worker` on a card. `trial` puts these together.

mod call;
mod child;
mod compiler;
mod cpp;
mod device;
mod directives;
mod finding;
mod host;
mod installation;
mod judgement;
mod plan;
mod planes;
mod planning;
mod port;
mod process;
mod protocol;
mod quantity;
mod reference;
mod roles;
mod simulation;
mod source;
mod survey;
#[cfg(test)]
mod tests;
mod traces;
mod trial;
pub mod worker;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use self::call::{Prepared, Workshop};
use self::child::Child;
use self::compiler::Compiler;
pub use self::cpp::Options as CompilerOptions;
pub use self::directives::Against;
pub use self::finding::Finding;
pub use self::installation::{LIBRARY_VARIABLE, OFFER, fetch_compiler};
pub use self::judgement::{Comparison, is_fault};
pub use self::planning::{Call, Launched, sides_text};
use self::protocol::Question;
#[cfg(test)]
pub use self::reference::test_picture;
pub use self::simulation::{Inspector, Trace};
pub use self::source::{Options, Source};
use crate::cancel::Cancel;
use crate::compare::{Tolerance, differing_pixels};
use crate::error::{Error, Result};
use crate::gpu::{self, Device};
use crate::raster::Raster;

/// What "New kernel" writes.
pub const TEMPLATE: &str = include_str!("../../kernels/examples/sobel.cu");
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);

/// What makes the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Processor {
    /// The card if there is one and it can, and otherwise the simulator.
    Auto,
    Card,
    Simulator,
}

/// One trial of a program.
#[derive(Clone, Copy)]
pub struct Experiment<'a> {
    pub source: &'a Source,
    /// By name. A slider that is not here has its default.
    pub sliders: &'a [(String, f64)],
    /// In place of what the source names.
    pub against: Option<&'a Against>,
    pub picture: &'a Arc<Raster>,
    /// For one run on a card, or one block on the simulator.
    pub timeout: Duration,
    /// Whether pixels will be traced, so that the simulator must run even beside a card.
    pub wants_inspector: bool,
}

pub struct Trial {
    /// What the kernel got.
    pub input: Arc<Raster>,
    /// Black where nothing was written.
    pub raster: Arc<Raster>,
    /// For each of its pixels.
    pub unwritten: Vec<bool>,
    pub call: Call,
    /// None when the picture is the simulator's.
    pub speed: Option<Speed>,
    pub findings: Vec<Finding>,
    pub advice: Vec<Finding>,
    pub comparison: Option<Comparison>,
    /// By the kernel's `printf`.
    pub printed: String,
    /// The compiler's.
    pub warnings: String,
    pub notices: Vec<String>,
    /// None if the simulator did not run on this picture.
    pub inspector: Option<Arc<Inspector>>,
}

#[derive(Clone, Copy)]
pub struct Speed {
    /// Of all launches, between CUDA events, in the median run.
    pub time: Duration,
    /// The input's and the output's bytes over that time, and what the card is rated for.
    pub gigabytes_a_second: f64,
    pub card_gigabytes_a_second: f64,
}

impl Trial {
    /// A difference with no known cause counts only against a reference that the user named.
    pub fn is_right(&self) -> bool {
        !self.findings.iter().any(judgement::is_fault)
            && self.comparison.as_ref().is_none_or(|comparison| comparison.reference.was_found || comparison.matches())
    }

    /// For each pixel, whether one of its findings bears on it. `None` if that cannot be told from this picture.
    pub fn marks(&self, finding: &Finding) -> Result<Option<Vec<bool>>> {
        Ok(match (&self.inspector, &self.comparison) {
            _ if finding.is_at_another_size => None,
            (Some(inspector), _) if finding.line.is_some() => inspector.marks(finding)?,
            _ if finding.kind == "unwritten" && self.unwritten.contains(&true) => Some(self.unwritten.clone()),
            (_, Some(comparison)) => {
                let tolerance = if comparison.matches() { Tolerance::default() } else { comparison.tolerance };
                differing_pixels(&comparison.reference.raster, &self.raster, tolerance)
            }
            _ => None,
        })
    }
}

/// What one processor made of a plan.
struct Run {
    /// The output's buffer.
    bytes: Vec<u8>,
    unwritten: Vec<bool>,
    findings: Vec<Finding>,
    advice: Vec<Finding>,
    printed: String,
    /// On a card: its own, and that of the operation that was to be timed beside it.
    times: Option<(Duration, Option<Duration>)>,
}

/// Keeps the compiler, what it has compiled, and the child process between runs.
pub struct Lab {
    workshop: Workshop,
    processor: Processor,
    /// Only the child starts it, since a card in exclusive mode has room for one process.
    card: Option<Device>,
    child: Option<Child>,
}

impl Lab {
    /// `nvrtc` is the library or its folder. Without it, `LIBRARY_VARIABLE` says where it is, or it is sought.
    pub fn new(nvrtc: Option<PathBuf>, processor: Processor) -> Result<Self> {
        let card = match processor {
            Processor::Simulator => None,
            Processor::Auto => gpu::usable_device(gpu::chosen_device().unwrap_or(0)).ok(),
            Processor::Card => Some(gpu::usable_device(gpu::chosen_device().unwrap_or(0))?),
        };
        let compiler = Compiler::load(nvrtc, card.as_ref().map(|card| card.compute_capability))?;
        Ok(Self { workshop: Workshop::new(compiler), processor, card, child: None })
    }

    fn on_card(
        &mut self,
        prepared: &Prepared,
        inputs: &[Vec<u8>],
        timeout: Duration,
        operation: Option<String>,
        cancel: &Cancel,
    ) -> Result<Run> {
        let index = self.card.as_ref().ok_or_else(|| Error::Internal("there is no card to run on".into()))?.index;
        let mut child = self.child.take().map_or_else(|| Child::spawn(index), Ok)?;
        let blocks = [prepared.compiled.ptx.as_bytes(), &prepared.compiled.machine_code]
            .into_iter()
            .chain(inputs.iter().map(Vec::as_slice));
        let (answer, mut blocks) = child.ask(
            &Question { plan: prepared.plan.clone(), timeout, operation },
            &blocks.collect::<Vec<_>>(),
            cancel,
        )?;
        self.child = Some(child);
        let unwritten = blocks.pop().unwrap_or_default().into_iter().map(|flag| flag == 1).collect();
        let findings = answer.faults.into_iter().map(|fault| Finding { is_misbehaviour: true, ..fault }).collect();
        let times = Some((answer.time, answer.reference_time));
        Ok(Run {
            bytes: blocks.pop().unwrap_or_default(),
            unwritten,
            findings,
            advice: Vec::new(),
            printed: String::new(),
            times,
        })
    }
}
