//! An axis's weights for a multiply-add that takes two neighbouring sources at once. Pair `n` is sources `2n` and
//! `2n + 1`.

use std::ops::Range;

use crate::imgproc::fixed_point::Axis;

pub struct Pairs {
    /// Every output has this many, padded with zeros.
    pub count: usize,
    pub firsts: Vec<i32>,
    /// Two weights each.
    pub weights: Vec<i32>,
}

impl Pairs {
    /// The last output is repeated up to a multiple of `step` outputs.
    pub fn new(axis: &Axis, step: usize) -> Self {
        let (sources, single) = axis.tables();
        let taps = axis.taps();
        let count = (taps + usize::from(sources.iter().any(|first| first & 1 == 1))).div_ceil(2);
        let outputs = axis.outputs().next_multiple_of(step);
        let (mut firsts, mut weights) = (Vec::with_capacity(outputs), vec![0; outputs * count]);
        for (output, pairs) in weights.chunks_exact_mut(count).enumerate() {
            let output = output.min(axis.outputs() - 1);
            firsts.push(sources[output] >> 1);
            let halves: &mut [i16] = bytemuck::cast_slice_mut(pairs);
            halves[sources[output] as usize & 1..][..taps].copy_from_slice(&single[output * taps..][..taps]);
        }
        Self { count, firsts, weights }
    }

    pub fn sources(&self, outputs: Range<usize>) -> Range<isize> {
        self.firsts[outputs.start] as isize..self.firsts[outputs.end - 1] as isize + self.count as isize
    }

    /// An output's first pair and the weights from there, less a last pair of zeros.
    #[inline(always)]
    pub fn of(&self, output: usize) -> (isize, &[i32]) {
        let weights = &self.weights[output * self.count..][..self.count];
        (self.firsts[output] as isize, weights.strip_suffix(&[0]).unwrap_or(weights))
    }
}
