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

    /// How many channels come before alpha.
    pub fn colours(self) -> usize {
        self.count() - usize::from(self.has_alpha())
    }

    pub fn has_colour(self) -> bool {
        matches!(self, Self::Rgb | Self::Rgba)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Depth {
    U8,
    U16,
    F32(FloatScale),
}

/// How floats are mapped to the screen and to integers. It never changes or limits their values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatScale {
    /// Linear light with white at 1, as in EXR, HDR and PFM.
    Linear,
    /// Encoded for the screen, with white at 1.
    Unit,
    /// Encoded, with white at 255.
    EightBit,
    /// Encoded, with white at 65535.
    SixteenBit,
}

impl Depth {
    pub fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 => 2,
            Self::F32(_) => 4,
        }
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32(_))
    }

    pub fn is_linear(self) -> bool {
        self == Self::F32(FloatScale::Linear)
    }

    /// Also the alpha of an opaque pixel.
    pub fn white(self) -> f32 {
        match self {
            Self::F32(FloatScale::Linear | FloatScale::Unit) => 1.0,
            Self::U8 | Self::F32(FloatScale::EightBit) => 255.0,
            Self::U16 | Self::F32(FloatScale::SixteenBit) => 65535.0,
        }
    }

    pub fn mid_grey(self) -> f32 {
        if self.is_float() { self.white() / 2.0 } else { (self.white() + 1.0) / 2.0 }
    }

    /// The size of one 8-bit level in this depth's values.
    pub fn per_8_bit_level(self) -> f32 {
        self.white() / 255.0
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

    pub fn with_depth(self, depth: Depth) -> Self {
        Self { depth, ..self }
    }

    pub fn size(self) -> [usize; 2] {
        [self.width, self.height]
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
        let depth = match self.depth {
            Depth::U8 => "8-bit",
            Depth::U16 => "16-bit",
            Depth::F32(_) => "float",
        };
        write!(formatter, "{}×{} {depth} {channels}", self.width, self.height)
    }
}
