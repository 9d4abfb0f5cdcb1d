//! Running on every core, with the widest SIMD that the processor has.

mod job;
mod level;
mod scratch;
mod windows;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

pub use self::job::Job;
#[cfg(target_arch = "x86_64")]
pub use self::level::Avx512Bw;
pub(crate) use self::level::simd;
#[cfg(test)]
pub use self::level::simd_levels;
pub use self::level::{Level, simd_cap};
pub use self::scratch::Scratch;
pub use self::windows::Windows;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::raster::{Raster, Sample};

/// Enough to even out threads that run at different speeds.
const SHARES_A_THREAD: usize = 16;

/// Such as "16 threads, AVX2".
pub fn description() -> String {
    let (threads, simd) = (rayon::current_num_threads(), Level::name_of_best());
    format!("{threads} thread{}, {simd}", if threads == 1 { "" } else { "s" })
}

/// A panic costs one job, so the next one goes on with what that left behind.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts loading the memory `distance` bytes past `samples`, for code that works on more rows at once than
/// the processor's own prefetcher follows.
#[inline(always)]
pub fn prefetch_ahead<T>(samples: &[T], distance: usize) {
    let _address = samples.as_ptr().wrapping_byte_add(distance);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has the instruction, and it never faults, whatever the address.
    unsafe {
        std::arch::x86_64::_mm_prefetch(_address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
}

/// Fills `output` in parallel bands of `rows` rows. `fill` gets its thread's scratch, the index
/// of the band's first row and the band's samples. Cancelling takes effect between bands.
pub fn fill_bands<T: Sample, Scratch>(
    output: &mut Raster,
    rows: usize,
    cancel: &Cancel,
    scratch: impl Fn() -> Scratch + Sync + Send,
    fill: impl Fn(&mut Scratch, usize, &mut [T]) + Sync + Send,
) -> Result<()> {
    share_out(output, rows, cancel, &|bands| {
        let mut scratch = scratch();
        for (top, band) in bands {
            fill(&mut scratch, top, bytemuck::cast_slice_mut(band));
        }
    })
}

/// Each band's first row, and its bytes.
type Bands<'a> = dyn Iterator<Item = (usize, &'a mut [u8])> + 'a;

/// Calls `work` on every thread, and deals out runs of neighbouring bands, which read the same rows. It is not
/// generic, so that the thread pool's code is compiled once and not for every raster kind.
fn share_out(output: &mut Raster, rows: usize, cancel: &Cancel, work: &(dyn Fn(&mut Bands) + Sync)) -> Result<()> {
    let (band_bytes, bands) = (rows * output.shape().row_bytes(), output.height().div_ceil(rows));
    let (threads, done) = (rayon::current_num_threads(), AtomicUsize::new(0));
    let share = (bands / (SHARES_A_THREAD * threads)).max(1);
    let shares = Mutex::new((0..).step_by(share * rows).zip(output.bytes_mut().chunks_mut(share * band_bytes)));
    (0..threads.min(bands)).into_par_iter().with_max_len(1).for_each(|_| {
        let taken = std::iter::from_fn(|| shares.lock().ok()?.next());
        let own = taken.flat_map(|(top, bytes)| (top..).step_by(rows).zip(bytes.chunks_mut(band_bytes)));
        let report = |_: &_| cancel.set_progress(done.fetch_add(1, Relaxed) as f32 / bands as f32);
        work(&mut own.take_while(|_| cancel.check().is_ok()).inspect(report));
    });
    cancel.check()
}
