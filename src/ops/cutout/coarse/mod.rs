//! GrabCut on the coarse grid: first from the rectangle alone, then corrected by the strokes.

mod cells;
mod mixture;
mod model_prior;
mod rectangle;
mod rounds;
mod strokes;
mod tidy;

pub use cells::{Cells, DIRECTIONS, Features, NAT, colour_features};
pub use mixture::{Gaussian, Models, Moments, Split};
pub use model_prior::ModelPrior;

pub use rounds::STRONGEST_EVIDENCE;

use super::Connectivity;
use super::frame::Frame;
use super::marks::{INSIDE, OUTSIDE, certainty};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::raster::Raster;

/// The label of background that was object until a stroke took it away.
pub const REMOVED: u8 = 1;
/// The fringe around the object is as many cells wide as these add up to.
const FRINGE_STEPS: [usize; 3] = [1, 2, 5];
/// Single pixels are grainier than cells, and have no texture.
const PIXEL_VARIANCE_FLOORS: [f64; 3] = [12.0; 3];

/// The colour models' and the minimum cut's work on one grid of cells.
pub trait Solver {
    /// Takes other features for the cells.
    fn set_features(&mut self, features: &[Features]) -> Result<()>;

    /// Puts each cell in a group, to be split from there.
    fn set_groups(&mut self, groups: Vec<u8>) -> Result<()>;

    /// Makes both splits, and sums the cells that each one moved.
    fn split(&mut self, splits: [Split; 2]) -> Result<[Moments; 2]>;

    /// How much likelier each cell's features are under the object's model than the background's.
    fn evidence(&mut self, models: &Models) -> Result<Vec<i32>>;

    /// The smallest object among those of least cost, where `unaries` is what each cell gains by
    /// joining it. The flow of the last cut is the start of this one.
    fn cut(&mut self, unaries: &[i32]) -> Result<Vec<bool>>;
}

/// All that the cut without strokes depends on, besides the picture.
#[derive(PartialEq)]
struct Premises {
    frame: Frame,
    connectivity: Connectivity,
    rounds: usize,
    marks: Vec<u8>,
    model_prior: Option<Vec<i32>>,
}

/// The cut that the rectangle and the trimap give without any stroke.
pub struct Unstroked {
    made_for: Premises,
    prior: Vec<i32>,
    object: Vec<bool>,
}

/// Each cell's label, and colour models for single pixels, learnt from `samples`: a pixel from each
/// cell. `known` is reused if it fits, and replaced if not.
pub fn cut(
    cells: &Cells,
    samples: &Raster,
    model_prior: Option<ModelPrior>,
    mut solver: impl Solver,
    rounds: usize,
    known: &mut Option<Unstroked>,
    cancel: &Cancel,
) -> Result<(Vec<u8>, Models)> {
    let marks: Vec<u8> = cells.marks.iter().map(|mark| mark & (INSIDE | OUTSIDE)).collect();
    let (model_prior, stroked_prior) =
        model_prior.map(|model_prior| (model_prior.unstroked, model_prior.stroked)).unzip();
    let made_for = Premises { frame: cells.frame, connectivity: cells.connectivity, rounds, marks, model_prior };
    let unstroked = match known.take().filter(|known| known.made_for == made_for) {
        Some(unstroked) => unstroked,
        None => {
            let Premises { marks, model_prior, .. } = &made_for;
            let (prior, sides) = match model_prior {
                Some(model_prior) => {
                    let side = |(&mark, &unary): (&u8, &i32)| certainty(mark).or(Some(unary > 0));
                    (vec![0; cells.count()], marks.iter().zip(model_prior).map(side).collect())
                }
                None => {
                    let surroundings = rectangle::surroundings(cells);
                    (
                        rectangle::of_rectangle(cells, &surroundings),
                        surroundings.iter().map(|around| Some(!around)).collect(),
                    )
                }
            };
            let has_model_prior = model_prior.is_some();
            let task = rounds::Task {
                cells,
                marks,
                prior: &prior,
                guidance: model_prior.as_deref(),
                has_model_prior,
                rounds,
                cancel,
            };
            Unstroked { object: task.solve(&mut solver, sides)?, made_for, prior }
        }
    };
    let unstroked = known.insert(unstroked);
    let (before, after) = (
        &unstroked.object,
        strokes::corrected(cells, &mut solver, unstroked, stroked_prior.as_deref(), rounds, cancel)?,
    );
    // The colours learnt without strokes serve where they can, so that a stroke changes no distant wisp.
    let models = pixel_models(cells, samples, &mut solver, if before.contains(&true) { before } else { &after })?;
    let label = |(&before, &after)| if after { 255 } else { REMOVED * u8::from(before) };
    Ok((before.iter().zip(&after).map(label).collect(), models))
}

/// The background is learnt away from the object, whose stray hairs would otherwise be part of it.
fn pixel_models(cells: &Cells, samples: &Raster, solver: &mut impl Solver, object: &[bool]) -> Result<Models> {
    solver.set_features(&samples.bytes().as_chunks().0.iter().copied().map(colour_features).collect::<Vec<_>>())?;
    let near = cells.near(object.iter().copied(), &FRINGE_STEPS);
    let side =
        |((&object, near), mark): ((&bool, bool), &u8)| (object || !near || mark & OUTSIDE != 0).then_some(object);
    mixture::learn(solver, object.iter().zip(near).zip(&cells.marks).map(side), &PIXEL_VARIANCE_FLOORS)
}
