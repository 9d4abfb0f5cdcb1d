//! A picture fitted and centred on a canvas of a given size.

mod cpu;
mod gpu;
#[cfg(test)]
mod tests;

use super::Sequence;
use super::resize::{Resize, inside, whole_pixels};
use super::{GpuRun, Group, Job, Operation, Plan, Registered, Step};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::param::{Domain, PIXELS, Param, Role, Settings};
use crate::raster::{Area, Channels, Raster, Shape};

const SIDES: Domain = Domain::Whole { min: 1, max: 100_000_000 };
const WIDTH: Param = Param::new("width", "Width", SIDES, "The canvas's width").unit(PIXELS).role(Role::Width);
const HEIGHT: Param = Param::new("height", "Height", SIDES, "The canvas's height").unit(PIXELS).role(Role::Height);
const MARGIN: Param = Param::new(
    "margin",
    "Margin",
    Domain::Real { min: 0.0, max: 0.49 },
    "The fraction of the width, and of the height, to leave free on each side",
)
.default("0");
const BACKGROUND: Param =
    Param::new("background", "Background", Domain::Colour, "The canvas's colour [default: clear]");

pub static OPERATION: Operation = Operation {
    starts_with: "width=1000 height=1000 margin=0.05",
    output,
    draft: |settings, drafting| Ok(settings.scaled(drafting.output_factor)),
    adds_transparency: |settings| settings.colour(&BACKGROUND).is_none(),
    ..Operation::new(
        "canvas",
        "Canvas",
        "Fit and centre on a canvas",
        Group::Geometry,
        &[WIDTH, HEIGHT, MARGIN, BACKGROUND],
        plan,
    )
};

inventory::submit!(Registered(&OPERATION));

/// Lays a picture that has its final size on the canvas.
#[derive(Clone, Copy)]
struct Placing {
    input: Shape,
    output: Shape,
    /// Where the picture goes.
    area: Area,
    background: Option<[u8; 3]>,
}

fn output(settings: &Settings, input: Shape) -> Result<Shape> {
    let channels = if settings.colour(&BACKGROUND).is_some() {
        Channels::Rgb
    } else {
        Channels::new(input.channels.has_colour(), true)
    };
    let side = |param| settings.required(param, Settings::whole).map(|pixels| pixels as usize);
    input.with_channels(channels).with_size(side(&WIDTH)?, side(&HEIGHT)?).checked()
}

fn plan(Step { settings, .. }: &Step, input: Shape) -> Result<Box<dyn Plan>> {
    let output = output(settings, input)?;
    let share = 1.0 - 2.0 * settings.required(&MARGIN, Settings::real)?;
    let [width, height] =
        whole_pixels(inside(input.size().map(|side| side as f64), output.size().map(|side| side as f64 * share)));
    let [left, top] = [output.width - width, output.height - height].map(|spare| (spare / 2) as i32);
    let area = Area { left, top, right: left + width as i32, bottom: top + height as i32 };
    let placing = Box::new(Placing {
        input: input.with_size(width, height),
        output,
        area,
        background: settings.colour(&BACKGROUND),
    });
    Ok(if placing.input == input {
        placing
    } else {
        Box::new(Sequence(vec![Box::new(Resize::new(input, placing.input)?), placing]))
    })
}

impl Plan for Placing {
    fn run_cpu(&self, input: &Raster, job: &mut Job) -> Result<Raster> {
        cpu::run(self, input, job)
    }

    fn prepare_gpu(&self, gpu: &Gpu) -> Result<GpuRun> {
        gpu::prepare(self, gpu)
    }
}
