//! The observer that applies every check to one worker's blocks.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;

use super::advice::Costs;
use super::races::{Clock, Race, Record};
use super::report::{Finding, Kind, Report};
use super::undefined::Shadows;
use super::{Context, Usage};
use crate::error::Result;
use crate::ptx::memory::{DEFINED, Origin, Place, UNWRITTEN};
use crate::ptx::program::{Access, Action, Collective, Formula, Lanes, Mask, Slot, Vote, WARP, lanes};
use crate::ptx::run::{Fault, Observer, Registers, Step};

/// About so many blocks of a launch are measured for advice.
const SAMPLED_BLOCKS: u64 = 64;

pub struct Checker<'a> {
    context: &'a Context<'a>,
    pub report: Report,
    pub costs: Costs,
    block: u64,
    first_thread: u32,
    is_sampled: bool,
    clock: Clock,
    shadows: Vec<Shadows>,
    shared_origins: Vec<Origin>,
    local_origins: Vec<Origin>,
    shared_records: Vec<Record>,
    /// For each buffer that threads contest, a record for each granule.
    global_records: Vec<Vec<Record>>,
    /// For each thread, its last instruction since the last barrier that used shared memory.
    shared_uses: Vec<Option<usize>>,
    /// Whether the access under way is volatile or atomic.
    strong: bool,
    /// Whether it loads one address for all lanes. The compiler makes such a load in threads that do not use it too.
    may_be_needless: bool,
    /// The races of such loads, by site. Their values count as undefined, and the race is a finding once one is used.
    suspected: HashMap<Origin, Race>,
}

impl<'a> Checker<'a> {
    pub fn new(context: &'a Context<'a>, global_records: Vec<Vec<Record>>) -> Self {
        let program = context.launch.program;
        let grid = context.launch.grid;
        let shared_bytes = program.shared_bytes + grid.shared_bytes;
        Self {
            context,
            report: Report::default(),
            costs: Costs::default(),
            block: 0,
            first_thread: 0,
            is_sampled: false,
            clock: Clock::default(),
            shadows: Vec::new(),
            shared_origins: vec![UNWRITTEN; shared_bytes],
            local_origins: vec![UNWRITTEN; program.local_bytes * grid.block_size()],
            shared_records: vec![Record::default(); shared_bytes.div_ceil(1 << context.shared_granule)],
            global_records,
            shared_uses: vec![None; grid.block_size().next_multiple_of(WARP)],
            strong: false,
            may_be_needless: false,
            suspected: HashMap::new(),
        }
    }

    #[cold]
    fn find(&mut self, kind: Kind, site: Origin, thread: usize, text: impl FnOnce() -> String) {
        let grid = self.context.launch.grid;
        let position = self.context.sites.position(site);
        let first = Some((grid.block(self.block), grid.thread(thread)));
        let new = || Finding { kind, text: text(), position: position.clone(), first, threads: Default::default() };
        self.report.0.entry((kind, site)).or_insert_with(new).threads.insert(self.first_thread + thread as u32);
    }

    fn line(&self, site: Origin) -> u32 {
        self.context.sites.position(site).line
    }

    /// Finds the lanes in which these bits of the slot are undefined.
    #[inline(always)]
    fn relies_on(&mut self, step: &Step, slot: Slot, among: Mask, bits: u64, purpose: &str) {
        for lane in lanes(self.shadows[step.file].lanes(slot) & among) {
            let (undefined, origin) = self.shadows[step.file].get(slot, lane);
            let here = self.context.site_of[step.at];
            let line = self.line(here);
            if undefined & bits == 0 || self.confirms_race(origin, step.thread(lane)) {
                continue;
            } else if origin == UNWRITTEN {
                let text = || format!("A variable that was never given a value {purpose} on this line.");
                self.find(Kind::Uninitialised, here, step.thread(lane), text);
            } else {
                let text = || super::unwritten_text(&format!("{purpose} on line {line}"));
                self.find(Kind::Uninitialised, origin, step.thread(lane), text);
            }
        }
    }

