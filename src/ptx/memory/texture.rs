//! The texture unit.

use serde::{Deserialize, Serialize};

/// The memory behind a texture.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Texels {
    pub address: u64,
    pub size: [usize; 2],
    /// 0 for a single row that `tex1Dfetch` reads.
    pub pitch: usize,
    /// 1, 2 or 4.
    pub channels: usize,
    /// 1, 2 or 4.
    pub sample_bytes: usize,
    /// Otherwise the samples are unsigned integers.
    pub is_float: bool,
}

impl Texels {
    pub fn texel_bytes(&self) -> usize {
        self.channels * self.sample_bytes
    }

    pub fn bytes(&self) -> usize {
        self.size[1].saturating_sub(1) * self.pitch + self.size[0] * self.texel_bytes()
    }
}

/// By default: bilinear, clamped, at normalised coordinates, giving floats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sampler {
    pub nearest: bool,
    pub addressing: Addressing,
    pub in_pixels: bool,
    pub integers: bool,
}

/// What lies beyond the edge, in the order of CUDA's own numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Addressing {
    Wrap,
    #[default]
    Clamp,
    Mirror,
    Border,
}

#[derive(Clone, Copy)]
pub struct Texture {
    pub texels: Texels,
    pub sampler: Sampler,
}

/// A texel's address, and its weight in 256ths.
pub type Tap = Option<(u64, u32)>;

impl Texture {
    /// The unit keeps eight bits of a coordinate's fraction, and of each weight.
    pub fn taps(&self, coordinates: [f32; 2]) -> [Tap; 4] {
        let [x, y] = [0, 1].map(|axis| {
            let scale = if self.sampler.in_pixels { 1.0 } else { self.texels.size[axis] as f64 };
            let position = f64::from(coordinates[axis]) * scale;
            if position.is_nan() { 0.0 } else { position.clamp(-1e12, 1e12) }
        });
        if self.sampler.nearest {
            return [self.tap([x, y].map(|position| position.floor() as i64), 256), None, None, None];
        }
        let [x, y] = [x, y].map(|position| (position * 256.0 - 127.5).floor() as i64);
        let [left, top] = [x >> 8, y >> 8];
        let [a, b] = [x as u32 & 255, y as u32 & 255];
        let both = (a * b + 128) / 256;
        [(0, 0, 256 + both - a - b), (1, 0, a - both), (0, 1, b - both), (1, 1, both)]
            .map(|(across, down, weight)| self.tap([left + across, top + down], weight).filter(|_| weight > 0))
    }

    /// `tex1Dfetch`, which gives 0 outside.
    pub fn fetch(&self, at: [i64; 2]) -> [Tap; 4] {
        let sampler = Sampler { addressing: Addressing::Border, ..self.sampler };
        [Self { sampler, ..*self }.tap(at, 256), None, None, None]
    }

    fn tap(&self, at: [i64; 2], weight: u32) -> Tap {
        let [x, y] = [0, 1].map(|axis| {
            let at = at[axis];
            let size = self.texels.size[axis].max(1) as i64;
            match self.sampler.addressing {
                _ if (0..size).contains(&at) => Some(at),
                Addressing::Border => None,
                // Only normalised coordinates repeat.
                Addressing::Wrap if !self.sampler.in_pixels => Some(at.rem_euclid(size)),
                Addressing::Mirror if !self.sampler.in_pixels => {
                    Some(at.rem_euclid(2 * size).min((!at).rem_euclid(2 * size)))
                }
                _ => Some(at.clamp(0, size - 1)),
            }
        });
        let offset = y? as usize * self.texels.pitch + x? as usize * self.texels.texel_bytes();
        Some((self.texels.address + offset as u64, weight))
    }

    /// One channel of the result, from the taps' samples and weights.
    pub fn blend(&self, samples: impl Iterator<Item = (u64, u32)>) -> u64 {
        let most = u64::MAX >> (64 - 8 * self.texels.sample_bytes);
        let mut samples = samples.map(|(sample, weight)| (sample & most, weight));
        if self.sampler.integers || self.sampler.nearest && self.texels.is_float {
            return samples.next().map_or(0, |(sample, _)| sample);
        }
        let value = |sample: u64| match self.texels.is_float {
            true => f64::from(f32::from_bits(sample as u32)),
            false => (sample * (65535 / most)) as f64,
        };
        let sum = samples.fold(0.0, |sum, (sample, weight)| sum + value(sample) * f64::from(weight) / 256.0);
        // Integers are blended as 16-bit fractions.
        let blended = if self.texels.is_float { sum } else { sum.round() / 65535.0 };
        (blended as f32).to_bits().into()
    }
}
