//! A filter's integer weights along one axis.

use std::fmt;
use std::ops::Range;

use super::WEIGHT_BITS;

#[derive(Clone)]
pub struct Axis {
    /// Each output's first source. It never falls, and beyond the picture the border stands in.
    firsts: Vec<i32>,
    /// As many for each output.
    weights: Vec<i16>,
}

impl Axis {
    /// From each output's first source, and its `taps` weights, which lie within ±2.
    pub fn new<'a>(taps: usize, outputs: impl Iterator<Item = (i32, &'a [f32])>) -> Self {
        let (mut firsts, mut weights) = (Vec::new(), Vec::new());
        for (first, real) in outputs {
            assert_eq!(real.len(), taps);
            firsts.push(first);
            weights.extend(quantised(real));
        }
        Self { firsts, weights }
    }

    /// The same odd number of weights, around `count` pixels that lie `stride` apart.
    pub fn strided(weights: &[f32], first_centre: i32, stride: usize, count: usize) -> Self {
        let firsts = (first_centre - weights.len() as i32 / 2..).step_by(stride).take(count).collect();
        Self { firsts, weights: quantised(weights).collect::<Vec<_>>().repeat(count) }
    }

    pub fn negated(mut self) -> Self {
        self.weights.iter_mut().for_each(|weight| *weight = -*weight);
        self
    }

    pub fn outputs(&self) -> usize {
        self.firsts.len()
    }

    pub fn taps(&self) -> usize {
        self.weights.len() / self.firsts.len()
    }

    /// An output's sources and their weights.
    pub fn taps_of(&self, output: usize) -> impl Iterator<Item = (isize, i16)> {
        let taps = self.taps();
        (self.firsts[output] as isize..).zip(self.weights[output * taps..][..taps].iter().copied())
    }

    pub fn sources(&self, outputs: Range<usize>) -> Range<isize> {
        self.firsts[outputs.start] as isize..self.firsts[outputs.end - 1] as isize + self.taps() as isize
    }

    pub(super) fn tables(&self) -> (&[i32], &[i16]) {
        (&self.firsts, &self.weights)
    }
}

impl fmt::Debug for Axis {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Axis({} outputs of {} taps)", self.outputs(), self.taps())
    }
}

/// It is the running total that is rounded, so flat stays flat and an edge is off by under a 100th of a level.
fn quantised(weights: &[f32]) -> impl Iterator<Item = i16> {
    weights.iter().scan((0.0, 0), |(total, given), &weight| {
        *total += f64::from(weight) * f64::from(1 << WEIGHT_BITS);
        let before = std::mem::replace(given, total.round() as i32);
        Some((*given - before) as i16)
    })
}

/// The shortest range that holds all of these.
pub fn hull(ranges: impl Iterator<Item = Range<isize>>) -> Range<isize> {
    ranges.reduce(|one, other| one.start.min(other.start)..one.end.max(other.end)).unwrap_or_default()
}
