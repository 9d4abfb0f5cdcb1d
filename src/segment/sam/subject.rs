//! Finding objects with no rectangle: the subject of a picture, or the whole object under a dab. The model offers
//! parts and wholes, and the one that looks most like a subject is taken.

use rayon::prelude::*;

use super::network::{DecoderPrompt, MASK_SIDE, Mask};
use super::plane::{CELLS, bounds, place};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::imgproc::components::connected_components;
use crate::ops::cutout::saliency;
use crate::ops::resize::rescaled;
use crate::raster::Raster;

/// The subject is looked for under so many points each way, less the four corners.
const POINTS: usize = 6;
/// Masks are judged by every second cell each way.
const SIDE: usize = MASK_SIDE / 2;
/// How much lying in the middle counts, against 1 for standing out from the border.
const CENTRE_WEIGHT: f32 = 2.0;
/// The model is surer of a part than of a whole, so its confidence counts only to this power.
const CONFIDENCE_POWER: f32 = 0.2;
/// The best mask's box is asked about with these margins in turn, as shares of its size.
const BOX_MARGINS: [f32; 2] = [0.0, 0.05];
/// A subject is doubtful when another object has this share of its merit, or its stability score is under this.
const RIVAL_SHARE: f32 = 0.7;
const LEAST_STABILITY: f32 = 0.7;

#[derive(Clone)]
pub struct Found {
    pub logits: Vec<f32>,
    pub is_doubtful: bool,
}

/// Where a subject is expected, from 0 to 1 for each judged cell.
pub struct Expectation {
    central: Vec<f32>,
    salient: Vec<f32>,
}

#[derive(Clone)]
struct Candidate {
    logits: Vec<f32>,
    /// For each judged cell.
    covered: Vec<bool>,
    stability: f32,
    merit: f32,
}

impl Expectation {
    pub fn new(thumbnail: &Raster) -> Result<Self> {
        let off_centre = |at: usize| ((at as f32 + 0.5) / SIDE as f32 - 0.5).powi(2);
        // A Gaussian whose sigma is a quarter of the side.
        let central = (0..SIDE * SIDE).map(|cell| (-8.0 * (off_centre(cell % SIDE) + off_centre(cell / SIDE))).exp());
        Ok(Self { central: central.collect(), salient: saliency(&rescaled(thumbnail, [SIDE; 2], &Cancel::default())?) })
    }

    pub fn subject(&self, ask: impl Fn(&DecoderPrompt) -> Result<[Mask; 4]> + Sync) -> Result<Found> {
        let under_point = |index: usize| {
            let point = [index % POINTS, index / POINTS].map(|at| (at + 1) as f32 / (POINTS + 1) as f32);
            // The first mask is for prompts that leave no doubt between part and whole.
            let [_, masks @ ..] = ask(&DecoderPrompt { bounds: None, points: vec![(point, true)] })?;
            Ok(masks.map(|mask| self.judged_as_subject(mask)))
        };
        let is_inner = |at: usize| (1..POINTS - 1).contains(&at);
        let points: Vec<_> = (0..POINTS * POINTS).filter(|at| is_inner(at % POINTS) || is_inner(at / POINTS)).collect();
        let candidates: Vec<_> = points.into_par_iter().map(under_point).collect::<Result<_>>()?;
        let candidates = candidates.as_flattened();
        let first = best(candidates);
        let is_rival = |other: &Candidate| other.merit > RIVAL_SHARE * first.merit && overlap(first, other) < 0.5;
        // Its own box often completes an object that one point gave only most of, and a wider one what that cut off.
        let mut chosen = first.clone();
        for margin in BOX_MARGINS {
            let bounds = bounds(|cell| chosen.logits[cell] > 0.0).map(|tight| widened(tight, margin));
            let boxed = ask(&DecoderPrompt { bounds, points: Vec::new() })?.map(|mask| self.judged_as_subject(mask));
            let better = best(boxed.iter().filter(|other| overlap(first, other) > 0.5).chain([&chosen]));
            if better.merit <= chosen.merit {
                break;
            }
            chosen = better.clone();
        }
        let is_doubtful = chosen.stability < LEAST_STABILITY || candidates.iter().any(is_rival);
        Ok(Found { logits: chosen.logits, is_doubtful })
    }

