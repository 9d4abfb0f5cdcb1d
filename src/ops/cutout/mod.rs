//! The cutout: GrabCut on a small copy of the picture, then the edge and its alpha at full size.
//!
//! `pipeline` orders the stages once for both processors, and `cpu` and `cuda` do their pixel work.
//! `docs/cutout.md` explains the method.

mod area;
mod coarse;
mod cpu;
mod cuda;
mod guide;
mod marks;
mod pipeline;
#[cfg(test)]
mod tests;
mod view;

use std::sync::Arc;

pub use self::area::Area;
pub use self::coarse::pieces;
pub use self::guide::Question;
use self::view::{Show, View};
use super::{GpuRun, Job, Operation, Plan};
use crate::cuda::Gpu;
use crate::error::{Error, Result};
use crate::param::{Choice, Domain, Map, PIXELS, Param, Settings, choices};
use crate::raster::{Raster, Shape};

choices! {
    enum Edge {
        Hard = "hard",
        Soft = "soft",
    }
}

choices! {
    enum Connectivity {
        Four = "4",
        Eight = "8",
    }
}

choices! {
    enum Guide {
        None = "none",
        Model = "model",
    }
}

const RECT: Param = Param::new("rect", "Rectangle", Domain::Region, "A rectangle around the object");
const TRIMAP: Param =
    Param::new("trimap", "Trimap", Domain::File, "A picture: black is background, white is object, the rest is solved");
const KEEP: Param = Param::new("keep", "Keep mask", Domain::File, "A mask, white on what is certainly object");
const REMOVE: Param =
    Param::new("remove", "Remove mask", Domain::File, "A mask, white on what is certainly background");
const HAIR: Param =
    Param::new("hair", "Hair mask", Domain::File, "A mask, white on hair or fur whose soft edge is to be solved");
const STROKES: Param =
    Param::new("strokes", "Strokes", Domain::Strokes, "Keep, remove, hair and erase strokes, in the order drawn");
const GUIDE: Param =
    Param::new("guide", "Recognise objects", Guide::DOMAIN, "Lets a model tell the object from a background like it")
        .default("none");
const MAP: Param = Param::new("map", "Map", Domain::Map, "The model's answer");
const EDGE: Param =
    Param::new("edge", "Edge", Edge::DOMAIN, "A soft edge has real alpha, without the old background's colour")
        .default("soft");
const SHOW: Param = Param::new("show", "Show", Show::DOMAIN, "What the result is a picture of").default("cutout");
const BACKGROUND: Param = Param::new("background", "Background", Domain::Colour, "A colour to lay the cutout over");
const FEATHER: Param =
    Param::new("feather", "Feather", Domain::Real { min: 0.0, max: 250.0 }, "Fades the edge this far to either side")
        .unit(PIXELS)
        .default("0");
const GROW: Param = Param::new(
    "grow",
    "Grow",
    Domain::Whole { min: -250, max: 250 },
    "Moves the edge outwards, or inwards if negative",
)
.unit(PIXELS)
.default("0");
const CROP: Param = Param::new("crop", "Crop to object", Domain::Flag, "Crops the result to the object");
const CONNECTIVITY: Param =
    Param::new("connectivity", "Neighbours", Connectivity::DOMAIN, "How many neighbours a pixel has in the graph")
        .default("8");
const ROUNDS: Param =
    Param::new("rounds", "Rounds", Domain::Whole { min: 1, max: 20 }, "How often the colours are learnt and cut again")
        .default("4");

pub static OPERATION: Operation = Operation {
    name: "cutout",
    title: "Cutout",
    about: "Cut an object out of its background",
    params: &[
        RECT,
        TRIMAP,
        KEEP,
        REMOVE,
        HAIR,
        STROKES,
        GUIDE,
        EDGE,
        SHOW,
        BACKGROUND,
        FEATHER,
        GROW,
        CROP,
        CONNECTIVITY,
        ROUNDS,
        MAP,
    ],
    plan,
};

/// All that decides which pixels are the object's.
#[derive(Clone, PartialEq)]
struct Selection {
    /// Within the picture, and never empty.
    rect: Area,
    /// A grey raster of the picture's size that holds the flags of `marks`.
    marks: Option<Arc<Raster>>,
    map: Option<Arc<Map>>,
    edge: Edge,
    connectivity: Connectivity,
    rounds: usize,
}

#[derive(Clone)]
struct Cutout {
    input: Shape,
    selection: Selection,
    view: View,
}

fn rect_and_marks(settings: &Settings, input: Shape) -> Result<(Area, Option<Raster>)> {
    let drawn = match settings.region(&RECT) {
        Some(region) => Area::clipped(region.in_pixels(input.width, input.height), input).ok_or_else(|| {
            Error::invalid(format!("rect {region} holds no pixel of the {}×{} picture", input.width, input.height))
        })?,
        None if settings.file(&TRIMAP).is_some() => Area::whole(input),
        None => return Err(Error::invalid("rect is missing: give X,Y,W,H around the object, or a trimap")),
    };
    let marks = marks::gather(settings, input)?;
    let rect = match &marks {
        Some(marks) if settings.file(&TRIMAP).is_some() => {
            let possible = Area::around(marks, |mark| mark & marks::OUTSIDE == 0);
            possible.and_then(|possible| possible.shared_with(drawn)).ok_or(Error::NothingToCut)?
        }
        _ => drawn,
    };
    Ok((rect, marks))
}

fn plan(settings: &Settings, input: Shape) -> Result<Box<dyn Plan>> {
    let (rect, marks) = rect_and_marks(settings, input)?;
    let no_map = || Error::invalid("guide must be none here, where there is no model to ask");
    let is_guided = settings.choice::<Guide>(&GUIDE)? == Guide::Model;
    let selection = Selection {
        rect,
        marks: marks.map(Arc::new),
        map: is_guided.then(|| settings.map(&MAP).cloned().ok_or_else(no_map)).transpose()?,
        edge: settings.choice(&EDGE)?,
        connectivity: settings.choice(&CONNECTIVITY)?,
        rounds: settings.required(&ROUNDS, Settings::whole)? as usize,
    };
    let view = View {
        show: settings.choice(&SHOW)?,
        background: settings.colour(&BACKGROUND),
        feather: settings.required(&FEATHER, Settings::real)?,
        grow: settings.required(&GROW, Settings::whole)? as i32,
        crop: settings.flag(&CROP),
    };
    Ok(Box::new(Cutout { input, selection, view }))
}

impl Plan for Cutout {
    fn run_cpu(&self, input: &Raster, job: &mut Job) -> Result<Raster> {
        let processor = cpu::Cpu { cancel: job.cancel.clone(), simd: job.simd };
        self.run(&processor, input, self.selection.marks.as_deref(), job)
    }

    fn prepare_gpu(&self, gpu: &Gpu) -> Result<GpuRun> {
        let (cutout, processor) = (self.clone(), cuda::Cuda::new(gpu)?);
        let marks = self.selection.marks.as_deref().map(|marks| gpu.upload(marks)).transpose()?;
        Ok(Box::new(move |input, job| cutout.run(&processor, input, marks.as_ref(), job)))
    }

    fn core_seconds(&self) -> f64 {
        0.06 + 10e-9 * self.input.pixels() as f64 + 80e-9 * self.selection.rect.size().powi(2)
    }
}
