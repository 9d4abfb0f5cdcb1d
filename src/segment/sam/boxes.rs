//! Finding the object in a rectangle. The model trusts its box, and people draw theirs loosely, so it
//! is asked about several, and the most convincing of its answers is taken.

use rayon::prelude::*;

use super::network::{DecoderPrompt, Mask};
use super::plane::{CELLS, best, bounds, depths, is_within, place};
use crate::error::Result;

/// How far each side is moved in, as a share of the rectangle: for a close one, a usual one and a loose one.
const SLACKS: [f32; 3] = [0.03, 0.05, 0.08];
/// Agreement with the colour cut, against 1 for the model's confidence and 1 for SAM's stability score.
const COLOUR_WEIGHT: f32 = 1.5;

/// An object whose box takes less than this share of the rectangle is asked about by its own box too.
const SMALL_SHARE: f32 = 0.25;

/// The object's logits. `by_colour` is what the plain cutout takes.
pub fn search(
    ask: impl Fn(&DecoderPrompt) -> Result<[Mask; 4]> + Sync,
    rect: [f32; 4],
    by_colour: &[bool],
) -> Result<Vec<f32>> {
    let inside: Vec<usize> = (0..CELLS).filter(|&cell| is_within(rect, cell)).collect();
    let judged = |prompt| Ok(ask(prompt)?.map(|mask| (merit(&mask, &inside, by_colour), mask.logits)));
    let answers: Vec<_> = prompts(rect, by_colour).par_iter().map(judged).collect::<Result<_>>()?;
    let chosen = answers.into_iter().flatten().max_by(|first, second| first.0.total_cmp(&second.0));
    Ok(chosen.map(|(_, logits)| logits).unwrap_or_default())
}

fn prompts(rect @ [left, top, right, bottom]: [f32; 4], by_colour: &[bool]) -> Vec<DecoderPrompt> {
    let inwards = [right - left, bottom - top, left - right, top - bottom];
    let [close, usual, loose] = SLACKS.map(|slack| std::array::from_fn(|side| rect[side] + slack * inwards[side]));
    // An object often runs on past the picture's border.
    let close = std::array::from_fn(|side| if [0.0, 1.0].contains(&rect[side]) { rect[side] } else { close[side] });
    let depths = depths(|cell| by_colour[cell]);
    let centre = best(0..CELLS, |cell| depths[cell]).map_or([left.midpoint(right), top.midpoint(bottom)], place);
    let corners = [[left, top], [left, bottom], [right, top], [right, bottom]].map(|corner| (corner, false));
    let area = |[left, top, right, bottom]: [f32; 4]| (right - left) * (bottom - top);
    let small = bounds(|cell| by_colour[cell]).filter(|&small| area(small) < SMALL_SHARE * area(rect));
    [(close, Vec::new()), (usual, vec![(centre, true)]), (usual, corners.into()), (loose, Vec::new())]
        .into_iter()
        .chain(small.map(|small| (small, Vec::new())))
        .map(|(bounds, points)| DecoderPrompt { bounds: Some(bounds), points })
        .collect()
}

fn merit(Mask { logits, confidence }: &Mask, inside: &[usize], by_colour: &[bool]) -> f32 {
    let count = |wanted: &dyn Fn(usize) -> bool| inside.iter().filter(|&&cell| wanted(cell)).count() as f32;
    let stability = count(&|cell| logits[cell] > 1.0) / (count(&|cell| logits[cell] > -1.0) + 1.0);
    let both = count(&|cell| logits[cell] > 0.0 && by_colour[cell]);
    let either = count(&|cell| logits[cell] > 0.0 || by_colour[cell]);
    confidence + stability + COLOUR_WEIGHT * both / (either + 1.0)
}
