//! Black and white points, gamma, inverting and thresholds.

mod cpu;
mod curve;
mod gpu;
#[cfg(test)]
mod tests;

use self::curve::{Curve, Threshold};
use super::Sequence;
use super::grey::{Grey, Weights, without_colour};
use super::{GpuRun, Group, Job, Operation, Plan, Registered, Step};
use crate::error::Error;
use crate::error::Result;
use crate::gpu::Gpu;
use crate::param::{Domain, Param, Role, Settings};
use crate::raster::{Raster, Shape};

/// Floats may lie far outside black and white.
const POINTS: Domain = Domain::Real { min: -1e9, max: 1e9 };
const BLACK: Param = Param::new("black", "Black", POINTS, "The 8-bit level that becomes black")
    .default("0")
    .excludes(&["auto"])
    .role(Role::BlackPoint);
const WHITE: Param = Param::new("white", "White", POINTS, "The 8-bit level that becomes white")
    .default("255")
    .excludes(&["auto"])
    .role(Role::WhitePoint);
const GAMMA: Param =
    Param::new("gamma", "Gamma", Domain::Real { min: 0.1, max: 10.0 }, "Above 1 it brightens the middle tones")
        .default("1")
        .role(Role::Gamma);
const INVERT: Param = Param::new("invert", "Invert", Domain::Flag, "Give the negative");
const AUTO: Param = Param::new("auto", "Auto", Domain::Flag, "Stretch the picture's own range from black to white");
const THRESHOLD: Param = Param::new(
    "threshold",
    "Threshold",
    Domain::RealOr { min: 0.0, max: 255.0, word: "otsu" },
    "Give white where luma is at least this 8-bit level, and black below it; otsu finds the level",
);

pub static OPERATION: Operation = Operation {
    output,
    ..Operation::new(
        "levels",
        "Levels",
        "Brighten, stretch, invert or threshold",
        Group::Tone,
        &[BLACK, WHITE, GAMMA, INVERT, AUTO, THRESHOLD],
        plan,
    )
};

inventory::submit!(Registered(&OPERATION));

#[derive(Clone, Copy)]
struct Levels {
    shape: Shape,
    curve: Curve,
    /// What the picture itself must settle before the curve can be used.
    adapting: Option<Adapting>,
}

#[derive(Clone, Copy, PartialEq)]
enum Adapting {
    Stretch,
    Otsu,
}

/// Of the colour samples of pixels that are not wholly clear. Both processors give the same figures.
trait Statistics {
    /// The least and the greatest finite value, if there is any.
    fn range(&self) -> Result<Option<[f32; 2]>>;

    fn histogram(&self, bins: Bins) -> Result<Vec<u64>>;
}

/// A finite value counts in bin `(value − low) · scale`, rounded down, or in the last. `Bins` in `kernels/ops/levels.cu`.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
struct Bins {
    low: f32,
    scale: f32,
    count: u32,
}

impl Levels {
    fn curve_for(&self, picture: &impl Statistics) -> Result<Curve> {
        let Some(adapting) = self.adapting else { return Ok(self.curve) };
        let Some([low, high]) = picture.range()?.filter(|[low, high]| low < high) else { return Ok(self.curve) };
        if adapting == Adapting::Stretch {
            return Ok(Curve { black: low, white: high, ..self.curve });
        }
        let bins = match self.shape.depth.is_float() {
            true => Bins { low, scale: 256.0 / (high - low), count: 256 },
            false => Bins { low, scale: 1.0, count: (high - low) as u32 + 1 },
        };
        let first_white = low + curve::otsu(&picture.histogram(bins)?) as f32 / bins.scale;
        Ok(Curve { threshold: Threshold::OfInput(first_white), ..self.curve })
    }
}

fn output(settings: &Settings, input: Shape) -> Result<Shape> {
    Ok(if settings.get(THRESHOLD.name).is_some() { without_colour(input) } else { input })
}

fn plan(Step { settings, .. }: &Step, input: Shape) -> Result<Box<dyn Plan>> {
    let in_values = |level: f64| (level * f64::from(input.depth.white()) / 255.0) as f32;
    let black = in_values(settings.required(&BLACK, Settings::real)?);
    let white = in_values(settings.required(&WHITE, Settings::real)?);
    if black == white {
        return Err(Error::invalid("black and white must differ; for two tones, give a threshold"));
    }
    if settings.flag(&AUTO) && [black, white] != [0.0, input.depth.white()] {
        return Err(Error::invalid("levels takes auto or a black and a white, not both"));
    }
    let is_otsu = settings.get(THRESHOLD.name).is_some() && settings.real(&THRESHOLD).is_none();
    // Where Otsu's method has nothing to part, a picture goes by which half it lies in.
    let level = settings.real(&THRESHOLD).or(is_otsu.then_some(127.5));
    let curve = Curve {
        black,
        white,
        exponent: settings.required(&GAMMA, Settings::real)?.recip() as f32,
        threshold: level.map_or(Threshold::None, |level| Threshold::OfResult(in_values(level))),
        inverts: settings.flag(&INVERT),
        depth: input.depth,
    };
    let adapting = if is_otsu { Some(Adapting::Otsu) } else { settings.flag(&AUTO).then_some(Adapting::Stretch) };
    let levels = Box::new(Levels { shape: output(settings, input)?, curve, adapting });
    Ok(if levels.shape == input {
        levels
    } else {
        Box::new(Sequence(vec![Box::new(Grey::new(input, Weights::Bt601)), levels]))
    })
}

impl Plan for Levels {
    fn run_cpu(&self, input: &Raster, job: &mut Job) -> Result<Raster> {
        cpu::run(self, input, job)
    }

    fn prepare_gpu(&self, gpu: &Gpu) -> Result<GpuRun> {
        gpu::prepare(self, gpu)
    }
}
