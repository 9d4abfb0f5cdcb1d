//! The pixels on which an explanation is tried.

use rayon::prelude::*;

use crate::compare::distance;
use crate::raster::{Raster, with_sample};

/// Of the pixels that differ, and again of those that agree.
const PROBES: usize = 3000;
/// The share of either that an explanation may get wrong.
const ALLOWED_MISSES: f32 = 0.02;
/// The share of the differing ones that it has to account for.
const LEAST_COVERAGE: f32 = 0.3;

/// In pixels: left, top, right, bottom.
pub type Margins = [usize; 4];

#[derive(Clone)]
pub struct Evidence<'a> {
    pub reference: &'a Raster,
    pub other: &'a Raster,
    /// One 8-bit level, in the pictures' own levels.
    pub level: f32,
    /// Pixels of `other` that are more than a level off, and pixels that are not. Both are shuffled.
    pub wrong: Vec<[usize; 2]>,
    right: Vec<[usize; 2]>,
}

impl<'a> Evidence<'a> {
    /// For pictures of one shape. Pixels in the margins are left out.
    pub fn new(reference: &'a Raster, other: &'a Raster, [left, top, right, bottom]: Margins) -> Self {
        let mut evidence = Self::without_probes(reference, other);
        let columns = left..other.width() - right;
        let rows = top..other.height() - bottom;
        let probes = |wrong: bool| {
            let in_row = |y| {
                columns
                    .clone()
                    .filter(move |x| (gap(reference, other, *x, y) > other.shape().depth.per_8_bit_level()) == wrong)
            };
            let counts: Vec<_> = rows.clone().into_par_iter().map(|y| in_row(y).count()).collect();
            let mut ranks = spread(counts.iter().sum()).into_iter().peekable();
            let mut before = 0;
            let mut chosen = Vec::new();
            for (y, count) in rows.clone().zip(counts) {
                if ranks.peek().is_some_and(|rank| *rank < before + count) {
                    chosen.extend(
                        in_row(y)
                            .zip(before..)
                            .filter(|(_, rank)| ranks.next_if_eq(rank).is_some())
                            .map(|(x, _)| [x, y]),
                    );
                }
                before += count;
            }
            shuffled(chosen)
        };
        (evidence.wrong, evidence.right) = (probes(true), probes(false));
        evidence
    }

    /// For pictures of different sizes, where every pixel needs explaining.
    pub fn of_unlike(reference: &'a Raster, other: &'a Raster) -> Self {
        let pixels = spread(other.shape().pixels()).into_iter().map(|at| [at % other.width(), at / other.width()]);
        Self { wrong: shuffled(pixels.collect()), ..Self::without_probes(reference, other) }
    }

    fn without_probes(reference: &'a Raster, other: &'a Raster) -> Self {
        Self { reference, other, level: other.shape().depth.per_8_bit_level(), wrong: Vec::new(), right: Vec::new() }
    }

    /// The same pixels of the same pictures in other kinds.
    pub fn with_pictures(&self, reference: &'a Raster, other: &'a Raster) -> Self {
        Self { reference, other, ..self.clone() }
    }

    /// What values saturate at. Floats never do.
    pub fn ceiling(&self) -> f32 {
        let depth = self.other.shape().depth;
        if depth.is_float() { f32::INFINITY } else { depth.white() }
    }

    pub fn channels(&self) -> usize {
        self.other.shape().channels.count()
    }

    pub fn expected(&self, x: usize, y: usize, channel: usize) -> f32 {
        self.reference.value(x, y, channel)
    }

    pub fn found(&self, x: usize, y: usize, channel: usize) -> f32 {
        self.other.value(x, y, channel)
    }

    /// Each sample of the differing probes that is off: what was expected, and what was found.
    pub fn wrong_samples(&self) -> impl Iterator<Item = (f32, f32)> {
        let pairs = self.wrong.iter().flat_map(|&[x, y]| (0..self.channels()).map(move |channel| (x, y, channel)));
        let pairs = pairs.map(|(x, y, channel)| (self.expected(x, y, channel), self.found(x, y, channel)));
        pairs.filter(|(expected, found)| (expected - found).abs() > self.level)
    }

    /// Whether `predict` gives the other picture to within `levels`, and if so the mean error that it
    /// leaves. It may give `None` for a sample about which it says nothing.
    pub fn fit(&self, levels: f32, predict: impl Fn(usize, usize, usize) -> Option<f32>) -> Option<f32> {
        let mut total = 0.0;
        for (probes, least_coverage) in [(&self.wrong, LEAST_COVERAGE), (&self.right, 0.0)] {
            let (mut covered, mut misses) = (0.0, 0.0);
            for (seen, &[x, y]) in probes.iter().enumerate() {
                let errors = (0..self.channels())
                    .filter_map(|channel| Some((predict(x, y, channel)? - self.found(x, y, channel)).abs()));
                if let Some(error) = errors.reduce(f32::max) {
                    covered += 1.0;
                    misses += f32::from(error > levels * self.level);
                    total += error;
                }
                // Most explanations are hopeless, and show it within a few probes.
                if misses > 4.0 + 3.0 * ALLOWED_MISSES * covered
                    || covered < (seen as f32 - 40.0) * least_coverage / 2.0
                {
                    return None;
                }
            }
            if misses > ALLOWED_MISSES * covered || covered < least_coverage * probes.len() as f32 {
                return None;
            }
        }
        (!self.wrong.is_empty()).then(|| total / self.wrong.len() as f32)
    }
}

/// A pixel's largest difference in any channel, between pictures of one shape.
pub fn gap(first: &Raster, second: &Raster, x: usize, y: usize) -> f32 {
    let channels = first.shape().channels.count();
    with_sample!(first.shape().depth, T => {
        let [first, second] = [first, second].map(|raster| &raster.row::<T>(y)[x * channels..][..channels]);
        first.iter().zip(second).fold(0f32, |gap, (a, b)| gap.max(distance(*a, *b) as f32))
    })
}

/// Up to `PROBES` rising numbers below `total`, evenly spread but in no step with any row length.
fn spread(total: usize) -> Vec<usize> {
    let count = total.min(PROBES);
    (0..count).map(|index| index * total / count + scrambled(index) % (total / count)).collect()
}

fn shuffled(mut pixels: Vec<[usize; 2]>) -> Vec<[usize; 2]> {
    pixels.sort_by_key(|&[x, y]| scrambled(scrambled(x) ^ y));
    pixels
}

fn scrambled(number: usize) -> usize {
    ((number as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 33) as usize
}
