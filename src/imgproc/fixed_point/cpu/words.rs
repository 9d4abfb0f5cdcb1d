//! What a bilinear enlargement asks of a vector of 16-bit words, in AVX2 and AVX-512.

use std::arch::asm;
use std::arch::x86_64::*;

use fearless_simd::Avx2;

use super::avx512::Avx512;
use super::vectors::{Vectors, intrinsics};

/// A vector has parts of 16 bytes, and no byte moves from one part to another.
pub trait Words<const L: usize>: Vectors<L> {
    fn gathered(self, part: impl Fn(usize) -> __m128i) -> Self::Vector;
    /// Each byte of `picks` names a byte of its part.
    fn picked(self, bytes: Self::Vector, picks: Self::Vector) -> Self::Vector;
    fn add(self, one: Self::Vector, other: Self::Vector) -> Self::Vector;
    fn sub(self, one: Self::Vector, other: Self::Vector) -> Self::Vector;
    /// Shifted left.
    fn raised(self, words: Self::Vector, bits: i32) -> Self::Vector;
    /// Shifted right, with no sign.
    fn lowered(self, words: Self::Vector, bits: i32) -> Self::Vector;
    /// Less their low 15 bits, rounded half up.
    fn rounded_products(self, one: Self::Vector, other: Self::Vector) -> Self::Vector;
    /// Of the signed products.
    fn high_halves(self, one: Self::Vector, other: Self::Vector) -> Self::Vector;
    /// In each part, those of `one` and then those of `other`, saturated to unsigned bytes.
    fn packed(self, one: Self::Vector, other: Self::Vector) -> Self::Vector;
}

impl Words<8> for Avx2 {
    intrinsics! {
        fn gathered(part: impl Fn(usize) -> __m128i) -> __m256i { _mm256_set_m128i(part(1), part(0)) }
        fn picked(bytes: __m256i, picks: __m256i) -> __m256i { _mm256_shuffle_epi8(bytes, picks) }
        fn add(one: __m256i, other: __m256i) -> __m256i { _mm256_add_epi16(one, other) }
        fn sub(one: __m256i, other: __m256i) -> __m256i { _mm256_sub_epi16(one, other) }
        fn raised(words: __m256i, bits: i32) -> __m256i { _mm256_sll_epi16(words, _mm_cvtsi32_si128(bits)) }
        fn lowered(words: __m256i, bits: i32) -> __m256i { _mm256_srl_epi16(words, _mm_cvtsi32_si128(bits)) }
        fn rounded_products(one: __m256i, other: __m256i) -> __m256i { _mm256_mulhrs_epi16(one, other) }
        fn high_halves(one: __m256i, other: __m256i) -> __m256i { high_halves_256(one, other) }
        fn packed(one: __m256i, other: __m256i) -> __m256i { _mm256_packus_epi16(one, other) }
    }
}

impl<Token: Avx512> Words<16> for Token {
    intrinsics! {
        fn gathered(part: impl Fn(usize) -> __m128i) -> __m512i {
            let low = _mm512_castsi256_si512(_mm256_set_m128i(part(1), part(0)));
            _mm512_inserti32x4::<3>(_mm512_inserti32x4::<2>(low, part(2)), part(3))
        }
        fn picked(bytes: __m512i, picks: __m512i) -> __m512i { _mm512_shuffle_epi8(bytes, picks) }
        fn add(one: __m512i, other: __m512i) -> __m512i { _mm512_add_epi16(one, other) }
        fn sub(one: __m512i, other: __m512i) -> __m512i { _mm512_sub_epi16(one, other) }
        fn raised(words: __m512i, bits: i32) -> __m512i { _mm512_sll_epi16(words, _mm_cvtsi32_si128(bits)) }
        fn lowered(words: __m512i, bits: i32) -> __m512i { _mm512_srl_epi16(words, _mm_cvtsi32_si128(bits)) }
        fn rounded_products(one: __m512i, other: __m512i) -> __m512i { _mm512_mulhrs_epi16(one, other) }
        fn high_halves(one: __m512i, other: __m512i) -> __m512i { high_halves_512(one, other) }
        fn packed(one: __m512i, other: __m512i) -> __m512i { _mm512_packus_epi16(one, other) }
    }
}

/// The compiler takes the intrinsic apart, and fails to put it together again across a loop.
macro_rules! high_halves {
    ($name:ident, $feature:literal, $vector:ty, $class:ident) => {
        #[target_feature(enable = $feature)]
        #[inline]
        fn $name(one: $vector, other: $vector) -> $vector {
            let product;
            // SAFETY: the function's feature has this instruction, which touches only these registers.
            unsafe {
                asm!("vpmulhw {}, {}, {}", lateout($class) product, in($class) one, in($class) other, options(pure, nomem, nostack, preserves_flags))
            };
            product
        }
    };
}

high_halves!(high_halves_256, "avx2", __m256i, ymm_reg);
high_halves!(high_halves_512, "avx512bw", __m512i, zmm_reg);
