//! Finding the object in a rectangle. The model trusts its box, and people draw theirs loosely, so it
//! is asked about several, and the most convincing of its answers is taken.

use rayon::prelude::*;

use super::network::{DecoderPrompt, Mask};
use super::plane::{CELLS, best, bounds, depths, distances, is_within, place};
use crate::error::Result;

/// How far each side is moved in, as a share of the rectangle: for a close one, a usual one and two loose ones.
const SLACKS: [f32; 4] = [0.03, 0.05, 0.08, 0.12];
/// Agreement with the colour cut, against 1 for the model's confidence and 1 for SAM's stability score.
const COLOUR_WEIGHT: f32 = 0.75;
/// What the squared gaps between a mask and the rectangle's sides cost. The limit leaves a small object its chance.
const GAP_WEIGHT: f32 = 4.0;
const MOST_GAP_COST: f32 = 1.0;
/// What it costs to hug the rectangle's sides and leave its middle empty, as the background around an object does.
const RIM_WEIGHT: f32 = 6.0;
/// An object whose box takes less than this share of the rectangle is asked about by its own box too.
const SMALL_SHARE: f32 = 0.25;
/// A second answer counts when its intersection over union with the first is above this.
const LEAST_AGREEMENT: f32 = 0.8;
/// In logits: how far the model may lean against a part that colour takes.
const DOUBT: f32 = 3.0;
/// In cells. A shadow along the outline is not so deep as a part.
const PART_DEPTH: usize = 6;

/// The object's logits. `by_colour` is what the plain cutout takes.
pub fn search(
    ask: impl Fn(&DecoderPrompt) -> Result<[Mask; 4]> + Sync,
    rect: [f32; 4],
    by_colour: &[bool],
) -> Result<Vec<f32>> {
    let inside: Vec<usize> = (0..CELLS).filter(|&cell| is_within(rect, cell)).collect();
    let core = moved_in(rect, SLACKS[0]);
    let rim: Vec<usize> = inside.iter().copied().filter(|&cell| !is_within(core, cell)).collect();
    let judged = |prompt| Ok(ask(prompt)?.map(|mask| (merit(&mask, rect, &inside, &rim, by_colour), mask.logits)));
    let answers: Vec<_> = prompts(rect, by_colour).par_iter().map(judged).collect::<Result<_>>()?;
    let mut logits = greatest(answers.into_iter().flatten()).1;
    // The mask's own box fits better than any guess did.
    if let Some(own) = bounds_within(&logits, rect) {
        let whole = run_on(own, by_colour);
        let again = ask(&DecoderPrompt { bounds: Some(whole), points: Vec::new() })?;
        let (agreement, second) =
            greatest(again.map(|mask| (overlap(&mask.logits, |cell| logits[cell] > 0.0, &inside), mask.logits)));
        if agreement > LEAST_AGREEMENT {
            for (cell, (first, second)) in logits.iter_mut().zip(second).enumerate() {
                let was_cut_off = is_within(whole, cell) && !is_within(own, cell);
                *first = if was_cut_off { second } else { first.midpoint(second) };
            }
        }
    }
    Ok(with_doubted_parts(logits, by_colour))
}

/// A box that was moved in cuts off an object that runs on past the picture's border. Colour shows where one does.
fn run_on(own: [f32; 4], by_colour: &[bool]) -> [f32; 4] {
    let Some(coloured) = bounds(|cell| by_colour[cell]) else { return own };
    let runs_on = |side: usize| is_border(coloured[side]) && (own[side] - coloured[side]).abs() <= SLACKS[3];
    std::array::from_fn(|side| if runs_on(side) { coloured[side] } else { own[side] })
}

fn is_border(edge: f32) -> bool {
    [0.0, 1.0].contains(&edge)
}

fn greatest(answers: impl IntoIterator<Item = (f32, Vec<f32>)>) -> (f32, Vec<f32>) {
    answers.into_iter().max_by(|first, second| first.0.total_cmp(&second.0)).expect("the model always answers")
}

fn prompts(rect @ [left, top, right, bottom]: [f32; 4], by_colour: &[bool]) -> Vec<DecoderPrompt> {
    let [close, usual, loose, loosest] = SLACKS.map(|slack| moved_in(rect, slack));
    // An object often runs on past the picture's border.
    let close = std::array::from_fn(|side| if is_border(rect[side]) { rect[side] } else { close[side] });
    let depths = depths(|cell| by_colour[cell]);
    let centre = best(0..CELLS, |cell| depths[cell]).map_or([left.midpoint(right), top.midpoint(bottom)], place);
    let corners = [[left, top], [left, bottom], [right, top], [right, bottom]].map(|corner| (corner, false));
    let area = |[left, top, right, bottom]: [f32; 4]| (right - left) * (bottom - top);
    let small = bounds(|cell| by_colour[cell]).filter(|&small| area(small) < SMALL_SHARE * area(rect));
    let plain = [close, loose, loosest].into_iter().chain(small).map(|bounds| (bounds, Vec::new()));
    plain
        .chain([(usual, vec![(centre, true)]), (usual, corners.into())])
        .map(|(bounds, points)| DecoderPrompt { bounds: Some(bounds), points })
        .collect()
}

fn moved_in(rect @ [left, top, right, bottom]: [f32; 4], slack: f32) -> [f32; 4] {
    let inwards = [right - left, bottom - top, left - right, top - bottom];
    std::array::from_fn(|side| rect[side] + slack * inwards[side])
}

