//! The stages of a cutout in their order, written once for both processors.
//!
//! Stages hand each other 8-bit planes of three kinds:
//! - *pixels*: red, green, blue and the flags of `marks`, over the frame;
//! - *labels*: 255 on the object and 0 off it;
//! - the *layer*: the object's own colour and its alpha, over the frame.

use super::coarse::{self, Cells, ModelPrior, Models, Solver, Unstroked};
use super::frame::Frame;
use super::view::{View, coverage_shape, octagon_steps};
use super::{Connectivity, Cutout, Edge, Selection};
use crate::error::{Error, Result};
use crate::ops::Job;
use crate::ops::blur::Blur;
use crate::raster::Area;
use crate::raster::{Depth, Raster};

/// How far to either side of the edge alpha is solved: a share of the rectangle's size, within bounds.
const BAND_SHARE: f64 = 1.0 / 300.0;
const BAND_RADII: [i32; 2] = [4, 16];
/// The model also finds outlines between like colours, which a wide band would only smear.
const GUIDED_BAND_RADII: [i32; 2] = [2, 16];
/// How far sure colours are looked for, as a share of the rectangle's size.
const REACH_SHARE: f64 = 0.4;
/// Wisps stand out from the mean of a block that is wider than a cell, and at least 8 pixels.
const FINEST_MEANS_LEVEL: usize = 3;

/// The pixel work of a cutout. Both processors give the same bytes from every method.
pub(super) trait Processor {
    type Plane: Send + 'static;

    fn upload(&self, raster: Raster) -> Result<Self::Plane>;
    fn download(&self, plane: &Self::Plane) -> Result<Raster>;

    /// The frame's pixels, from an input of any kind.
    fn pixels(&self, input: &Self::Plane, marks: Option<&Self::Plane>, frame: &Frame) -> Result<Self::Plane>;
    fn halved(&self, pixels: &Self::Plane) -> Result<Self::Plane>;
    /// The pixel in the middle of each cell of a grid this wide and high.
    fn sampled(&self, pixels: &Self::Plane, cells: [usize; 2]) -> Result<Self::Plane>;
    fn solver(&self, cells: &Cells) -> Result<impl Solver>;

    /// Labels for `pixels`, cut afresh along the edge of `rough` labels that were halved `shift` times.
    fn refined(
        &self,
        pixels: &Self::Plane,
        rough: &Self::Plane,
        shift: u32,
        connectivity: Connectivity,
    ) -> Result<Self::Plane>;

    fn with_wisps(&self, labels: Self::Plane, wisps: &Wisps<Self::Plane>) -> Result<Self::Plane>;

    /// The layer whose alpha is `labels`.
    fn hard_layer(&self, pixels: Self::Plane, labels: &Self::Plane) -> Result<Self::Plane>;

    /// The layer with alpha solved under hair marks and where `nearby` is `MIXED`, from the sure
    /// colours within `reach`. It also fills `fine_alpha`, if there is one.
    fn soft_layer(
        &self,
        pixels: Self::Plane,
        labels: Self::Plane,
        nearby: &Self::Plane,
        reach: i32,
        fine_alpha: Option<&mut Self::Plane>,
    ) -> Result<Self::Plane>;

    /// A 16-bit plane of zeros, of the size of `pixels`.
    fn blank_fine_alpha(&self, pixels: &Self::Plane) -> Result<Self::Plane>;

    /// The object's alpha over the whole picture: the layer's, and keep strokes beyond the frame.
    fn coverage(
        &self,
        input: &Self::Plane,
        marks: Option<&Self::Plane>,
        layer: &Layer<Self::Plane>,
    ) -> Result<Self::Plane>;

    /// Combines each sample with the two that lie `step` to either side.
    fn morph(&self, plane: &Self::Plane, step: [i32; 2], what: Morphology) -> Result<Self::Plane>;

    fn feathered(&self, coverage: &Self::Plane, blur: &Blur) -> Result<Self::Plane>;

    /// The least area around all that is not 0.
    fn bounds(&self, plane: &Self::Plane) -> Result<Option<Area>>;

    fn composed(&self, scene: Scene<Self::Plane>, view: &View, shown: Area) -> Result<Self::Plane>;
}

/// What `Morphology::Boundary` leaves where labels differ.
pub const MIXED: u8 = 128;

#[derive(Clone, Copy)]
pub enum Morphology {
    Erode,
    Dilate,
    Boundary,
}

/// A wisp is a run of pixels that stand out from the mean around them, have the object's colours
/// and hang from it. Each shift is how often that plane has been halved.
pub struct Wisps<'a, Plane> {
    pub pixels: &'a Plane,
    pub means: &'a Plane,
    pub means_shift: u32,
    pub rough: &'a Plane,
    pub rough_shift: u32,
    pub models: &'a Models,
    pub least_pixels: u32,
}

pub struct Layer<Plane> {
    pub plane: Plane,
    /// For a picture of more than 8 bits: alpha in 16 where it was solved, and 0 elsewhere.
    pub fine_alpha: Option<Plane>,
    pub area: Area,
}

/// What the result is painted from.
pub struct Scene<'a, Plane> {
    pub input: &'a Plane,
    pub layer: &'a Layer<Plane>,
    pub coverage: &'a Plane,
}

/// Kept between runs on one input: another view needs only the layer, and another stroke starts
/// from the cut without strokes.
struct Memo<Plane> {
    unstroked: Option<Unstroked>,
    layer: Option<(Selection, Layer<Plane>)>,
}

