//! GrabCut's rounds: learn the two sides' colours, cut, and learn again from the cut.

use super::Solver;
use super::cells::{Cells, NAT};
use super::mixture::Groups;
use super::pieces::drop_islands;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::ops::cutout::marks::certainty;

/// No colour counts for more than this, either way.
pub const STRONGEST_EVIDENCE: i32 = 8 * NAT;
/// More than all of a cell's links together.
const CERTAIN: i32 = 256 * NAT;
/// Added to the variances of the colour features and of texture, in squared levels.
const VARIANCE_FLOORS: [f64; 4] = [4.0, 4.0, 4.0, 16.0];
/// People draw a rectangle close around the object. While the cut stops short of a side by more
/// than this share, every cell is lifted a step towards the object.
const WIDEST_GAP: f32 = 0.25;
const LIFT_STEP: i32 = NAT / 2;
const HIGHEST_LIFT: i32 = 4 * NAT;

pub struct Task<'a> {
    pub cells: &'a Cells,
    pub marks: &'a [u8],
    pub prior: &'a [i32],
    pub rounds: usize,
    pub cancel: &'a Cancel,
}

impl Task<'_> {
    /// The object's cells. The first round learns from the cells that `sides` assigns.
    pub fn solve(&self, solver: &mut impl Solver, mut sides: Vec<Option<bool>>) -> Result<Vec<bool>> {
        let (mut object, mut lift) = (Vec::new(), 0);
        for _ in 0..self.rounds {
            let models = Groups::sort(solver, sides.iter().copied())?.models(&VARIANCE_FLOORS);
            let evidence = solver.evidence(&models)?;
            let stands_out = evidence.iter().any(|&evidence| evidence > NAT);
            loop {
                self.cancel.check()?;
                object = solver.cut(&self.pulls(&evidence, lift))?;
                if !stands_out || lift >= HIGHEST_LIFT || self.is_tight(&object) || parts_cleanly(&object, &evidence) {
                    break;
                }
                lift += LIFT_STEP;
            }
            let next: Vec<_> = object.iter().copied().map(Some).collect();
            if next == sides || !object.contains(&true) {
                break;
            }
            sides = next;
        }
        drop_islands(self.cells, self.marks, &mut object);
        Ok(object)
    }

    fn pulls(&self, evidence: &[i32], lift: i32) -> Vec<i32> {
        let pull = |((&mark, prior), evidence)| match certainty(mark) {
            Some(true) => CERTAIN,
            Some(false) => -CERTAIN,
            None => evidence + prior + lift,
        };
        self.marks.iter().zip(self.prior).zip(evidence).map(pull).collect()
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

/// Whether the object's colours are unmistakable, and next to none of them are left outside it.
fn parts_cleanly(object: &[bool], evidence: &[i32]) -> bool {
    let (mut size, mut doubts) = (0, 0);
    for (&object, &evidence) in object.iter().zip(evidence) {
        size += usize::from(object);
        doubts += usize::from(object != (evidence > STRONGEST_EVIDENCE / 2));
    }
    doubts * 2 < size
}
