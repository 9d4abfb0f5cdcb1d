//! AVX2 is slow to move values between a vector's halves. The portable shuffles do so at every step, and these once.

use std::arch::x86_64::*;

use fearless_simd::{kernel, prelude::*};

use super::group::GROUP;

kernel!(
    /// Rounded to even, and clipped.
    #[inline(always)]
    pub fn bytes(_token: Avx2, values: [__m256; 4]) -> __m256i {
        let words = |low, high| _mm256_packs_epi32(_mm256_cvtps_epi32(low), _mm256_cvtps_epi32(high));
        let bytes = _mm256_packus_epi16(words(values[0], values[1]), words(values[2], values[3]));
        _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))
    }
);

kernel!(
    #[inline(always)]
    pub fn interleaved(token: Avx2, rows: [__m256; GROUP]) -> [__m256; GROUP] {
        let [a, b, c, d] = transposed_halves(token, rows);
        let ([first, third], [second, fourth]) = (paired_halves(token, a, b), paired_halves(token, c, d));
        [first, second, third, fourth]
    }
);

kernel!(
    #[inline(always)]
    pub fn deinterleaved(token: Avx2, interleaved: [__m256; GROUP]) -> [__m256; GROUP] {
        let ([a, b], [c, d]) = (
            paired_halves(token, interleaved[0], interleaved[2]),
            paired_halves(token, interleaved[1], interleaved[3]),
        );
        transposed_halves(token, [a, b, c, d])
    }
);

kernel!(
    #[inline(always)]
    fn paired_halves(_token: Avx2, a: __m256, b: __m256) -> [__m256; 2] {
        [_mm256_permute2f128_ps::<0x20>(a, b), _mm256_permute2f128_ps::<0x31>(a, b)]
    }
);

kernel!(
    #[inline(always)]
    fn transposed_halves(_token: Avx2, rows: [__m256; GROUP]) -> [__m256; GROUP] {
        let zip = |a, b| [_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b)];
        let ([low_ac, high_ac], [low_bd, high_bd]) = (zip(rows[0], rows[2]), zip(rows[1], rows[3]));
        bytemuck::cast([zip(low_ac, low_bd), zip(high_ac, high_bd)])
    }
);

#[inline(always)]
pub fn registers<S: Simd>(vectors: [S::f32s; GROUP]) -> [__m256; GROUP] {
    let mut values = [[0.0f32; 8]; GROUP];
    for (vector, values) in vectors.iter().zip(&mut values) {
        vector.store_slice(values);
    }
    bytemuck::cast(values)
}
