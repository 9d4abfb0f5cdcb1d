//! How two pictures differ, and why.

mod diagnosis;
mod difference;
mod filter;
mod pattern;
mod ssim;
mod tolerance;

use std::borrow::Cow;

pub use diagnosis::{Finding, counted, diagnose};
pub use difference::{Difference, difference, difference_map, differing_pixels, heat, verdict};
pub use filter::Filter;
pub use pattern::pattern;
pub use ssim::ssim;
pub use tolerance::Tolerance;

use crate::raster::{Channels, Depth, FloatScale, Raster, Sample};

/// Both pictures in the least kind that holds either, or `None` if their sizes differ.
fn alike<'a>(first: &'a Raster, second: &'a Raster) -> Option<[Cow<'a, Raster>; 2]> {
    let either = |has: fn(Channels) -> bool| has(first.shape().channels) || has(second.shape().channels);
    let channels = Channels::new(either(Channels::has_colour), either(Channels::has_alpha));
    let widened = |raster: Cow<'a, Raster>| match raster.shape().channels == channels {
        true => raster,
        false => Cow::Owned(raster.converted(channels, raster.shape().depth).into_owned()),
    };
    (first.shape().size() == second.shape().size()).then(|| at_one_depth(first, second).map(widened))
}

/// Two pictures of floats keep their stored values. Against floats, integers go by the floats' mapping, unclipped.
fn at_one_depth<'a>(first: &'a Raster, second: &'a Raster) -> [Cow<'a, Raster>; 2] {
    let at = |raster: &'a Raster, depth| raster.converted(raster.shape().channels, depth);
    match [first, second].map(|raster| raster.shape().depth) {
        [one, other] if one == other => [first, second].map(Cow::Borrowed),
        [Depth::F32(scale), Depth::F32(_)] => [Cow::Borrowed(first), Cow::Owned(second.clone().with_scale(scale))],
        // A level is an even step only once encoded. Both take the same way there, so that equal stays equal.
        [floats, _] | [_, floats] if floats.is_linear() => [first, second].map(|raster| {
            Cow::Owned(at(raster, floats).converted(raster.shape().channels, Depth::F32(FloatScale::Unit)).into_owned())
        }),
        [floats, _] | [_, floats] if floats.is_float() => [first, second].map(|raster| at(raster, floats)),
        _ => [first, second].map(|raster| at(raster, Depth::U16)),
    }
}

/// How far apart two samples are. A NaN matches only a NaN, and is infinitely far from anything else.
#[inline(always)]
fn distance<T: Sample>(first: T, second: T) -> f64 {
    let [first, second] = [first, second].map(|sample| f64::from(sample.to_f32()));
    match (first - second).abs() {
        gap if !T::IS_FLOAT || !gap.is_nan() => gap,
        _ if first == second || (first.is_nan() && second.is_nan()) => 0.0,
        _ => f64::INFINITY,
    }
}
