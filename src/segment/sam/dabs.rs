//! Strokes as prompts. Each one that contradicts the object asks for the part that it lies on, which is
//! then added or taken away. No stroke's question depends on another's, so none unsettles the rest.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::network::{DecoderPrompt, MASK_SIDE, Mask};
use super::plane::{CELLS, best, depths, distance, is_within, place};
use crate::error::Result;
use crate::imgproc::components::connected_components;

/// In cells. A stroke that reaches no further past the outline only trims it.
const TRIMMING_DEPTH: usize = 2;
/// A long stroke gives several points, at least so many cells apart.
const MOST_POINTS: usize = 4;
const POINT_SPACING: usize = 16;
/// A mask file can hold any number of specks. The largest are asked about.
const MOST_DABS: usize = 64;
/// In logits: a part is taken a little large, so that no seam or rim is left of it.
const OVERLAP: f32 = 1.0;

#[derive(Clone, PartialEq)]
struct Dab {
    keeps: bool,
    cells: Vec<usize>,
}

/// A rectangle's object, and the answers to the last strokes on it.
pub struct Object {
    rect: [f32; 4],
    pub logits: Vec<f32>,
    parts: Vec<(Dab, Option<Vec<f32>>)>,
}

impl Object {
    pub fn new(rect: [f32; 4], logits: Vec<f32>) -> Self {
        Self { rect, logits, parts: Vec::new() }
    }

    /// The logits with the strokes' parts, or `None` if there are none. `strokes` says of each cell
    /// whether it is kept or removed.
    pub fn corrected(
        &mut self,
        ask: impl Fn(&DecoderPrompt) -> Result<[Mask; 4]> + Sync,
        strokes: &[Option<bool>],
    ) -> Result<Option<Vec<f32>>> {
        let answer = |dab: Dab| match self.parts.iter().find(|(known, _)| *known == dab) {
            Some(known) => Ok(known.clone()),
            None => self.part(&ask, &dab).map(|part| (dab, part)),
        };
        self.parts = self.dabs(strokes).into_par_iter().map(answer).collect::<Result<_>>()?;
        let mut corrected = None;
        for (dab, part) in self.parts.iter().filter_map(|(dab, part)| Some((dab, part.as_ref()?))) {
            for (logit, part) in corrected.get_or_insert_with(|| self.logits.clone()).iter_mut().zip(part) {
                *logit = if dab.keeps { logit.max(part + OVERLAP) } else { logit.min(-part - OVERLAP) };
            }
        }
        Ok(corrected)
    }

    /// Those that keep come first.
    fn dabs(&self, strokes: &[Option<bool>]) -> Vec<Dab> {
        let of_kind = |keeps: bool| {
            let wrong = depths(|cell| (self.logits[cell] > 0.0) != keeps);
            let is_disputed = |cell: usize| {
                strokes[cell] == Some(keeps) && wrong[cell] > TRIMMING_DEPTH && is_within(self.rect, cell)
            };
            stroke_points(is_disputed).into_iter().map(move |cells| Dab { keeps, cells })
        };
        [true, false].into_iter().filter(|&keeps| strokes.contains(&Some(keeps))).flat_map(of_kind).collect()
    }

    /// Asks for what lies under the dab and not at the object's centre, which is a cell deep in it and far from the dab.
    fn part(&self, ask: impl Fn(&DecoderPrompt) -> Result<[Mask; 4]>, dab: &Dab) -> Result<Option<Vec<f32>>> {
        let depths = depths(|cell| self.logits[cell] > 0.0 && is_within(self.rect, cell));
        let centre = best(0..CELLS, |cell| nearest(&dab.cells, cell).min(2 * depths[cell]));
        let points =
            dab.cells.iter().map(|&cell| (place(cell), true)).chain(centre.map(|centre| (place(centre), false)));
        let mut masks = ask(&DecoderPrompt { bounds: None, points: points.collect() })?;
        // The first is the model's one answer.
        masks[1..].sort_by(|first, second| second.confidence.total_cmp(&first.confidence));
        let is_a_part = |logits: &Vec<f32>| match dab.keeps {
            true => {
                let cells = (0..CELLS).filter(|&cell| logits[cell] > 0.0);
                4 * cells.clone().filter(|&cell| is_within(self.rect, cell)).count() > 3 * cells.count()
            }
            false => centre.is_none_or(|centre| logits[centre] < 0.0),
        };
        Ok(masks.into_iter().map(|mask| mask.logits).find(is_a_part))
    }
}

/// The cells to ask about, for each of the largest strokes.
pub fn stroke_points(is_stroked: impl Fn(usize) -> bool) -> Vec<Vec<usize>> {
    let depths = depths(&is_stroked);
    let mut strokes = connected_components((0..CELLS).map(is_stroked).collect(), MASK_SIDE);
    strokes.sort_by_key(|stroke| Reverse(stroke.size()));
    strokes.iter().take(MOST_DABS / 2).map(|stroke| along_middle(stroke.cells().collect(), &depths)).collect()
}

/// A few cells of a stroke, well apart and away from its rim.
fn along_middle(mut cells: Vec<usize>, depths: &[usize]) -> Vec<usize> {
    let mut chosen = Vec::from_iter(best(cells.iter().copied(), |cell| depths[cell]));
    cells.retain(|&cell| 4 * depths[cell] >= 3 * depths[chosen[0]]);
    while chosen.len() < MOST_POINTS
        && let Some(next) = best(cells.iter().copied(), |cell| nearest(&chosen, cell).saturating_sub(POINT_SPACING))
    {
        chosen.push(next);
    }
    chosen
}

fn nearest(cells: &[usize], to: usize) -> usize {
    cells.iter().map(|&cell| distance(cell, to)).min().unwrap_or(0)
}