impl Cutout {
    pub(super) fn run<P: Processor>(
        &self,
        processor: &P,
        input: &P::Plane,
        marks: Option<&P::Plane>,
        job: &mut Job,
    ) -> Result<P::Plane> {
        let known = job.memo.take().and_then(|memo| memo.downcast::<Memo<P::Plane>>().ok());
        let mut memo = known.unwrap_or_else(|| Box::new(Memo { unstroked: None, layer: None }));
        let layer = match memo.layer.take().filter(|(selection, _)| *selection == self.selection) {
            Some((_, layer)) => Ok(layer),
            None => self.select(processor, input, marks, &mut memo.unstroked, job),
        };
        let result = layer.and_then(|layer| {
            let (_, layer) = memo.layer.insert((self.selection.clone(), layer));
            self.show(processor, input, marks, layer, job)
        });
        job.memo = Some(memo);
        result
    }

    fn select<P: Processor>(
        &self,
        processor: &P,
        input: &P::Plane,
        marks: Option<&P::Plane>,
        unstroked: &mut Option<Unstroked>,
        job: &Job,
    ) -> Result<Layer<P::Plane>> {
        let Selection { rect, connectivity, rounds, edge, .. } = self.selection;
        let frame = Frame::around(rect, self.input);
        let mut pyramid = vec![processor.pixels(input, marks, &frame)?];
        let means_level = (frame.halvings + 1).max(FINEST_MEANS_LEVEL);
        for level in 0..means_level {
            pyramid.push(processor.halved(&pyramid[level])?);
        }
        report_progress(job, 0.1)?;

        let top = processor.download(&pyramid[frame.halvings])?;
        let samples = processor.download(&processor.sampled(&pyramid[0], frame.cells)?)?;
        let cells = Cells::new(&top, frame, connectivity);
        let model_prior = self.selection.prior.as_ref().map(|prior| ModelPrior::new(prior, &frame, self.input));
        let (rough, models) =
            coarse::cut(&cells, &samples, model_prior, processor.solver(&cells)?, rounds, unstroked, &job.cancel)?;
        let rough = processor.upload(cells.enlarged(&rough, top.shape()))?;
        report_progress(job, 0.2)?;

        let mut labels = processor.refined(&pyramid[frame.halvings], &rough, 0, connectivity)?;
        for level in (0..frame.halvings).rev() {
            labels = processor.refined(&pyramid[level], &labels, 1, connectivity)?;
            report_progress(job, 0.2 + 0.15 / (level + 1) as f32)?;
        }
        let wisps = Wisps {
            pixels: &pyramid[0],
            means: &pyramid[means_level],
            means_shift: means_level as u32,
            rough: &rough,
            rough_shift: frame.halvings as u32,
            models: &models,
            least_pixels: 1 << means_level,
        };
        let labels = processor.with_wisps(labels, &wisps)?;
        report_progress(job, 0.45)?;

        let pixels = pyramid.swap_remove(0);
        drop(pyramid);
        let is_deep = edge == Edge::Soft && coverage_shape(self.input).depth == Depth::U16;
        let mut fine_alpha = is_deep.then(|| processor.blank_fine_alpha(&pixels)).transpose()?;
        let plane = match edge {
            Edge::Hard => processor.hard_layer(pixels, &labels)?,
            Edge::Soft => {
                let [least, most] = if self.selection.prior.is_some() { GUIDED_BAND_RADII } else { BAND_RADII };
                let radius = ((rect.size() * BAND_SHARE) as i32).clamp(least, most);
                let nearby = morph(processor, &labels, radius, Morphology::Boundary)?;
                processor.soft_layer(
                    pixels,
                    labels,
                    &nearby,
                    (rect.size() * REACH_SHARE) as i32 + 4 * radius,
                    fine_alpha.as_mut(),
                )?
            }
        };
        Ok(Layer { plane, fine_alpha, area: frame.area })
    }

    fn show<P: Processor>(
        &self,
        processor: &P,
        input: &P::Plane,
        marks: Option<&P::Plane>,
        layer: &Layer<P::Plane>,
        job: &Job,
    ) -> Result<P::Plane> {
        let mut coverage = processor.coverage(input, marks, layer)?;
        let object = processor.bounds(&coverage)?.ok_or(Error::NothingToCut)?;
        if self.view.grow != 0 {
            let what = if self.view.grow > 0 { Morphology::Dilate } else { Morphology::Erode };
            coverage = morph(processor, &coverage, self.view.grow.abs(), what)?;
        }
        if let Some(blur) = self.view.feathering(self.input) {
            coverage = processor.feathered(&coverage, &blur)?;
        }
        report_progress(job, 0.95)?;
        let shown = match self.view.crop {
            true => processor.bounds(&coverage)?.unwrap_or(object),
            false => Area::whole(self.input),
        };
        processor.composed(Scene { input, layer, coverage: &coverage }, &self.view, shown)
    }
}

/// Combines each sample with all those within `radius`, which is at least 1.
fn morph<P: Processor>(processor: &P, plane: &P::Plane, radius: i32, what: Morphology) -> Result<P::Plane> {
    let steps = octagon_steps(radius);
    let first = processor.morph(plane, steps[0], what)?;
    steps[1..].iter().try_fold(first, |plane, &step| processor.morph(&plane, step, what))
}

fn report_progress(job: &Job, progress: f32) -> Result<()> {
    job.cancel.set_progress(progress);
    job.cancel.check()
}
