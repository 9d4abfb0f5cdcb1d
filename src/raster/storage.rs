//! A raster's memory. Faulting in and pinning fresh pages costs more than most filters do, so
//! large buffers are kept for the next raster of the same size.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::ensure_memory;
use crate::error::Error;

const SMALLEST_POOLED: usize = 1 << 20;
const POOL_BUDGET: usize = 384 << 20;
const LENGTHS_REMEMBERED: usize = 16;
static POOL: Mutex<Pool> = Mutex::new(Pool::new());

#[derive(Default)]
struct Buffer {
    /// Declared first, so that it is dropped while the memory is still there.
    pin: OnceLock<Box<dyn Send + Sync>>,
    /// Words, so that the bytes are aligned for any sample type.
    words: Vec<u64>,
    length: usize,
}

pub(super) struct Storage(Buffer);

impl Storage {
    pub fn recycled(length: usize) -> Self {
        let spare = pool().take(length);
        spare.map_or_else(|| Self::allocated(length), Self)
    }

    pub fn zeroed(length: usize) -> Self {
        pool().make_room(length);
        Self::allocated(length)
    }

    fn allocated(length: usize) -> Self {
        let allocate =
            |()| bytemuck::try_zeroed_vec(length.div_ceil(8)).map_err(|()| Error::OutOfMemory { bytes: length });
        let mut words = ensure_memory(length).and_then(allocate).unwrap_or_else(|error| error.unwind());
        ask_for_huge_pages(&mut words);
        Self(Buffer { pin: OnceLock::new(), words, length })
    }

    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.0.words)[..self.0.length]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.0.words)[..self.0.length]
    }

    pub fn pin_with(&self, pin: impl FnOnce() -> Box<dyn Send + Sync>) {
        self.0.pin.get_or_init(pin);
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if (SMALLEST_POOLED..=POOL_BUDGET).contains(&self.0.length) {
            pool().put(std::mem::take(&mut self.0));
        }
    }
}

/// A filter reads a hundred rows at once, which in small pages is more than the processor's address cache holds.
/// Huge pages are also quicker to fault in and to pin.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(words: &mut [u64]) {
    const HUGE_PAGE: usize = 2 << 20;
    let before = words.as_ptr().align_offset(HUGE_PAGE);
    if let Some(aligned) = words.get_mut(before..).filter(|aligned| size_of_val(*aligned) >= HUGE_PAGE) {
        let (start, bytes) = (aligned.as_mut_ptr().cast(), size_of_val(aligned) / HUGE_PAGE * HUGE_PAGE);
        // SAFETY: the range lies within `words`, and this advice leaves its contents as they are.
        _ = unsafe { libc::madvise(start, bytes, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages(_words: &mut [u64]) {}

pub(super) fn empty_pool() {
    pool().spare.clear();
}

fn pool() -> MutexGuard<'static, Pool> {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Both lists have the oldest first.
struct Pool {
    spare: VecDeque<Buffer>,
    /// The lengths of the last buffers that were freed to make room.
    given_up: VecDeque<usize>,
}

impl Pool {
    const fn new() -> Self {
        Self { spare: VecDeque::new(), given_up: VecDeque::new() }
    }

    /// `None` leaves the caller to allocate.
    fn take(&mut self, length: usize) -> Option<Buffer> {
        if let Some(index) = self.spare.iter().rposition(|spare| spare.length == length) {
            return self.spare.remove(index);
        }
        // A size that is wanted again belongs to work that repeats, as under a slider. Its buffers would only
        // push each other out in turn, so the pool grows to hold them all.
        match self.given_up.iter().position(|&given_up| given_up == length) {
            Some(index) => _ = self.given_up.remove(index),
            None => self.make_room(length),
        }
        None
    }

    /// Gives up as much as is about to be allocated, so that work which is done once has no higher a peak.
    fn make_room(&mut self, length: usize) {
        let mut freed = 0;
        while length >= SMALLEST_POOLED
            && freed < length
            && let Some(oldest) = self.spare.pop_front()
        {
            freed += oldest.length;
            self.given_up.push_back(oldest.length);
        }
        self.given_up.drain(..self.given_up.len().saturating_sub(LENGTHS_REMEMBERED));
    }

    fn put(&mut self, buffer: Buffer) {
        self.spare.push_back(buffer);
        while self.spare.iter().map(|spare| spare.length).sum::<usize>() > POOL_BUDGET {
            self.spare.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs steps whose results have so many megabytes, each freed once the next is made. Counts the allocations.
    fn run(pool: &mut Pool, megabytes: &[usize]) -> usize {
        let (mut last, mut allocations) = (None, 0);
        for length in megabytes.iter().map(|megabytes| megabytes << 20) {
            let taken = pool.take(length);
            allocations += usize::from(taken.is_none());
            let done = last.replace(taken.unwrap_or(Buffer { length, ..Buffer::default() }));
            done.into_iter().for_each(|buffer| pool.put(buffer));
        }
        last.into_iter().for_each(|buffer| pool.put(buffer));
        allocations
    }

    fn held(pool: &Pool) -> Vec<usize> {
        pool.spare.iter().map(|spare| spare.length >> 20).collect()
    }

    #[test]
    fn a_chain_that_runs_once_holds_no_more_than_it_needed_at_a_time() {
        let mut pool = Pool::new();
        run(&mut pool, &[72, 24, 96, 7]);
        assert_eq!(held(&pool), [96, 7]);
    }

    #[test]
    fn a_chain_that_repeats_stops_allocating() {
        for chain in [&[7, 6, 72][..], &[72, 24, 96, 7], &[36, 9, 8, 35, 72]] {
            let mut pool = Pool::new();
            let allocations = [(); 3].map(|()| run(&mut pool, chain));
            assert_eq!((allocations[2], held(&pool).len()), (0, chain.len()), "{chain:?}");
        }
    }

    #[test]
    fn no_repeating_takes_it_past_its_budget() {
        let mut pool = Pool::new();
        (0..4).for_each(|_| _ = run(&mut pool, &[150, 151, 152, 153]));
        assert!(held(&pool).iter().sum::<usize>() << 20 <= POOL_BUDGET);
    }
}
