//! A resize that finds its place in the input by another convention.

use super::{Candidate, Evidence, Fault};
use crate::raster::Raster;

/// From a pixel of the output and the two lengths, a place in the input, where pixel centres are whole numbers.
type Convention = fn(f32, f32, f32) -> f32;

const CENTRES: Convention = |at, from, to| (at + 0.5) * from / to - 0.5;
const MISTAKEN: [(Convention, &str); 5] = [
    (|at, from, to| at * from / to, "at x * scale, with no half pixel"),
    (
        |at, from, to| at * (from - 1.0) / (to - 1.0).max(1.0),
        "with the corner pixels aligned, at x * (in - 1) / (out - 1)",
    ),
    (|at, from, to| at * from / to - 0.5, "at x / width in a texture, with no half pixel"),
    (|at, from, to| (at + 0.5) * from / to, "at (x + 0.5) * scale, without taking the half pixel off again"),
    (|at, from, to| (at + 0.5) * from / to - 1.0, "with half a pixel taken off that a texture takes off itself"),
];

/// None near the edge, where the border rule has its say.
fn sampled(input: &Raster, [u, v]: [f32; 2], channel: usize, is_nearest: bool) -> Option<f32> {
    let taps = |at: f32, length: usize| {
        let at = if is_nearest { (at + 1e-3).floor() } else { at };
        (at >= 0.0 && at < (length - 1) as f32)
            .then(|| [(at as usize, 1.0 - at.fract()), (at as usize + 1, at.fract())])
    };
    let columns = taps(u, input.width())?;
    let rows = taps(v, input.height())?;
    Some(rows.iter().flat_map(|(y, share)| columns.map(|(x, part)| share * part * input.value(x, *y, channel))).sum())
}

pub fn conventions(evidence: &Evidence, input: &Raster) -> Vec<Candidate> {
    let shape = evidence.other.shape();
    if input.shape().size() == shape.size() {
        return Vec::new();
    }
    let input = input.converted(shape.channels, shape.depth);
    let error = |convention: Convention, is_nearest: bool| {
        let place = |x: usize, y: usize| {
            [(x, input.width(), shape.width), (y, input.height(), shape.height)]
                .map(|(at, from, to)| convention(at as f32, from as f32, to as f32))
        };
        // A texture's weights have eight bits.
        evidence.fit(2.0, |x, y, channel| sampled(&input, place(x, y), channel, is_nearest))
    };
    // Then the places are right, and the reference differs in its filter.
    if error(CENTRES, false).or_else(|| error(|at, from, to| CENTRES(at, from, to) + 0.5, true)).is_some() {
        return Vec::new();
    }
    let tried = MISTAKEN.into_iter().flat_map(|mistake| [(mistake, false), (mistake, true)]);
    let found = tried.filter_map(|((convention, how), is_nearest)| {
        let text = format!("The input is sampled {how}. A pixel's centre is at +0.5, so sample at (x + 0.5) * scale - 0.5, or at (x + 0.5) / width in a texture.");
        Some((error(convention, is_nearest)?, Fault::Shifted.finding(text)))
    });
    found.collect()
}
