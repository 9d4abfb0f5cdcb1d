//! The Sobel gradient of luma.

mod boxes;
mod cpu;
mod gpu;
#[cfg(test)]
mod tests;
mod view;

use view::{Show, View};

use super::{GpuRun, Group, Job, Operation, Plan, Registered, Step};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::imgproc::border::{BORDER, Border};
use crate::imgproc::planes::{self, luma_at};
use crate::param::{Choice, Domain, Param, Settings, choices};
use crate::raster::{Channels, Depth, Raster, Shape};

choices! {
    enum Smooth {
        None = "none",
        Binomial = "3x3",
    }
}

choices! {
    enum Size {
        Three = "3",
        Five = "5",
        Seven = "7",
    }
}

impl Size {
    /// The weights along the gradient, and across it.
    const fn weights(self) -> [&'static [i16]; 2] {
        match self {
            Self::Three => [&[-1, 0, 1], &[1, 2, 1]],
            Self::Five => [&[-1, -2, 0, 2, 1], &[1, 4, 6, 4, 1]],
            Self::Seven => [&[-1, -4, -5, 0, 5, 4, 1], &[1, 6, 15, 20, 15, 6, 1]],
        }
    }

    const fn radius(self) -> usize {
        self as usize + 1
    }

    /// How much more strongly it answers a ramp than size 3 does.
    fn strength(self) -> f64 {
        16f64.powi(self as i32)
    }
}

const SMOOTH: Param =
    Param::new("smooth", "Smooth", Smooth::DOMAIN, "Calm noise with a binomial filter first").default("3x3");
const SIZE: Param = Param::new("size", "Size", Size::DOMAIN, "The width of the gradient's window").default("3");
const SHOW: Param = Param::new(
    "show",
    "Show",
    Show::DOMAIN,
    "The gradient's length by either norm, one signed part, or its direction as a hue",
)
.default("l1");
const GAIN: Param =
    Param::new("gain", "Gain", Domain::Real { min: 0.0, max: 1000.0 }, "What the gradient is multiplied by")
        .unit("×")
        .default("1");
const THRESHOLD: Param = Param::new(
    "threshold",
    "Threshold",
    Domain::Real { min: 0.0, max: 255.0 },
    "Give white from this 8-bit level up, and black below it",
);

pub static OPERATION: Operation = Operation {
    output,
    ..Operation::new("sobel", "Sobel", "Find edges", Group::Edges, &[SMOOTH, SIZE, SHOW, GAIN, THRESHOLD, BORDER], plan)
};

inventory::submit!(Registered(&OPERATION));

#[derive(Clone, Copy)]
struct Sobel {
    input: Shape,
    smooth: bool,
    size: Size,
    border: Border,
    view: View,
}

fn output(settings: &Settings, input: Shape) -> Result<Shape> {
    let has_hue = settings.choice::<Show>(&SHOW)? == Show::Direction;
    Ok(input.with_channels(Channels::new(has_hue, input.channels.has_alpha())))
}

fn plan(Step { settings, .. }: &Step, input: Shape) -> Result<Box<dyn Plan>> {
    let size: Size = settings.choice(&SIZE)?;
    let gain = settings.required(&GAIN, Settings::real)? / size.strength();
    let view = View::new(settings.choice(&SHOW)?, gain, settings.real(&THRESHOLD), input.depth);
    let smooth = settings.choice::<Smooth>(&SMOOTH)? == Smooth::Binomial;
    Ok(Box::new(Sobel { input, smooth, size, border: settings.choice(&BORDER)?, view }))
}

impl Sobel {
    /// The definition: gx and gy at one pixel, before they are scaled.
    fn gradient_at(&self, input: &Raster, x: usize, y: usize) -> [f64; 2] {
        let correlate = |[x, y]: [usize; 2], across: &[i16], down: &[i16], level: &dyn Fn([usize; 2]) -> f64| -> f64 {
            let place = |centre: usize, tap: usize, length| {
                self.border.stand_in((centre + tap) as isize - across.len() as isize / 2, length)
            };
            let taps = (0..down.len()).flat_map(|row| (0..across.len()).map(move |column| (column, row)));
            taps.map(|(column, row)| {
                f64::from(across[column] * down[row])
                    * place(x, column, input.width())
                        .zip(place(y, row, input.height()))
                        .map_or(0.0, |(x, y)| level([x, y]))
            })
            .sum()
        };
        let luma = |[x, y]: [usize; 2]| f64::from(luma_at(input, x, y));
        let rounded = |mean: f64| if input.shape().depth.is_float() { mean } else { (mean + 0.5).floor() };
        let smoothed =
            |at| if self.smooth { rounded(correlate(at, &[1, 2, 1], &[1, 2, 1], &luma) / 16.0) } else { luma(at) };
        let [slope, bell] = self.size.weights();
        [correlate([x, y], slope, bell, &smoothed), correlate([x, y], bell, slope, &smoothed)]
    }

    /// Both processors have a shorter way for this.
    fn is_usual(&self) -> bool {
        let View { show, threshold, .. } = self.view;
        self.size == Size::Three && self.input.depth == Depth::U8 && show == Show::L1 && threshold.is_none()
    }
}

impl Plan for Sobel {
    fn run_cpu(&self, input: &Raster, job: &mut Job) -> Result<Raster> {
        let (grey, alpha) = planes::split(input, job)?;
        planes::join(cpu::run(self, &grey, job)?, alpha.as_ref(), job)
    }

    fn prepare_gpu(&self, gpu: &Gpu) -> Result<GpuRun> {
        gpu::prepare(*self, gpu)
    }

    fn probe(&self, input: &Raster, x: usize, y: usize) -> Vec<(&'static str, f64)> {
        ["gx", "gy"].into_iter().zip(self.gradient_at(input, x, y).map(|sum| sum / self.size.strength())).collect()
    }
}
