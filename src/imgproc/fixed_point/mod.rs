//! Separable filters in integers, for 8-bit pictures without alpha.
//!
//! A filter goes along the rows, rounds those sums to 64ths of a level, and goes down the columns. Integer sums
//! are exact in any order, so each processor adds in its own best way and the bytes still agree. `plain` in
//! `tests.rs` is the definition.

mod axis;
mod bilinear;
mod cascade;
mod cpu;

mod gpu;

#[cfg(test)]
mod tests;

use std::ops::Range;

pub use self::axis::Axis;
use self::bilinear::Bilinear;
pub use self::cascade::{Cascade, DeviceCascade};
pub use self::gpu::DeviceFilter;
use super::border::Border;
use crate::raster::{Depth, Shape};

/// A weight of 1 is this power of two.
const WEIGHT_BITS: i32 = 14;
/// The bits of a fine sample that lie below one level. Between the passes it is signed, which leaves room for an
/// overshoot of a whole white to either side. Between two filters it is the sample of a 16-bit raster.
const FINE_BITS: i32 = 6;
/// One level, in the sums of the second pass.
pub const LEVEL: f32 = (1 << (WEIGHT_BITS + FINE_BITS)) as f32;

/// In pixels. A thinner picture would leave the vectors mostly empty.
const SHORTEST_SIDE: usize = 16;

pub fn suits(shape: Shape) -> bool {
    shape.depth == Depth::U8 && !shape.channels.has_alpha() && shape.width.min(shape.height) >= SHORTEST_SIDE
}

/// A sum of separable terms.
#[derive(Clone, Debug)]
pub struct Filter {
    /// Bytes, or the fine samples that another filter made.
    pub input: Shape,
    /// At least one. All have as many outputs.
    pub terms: Vec<Term>,
    pub border: Border,
    pub finish: Finish,
}

#[derive(Clone, Debug)]
pub struct Term {
    pub across: Axis,
    pub down: Axis,
}

/// What becomes of a sum.
#[derive(Clone, Copy, Debug)]
pub enum Finish {
    /// Rounded half up to a level.
    Byte,
    /// Rounded half up to a fine sample, which is never negative.
    Fine,
    /// `sum.mul_add(scale, offset)` in floats, or the size of that, rounded half to even to a level.
    Scaled { scale: f32, offset: f32, is_absolute: bool },
}

impl Filter {
    pub fn output(&self) -> Shape {
        let Term { across, down } = &self.terms[0];
        let depth = if matches!(self.finish, Finish::Fine) { Depth::U16 } else { Depth::U8 };
        self.input.with_size(across.outputs(), down.outputs()).with_depth(depth)
    }

    /// The bits that the first pass rounds away.
    fn first_shift(&self) -> i32 {
        if self.input.depth == Depth::U8 { WEIGHT_BITS - FINE_BITS } else { WEIGHT_BITS }
    }

    /// The source columns of some output columns, in any term.
    fn source_columns(&self, outputs: Range<usize>) -> Range<isize> {
        axis::hull(self.terms.iter().map(|term| term.across.sources(outputs.clone())))
    }

    fn source_rows(&self, outputs: Range<usize>) -> Range<isize> {
        axis::hull(self.terms.iter().map(|term| term.down.sources(outputs.clone())))
    }

    /// Roughly, for `Plan::core_seconds`.
    pub fn core_seconds(&self) -> f64 {
        let taps =
            |Term { across, down }: &Term| (across.taps() + 6) * self.input.height + (down.taps() + 4) * down.outputs();
        (self.output().row_samples() * self.terms.iter().map(taps).sum::<usize>()) as f64 * 0.015e-9
    }
}

impl Finish {
    /// The bits of a sum that it rounds away.
    fn shift(self) -> i32 {
        match self {
            Self::Byte => WEIGHT_BITS + FINE_BITS,
            Self::Fine => WEIGHT_BITS,
            Self::Scaled { .. } => 0,
        }
    }
}

/// What a sum starts from, so that a shift by so many bits rounds it.
fn half(shift: i32) -> i32 {
    1 << shift >> 1
}