    #[inline(always)]
    fn origin(&self, place: Place) -> Origin {
        match place {
            Place::Global(buffer, offset) => {
                let buffer = self.context.launch.memory.buffer(buffer as usize);
                buffer.map_or(DEFINED, |buffer| buffer.origins[offset as usize].load(Relaxed))
            }
            Place::Shared(offset) => self.shared_origins[offset as usize],
            Place::Local(offset) => self.local_origins[offset as usize],
            Place::Parameter(_) | Place::Nowhere => DEFINED,
        }
    }

    #[inline(always)]
    fn set_origin(&mut self, place: Place, origin: Origin, thread: u32) {
        match place {
            Place::Global(index, offset) => {
                let Some(buffer) = self.context.launch.memory.buffer(index as usize) else { return };
                buffer.origins[offset as usize].store(origin, Relaxed);
                let earlier = buffer.writers[offset as usize].swap(thread, Relaxed);
                if earlier >= self.context.first_thread && earlier != thread {
                    self.context.usage[index as usize].note(Usage::WRITTEN_TWICE);
                }
            }
            Place::Shared(offset) => self.shared_origins[offset as usize] = origin,
            Place::Local(offset) => self.local_origins[offset as usize] = origin,
            Place::Parameter(_) | Place::Nowhere => {}
        }
    }

    /// `changed` is None for a read. Says whether what was read is suspect.
    #[inline(always)]
    fn touch(&mut self, step: &Step, lane: usize, place: Place, bytes: usize, changed: Option<bool>) -> bool {
        let (records, offset, granule, shared) = match place {
            Place::Shared(offset) => {
                self.shared_uses[step.thread(lane)] = Some(step.at);
                (&mut self.shared_records, offset as usize, self.context.shared_granule, true)
            }
            Place::Global(buffer, offset) => {
                let usage = &self.context.usage[buffer as usize];
                usage.note(if changed.is_some() { Usage::WRITTEN } else { Usage::READ } | bytes as u8);
                match self.global_records.get_mut(buffer as usize).filter(|records| !records.is_empty()) {
                    Some(records) => (records, offset as usize, self.context.granules[buffer as usize], false),
                    None => return false,
                }
            }
            _ => return false,
        };
        let now = self.clock.touch(step.thread(lane), self.context.site_of[step.at], self.strong);
        let mut race = None;
        for record in &mut records[offset >> granule..=(offset + bytes - 1) >> granule] {
            race = race.or(match changed {
                Some(changed) => self.clock.write(record, now, shared, changed),
                None => self.clock.read(record, now, shared),
            });
        }
        let Some(race) = race.filter(|_| !(shared && self.context.has_shared_lock)) else { return false };
        let is_suspect = shared && self.may_be_needless;
        if is_suspect {
            self.suspected.insert(now.site, race);
        } else {
            self.race(now.site, step.thread(lane), race, changed.is_some(), shared);
        }
        is_suspect
    }

    /// For a thread that uses an undefined value. Says whether that came from a race.
    fn confirms_race(&mut self, origin: Origin, thread: usize) -> bool {
        self.suspected.get(&origin).copied().map(|race| self.race(origin, thread, race, false, true)).is_some()
    }

    /// It is laid on the line that reads, or where both write, on the later one.
    #[cold]
    fn race(&mut self, here: Origin, thread: usize, Race { other, other_wrote }: Race, writes: bool, shared: bool) {
        let grid = self.context.launch.grid;
        let in_block = other
            .thread()
            .and_then(|thread| thread.checked_sub(self.first_thread))
            .map(|thread| thread as usize)
            .filter(|thread| *thread < grid.block_size());
        let (site, thread, line) = match other_wrote {
            true => (here, thread, self.line(other.site)),
            false => (other.site, in_block.unwrap_or(thread), self.line(here)),
        };
        let memory = if shared { "shared memory" } else { "global memory" };
        let cure = match shared {
            true => "Put __syncthreads() between the two.",
            false => "Write to a second buffer, or in a second launch: a barrier holds only within a block.",
        };
        let for_sums = if other.site == here { " If they add to one element, use atomicAdd instead." } else { "" };
        self.find(Kind::Race, site, thread, || match writes && other_wrote {
            true => format!(
                "This line writes to an element of {memory} that another thread gives a different value on line {line}, \
                 and either may come last. Give each element one thread, or use an atomic function."
            ),
            false => format!(
                "This line reads {memory} that another thread writes on line {line}, and either may come first. \
                 {cure}{for_sums}"
            ),
        });
    }
}

