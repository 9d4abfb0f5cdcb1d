//! Which source pixels go into each output pixel along one axis, and by how much.

use std::f64::consts::PI;
use std::ops::Range;

use super::Filter;
use crate::imgproc::group::{GROUP, Tap};

#[derive(Clone)]
pub struct Weights {
    /// Every output has this many taps, padded with zeros.
    pub taps: usize,
    /// Each output's first source pixel. It never falls, and all its taps lie in the source.
    pub firsts: Vec<u32>,
    pub weights: Vec<f32>,
}

impl Weights {
    pub fn new(source: usize, target: usize, filter: Filter, antialias: bool) -> Self {
        if source == target {
            return Self { taps: 1, firsts: (0..target as u32).collect(), weights: vec![1.0; target] };
        }
        let scale = source as f64 / target as f64;
        let widening = if antialias { scale.max(1.0) } else { 1.0 };
        let radius = match filter {
            Filter::Area => (scale + 1.0) / 2.0,
            Filter::Lanczos3 => 3.0 * widening,
            Filter::Bicubic => 2.0 * widening,
            _ => widening,
        };
        // In source indices, so that a pixel's own centre is a whole number.
        let centre = |output: usize| (output as f64 + 0.5) * scale - 0.5;
        let covered = |output| {
            ((centre(output) - radius).floor() + 1.0) as usize..((centre(output) + radius).ceil() as usize).min(source)
        };
        let height = |distance: f64| match filter {
            Filter::Area => (radius - distance).min(scale).min(1.0),
            _ => curve(filter, distance / widening),
        };

        let taps = (0..target).map(|output| covered(output).len()).max().unwrap_or(1);
        let firsts: Vec<_> = (0..target).map(|output| covered(output).start.min(source - taps) as u32).collect();
        let (mut weights, mut heights) = (Vec::with_capacity(target * taps), Vec::new());
        for (output, first) in firsts.iter().enumerate() {
            let (covered, centre) = (covered(output), centre(output));
            heights.clear();
            heights.extend(
                (*first as usize..)
                    .take(taps)
                    .map(|at| if covered.contains(&at) { height((at as f64 - centre).abs()) } else { 0.0 }),
            );
            let total: f64 = heights.iter().sum();
            // A zero crossing computes as about 1e-17, and is worth skipping.
            weights
                .extend(heights.iter().map(|height| if height.abs() < 1e-12 { 0.0 } else { (height / total) as f32 }));
        }
        Self { taps, firsts, weights }
    }

    pub fn outputs(&self) -> usize {
        self.firsts.len()
    }

    /// The source pixels that these outputs draw on.
    pub fn sources(&self, outputs: Range<usize>) -> Range<usize> {
        self.firsts[outputs.start] as usize..self.firsts[outputs.end - 1] as usize + self.taps
    }

    /// How many outputs, in whole `step`s, can be made at a time from at most `most_sources` source pixels.
    pub fn strip_width(&self, most_sources: usize, step: usize, widest: usize) -> usize {
        let fitting = most_sources.saturating_sub(self.taps) * self.outputs() / self.sources(0..self.outputs()).len();
        fitting.min(widest).max(step) / step * step
    }

    pub fn strips(&self, width: usize) -> impl Iterator<Item = Range<usize>> {
        (0..self.outputs()).step_by(width).map(move |start| start..self.outputs().min(start + width))
    }

    /// An output's two sources and their weights, where there are two.
    pub fn pair(&self, output: usize) -> ([usize; 2], [f32; 2]) {
        let (first, weights) = (self.firsts[output] as usize, &self.weights[output * self.taps..][..self.taps]);
        ([first, first + 1], [weights[0], weights[1]])
    }

    /// The source rows of the `GROUP` outputs from `top`.
    pub fn row_taps(&self, top: usize) -> impl Iterator<Item = Tap> {
        let outputs = top..self.outputs().min(top + GROUP);
        let weight = move |output: usize, row: usize| {
            let tap = row.checked_sub(*self.firsts.get(output)? as usize).filter(|tap| *tap < self.taps)?;
            Some(self.weights[output * self.taps + tap])
        };
        self.sources(outputs)
            .map(move |row| Tap::new(row, std::array::from_fn(|index| weight(top + index, row).unwrap_or(0.0))))
    }
}

/// At a distance inside the filter's radius.
fn curve(filter: Filter, x: f64) -> f64 {
    match filter {
        Filter::Lanczos3 if x > 0.0 => 3.0 * libm::sin(PI * x) * libm::sin(PI * x / 3.0) / (PI * x).powi(2),
        Filter::Bicubic if x < 1.0 => (1.5 * x - 2.5) * x * x + 1.0,
        Filter::Bicubic => ((2.5 - 0.5 * x) * x - 4.0) * x + 2.0,
        _ => 1.0 - x,
    }
}
