//! Samples as unsigned integers in the same order. `key_of` in `kernels/include/common.cuh` is the same.

use crate::raster::Sample;

pub trait Keyed: Sample {
    type Key: bytemuck::Pod + Default + Ord + Send + Into<u32> + TryFrom<u32>;

    fn key(self) -> Self::Key;
    fn from_key(key: Self::Key) -> Self;
}

macro_rules! own_key {
    ($type:ty) => {
        impl Keyed for $type {
            type Key = Self;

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

own_key!(u8);
own_key!(u16);

/// Minus zero comes before zero, and every NaN after infinity.
impl Keyed for f32 {
    type Key = u32;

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
