//! GrabCut on the coarse grid: first from the rectangle alone, then corrected by the strokes.

mod cells;
mod mixture;
mod pieces;
mod prior;
mod rounds;
mod strokes;

pub use cells::{Cells, DIRECTIONS, Features, NAT, colour_features, link_shares};
pub use mixture::{Gaussian, Models, Moments, Split};
pub use rounds::STRONGEST_EVIDENCE;

use super::Connectivity;
use super::area::Frame;
use super::marks::{INSIDE, OUTSIDE};
use crate::cancel::Cancel;
use crate::error::Result;

/// The colour models' and the minimum cut's work on one grid of cells.
pub trait Solver {
    /// Puts each cell in a group, to be split from there.
    fn set_groups(&mut self, groups: Vec<u8>) -> Result<()>;

    /// Makes both splits, and sums the cells that each one moved.
    fn split(&mut self, splits: [Split; 2]) -> Result<[Moments; 2]>;

    /// How much likelier each cell's features are under the object's model than the background's.
    fn evidence(&mut self, models: &Models) -> Result<Vec<i32>>;

    /// The smallest object among those of least cost, where `pulls` is what each cell gains by
    /// joining it. The flow of the last cut is the start of this one.
    fn cut(&mut self, pulls: &[i32]) -> Result<Vec<bool>>;
}

/// The cut that the rectangle and the trimap give without any stroke.
pub struct Unstroked {
    made_for: (Frame, Connectivity, usize, Vec<u8>),
    prior: Vec<i32>,
    object: Vec<bool>,
}

/// Each cell's label. `known` is reused if it fits, and replaced if not.
pub fn cut(
    cells: &Cells,
    solver: &mut impl Solver,
    rounds: usize,
    known: &mut Option<Unstroked>,
    cancel: &Cancel,
) -> Result<Vec<u8>> {
    let marks: Vec<u8> = cells.marks.iter().map(|mark| mark & (INSIDE | OUTSIDE)).collect();
    let made_for = (cells.frame, cells.connectivity, rounds, marks);
    let unstroked = match known.take().filter(|known| known.made_for == made_for) {
        Some(unstroked) => unstroked,
        None => {
            let surroundings = prior::surroundings(cells);
            let prior = prior::of_rectangle(cells, &surroundings);
            let start = surroundings.iter().map(|around| Some(!around)).collect();
            let task = rounds::Task { cells, marks: &made_for.3, prior: &prior, rounds, cancel };
            Unstroked { object: task.solve(solver, start)?, made_for, prior }
        }
    };
    let object = strokes::corrected(cells, solver, known.insert(unstroked), rounds, cancel)?;
    Ok(object.into_iter().map(|object| if object { 255 } else { 0 }).collect())
}
