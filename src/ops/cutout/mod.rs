//! The cutout: GrabCut on a small copy of the picture, then the edge and its alpha at full size.
//!
//! `pipeline` orders the stages once for both processors, and `cpu` and `gpu` do their pixel work.
//! `docs/cutout.md` explains the method.

mod coarse;
mod cpu;
mod frame;
mod gpu;
mod key;

mod marks;
mod mask_file;
mod pipeline;
#[cfg(test)]
mod tests;
mod view;

use std::sync::Arc;

pub use self::coarse::saliency;
use self::view::{Background, Show, View};
use super::resize::covering;
use super::{Drafting, GpuRun, Group, Guidance, Job, Operation, Plan, Prior, Prompt, Registered, Step};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::imgproc::gaussian::SIGMAS;
use crate::param::{Choice, Domain, PIXELS, Param, Settings, Value, choices};
use crate::raster::{Area, Channels, Raster, Shape, ensure_memory};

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

const RECT: Param =
    Param::new("rect", "Rectangle", Domain::Region, "A rectangle around the object, or auto to find the subject")
        .or_word("auto")
        .of_picture();
const TRIMAP: Param =
    Param::new("trimap", "Trimap", Domain::File, "A picture: black is background, white is object, the rest is solved")
        .of_picture()
        .advanced();
const KEEP: Param =
    Param::new("keep", "Keep mask", Domain::File, "A mask, white on what is certainly object").of_picture().advanced();
const REMOVE: Param =
    Param::new("remove", "Remove mask", Domain::File, "A mask, white on what is certainly background")
        .of_picture()
        .advanced();
const HAIR: Param =
    Param::new("hair", "Hair mask", Domain::File, "A mask, white on hair or fur whose soft edge is to be solved")
        .of_picture()
        .advanced();
const STROKES: Param =
    Param::new("strokes", "Strokes", Domain::Strokes, "Keep, remove, hair and erase strokes, in the order drawn")
        .of_picture();
const GUIDE: Param =
    Param::new("guide", "Recognise objects", Guide::DOMAIN, "Lets a model tell the object from a background like it")
        .default("none");

const EDGE: Param =
    Param::new("edge", "Edge", Edge::DOMAIN, "A soft edge has real alpha, without the old background's colour")
        .default("soft");
const SHOW: Param = Param::new("show", "Show", Show::DOMAIN, "What the result is a picture of")
    .default("cutout")
    .previews(&["tint", "outline"]);
const BACKGROUND: Param = Param::new("background", "Background", Domain::Colour, "A colour to lay the cutout over");
const BACKGROUND_BLUR: Param =
    Param::new("background-blur", "Blur behind", SIGMAS, "Keeps the photo's own background, blurred by this sigma")
        .unit(PIXELS)
        .excludes(&[BACKGROUND.name]);
const BACKGROUND_IMAGE: Param = Param::new(
    "background-image",
    "Picture behind",
    Domain::File,
    "A picture to lay the cutout over, scaled to cover the frame",
)
.in_colour()
.excludes(&[BACKGROUND.name, BACKGROUND_BLUR.name]);
const SHADOW: Param =
    Param::new("shadow", "Shadow", Domain::Real { min: 0.0, max: 1.0 }, "How dark a soft shadow under the object is")
        .default("0");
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
        .default("8")
        .advanced();
const ROUNDS: Param =
    Param::new("rounds", "Rounds", Domain::Whole { min: 1, max: 20 }, "How often the colours are learnt and cut again")
        .default("4")
        .advanced();

const PARAMS: &[Param] = &[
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
    BACKGROUND_BLUR,
    BACKGROUND_IMAGE,
    SHADOW,
    FEATHER,
    GROW,
    CROP,
    CONNECTIVITY,
    ROUNDS,
];

pub static OPERATION: Operation = Operation {
    output: |settings, input| Ok(view(settings)?.shape(input, Area::whole(input))),
    size_varies: |settings| settings.flag(&CROP),
    is_ready: |settings| settings.get(RECT.name).is_some() || settings.file(&TRIMAP).is_some(),
    draft,
    adds_transparency: |_| true,
    guidance: Some(Guidance { switch: GUIDE.name, prompt }),
    ..Operation::new("cutout", "Cutout", "Cut an object out of its background", Group::Objects, PARAMS, plan)
};

