//! How hard the model's outline pulls at the edge.
//!
//! Between two plain colours the picture knows better than the model where the edge is. Beside a shadow or a pattern,
//! colour leads it astray a few pixels at a time, and the model's smooth outline is the better one.

use std::ops::RangeInclusive;

use super::discriminant::{Discriminant, moments};
use super::field::{Field, between, mixed};
use super::{BLOCK, ENOUGH_SAMPLES, Hair, distances, near};
use crate::ops::cutout::coarse::NAT;
use crate::ops::cutout::marks::HAIR;
use crate::raster::{Channels, Raster};

/// In cells from the outline: where each side's colours are sampled.
const RING: RangeInclusive<u8> = 2..=4;
/// The pull sets in, and is at its strongest, where the two sides deviate by these shares of the way between them.
const DEVIATIONS: [f32; 2] = [0.1, 0.3];
/// The strongest pull on the cut, for each logit.
const UNARY_PER_LOGIT: f32 = 10.0 * NAT as f32;
/// From this logit on, colour has no say in alpha. Nearer the outline a wide band still finds fur.
const HELD_LOGIT: f32 = 1.5;
/// Where a stroke has moved the cut against so sure a logit, nothing pulls within so many cells.
const OVERRULED_LOGIT: f32 = 2.0;
const OVERRULED_REACH: u8 = 3;
/// Nor within so many blocks of hair, where the model's outline would shave curls off.
const CURL_REACH: u8 = 4;

/// `Pull` in `kernels/ops/cutout/pull.cuh`.
#[derive(Clone, Copy)]
pub struct Pull {
    /// From 0 to 1.
    strength: f32,
    logit: f32,
}

pub const PULL_VALUES: usize = 2;

impl Pull {
    /// At a pixel whose width and height in the cells of `pulls` are `scale`.
    #[inline(always)]
    pub fn at(pulls: &Raster, x: usize, y: usize, scale: [f32; 2]) -> Self {
        let (left, right, across) = between(x, scale[0], pulls.width() / PULL_VALUES);
        let (top, bottom, down) = between(y, scale[1], pulls.height());
        let [above, below] = [top, bottom].map(|y| pulls.row::<f32>(y).as_chunks::<PULL_VALUES>().0);
        let [left, right] = [left, right].map(|x| mixed(above[x], below[x], down));
        let [strength, logit] = mixed(left, right, across);
        Self { strength, logit }
    }

    /// Towards the object.
    #[inline(always)]
    pub fn unary(self) -> i32 {
        (UNARY_PER_LOGIT * self.strength * self.logit) as i32
    }

    /// How far alpha keeps to the smoothed outline, from 0 to 1. `least` is the share of that on the outline itself.
    #[inline(always)]
    pub fn hold(self, least: f32) -> f32 {
        self.strength * (least + self.logit.abs() / HELD_LOGIT).min(1.0)
    }
}

/// A `Pull` for each cell, as a plane of floats.
pub fn pulls(
    samples: &Raster,
    labels: &[u8],
    marks: &[u8],
    is_corrected: &[bool],
    logits: &[f32],
    hair: Option<&Hair>,
) -> Raster {
    let (size @ [width, height], pixels) = (samples.shape().size(), samples.bytes().as_chunks().0);
    let from_outline = distances(labels, width);
    let means = |side: bool| {
        let is_sampled = |cell: usize| (labels[cell] == 255) == side && RING.contains(&from_outline[cell]);
        Field::pooled(size, BLOCK, |cell| is_sampled(cell).then(|| moments(pixels[cell]))).filled(ENOUGH_SAMPLES)
    };
    let (backdrop, object) = rayon::join(|| means(false), || means(true));
    let by_hair = hair.map_or(Vec::new(), |hair| {
        near(hair.nearness.values.iter().map(|&[share]| share > 0.0), object.width, CURL_REACH)
    });
    let strength = |x, y| {
        let Discriminant { deviations: [own, other], is_defined, .. } =
            Discriminant::between(backdrop.at(x, y), object.at(x, y));
        let [least, most] = DEVIATIONS;
        let overlap = if is_defined { ((own + other - least) / (most - least)).clamp(0.0, 1.0) } else { 1.0 };
        [if by_hair.get(y * object.width + x) == Some(&true) { 0.0 } else { overlap }]
    };
    let strengths = Field::from_fn(object.size(), strength).blurred(1);
    let is_overruled = |cell: usize| {
        is_corrected[cell] && (labels[cell] == 255) != (logits[cell] > 0.0) && logits[cell].abs() > OVERRULED_LOGIT
    };
    let by_stroke = near((0..labels.len()).map(is_overruled), width, OVERRULED_REACH);
    let pulls = Field::from_fn(size, |x, y| {
        let cell = y * width + x;
        // A Hair stroke or a trimap's grey asks for strands, which the model's outline lacks.
        let is_free = by_stroke[cell] || marks[cell] & HAIR != 0;
        [if is_free { 0.0 } else { strengths.at(x / BLOCK, y / BLOCK)[0] }, logits[cell]]
    });
    // The model's logits have a fine chequered pattern, which would ripple the outline.
    let pulls = pulls.blurred(1);
    Raster::from_samples::<f32>(PULL_VALUES * width, height, Channels::Grey, pulls.values.as_flattened())
}
