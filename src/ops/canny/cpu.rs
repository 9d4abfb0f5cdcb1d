//! The gradient, and its maxima across each edge.

use super::Canny;
use super::gradient::Gradient;
use super::hysteresis::{self, EDGE, STRONG, WEAK};
use crate::cpu::{Scratch, fill_bands, simd};
use crate::error::Result;
use crate::imgproc::border::Border;
use crate::imgproc::bordered_rows::BorderedRows;
use crate::imgproc::planes;

use crate::ops::Job;
use crate::ops::Plan;
use crate::raster::{Depth, Raster, Sample, with_sample};

const BAND: usize = 64;

pub fn run(canny: &Canny, input: &Raster, job: &mut Job) -> Result<Raster> {
    let (grey, alpha) = planes::split(input, job)?;
    let blurred = canny.blur.as_ref().map(|blur| blur.run_cpu(&grey, job)).transpose()?;
    let grey = blurred.as_ref().unwrap_or(&grey);
    let mut states = match grey.shape().depth {
        Depth::U8 => maxima::<u8, i16>(grey, canny.thresholds, job),
        Depth::U16 => maxima::<u16, f32>(grey, canny.thresholds, job),
        Depth::F32(_) => maxima::<f32, f32>(grey, canny.thresholds, job),
    }?;
    hysteresis::follow(&mut states, &job.cancel)?;
    let edges = with_sample!(grey.shape().depth, T => drawn::<T>(&states, grey.shape().depth, job))?;
    planes::join(edges, alpha.as_ref(), job)
}

/// One row's gradient. The magnitudes have a zero at either end.
struct Gradients<G> {
    gx: Scratch<G>,
    gy: Scratch<G>,
    magnitudes: Scratch<G>,
}

impl<G: Gradient> Gradients<G> {
    fn new(width: usize) -> Self {
        Self { gx: Scratch::new(width), gy: Scratch::new(width), magnitudes: Scratch::new(width + 2) }
    }
}

fn maxima<T: Sample + Into<G>, G: Gradient>(grey: &Raster, thresholds: [f32; 2], job: &Job) -> Result<Raster> {
    let (level, thresholds) = (job.simd, thresholds.map(G::threshold));
    let mut states = Raster::for_overwrite(grey.shape().with_depth(Depth::U8));
    let scratch = || (BorderedRows::new(grey, Border::Clamp, [3, 3]), [grey.width(); 3].map(Gradients::new));
    fill_bands(&mut states, BAND, &job.cancel, scratch, |(window, gradients), top, band: &mut [u8]| {
        let mut push = |gradients: &mut [Gradients<G>; 3], y: isize| {
            gradients.rotate_left(1);
            let Gradients { gx, gy, magnitudes } = &mut gradients[2];
            if !(0..grey.height() as isize).contains(&y) {
                return magnitudes.fill(G::default());
            }
            let rows = window.around::<T>(y, |samples, values: &mut [G]| {
simd!(level, _simd => values.iter_mut().zip(samples).for_each(|(value, sample)| *value = (*sample).into()));
});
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
fn neighbours<G>(row: &[G], width: usize) -> [&[G]; 3] {
    [&row[..width], &row[1..][..width], &row[2..][..width]]
}

#[inline(always)]
fn sobel<G: Gradient>([above, middle, below]: [&[G]; 3], gx: &mut [G], gy: &mut [G], magnitudes: &mut [G]) {
    let width = gx.len();
    let [above, middle, below] = [neighbours(above, width), neighbours(middle, width), neighbours(below, width)];
    let (gy, magnitudes) = (&mut gy[..width], &mut magnitudes[..width]);
    for x in 0..width {
        gx[x] = (above[2][x] - above[0][x]) + (middle[2][x] - middle[0][x]).doubled() + (below[2][x] - below[0][x]);
        gy[x] = (below[0][x] - above[0][x]) + (below[1][x] - above[1][x]).doubled() + (below[2][x] - above[2][x]);
        magnitudes[x] = gx[x].abs() + gy[x].abs();
    }
}

/// Of two equal neighbours along a row or a column, the first is the maximum. Along a diagonal, neither is.
#[inline(always)]
fn suppress<G: Gradient>(rows: &[Gradients<G>; 3], [low, high]: [G; 2], states: &mut [u8]) {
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
        let falls = (gx[x] < G::default()) == (gy[x] < G::default());
        let in_diagonal = falls & in_falling | !falls & in_rising;
        let (is_shallow, is_steep) = (G::is_shallow(across, down), G::is_steep(across, down));
        let is_maximum = is_shallow & in_row | is_steep & in_column | !(is_shallow | is_steep) & in_diagonal;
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
