//! Difference of Gaussians, on any octave of the Gaussian pyramid.

mod cpu;
mod gpu;
#[cfg(test)]
mod tests;

use super::{GpuRun, Group, Job, Operation, Plan, Registered, Step};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::gpu::Gpu;
use crate::imgproc::border::{BORDER, Border};
use crate::imgproc::fixed_point::{self, Axis, Filter, Finish, Term};
use crate::imgproc::gaussian::{Gaussian, SIGMAS};
use crate::imgproc::planes::luma_at;
use crate::param::{Choice, Domain, PIXELS, Param, Settings, choices};
use crate::raster::{Channels, Raster, Shape};

choices! {
    enum Show {
        Abs = "abs",
        Signed = "signed",
        Points = "points",
        Pyramid = "pyramid",
    }
}

const SIGMA1: Param =
    Param::new("sigma1", "Sigma 1", SIGMAS, "The first Gaussian's standard deviation").unit(PIXELS).default("1");
const SIGMA2: Param =
    Param::new("sigma2", "Sigma 2", SIGMAS, "That of the Gaussian taken from it").unit(PIXELS).default("1.6");
const SHOW: Param = Param::new(
    "show",
    "Show",
    Show::DOMAIN,
    "The difference's size, its sign too, only its strong points, or every octave's",
)
.default("abs");
const GAIN: Param =
    Param::new("gain", "Gain", Domain::Real { min: 0.0, max: 1000.0 }, "What the difference is multiplied by")
        .unit("×")
        .default("8");
const OCTAVE: Param =
    Param::new("octave", "Octave", Domain::Whole { min: 0, max: 12 }, "How many times to halve the picture first")
        .default("0");

pub static OPERATION: Operation = Operation {
    output: |settings, input| Ok(Sheet::new(settings, input)?.shape),
    ..Operation::new(
        "dog",
        "DoG",
        "Find blobs and lines of a chosen size, by a difference of Gaussians",
        Group::Edges,
        &[SIGMA1, SIGMA2, SHOW, GAIN, OCTAVE, BORDER],
        plan,
    )
};

inventory::submit!(Registered(&OPERATION));

/// The sheet stops before an octave whose shorter side is under this.
const SMALLEST_OCTAVE: usize = 8;

/// Integer sums are off by up to a 30th of a level, which a greater gain would show.
const MOST_GAIN_IN_INTEGERS: f32 = 16.0;
/// A radius. A wider one has too many sources for the processors' caches.
const WIDEST_IN_INTEGERS: usize = 48;

#[derive(Clone)]
struct Dog {
    input: Shape,
    gaussians: [Gaussian; 2],
    border: Border,
    show: Show,
    gain: f32,
    first_octave: usize,
    sheet: Sheet,
}

/// The result's layout. It holds one octave, unless the whole pyramid is shown.
#[derive(Clone)]
struct Sheet {
    shape: Shape,
    /// Where each octave from the first goes.
    corners: Vec<[usize; 2]>,
}

impl Sheet {
    /// The first octave stands at the left, and the rest in a column beside it.
    fn new(settings: &Settings, input: Shape) -> Result<Self> {
        let luma = input.with_channels(Channels::new(false, input.channels.has_alpha()));
        let first = (0..settings.required(&OCTAVE, Settings::whole)?).fold(luma, |shape, _| halved(shape));
        let is_pyramid = settings.choice::<Show>(&SHOW)? == Show::Pyramid;
        let mut shape = first;
        let mut corners = vec![[0, 0]];
        let mut top = 0;
        let mut octave = halved(first);
        while is_pyramid && octave.width.min(octave.height) >= SMALLEST_OCTAVE {
            corners.push([first.width, top]);
            top += octave.height;
            shape = shape.with_size(shape.width.max(first.width + octave.width), shape.height.max(top));
            octave = halved(octave);
        }
        Ok(Self { shape: shape.checked()?, corners })
    }
}

fn plan(Step { settings, .. }: &Step, input: Shape) -> Result<Box<dyn Plan>> {
    let border = settings.choice(&BORDER)?;
    let gaussian = |sigma| settings.required(sigma, Settings::real).map(|sigma| Gaussian::new(sigma, border));
    Ok(Box::new(Dog {
        input,
        gaussians: [gaussian(&SIGMA1)?, gaussian(&SIGMA2)?],
        border,
        show: settings.choice(&SHOW)?,
        gain: settings.required(&GAIN, Settings::real)? as f32,
        first_octave: settings.required(&OCTAVE, Settings::whole)? as usize,
        sheet: Sheet::new(settings, input)?,
    }))
}

impl Dog {
    /// The difference on one octave's luma. `None` where it is left to floats.
    fn in_integers(&self, grey: Shape) -> Option<Filter> {
        let is_narrow = self.gaussians.iter().all(|gaussian| gaussian.radius() <= WIDEST_IN_INTEGERS);
        let suits = fixed_point::suits(grey) && is_narrow && self.gain <= MOST_GAIN_IN_INTEGERS;
        let (offset, is_absolute) = match self.show {
            Show::Abs | Show::Pyramid if suits => (0.0, true),
            Show::Signed if suits => (grey.depth.mid_grey(), false),
            _ => return None,
        };
        let [plus, minus] = self.gaussians.each_ref().map(|gaussian| {
            let [across, down] = grey.size().map(|length| Axis::strided(&gaussian.weights, 0, 1, length));
            Term { across, down }
        });
        Some(Filter {
            input: grey,
            terms: vec![plus, Term { down: minus.down.negated(), ..minus }],
            border: self.border,
            finish: Finish::Scaled { scale: self.gain / fixed_point::LEVEL, offset, is_absolute },
        })
    }
}

fn halved(shape: Shape) -> Shape {
    shape.with_size(shape.width.div_ceil(2), shape.height.div_ceil(2))
}

impl Plan for Dog {
    fn run_cpu(&self, input: &Raster, job: &mut Job) -> Result<Raster> {
        cpu::run(self, input, job)
    }

    fn prepare_gpu(&self, gpu: &Gpu) -> Result<GpuRun> {
        gpu::prepare(self, gpu)
    }

    fn core_seconds(&self) -> f64 {
        self.gaussians.iter().map(|gaussian| gaussian.core_seconds(self.sheet.shape.pixels())).sum()
    }

    fn probe(&self, input: &Raster, x: usize, y: usize) -> Vec<(&'static str, f64)> {
        let Some((later, [left, top])) =
            self.sheet.corners.iter().copied().enumerate().rfind(|(_, [left, top])| x >= *left && y >= *top)
        else {
            return Vec::new();
        };
        let Ok(reduced) = cpu::octave_of(input, self.first_octave + later, self.border, &Job::new(&Cancel::default()))
        else {
            return Vec::new();
        };
        let (octave, x, y) = (reduced.as_ref().unwrap_or(input), x - left, y - top);
        if x >= octave.width() || y >= octave.height() {
            return Vec::new();
        }
        let [first, second] = self.gaussians.each_ref().map(|gaussian| {
            let along = |row| {
                gaussian
                    .taps(x, octave.width())
                    .map(move |(column, weight)| f64::from(weight) * f64::from(luma_at(octave, column, row)))
            };
            gaussian
                .taps(y, octave.height())
                .map(|(row, weight)| f64::from(weight) * along(row).sum::<f64>())
                .sum::<f64>()
        });
        vec![("d", first - second)]
    }
}