impl Observer for Checker<'_> {
    fn start_block(&mut self, number: u64) {
        let grid = self.context.launch.grid;
        self.block = number;
        self.first_thread = self.context.first_thread + (number * grid.block_size() as u64) as u32;
        self.is_sampled = number.is_multiple_of((grid.block_count() / SAMPLED_BLOCKS) | 1);
        self.clock.start_block(self.first_thread, grid.block_size());
        self.shared_origins.fill(UNWRITTEN);
        self.local_origins.fill(UNWRITTEN);
        self.shared_uses.fill(None);
        self.suspected.clear();
    }

    fn start_warp(&mut self, file: usize) {
        let program = self.context.launch.program;
        if file == self.shadows.len() {
            self.shadows.push(Shadows::new(program.slots));
        }
        self.shadows[file].start(program);
    }

    #[inline(always)]
    fn guard(&mut self, step: &Step, predicate: Slot, arrived: Mask) {
        self.relies_on(step, predicate, arrived, 1, "decides a branch");
        if self.is_sampled && matches!(step.instruction.action, Action::Branch(target) if target > step.at) {
            self.costs.branch(self.context.site_of[step.at], step.at, step.active, arrived);
        }
    }

    #[inline(always)]
    fn compute(&mut self, step: &Step, formula: &Formula, registers: &Registers) {
        self.shadows[step.file].compute(step, formula, registers);
    }

    fn define(&mut self, step: &Step) {
        step.instruction.to.iter().for_each(|&slot| self.shadows[step.file].define(slot, step.active));
    }

    fn exchange(&mut self, step: &Step, value: Slot, sources: &[Mask; WARP]) {
        let Action::Collective(collective) = &step.instruction.action else { return };
        let shadows = &self.shadows[step.file];
        let results = sources.map(|sources| {
            let undefined = sources & shadows.lanes(value);
            let (bits, origin) = lanes(undefined).next().map_or((0, DEFINED), |lane| shadows.get(value, lane));
            match collective {
                Collective::Shuffle(_) if sources == 0 => (u64::MAX, self.context.site_of[step.at]),
                Collective::Shuffle(_) | Collective::Reduce(_) => (bits, origin),
                Collective::Vote(Vote::Ballot) => (undefined.into(), origin),
                // The other lanes may have settled it.
                _ => (0, DEFINED),
            }
        });
        self.define(step);
        lanes(step.active).for_each(|lane| self.shadows[step.file].set(step.instruction.to[0], lane, results[lane]));
    }

    fn outside_mask(&mut self, step: &Step, lane: usize) {
        self.find(Kind::Barrier, self.context.site_of[step.at], step.thread(lane), || {
            "A thread reaches this line though the mask leaves it out. \
             The mask needs a bit for each of the warp's threads that get here, which is 0xffffffff for all."
                .into()
        });
    }

    fn address(&mut self, step: &Step, access: &Access, addresses: &Lanes, places: &[Place; WARP]) {
        self.strong = access.strong;
        let first = lanes(step.active).next().map(|lane| addresses[lane]);
        self.may_be_needless = matches!(step.instruction.action, Action::Load(_))
            && lanes(step.active).all(|lane| Some(addresses[lane]) == first);
        self.relies_on(step, step.instruction.from[0], step.active, access.address_mask, "becomes an index");
        if self.is_sampled && !access.strong {
            self.costs.access(self.context.site_of[step.at], step.at, access.bytes(), addresses, places);
        }
    }

    #[inline(always)]
    fn read(&mut self, step: &Step, lane: usize, places: &[Place], bytes: usize, to: Slot) {
        let (mut bits, mut origin) = (0, DEFINED);
        if let (Action::Sample { .. }, [_, coordinates @ ..]) = (&step.instruction.action, &step.instruction.from[..]) {
            let mut shadows = coordinates.iter().map(|&slot| self.shadows[step.file].get(slot, lane));
            (bits, origin) =
                shadows.find(|(bits, _)| *bits as u32 != 0).map_or((0, DEFINED), |(_, from)| (u64::MAX, from));
        }
        for &place in places {
            if self.touch(step, lane, place, bytes, None) {
                (bits, origin) = (u64::MAX, self.context.site_of[step.at]);
                break;
            }
            for byte in 0..bytes {
                match self.origin(place.plus(byte)) {
                    DEFINED => continue,
                    UNWRITTEN => origin = self.context.site_of[step.at],
                    earlier => origin = earlier,
                }
                bits |= if places.len() == 1 { 0xff << (8 * byte) } else { u64::MAX };
            }
        }
        self.shadows[step.file].set(to, lane, (bits, origin));
    }

    #[inline(always)]
    fn wrote(&mut self, step: &Step, lane: usize, place: Place, bytes: usize, from: Slot, changed: bool) {
        let (mut bits, mut origin) = self.shadows[step.file].get(from, lane);
        if matches!(&step.instruction.action, Action::Atomic(_, update) if !update.ignores_old) && bits == 0 {
            (bits, origin) = self.shadows[step.file].get(step.instruction.to[0], lane);
        }
        if origin == UNWRITTEN {
            origin = self.context.site_of[step.at];
        } else if bits != 0 {
            self.confirms_race(origin, step.thread(lane));
        }
        // Two undefined values are as good as the same.
        let was_defined = self.origin(place) == DEFINED;
        self.touch(step, lane, place, bytes, Some(if bits == 0 { changed || !was_defined } else { was_defined }));
        for byte in 0..bytes {
            let origin = if bits >> (8 * byte) & 0xff == 0 { DEFINED } else { origin };
            self.set_origin(place.plus(byte), origin, self.first_thread + step.thread(lane) as u32);
        }
    }

    fn warp_barrier(&mut self, warp: usize, lanes: Mask) {
        self.clock.warp_barrier(warp, lanes);
    }

    fn barrier(&mut self, waiting: &[Step]) {
        let source = |step: &Step| {
            if let Action::Barrier { source, .. } = step.instruction.action { Some(source) } else { None }
        };
        let Some(first) = waiting.iter().min_by_key(|step| step.at) else { return };
        let site = self.context.site_of[first.at];
        for other in waiting.iter().filter(|step| source(step) != source(first)) {
            let line = other.instruction.position.line;
            for lane in lanes(other.active) {
                self.find(Kind::Barrier, site, other.thread(lane), || {
                    format!(
                        "Some threads wait at this barrier while others wait at the one on line {line}. \
                     All threads of a block must reach the same __syncthreads(), so take it out of the branch."
                    )
                });
            }
        }
        waiting.iter().for_each(|step| lanes(step.active).for_each(|lane| self.shared_uses[step.thread(lane)] = None));
        // The uses that are left are of threads that have ended.
        for thread in 0..self.shared_uses.len() {
            if let Some(at) = self.shared_uses[thread].take().filter(|&at| self.context.comes_after(at, first.at)) {
                let line = self.line(self.context.site_of[at]);
                self.find(Kind::Barrier, site, thread, || {
                    format!(
                        "Some threads pass this barrier by and go on to use shared memory on line {line}. \
                     All threads of a block must reach the same __syncthreads(), so take it out of the branch."
                    )
                });
            }
        }
        self.clock.barrier();
    }

    fn fault(&mut self, step: &Step, lane: usize, fault: Fault, story: &dyn Fn() -> String) -> Result<()> {
        let (kind, remedy) = match fault {
            Fault::OutOfBounds => (Kind::OutOfBounds, "Check the index, and leave out the threads beyond the edge."),
            Fault::Misaligned => (Kind::Misaligned, "Use smaller accesses, or align the address."),
        };
        self.find(kind, self.context.site_of[step.at], step.thread(lane), || {
            format!("This line {}. {remedy}", story())
        });
        Ok(())
    }
}
