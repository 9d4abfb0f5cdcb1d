//! Correlation with any matrix, and the mean of a box.

mod boxes;
mod cpu;
mod gpu;
mod running_sums;
#[cfg(test)]
mod tests;

use super::Drafting;
use super::{GpuRun, Group, Job, Operation, Plan, Registered, Step};
use crate::error::Error;
use crate::error::Result;
use crate::gpu::Gpu;
use crate::imgproc::border::{BORDER, Border};
use crate::param::{Domain, PIXELS, Param, Role, Settings, Value};
use crate::raster::{Depth, Raster, Shape};

const MATRIX: Param = Param::new(
    "matrix",
    "Matrix",
    Domain::Matrix,
    "The weights, row by row, such as \"1 2 1; 2 4 2; 1 2 1\". It is not flipped",
)
.excludes(&["box"]);
const BOX: Param = Param::new(
    "box",
    "Box",
    Domain::Whole { min: 1, max: 501 },
    "A square of ones with this odd side, in place of a matrix",
)
.unit(PIXELS)
.role(Role::OddSide);
const DIVISOR: Param = Param::new(
    "divisor",
    "Divisor",
    Domain::Real { min: -1e12, max: 1e12 },
    "What the sum is divided by [default: the sum of the weights, or 1 if that is 0]",
);
const OFFSET: Param =
    Param::new("offset", "Offset", Domain::Real { min: -255.0, max: 255.0 }, "Added last, in 8-bit levels")
        .default("0");

pub static OPERATION: Operation = Operation {
    starts_with: "matrix='0 -1 0; -1 5 -1; 0 -1 0'",
    draft,
    ..Operation::new(
        "convolve",
        "Convolve",
        "Filter with your own matrix, or with a box",
        Group::Filters,
        &[MATRIX, BOX, DIVISOR, OFFSET, BORDER],
        plan,
    )
};

inventory::submit!(Registered(&OPERATION));

#[derive(Clone)]
enum Window {
    /// Its taps are added row by row, by fused multiply-add from zero. Weights of zero are left out.
    Matrix { size: [usize; 2], taps: Vec<Tap> },
    /// A square of ones. `boxes.rs` says how it is added up.
    Box { side: usize },
}

/// `Tap` in `kernels/ops/convolve.cu`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Tap {
    column: u16,
    row: u16,
    weight: f32,
}

/// What becomes of a sum. `Finish` in `kernels/ops/convolve.cu`.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
struct Finish {
    scale: f32,
    offset: f32,
    /// 1 for an average, which weights colour by alpha. Otherwise alpha passes through.
    is_average: u32,
}

#[derive(Clone)]
struct Convolve {
    shape: Shape,
    window: Window,
    border: Border,
    finish: Finish,
}

fn plan(Step { settings, .. }: &Step, shape: Shape) -> Result<Box<dyn Plan>> {
    let (window, weights) = match (settings.matrix(&MATRIX), settings.whole(&BOX)) {
        (Some(matrix), None) => {
            let tap = |(index, weight): (usize, &f64)| Tap {
                column: (index % matrix.width) as u16,
                row: (index / matrix.width) as u16,
                weight: *weight as f32,
            };
            let taps = matrix.weights.iter().enumerate().map(tap).filter(|tap| tap.weight != 0.0).collect();
            (Window::Matrix { size: [matrix.width, matrix.height], taps }, matrix.weights.clone())
        }
        (None, Some(side)) if side % 2 == 1 => (Window::Box { side: side as usize }, vec![side.pow(2) as f64]),
        (None, Some(side)) => {
            return Err(Error::invalid(format!("box must be odd, so that it has a middle, and {side} is not")));
        }
        (None, None) => return Err(Error::invalid("convolve needs a matrix or a box")),
        _ => return Err(Error::invalid("convolve takes a matrix or a box, not both")),
    };
    let sum: f64 = weights.iter().sum();
    // Decimal weights such as 0.1, 0.2 and -0.3 add up to a trace.
    let is_nearly = |value: f64| (sum - value).abs() <= 1e-9 * weights.iter().map(|weight| weight.abs()).sum::<f64>();
    let divisor = settings.real(&DIVISOR).unwrap_or(if is_nearly(0.0) { 1.0 } else { sum });
    if !(divisor.recip() as f32).is_finite() {
        return Err(Error::invalid("divisor must not be 0"));
    }
    let offset = settings.required(&OFFSET, Settings::real)? * f64::from(shape.depth.white()) / 255.0;
    let is_average = is_nearly(divisor) && offset == 0.0 && weights.iter().all(|weight| *weight >= 0.0);
    let finish = Finish { scale: divisor.recip() as f32, offset: offset as f32, is_average: is_average.into() };
    Ok(Box::new(Convolve { shape, window, border: settings.choice(&BORDER)?, finish }))
}

/// A box shrinks with the picture. A matrix cannot, and stays as it is.
fn draft(settings: &Settings, drafting: Drafting) -> Result<Settings> {
    let mut drafted = settings.clone();
    if let Some(side) = settings.whole(&BOX) {
        let smaller = ((side as f64 * drafting.input_factor) as i64).min(side) | 1;
        let area_ratio = (smaller as f64 / side as f64).powi(2);
        drafted.set(BOX.name, Some(Value::Whole(smaller)))?;
        drafted.set(DIVISOR.name, settings.real(&DIVISOR).map(|divisor| Value::Real(divisor * area_ratio)))?;
    }
    Ok(drafted)
}

impl Convolve {
    fn has_plain_bytes(&self) -> bool {
        self.shape.depth == Depth::U8 && !self.shape.channels.has_alpha()
    }
}

impl Plan for Convolve {
    fn run_cpu(&self, input: &Raster, job: &mut Job) -> Result<Raster> {
        cpu::run(self, input, job)
    }

    fn prepare_gpu(&self, gpu: &Gpu) -> Result<GpuRun> {
        gpu::prepare(self, gpu)
    }

    fn core_seconds(&self) -> f64 {
        let taps = if let Window::Matrix { taps, .. } = &self.window { taps.len() } else { 20 };
        (self.shape.row_samples() * self.shape.height * (taps + 4)) as f64 * 0.04e-9
    }
}
