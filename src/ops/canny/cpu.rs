//! The gradient, and its maxima across each edge. It is worked out in floats, which hold an 8-bit picture's sums exactly.

use super::Canny;
use super::hysteresis::{self, EDGE, STRONG, WEAK};
use crate::cpu::{Scratch, fill_bands, simd};
use crate::error::Result;
use crate::imgproc::border::Border;
use crate::imgproc::bordered_rows::BorderedRows;
use crate::imgproc::planes;
use crate::imgproc::premultiply::unpack_row;
use crate::ops::Job;
use crate::ops::Plan;
use crate::raster::{Channels, Depth, Raster, Sample, with_sample};

const BAND: usize = 64;
/// tan 22.5°, in OpenCV's 15 bits.
const TANGENT: f32 = 13573.0 / 32768.0;

pub fn run(canny: &Canny, input: &Raster, job: &mut Job) -> Result<Raster> {
    let (grey, alpha) = planes::split(input, job)?;
    let blurred = canny.blur.as_ref().map(|blur| blur.run_cpu(&grey, job)).transpose()?;
    let grey = blurred.as_ref().unwrap_or(&grey);
    let edges = with_sample!(grey.shape().depth, T => {
        let mut states = maxima::<T>(grey, canny.thresholds, job)?;
        hysteresis::follow(&mut states, &job.cancel)?;
        drawn::<T>(&states, grey.shape().depth, job)?
    });
    planes::join(edges, alpha.as_ref(), job)
}

/// One row's gradient. The magnitudes have a zero at either end.
struct Gradients {
    gx: Scratch<f32>,
    gy: Scratch<f32>,
    magnitudes: Scratch<f32>,
}

impl Gradients {
    fn new(width: usize) -> Self {
        Self { gx: Scratch::new(width), gy: Scratch::new(width), magnitudes: Scratch::new(width + 2) }
    }
}

fn maxima<T: Sample>(grey: &Raster, thresholds: [f32; 2], job: &Job) -> Result<Raster> {
    let level = job.simd;
    let mut states = Raster::for_overwrite(grey.shape().with_depth(Depth::U8));
    let scratch = || (BorderedRows::new(grey, Border::Clamp, [3, 3]), [grey.width(); 3].map(Gradients::new));
    fill_bands(&mut states, BAND, &job.cancel, scratch, |(window, gradients), top, band: &mut [u8]| {
        let mut push = |gradients: &mut [Gradients; 3], y: isize| {
            gradients.rotate_left(1);
            let Gradients { gx, gy, magnitudes } = &mut gradients[2];
            if !(0..grey.height() as isize).contains(&y) {
                return magnitudes.fill(0.0);
            }
            let rows = window.around::<T>(y, |samples, values| unpack_row(level, samples, Channels::Grey, values));
            simd!(level, _simd => sobel([&rows[0], &rows[1], &rows[2]], gx, gy, &mut magnitudes[1..]));
        };
        (top as isize - 1..=top as isize).for_each(|y| push(gradients, y));
        for (row, y) in band.chunks_exact_mut(grey.width()).zip(top as isize..) {
            push(gradients, y + 1);
            simd!(level, _simd => suppress(gradients, thresholds, row));
        }
    })?;
    Ok(states)
}

/// A row's values left of, at and right of each of `width` pixels.
#[inline(always)]
fn neighbours(row: &[f32], width: usize) -> [&[f32]; 3] {
    [&row[..width], &row[1..][..width], &row[2..][..width]]
}

#[inline(always)]
fn sobel([above, middle, below]: [&[f32]; 3], gx: &mut [f32], gy: &mut [f32], magnitudes: &mut [f32]) {
    let width = gx.len();
    let [above, middle, below] = [neighbours(above, width), neighbours(middle, width), neighbours(below, width)];
    let (gy, magnitudes) = (&mut gy[..width], &mut magnitudes[..width]);
    for x in 0..width {
        gx[x] = (above[2][x] - above[0][x]) + 2.0 * (middle[2][x] - middle[0][x]) + (below[2][x] - below[0][x]);
        gy[x] = (below[0][x] - above[0][x]) + 2.0 * (below[1][x] - above[1][x]) + (below[2][x] - above[2][x]);
        magnitudes[x] = gx[x].abs() + gy[x].abs();
    }
}

/// Of two equal neighbours along a row or a column, the first is the maximum. Along a diagonal, neither is.
#[inline(always)]
fn suppress(rows: &[Gradients; 3], [low, high]: [f32; 2], states: &mut [u8]) {
    let width = states.len();
    let above = neighbours(&rows[0].magnitudes, width);
    let middle = neighbours(&rows[1].magnitudes, width);
    let below = neighbours(&rows[2].magnitudes, width);
    let (gx, gy) = (&rows[1].gx[..width], &rows[1].gy[..width]);
    for x in 0..width {
        let own = middle[1][x];
        let (across, down) = (gx[x].abs(), gy[x].abs());
        // `&` and not `&&`, so that there are no branches.
        let in_row = (own > middle[0][x]) & (own >= middle[2][x]);
        let in_column = (own > above[1][x]) & (own >= below[1][x]);
        let in_falling = (own > above[0][x]) & (own > below[2][x]);
        let in_rising = (own > above[2][x]) & (own > below[0][x]);
        let in_diagonal = if (gx[x] < 0.0) == (gy[x] < 0.0) { in_falling } else { in_rising };
        let is_steep = down - 2.0 * across > TANGENT * across;
        let is_maximum = if down < TANGENT * across {
            in_row
        } else if is_steep {
            in_column
        } else {
            in_diagonal
        };
        states[x] = if is_maximum & (own > low) { if own > high { STRONG } else { WEAK } } else { 0 };
    }
}

fn drawn<T: Sample>(states: &Raster, depth: Depth, job: &Job) -> Result<Raster> {
    let level = job.simd;
    let white = T::from_f32(depth.white());
    let mut output = Raster::for_overwrite(states.shape().with_depth(depth));
    fill_bands(
        &mut output,
        BAND,
        &job.cancel,
        || (),
        |(), top, band: &mut [T]| {
            let pairs = band.iter_mut().zip(&states.bytes()[top * states.width()..]);
            simd!(level, _simd => pairs.for_each(|(sample, state)| *sample = if *state == EDGE { white } else { T::default() }));
        },
    )?;
    Ok(output)
}
