//! The many types of number in TIFF and NumPy files, and which raster kind keeps their values.

use half::f16;
use rayon::prelude::*;

use super::coding::Decoded;
use crate::raster::{Depth, FloatScale, Raster};

#[derive(Clone, Copy, PartialEq)]
pub enum NumberKind {
    Unsigned,
    Signed,
    Float,
}

impl NumberKind {
    pub fn comes_in(self, bits: usize) -> bool {
        if self == Self::Float { matches!(bits, 16 | 32 | 64) } else { (1..=32).contains(&bits) || bits == 64 }
    }

    /// The number in the low `bits` of `word`.
    #[inline]
    pub fn value(self, word: u64, bits: usize) -> f32 {
        match (self, bits) {
            (Self::Unsigned, _) => word as f32,
            (Self::Signed, _) => ((word << (64 - bits)).cast_signed() >> (64 - bits)) as f32,
            (Self::Float, 16) => f16::from_bits(word as u16).to_f32(),
            (Self::Float, 32) => f32::from_bits(word as u32),
            (Self::Float, _) => f64::from_bits(word) as f32,
        }
    }
}

/// An unsigned integer of up to eight bytes.
#[inline]
pub fn word(bytes: &[u8], big_endian: bool) -> u64 {
    let push = |word: u64, byte: &u8| word << 8 | u64::from(*byte);
    if big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rev().fold(0, push) }
}

/// The least and the greatest of a raster of floats.
pub fn extremes(values: &Raster) -> [f32; 2] {
    let pairs = values.samples::<f32>().par_iter().map(|value| [*value; 2]);
    pairs.reduce(|| [f32::MAX, f32::MIN], |a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

/// Signed or wide integers, read as floats. They become 16-bit if all fit. Otherwise they stay floats, and get a
/// display range of as many bits as they use.
pub fn from_counts(counts: Raster) -> Decoded {
    let ([least, greatest], channels) = (extremes(&counts), counts.shape().channels);
    let counts = counts.with_scale(FloatScale::SixteenBit);
    if least >= 0.0 && greatest <= 65535.0 {
        return counts.converted(channels, Depth::U16).into_owned().into();
    }
    let bits = libm::log2((-least).max(greatest + 1.0).into()).ceil();
    let top = libm::exp2(bits.max(15.0));
    let [black, white] = [if least < 0.0 { -top } else { 0.0 }, top - 1.0];
    let mut decoded = Decoded::from(counts);
    decoded.metadata.display_range = Some([black, white]);
    decoded
        .notices
        .push(format!("its counts are kept as floats, and shown with {black} as black and {white} as white"));
    decoded
}
