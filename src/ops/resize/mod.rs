//! Resizing, with pixel centres and antialiasing as in Pillow.

mod cpu;
mod gpu;
mod gpu_texture;
mod passes;
#[cfg(test)]
mod tests;
mod texture;
mod weights;

use passes::Pass;

use super::crop::Crop;
use super::{Drafting, GpuRun, Group, Job, Operation, Plan, Registered, Sequence, Step};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::imgproc::border::Border;
use crate::imgproc::fixed_point;
use crate::imgproc::linear_light::LinearLight;
use crate::param::{Choice, Domain, PIXELS, Param, Role, Settings, Value, choices};
use crate::raster::{Area, Raster, Shape, ensure_memory};

choices! {
    enum Filter {
        Nearest = "nearest",
        Bilinear = "bilinear",
        Bicubic = "bicubic",
        Lanczos3 = "lanczos3",
        Area = "area",
        Texture = "texture",
    }
}

choices! {
    enum Fit {
        Stretch = "stretch",
        Inside = "inside",
        Cover = "cover",
    }
}

const SIDES: Domain = Domain::Whole { min: 1, max: 100_000_000 };
const WIDTH: Param = Param::new("width", "Width", SIDES, "The result's width; alone, it keeps the aspect")
    .unit(PIXELS)
    .role(Role::Width);
const HEIGHT: Param = Param::new("height", "Height", SIDES, "The result's height; alone, it keeps the aspect")
    .unit(PIXELS)
    .role(Role::Height);
const SCALE: Param =
    Param::new("scale", "Scale", Domain::Real { min: 0.0001, max: 10_000.0 }, "What both sides are multiplied by")
        .unit("×")
        .excludes(&["width", "height"])
        .role(Role::Scale);
const FIT: Param = Param::new(
    "fit",
    "Fit",
    Fit::DOMAIN,
    "With both sides given: stretch to them, fit inside them, or cover them and keep the middle",
)
.default("stretch");
const NO_ENLARGE: Param =
    Param::new("no-enlarge", "Never enlarge", Domain::Flag, "Leave a picture that is smaller as it is");
const FILTER: Param =
    Param::new("filter", "Filter", Filter::DOMAIN, "How pixels are mixed; texture is the GPU's own bilinear sampling")
        .default("lanczos3");
const NO_ANTIALIAS: Param =
    Param::new("no-antialias", "No antialiasing", Domain::Flag, "Keep the filter's width when reducing").advanced();
const LINEAR_LIGHT: Param = Param::new(
    "linear-light",
    "Linear light",
    Domain::Flag,
    "Mix in linear sRGB, which keeps fine detail's brightness",
)
.advanced();
const WRAP: Param = Param::new("wrap", "Wrap", Domain::Flag, "Let the texture filter wrap round the edges").advanced();

pub static OPERATION: Operation = Operation {
    starts_with: "scale=0.5",
    output: |settings, input| Ok(Framing::new(settings, input)?.output),
    draft,
    stretch,
    ..Operation::new(
        "resize",
        "Resize",
        "Reduce or enlarge",
        Group::Geometry,
        &[WIDTH, HEIGHT, SCALE, FIT, NO_ENLARGE, FILTER, NO_ANTIALIAS, LINEAR_LIGHT, WRAP],
        plan,
    )
};

inventory::submit!(Registered(&OPERATION));

/// The most that the weights take, for each pixel along the longer of an axis's input and output.
const TABLE_BYTES_A_PIXEL: usize = 48;

pub(super) struct Resize {
    input: Shape,
    /// At least one.
    passes: Vec<Pass>,
    linear: Option<LinearLight>,
    /// In place of a single pass, where it suits.
    in_integers: Option<fixed_point::Filter>,
}

fn plan(Step { settings, .. }: &Step, input: Shape) -> Result<Box<dyn Plan>> {
    let Framing { kept, output } = Framing::new(settings, input)?;
    if kept == Area::whole(input) {
        return Ok(Box::new(Resize::from_settings(settings, input, output)?));
    }
    let resize = Resize::from_settings(settings, input.with_size(kept.width(), kept.height()), output)?;
    Ok(Box::new(Sequence(vec![Box::new(Crop::new(input, kept)), Box::new(resize)])))
}

impl Resize {
    /// With the default filter.
    pub fn new(input: Shape, output: Shape) -> Result<Self> {
        Self::from_settings(&Settings::defaults(OPERATION.params), input, output)
    }

    fn from_settings(settings: &Settings, input: Shape, output: Shape) -> Result<Self> {
        let filter = settings.choice(&FILTER)?;
        ensure_memory(TABLE_BYTES_A_PIXEL * (input.width.max(output.width) + input.height.max(output.height)))?;
        let passes = match filter {
            Filter::Nearest => vec![passes::nearest(input, output)],
            Filter::Texture => {
                let border = if settings.flag(&WRAP) { Border::Wrap } else { Border::Clamp };
                vec![Pass::Texture(texture::Sampling::new(input, output, border))]
            }
            _ => passes::filtered(input, output, filter, !settings.flag(&NO_ANTIALIAS)),
        };
        Ok(Self::of_passes(
            input,
            passes,
            settings.flag(&LINEAR_LIGHT).then(|| LinearLight::new(input.depth)).flatten(),
        ))
    }

    fn of_passes(input: Shape, passes: Vec<Pass>, linear: Option<LinearLight>) -> Self {
        let in_integers = match (&passes[..], &linear) {
            ([only], None) => only.in_integers(input),
            _ => None,
        };
        Self { input, passes, linear, in_integers }
    }
}

