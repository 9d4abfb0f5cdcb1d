//! Filters that only blend neighbours, which both processors have a shorter way for.

use super::{Axis, Filter, Finish, Term, WEIGHT_BITS};
use crate::raster::{Depth, Shape};

/// In bytes: what the processors pick an output's sources from.
pub const WINDOW: usize = 16;

/// A bilinear enlargement of bytes. From one output to the next, the two sources move on by at most one.
#[derive(Clone, Copy)]
pub struct Bilinear<'a> {
    pub input: Shape,
    pub output: Shape,
    term: &'a Term,
}

impl Filter {
    pub(super) fn as_bilinear(&self) -> Option<Bilinear<'_>> {
        let ([term], Finish::Byte, Depth::U8) = (&self.terms[..], self.finish, self.input.depth) else { return None };
        let blends = blends(&term.across, self.input.width) && blends(&term.down, self.input.height);
        (blends && self.input.row_bytes() >= WINDOW).then(|| Bilinear {
            input: self.input,
            output: self.output(),
            term,
        })
    }
}

fn blends(axis: &Axis, length: usize) -> bool {
    let ((firsts, weights), sources) = (axis.tables(), axis.sources(0..axis.outputs()));
    let is_blend =
        |&[one, other]: &[i16; 2]| one >= 0 && other >= 0 && one.checked_add(other) == Some(1 << WEIGHT_BITS);
    axis.taps() == 2
        && sources.start >= 0
        && sources.end <= length as isize
        && firsts.array_windows().all(|[first, next]| next - first <= 1)
        && weights.as_chunks().0.iter().all(is_blend)
}

impl Bilinear<'_> {
    /// The byte of a row that is a sample's left source, and the weights of both. Past the end it is the last sample's.
    pub fn sample(&self, index: usize) -> (usize, [i16; 2]) {
        let (index, channels) = (index.min(self.output.row_samples() - 1), self.output.channels.count());
        let (left, weights) = pair(&self.term.across, index / channels);
        (left * channels + index % channels, weights)
    }

    /// An output row's upper source row, and the weights of both.
    pub fn row(&self, y: usize) -> (usize, [i16; 2]) {
        pair(&self.term.down, y)
    }
}

fn pair(axis: &Axis, output: usize) -> (usize, [i16; 2]) {
    let (firsts, weights) = axis.tables();
    (firsts[output] as usize, weights.as_chunks().0[output])
}
