//! Running a launch with every check on.
//!
//! Blocks first run on all cores, with races sought in shared memory alone. If threads turn out to contest a buffer,
//! the launch is undone and run again in order, with records for that buffer. So the findings never depend on timing.

mod advice;
mod checker;
mod races;
mod report;
mod undefined;

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use self::advice::Costs;
use self::checker::Checker;
use self::races::Record;
pub use self::report::{Finding, Kind, Threads};
use self::report::{Report, Sites};
use super::memory::{Buffer, DEFINED, MEMORY_BYTES, Memory, Origin, UNWRITTEN, filled};
use super::program::Action;
use super::run::{Launch, Ran};
use super::types::Space;
use crate::cpu::lock;
use crate::error::{Error, Result};

#[derive(Default)]
pub struct Checks {
    sites: Sites,
    report: Report,
    costs: Costs,
}

/// How a launch used a buffer. The low bits are the sizes of its accesses.
#[derive(Default)]
struct Usage(AtomicU8);

impl Usage {
    const READ: u8 = 1 << 4;
    const WRITTEN: u8 = 1 << 5;
    const WRITTEN_TWICE: u8 = 1 << 6;

    #[inline(always)]
    fn has(&self, flags: u8) -> bool {
        self.0.load(Relaxed) & flags == flags
    }

    #[inline(always)]
    fn note(&self, flags: u8) {
        // A store would take the cache line from the other cores.
        if !self.has(flags) {
            self.0.fetch_or(flags, Relaxed);
        }
    }

    fn is_contested(&self) -> bool {
        self.has(Self::READ | Self::WRITTEN) || self.has(Self::WRITTEN_TWICE)
    }
}

/// What a launch's checkers share.
struct Context<'a> {
    launch: Launch<'a>,
    first_thread: u32,
    sites: &'a Sites,
    /// For each instruction.
    site_of: Vec<Origin>,
    reachable: Vec<OnceLock<Vec<bool>>>,
    /// For each buffer.
    usage: Vec<Usage>,
    /// A granule is the smallest access, and these are the logarithms of their sizes.
    granules: Vec<u32>,
    shared_granule: u32,
    /// A lock orders threads in a way that is not followed.
    has_shared_lock: bool,
}

impl Context<'_> {
    /// Whether one instruction follows the other, and not merely by going round a loop.
    fn comes_after(&self, later: usize, earlier: usize) -> bool {
        let from = |start: usize| self.reachable[start].get_or_init(|| self.launch.program.reachable_from(start));
        from(earlier)[later] && !from(later)[earlier]
    }

    fn records(&self) -> Result<Vec<Vec<Record>>> {
        let counts = self.usage.iter().enumerate().map(|(index, usage)| {
            // A kernel with fences orders its blocks in ways that are not followed.
            let buffer =
                self.launch.memory.buffer(index).filter(|_| usage.is_contested() && !self.launch.program.fenced);
            buffer.map_or(0, |buffer| buffer.bytes.div_ceil(1 << self.granules[index]))
        });
        if counts.clone().sum::<usize>() * size_of::<Record>() > MEMORY_BYTES {
            let name = &self.launch.program.name;
            return Err(Error::invalid(format!("`{name}` works in place on too large a buffer to check it for races")));
        }
        counts.map(|count| filled(count, Record::default)).collect()
    }
}

fn unwritten_text(consequence: &str) -> String {
    format!(
        "This line reads memory that no thread has written, and the value {consequence}. Fill every element before it is used."
    )
}

impl Checks {
    /// `before` is a copy of the memory. Threads are numbered from `first_thread`.
    pub fn run(&mut self, launch: Launch, before: &Memory, first_thread: u32) -> Result<Ran<()>> {
        let code = &launch.program.code;
        let shared_sizes = code.iter().filter_map(|instruction| match instruction.action {
            Action::Load(access) | Action::Store(access) | Action::Atomic(access, _) => {
                Some(access.ty.bytes()).filter(|_| matches!(access.space, None | Some(Space::Shared)))
            }
            _ => None,
        });
        let swaps_shared = code.iter().any(|instruction| {
            matches!(&instruction.action, Action::Atomic(access, update) if update.swaps && access.space != Some(Space::Global))
        });
        let site_of = code.iter().map(|instruction| self.sites.number(&instruction.position)).collect();
        let mut context = Context {
            launch,
            first_thread,
            sites: &self.sites,
            site_of,
            reachable: vec![OnceLock::new(); code.len()],
            usage: launch.memory.buffers.iter().map(|_| Usage::default()).collect(),
            granules: Vec::new(),
            shared_granule: shared_sizes.min().unwrap_or(8).ilog2(),
            has_shared_lock: swaps_shared && launch.program.fenced,
        };
        let blocks = 0..launch.grid.block_count();
        let run = |context: &Context, workers, records: Vec<Vec<Record>>| {
            let records = Mutex::new(records);
            let Ran { observers, printed, error } =
                launch.run(blocks.clone(), workers, || Checker::new(context, std::mem::take(&mut lock(&records))));
            Ran {
                observers: observers.into_iter().map(|checker| (checker.report, checker.costs)).collect(),
                printed,
                error,
            }
        };
        let mut ran = run(&context, rayon::current_num_threads(), Vec::new());
        let written = (0..context.usage.len()).filter(|&index| context.usage[index].has(Usage::WRITTEN));
        let written: Vec<_> =
            written.filter_map(|index| launch.memory.buffer(index).zip(before.buffer(index))).collect();
        written.iter().for_each(|(buffer, _)| buffer.changed.store(true, Relaxed));
        if ran.error.is_none() && context.usage.iter().any(Usage::is_contested) {
            context.granules =
                context.usage.iter().map(|usage| usage.0.load(Relaxed).trailing_zeros().min(3)).collect();
            let records = context.records()?;
            written.iter().for_each(|(buffer, before)| buffer.restore(before));
            ran = run(&context, 1, records);
        }
        for (report, costs) in ran.observers {
            self.report.merge(report);
            self.costs.merge(costs);
        }
        Ok(Ran { observers: Vec::new(), printed: ran.printed, error: ran.error })
    }

    /// The host takes these bytes as a result.
    pub fn download(&mut self, buffer: &Buffer, offset: usize, bytes: usize) {
        for at in offset..offset + bytes {
            let site = buffer.origins[at].load(Relaxed);
            if site != DEFINED && site != UNWRITTEN {
                let finding = self.entry(Kind::Uninitialised, site, || unwritten_text("reaches the output"));
                finding.threads.insert(buffer.writers[at].load(Relaxed));
            }
        }
    }

    fn entry(&mut self, kind: Kind, site: Origin, text: impl FnOnce() -> String) -> &mut Finding {
        let position = self.sites.position(site);
        let new =
            || Finding { kind, text: text(), position: position.clone(), first: None, threads: Default::default() };
        self.report.0.entry((kind, site)).or_insert_with(new)
    }

    /// Faults and advice, since the last call.
    pub fn take_findings(&mut self) -> Vec<Finding> {
        for (kind, site, text) in std::mem::take(&mut self.costs).advice() {
            self.entry(kind, site, || text);
        }
        std::mem::take(&mut self.report).into_findings()
    }
}
