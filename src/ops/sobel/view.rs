//! From a gradient to a pixel. `kernels/ops/sobel.cu` does the same, operation for operation.

use crate::imgproc::sum::Sum;
use crate::param::choices;
use crate::raster::{Channels, Depth, Sample};

choices! {
    pub enum Show {
        L1 = "l1",
        L2 = "l2",
        X = "x",
        Y = "y",
        Direction = "direction",
    }
}

#[derive(Clone, Copy)]
pub struct View {
    pub show: Show,
    /// What a sum of the Sobel weights is multiplied by.
    pub factor: f32,
    /// In the raster's own values.
    pub threshold: Option<f32>,
    pub depth: Depth,
}

impl View {
    pub fn new(show: Show, gain: f64, threshold: Option<f64>, depth: Depth) -> Self {
        let divisor = if matches!(show, Show::X | Show::Y) { 8.0 } else { 2.0 };
        let in_values = |level: f64| match depth.is_float() {
            true => level / 255.0 * f64::from(depth.white()),
            false => (level * f64::from(depth.per_8_bit_level())).ceil(),
        };
        Self { show, factor: (gain / divisor) as f32, threshold: threshold.map(|level| in_values(level) as f32), depth }
    }

    /// Then the usual case needs no rounding, and both processors keep twice as many pixels in a register.
    pub fn has_whole_gain(self) -> bool {
        (2.0 * self.factor).fract() == 0.0
    }

    pub fn channels(self) -> Channels {
        Channels::new(self.show == Show::Direction, false)
    }

    #[inline(always)]
    pub fn fill<T: Sample, G: Sum<T>>(self, gx: &[G], gy: &[G], output: &mut [T]) {
        let gradients = gx.iter().zip(gy).map(|(gx, gy)| (gx.to_value(), gy.to_value()));
        let white = self.depth.white();
        let mid_grey = self.depth.mid_grey();
        let length = |gx: f32, gy: f32| gx.mul_add(gx, gy * gy).sqrt() * self.factor;
        let signed = |sum: f32| T::from_f32(sum.mul_add(self.factor, mid_grey));
        let floored = |value: f32| if T::IS_FLOAT { value } else { value.floor() };
        macro_rules! each {
            (|$gx:pat_param, $gy:pat_param| $sample:expr) => {
                for (sample, ($gx, $gy)) in output.iter_mut().zip(gradients) {
                    *sample = $sample;
                }
            };
        }
        match self.show {
            Show::L1 => each!(|gx, gy| T::from_f32(floored((gx.abs() + gy.abs()) * self.factor))),
            Show::L2 => each!(|gx, gy| T::from_f32(length(gx, gy))),
            Show::X => each!(|gx, _| signed(gx)),
            Show::Y => each!(|_, gy| signed(gy)),
            Show::Direction => {
                for (pixel, (gx, gy)) in output.as_chunks_mut().0.iter_mut().zip(gradients) {
                    let brightness = if T::IS_FLOAT { length(gx, gy) } else { length(gx, gy).min(white) };
                    let shares = if self.threshold.is_some() { [1.0; 3] } else { hue(gx, gy) };
                    *pixel = shares.map(|share| T::from_f32(brightness * share));
                }
            }
        }
        if let Some(threshold) = self.threshold {
            for sample in output {
                let value = sample.to_f32();
                *sample = T::from_f32(if value >= threshold {
                    white
                } else if value.is_nan() {
                    value
                } else {
                    0.0
                });
            }
        }
    }
}

/// Red for a gradient to the right, and round the colour wheel as it turns downwards.
#[allow(clippy::manual_clamp, reason = "as on the GPU, a NaN share is 0")]
#[inline(always)]
fn hue(gx: f32, gy: f32) -> [f32; 3] {
    // Library arctangents differ between processors. This series, in sixths of a turn, is good to 2e-5.
    const SERIES: [f32; 5] = [0.019_498, -0.080_401, 0.171_351, -0.315_227, 0.954_788];
    let tangent = gx.abs().min(gy.abs()) / gx.abs().max(gy.abs()).max(f32::MIN_POSITIVE);
    let mut angle = tangent * SERIES.iter().fold(0.0f32, |sum, term| sum.mul_add(tangent * tangent, *term));
    angle = if gy.abs() > gx.abs() { 1.5 - angle } else { angle };
    angle = if gx < 0.0 { 3.0 - angle } else { angle };
    angle = if gy < 0.0 { 6.0 - angle } else { angle };
    [(angle - 3.0).abs() - 1.0, 2.0 - (angle - 2.0).abs(), 2.0 - (angle - 4.0).abs()]
        .map(|share| share.max(0.0).min(1.0))
}
