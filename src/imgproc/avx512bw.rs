//! The filters' inner loops at full width on the first Xeons with AVX-512.

use std::arch::x86_64::*;

use super::floats::Floats;
use super::group::GROUP;
use crate::cpu::Avx512Bw;

impl Floats for Avx512Bw {
    type Vector = __m512;
    const LANES: usize = 16;

    #[inline(always)]
    fn splat(self, value: f32) -> __m512 {
        // SAFETY: the token proves that the processor has this instruction.
        unsafe { _mm512_set1_ps(value) }
    }

    #[inline(always)]
    fn gather(self, mut lane: impl FnMut(usize) -> f32) -> __m512 {
        let mut values = [0.0; Self::LANES];
        for (index, value) in values.iter_mut().enumerate() {
            *value = lane(index);
        }
        self.load(&values)
    }

    #[inline(always)]
    fn load(self, values: &[f32]) -> __m512 {
        // SAFETY: the token proves that the processor has this instruction, and the slice is a vector long.
        unsafe { _mm512_loadu_ps(values[..Self::LANES].as_ptr()) }
    }

    #[inline(always)]
    fn store(self, vector: __m512, values: &mut [f32]) {
        // SAFETY: the token proves that the processor has this instruction, and the slice is a vector long.
        unsafe { _mm512_storeu_ps(values[..Self::LANES].as_mut_ptr(), vector) }
    }

    #[inline(always)]
    fn store_bytes(self, [a, b, c, d]: [__m512; GROUP], bytes: &mut [u8]) {
        // SAFETY: the token proves that the processor has these instructions, and `bytes` is a vector long.
        unsafe {
            let low = _mm512_packs_epi32(_mm512_cvtps_epi32(a), _mm512_cvtps_epi32(b));
            let high = _mm512_packs_epi32(_mm512_cvtps_epi32(c), _mm512_cvtps_epi32(d));
            // Packing works within each quarter of a vector.
            let quarters = _mm512_castsi512_ps(_mm512_packus_epi16(low, high));
            let in_order = self.permute([quarters; 2], |lane| lane % 4 * 4 + lane / 4);
            _mm512_storeu_ps(bytes[..GROUP * Self::LANES].as_mut_ptr().cast(), in_order);
        }
    }

    #[inline(always)]
    fn mul_add(self, values: __m512, weights: __m512, sums: __m512) -> __m512 {
        // SAFETY: the token proves that the processor has this instruction.
        unsafe { _mm512_fmadd_ps(values, weights, sums) }
    }

    #[inline(always)]
    fn premultiply<const C: usize>(self, pixels: __m512) -> __m512 {
        let colour_lanes = if C == 2 { 0x5555 } else { 0x7777 };
        let alphas = self.permute([pixels; 2], |lane| lane | (C - 1));
        // SAFETY: the token proves that the processor has this instruction.
        unsafe { _mm512_mask_mul_ps(pixels, colour_lanes, pixels, alphas) }
    }

    #[inline(always)]
    fn interleaved(self, [a, b, c, d]: [__m512; GROUP]) -> [__m512; GROUP] {
        let ([low_ac, high_ac], [low_bd, high_bd]) = (self.zip([a, c]), self.zip([b, d]));
        let ([first, second], [third, fourth]) = (self.zip([low_ac, low_bd]), self.zip([high_ac, high_bd]));
        [first, second, third, fourth]
    }

    #[inline(always)]
    fn deinterleaved(self, [first, second, third, fourth]: [__m512; GROUP]) -> [__m512; GROUP] {
        let ([low_ac, low_bd], [high_ac, high_bd]) = (self.unzip([first, second]), self.unzip([third, fourth]));
        let ([a, c], [b, d]) = (self.unzip([low_ac, high_ac]), self.unzip([low_bd, high_bd]));
        [a, b, c, d]
    }
}

impl Avx512Bw {
    /// `source` says which of the pair's 32 lanes goes into each lane.
    #[inline(always)]
    fn permute(self, [low, high]: [__m512; 2], source: impl Fn(usize) -> usize) -> __m512 {
        let mut sources = [0; Self::LANES];
        for (lane, index) in sources.iter_mut().enumerate() {
            *index = source(lane) as i32;
        }
        // SAFETY: the token proves that the processor has these instructions, and `sources` is a vector long.
        unsafe { _mm512_permutex2var_ps(low, _mm512_loadu_epi32(sources.as_ptr()), high) }
    }

    #[inline(always)]
    fn zip(self, pair: [__m512; 2]) -> [__m512; 2] {
        let source = |lane| lane / 2 + lane % 2 * Self::LANES;
        [self.permute(pair, source), self.permute(pair, |lane| source(Self::LANES + lane))]
    }

    #[inline(always)]
    fn unzip(self, pair: [__m512; 2]) -> [__m512; 2] {
        [self.permute(pair, |lane| 2 * lane), self.permute(pair, |lane| 2 * lane + 1)]
    }
}