    /// The logits of the one object that `cells` lie on.
    pub fn object_under(&self, ask: impl Fn(&DecoderPrompt) -> Result<[Mask; 4]>, cells: &[usize]) -> Result<Vec<f32>> {
        let masks =
            ask(&DecoderPrompt { bounds: None, points: cells.iter().map(|&cell| (place(cell), true)).collect() })?;
        let candidates = masks.map(|mask| self.judged(without_lookalikes(mask, cells)));
        // The user has said where, so a whole at the picture's side must not lose to its part.
        let worth =
            |candidate: &Candidate| candidate.merit * candidate.covered.iter().filter(|&&is| is).count().isqrt() as f32;
        let chosen = candidates.into_iter().max_by(|first, second| worth(first).total_cmp(&worth(second)));
        Ok(chosen.map(|chosen| chosen.logits).unwrap_or_default())
    }

    fn judged_as_subject(&self, mask: Mask) -> Candidate {
        let weight = mask.confidence.powf(CONFIDENCE_POWER);
        let candidate = self.judged(mask);
        Candidate { merit: weight * candidate.merit, ..candidate }
    }

    /// A subject has a sure outline, lies in the middle, stands out, and keeps off the picture's top and sides.
    fn judged(&self, Mask { logits, .. }: Mask) -> Candidate {
        let judged = (0..SIDE * SIDE).map(|cell| logits[cell / SIDE * 2 * MASK_SIDE + cell % SIDE * 2]);
        let above = |least: f32| judged.clone().filter(|&logit| logit > least).count() as f32;
        let stability = above(1.0) / (above(-1.0) + 1.0);
        let covered: Vec<bool> = judged.clone().map(|logit| logit > 0.0).collect();
        let area = above(0.0);
        let soft_iou = |shares: &[f32]| {
            let both: f32 = shares.iter().zip(&covered).map(|(share, &is)| share * f32::from(is)).sum();
            both / (area + shares.iter().sum::<f32>() - both + 1.0)
        };
        let border = (0..SIDE).flat_map(|at| [at, at * SIDE, at * SIDE + SIDE - 1]);
        let free_border = border.filter(|&cell| !covered[cell]).count() as f32 / (3 * SIDE) as f32;
        let merit =
            stability * (CENTRE_WEIGHT * soft_iou(&self.central) + soft_iou(&self.salient)) * free_border.powi(4);
        Candidate { logits, covered, stability, merit }
    }
}

fn widened(edges @ [left, top, right, bottom]: [f32; 4], margin: f32) -> [f32; 4] {
    let outwards = [left - right, top - bottom, right - left, bottom - top];
    std::array::from_fn(|side| (edges[side] + margin * outwards[side]).clamp(0.0, 1.0))
}

fn best<'a>(candidates: impl IntoIterator<Item = &'a Candidate>) -> &'a Candidate {
    candidates.into_iter().max_by(|first, second| first.merit.total_cmp(&second.merit)).expect("there is a candidate")
}

/// The intersection over the union.
fn overlap(first: &Candidate, second: &Candidate) -> f32 {
    let pairs = first.covered.iter().zip(&second.covered);
    let [both, either] = pairs.fold([0, 1], |[both, either], (first, second)| {
        [both + u32::from(first & second), either + u32::from(first | second)]
    });
    both as f32 / either as f32
}

/// The model takes a row of like things for one whole. A separate piece belongs to the object under `cells` only if
/// it is far smaller, as a limb behind something is.
fn without_lookalikes(mut mask: Mask, cells: &[usize]) -> Mask {
    let pieces = connected_components((0..CELLS).map(|cell| mask.logits[cell] > 0.0).collect(), MASK_SIDE);
    let (own, others): (Vec<_>, Vec<_>) =
        pieces.iter().partition(|piece| piece.cells().any(|cell| cells.contains(&cell)));
    let size: usize = own.iter().map(|piece| piece.size()).sum();
    for piece in others.iter().filter(|piece| 2 * piece.size() > size) {
        piece.cells().for_each(|cell| mask.logits[cell] = -mask.logits[cell] - 1.0);
    }
    mask
}
