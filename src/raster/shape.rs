//! A raster's size and kind, and the limit on its size.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::error::{Error, Result};

pub const DEFAULT_PIXEL_LIMIT: u64 = 500_000_000;
/// Kernels index a row's samples with 32 bits.
const LONGEST_SIDE: usize = 1 << 27;
static PIXEL_LIMIT: AtomicU64 = AtomicU64::new(DEFAULT_PIXEL_LIMIT);

pub fn set_pixel_limit(pixels: u64) {
    PIXEL_LIMIT.store(pixels, Relaxed);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Channels {
    Grey = 1,
    GreyAlpha = 2,
    Rgb = 3,
    Rgba = 4,
}

impl Channels {
    pub const ALL: [Self; 4] = [Self::Grey, Self::GreyAlpha, Self::Rgb, Self::Rgba];

    pub fn new(colour: bool, alpha: bool) -> Self {
        Self::ALL[2 * usize::from(colour) + usize::from(alpha)]
    }

    pub fn count(self) -> usize {
        self as usize
    }

    pub fn has_alpha(self) -> bool {
        matches!(self, Self::GreyAlpha | Self::Rgba)
    }

    pub fn has_colour(self) -> bool {
        matches!(self, Self::Rgb | Self::Rgba)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Depth {
    U8 = 1,
    U16 = 2,
}

impl Depth {
    pub fn bytes(self) -> usize {
        self as usize
    }

    pub fn white(self) -> u32 {
        255 * self.per_8_bit_level()
    }

    pub fn mid_grey(self) -> u32 {
        self.white().div_ceil(2)
    }

    /// How many of this depth's levels make one 8-bit level.
    pub fn per_8_bit_level(self) -> u32 {
        match self {
            Self::U8 => 1,
            Self::U16 => 257,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub width: usize,
    pub height: usize,
    pub channels: Channels,
    pub depth: Depth,
}

impl Shape {
    pub fn pixels(self) -> usize {
        self.width * self.height
    }

    pub fn row_samples(self) -> usize {
        self.width * self.channels.count()
    }

    pub fn row_bytes(self) -> usize {
        self.row_samples() * self.depth.bytes()
    }

    pub fn bytes(self) -> usize {
        self.row_bytes() * self.height
    }

    pub fn with_size(self, width: usize, height: usize) -> Self {
        Self { width, height, ..self }
    }

    pub fn with_channels(self, channels: Channels) -> Self {
        Self { channels, ..self }
    }

    /// Refuses a size that came from outside, before anything is allocated for it.
    pub fn checked(self) -> Result<Self> {
        let (Self { width, height, .. }, limit) = (self, PIXEL_LIMIT.load(Relaxed));
        let fault = if width == 0 || height == 0 {
            "has no pixels".into()
        } else if width.max(height) > LONGEST_SIDE {
            format!("is past the limit of {LONGEST_SIDE} pixels a side")
        } else if width as u64 * height as u64 > limit {
            format!("is past the limit of {} million pixels, which --max-megapixels raises", limit / 1_000_000)
        } else {
            return Ok(self);
        };
        Err(Error::invalid(format!("a {width}×{height} picture {fault}")))
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let channels = ["grey", "grey with alpha", "RGB", "RGBA"][self.channels.count() - 1];
        write!(formatter, "{}×{} {}-bit {channels}", self.width, self.height, 8 * self.depth.bytes())
    }
}
