//! A bilinear enlargement in 16-bit lanes. A blend is one source plus a share of its difference from the other, and
//! the high half of that product is all that the rounding keeps. Writing the result takes most of the time, so wider
//! vectors than AVX2's gain nothing.

use std::arch::asm;
use std::arch::x86_64::*;

use bytemuck::{Pod, Zeroable, cast, pod_read_unaligned};
use fearless_simd::Avx2;

use crate::cpu::{Job, Scratch, Windows, fill_bands, prefetch_ahead};
use crate::error::Result;
use crate::imgproc::fixed_point::bilinear::WINDOW;
use crate::imgproc::fixed_point::{Bilinear, FINE_BITS, half};
use crate::raster::Raster;

const BAND: usize = 64;
const PREFETCH_BYTES: usize = 1024;
/// The samples that are made together: two vectors of words, which pack into one of bytes.
const RUN: usize = 32;
/// A shuffle puts zero in a byte whose pick has this bit, which makes a word of the byte before.
const ZEROED: i16 = i16::MIN;

/// How a run comes from a source row. Each half of each vector has eight samples, from a window of its own.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Run {
    /// Each sample's left source within its window.
    picks: [[i16; 16]; 2],
    /// Those of the right sources.
    weights: [[i16; 16]; 2],
}

struct Tables {
    runs: Scratch<[i16; 16]>,
    windows: Vec<[[u32; 2]; 2]>,
}

impl Tables {
    fn new(bilinear: Bilinear) -> Self {
        let count = bilinear.output.row_samples().div_ceil(RUN);
        let (mut runs, mut windows) = (Scratch::new(4 * count), vec![[[0; 2]; 2]; count]);
        for (index, (run, windows)) in
            bytemuck::cast_slice_mut::<_, Run>(&mut runs).iter_mut().zip(&mut windows).enumerate()
        {
            // Packing takes a half of each vector in turn.
            for (eighth, [vector, side]) in [[0, 0], [1, 0], [0, 1], [1, 1]].into_iter().enumerate() {
                let samples: [_; 8] = std::array::from_fn(|own| bilinear.sample(index * RUN + 8 * eighth + own));
                let start = samples.iter().map(|(left, _)| *left).fold(bilinear.input.row_bytes() - WINDOW, usize::min);
                windows[vector][side] = start as u32;
                for (lane, (left, [_, right_weight])) in (8 * side..).zip(samples) {
                    run.picks[vector][lane] = ZEROED | (left - start) as i16;
                    run.weights[vector][lane] = right_weight;
                }
            }
        }
        Self { runs, windows }
    }
}

pub fn run(_proof: Avx2, bilinear: Bilinear, input: &Raster, job: &Job) -> Result<Raster> {
    let (tables, mut output) = (Tables::new(bilinear), Raster::for_overwrite(bilinear.output));
    let scratch = || (Scratch::new(2 * tables.windows.len()), Vec::new());
    let (row_bytes, channels) = (bilinear.output.row_bytes(), bilinear.input.channels.count());

    fill_bands(&mut output, BAND, &job.cancel, scratch, |(upper, weights), top, band: &mut [u8]| {
        let (mut y, bottom) = (top, top + band.len() / row_bytes);
        for source in bilinear.row(top).0..=bilinear.row(bottom - 1).0 + 1 {
            let between = (y..bottom).map(|y| bilinear.row(y)).take_while(|(upper, _)| upper + 1 == source);
            weights.clear();
            weights.extend(between.map(|(_, [_, below])| [below.wrapping_mul(-2); 16]));
            let rows = &mut band[(y - top) * row_bytes..][..weights.len() * row_bytes];
            // SAFETY: the token shows that the processor has AVX2.
            unsafe { fill_rows(&tables, input.row(source), channels, upper, weights, rows, row_bytes) };
            y += weights.len();
        }
    })?;
    Ok(output)
}

/// Filters along a source row, and fills the rows between it and `upper`, which it then replaces. `weights` are those
/// of the source row, times -2, since twice a whole weight would not fit.
#[target_feature(enable = "avx2")]
fn fill_rows(
    tables: &Tables,
    source: &[u8],
    channels: usize,
    upper: &mut [[i16; 16]],
    weights: &[[i16; 16]],
    rows: &mut [u8],
    row_bytes: usize,
) {
    let bytes = Windows::new(source, WINDOW);
    let runs = bytemuck::cast_slice::<_, Run>(&tables.runs).iter().zip(&tables.windows);
    for (start, ((run, windows), upper)) in (0..).step_by(RUN).zip(runs.zip(upper.as_chunks_mut::<2>().0)) {
        prefetch_ahead(source, windows[0][0] as usize + PREFETCH_BYTES);
        let mut blends = [(_mm256_setzero_si256(), _mm256_setzero_si256()); 2];
        for (vector, blend) in blends.iter_mut().enumerate() {
            let window = |side: usize| pod_read_unaligned(bytes.at(windows[vector][side] as usize));
            let (bytes, picks) = (_mm256_set_m128i(window(1), window(0)), cast(run.picks[vector]));
            let left = _mm256_shuffle_epi8(bytes, picks);
            let right = _mm256_shuffle_epi8(bytes, _mm256_add_epi16(picks, _mm256_set1_epi16(channels as i16)));
            let share =
                _mm256_mulhrs_epi16(_mm256_slli_epi16::<7>(_mm256_sub_epi16(right, left)), cast(run.weights[vector]));
            // With the half that rounds the second pass.
            let lower = _mm256_add_epi16(
                _mm256_slli_epi16::<FINE_BITS>(left),
                _mm256_add_epi16(share, _mm256_set1_epi16(half(FINE_BITS) as i16)),
            );
            let upper: __m256i = cast(std::mem::replace(&mut upper[vector], cast(lower)));
            *blend = (upper, _mm256_slli_epi16::<1>(_mm256_sub_epi16(upper, lower)));
        }
        for (index, weight) in weights.iter().enumerate() {
            let level = |(upper, difference)| {
                _mm256_srli_epi16::<FINE_BITS>(_mm256_add_epi16(upper, high_halves(difference, cast(*weight))))
            };
            let bytes: [u8; RUN] = cast(_mm256_packus_epi16(level(blends[0]), level(blends[1])));
            let target = &mut rows[index * row_bytes + start..];
            prefetch_ahead(target, PREFETCH_BYTES);
            match row_bytes - start {
                RUN.. => target[..RUN].copy_from_slice(&bytes),
                rest => copy_last(bytes, &mut target[..rest]),
            }
        }
    }
}

/// `_mm256_mulhi_epi16`. The compiler takes that apart, and fails to put it together again across a loop.
#[target_feature(enable = "avx2")]
#[inline]
fn high_halves(one: __m256i, other: __m256i) -> __m256i {
    let product;
    // SAFETY: the instruction is AVX2's, and touches only these registers.
    unsafe {
        asm!("vpmulhw {}, {}, {}", lateout(ymm_reg) product, in(ymm_reg) one, in(ymm_reg) other, options(pure, nomem, nostack, preserves_flags))
    };
    product
}

#[cold]
fn copy_last(bytes: [u8; RUN], target: &mut [u8]) {
    target.copy_from_slice(&bytes[..target.len()]);
}
