//! GrabCut on the coarse grid: first from the rectangle alone, then corrected by the strokes.

mod cells;
mod mixture;
mod model_prior;
mod rectangle;
mod rounds;
mod strokes;
mod subject;
mod tidy;

pub use cells::{Cells, DIRECTIONS, Features, NAT, colour_features};
pub use mixture::{Gaussian, Models, Moments, Split};
pub use model_prior::ModelPrior;

pub use rounds::STRONGEST_EVIDENCE;
pub use subject::saliency;

use self::subject::{Barriers, seeded_pieces};
use super::frame::Frame;
use super::marks::{INSIDE, KEEP, OUTSIDE, REMOVE, certainty, has_trimap};
use super::{Connectivity, Selection};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::raster::Raster;

/// The label of background that was object until a stroke took it away.
pub const REMOVED: u8 = 1;
/// The fringe around the object is as many cells wide as these add up to.
const FRINGE_STEPS: [usize; 3] = [1, 2, 5];
/// Single pixels are grainier than cells, and have no texture.
const PIXEL_VARIANCE_FLOORS: [f64; 3] = [12.0; 3];

/// An object is cut off when it covers one in so many of the cells along the inside of the rectangle.
const CUT_OFF_PARTS: usize = 8;

const UNSURE_SUBJECT: &str = "it is not clear what the subject is";
const FAINT_OBJECT: &str = "the object hardly stands out from its background";
const CUT_OFF: &str = "the object seems to run on past the rectangle";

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
    finds_subject: bool,
    marks: Vec<u8>,
    model_prior: Option<Vec<i32>>,
}

/// The cut that the rectangle and the trimap give without any stroke.
pub struct Unstroked {
    made_for: Premises,
    prior: Vec<i32>,
    object: Vec<bool>,
    doubt: Option<&'static str>,
}

pub struct Cut {
    /// For each cell: 255 on the object, and else 0 or `REMOVED`.
    pub labels: Vec<u8>,
    /// For each cell, whether strokes have changed its side.
    pub is_corrected: Vec<bool>,
    /// For single pixels.
    pub models: Models,
    pub doubt: Option<&'static str>,
}

impl Unstroked {
    fn new(cells: &Cells, made_for: Premises, solver: &mut impl Solver, cancel: &Cancel) -> Result<Self> {
        let Premises { ref marks, ref model_prior, rounds, finds_subject, .. } = made_for;
        let nothing = vec![0; cells.count()];
        let task =
            rounds::Task { cells, marks, prior: &nothing, guidance: None, has_model_prior: false, rounds, cancel };
        if let Some(model_prior) = model_prior {
            let side = |(&mark, &unary): (&u8, &i32)| certainty(mark).or(Some(unary > 0));
            let task = rounds::Task { guidance: Some(model_prior), has_model_prior: true, ..task };
            let object = task.solve(solver, marks.iter().zip(model_prior).map(side).collect())?;
            return Ok(Self { made_for, prior: nothing, object, doubt: None });
        }
        let barriers = Barriers::new(cells);
        let seeds = barriers.seeds(marks);
        if !finds_subject {
            let surroundings = rectangle::surroundings(cells);
            let prior = rectangle::of_rectangle(cells, &surroundings);
            let sides = surroundings.iter().map(|around| Some(!around)).collect();
            let object = rounds::Task { prior: &prior, ..task }.solve(solver, sides)?;
            if has_trimap(marks) || !barriers.has_missed(&object, &seeds) {
                let doubt = barriers.is_faint(&object).then_some(FAINT_OBJECT);
                return Ok(Self { made_for, prior, object, doubt });
            }
        }
        let prior = barriers.prior(&seeds);
        // With guidance of any kind, the cut is not made to grow to the rectangle's sides.
        let task = rounds::Task { prior: &prior, guidance: Some(&nothing), ..task };
        let object = seeded_pieces(task.solve(solver, seeds.iter().copied().map(Some).collect())?, &seeds, cells.width);
        // To overrule a rectangle is always a guess.
        let doubt = (!finds_subject || !barriers.is_clear(&object)).then_some(UNSURE_SUBJECT);
        Ok(Self { made_for, prior, object, doubt })
    }
}

/// `samples` has a pixel from each cell. `known` is reused if it fits, and replaced if not.
pub(super) fn cut(
    cells: &Cells,
    samples: &Raster,
    model_prior: Option<&ModelPrior>,
    mut solver: impl Solver,
    &Selection { rounds, finds_subject, .. }: &Selection,
    known: &mut Option<Unstroked>,
    cancel: &Cancel,
) -> Result<Cut> {
    // With no rectangle, keep strokes say which object is meant.
    let counted = INSIDE | OUTSIDE | if finds_subject { KEEP } else { 0 };
    let marks: Vec<u8> = cells.marks.iter().map(|mark| mark & counted).collect();
    let model_doubt = model_prior.is_some_and(|prior| prior.is_doubtful).then_some(UNSURE_SUBJECT);
    let (model_prior, stroked_prior) =
        model_prior.map(|model_prior| (model_prior.unstroked.clone(), &model_prior.stroked[..])).unzip();
    let made_for =
        Premises { frame: cells.frame, connectivity: cells.connectivity, rounds, finds_subject, marks, model_prior };
    let unstroked = match known.take().filter(|known| known.made_for == made_for) {
        Some(unstroked) => unstroked,
        None => Unstroked::new(cells, made_for, &mut solver, cancel)?,
    };
    let unstroked = known.insert(unstroked);
    let before = &unstroked.object;
    let after = strokes::corrected(cells, &mut solver, unstroked, stroked_prior, rounds, cancel)?;
    // The colours learnt without strokes serve where they can, so that a stroke changes no distant wisp.
    let models = pixel_models(cells, samples, &mut solver, if before.contains(&true) { before } else { &after })?;
    let label = |(&before, &after)| if after { 255 } else { REMOVED * u8::from(before) };
    // Whoever has drawn a stroke or a trimap has seen the picture.
    let is_unseen = cells.marks.iter().all(|mark| mark & (KEEP | REMOVE | INSIDE) == 0);
    let doubt = model_doubt.or(unstroked.doubt).or(is_cut_off(cells, &after).then_some(CUT_OFF)).filter(|_| is_unseen);
    let is_corrected = before.iter().zip(&after).map(|(before, after)| before != after).collect();
    Ok(Cut { labels: before.iter().zip(&after).map(label).collect(), is_corrected, models, doubt })
}

fn is_cut_off(cells: &Cells, object: &[bool]) -> bool {
    let is_outside = |cell: usize| cells.marks[cell] & OUTSIDE != 0;
    let near_outside = cells.near((0..cells.count()).map(is_outside), &[1]);
    let rim = (0..cells.count()).filter(|&cell| near_outside[cell] && !is_outside(cell));
    CUT_OFF_PARTS * rim.clone().filter(|&cell| object[cell]).count() > rim.count()
}

/// The background is learnt away from the object, whose stray hairs would otherwise be part of it.
fn pixel_models(cells: &Cells, samples: &Raster, solver: &mut impl Solver, object: &[bool]) -> Result<Models> {
    solver.set_features(&samples.bytes().as_chunks().0.iter().copied().map(colour_features).collect::<Vec<_>>())?;
    let near = cells.near(object.iter().copied(), &FRINGE_STEPS);
    let side =
        |((&object, near), mark): ((&bool, bool), &u8)| (object || !near || mark & OUTSIDE != 0).then_some(object);
    mixture::learn(solver, object.iter().zip(near).zip(&cells.marks).map(side), &PIXEL_VARIANCE_FLOORS)
}
