//! The linear filter that turns one picture into another, by least squares.

use crate::raster::Raster;

const RADII: [usize; 6] = [0, 1, 2, 3, 5, 7];
const SAMPLES: usize = 3000;
/// In 8-bit levels: rounding leaves up to half of one, and twice where a picture lies between two passes.
const RESIDUE: f64 = 1.2;
/// The share of samples that a fit must explain.
const EXPLAINED: f64 = 0.97;
const LARGEST_DIVISOR: i64 = 1024;

/// What a filter sees of a pixel, and the value that it gave.
pub type Sample = (Vec<f64>, f64);

/// Values are in 8-bit levels.
#[derive(Clone, Debug)]
pub struct Filter {
    pub radius: usize,
    /// Row by row, or for red, green and blue if it mixes colours into grey.
    pub weights: Vec<f64>,
    pub mixes: bool,
    pub offset: f64,
    samples: Vec<Sample>,
}

pub fn level(raster: &Raster, x: usize, y: usize, channel: usize) -> f64 {
    f64::from(raster.value(x, y, channel) / raster.shape().depth.per_8_bit_level())
}

/// A channel's square around a pixel. None too near the edge.
pub fn window(input: &Raster, [x, y]: [usize; 2], channel: usize, radius: usize) -> Option<Vec<f64>> {
    let span =
        |at: usize, length: usize| Some(at.checked_sub(radius)?..=at + radius).filter(|span| *span.end() < length);
    let columns = span(x, input.width())?;
    let channel = channel.min(input.shape().channels.colours() - 1);
    Some(span(y, input.height())?.flat_map(|y| columns.clone().map(move |x| level(input, x, y, channel))).collect())
}