inventory::submit!(Registered(&OPERATION));

/// About what the CPU's planes and lists take at their peak, besides the input and the result.
const WORKING_BYTES_A_PIXEL: usize = 10;

/// Around the subject that the model has found, this share of its size is left for hair.
const SUBJECT_MARGIN: f64 = 0.12;

/// All that decides which pixels are the object's.
#[derive(Clone, PartialEq)]
struct Selection {
    /// Within the picture, and never empty.
    rect: Area,
    /// Whether the user left it to Diptych to say where the object is.
    finds_subject: bool,
    /// A grey raster of the picture's size that holds the flags of `marks`.
    marks: Option<Arc<Raster>>,
    prior: Option<Arc<Prior>>,
    edge: Edge,
    connectivity: Connectivity,
    rounds: usize,
}

#[derive(Clone)]
struct Cutout {
    input: Shape,
    selection: Selection,
    view: View,
    /// For `Background::Picture`: RGB, and of the input's size and depth.
    behind: Option<Arc<Raster>>,
}

fn finds_subject(settings: &Settings) -> bool {
    matches!(settings.get(RECT.name), Some(Value::Choice(_)))
}

fn rect_and_marks(step @ Step { settings, .. }: &Step, input: Shape) -> Result<(Area, Option<Raster>)> {
    let drawn = match settings.region(&RECT) {
        Some(region) => region.in_pixels(input.width, input.height).clipped_to(input).ok_or_else(|| {
            Error::invalid(format!("rect {region} holds no pixel of the {}×{} picture", input.width, input.height))
        })?,
        None if finds_subject(settings) || settings.file(&TRIMAP).is_some() => Area::whole(input),
        None => return Err(Error::invalid("rect is missing: give X,Y,W,H around the object, or auto, or a trimap")),
    };
    let marks = marks::gather(step, input)?;
    let rect = match &marks {
        Some(marks) if settings.file(&TRIMAP).is_some() => {
            let possible = Area::around(marks, |mark: u8| mark & marks::OUTSIDE == 0);
            possible.and_then(|possible| possible.intersection(drawn)).ok_or(Error::NothingToCut)?
        }
        _ => drawn,
    };
    Ok((rect, marks))
}

fn view(settings: &Settings) -> Result<View> {
    let show = settings.choice(&SHOW)?;
    let background =
        match (settings.colour(&BACKGROUND), settings.real(&BACKGROUND_BLUR), settings.file(&BACKGROUND_IMAGE)) {
            (None, None, None) => Background::Clear,
            (Some(colour), None, None) => Background::Colour(colour),
            (None, Some(sigma), None) => Background::Blurred(sigma),
            (None, None, Some(_)) => Background::Picture,
            _ => return Err(Error::invalid("give only one of background, background-blur and background-image")),
        };
    let shadow = (settings.required(&SHADOW, Settings::real)? * 255.0).round() as u32;
    Ok(View {
        show,
        background: if show == Show::Cutout { background } else { Background::Clear },
        shadow: if show == Show::Cutout { shadow } else { 0 },
        feather: settings.required(&FEATHER, Settings::real)?,
        grow: settings.required(&GROW, Settings::whole)? as i32,
        crop: settings.flag(&CROP),
    })
}

fn plan(step @ Step { settings, .. }: &Step, input: Shape) -> Result<Box<dyn Plan>> {
    let (rect, marks) = rect_and_marks(step, input)?;
    let no_prior = || Error::invalid("guide must be none here, where there is no model to ask");
    let prior = step.wants_prior().then(|| step.prior.clone().ok_or_else(no_prior)).transpose()?;
    let found = prior.as_ref().filter(|_| finds_subject(settings)).and_then(|prior| around_subject(prior, input));
    let selection = Selection {
        rect: found.and_then(|found| found.intersection(rect)).unwrap_or(rect),
        finds_subject: finds_subject(settings),
        marks: marks.map(Arc::new),
        prior,
        edge: settings.choice(&EDGE)?,
        connectivity: settings.choice(&CONNECTIVITY)?,
        rounds: settings.required(&ROUNDS, Settings::whole)? as usize,
    };
    let view = view(settings)?;
    let behind = step.file(&BACKGROUND_IMAGE)?.filter(|_| view.background == Background::Picture);
    let behind =
        behind.map(|picture| covering(&picture.converted(Channels::Rgb, input.depth), input.size())).transpose()?;
    Ok(Box::new(Cutout { input, selection, view, behind: behind.map(Arc::new) }))
}

