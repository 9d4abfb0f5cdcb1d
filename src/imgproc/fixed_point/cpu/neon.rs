use std::arch::aarch64::*;
use std::mem::transmute;

use fearless_simd::{Neon, Simd};

use super::vectors::{Vectors, intrinsics};

impl Vectors<4> for Neon {
    type Vector = int32x4_t;
    /// NEON widens each product into a lane of its own, so a pair's two are only added at the end.
    type Sum = [int32x4_t; 2];

    #[inline(always)]
    fn vectorise(self, work: impl FnOnce()) {
        self.vectorize(work);
    }

    intrinsics! {
        fn splat(value: i32) -> int32x4_t { vdupq_n_s32(value) }
        fn load(lanes: [i32; 4]) -> int32x4_t { transmute::<[i32; 4], int32x4_t>(lanes) }
        fn lanes(vector: int32x4_t) -> [i32; 4] { transmute::<int32x4_t, [i32; 4]>(vector) }
        fn and(one: int32x4_t, other: int32x4_t) -> int32x4_t { vandq_s32(one, other) }
        fn shift_left(vector: int32x4_t, bits: i32) -> int32x4_t { vshlq_s32(vector, vdupq_n_s32(bits)) }
        fn shift_right(vector: int32x4_t, bits: i32) -> int32x4_t { vshlq_s32(vector, vdupq_n_s32(-bits)) }
        fn join(low: int32x4_t, high: int32x4_t) -> int32x4_t { vbslq_s32(vdupq_n_u32(0xffff), low, high) }

        fn transposed(rows: [int32x4_t; 4]) -> [int32x4_t; 4] {
            let [a, b, c, d] = rows;
            let (low, high) = ([vzip1q_s32(a, c), vzip1q_s32(b, d)], [vzip2q_s32(a, c), vzip2q_s32(b, d)]);
            [
                vzip1q_s32(low[0], low[1]),
                vzip2q_s32(low[0], low[1]),
                vzip1q_s32(high[0], high[1]),
                vzip2q_s32(high[0], high[1]),
            ]
        }

        fn start(value: i32) -> [int32x4_t; 2] { [vzip1q_s32(vdupq_n_s32(value), vdupq_n_s32(0)); 2] }
        fn add_products(sum: [int32x4_t; 2], samples: int32x4_t, weights: int32x4_t) -> [int32x4_t; 2] {
            let (samples, weights) = (vreinterpretq_s16_s32(samples), vreinterpretq_s16_s32(weights));
            [vmlal_s16(sum[0], vget_low_s16(samples), vget_low_s16(weights)), vmlal_high_s16(sum[1], samples, weights)]
        }
        fn total(sum: [int32x4_t; 2]) -> int32x4_t { vpaddq_s32(sum[0], sum[1]) }

        fn scaled(sums: int32x4_t, scale: f32, offset: f32, sign_mask: i32) -> int32x4_t {
            let values = vreinterpretq_s32_f32(vfmaq_n_f32(vdupq_n_f32(offset), vcvtq_f32_s32(sums), scale));
            vcvtnq_s32_f32(vreinterpretq_f32_s32(vandq_s32(values, vdupq_n_s32(sign_mask))))
        }
        fn to_bytes(vectors: [int32x4_t; 4]) -> int32x4_t {
            let [a, b, c, d] = vectors;
            let (low, high) = (vqmovun_high_s32(vqmovun_s32(a), b), vqmovun_high_s32(vqmovun_s32(c), d));
            vreinterpretq_s32_u8(vqmovn_high_u16(vqmovn_u16(low), high))
        }
        fn to_words(vectors: [int32x4_t; 2]) -> int32x4_t {
            vreinterpretq_s32_u16(vqmovun_high_s32(vqmovun_s32(vectors[0]), vectors[1]))
        }
    }
}