/// Samples all over the picture, but for those that may have been clipped.
pub fn unclipped(output: &Raster) -> impl Iterator<Item = ([usize; 2], usize, f64)> {
    let (shape, colours) = (output.shape(), output.shape().channels.colours());
    let count = (shape.pixels() * colours).min(2 * SAMPLES);
    let spread = (0..count).map(move |index| {
        index * (shape.pixels() * colours) / count + index * 7919 % (shape.pixels() * colours / count)
    });
    let samples = spread.map(move |at| ([at / colours % shape.width, at / colours / shape.width], at % colours));
    let samples = samples.map(|([x, y], channel)| ([x, y], channel, level(output, x, y, channel)));
    samples.filter(
        move |(.., value)| if shape.depth.is_float() { value.is_finite() } else { *value > 0.0 && *value < 255.0 },
    )
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The weights that fit best, pulled a little towards `near` so that there is always one answer.
pub fn least_squares(samples: &[Sample], near: &[f64]) -> Vec<f64> {
    const PULL: f64 = 1e-3;
    let count = near.len();
    let mut rows: Vec<Vec<f64>> = (0..count)
        .map(|row| {
            (0..=count)
                .map(|column| {
                    if column == row {
                        PULL
                    } else if column == count {
                        PULL * near[row]
                    } else {
                        0.0
                    }
                })
                .collect()
        })
        .collect();
    for (seen, value) in samples {
        for (index, row) in rows.iter_mut().enumerate() {
            row[index..count].iter_mut().zip(&seen[index..]).for_each(|(sum, other)| *sum += seen[index] * other);
            row[count] += seen[index] * value;
        }
    }
    // The matrix is symmetric and positive, so its upper half is enough, and it needs no pivoting.
    for pivot in 0..count {
        let (above, below) = rows.split_at_mut(pivot + 1);
        for (row, index) in below.iter_mut().zip(pivot + 1..) {
            let factor = above[pivot][index] / above[pivot][pivot];
            row[index..].iter_mut().zip(&above[pivot][index..]).for_each(|(own, other)| *own -= factor * other);
        }
    }
    let mut weights = vec![0.0; count];
    for row in (0..count).rev() {
        weights[row] = (rows[row][count] - dot(&rows[row][row + 1..count], &weights[row + 1..])) / rows[row][row];
    }
    weights
}

/// Rows of numbers, as `convolve` takes them.
pub fn matrix_text(weights: &[f64], width: usize) -> String {
    let number = |weight: &f64| ((weight * 1000.0).round() / 1000.0 + 0.0).to_string();
    weights.chunks(width).map(|row| row.iter().map(number).collect::<Vec<_>>().join(" ")).collect::<Vec<_>>().join("; ")
}

impl Filter {
    /// The smallest that explains the pixels that are `usable`. The pictures are of one size.
    pub fn fit(input: &Raster, output: &Raster, usable: impl Fn(usize, usize) -> bool) -> Option<Self> {
        let mixes = input.shape().channels.has_colour() && !output.shape().channels.has_colour();
        let radii = RADII
            .into_iter()
            .filter(|radius| input.shape().size() == output.shape().size() && (!mixes || *radius == 0));
        radii.into_iter().find_map(|radius| {
            let mut filter = Self { radius, weights: Vec::new(), mixes, offset: 0.0, samples: Vec::new() };
            let samples = unclipped(output).filter(|([x, y], ..)| usable(*x, *y));
            let samples: Vec<_> = samples
                .filter_map(|(pixel, channel, value)| {
                    Some(([filter.sees(input, pixel, channel)?, vec![1.0]].concat(), value))
                })
                .collect();
            let unknowns =
                samples.first().map(|(seen, _)| seen.len()).filter(|unknowns| samples.len() >= 8 * unknowns)?;
            // A flat output is explained by anything.
            samples.iter().any(|(_, value)| (value - samples[0].1).abs() > 4.0 * RESIDUE).then_some(())?;
            let used = &samples
                .iter()
                .step_by((samples.len() / (SAMPLES * 50 / unknowns.max(50))).max(1))
                .cloned()
                .collect::<Vec<_>>();
            filter.weights = least_squares(used, &vec![0.0; unknowns]);
            let count = samples.len();
            let samples: Vec<_> = samples
                .into_iter()
                .filter(|(seen, value)| (dot(seen, &filter.weights) - value).abs() <= RESIDUE)
                .collect();
            filter.offset = filter.weights.pop()?;
            (samples.len() as f64 >= EXPLAINED * count as f64).then_some(Self { samples, ..filter })
        })
    }

    pub fn sees(&self, input: &Raster, [x, y]: [usize; 2], channel: usize) -> Option<Vec<f64>> {
        if self.mixes {
            Some((0..3).map(|channel| level(input, x, y, channel)).collect())
        } else {
            window(input, [x, y], channel, self.radius)
        }
    }

    pub fn side(&self) -> usize {
        if self.mixes { 3 } else { 2 * self.radius + 1 }
    }

    /// The errors' variance, with these weights.
    fn scatter(&self, weights: &[f64]) -> f64 {
        let errors: Vec<_> = self
            .samples
            .iter()
            .step_by(self.samples.len() / 500 + 1)
            .map(|(seen, value)| dot(seen, weights) - value)
            .collect();
        dot(&errors, &errors) / errors.len() as f64 - (errors.iter().sum::<f64>() / errors.len() as f64).powi(2)
    }

    /// As whole numbers over a divisor, if those fit as well.
    pub fn whole(&self) -> Option<(Vec<i64>, i64)> {
        let allowed = 1.15 * self.scatter(&self.weights) + 1e-4;
        (1..=LARGEST_DIVISOR).find_map(|divisor| {
            let whole: Vec<_> = self.weights.iter().map(|weight| (weight * divisor as f64).round() as i64).collect();
            let weights: Vec<_> = whole.iter().map(|&weight| weight as f64 / divisor as f64).collect();
            let is_close = weights.iter().zip(&self.weights).all(|(a, b)| (a - b).abs() < 0.02);
            (is_close && self.scatter(&weights) <= allowed).then_some((whole, divisor))
        })
    }

    /// Its rows, and their divisor.
    pub fn matrix(&self) -> (String, i64) {
        match self.whole().filter(|_| !self.mixes) {
            Some((whole, divisor)) => {
                (matrix_text(&whole.iter().map(|&weight| weight as f64).collect::<Vec<_>>(), self.side()), divisor)
            }
            None => (matrix_text(&self.weights, self.side()), 1),
        }
    }

    /// Of the Gaussian that falls off as it does from its middle.
    pub fn sigma(&self) -> Option<f64> {
        let middle = self.weights.len() / 2;
        let fall = self.weights.get(middle + 1).filter(|_| !self.mixes)? / self.weights[middle];
        Some((-0.5 / fall.ln()).sqrt()).filter(|sigma| sigma.is_finite())
    }
}
