//! From a sample to its result. Integers look it up in a table, and `kernels/ops/levels.cu` does this for floats.

use crate::imgproc::math::pow;
use crate::raster::{Depth, Integer, Sample};

/// The value from which a sample is white.
#[derive(Clone, Copy)]
pub enum Threshold {
    None,
    OfInput(f32),
    OfResult(f32),
}

#[derive(Clone, Copy)]
pub struct Curve {
    /// In the raster's own values.
    pub black: f32,
    pub white: f32,
    pub exponent: f32,
    pub threshold: Threshold,
    pub inverts: bool,
    pub depth: Depth,
}

impl Curve {
    /// Floats go on past both ends, and below black the curve is its own mirror image.
    #[inline(always)]
    pub fn of_float(&self, value: f32) -> f32 {
        let mut result = (value - self.black) * self.slope();
        if self.exponent != 1.0 {
            result = pow(result.abs() / self.depth.white(), self.exponent).copysign(result) * self.depth.white();
        }
        f32::from_f32(self.finished(value, result))
    }

    pub fn slope(&self) -> f32 {
        self.depth.white() / (self.white - self.black)
    }

    /// The result of every level.
    pub fn table<T: Integer>(&self) -> Vec<T> {
        let of_level = |level: u32| {
            let share = (f64::from(level) - f64::from(self.black)) / (f64::from(self.white) - f64::from(self.black));
            let result =
                (libm::pow(share.clamp(0.0, 1.0), self.exponent.into()) * f64::from(T::WHITE)).round_ties_even();
            T::from_f32(self.finished(level as f32, result as f32))
        };
        (0..=T::WHITE).map(of_level).collect()
    }

    #[inline(always)]
    fn finished(&self, value: f32, result: f32) -> f32 {
        let white = self.depth.white();
        let two_toned = |judged: f32, least: f32| {
            if judged.is_nan() {
                judged
            } else if judged >= least {
                white
            } else {
                0.0
            }
        };
        let result = match self.threshold {
            Threshold::None => result,
            Threshold::OfInput(least) => two_toned(value, least),
            Threshold::OfResult(least) => two_toned(result, least),
        };
        if self.inverts { white - result } else { result }
    }
}

/// The first bin of the upper class, where the variance between the two classes is greatest (Otsu, 1979).
pub fn otsu(counts: &[u64]) -> usize {
    let total: f64 = counts.iter().map(|count| *count as f64).sum();
    let total_sum: f64 = counts.iter().enumerate().map(|(bin, count)| bin as f64 * *count as f64).sum();
    let mut lower = 0.0;
    let mut lower_sum = 0.0;
    let mut best = (0.0, 1);
    for (bin, count) in counts.iter().enumerate() {
        lower += *count as f64;
        lower_sum += bin as f64 * *count as f64;
        let upper = total - lower;
        let gap = lower_sum / lower - (total_sum - lower_sum) / upper;
        // With an empty class this is NaN, which is never greater.
        let variance = lower * upper * gap * gap;
        if variance > best.0 {
            best = (variance, bin + 1);
        }
    }
    best.1
}
