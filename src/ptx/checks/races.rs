//! Who last touched each piece of memory, and whether a barrier lies between then and now.

use crate::ptx::memory::Origin;
use crate::ptx::program::{Mask, WARP, lanes};

#[derive(Clone, Copy, Default)]
pub struct Touch {
    /// Its number among all threads, or 0 for none. For `Share::Several`, a bit for each of their warps.
    thread: u32,
    time: u32,
    pub site: Origin,
    strong: bool,
    share: Share,
}

/// Who can read a written value with no barrier, and be sure of it.
#[derive(Clone, Copy, Default, PartialEq)]
enum Share {
    #[default]
    Alone,
    /// Anyone, since the write left the value as it was.
    Unchanged,
    /// The threads that all wrote it.
    Several,
}

impl Touch {
    /// Its number among all threads, if it is one's.
    pub fn thread(&self) -> Option<u32> {
        (self.share != Share::Several).then_some(self.thread)
    }
}

/// Two readers are enough, since a writer can be only one of them.
#[derive(Clone, Copy, Default)]
pub struct Record {
    writer: Touch,
    readers: [Touch; 2],
}

/// An earlier touch that nothing orders before this one.
#[derive(Clone, Copy)]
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
        Touch { thread: self.first_thread + thread as u32, time: self.now, site, strong, share: Share::Alone }
    }

    /// Whether the two could happen in either order. In `shared` memory, other blocks' touches are of another array.
    #[inline(always)]
    fn unordered(&self, earlier: Touch, now: Touch, shared: bool) -> bool {
        if earlier.time < self.last_barrier {
            return !shared && earlier.thread != 0 && earlier.time < self.block_started;
        } else if earlier.thread() == now.thread() {
            return false;
        }
        let has_met = |touch: Touch| {
            touch.thread().is_none_or(|thread| self.warp_barriers[(thread - self.first_thread) as usize] > earlier.time)
        };
        !(self.warps(earlier) & self.warps(now) != 0 && has_met(now) && has_met(earlier))
    }

    /// A bit for each that had a part in a touch of this block's.
    #[inline(always)]
    fn warps(&self, touch: Touch) -> Mask {
        touch.thread().map_or(touch.thread, |thread| 1 << ((thread - self.first_thread) as usize / WARP))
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
        let is_sure = match record.writer.share {
            Share::Alone => false,
            Share::Unchanged => true,
            Share::Several => record.writer.thread & self.warps(now) != 0,
        };
        (!is_sure && self.clashes(record.writer, now, shared))
            .then_some(Race { other: record.writer, other_wrote: true })
    }

    #[inline(always)]
    pub fn write(&self, record: &mut Record, now: Touch, shared: bool, changed: bool) -> Option<Race> {
        if !changed {
            let earlier = record.writer;
            if self.unordered(earlier, now, shared) {
                // Global memory's writers may be in any block.
                let is_open = !shared || earlier.share == Share::Unchanged;
                let warps = if is_open { Mask::MAX } else { self.warps(earlier) | self.warps(now) };
                record.writer = Touch { thread: warps, share: Share::Several, ..earlier };
            } else if earlier.thread == 0 || shared && earlier.time < self.last_barrier {
                record.writer = Touch { share: Share::Unchanged, ..now };
            }
            return None;
        }
        let earlier = [(record.readers[0], false), (record.readers[1], false), (record.writer, true)];
        record.writer = now;
        let clash = earlier.into_iter().find(|(other, _)| self.clashes(*other, now, shared));
        clash.map(|(other, other_wrote)| Race { other, other_wrote })
    }
}
