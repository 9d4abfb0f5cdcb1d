//! The types of sample, and the macros that let one generic function serve every raster kind.

use super::{Depth, FloatScale};

/// What all samples can do. Code that needs whole levels asks for [`Integer`].
pub trait Sample: bytemuck::Pod + Default + PartialOrd + Send + Sync + std::fmt::Debug {
    /// For floats, the depth of those that run from 0 to 1. A raster's own shape may give another scale.
    const DEPTH: Depth;
    const IS_FLOAT: bool = Self::DEPTH.is_float();

    /// An integer saturates, and rounds half to even as the GPU does. A float keeps its value.
    fn from_f32(value: f32) -> Self;

    fn to_f32(self) -> f32;

    /// BT.601 luma of red, green and blue. An integer's is rounded.
    fn luma(colour: [Self; 3]) -> Self;
}

/// A sample of 8 or 16 bits.
pub trait Integer: Sample + Ord {
    const WHITE: u32;

    fn level(self) -> u32;

    /// `level` must be at most `WHITE`.
    fn from_level(level: u32) -> Self;
}

/// For red, green and blue, in 65536ths.
pub const LUMA_WEIGHTS: [u32; 3] = [19595, 38470, 7471];

macro_rules! integer_sample {
    ($type:ty, $depth:ident) => {
        impl Sample for $type {
            const DEPTH: Depth = Depth::$depth;

            #[inline(always)]
            fn from_f32(value: f32) -> Self {
                // Adding 2^23 leaves the rounded integer in the low bits, and unlike a cast it vectorises.
                let low = if value > 0.0 { value } else { 0.0 };
                let clamped = if low < Self::WHITE as f32 { low } else { Self::WHITE as f32 };
                Self::from_level((clamped + 8_388_608.0).to_bits() & Self::WHITE)
            }

            #[inline(always)]
            fn to_f32(self) -> f32 {
                self.level() as i32 as f32
            }

            #[inline(always)]
            fn luma([red, green, blue]: [Self; 3]) -> Self {
                let [of_red, of_green, of_blue] = LUMA_WEIGHTS;
                let sum = of_red * red.level() + of_green * green.level() + of_blue * blue.level();
                Self::from_level((sum + 32768) >> 16)
            }
        }

        impl Integer for $type {
            const WHITE: u32 = <$type>::MAX as u32;

            #[inline(always)]
            fn level(self) -> u32 {
                self.into()
            }

            #[inline(always)]
            fn from_level(level: u32) -> Self {
                level as Self
            }
        }
    };
}

integer_sample!(u8, U8);
integer_sample!(u16, U16);

impl Sample for f32 {
    const DEPTH: Depth = Depth::F32(FloatScale::Unit);

    /// Each processor computes NaNs with bits of its own, so all become the one that NumPy writes.
    #[inline(always)]
    fn from_f32(value: f32) -> Self {
        if value.is_nan() { f32::from_bits(0x7fc0_0000) } else { value }
    }

    #[inline(always)]
    fn to_f32(self) -> f32 {
        self
    }

    #[inline(always)]
    fn luma([red, green, blue]: [Self; 3]) -> Self {
        let weight = |channel: usize| LUMA_WEIGHTS[channel] as f32 / 65536.0;
        Self::from_f32(blue.mul_add(weight(2), green.mul_add(weight(1), red * weight(0))))
    }
}

/// Evaluates an expression with the named type standing for a depth's [`Sample`]. With a second expression
/// for floats, the type in the first is an [`Integer`].
macro_rules! with_sample {
    ($depth:expr, $T:ident => $body:expr) => {
        $crate::raster::with_sample!($depth, $T => $body, floats => {
            type $T = f32;
            $body
        })
    };
    ($depth:expr, $T:ident => $body:expr, floats => $floats:expr) => {
        match $depth {
            $crate::raster::Depth::U8 => {
                type $T = u8;
                $body
            }
            $crate::raster::Depth::U16 => {
                type $T = u16;
                $body
            }
            $crate::raster::Depth::F32(_) => $floats,
        }
    };
}

/// Evaluates an expression with the named constant standing for a number of channels.
macro_rules! with_channels {
    ($channels:expr, $C:ident => $body:expr) => {
        $crate::raster::with_channels!(@each $channels, $C, $body, Grey GreyAlpha Rgb Rgba)
    };
    (@each $channels:expr, $C:ident, $body:expr, $($variant:ident)*) => {
        match $channels {
            $($crate::raster::Channels::$variant => {
                const $C: usize = $crate::raster::Channels::$variant as usize;
                $body
            })*
        }
    };
}

/// `with_sample!` and `with_channels!` together, for a shape.
macro_rules! with_kind {
    ($shape:expr, $T:ident, $C:ident => $body:expr $(, floats => $floats:expr)?) => {
        $crate::raster::with_channels!($shape.channels, $C => {
            $crate::raster::with_sample!($shape.depth, $T => $body $(, floats => $floats)?)
        })
    };
}

pub(crate) use {with_channels, with_kind, with_sample};

/// The sRGB curve, from light to level, with 1 as white in both.
pub fn linear_to_srgb(light: f64) -> f64 {
    if light <= 0.003_130_8 { 12.92 * light } else { 1.055 * libm::pow(light, 1.0 / 2.4) - 0.055 }
}

pub fn srgb_to_linear(level: f64) -> f64 {
    if level <= 0.040_45 { level / 12.92 } else { libm::pow((level + 0.055) / 1.055, 2.4) }
}
