//! Correcting a cut with keep and remove strokes. The whole grid is cut again with their guidance,
//! but only the changes that a stroke asked for are taken over, so finished edges stay put.

use rayon::prelude::*;

use super::cells::{Cells, NAT};
use super::rounds::Task;
use super::tidy::tidy;
use super::{Solver, Unstroked};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::imgproc::components::connected_components;
use crate::ops::cutout::marks::{INSIDE, KEEP, OUTSIDE, REMOVE, certainty};

/// The rectangle's prior counts for one part in so many beside strokes.
const PRIOR_PARTS: i32 = 5;
/// In natural units: the unary term towards the side whose marks are nearer by path, and the further unary term
/// on the patch of like colour that a stroke lies in.
const GEODESIC_WEIGHT: f32 = 1.5;
const PATCH_WEIGHT: f32 = 5.0;
/// The unary term of background and of object to stay as they were, which fades close to a stroke against them.
const INERTIA: [f32; 2] = [-0.2, 0.8];
const CLOSE: f32 = 30.0;
/// A stroke's patch ends at this cost of path, or half way to the other side's marks.
const PATCH_REACH: f32 = 150.0;
/// Paths dearer than this are all alike.
const FARTHEST: f32 = 1000.0;
/// How much the cut without strokes counts in choosing cells to learn from, and how sure a cell must be.
const OLD_CUT_WEIGHT: i32 = 7 * NAT / 10;
const LEAST_BELIEF: i32 = 4 * NAT / 10;
/// Differences of colour well under this many levels are shading, and cost a path little.
const SHADING: f32 = 30.0;
/// Squared differences above this are the scene's texture, however common they are.
const STRONGEST_GRAIN: f32 = 100.0;
const STEP_COST: f32 = 0.3;

pub fn corrected(
    cells: &Cells,
    solver: &mut impl Solver,
    unstroked: &Unstroked,
    model_prior: Option<&[i32]>,
    rounds: usize,
    cancel: &Cancel,
) -> Result<Vec<bool>> {
    let before = &unstroked.object;
    let disputed: Vec<bool> =
        cells.marks.iter().zip(before).map(|(&mark, &was)| certainty(mark) == Some(!was)).collect();
    if !disputed.contains(&true) {
        return Ok(before.clone());
    }
    let (guidance, has_model_prior) = (guidance(cells, before, model_prior), model_prior.is_some());
    let prior: Vec<i32> = unstroked.prior.iter().map(|prior| prior / PRIOR_PARTS).collect();

    let side = |cell: usize| {
        let belief = guidance[cell] + prior[cell] + if before[cell] { OLD_CUT_WEIGHT } else { -OLD_CUT_WEIGHT };
        certainty(cells.marks[cell]).or((belief.abs() > LEAST_BELIEF).then_some(belief > 0))
    };
    let task =
        Task { cells, marks: &cells.marks, prior: &prior, guidance: Some(&guidance), has_model_prior, rounds, cancel };
    let guided = task.solve(solver, (0..cells.count()).map(side).collect())?;
    let mut object = with_changes_at(cells, &disputed, before, &guided);
    tidy(&mut object, &cells.marks, cells.width, has_model_prior);
    Ok(object)
}

/// `before`, with those patches of `after` that differ from it and hold a disputed cell.
fn with_changes_at(cells: &Cells, disputed: &[bool], before: &[bool], after: &[bool]) -> Vec<bool> {
    let within_two = |members: &dyn Fn(usize) -> bool| cells.near((0..cells.count()).map(members), &[1, 1]);
    // An edge that moved by a cell or two leaves a sliver, which would join distant patches together.
    let beside = [false, true].map(|side| within_two(&|cell| before[cell] == side && after[cell] == side));
    let is_sliver = |cell: usize| beside[0][cell] && beside[1][cell] && !disputed[cell];
    let mut object = before.to_vec();
    for side in [false, true] {
        let changed = (0..cells.count()).map(|cell| before[cell] != side && after[cell] == side && !is_sliver(cell));
        let mut wanted = vec![false; cells.count()];
        for patch in connected_components(changed.collect(), cells.width) {
            if patch.cells().any(|cell| disputed[cell]) {
                patch.cells().for_each(|cell| wanted[cell] = true);
            }
        }
        for ((object, &after), reached) in object.iter_mut().zip(after).zip(within_two(&|cell| wanted[cell])) {
            *object = if reached && after == side { side } else { *object };
        }
    }
    object
}

