use super::{Size, Sobel, boxes};
use crate::cpu::{Level, Scratch, fill_bands, simd};
use crate::error::Result;
use crate::imgproc::border::Border;
use crate::imgproc::sum::{Sum, Weighable};
use crate::ops::Job;
use crate::param::Choice;
use crate::raster::{Depth, Raster, Sample};

const BAND: usize = 64;
/// Pixels finished at a time, so that their sums stay in the first-level cache.
const PIECE: usize = 1024;
const BLOCK: usize = 32;

pub fn run(sobel: &Sobel, grey: &Raster, job: &Job) -> Result<Raster> {
    match (grey.shape().depth, sobel.size) {
        _ if sobel.is_usual() && sobel.border != Border::Zero && grey.width() >= boxes::NARROWEST => {
            boxes::run(sobel, grey, job)
        }
        (Depth::U8, Size::Three) => run_as::<u8, i16, 3>(sobel, grey, job),
        (Depth::U8, Size::Five) => run_as::<u8, i16, 5>(sobel, grey, job),
        (Depth::U8, Size::Seven) => run_as::<u8, i32, 7>(sobel, grey, job),
        (Depth::U16, Size::Three) => run_as::<u16, i32, 3>(sobel, grey, job),
        (Depth::U16, Size::Five) => run_as::<u16, i32, 5>(sobel, grey, job),
        (Depth::U16, Size::Seven) => run_as::<u16, i32, 7>(sobel, grey, job),
        (Depth::F32(_), Size::Three) => run_as::<f32, f32, 3>(sobel, grey, job),
        (Depth::F32(_), Size::Five) => run_as::<f32, f32, 5>(sobel, grey, job),
        (Depth::F32(_), Size::Seven) => run_as::<f32, f32, 7>(sobel, grey, job),
    }
}

fn run_as<T: Sample, S: Sum<T>, const SIZE: usize>(sobel: &Sobel, grey: &Raster, job: &Job) -> Result<Raster> {
    let (shape, level, radius) = (grey.shape().with_channels(sobel.view.channels()), job.simd, SIZE as isize / 2);
    let mut output = Raster::for_overwrite(shape);
    let scratch = || Window::<S, SIZE>::new(shape.width);
    fill_bands(&mut output, BAND, &job.cancel, scratch, |window, top, band: &mut [T]| {
        (top as isize - radius..top as isize + radius).for_each(|y| window.push::<T>(sobel, grey, y, level));
        for (row, y) in band.chunks_exact_mut(shape.row_samples()).zip(top as isize..) {
            window.push::<T>(sobel, grey, y + radius, level);
            for (index, piece) in row.chunks_mut(PIECE * shape.channels.count()).enumerate() {
                let [gx, gy] = window.gradients(index * PIECE, piece.len() / shape.channels.count(), level);
                show(sobel, gx, gy, piece, level);
            }
        }
    })?;
    Ok(output)
}

fn show<T: Sample, S: Sum<T>>(sobel: &Sobel, gx: &[S], gy: &[S], output: &mut [T], level: Level) {
    simd!(level, _simd => sobel.view.fill(gx, gy, output));
}

/// The rows under the Sobel window: smoothed, and with their border on both sides.
struct Window<S, const SIZE: usize> {
    rows: [Scratch<S>; SIZE],
    smoothed_columns: Scratch<S>,
    /// Enough for a row of any samples.
    zeros: Vec<f32>,
    /// A piece filtered down the columns with either set of weights, and then its gx and gy.
    sums: [Scratch<S>; 4],
}

impl<S: Weighable, const SIZE: usize> Window<S, SIZE> {
    const WEIGHTS: [&'static [i16]; 2] = Size::ALL[SIZE / 2 - 1].weights();

    fn new(width: usize) -> Self {
        let line = Scratch::new;
        Self {
            rows: [width + SIZE - 1 + BLOCK; SIZE].map(line),
            smoothed_columns: line(width + 2),
            zeros: vec![0.0; width],
            sums: [PIECE + BLOCK; 4].map(line),
        }
    }

    /// Drops the top row, and adds row `y` at the bottom.
    fn push<T: Sample>(&mut self, &Sobel { smooth, border, .. }: &Sobel, grey: &Raster, y: isize, level: Level)
    where
        S: Sum<T>,
    {
        self.rows.rotate_left(1);
        let Some(centre) = border.stand_in(y, grey.height()) else { return self.rows[SIZE - 1].fill(S::default()) };
        let zeros = &bytemuck::cast_slice::<f32, T>(&self.zeros)[..grey.width()];
        let row_at =
            |offset| border.stand_in(centre as isize + offset, grey.height()).map_or(zeros, |y| grey.row::<T>(y));
        let [above, middle, below] = [-1, 0, 1].map(row_at);
        let (row, columns) = (&mut self.rows[SIZE - 1][SIZE / 2..], &mut self.smoothed_columns[..]);
        simd!(level, _simd => if smooth {
            for (((sum, above), middle), below) in columns[1..].iter_mut().zip(above).zip(middle).zip(below) {
                *sum = S::of(*above) + S::of(*middle) * S::from(2) + S::of(*below);
            }
            border.fill_margins(columns, 1, 1);
            for (sample, &[left, middle, right]) in row.iter_mut().zip(columns.array_windows()) {
                *sample = (left + middle * S::from(2) + right).shifted(4);
            }
        } else {
            for (sample, level) in row.iter_mut().zip(middle) {
                *sample = S::of(*level);
            }
        });
        border.fill_margins(&mut self.rows[SIZE - 1][..grey.width() + SIZE - 1], SIZE / 2, 1);
    }

    fn gradients(&mut self, start: usize, count: usize, level: Level) -> [&[S]; 2] {
        let [sloped, belled, gx, gy] = &mut self.sums;
        let down = self.rows.each_ref().map(|row| &row[start..]);
        simd!(level, _simd => {
            weigh(down, Self::WEIGHTS[0], count + SIZE - 1, sloped);
            weigh(down, Self::WEIGHTS[1], count + SIZE - 1, belled);
            weigh::<S, SIZE>(std::array::from_fn(|tap| &belled[tap..]), Self::WEIGHTS[0], count, gx);
            weigh::<S, SIZE>(std::array::from_fn(|tap| &sloped[tap..]), Self::WEIGHTS[1], count, gy);
        });
        [&gx[..count], &gy[..count]]
    }
}

/// Works in whole blocks, so all the slices have a block to spare past `count`.
#[inline(always)]
fn weigh<S: Weighable, const SIZE: usize>(lines: [&[S]; SIZE], weights: &[i16], count: usize, output: &mut [S]) {
    for (block, start) in output.as_chunks_mut::<BLOCK>().0.iter_mut().zip((0..count).step_by(BLOCK)) {
        let mut sums = [S::default(); BLOCK];
        for (line, weight) in lines.iter().zip(weights) {
            for (sum, value) in sums.iter_mut().zip(&line[start..][..BLOCK]) {
                *sum = *sum + *value * S::from(*weight);
            }
        }
        *block = sums;
    }
}
