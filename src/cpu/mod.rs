//! Running on every core, with the widest SIMD that the processor has.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub use fearless_simd::Level;
use rayon::prelude::*;

use crate::cancel::Cancel;
use crate::error::Result;
use crate::raster::{Raster, Sample};

/// Evaluates an expression compiled for a SIMD level: `simd!(job.simd, token => work(token))`.
/// Only what is inlined into it gets the level's instructions, so hot functions under it are
/// `#[inline(always)]`. Each use is compiled once per level.
pub use fearless_simd::dispatch as simd;

/// Enough to even out threads that run at different speeds.
const SHARES_A_THREAD: usize = 8;

/// Every level that this processor can run, the best last.
pub fn simd_levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let levels = [
        ("SSE2", best.as_sse2().map(Level::Sse2)),
        ("SSE4.2", best.as_sse4_2().map(Level::Sse4_2)),
        ("AVX2", best.as_avx2().map(Level::Avx2)),
        ("AVX-512", best.as_avx512().map(Level::Avx512)),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let levels = [(if cfg!(target_arch = "aarch64") { "NEON" } else { "no SIMD" }, Some(best))];
    levels.into_iter().filter_map(|(name, level)| Some((name, level?))).collect()
}

/// Such as "16 threads, AVX2".
pub fn description() -> String {
    let (threads, simd) = (rayon::current_num_threads(), simd_levels().pop().map_or("no SIMD", |(name, _)| name));
    format!("{threads} thread{}, {simd}", if threads == 1 { "" } else { "s" })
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
    let (band_length, bands) = (rows * output.shape().row_samples(), output.height().div_ceil(rows));
    // Each share makes its own scratch, and neighbouring bands read the same rows.
    let share = bands.div_ceil(SHARES_A_THREAD * rayon::current_num_threads());
    let done = AtomicUsize::new(0);
    output.samples_mut().par_chunks_mut(band_length).with_min_len(share).enumerate().try_for_each_init(
        scratch,
        |scratch, (index, band)| {
            cancel.check()?;
            fill(scratch, index * rows, band);
            cancel.set_progress((done.fetch_add(1, Relaxed) + 1) as f32 / bands as f32);
            Ok(())
        },
    )
}
