//! Cropping, turning, straightening and flipping, in that order.

mod cpu;
mod gpu;
#[cfg(test)]
mod tests;

use super::{GpuRun, Group, Job, Operation, Plan, Registered, Step};
use crate::error::Result;
use crate::gpu::Gpu;

use crate::error::Error;
use crate::param::{Choice, Domain, Param, Role, Settings, choices};
use crate::raster::{Area, Raster, Shape};

choices! {
    enum Flip {
        Horizontal = "horizontal",
        Vertical = "vertical",
    }
}

const RECT: Param = Param::new("rect", "Rectangle", Domain::Region, "The part to keep [default: all]").of_picture();
const ROTATE: Param = Param::new(
    "rotate",
    "Rotate",
    Domain::Real { min: -360.0, max: 360.0 },
    "Degrees clockwise. Other than a right angle, it straightens and crops to what is covered",
)
.unit("°")
.default("0")
.role(Role::Rotation);
const FLIP: Param = Param::new("flip", "Flip", Flip::DOMAIN, "Mirror the result").role(Role::Mirror);

pub static OPERATION: Operation = Operation {
    output: |settings, input| Ok(Crop::from_settings(settings, input)?.output),
    transposes: |settings| Turn::of(settings).quarters % 2 == 1,
    ..Operation::new(
        "crop",
        "Crop and rotate",
        "Crop, rotate, straighten or flip",
        Group::Geometry,
        &[RECT, ROTATE, FLIP],
        plan,
    )
};

inventory::submit!(Registered(&OPERATION));

/// Places are in pixels times two to the power of this, so that both processors find the same ones.
const FRACTION_BITS: u32 = 32;

/// From a pixel of the result to its place in the input, where a pixel's centre is a whole number. `Affine` in
/// `kernels/ops/crop.cu`.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
struct Affine {
    origin: [i64; 2],
    across: [i64; 2],
    down: [i64; 2],
}

impl Affine {
    #[inline(always)]
    fn place(&self, x: usize, y: usize) -> [i64; 2] {
        [0, 1].map(|axis| self.origin[axis] + x as i64 * self.across[axis] + y as i64 * self.down[axis])
    }
}

#[derive(Clone, Copy)]
enum Sampling {
    /// Whole rows of the area are copied.
    Rows,
    /// Every place is a pixel's centre.
    Pixels(Affine),
    /// Catmull-Rom, with colour weighted by alpha and the taps kept within the area.
    Bicubic(Affine),
}

#[derive(Clone, Copy)]
pub(super) struct Crop {
    input: Shape,
    area: Area,
    output: Shape,
    sampling: Sampling,
}

/// An angle as right angles, and at most half of one more.
struct Turn {
    quarters: i32,
    radians: f64,
}

impl Turn {
    fn of(settings: &Settings) -> Self {
        let degrees = settings.real(&ROTATE).unwrap_or(0.0);
        let quarters = (degrees / 90.0).round_ties_even();
        Self { quarters: (quarters as i32).rem_euclid(4), radians: (degrees - 90.0 * quarters).to_radians() }
    }
}

impl Crop {
    /// `area` must lie within the input.
    pub fn new(input: Shape, area: Area) -> Self {
        Self { input, area, output: input.with_size(area.width(), area.height()), sampling: Sampling::Rows }
    }

    fn from_settings(settings: &Settings, input: Shape) -> Result<Self> {
        let crop = Self::new(input, area(settings, input)?);
        let turn = Turn::of(settings);
        let flip = settings.get(FLIP.name).map(|_| settings.choice(&FLIP)).transpose()?;
        Ok(if turn.quarters == 0 && turn.radians == 0.0 && flip.is_none() { crop } else { crop.turned(&turn, flip) })
    }

    /// The result is the largest rectangle of the area's own proportions that the turned area covers.
    fn turned(self, turn: &Turn, flip: Option<Flip>) -> Self {
        let Area { left, top, right, bottom } = self.area;
        let mut sides = self.output.size().map(|side| side as f64);
        sides.rotate_left(turn.quarters as usize % 2);
        let [width, height] = sides;
        let (sine, cosine) = libm::sincos(turn.radians);
        let scale =
            (width / (width * cosine + height * sine.abs())).min(height / (width * sine.abs() + height * cosine));
        let [width, height] = sides.map(|side| (side * scale).floor().max(1.0));

        // A step in the result, turned back anticlockwise into a step in the input.
        let turned_back = |step: [f64; 2], flipped_by| {
            let [x, y] = (0..turn.quarters).fold(step, |[x, y], _| [y, -x]);
            if flip == Some(flipped_by) { [-x, -y] } else { [x, y] }
        };
        let across = turned_back([cosine, -sine], Flip::Horizontal);
        let down = turned_back([sine, cosine], Flip::Vertical);
        let centre = [left + right - 1, top + bottom - 1].map(|twice| f64::from(twice) / 2.0);
        let origin =
            [0, 1].map(|axis| centre[axis] - (width - 1.0) / 2.0 * across[axis] - (height - 1.0) / 2.0 * down[axis]);
        let [origin, across, down] = [origin, across, down]
            .map(|pair| pair.map(|pixels| (pixels * (1u64 << FRACTION_BITS) as f64).round() as i64));
        let affine = Affine { origin, across, down };
        let sampling = if turn.radians == 0.0 { Sampling::Pixels(affine) } else { Sampling::Bicubic(affine) };
        Self { output: self.input.with_size(width as usize, height as usize), sampling, ..self }
    }
}

fn area(settings: &Settings, input: Shape) -> Result<Area> {
    settings.region(&RECT).map_or(Ok(Area::whole(input)), |region| {
        let empty =
            || Error::invalid(format!("rect {region} holds no pixel of the {}×{} picture", input.width, input.height));
        region.in_pixels(input.width, input.height).clipped_to(input).ok_or_else(empty)
    })
}

fn plan(Step { settings, .. }: &Step, input: Shape) -> Result<Box<dyn Plan>> {
    Ok(Box::new(Crop::from_settings(settings, input)?))
}

impl Plan for Crop {
    fn run_cpu(&self, input: &Raster, job: &mut Job) -> Result<Raster> {
        cpu::run(self, input, job)
    }

    fn prepare_gpu(&self, gpu: &Gpu) -> Result<GpuRun> {
        gpu::prepare(self, gpu)
    }

    fn core_seconds(&self) -> f64 {
        if matches!(self.sampling, Sampling::Bicubic(_)) { self.output.pixels() as f64 * 25e-9 } else { 0.0 }
    }
}
