//! The right kind of sum over the input, with the wrong weights.

use super::{Evidence, Fault, Finding};
use crate::compare::filter::{Filter, Sample, dot, least_squares, matrix_text, unclipped, window};
use crate::raster::{Channels, Raster};

const SOBEL: [f64; 18] = [-1., 0., 1., -2., 0., 2., -1., 0., 1., -1., -2., -1., 0., 0., 0., 1., 2., 1.];
const ROUNDS: usize = 25;
/// In levels. The fit has an error of its own besides rounding.
const ALLOWED: f32 = 1.6;

/// `predict` is in 8-bit levels, and is held to what the other picture can store.
fn explains(evidence: &Evidence, predict: impl Fn([usize; 2], usize) -> Option<f64>) -> Option<f32> {
    let floor = if evidence.ceiling().is_finite() { 0.0 } else { f32::MIN };
    evidence.fit(ALLOWED, |x, y, channel| {
        let predicted = predict([x, y], channel).filter(|_| channel < evidence.other.shape().channels.colours())?;
        Some((predicted as f32 * evidence.level).clamp(floor, evidence.ceiling()))
    })
}

pub fn linear(evidence: &Evidence, input: &Raster) -> Option<Finding> {
    let right = Filter::fit(input, evidence.reference, |_, _| true);
    if let Some((right, (whole, divisor))) = right.as_ref().and_then(|right| Some((right, right.whole()?))) {
        let whole: Vec<_> = whole.iter().map(|&weight| weight as f64).collect();
        let wrapped = |pixel, channel| Some(dot(&right.sees(input, pixel, channel)?, &whole).rem_euclid(256.0));
        if divisor > 1 && explains(evidence, wrapped).is_some() {
            return Some(Fault::Overflow.finding(format!(
                "The sum was never divided, and wrapped round at 256: divide it by {divisor} before the cast."
            )));
        }
    }
    let found = Filter::fit(input, evidence.other, |_, _| true)?;
    explains(evidence, |pixel, channel| Some(dot(&found.sees(input, pixel, channel)?, &found.weights) + found.offset))?;
    let describe = |filter: &Filter| {
        let (matrix, divisor) = filter.matrix();
        let offset = filter.offset.round();
        format!(
            "[{matrix}]{}{}",
            if divisor == 1 { String::new() } else { format!(" / {divisor}") },
            if offset.abs() < 2.0 { String::new() } else { format!(" {offset:+}") }
        )
    };
    let is_reversed = |right: &Filter| {
        found.mixes && right.weights.iter().rev().zip(&found.weights).all(|(a, b)| (a - b).abs() < 0.01)
    };
    let (what, cure) = match &right {
        Some(right) if describe(right) == describe(&found) => return None,
        Some(right) if is_reversed(right) => {
            (format!(", and should be {}", describe(right)), "red and blue are exchanged, as in OpenCV's BGR")
        }
        Some(right) => {
            (format!(", and should be {}", describe(right)), "check the weights, their sum and the loop's bounds")
        }
        None => (String::new(), "the reference is no such filter"),
    };
    let of = if found.mixes { "of red, green and blue" } else { "on the input" };
    Some(Fault::Weights.finding(format!("The weights {of} are {}{what}: {cure}.", describe(&found))))
}

/// Two 3×3 filters, and the sum of their sizes or the root of their squares.
struct Gradient {
    weights: Vec<f64>,
    is_root: bool,
}

impl Gradient {
    /// The value, and how it changes with each filter's result.
    fn of(&self, seen: &[f64]) -> (f64, [f64; 2]) {
        let [gx, gy] = [0, 9].map(|start| dot(seen, &self.weights[start..]));
        let size = if self.is_root { gx.hypot(gy) } else { gx.abs() + gy.abs() };
        (size, [gx, gy].map(|part| if self.is_root { part / size.max(1e-9) } else { part.signum() }))
    }

    /// The value is linear in the weights as long as the slopes stay, so the two are found in turn.
    fn refit(mut self, samples: &[Sample]) -> Self {
        for round in 0..ROUNDS {
            let mut linear: Vec<_> = samples
                .iter()
                .map(|(seen, value)| {
                    let (size, slopes) = self.of(seen);
                    (
                        (size - value).abs(),
                        (slopes.iter().flat_map(|slope| seen.iter().map(move |level| slope * level)).collect(), *value),
                    )
                })
                .collect();
            // Those that fit worst have most likely a wrong sign.
            linear.sort_by(|a, b| a.0.total_cmp(&b.0));
            linear.truncate(if round < ROUNDS / 2 { linear.len() } else { linear.len() * 9 / 10 });
            self.weights =
                least_squares(&linear.into_iter().map(|(_, sample)| sample).collect::<Vec<_>>(), &self.weights);
        }
        self
    }

    fn describe(&self, gain: f64) -> String {
        let weights: Vec<_> = self.weights.iter().map(|weight| (weight / gain * 4.0).round() / 4.0).collect();
        format!("gx = [{}] and gy = [{}]", matrix_text(&weights[..9], 3), matrix_text(&weights[9..], 3))
    }
}

/// Where the reference is Sobel's, of any gain.
pub fn gradient(evidence: &Evidence, input: &Raster) -> Option<Finding> {
    let channels = if evidence.other.shape().channels.has_colour() { input.shape().channels } else { Channels::Grey };
    let input = Some(input.converted(channels, input.shape().depth))
        .filter(|input| input.shape().size() == evidence.other.shape().size())?;
    let samples = |output| {
        unclipped(output)
            .filter_map(|(pixel, channel, value)| Some((window(&input, pixel, channel, 1)?, value)))
            .collect::<Vec<Sample>>()
    };
    let expected = Some(samples(evidence.reference)).filter(|samples| samples.len() >= 200)?;
    let (gain, right) = [false, true].into_iter().find_map(|is_root| {
        let plain = Gradient { weights: SOBEL.to_vec(), is_root };
        let (sizes, values): (Vec<_>, Vec<_>) = expected.iter().map(|(seen, value)| (plain.of(seen).0, *value)).unzip();
        let gain = dot(&sizes, &values) / dot(&sizes, &sizes);
        let fits = sizes.iter().zip(&values).all(|(size, value)| (gain * size - value).abs() <= 2.0);
        fits.then(|| (gain, Gradient { weights: SOBEL.map(|weight| gain * weight).to_vec(), is_root }))
    })?;
    let found = Some(samples(evidence.other)).filter(|samples| samples.len() >= 200)?;
    let should = right.describe(gain);
    let is_root = right.is_root;
    [is_root, !is_root].into_iter().find_map(|is_root| {
        let found = Gradient { weights: right.weights.clone(), is_root }.refit(&found);
        explains(evidence, |pixel, channel| Some(found.of(&window(&input, pixel, channel, 1)?).0))?;
        let formulas =
            [found.is_root, right.is_root].map(|is_root| if is_root { "√(gx² + gy²)" } else { "|gx| + |gy|" });
        Some(Fault::Weights.finding(match found.describe(gain) {
            _ if formulas[0] != formulas[1] => format!(
                "The two gradients are joined as {}, and the reference joins them as {}.",
                formulas[0], formulas[1]
            ),
            same if same == should => return None,
            other => format!("The weights are {other}, and should be {should}: check them and the loop's bounds."),
        }))
    })
}
