//! Samples as unsigned integers in the same order. `key_of` in `kernels/include/common.cuh` is the same.

use fearless_simd::prelude::*;

use crate::raster::Sample;

pub trait Keyed: Sample {
    type Key: bytemuck::Pod + Default + Ord + Send + Into<u32> + TryFrom<u32>;

    type Keys<S: Simd>: SimdBase<S>;

    fn key(self) -> Self::Key;
    fn from_key(key: Self::Key) -> Self;
    /// These take a vector's worth of samples.
    fn load_keys<S: Simd>(simd: S, samples: &[Self]) -> Self::Keys<S>;
    fn store_keys<S: Simd>(simd: S, keys: Self::Keys<S>, samples: &mut [Self]);
}

macro_rules! own_key {
    ($type:ty, $vector:ident) => {
        impl Keyed for $type {
            type Key = Self;
            type Keys<S: Simd> = S::$vector;

            #[inline(always)]
            fn load_keys<S: Simd>(simd: S, samples: &[Self]) -> S::$vector {
                S::$vector::from_slice(simd, samples)
            }

            #[inline(always)]
            fn store_keys<S: Simd>(_: S, keys: S::$vector, samples: &mut [Self]) {
                keys.store_slice(samples);
            }

            #[inline(always)]
            fn key(self) -> Self {
                self
            }

            #[inline(always)]
            fn from_key(key: Self) -> Self {
                key
            }
        }
    };
}

own_key!(u8, u8s);
own_key!(u16, u16s);

/// Minus zero comes before zero, and every NaN after infinity.
impl Keyed for f32 {
    type Key = u32;
    type Keys<S: Simd> = S::u32s;

    #[inline(always)]
    fn load_keys<S: Simd>(simd: S, samples: &[f32]) -> S::u32s {
        let values = S::f32s::from_slice(simd, samples);
        let bits: S::i32s =
            values.simd_eq(values).select(values, S::f32s::splat(simd, f32::from_f32(f32::NAN))).bitcast();
        (bits ^ ((bits >> 31u32) | i32::MIN)).bitcast()
    }

    #[inline(always)]
    fn store_keys<S: Simd>(_: S, keys: S::u32s, samples: &mut [f32]) {
        let keys: S::i32s = keys.bitcast();
        (keys ^ (((keys >> 31u32) ^ -1) | i32::MIN)).bitcast::<S::f32s>().store_slice(samples);
    }

    #[inline(always)]
    fn key(self) -> u32 {
        let bits = f32::from_f32(self).to_bits();
        if bits >> 31 == 1 { !bits } else { bits | 1 << 31 }
    }

    #[inline(always)]
    fn from_key(key: u32) -> f32 {
        f32::from_bits(if key >> 31 == 1 { key & !(1 << 31) } else { !key })
    }
}
