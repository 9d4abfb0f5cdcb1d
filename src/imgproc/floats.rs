//! The few things that the filters' inner loops ask of a vector. They stand apart from fearless_simd so that
//! one more instruction set can offer them.

use fearless_simd::prelude::*;

#[cfg(target_arch = "x86_64")]
use super::avx2;
use super::group::GROUP;
use super::premultiply::alphas;
use crate::cpu::Level;

/// An instruction set's widest floats. A slice that is loaded or stored is `LANES` long.
pub trait Floats: Copy {
    type Vector: Copy;
    const LANES: usize;

    fn splat(self, value: f32) -> Self::Vector;
    fn gather(self, lane: impl FnMut(usize) -> f32) -> Self::Vector;
    fn load(self, values: &[f32]) -> Self::Vector;
    fn store(self, vector: Self::Vector, values: &mut [f32]);

    /// `Sample::from_f32` on values within ±4 million. The compiler does not find these saturating packs by itself.
    fn store_bytes(self, vectors: [Self::Vector; GROUP], bytes: &mut [u8]);
    /// `values * weights + sums`, rounded once.
    fn mul_add(self, values: Self::Vector, weights: Self::Vector, sums: Self::Vector) -> Self::Vector;
    /// Multiplies the colour of each pixel of `C` channels by its alpha.
    fn premultiply<const C: usize>(self, pixels: Self::Vector) -> Self::Vector;
    /// The first lane of each row, then the second of each, and so on.
    fn interleaved(self, rows: [Self::Vector; GROUP]) -> [Self::Vector; GROUP];
    fn deinterleaved(self, interleaved: [Self::Vector; GROUP]) -> [Self::Vector; GROUP];

    #[inline(always)]
    fn load_group(self, values: &[f32]) -> [Self::Vector; GROUP] {
        let mut vectors = [self.splat(0.0); GROUP];
        for (vector, values) in vectors.iter_mut().zip(values.chunks_exact(Self::LANES)) {
            *vector = self.load(values);
        }
        vectors
    }
}

/// Like `simd!`, with a token that is `Floats`.
macro_rules! floats {
    ($level:expr, $token:pat => $body:expr) => {
        match $level {
            #[cfg(target_arch = "x86_64")]
            $crate::cpu::Level { avx512bw: Some(token), .. } => token.vectorise(
                #[inline(always)]
                |$token| $body,
            ),
            level => $crate::cpu::simd!(level, $token => $body),
        }
    };
}
pub(crate) use floats;

/// `Floats::LANES` at a level.
pub fn lanes_at(level: Level) -> usize {
    fn of<F: Floats>(_: F) -> usize {
        F::LANES
    }
    floats!(level, floats => of(floats))
}

impl<S: Simd> Floats for S {
    type Vector = S::f32s;
    const LANES: usize = S::f32s::LEN;

    #[inline(always)]
    fn splat(self, value: f32) -> S::f32s {
        S::f32s::splat(self, value)
    }

    #[inline(always)]
    fn gather(self, lane: impl FnMut(usize) -> f32) -> S::f32s {
        S::f32s::from_fn(self, lane)
    }

    #[inline(always)]
    fn load(self, values: &[f32]) -> S::f32s {
        S::f32s::from_slice(self, values)
    }

    #[inline(always)]
    fn store(self, vector: S::f32s, values: &mut [f32]) {
        vector.store_slice(values);
    }

    #[inline(always)]
    fn store_bytes(self, vectors: [S::f32s; GROUP], bytes: &mut [u8]) {
        #[cfg(target_arch = "x86_64")]
        if let fearless_simd::Level::Avx2(token) = self.level() {
            return bytes.copy_from_slice(bytemuck::bytes_of(&avx2::bytes(token, avx2::registers::<S>(vectors))));
        }
        // Adding 1.5 × 2^23 rounds, and leaves the integer of either sign in the low bits.
        const SHIFT: f32 = 12_582_912.0;
        let mut words = [S::u16s::splat(self, 0); 2];
        for (words, &[low, high]) in words.iter_mut().zip(vectors.as_chunks().0) {
            let low = (low + SHIFT).bitcast::<S::i32s>() - SHIFT.to_bits() as i32;
            let high = (high + SHIFT).bitcast::<S::i32s>() - SHIFT.to_bits() as i32;
            *words = low.saturating_narrow(high).max(0).bitcast();
        }
        words[0].saturating_narrow(words[1]).store_slice(bytes);
    }

    #[inline(always)]
    fn mul_add(self, values: S::f32s, weights: S::f32s, sums: S::f32s) -> S::f32s {
        values.mul_add_precise(weights, sums)
    }

    #[inline(always)]
    fn premultiply<const C: usize>(self, pixels: S::f32s) -> S::f32s {
        let (alphas, is_alpha) = alphas::<S, C>(self, pixels);
        is_alpha.select(pixels, pixels * alphas)
    }

    #[inline(always)]
    fn interleaved(self, [a, b, c, d]: [S::f32s; GROUP]) -> [S::f32s; GROUP] {
        #[cfg(target_arch = "x86_64")]
        if let fearless_simd::Level::Avx2(token) = self.level() {
            let registers = avx2::interleaved(token, avx2::registers::<S>([a, b, c, d]));
            return self.load_group(bytemuck::cast_slice(&registers));
        }
        let ((low_ac, high_ac), (low_bd, high_bd)) = (a.interleave(c), b.interleave(d));
        let ((first, second), (third, fourth)) = (low_ac.interleave(low_bd), high_ac.interleave(high_bd));
        [first, second, third, fourth]
    }

    #[inline(always)]
    fn deinterleaved(self, [first, second, third, fourth]: [S::f32s; GROUP]) -> [S::f32s; GROUP] {
        #[cfg(target_arch = "x86_64")]
        if let fearless_simd::Level::Avx2(token) = self.level() {
            let registers = avx2::deinterleaved(token, avx2::registers::<S>([first, second, third, fourth]));
            return self.load_group(bytemuck::cast_slice(&registers));
        }
        let ((low_ac, low_bd), (high_ac, high_bd)) = (first.deinterleave(second), third.deinterleave(fourth));
        let ((a, c), (b, d)) = (low_ac.deinterleave(high_ac), low_bd.deinterleave(high_bd));
        [a, b, c, d]
    }
}