/// Each cell's unary term towards the object, from how cheaply each kind of mark reaches it.
fn guidance(cells: &Cells, before: &[bool], model_prior: Option<&[i32]>) -> Vec<i32> {
    let steps = step_costs(cells);
    let costs: Vec<_> = [KEEP | INSIDE, REMOVE, OUTSIDE]
        .par_iter()
        .map(|&flags| path_costs(cells, &steps, cells.marks.iter().map(|mark| mark & flags != 0)))
        .collect();
    let has_keep = costs[0].contains(&0.0);
    let in_patch = |own: f32, other: f32| (1.0 - own / PATCH_REACH.min(other / 2.0 + 0.01)).max(0.0);
    let unary = |cell: usize| {
        let (keep, remove, outside) = (costs[0][cell], costs[1][cell], costs[2][cell]);
        let against = if before[cell] { remove } else { keep };
        let inertia = INERTIA[usize::from(before[cell])] * (against / CLOSE).min(1.0);
        let background = remove.min(outside);
        // With no keep stroke, only what is close to background leans either way.
        let keep = if has_keep { keep } else { background.max(CLOSE) };
        let geodesic = (background - keep) / (background + keep + 1.0);
        ((inertia + GEODESIC_WEIGHT * geodesic + PATCH_WEIGHT * (in_patch(keep, background) - in_patch(remove, keep)))
            * NAT as f32) as i32
    };
    let mut unaries: Vec<i32> = (0..cells.count()).map(unary).collect();
    if let Some(model_prior) = model_prior {
        // Close to a stroke that the model did not follow, colour decides.
        let costs =
            [true, false].map(|side| path_costs(cells, &steps, unheeded(cells, before, model_prior, side).into_iter()));
        for (cell, (unary, &model_prior)) in unaries.iter_mut().zip(model_prior).enumerate() {
            *unary +=
                (model_prior as f32 * (costs[usize::from(model_prior > 0)][cell] / CLOSE).min(1.0).powi(2)) as i32;
        }
    }
    unaries
}

/// What a path pays from each cell towards each of the first four directions.
fn step_costs(cells: &Cells) -> [Vec<f32>; 4] {
    let grain = grain(cells);
    let step = |&contrast: &f32| {
        let contrast = (contrast - grain).max(0.0);
        (contrast / (contrast.sqrt() + SHADING) + STEP_COST).min(FARTHEST)
    };
    cells.contrasts.each_ref().map(|contrasts| contrasts.iter().map(step).collect())
}

/// The cells to which a path from a keep stroke costs less than half of one from the `surroundings`.
pub fn nearer_to_keep(cells: &Cells, surroundings: &[bool]) -> Vec<bool> {
    let steps = step_costs(cells);
    let keep = path_costs(cells, &steps, cells.marks.iter().map(|mark| mark & KEEP != 0));
    let around = path_costs(cells, &steps, surroundings.iter().copied());
    keep.iter().zip(around).map(|(keep, around)| 2.0 * keep <= around).collect()
}

/// The cells of strokes that ask for a change to `side`, and that the model mostly goes against.
fn unheeded(cells: &Cells, before: &[bool], model_prior: &[i32], side: bool) -> Vec<bool> {
    let disputed = cells.marks.iter().zip(before).map(|(&mark, &was)| was != side && certainty(mark) == Some(side));
    let mut unheeded = vec![false; cells.count()];
    for stroke in connected_components(disputed.collect(), cells.width) {
        let heeded = stroke.cells().filter(|&cell| (model_prior[cell] > 0) == side).count();
        stroke.cells().for_each(|cell| unheeded[cell] = 2 * heeded < stroke.size());
    }
    unheeded
}

/// The contrast that noise alone gives: its median is about twice the lower quartile of all contrasts.
fn grain(cells: &Cells) -> f32 {
    let mut contrasts: Vec<f32> =
        cells.contrasts[0].iter().step_by(7).copied().filter(|contrast| contrast.is_finite()).collect();
    let quartile = contrasts.len() / 4;
    if contrasts.is_empty() {
        0.0
    } else {
        (2.0 * *contrasts.select_nth_unstable_by(quartile, f32::total_cmp).1).min(STRONGEST_GRAIN)
    }
}

/// The cost of the cheapest path from any of the `starts`, by sweeps forth and back.
fn path_costs(cells: &Cells, steps: &[Vec<f32>; 4], starts: impl Iterator<Item = bool>) -> Vec<f32> {
    let mut costs: Vec<f32> = starts.map(|is_start| if is_start { 0.0 } else { FARTHEST }).collect();
    // A step off the grid costs `FARTHEST`, so where its offset leads does not matter.
    costs.resize(cells.count() + cells.width + 1, FARTHEST);
    let (offsets, lesser) = (cells.offsets(), |first: f32, second: f32| if first < second { first } else { second });
    for _ in 0..2 {
        for cell in 0..cells.count() {
            let own = costs[cell];
            for (offset, steps) in offsets.into_iter().zip(steps) {
                costs[cell + offset] = lesser(costs[cell + offset], own + steps[cell]);
            }
        }
        for cell in (0..cells.count()).rev() {
            let through =
                offsets.into_iter().zip(steps).rev().map(|(offset, steps)| costs[cell + offset] + steps[cell]);
            costs[cell] = through.fold(costs[cell], lesser);
        }
    }
    costs.truncate(cells.count());
    costs
}