fn around_subject(prior: &Prior, input: Shape) -> Option<Area> {
    let [left, top, right, bottom] = prior.bounds()?.map(f64::from);
    let [width, height] = input.size().map(|side| side as f64);
    let margin = SUBJECT_MARGIN * ((right - left) * width * (bottom - top) * height).sqrt() + 1.0;
    let [left, top] = [left * width, top * height].map(|edge| (edge - margin) as i32);
    let [right, bottom] = [right * width, bottom * height].map(|edge| (edge + margin) as i32);
    Some(Area { left, top, right, bottom })
}

/// Only keep and remove marks go into it, for no other changes the model's answer.
fn prompt(step: &Step, input: Shape) -> Result<Prompt> {
    let (rect, mut marks) = rect_and_marks(step, input)?;
    if let Some(marks) = &mut marks {
        marks.bytes_mut().iter_mut().for_each(|mark| *mark &= marks::KEEP | marks::REMOVE);
    }
    Ok(Prompt {
        rect,
        finds_subject: finds_subject(&step.settings),
        marks: marks.filter(|marks| Area::around(marks, |mark: u8| mark != 0).is_some()),
    })
}

fn draft(settings: &Settings, Drafting { input, input_factor, .. }: Drafting) -> Result<Settings> {
    let mut drafted = settings.scaled(input_factor);
    if let Some(strokes) = settings.strokes(&STROKES) {
        let in_fractions = strokes.iter().map(|stroke| stroke.in_fractions(input.size())).collect();
        drafted.set(STROKES.name, Some(Value::Strokes(in_fractions)))?;
    }
    // Solving alpha nearly doubles a cutout's time, and a draft is too coarse to show it.
    drafted.set(EDGE.name, Some(Value::Choice(Edge::Hard.word())))?;
    Ok(drafted)
}

/// The hard mask of the object in `rect`, by colour alone and with the default settings.
pub fn mask_by_colour(picture: &Raster, rect: Area, cancel: &Cancel) -> Result<Raster> {
    let defaults = Settings::defaults(PARAMS);
    let selection = Selection {
        rect,
        finds_subject: false,
        marks: None,
        prior: None,
        edge: Edge::Hard,
        connectivity: defaults.choice(&CONNECTIVITY)?,
        rounds: defaults.required(&ROUNDS, Settings::whole)? as usize,
    };
    let view = View { show: Show::Mask, ..view(&defaults)? };
    Cutout { input: picture.shape(), selection, view, behind: None }.run_cpu(picture, &mut Job::new(cancel))
}

impl Plan for Cutout {
    fn run_cpu(&self, input: &Raster, job: &mut Job) -> Result<Raster> {
        ensure_memory(WORKING_BYTES_A_PIXEL * self.input.pixels())?;
        let processor = cpu::Cpu { cancel: job.cancel.clone(), simd: job.simd };
        self.run(&processor, input, self.selection.marks.as_deref(), self.behind.as_deref(), job)
    }

    fn prepare_gpu(&self, gpu: &Gpu) -> Result<GpuRun> {
        let cutout = self.clone();
        let processor = gpu::Launcher::new(
            gpu,
            [self.view.feathering(self.input), self.view.background_blur(self.input)].iter().flatten(),
        )?;
        let behind = self.behind.as_deref().map(|behind| gpu.upload(behind)).transpose()?;
        let marks = self.selection.marks.as_deref().map(|marks| gpu.upload(marks)).transpose()?;
        Ok(GpuRun::new(self.input, move |input, job| {
            cutout.run(&processor, input, marks.as_ref(), behind.as_ref(), job)
        }))
    }

    fn core_seconds(&self) -> f64 {
        0.06 + 10e-9 * self.input.pixels() as f64 + 80e-9 * self.selection.rect.size().powi(2)
    }
}
