//! A raster's memory. Faulting in and pinning fresh pages costs more than most filters do, so
//! large buffers are kept for the next raster of the same size.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

const SMALLEST_SPARE: usize = 1 << 20;
const SPARE_BUDGET: usize = 384 << 20;
static SPARES: Mutex<VecDeque<Buffer>> = Mutex::new(VecDeque::new());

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
        let spare = {
            let mut spares = spares();
            spares.iter().rposition(|spare| spare.length == length).and_then(|index| spares.remove(index))
        };
        spare.map_or_else(|| Self::zeroed(length), Self)
    }

    pub fn zeroed(length: usize) -> Self {
        if length >= SMALLEST_SPARE {
            // Giving up as much as is taken means that spares never raise the peak.
            free_spares(|held| held.saturating_sub(length));
        }
        let mut words = vec![0; length.div_ceil(8)];
        #[cfg(target_os = "linux")]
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
        if (SMALLEST_SPARE..=SPARE_BUDGET).contains(&self.0.length) {
            spares().push_back(std::mem::take(&mut self.0));
            free_spares(|_| SPARE_BUDGET);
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

fn spares() -> MutexGuard<'static, VecDeque<Buffer>> {
    SPARES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Frees the oldest spares until at most `allowed(bytes held now)` remain.
fn free_spares(allowed: impl FnOnce(usize) -> usize) {
    let mut spares = spares();
    let mut held = spares.iter().map(|spare| spare.length).sum();
    let allowed = allowed(held);
    while held > allowed
        && let Some(oldest) = spares.pop_front()
    {
        held -= oldest.length;
    }
}
