//! Accumulators for filters whose weights are small whole numbers.

use std::ops::{Add, Mul};

use crate::raster::{Integer, Sample};

/// A number that can be multiplied by a small whole weight and added up.
pub trait Weighable: bytemuck::Pod + Default + Send + From<i16> + Add<Output = Self> + Mul<Output = Self> {}

impl Weighable for i16 {}
impl Weighable for i32 {}
impl Weighable for f32 {}

/// Holds weighted sums of samples of type `T`. Where 16 bits do, a vector holds twice as many.
pub trait Sum<T>: Weighable {
    fn of(sample: T) -> Self;

    /// Divides by 2 to the power of `bits`. An integer is rounded half up.
    fn shifted(self, bits: u32) -> Self;

    /// The sum must be within the samples' range.
    fn to_sample(self) -> T;

    fn to_value(self) -> f32;
}

macro_rules! integer_sum {
    ($type:ty) => {
        impl<T: Integer> Sum<T> for $type {
            #[inline(always)]
            fn of(sample: T) -> Self {
                sample.level() as Self
            }

            #[inline(always)]
            fn shifted(self, bits: u32) -> Self {
                (self + (1 << (bits - 1))) >> bits
            }

            #[inline(always)]
            fn to_sample(self) -> T {
                T::from_level(self as u32)
            }

            #[inline(always)]
            fn to_value(self) -> f32 {
                self as f32
            }
        }
    };
}

integer_sum!(i16);
integer_sum!(i32);

impl Sum<f32> for f32 {
    #[inline(always)]
    fn of(sample: f32) -> f32 {
        sample
    }

    #[inline(always)]
    fn shifted(self, bits: u32) -> f32 {
        self / (1 << bits) as f32
    }

    #[inline(always)]
    fn to_sample(self) -> f32 {
        f32::from_f32(self)
    }

    #[inline(always)]
    fn to_value(self) -> f32 {
        self
    }
}
