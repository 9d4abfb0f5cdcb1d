//! A Gaussian in integers, at a cost that does not grow with its width.
//!
//! What a wide Gaussian leaves is smooth, so it is enough to know it at every few pixels. The picture is reduced by a
//! cubic B-spline, blurred at that size in the same way, and enlarged by the B-spline again. The small pictures
//! reach past the picture's edges, so only the first step knows of the border. The worst picture that could be
//! made comes out half a level from the definition, and a sharp edge a twentieth.

use super::Gaussian;
use crate::imgproc::border::Border;
use crate::imgproc::fixed_point::{self, Axis, Cascade, Filter, Finish, Term};
use crate::raster::Shape;

/// A reduced Gaussian's σ is at least this many pixels. The error above rests on it.
const NARROWEST: f64 = 3.0;
/// A steeper step would have too many sources for the processors' caches.
const STEEPEST: usize = 6;
/// Rounds of sharpening in `reduced`. More would only ring at the cut at 3σ.
const ROUNDS: usize = 3;

impl Gaussian {
    /// `None` where it is left to floats: for a kind that integers do not suit, or a picture that its border would dwarf.
    pub fn in_integers(&self, shape: Shape) -> Option<Cascade> {
        (fixed_point::suits(shape) && self.radius() <= shape.width.min(shape.height)).then(|| {
            let target = Target { origin: 0, size: shape.size(), finish: Finish::Byte };
            Cascade(filters(&self.weights, self.sigma, shape, self.border, target))
        })
    }
}

/// The part of a blurred picture that is wanted.
#[derive(Clone, Copy)]
struct Target {
    /// Its first column, and its first row.
    origin: i32,
    size: [usize; 2],
    finish: Finish,
}

fn filters(weights: &[f32], sigma: f64, input: Shape, border: Border, target: Target) -> Vec<Filter> {
    let filter = |input, size: [usize; 2], border, finish, axis: &dyn Fn(usize) -> Axis| {
        let [across, down] = size.map(axis);
        Filter { input, terms: vec![Term { across, down }], border, finish }
    };
    let Target { origin, size, finish } = target;
    let factor = ((sigma / NARROWEST) as usize).min(STEEPEST);
    if factor < 2 {
        return vec![filter(input, size, border, finish, &|length| Axis::strided(weights, origin, 1, length))];
    }

    // Enlarging takes one node before the first pixel, and two after the last.
    let nodes = size.map(|length| (length - 1) / factor + 4);
    let small = reduced(weights, factor);
    let margin = small.len() / 2;
    let (spline, first_node) = (spline_weights(factor), origin - ((margin + 1) * factor) as i32);
    let reduce = filter(input, nodes.map(|count| count + 2 * margin), border, Finish::Fine, &|length| {
        Axis::strided(&spline, first_node, factor, length)
    });
    let blurred = Target { origin: margin as i32, size: nodes, finish: Finish::Fine };
    let middle = filters(&small, sigma / factor as f64, reduce.output(), Border::Clamp, blurred);

    let around = |phase: usize| [1.0, 0.0, -1.0, -2.0].map(|node| b_spline(node + phase as f32 / factor as f32));
    let phases: Vec<_> = (0..factor).map(around).collect();
    let enlarge = filter(reduce.output().with_size(nodes[0], nodes[1]), size, Border::Clamp, finish, &|length| {
        Axis::new(4, (0..length).map(|at| ((at / factor) as i32, &phases[at % factor][..])))
    });
    std::iter::once(reduce).chain(middle).chain([enlarge]).collect()
}

/// The weights that, between reducing and enlarging, do what `weights` do. Sampling, reducing and enlarging each
/// blur by the spline, and Van Cittert's iteration takes that back.
fn reduced(weights: &[f32], factor: usize) -> Vec<f32> {
    let spline = spline_weights(factor);
    let sampled = |fine: &[f32], radius: usize| -> Vec<f32> {
        let nodes = -(radius as isize)..=radius as isize;
        nodes.map(|node| factor as f32 * correlated(fine, &spline, node * factor as isize)).collect()
    };
    let reach = spline.len() as isize;
    let twice: Vec<_> = (-reach..=reach).map(|offset| correlated(&spline, &spline, offset)).collect();
    let thrice = sampled(&twice, 5);

    let radius = (weights.len() / 2).div_ceil(factor) + 1;
    let wanted = sampled(weights, radius);
    let mut found = wanted.clone();
    for _ in 0..ROUNDS {
        let corrected = |((weight, wanted), node)| weight + wanted - correlated(&found, &thrice, node);
        found = found.iter().zip(&wanted).zip(-(radius as isize)..).map(corrected).collect();
    }
    let total: f32 = found.iter().sum();
    found.iter().map(|weight| weight / total).collect()
}

/// The sum of products of two rows of odd length, with the second's middle at `offset` from the first's.
fn correlated(values: &[f32], weights: &[f32], offset: isize) -> f32 {
    let first = (values.len() / 2) as isize + offset - (weights.len() / 2) as isize;
    weights.iter().zip(first..).filter_map(|(weight, at)| Some(weight * values.get(usize::try_from(at).ok()?)?)).sum()
}

/// The spline widened by `factor`, adding up to 1.
fn spline_weights(factor: usize) -> Vec<f32> {
    let radius = 2 * factor as i32 - 1;
    (-radius..=radius).map(|offset| b_spline(offset as f32 / factor as f32) / factor as f32).collect()
}

/// The cubic one, within 2 of its middle.
fn b_spline(distance: f32) -> f32 {
    let cubed = |reach: f32| [(reach - distance.abs()).max(0.0); 3].iter().product::<f32>();
    (cubed(2.0) - 4.0 * cubed(1.0)) / 6.0
}
