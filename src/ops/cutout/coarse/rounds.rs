//! GrabCut's rounds: learn the two sides' colours, cut, and learn again from the cut.

use super::Solver;
use super::cells::{Cells, NAT};
use super::mixture::learn;
use super::tidy::tidy;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::ops::cutout::marks::certainty;

/// No colour counts for more than this, either way.
pub const STRONGEST_EVIDENCE: i32 = 8 * NAT;
/// Evidence between these two is doubtful.
const FAINT_EVIDENCE: i32 = NAT / 4;
const CLEAR_EVIDENCE: i32 = 4 * NAT;
/// An object stands out when its mean evidence is this much above the background's: by colour alone, and
/// when the model has seen it.
const LEAST_SEPARATION: i64 = 3 * NAT as i64 / 4;
const LEAST_GUIDED_SEPARATION: i64 = 1;
/// More than all of a cell's links together.
const CERTAIN: i32 = 256 * NAT;
/// Added to the variances of the colour features and of texture, in squared levels.
const VARIANCE_FLOORS: [f64; 4] = [4.0, 4.0, 4.0, 16.0];
/// People draw a rectangle close around the object. While the cut stops short of a side by more
/// than this share, every cell is lifted a step towards the object.
const WIDEST_GAP: f32 = 0.24;
const LIFT_STEP: i32 = NAT / 2;
const HIGHEST_LIFT: i32 = 6 * NAT;
/// Eighths of the prior that count in the last round and the one before. The first two have it all.
const PRIOR_FADE: [i32; 2] = [3, 5];

pub struct Task<'a> {
    pub cells: &'a Cells,
    pub marks: &'a [u8],
    /// A guess at each cell's side. It gets the colours learnt, and gives way to them in the end.
    pub prior: &'a [i32],
    /// What is known of each cell's side besides its colour. It counts in full in every round.
    pub guidance: Option<&'a [i32]>,
    /// Whether `guidance` comes from the model, which also sees objects that colour does not.
    pub has_model_prior: bool,
    pub rounds: usize,
    pub cancel: &'a Cancel,
}

impl Task<'_> {
    /// The object's cells. The first round learns from the cells that `sides` assigns.
    pub fn solve(&self, solver: &mut impl Solver, mut sides: Vec<Option<bool>>) -> Result<Vec<bool>> {
        let certain = |&mark: &u8| certainty(mark).map_or(0, |object| if object { CERTAIN } else { -CERTAIN });
        let mut known: Vec<i32> = self.marks.iter().map(certain).collect();
        known.iter_mut().zip(self.guidance.unwrap_or_default()).for_each(|(known, guidance)| *known += guidance);
        let has_object = known.iter().any(|&known| known > CERTAIN / 2);

        let mut object = Vec::new();
        let mut evidence = Vec::new();
        let mut lift = 0;
        let mut is_plain = false;
        for round in 1..=self.rounds {
            let models = learn(solver, sides.into_iter(), &VARIANCE_FLOORS)?;
            evidence = solver.evidence(&models)?;
            // Strokes know better than the rectangle how far the object reaches.
            let can_lift = self.guidance.is_none() && evidence.iter().any(|&evidence| evidence > NAT);
            let rounds_left = self.rounds - round;
            let share = if round > 2 && rounds_left < PRIOR_FADE.len() { PRIOR_FADE[rounds_left] } else { 8 };
            // Where colours leave no doubt, the prior would only close holes.
            let ceiling = if is_plain { 0 } else { i32::MAX };
            let terms = known.iter().zip(self.prior).zip(&evidence);
            let mut unaries: Vec<i32> = terms
                .map(|((known, prior), evidence)| known + (prior * share / 8).min(ceiling) + evidence + lift)
                .collect();
            loop {
                self.cancel.check()?;
                object = solver.cut(&unaries)?;
                if !can_lift || lift >= HIGHEST_LIFT || self.is_tight(&object) || self.is_complete(&object, &evidence) {
                    break;
                }
                unaries.iter_mut().for_each(|unary| *unary += LIFT_STEP);
                lift += LIFT_STEP;
            }
            if !object.contains(&true) {
                break;
            }
            is_plain = leaves_no_doubt(&evidence);
            sides = object.iter().copied().map(Some).collect();
        }
        let least = if self.has_model_prior { LEAST_GUIDED_SEPARATION } else { LEAST_SEPARATION };
        if !has_object && separation(&object, &evidence) < least {
            object.fill(false);
        }
        tidy(&mut object, self.marks, self.cells.width, self.has_model_prior);
        Ok(object)
    }

    /// Whether the object is, but for a fifth, just the cells whose colours are clearly its own.
    fn is_complete(&self, object: &[bool], evidence: &[i32]) -> bool {
        // The object's edge lends its texture to the cells beside it.
        let near = self.cells.near(object.iter().copied(), &[1, 1]);
        let misfit =
            |((&object, near), &evidence): ((_, bool), &i32)| if evidence > CLEAR_EVIDENCE { !near } else { object };
        5 * count(object.iter().zip(near).zip(evidence).map(misfit)) < count(object.iter().copied())
    }

    fn is_tight(&self, object: &[bool]) -> bool {
        let (mut columns, mut rows) = (vec![false; self.cells.width], Vec::new());
        for row in object.chunks(self.cells.width) {
            columns.iter_mut().zip(row).for_each(|(column, cell)| *column |= cell);
            rows.push(row.contains(&true));
        }
        let spans = |taken: &[bool], low: f32, high: f32| {
            let ends = taken.iter().position(|&taken| taken).zip(taken.iter().rposition(|&taken| taken));
            ends.is_some_and(|(first, last)| {
                (first as f32 - low).max(high - (last + 1) as f32) <= WIDEST_GAP * (high - low)
            })
        };
        let [left, top, right, bottom] = self.cells.frame.rect_in_cells();
        spans(&columns, left, right) && spans(&rows, top, bottom)
    }
}

fn count(flags: impl Iterator<Item = bool>) -> usize {
    flags.map(usize::from).sum()
}

/// Whether nearly every colour that speaks for the object at all does so clearly.
fn leaves_no_doubt(evidence: &[i32]) -> bool {
    let above = |least: i32| count(evidence.iter().map(|&evidence| evidence > least));
    10 * above(FAINT_EVIDENCE) < 11 * above(CLEAR_EVIDENCE)
}

fn separation(object: &[bool], evidence: &[i32]) -> i64 {
    let mean = |side: bool| {
        let sum: i32 =
            object.iter().zip(evidence).map(|(&object, evidence)| evidence * i32::from(object == side)).sum();
        i64::from(sum) / count(object.iter().map(|&object| object == side)).max(1) as i64
    };
    mean(true) - mean(false)
}
