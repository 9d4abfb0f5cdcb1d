//! A resize as passes that both processors can run. Nearly always there is one.

use super::Filter;
use super::texture::Sampling;
use super::weights::Weights;
use crate::imgproc::border::Border;
use crate::imgproc::fixed_point::{self, Axis, Finish, Term};
use crate::raster::Shape;

/// One pass reduces an axis by at most this, which bounds both a GPU tile's size and the rounding
/// error of a sum. A steeper reduction first averages down to this many times the result's size.
const STEEPEST: usize = 64;
/// More would be too many sources for the processors' caches.
const MOST_TAPS_IN_INTEGERS: usize = 49;

pub enum Pass {
    Pick(Pick),
    Mix(Mix),
    /// Two taps each way, and more rows out than in. Alone among the filters it goes along the rows
    /// first, since there are then fewer to filter.
    Stretch(Mix),
    Texture(Sampling),
}

impl Pass {
    /// This pass on `input`, unless it is left to floats.
    pub fn in_integers(&self, input: Shape) -> Option<fixed_point::Filter> {
        let (Self::Mix(mix) | Self::Stretch(mix)) = self else { return None };
        let suits = fixed_point::suits(input) && fixed_point::suits(self.output(input));
        // Integers go along the rows first, which pays only where each source pixel is used twice or more.
        let pays = mix.across.taps * mix.across.outputs() >= 2 * input.width;
        (suits && pays && mix.across.taps.max(mix.down.taps) <= MOST_TAPS_IN_INTEGERS).then(|| {
            let [across, down] = [&mix.across, &mix.down].map(|Weights { taps, firsts, weights }| {
                Axis::new(*taps, firsts.iter().map(|first| *first as i32).zip(weights.chunks_exact(*taps)))
            });
            fixed_point::Filter {
                input,
                terms: vec![Term { across, down }],
                border: Border::Clamp,
                finish: Finish::Byte,
            }
        })
    }

    pub fn output(&self, input: Shape) -> Shape {
        match self {
            Self::Pick(Pick { columns, rows }) => input.with_size(columns.len(), rows.len()),
            Self::Mix(mix) | Self::Stretch(mix) => input.with_size(mix.across.outputs(), mix.down.outputs()),
            Self::Texture(Sampling { places: [across, down], .. }) => input.with_size(across.len(), down.len()),
        }
    }
}

/// Copies the source pixels at these columns and rows.
pub struct Pick {
    pub columns: Vec<u32>,
    pub rows: Vec<u32>,
}

/// A separable filter.
pub struct Mix {
    pub across: Weights,
    pub down: Weights,
}

pub fn nearest(input: Shape, output: Shape) -> Pass {
    let indices = |source: usize, target: usize| {
        (0..target as u64).map(|index| ((2 * index + 1) * source as u64 / (2 * target as u64)) as u32).collect()
    };
    Pass::Pick(Pick { columns: indices(input.width, output.width), rows: indices(input.height, output.height) })
}

pub fn filtered(input: Shape, output: Shape, filter: Filter, antialias: bool) -> Vec<Pass> {
    let mix = |from: [usize; 2], to: [usize; 2], filter| {
        let [across, down] = [0, 1].map(|axis| Weights::new(from[axis], to[axis], filter, antialias));
        Mix { across, down }
    };
    let (mut size, target, mut passes) = ([input.width, input.height], [output.width, output.height], Vec::new());
    let too_steep = |size: [usize; 2]| size[0] > STEEPEST * target[0] || size[1] > STEEPEST * target[1];
    if too_steep(size) && !antialias && filter != Filter::Area {
        return sampled_sparsely(mix(size, target, filter));
    }
    while too_steep(size) {
        let averaged = [0, 1].map(|axis| {
            let multiples = std::iter::successors(Some(target[axis]), |side| Some(side * STEEPEST));
            multiples.take_while(|side| *side < size[axis]).skip(1).last().unwrap_or(size[axis])
        });
        passes.push(Pass::Mix(mix(size, averaged, Filter::Area)));
        size = averaged;
    }
    // Columns are filtered first, which would be most of the work on a picture made narrower and taller.
    if size[0] > 4 * target[0] && target[1] > 4 * size[1] {
        passes.push(Pass::Mix(mix(size, [target[0], size[1]], filter)));
        size[0] = target[0];
    }
    let last = mix(size, target, filter);
    // That shortcut multiplies by weights of zero, which would spread a float's infinity.
    let blends_pairs = !input.depth.is_float()
        && matches!(filter, Filter::Bilinear | Filter::Area)
        && [last.across.taps, last.down.taps] == [2, 2];
    passes.push(if blends_pairs && target[1] > size[1] { Pass::Stretch(last) } else { Pass::Mix(last) });
    passes
}

/// A narrow filter on a steep reduction skips most pixels, so those that it uses are gathered first.
fn sampled_sparsely(mut mix: Mix) -> Vec<Pass> {
    let [columns, rows] = [&mut mix.across, &mut mix.down].map(|axis| {
        let mut used: Vec<u32> = Vec::new();
        for first in &mut axis.firsts {
            let next = used.last().map_or(*first, |last| (last + 1).max(*first));
            used.extend(next..*first + axis.taps as u32);
            *first = (used.len() - axis.taps) as u32;
        }
        used
    });
    vec![Pass::Pick(Pick { columns, rows }), Pass::Mix(mix)]
}
