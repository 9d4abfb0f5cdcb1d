//! What lets one generic function serve all eight raster kinds.

use super::Depth;

pub trait Sample: bytemuck::Pod + Default + Ord + Send + Sync + std::fmt::Debug {
    const DEPTH: Depth;
    const WHITE: u32;

    fn level(self) -> u32;

    /// `level` must be at most `WHITE`.
    fn from_level(level: u32) -> Self;

    /// Saturates, and rounds half to even as the GPU does.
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
}

macro_rules! sample {
    ($type:ty, $depth:ident) => {
        impl Sample for $type {
            const DEPTH: Depth = Depth::$depth;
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
sample!(u8, U8);
sample!(u16, U16);

/// For red, green and blue, in 65536ths.
pub const LUMA_WEIGHTS: [u32; 3] = [19595, 38470, 7471];

/// BT.601 luma at the samples' own depth, rounded.
#[inline(always)]
pub fn luma(red: u32, green: u32, blue: u32) -> u32 {
    (LUMA_WEIGHTS[0] * red + LUMA_WEIGHTS[1] * green + LUMA_WEIGHTS[2] * blue + 32768) >> 16
}

/// Evaluates an expression with the named type standing for a depth's sample type.
macro_rules! with_sample {
    ($depth:expr, $T:ident => $body:expr) => {
        match $depth {
            $crate::raster::Depth::U8 => {
                type $T = u8;
                $body
            }
            $crate::raster::Depth::U16 => {
                type $T = u16;
                $body
            }
        }
    };
}

/// Like `with_sample!` for a shape, with a constant for its number of channels as well.
macro_rules! with_kind {
    ($shape:expr, $T:ident, $C:ident => $body:expr) => {
        $crate::raster::with_kind!(@each $shape, $T, $C, $body, Grey GreyAlpha Rgb Rgba)
    };
    (@each $shape:expr, $T:ident, $C:ident, $body:expr, $($channels:ident)*) => {
        match $shape.channels {
            $($crate::raster::Channels::$channels => {
                const $C: usize = $crate::raster::Channels::$channels as usize;
                $crate::raster::with_sample!($shape.depth, $T => $body)
            })*
        }
    };
}

pub(crate) use {with_kind, with_sample};

/// The sRGB curve, from light to level, both from 0 to 1.
pub fn linear_to_srgb(light: f64) -> f64 {
    if light <= 0.003_130_8 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 }
}

pub fn srgb_to_linear(level: f64) -> f64 {
    if level <= 0.040_45 { level / 12.92 } else { ((level + 0.055) / 1.055).powf(2.4) }
}
