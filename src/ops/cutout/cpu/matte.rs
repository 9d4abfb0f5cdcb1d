//! Solving alpha in the band. Each pixel's pair of colours gives a first guess, which is then
//! smoothed by the rule of closed-form matting: nearby, alpha is a linear function of colour.

use rayon::prelude::*;

use super::Cpu;
use super::band::Band;
use super::pairs::{Pair, gathered, is_whole, mix_of, shared};
use super::planes::{Grid, Pixel};
use crate::cpu::simd;
use crate::error::Result;
use crate::ops::cutout::pipeline::freedom;
use crate::raster::{Raster, Sample};

/// How far away the neighbours are whose pairs a pixel tries, pass by pass.
/// The first carries the object's colour along stray hairs, from which no ray finds it.
pub const JUMPS: [i32; 3] = [19, 6, 2];
/// How far apart the pixels of a fit are, pass by pass.
pub const STRIDES: [i32; 2] = [2, 1];
/// A pair is half trusted when the squared distance between its colours is `LEAST_SPAN` and
/// `MISFIT_WEIGHT` times the pixel's squared distance from their line.
const LEAST_SPAN: f32 = 300.0;
const MISFIT_WEIGHT: f32 = 200.0;
/// The weight of the best guess in a fit, where a sure pixel has 255.
const MOST_TRUST: f32 = 48.0;
/// Changes of colour whose variance is under this are grain, and do not change alpha.
const RIDGE: f32 = 2.0;
/// Each fit is stretched about the middle, which clears the haze that grain leaves at either end.
const STRETCH: f32 = 1.06;
/// Pixels to a task.
const CHUNK: usize = 2048;

/// An alpha, and how far it is trusted, both of 255.
type Guess = [u8; 2];

/// Evaluates an expression for each slot of a band, in parallel and with the best instructions.
macro_rules! each_slot {
    ($cpu:expr, $band:expr, $slot:ident => $value:expr) => {{
        let mut values = vec![Default::default(); $band.places.len()];
        let filled = values.par_chunks_mut(CHUNK).enumerate().try_for_each(|(index, chunk)| {
            simd!($cpu.simd, _ => for ($slot, value) in (index * CHUNK..).zip(chunk) {
                *value = $value;
            });
            $cpu.cancel.check()
        });
        filled.map(|()| values)
    }};
}

impl Cpu {
    pub(super) fn solve_band(
        &self,
        pixels: Raster,
        mut labels: Raster,
        nearby: &Raster,
        reach: i32,
        mut fine_alpha: Option<&mut Raster>,
    ) -> Result<Raster> {
        let band = Band::new(Grid::of(&pixels), Grid::of(nearby));
        let mut layer = self.with_alpha(pixels, &labels)?;
        let grid = Grid::of(&layer);
        let mut pairs: Vec<Pair> = each_slot!(self, band, slot => gathered(grid, &band, band.places[slot], reach))?;
        self.cancel.set_progress(0.6);
        for jump in JUMPS {
            pairs = each_slot!(self, band, slot => shared(grid, &band, &pairs, slot, jump))?;
        }
        let own = |layer: Grid<Pixel>, slot: usize| layer.at(band.places[slot][0], band.places[slot][1]);
        let nearby = Grid::<u8>::of(nearby);
        let free = |slot: usize| freedom(nearby.at(band.places[slot][0], band.places[slot][1]));
        let guesses: Vec<Guess> =
            each_slot!(self, band, slot => first_guess(own(grid, slot), pairs[slot], free(slot)))?;

        self.cancel.set_progress(0.75);
        labels.bytes_mut().fill(255);
        let mut trust = labels;
        scatter(&mut trust, &band, guesses.iter().map(|guess| guess[1]), |sample, trust| *sample = trust);
        let set_alpha = |pixel: &mut Pixel, alpha| pixel[3] = alpha;
        scatter(&mut layer, &band, guesses.iter().map(|guess| guess[0]), set_alpha);
        for stride in STRIDES {
            let (grid, trust) = (Grid::of(&layer), Grid::of(&trust));
            let alphas: Vec<f32> =
                each_slot!(self, band, slot => smoothed(grid, trust, band.places[slot], stride, free(slot)))?;
            if let Some(plane) = &mut fine_alpha {
                scatter(plane, &band, alphas.iter(), |sample, alpha| *sample = u16::from_f32(alpha * 257.0));
            }
            scatter(&mut layer, &band, alphas.into_iter().map(u8::from_f32), set_alpha);
        }
        let grid = Grid::of(&layer);
        let unmixed: Vec<Pixel> = each_slot!(self, band, slot => unmixed(own(grid, slot), pairs[slot]))?;
        scatter(&mut layer, &band, unmixed.into_iter(), |pixel, unmixed| *pixel = unmixed);
        Ok(layer)
    }
}