fn merit(
    Mask { logits, confidence }: &Mask,
    rect: [f32; 4],
    inside: &[usize],
    rim: &[usize],
    by_colour: &[bool],
) -> f32 {
    let above = |least: f32| inside.iter().filter(|&&cell| logits[cell] > least).count() as f32;
    let stability = above(1.0) / (above(-1.0) + 1.0);
    let gaps = bounds_within(logits, rect).map_or(f32::INFINITY, |own| {
        (0..4).map(|side| ((own[side] - rect[side]) / (rect[side % 2 + 2] - rect[side % 2])).powi(2)).sum()
    });
    let agreement = overlap(logits, |cell| by_colour[cell], inside);
    // A book covers the rim of a tight rectangle too, but leaves nothing empty.
    let hollowness = share_taken(logits, rim) * (1.0 - share_taken(logits, inside));
    let cost = (GAP_WEIGHT * gaps).min(MOST_GAP_COST) + RIM_WEIGHT * hollowness.powi(2);
    confidence + stability + COLOUR_WEIGHT * agreement - cost
}

fn bounds_within(logits: &[f32], rect: [f32; 4]) -> Option<[f32; 4]> {
    bounds(|cell| logits[cell] > 0.0 && is_within(rect, cell))
}

/// The intersection over the union, among `cells`.
fn overlap(logits: &[f32], is_other: impl Fn(usize) -> bool, cells: &[usize]) -> f32 {
    let both = cells.iter().filter(|&&cell| logits[cell] > 0.0 && is_other(cell)).count();
    let either = cells.iter().filter(|&&cell| logits[cell] > 0.0 || is_other(cell)).count();
    both as f32 / (either + 1) as f32
}

fn share_taken(logits: &[f32], cells: &[usize]) -> f32 {
    overlap(logits, |_| true, cells)
}

/// The model wavers over whole parts, such as a plant's pot or a toy's flag. Colour settles those.
fn with_doubted_parts(mut logits: Vec<f32>, by_colour: &[bool]) -> Vec<f32> {
    let doubted = depths(|cell| by_colour[cell] && (-DOUBT..=0.0).contains(&logits[cell]));
    let from_cores = distances(|cell| doubted[cell] >= PART_DEPTH);
    for cell in (0..CELLS).filter(|&cell| by_colour[cell] && from_cores[cell] <= 2 * PART_DEPTH) {
        logits[cell] += DOUBT;
    }
    logits
}

#[cfg(test)]
mod tests {
    use super::*;

    const RECT: [f32; 4] = [0.1, 0.1, 0.9, 0.9];

    fn block(edges: [f32; 4], logit: f32) -> Vec<f32> {
        (0..CELLS).map(|cell| if is_within(edges, cell) { logit } else { -9.0 }).collect()
    }

    fn taken(logits: &[f32]) -> Vec<bool> {
        logits.iter().map(|&logit| logit > 0.0).collect()
    }

    /// What is found when the model has these two answers to everything.
    fn found(answers: [(&[f32], f32); 2], by_colour: &[f32]) -> Vec<bool> {
        let mask = |index: usize| Mask { logits: answers[index % 2].0.to_vec(), confidence: answers[index % 2].1 };
        taken(&search(|_| Ok(std::array::from_fn(mask)), RECT, &taken(by_colour)).unwrap())
    }

    #[test]
    fn a_whole_that_fills_the_rectangle_beats_the_part_that_colour_takes() {
        let (whole, part) = (block([0.15, 0.15, 0.85, 0.9], 9.0), block([0.35, 0.3, 0.65, 0.6], 9.0));
        assert!(found([(&whole, 0.95), (&part, 0.9)], &part) == taken(&whole));
    }

    #[test]
    fn a_small_object_beats_an_unsure_stretch_of_background() {
        let (stretch, small) = (block(RECT, 9.0), block([0.2, 0.2, 0.25, 0.25], 9.0));
        assert!(found([(&stretch, 0.6), (&small, 0.95)], &small) == taken(&small));
    }

    #[test]
    fn an_object_beats_the_background_around_it_but_a_book_beats_its_label() {
        let (middle, book) = (block([0.25, 0.25, 0.75, 0.75], 9.0), block(RECT, 9.0));
        let around: Vec<f32> = book.iter().zip(&middle).map(|(book, middle)| book.min(-middle)).collect();
        let nothing = vec![-9.0; CELLS];
        assert!(found([(&around, 0.95), (&middle, 0.9)], &nothing) == taken(&middle));
        assert!(found([(&book, 0.9), (&middle, 0.95)], &nothing) == taken(&book));
    }

    #[test]
    fn an_object_that_runs_past_the_border_is_not_cut_off_by_a_box() {
        let (rect, object) = ([0.1, 0.1, 1.0, 0.9], [0.2, 0.2, 1.0, 0.8]);
        // This model takes all of the object that its box holds, and is surest of the least.
        let ask = |prompt: &DecoderPrompt| {
            let right = prompt.bounds.unwrap()[2];
            Ok(std::array::from_fn(|_| Mask { logits: block([0.2, 0.2, right, 0.8], 9.0), confidence: -3.0 * right }))
        };
        let object = taken(&block(object, 9.0));
        assert!(taken(&search(ask, rect, &object).unwrap()) == object);
    }

    #[test]
    fn colour_adds_a_doubted_part_but_no_shadow() {
        let (body, both) = (block([0.2, 0.2, 0.8, 0.6], 9.0), block([0.2, 0.2, 0.8, 0.68], 9.0));
        let with = |extra: [f32; 4]| {
            let doubted: Vec<f32> = body.iter().zip(block(extra, -1.0)).map(|(body, extra)| body.max(extra)).collect();
            found([(&doubted, 0.9); 2], &block(extra, 9.0))
        };
        assert!(with([0.2, 0.2, 0.8, 0.68]) == taken(&both));
        assert!(with([0.2, 0.2, 0.8, 0.62]) == taken(&body));
    }
}
