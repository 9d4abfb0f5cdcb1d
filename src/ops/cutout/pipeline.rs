//! The stages of a cutout in their order, written once for both processors.
//!
//! Stages hand each other 8-bit planes of three kinds:
//! - *pixels*: red, green, blue and the flags of `marks`, over the frame;
//! - *labels*: 255 on the object and 0 off it;
//! - the *layer*: the object's own colour and its alpha, over the frame.

use super::area::{Area, Frame};
use super::coarse::{self, Cells, Solver, Unstroked};
use super::view::{View, octagon_steps};
use super::{Connectivity, Cutout, Selection};
use crate::error::{Error, Result};
use crate::ops::Job;
use crate::raster::Raster;

/// The pixel work of a cutout. Both processors give the same bytes from every method.
pub(super) trait Processor {
    type Plane: Send + 'static;

    fn upload(&self, raster: Raster) -> Result<Self::Plane>;
    fn download(&self, plane: &Self::Plane) -> Result<Raster>;

    /// The frame's pixels, from an input of any kind.
    fn pixels(&self, input: &Self::Plane, marks: Option<&Self::Plane>, frame: &Frame) -> Result<Self::Plane>;
    fn halved(&self, pixels: &Self::Plane) -> Result<Self::Plane>;
    fn solver(&self, cells: &Cells) -> Result<impl Solver>;

    /// Labels for `pixels`, cut afresh along the edge of `rough` labels that were halved `shift` times.
    fn refined(
        &self,
        pixels: &Self::Plane,
        rough: &Self::Plane,
        shift: u32,
        connectivity: Connectivity,
    ) -> Result<Self::Plane>;

    /// The layer whose alpha is `labels`.
    fn layer(&self, pixels: Self::Plane, labels: &Self::Plane) -> Result<Self::Plane>;

    /// The object's alpha over the whole picture: the layer's, and keep strokes beyond the frame.
    fn coverage(
        &self,
        input: &Self::Plane,
        marks: Option<&Self::Plane>,
        layer: &Layer<Self::Plane>,
    ) -> Result<Self::Plane>;

    /// The greatest, or else the least, of each sample and the two that lie `step` to either side.
    fn spread(&self, plane: &Self::Plane, step: [i32; 2], greatest: bool) -> Result<Self::Plane>;

    /// The least area around all that is not 0.
    fn bounds(&self, plane: &Self::Plane) -> Result<Option<Area>>;

    fn composed(&self, scene: Scene<Self::Plane>, view: &View, shown: Area) -> Result<Self::Plane>;
}

pub struct Layer<Plane> {
    pub plane: Plane,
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
        let Selection { rect, connectivity, rounds, .. } = self.selection;
        let frame = Frame::around(rect, self.input);
        let mut pyramid = vec![processor.pixels(input, marks, &frame)?];
        for level in 0..frame.halvings {
            pyramid.push(processor.halved(&pyramid[level])?);
        }
        reach(job, 0.1)?;

        let top = processor.download(&pyramid[frame.halvings])?;
        let cells = Cells::new(&top, frame, connectivity);
        let rough = coarse::cut(&cells, &mut processor.solver(&cells)?, rounds, unstroked, &job.cancel)?;
        let rough = processor.upload(cells.enlarged(&rough, top.shape()))?;
        reach(job, 0.3)?;

        let mut labels = processor.refined(&pyramid[frame.halvings], &rough, 0, connectivity)?;
        for level in (0..frame.halvings).rev() {
            labels = processor.refined(&pyramid[level], &labels, 1, connectivity)?;
            reach(job, 0.3 + 0.3 / (level + 1) as f32)?;
        }
        let pixels = pyramid.swap_remove(0);
        drop(pyramid);
        Ok(Layer { plane: processor.layer(pixels, &labels)?, area: frame.area })
    }

    fn show<P: Processor>(
        &self,
        processor: &P,
        input: &P::Plane,
        marks: Option<&P::Plane>,
        layer: &Layer<P::Plane>,
        job: &mut Job,
    ) -> Result<P::Plane> {
        let mut coverage = processor.coverage(input, marks, layer)?;
        let object = processor.bounds(&coverage)?.ok_or(Error::NothingToCut)?;
        for step in octagon_steps(self.view.grow.abs()) {
            coverage = processor.spread(&coverage, step, self.view.grow > 0)?;
        }
        reach(job, 0.95)?;
        let shown = match self.view.crop {
            true => processor.bounds(&coverage)?.unwrap_or(object),
            false => Area::whole(self.input),
        };
        processor.composed(Scene { input, layer, coverage: &coverage }, &self.view, shown)
    }
}

fn reach(job: &Job, progress: f32) -> Result<()> {
    job.cancel.set_progress(progress);
    job.cancel.check()
}
