//! A raster's memory. Faulting in and pinning fresh pages costs more than most filters do, so
//! large buffers are kept for the next raster of the same size.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::ensure_memory;
use crate::error::Error;

const SMALLEST_POOLED: usize = 1 << 20;
const POOL_BUDGET: usize = 384 << 20;
static POOL: Mutex<VecDeque<Buffer>> = Mutex::new(VecDeque::new());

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
        let pooled = {
            let mut pool = pool();
            pool.iter().rposition(|pooled| pooled.length == length).and_then(|index| pool.remove(index))
        };
        pooled.map_or_else(|| Self::zeroed(length), Self)
    }

    pub fn zeroed(length: usize) -> Self {
        if length >= SMALLEST_POOLED {
            // Giving up as much as is taken means that the pool never raises the peak.
            shrink_pool(|held| held.saturating_sub(length));
        }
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
            pool().push_back(std::mem::take(&mut self.0));
            shrink_pool(|_| POOL_BUDGET);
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
    shrink_pool(|_| 0);
}

fn pool() -> MutexGuard<'static, VecDeque<Buffer>> {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Frees the oldest pooled buffers until at most `allowed(bytes held now)` remain.
fn shrink_pool(allowed: impl FnOnce(usize) -> usize) {
    let mut pool = pool();
    let mut held = pool.iter().map(|pooled| pooled.length).sum();
    let allowed = allowed(held);
    while held > allowed
        && let Some(oldest) = pool.pop_front()
    {
        held -= oldest.length;
    }
}