/// A quick, antialiased copy at another size, for thumbnails and drafts.
pub fn rescaled(input: &Raster, [width, height]: [usize; 2], cancel: &Cancel) -> Result<Raster> {
    let passes =
        passes::filtered(input.shape(), input.shape().with_size(width, height).checked()?, Filter::Bilinear, true);
    Resize::of_passes(input.shape(), passes, None).run_cpu(input, &mut Job::new(cancel))
}

/// The middle of `input`, scaled to cover this size.
pub(super) fn covering(input: &Raster, [width, height]: [usize; 2]) -> Result<Raster> {
    let kept = input.cropped(middle(
        input.shape(),
        whole_pixels(inside([width, height].map(|side| side as f64), input.shape().size().map(|side| side as f64))),
    ));
    Resize::new(kept.shape(), kept.shape().with_size(width, height))?.run_cpu(&kept, &mut Job::new(&Cancel::default()))
}

fn middle(input: Shape, [width, height]: [usize; 2]) -> Area {
    let [left, top] = [input.width - width, input.height - height].map(|spare| (spare / 2) as i32);
    Area { left, top, right: left + width as i32, bottom: top + height as i32 }
}

/// The draft of a thumbnail is that thumbnail and not a speck, so the size follows the result's factor.
fn draft(settings: &Settings, Drafting { input, output_factor, .. }: Drafting) -> Result<Settings> {
    let mut drafted = settings.clone();
    drafted.set(SCALE.name, None)?;
    drafted.set(NO_ENLARGE.name, None)?;
    for (side, length) in [&WIDTH, &HEIGHT].into_iter().zip(Framing::new(settings, input)?.output.size()) {
        drafted.set(side.name, Some(Value::Whole(((length as f64 * output_factor).round() as i64).max(1))))?;
    }
    Ok(drafted)
}

fn stretch(settings: &Settings, input: Shape) -> Result<f64> {
    let Framing { output, .. } = Framing::new(settings, input)?;
    let is_stretched =
        settings.whole(&WIDTH).and(settings.whole(&HEIGHT)).is_some() && settings.choice::<Fit>(&FIT)? == Fit::Stretch;
    let aspect = |shape: Shape| shape.height as f64 / shape.width as f64;
    Ok(if is_stretched { aspect(output) / aspect(input) } else { 1.0 })
}

/// Which part of the input is resized, and to what.
struct Framing {
    kept: Area,
    output: Shape,
}

impl Framing {
    fn new(settings: &Settings, input: Shape) -> Result<Self> {
        let own = input.size().map(|side| side as f64);
        let [across, down] = own;
        let fit: Fit = settings.choice(&FIT)?;
        let [width, height] = [&WIDTH, &HEIGHT].map(|side| settings.whole(side).map(|pixels| pixels as f64));
        let mut sides = match (width, height, settings.real(&SCALE)) {
            (Some(width), Some(height), None) if fit == Fit::Inside => inside(own, [width, height]),
            (Some(width), Some(height), None) => [width, height],
            (Some(width), None, None) => [width, down * width / across],
            (None, Some(height), None) => [across * height / down, height],
            (None, None, Some(scale)) => [across * scale, down * scale],
            (None, None, None) => return Err(Error::invalid("resize needs a width, a height or a scale")),
            _ => return Err(Error::invalid("resize takes a scale or a width and height, not both")),
        };
        if settings.flag(&NO_ENLARGE) {
            sides = [sides[0].min(across), sides[1].min(down)];
        }
        let kept = if fit == Fit::Cover && width.and(height).is_some() {
            whole_pixels(inside(sides, own))
        } else {
            input.size()
        };

        let [width, height] = whole_pixels(sides);
        Ok(Self { kept: middle(input, kept), output: input.with_size(width, height).checked()? })
    }
}

/// The largest size of these proportions that fits within `bounds`.
pub(super) fn inside([width, height]: [f64; 2], bounds: [f64; 2]) -> [f64; 2] {
    [bounds[0].min(width * bounds[1] / height), bounds[1].min(height * bounds[0] / width)]
}

/// The nudge lets 0.29 × 50 round up, as it does on paper.
pub(super) fn whole_pixels(sides: [f64; 2]) -> [usize; 2] {
    sides.map(|side| ((side * (1.0 + 1e-15)).round() as usize).max(1))
}

impl Plan for Resize {
    fn run_cpu(&self, input: &Raster, job: &mut Job) -> Result<Raster> {
        if let Some(filter) = self.in_integers.as_ref().filter(|_| !job.sums_in_floats) {
            return filter.run_cpu(input, job);
        }
        let run = |pass: &Pass, input: &Raster| match pass {
            Pass::Pick(pick) => cpu::pick(pick, input, job),
            Pass::Mix(mix) => cpu::mix(mix, self.linear.as_ref(), input, job),
            Pass::Stretch(mix) => cpu::stretch(mix, self.linear.as_ref(), input, job),
            Pass::Texture(sampling) => texture::imitate(sampling, self.linear.as_ref(), input, job),
        };
        self.passes[1..].iter().try_fold(run(&self.passes[0], input)?, |result, pass| run(pass, &result))
    }

    fn prepare_gpu(&self, gpu: &Gpu) -> Result<GpuRun> {
        gpu::prepare(self, gpu)
    }

    fn tolerance(&self) -> u32 {
        matches!(self.passes[0], Pass::Texture(_)).into()
    }
}
