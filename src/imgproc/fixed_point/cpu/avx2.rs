use std::arch::x86_64::*;
use std::mem::transmute;

use fearless_simd::{Avx2, Simd};

use super::vectors::{Vectors, intrinsics};

impl Vectors<8> for Avx2 {
    type Vector = __m256i;
    type Sum = __m256i;

    #[inline(always)]
    fn vectorise(self, work: impl FnOnce()) {
        self.vectorize(work);
    }

    intrinsics! {
        fn splat(value: i32) -> __m256i { _mm256_set1_epi32(value) }
        fn load(lanes: [i32; 8]) -> __m256i { transmute::<[i32; 8], __m256i>(lanes) }
        fn lanes(vector: __m256i) -> [i32; 8] { transmute::<__m256i, [i32; 8]>(vector) }
        fn and(one: __m256i, other: __m256i) -> __m256i { _mm256_and_si256(one, other) }
        fn shift_left(vector: __m256i, bits: i32) -> __m256i { _mm256_sllv_epi32(vector, _mm256_set1_epi32(bits)) }
        fn shift_right(vector: __m256i, bits: i32) -> __m256i { _mm256_srav_epi32(vector, _mm256_set1_epi32(bits)) }
        fn join(low: __m256i, high: __m256i) -> __m256i { _mm256_blend_epi16::<0xaa>(low, high) }

        fn transposed(rows: [__m256i; 8]) -> [__m256i; 8] {
            let mut quarters = rows;
            for first in [0, 4] {
                let [a, b, c, d] = [rows[first], rows[first + 1], rows[first + 2], rows[first + 3]];
                let low = [_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d)];
                let high = [_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d)];
                quarters[first] = _mm256_unpacklo_epi64(low[0], low[1]);
                quarters[first + 1] = _mm256_unpackhi_epi64(low[0], low[1]);
                quarters[first + 2] = _mm256_unpacklo_epi64(high[0], high[1]);
                quarters[first + 3] = _mm256_unpackhi_epi64(high[0], high[1]);
            }
            let mut columns = rows;
            for index in 0..4 {
                columns[index] = _mm256_permute2x128_si256::<0x20>(quarters[index], quarters[index + 4]);
                columns[index + 4] = _mm256_permute2x128_si256::<0x31>(quarters[index], quarters[index + 4]);
            }
            columns
        }

        fn start(value: i32) -> __m256i { _mm256_set1_epi32(value) }
        fn add_products(sum: __m256i, samples: __m256i, weights: __m256i) -> __m256i {
            _mm256_add_epi32(sum, _mm256_madd_epi16(samples, weights))
        }
        fn total(sum: __m256i) -> __m256i { sum }

        fn scaled(sums: __m256i, scale: f32, offset: f32, sign_mask: i32) -> __m256i {
            let values = _mm256_fmadd_ps(_mm256_cvtepi32_ps(sums), _mm256_set1_ps(scale), _mm256_set1_ps(offset));
            let values = _mm256_and_ps(values, _mm256_castsi256_ps(_mm256_set1_epi32(sign_mask)));
            _mm256_cvtps_epi32(_mm256_min_ps(values, _mm256_set1_ps(255.0)))
        }
        fn to_bytes(vectors: [__m256i; 4]) -> __m256i {
            let [a, b, c, d] = vectors;
            let by_halves = _mm256_packus_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
            _mm256_permutevar8x32_epi32(by_halves, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))
        }
        fn to_words(vectors: [__m256i; 2]) -> __m256i {
            _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packus_epi32(vectors[0], vectors[1]))
        }
    }
}
