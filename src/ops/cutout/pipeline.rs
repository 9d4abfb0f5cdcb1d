//! The stages of a cutout in their order, written once for both processors.
//!
//! Stages hand each other 8-bit planes of three kinds:
//! - *pixels*: red, green, blue and the flags of `marks`, over the frame;
//! - *labels*: 255 on the object and 0 off it;
//! - the *layer*: the object's own colour and its alpha, over the frame.

use super::coarse::{self, Cells, Cut, ModelPrior, Models, Solver, Unstroked};
use super::frame::Frame;
use super::key;
use super::view::{View, coverage_shape, halving_steps, octagon_steps};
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

/// A shadow fades over this share of the object's size to either side, and falls half as far below it.
const SHADOW_SHARE: f64 = 0.06;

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
        pulls: Option<Pulls<Self::Plane>>,
        connectivity: Connectivity,
    ) -> Result<Self::Plane>;

    fn with_wisps(&self, labels: Self::Plane, wisps: &Wisps<Self::Plane>) -> Result<Self::Plane>;

    /// Where there is hair, marks in `nearby` just the pixels that the key is not sure of. Under every mark that is
    /// left, `labels` become a first guess at alpha.
    fn draw_trimap(
        &self,
        labels: &mut Self::Plane,
        nearby: &mut Self::Plane,
        outline: &Outline<Self::Plane>,
    ) -> Result<()>;

    /// The layer whose alpha is `labels`.
    fn hard_layer(&self, pixels: Self::Plane, labels: &Self::Plane) -> Result<Self::Plane>;

    /// The layer with alpha solved under hair marks and where `nearby` is mixed, from the sure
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

    /// By one of the view's blurs.
    fn blurred(&self, plane: &Self::Plane, blur: &Blur) -> Result<Self::Plane>;

    /// The input in colour, with an alpha that keeps the object out of a blur.
    fn without_object(&self, input: &Self::Plane, coverage: &Self::Plane) -> Result<Self::Plane>;

    /// The least area around all that is not 0.
    fn bounds(&self, plane: &Self::Plane) -> Result<Option<Area>>;

    fn composed(&self, scene: Scene<Self::Plane>, view: &View, shown: Area) -> Result<Self::Plane>;
}

/// What `Morphology::Boundary` leaves where labels differ.
pub const MIXED: u8 = 128;
/// The trimap adds up to this much to `MIXED`, for how far alpha is held to its first guess.
pub const HOLD_STEPS: u8 = 64;

#[inline(always)]
pub fn is_mixed(nearby: u8) -> bool {
    (MIXED..=MIXED + HOLD_STEPS).contains(&nearby)
}

/// How far colour may move alpha from its first guess, from 0 to 1.
#[inline(always)]
pub fn freedom(nearby: u8) -> f32 {
    if is_mixed(nearby) { f32::from(MIXED + HOLD_STEPS - nearby) / f32::from(HOLD_STEPS) } else { 1.0 }
}

#[derive(Clone, Copy)]
pub enum Morphology {
    Erode,
    Dilate,
    Boundary,
    /// By 1, 2, 1. A sample stands in for its neighbour beyond the border.
    Mean,
}

/// From `key::pulls`, and a pixel's width and height in its cells.
pub struct Pulls<'a, Plane> {
    pub plane: &'a Plane,
    pub scale: [f32; 2],
}

/// What the outline's first guess at alpha is made from.
pub struct Outline<'a, Plane> {
    pub pixels: &'a Plane,
    /// The labels blurred, and the gain about their middle that makes a smooth, crisp edge of them.
    pub blurred: &'a Plane,
    pub steepness: f32,
    /// From `key::find`, and a pixel's width and height in its blocks.
    pub keys: Option<&'a Plane>,
    pub key_scale: [f32; 2],
    /// Where the key does not hold, these hold alpha to the smooth edge. See `Pull::hold`.
    pub pulls: Option<Pulls<'a, Plane>>,
    pub least_hold: f32,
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
    pub doubt: Option<&'static str>,
}

