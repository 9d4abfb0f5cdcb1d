use std::arch::x86_64::*;
use std::mem::transmute;

use super::vectors::{Vectors, intrinsics};
use crate::cpu::Avx512Bw;

/// The two kinds of AVX-512, which differ in whether a multiply-add is one instruction.
pub trait Avx512: Copy {
    fn enable(self, work: impl FnOnce());
    fn multiply_add(self, sum: __m512i, samples: __m512i, weights: __m512i) -> __m512i;
}

impl Avx512 for Avx512Bw {
    #[inline(always)]
    fn enable(self, work: impl FnOnce()) {
        Avx512Bw::vectorise(
            self,
            #[inline(always)]
            |_| work(),
        );
    }

    intrinsics! {
        fn multiply_add(sum: __m512i, samples: __m512i, weights: __m512i) -> __m512i {
            _mm512_add_epi32(sum, _mm512_madd_epi16(samples, weights))
        }
    }
}

/// This level includes VNNI.
impl Avx512 for fearless_simd::Avx512 {
    #[inline(always)]
    fn enable(self, work: impl FnOnce()) {
        fearless_simd::Simd::vectorize(self, work);
    }

    intrinsics! {
        fn multiply_add(sum: __m512i, samples: __m512i, weights: __m512i) -> __m512i {
            _mm512_dpwssd_epi32(sum, samples, weights)
        }
    }
}

impl<Token: Avx512> Vectors<16> for Token {
    type Vector = __m512i;
    type Sum = __m512i;

    #[inline(always)]
    fn vectorise(self, work: impl FnOnce()) {
        self.enable(work);
    }

    #[inline(always)]
    fn add_products(self, sum: __m512i, samples: __m512i, weights: __m512i) -> __m512i {
        self.multiply_add(sum, samples, weights)
    }

    intrinsics! {
        fn splat(value: i32) -> __m512i { _mm512_set1_epi32(value) }
        fn load(lanes: [i32; 16]) -> __m512i { transmute::<[i32; 16], __m512i>(lanes) }
        fn lanes(vector: __m512i) -> [i32; 16] { transmute::<__m512i, [i32; 16]>(vector) }
        fn and(one: __m512i, other: __m512i) -> __m512i { _mm512_and_si512(one, other) }
        fn shift_left(vector: __m512i, bits: i32) -> __m512i { _mm512_sllv_epi32(vector, _mm512_set1_epi32(bits)) }
        fn shift_right(vector: __m512i, bits: i32) -> __m512i { _mm512_srav_epi32(vector, _mm512_set1_epi32(bits)) }
        fn join(low: __m512i, high: __m512i) -> __m512i { _mm512_mask_blend_epi16(0xaaaa_aaaa, low, high) }

        fn transposed(rows: [__m512i; 16]) -> [__m512i; 16] {
            // First each square of 4×4 lanes, and then the squares.
            let mut squares = rows;
            for first in [0, 4, 8, 12] {
                let [a, b, c, d] = [rows[first], rows[first + 1], rows[first + 2], rows[first + 3]];
                let low = [_mm512_unpacklo_epi32(a, b), _mm512_unpacklo_epi32(c, d)];
                let high = [_mm512_unpackhi_epi32(a, b), _mm512_unpackhi_epi32(c, d)];
                squares[first] = _mm512_unpacklo_epi64(low[0], low[1]);
                squares[first + 1] = _mm512_unpackhi_epi64(low[0], low[1]);
                squares[first + 2] = _mm512_unpacklo_epi64(high[0], high[1]);
                squares[first + 3] = _mm512_unpackhi_epi64(high[0], high[1]);
            }
            let mut columns = rows;
            for index in 0..4 {
                let [a, b, c, d] = [squares[index], squares[index + 4], squares[index + 8], squares[index + 12]];
                let even = [_mm512_shuffle_i32x4::<0x88>(a, b), _mm512_shuffle_i32x4::<0x88>(c, d)];
                let odd = [_mm512_shuffle_i32x4::<0xdd>(a, b), _mm512_shuffle_i32x4::<0xdd>(c, d)];
                columns[index] = _mm512_shuffle_i32x4::<0x88>(even[0], even[1]);
                columns[index + 4] = _mm512_shuffle_i32x4::<0x88>(odd[0], odd[1]);
                columns[index + 8] = _mm512_shuffle_i32x4::<0xdd>(even[0], even[1]);
                columns[index + 12] = _mm512_shuffle_i32x4::<0xdd>(odd[0], odd[1]);
            }
            columns
        }

        fn start(value: i32) -> __m512i { _mm512_set1_epi32(value) }
        fn total(sum: __m512i) -> __m512i { sum }

        fn scaled(sums: __m512i, scale: f32, offset: f32, sign_mask: i32) -> __m512i {
            let values = _mm512_fmadd_ps(_mm512_cvtepi32_ps(sums), _mm512_set1_ps(scale), _mm512_set1_ps(offset));
            let values = _mm512_and_si512(_mm512_castps_si512(values), _mm512_set1_epi32(sign_mask));
            _mm512_cvtps_epi32(_mm512_min_ps(_mm512_castsi512_ps(values), _mm512_set1_ps(255.0)))
        }
        fn to_bytes(vectors: [__m512i; 4]) -> __m512i {
            let [a, b, c, d] = vectors;
            let by_quarters = _mm512_packus_epi16(_mm512_packs_epi32(a, b), _mm512_packs_epi32(c, d));
            let order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
            _mm512_permutexvar_epi32(order, by_quarters)
        }
        fn to_words(vectors: [__m512i; 2]) -> __m512i {
            let by_quarters = _mm512_packus_epi32(vectors[0], vectors[1]);
            _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), by_quarters)
        }
    }
}
