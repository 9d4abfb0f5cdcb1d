//! Correcting a cut with keep and remove strokes.

use super::cells::Cells;
use super::rounds::Task;
use super::{Solver, Unstroked};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::ops::cutout::marks::certainty;

pub fn corrected(
    cells: &Cells,
    solver: &mut impl Solver,
    unstroked: &Unstroked,
    rounds: usize,
    cancel: &Cancel,
) -> Result<Vec<bool>> {
    let start: Vec<_> =
        cells.marks.iter().zip(&unstroked.object).map(|(&mark, &was)| certainty(mark).unwrap_or(was)).collect();
    if start == unstroked.object {
        return Ok(start);
    }
    let task = Task { cells, marks: &cells.marks, prior: &unstroked.prior, rounds, cancel };
    task.solve(solver, start.into_iter().map(Some).collect())
}