/// What the result is painted from.
pub struct Scene<'a, Plane> {
    pub input: &'a Plane,
    pub layer: &'a Layer<Plane>,
    pub coverage: &'a Plane,
    /// In colour, and of the input's size and depth.
    pub behind: Option<&'a Plane>,
    /// The coverage blurred, and how many rows lower it falls.
    pub shadow: Option<(&'a Plane, i32)>,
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
        behind: Option<&P::Plane>,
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
            job.doubt = layer.doubt;
            self.show(processor, input, marks, behind, layer, job)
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
        let Selection { rect, connectivity, edge, .. } = self.selection;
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
        let model_prior = self.selection.prior.as_ref().map(|prior| ModelPrior::new(prior, &cells, self.input));
        let Cut { labels: cell_labels, is_corrected, models, doubt } = coarse::cut(
            &cells,
            &samples,
            model_prior.as_ref(),
            processor.solver(&cells)?,
            &self.selection,
            unstroked,
            &job.cancel,
        )?;
        let rough = processor.upload(cells.enlarged(&cell_labels, top.shape()))?;
        report_progress(job, 0.2)?;

        let hair = (edge == Edge::Soft || model_prior.is_some()).then(|| key::find(&samples, &cell_labels)).flatten();
        let pulls = model_prior
            .map(|prior| key::pulls(&samples, &cell_labels, &cells.marks, &is_corrected, &prior.logits, hair.as_ref()));
        let pulls = pulls.map(|pulls| processor.upload(pulls)).transpose()?;
        let pulls_at = |level: usize| pulls.as_ref().map(|plane| Pulls { plane, scale: frame.in_cells(1 << level) });
        let mut labels =
            processor.refined(&pyramid[frame.halvings], &rough, 0, pulls_at(frame.halvings), connectivity)?;
        for level in (0..frame.halvings).rev() {
            labels = processor.refined(&pyramid[level], &labels, 1, pulls_at(level), connectivity)?;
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
        // Beside an outline that the model has found, what passes for a wisp is mostly shadow.
        if self.selection.prior.is_none() {
            labels = processor.with_wisps(labels, &wisps)?;
        }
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
                let mut nearby = morph(processor, &labels, radius, Morphology::Boundary)?;
                let keys = hair.map(|hair| processor.upload(hair.keys)).transpose()?;
                let smoothing = radius / 2 + 1;
                let outline = Outline {
                    pixels: &pixels,
                    blurred: &morph(processor, &labels, smoothing, Morphology::Mean)?,
                    steepness: (smoothing + 1) as f32 / 2.0,
                    keys: keys.as_ref(),
                    key_scale: frame.in_cells(1).map(|side| side / key::BLOCK as f32),
                    pulls: pulls_at(0),
                    // The narrowest band has no room for fur.
                    least_hold: least as f32 / radius as f32,
                };
                processor.draw_trimap(&mut labels, &mut nearby, &outline)?;
                processor.soft_layer(
                    pixels,
                    labels,
                    &nearby,
                    (rect.size() * REACH_SHARE) as i32 + 4 * radius,
                    fine_alpha.as_mut(),
                )?
            }
        };
        Ok(Layer { plane, fine_alpha, area: frame.area, doubt })
    }

    fn show<P: Processor>(
        &self,
        processor: &P,
        input: &P::Plane,
        marks: Option<&P::Plane>,
        behind: Option<&P::Plane>,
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
            coverage = processor.blurred(&coverage, &blur)?;
        }
        let blurred = self
            .view
            .background_blur(self.input)
            .map(|blur| processor.blurred(&processor.without_object(input, &coverage)?, &blur))
            .transpose()?;
        let reach = ((SHADOW_SHARE * object.size()) as i32).max(1);
        let shadow =
            (self.view.shadow > 0).then(|| morph(processor, &coverage, reach, Morphology::Mean)).transpose()?;
        let drop = reach / 2;
        report_progress(job, 0.95)?;
        let mut shown = Area::whole(self.input);
        if self.view.crop {
            let shaded = shadow.as_ref().map(|shadow| processor.bounds(shadow)).transpose()?.flatten();
            let shaded = shaded
                .and_then(|area| Area { top: area.top + drop, bottom: area.bottom + drop, ..area }.intersection(shown));
            shown = shaded.into_iter().fold(processor.bounds(&coverage)?.unwrap_or(object), Area::union);
        }
        let shadow = shadow.as_ref().map(|shadow| (shadow, drop));
        let scene = Scene { input, layer, coverage: &coverage, behind: blurred.as_ref().or(behind), shadow };
        processor.composed(scene, &self.view, shown)
    }
}

/// Combines each sample with all those within `radius`, which is at least 1.
fn morph<P: Processor>(processor: &P, plane: &P::Plane, radius: i32, what: Morphology) -> Result<P::Plane> {
    let steps = if let Morphology::Mean = what { halving_steps(radius) } else { octagon_steps(radius) };
    let first = processor.morph(plane, steps[0], what)?;
    steps[1..].iter().try_fold(first, |plane, &step| processor.morph(&plane, step, what))
}

fn report_progress(job: &Job, progress: f32) -> Result<()> {
    job.cancel.set_progress(progress);
    job.cancel.check()
}
