//! Compositing on samples of any type. `Picture` in `kernels/include/picture.cuh` does the same.

use super::math::{linear_to_srgb, srgb_to_linear};
use crate::gpu::{DeviceRaster, Image};
use crate::raster::{Depth, Integer, Sample, Shape};

/// A byte is an 8-bit sRGB level, as in a typed colour.
pub trait Blend: Sample {
    /// What a share of coverage is held in.
    type Coverage: Integer;

    fn of_byte(byte: u8, depth: Depth) -> Self;
    fn to_byte(self, depth: Depth) -> u8;
    /// An alpha, out of `Coverage::WHITE`.
    fn to_share(self, depth: Depth) -> u32;
    /// `share` parts in `whole` of the way to `other`.
    fn mixed(self, other: Self, share: u32, whole: u32) -> Self;
    /// Moved as far as its byte is from `byte`, so that it keeps its finer detail.
    fn moved_to(self, byte: u8, depth: Depth) -> Self;
}

macro_rules! integer_blend {
    ($type:ty) => {
        impl Blend for $type {
            type Coverage = Self;

            #[inline(always)]
            fn of_byte(byte: u8, _: Depth) -> Self {
                Self::from_level(u32::from(byte) * (Self::WHITE / 255))
            }

            #[inline(always)]
            fn to_byte(self, _: Depth) -> u8 {
                ((self.level() + Self::WHITE / 510) / (Self::WHITE / 255)) as u8
            }

            #[inline(always)]
            fn to_share(self, _: Depth) -> u32 {
                self.level()
            }

            #[inline(always)]
            fn mixed(self, other: Self, share: u32, whole: u32) -> Self {
                Self::from_level((self.level() * (whole - share) + other.level() * share + whole / 2) / whole)
            }

            #[inline(always)]
            fn moved_to(self, byte: u8, depth: Depth) -> Self {
                let change = (i32::from(byte) - i32::from(self.to_byte(depth))) * (Self::WHITE / 255) as i32;
                Self::from_level(self.level().saturating_add_signed(change).min(Self::WHITE))
            }
        }
    };
}

integer_blend!(u8);
integer_blend!(u16);

impl Blend for f32 {
    type Coverage = u16;

    fn of_byte(byte: u8, depth: Depth) -> f32 {
        let level = f32::from(byte) / 255.0;
        if depth.is_linear() { srgb_to_linear(level) } else { level * depth.white() }
    }

    fn to_byte(self, depth: Depth) -> u8 {
        u8::from_f32(255.0 * if depth.is_linear() { linear_to_srgb(self) } else { self / depth.white() })
    }

    fn to_share(self, depth: Depth) -> u32 {
        u16::from_f32(self / depth.white() * 65535.0).into()
    }

    fn mixed(self, other: f32, share: u32, whole: u32) -> f32 {
        let fraction = share as f32 / whole as f32;
        // At either end the other value has no part, even if it is infinite.
        match share {
            0 => self,
            _ if share == whole => other,
            _ => f32::from_f32(self * (1.0 - fraction) + other * fraction),
        }
    }

    fn moved_to(self, byte: u8, depth: Depth) -> f32 {
        f32::from_f32(self + (f32::of_byte(byte, depth) - f32::of_byte(self.to_byte(depth), depth)))
    }
}

/// `Picture` in `kernels/include/picture.cuh`.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
pub struct Picture {
    image: Image,
    channels: u32,
    sample_bytes: u32,
    white: f32,
    is_linear: u32,
}

impl Picture {
    /// Has a null address.
    pub const ABSENT: Self = Self {
        image: Image { address: 0, pitch: 0, width: 0, height: 0 },
        channels: 0,
        sample_bytes: 0,
        white: 0.0,
        is_linear: 0,
    };

    pub fn of(raster: &DeviceRaster) -> Self {
        let Shape { channels, depth, .. } = raster.shape();
        Self {
            image: raster.image(),
            channels: channels.count() as u32,
            sample_bytes: depth.bytes() as u32,
            white: depth.white(),
            is_linear: depth.is_linear().into(),
        }
    }
}
