//! Who last touched each piece of memory, and whether a barrier lies between then and now.

use crate::ptx::memory::Origin;
use crate::ptx::program::{Mask, WARP, lanes};

/// Stands for several threads that wrote the same value.
const SEVERAL: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
pub struct Touch {
    /// Its number among all threads, or 0 for none.
    pub thread: u32,
    time: u32,
    pub site: Origin,
    strong: bool,
}

impl Touch {
    pub fn is_by_several(&self) -> bool {
        self.thread == SEVERAL
    }
}

/// Two readers are enough, since a writer can be only one of them.
#[derive(Clone, Copy, Default)]
pub struct Record {
    writer: Touch,
    readers: [Touch; 2],
}

/// An earlier touch that nothing orders before this one.
pub struct Race {
    pub other: Touch,
    pub other_wrote: bool,
}

/// A block's time, which each barrier moves on.
#[derive(Default)]
pub struct Clock {
    first_thread: u32,
    now: u32,
    block_started: u32,
    last_barrier: u32,
    /// Each thread's last `__syncwarp()`.
    warp_barriers: Vec<u32>,
}

impl Clock {
    pub fn start_block(&mut self, first_thread: u32, threads: usize) {
        self.warp_barriers.resize(threads.next_multiple_of(WARP), 0);
        self.barrier();
        (self.first_thread, self.block_started) = (first_thread, self.now);
    }

    pub fn barrier(&mut self) {
        self.now = self.now.saturating_add(1);
        self.last_barrier = self.now;
    }

    pub fn warp_barrier(&mut self, warp: usize, met: Mask) {
        self.now = self.now.saturating_add(1);
        lanes(met).for_each(|lane| self.warp_barriers[warp * WARP + lane] = self.now);
    }

    #[inline(always)]
    pub fn touch(&self, thread: usize, site: Origin, strong: bool) -> Touch {
        Touch { thread: self.first_thread + thread as u32, time: self.now, site, strong }
    }

    /// Whether the two could happen in either order. In `shared` memory, other blocks' touches are of another array.
    #[inline(always)]
    fn unordered(&self, earlier: Touch, now: Touch, shared: bool) -> bool {
        if earlier.time < self.last_barrier {
            return !shared && earlier.thread != 0 && earlier.time < self.block_started;
        } else if earlier.thread == now.thread {
            return false;
        }
        let [other, this] = [earlier, now].map(|touch| (touch.thread - self.first_thread) as usize);
        let together = other / WARP == this / WARP || earlier.is_by_several();
        let has_met = |thread: usize| self.warp_barriers.get(thread).is_none_or(|&met| met > earlier.time);
        !(together && has_met(this) && has_met(other))
    }

    #[inline(always)]
    fn clashes(&self, earlier: Touch, now: Touch, shared: bool) -> bool {
        self.unordered(earlier, now, shared) && !(earlier.strong && now.strong)
    }

    #[inline(always)]
    pub fn read(&self, record: &mut Record, now: Touch, shared: bool) -> Option<Race> {
        let first = record.readers[0];
        let keeps_first = self.unordered(first, now, shared) && (now.strong || !first.strong);
        record.readers[usize::from(keeps_first)] = now;
        // The reader may be one of those that wrote.
        (self.clashes(record.writer, now, shared) && !record.writer.is_by_several())
            .then_some(Race { other: record.writer, other_wrote: true })
    }

    #[inline(always)]
    pub fn write(&self, record: &mut Record, now: Touch, shared: bool, changed: bool) -> Option<Race> {
        if !changed {
            if self.unordered(record.writer, now, shared) {
                record.writer.thread = SEVERAL;
            }
            return None;
        }
        let earlier = [(record.readers[0], false), (record.readers[1], false), (record.writer, true)];
        record.writer = now;
        let clash = earlier.into_iter().find(|(other, _)| self.clashes(*other, now, shared));
        clash.map(|(other, other_wrote)| Race { other, other_wrote })
    }
}