fn scatter<T: bytemuck::Pod, V>(
    plane: &mut Raster,
    band: &Band,
    values: impl Iterator<Item = V>,
    set: impl Fn(&mut T, V),
) {
    let (width, items) = (plane.width(), bytemuck::cast_slice_mut(plane.bytes_mut()));
    band.places.iter().zip(values).for_each(|(&[x, y], value)| set(&mut items[y as usize * width + x as usize], value));
}

/// The pair's alpha where the pair fits well and its colours are far apart, and else the cut's label.
#[inline(always)]
fn first_guess(pixel: Pixel, pair: Pair, freedom: f32) -> Guess {
    if !is_whole(pair) {
        return [pixel[3], 255];
    }
    let mix = mix_of(pixel, pair);
    let trust = mix.span / (mix.span + MISFIT_WEIGHT * mix.misfit + LEAST_SPAN);
    let share = (trust * 2.0).min(1.0) * freedom;
    let alpha = share * (255.0 * mix.alpha) + (1.0 - share) * f32::from(pixel[3]);
    [u8::from_f32(alpha), u8::from_f32(1.0 + MOST_TRUST * trust * trust)]
}

/// Fits alpha to colour over 5×5 pixels `stride` apart, and reads the fit at the middle one.
#[inline(always)]
fn smoothed(layer: Grid<Pixel>, trust: Grid<u8>, [x, y]: [i32; 2], stride: i32, freedom: f32) -> f32 {
    let own = layer.at(x, y);
    let (mut total, mut sums, mut products) = (0, [0; 4], [[0; 4]; 3]);
    for down in -2..=2 {
        for across in -2..=2 {
            let (x, y) = (x + across * stride, y + down * stride);
            let Some(pixel) = layer.get(x, y) else { continue };
            let weight = i32::from(trust.at(x, y));
            let offset: [i32; 4] = std::array::from_fn(|channel| i32::from(pixel[channel]) - i32::from(own[channel]));
            total += weight;
            for channel in 0..4 {
                sums[channel] += weight * offset[channel];
                (0..3).for_each(|row| products[row][channel] += weight * offset[channel] * offset[row]);
            }
        }
    }
    let alpha = f32::from(own[3]) + fit_at_origin(total, sums, products) * freedom;
    (alpha - 127.5) * STRETCH + 127.5
}

/// The ridge regression of the fourth channel on the first three, where those are all 0.
#[inline(always)]
fn fit_at_origin(total: i32, sums: [i32; 4], products: [[i32; 4]; 3]) -> f32 {
    let scale = 1.0 / total as f32;
    let mean = sums.map(|sum| sum as f32 * scale);
    let covariance = |row: usize, column: usize| products[row][column] as f32 * scale - mean[row] * mean[column];

    // Gaussian elimination, carrying the colours' means along in place of back substitution.
    let (rr, rg, rb, ra) = (covariance(0, 0) + RIDGE, covariance(0, 1), covariance(0, 2), covariance(0, 3));
    let (green_by_red, blue_by_red) = (rg / rr, rb / rr);
    let gg = covariance(1, 1) + RIDGE - green_by_red * rg;
    let (gb, ga) = (covariance(1, 2) - green_by_red * rb, covariance(1, 3) - green_by_red * ra);
    let blue_by_green = gb / gg;
    let bb = covariance(2, 2) + RIDGE - blue_by_red * rb - blue_by_green * gb;
    let ba = covariance(2, 3) - blue_by_red * ra - blue_by_green * ga;
    let green = mean[1] - green_by_red * mean[0];
    let blue = mean[2] - blue_by_red * mean[0] - blue_by_green * green;
    mean[3] - mean[0] * ra / rr - green * ga / gg - blue * ba / bb
}

/// The object's own colour: the pair's, changed as little as makes the mix come out right.
#[inline(always)]
fn unmixed(pixel: Pixel, pair: Pair) -> Pixel {
    if !is_whole(pair) {
        return pixel;
    }
    let alpha = f32::from(pixel[3]) / 255.0;
    let share = alpha / (alpha * alpha + (1.0 - alpha) * (1.0 - alpha));
    let own = |channel: usize| {
        let (background, object) = (f32::from(pair[0][channel]), f32::from(pair[1][channel]));
        u8::from_f32(object + share * (f32::from(pixel[channel]) - background - alpha * (object - background)))
    };
    [own(0), own(1), own(2), pixel[3]]
}
