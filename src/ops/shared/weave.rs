//! A group's rows woven together: sample `i` of row `r` is at `GROUP * i + r`. A vector then holds few pixels,
//! which suits the pass along the rows.

use fearless_simd::prelude::*;

#[cfg(target_arch = "x86_64")]
use super::avx2;
use super::group::GROUP;

/// Stores the first lane of each, then the second of each, and so on.
#[inline(always)]
pub fn weave<S: Simd>(simd: S, rows: [S::f32s; GROUP], output: &mut [f32]) {
    for (vector, output) in woven(simd, rows).iter().zip(output.chunks_exact_mut(S::f32s::LEN)) {
        vector.store_slice(output);
    }
}

/// Parts woven values into a row for each output, in whole vectors: both slices have some to spare.
#[inline(always)]
pub fn unweave<S: Simd>(simd: S, woven: &[f32], count: usize, rows: &mut [f32]) {
    let (lanes, mut rows) = (S::f32s::LEN, rows.chunks_exact_mut(rows.len() / GROUP));
    let mut row = || rows.next().unwrap_or_default().chunks_exact_mut(lanes);
    let woven = woven[..GROUP * count.next_multiple_of(lanes)].chunks_exact(GROUP * lanes);
    for ((((woven, a), b), c), d) in woven.zip(row()).zip(row()).zip(row()).zip(row()) {
        for (vector, output) in unwoven(simd, vectors(simd, woven)).iter().zip([a, b, c, d]) {
            vector.store_slice(output);
        }
    }
}

#[inline(always)]
fn woven<S: Simd>(simd: S, [a, b, c, d]: [S::f32s; GROUP]) -> [S::f32s; GROUP] {
    #[cfg(target_arch = "x86_64")]
    if let fearless_simd::Level::Avx2(token) = simd.level() {
        let registers = avx2::woven(token, avx2::registers::<S>([a, b, c, d]));
        return vectors(simd, bytemuck::cast_slice(&registers));
    }
    let ((low_ac, high_ac), (low_bd, high_bd)) = (a.interleave(c), b.interleave(d));
    let ((first, second), (third, fourth)) = (low_ac.interleave(low_bd), high_ac.interleave(high_bd));
    [first, second, third, fourth]
}

#[inline(always)]
fn unwoven<S: Simd>(simd: S, [first, second, third, fourth]: [S::f32s; GROUP]) -> [S::f32s; GROUP] {
    #[cfg(target_arch = "x86_64")]
    if let fearless_simd::Level::Avx2(token) = simd.level() {
        let registers = avx2::unwoven(token, avx2::registers::<S>([first, second, third, fourth]));
        return vectors(simd, bytemuck::cast_slice(&registers));
    }
    let ((low_ac, low_bd), (high_ac, high_bd)) = (first.deinterleave(second), third.deinterleave(fourth));
    let ((a, c), (b, d)) = (low_ac.deinterleave(high_ac), low_bd.deinterleave(high_bd));
    [a, b, c, d]
}

#[inline(always)]
fn vectors<S: Simd>(simd: S, values: &[f32]) -> [S::f32s; GROUP] {
    let mut vectors = [S::f32s::splat(simd, 0.0); GROUP];
    for (vector, values) in vectors.iter_mut().zip(values.chunks_exact(S::f32s::LEN)) {
        *vector = S::f32s::from_slice(simd, values);
    }
    vectors
}
