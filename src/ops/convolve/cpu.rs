use super::{Convolve, Finish, Tap, Window, boxes, running_sums};
use crate::cpu::{Level, Scratch, fill_bands, simd};
use crate::error::Result;
use crate::imgproc::bordered_rows::{BorderedRows, SPARE};
use crate::imgproc::floats::{Floats, floats};
use crate::imgproc::premultiply::{pack, unpack_row};
use crate::ops::Job;
use crate::raster::{Channels, Raster, Sample, with_sample};

const BAND: usize = 32;
/// Sums kept in registers, so that none waits for its own last step.
const VECTORS: usize = 8;

pub fn run(convolve: &Convolve, input: &Raster, job: &Job) -> Result<Raster> {
    with_sample!(convolve.shape.depth, T => match &convolve.window {
        Window::Matrix { size, taps } => correlate::<T>(convolve, *size, taps, input, job),
        Window::Box { side } if convolve.has_plain_bytes() && *side <= running_sums::LARGEST_SIDE => {
            running_sums::run(convolve, *side, input, job)
        }
        Window::Box { side } => boxes::run::<T>(convolve, *side, input, job),
    })
}

impl Convolve {
    /// How the samples are weighted: as a picture's without alpha, unless this is an average.
    pub(super) fn weighted_as(&self) -> Channels {
        if self.finish.is_average == 1 { self.shape.channels } else { Channels::Grey }
    }

    /// Turns a row's sums into its samples. `source` is the same row of the input.
    pub(super) fn finish_row<T: Sample>(&self, level: Level, sums: &mut [f32], source: &[T], row: &mut [T]) {
        let Finish { scale, offset, .. } = self.finish;
        // Far outside an integer's range, a value would be too large to pack. An average stays within the range, but
        // its colours are still multiplied by alpha here.
        let limit = if T::IS_FLOAT || self.finish.is_average == 1 { f32::INFINITY } else { 1e9 };
        simd!(level, _simd => sums.iter_mut().for_each(|sum| {
            let value = sum.mul_add(scale, offset);
            *sum = if value > limit { limit } else if value < -limit { -limit } else { value };
        }));
        pack(level, sums, self.weighted_as(), None, row);
        let channels = self.shape.channels;
        if channels.has_alpha() && self.weighted_as() != channels {
            let alphas = row.iter_mut().zip(source).skip(channels.colours()).step_by(channels.count());
            alphas.for_each(|(alpha, own)| *alpha = *own);
        }
    }
}

fn correlate<T: Sample>(
    convolve: &Convolve,
    size: [usize; 2],
    taps: &[Tap],
    input: &Raster,
    job: &Job,
) -> Result<Raster> {
    let level = job.simd;
    let samples = convolve.shape.row_samples();
    let channels = convolve.shape.channels.count();
    let mut output = Raster::for_overwrite(convolve.shape);
    let scratch = || (BorderedRows::new(input, convolve.border, size), Scratch::new(samples.next_multiple_of(SPARE)));
    fill_bands(&mut output, BAND, &job.cancel, scratch, |(window, sums), top, band: &mut [T]| {
        for (row, y) in band.chunks_exact_mut(samples).zip(top..) {
            let rows = window
                .around::<T>(y as isize, |samples, values| unpack_row(level, samples, convolve.weighted_as(), values));
            let line = |tap: &Tap| (&rows[usize::from(tap.row)][usize::from(tap.column) * channels..], tap.weight);
            let lines: Vec<_> = taps.iter().map(line).collect();
            add_up(level, &lines, sums);
            convolve.finish_row(level, &mut sums[..samples], input.row(y), row);
        }
    })?;
    Ok(output)
}

/// Each sum is that of the lines' values at its own index, times the lines' weights.
fn add_up(level: Level, lines: &[(&[f32], f32)], sums: &mut [f32]) {
    #[inline(always)]
    fn in_vectors<F: Floats>(floats: F, lines: &[(&[f32], f32)], output: &mut [f32]) {
        let run = VECTORS * F::LANES;
        for (index, output) in output.chunks_exact_mut(run).enumerate() {
            let mut sums = [floats.splat(0.0); VECTORS];
            for &(line, weight) in lines {
                for (sum, values) in sums.iter_mut().zip(line[index * run..][..run].chunks_exact(F::LANES)) {
                    *sum = floats.mul_add(floats.load(values), floats.splat(weight), *sum);
                }
            }
            sums.iter().zip(output.chunks_exact_mut(F::LANES)).for_each(|(sum, output)| floats.store(*sum, output));
        }
    }
    floats!(level, floats => in_vectors(floats, lines, sums));
}
