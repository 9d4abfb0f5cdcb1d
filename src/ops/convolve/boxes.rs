//! Sums of boxes at a cost that does not grow with their side, down the columns and then along the rows.
//!
//! A line and its border are cut into blocks as long as the box. Every box is then the end of one block and the start
//! of the next, each a running sum from the edge between them (van Herk, 1992). Unlike one running sum along the whole
//! line, this never subtracts, so a huge value or a NaN spoils only the boxes that hold it.

use super::Convolve;
use crate::cpu::{Scratch, fill_bands, simd};
use crate::error::Result;
use crate::imgproc::premultiply::unpack_row;
use crate::ops::Job;
use crate::raster::{Raster, Sample, ensure_memory, with_channels};

struct Buffers {
    /// For each row of a block, the sums from there down to the block's end.
    suffixes: Scratch<f32>,
    /// The sums from the next block's start down to the latest row.
    prefix: Scratch<f32>,
    unpacked: Scratch<f32>,
    /// A row of column sums, with its border and room for a last whole block.
    bordered: Scratch<f32>,
    sums: Scratch<f32>,
}

pub fn run<T: Sample>(convolve: &Convolve, side: usize, input: &Raster, job: &Job) -> Result<Raster> {
    let &Convolve { shape, border, .. } = convolve;
    let level = job.simd;
    let radius = side / 2;
    let samples = shape.row_samples();
    let channels = shape.channels.count();
    let block_rows = side.min(shape.height);
    ensure_memory(rayon::current_num_threads() * block_rows * samples * size_of::<f32>())?;
    let whole_blocks = shape.width.next_multiple_of(side) * channels;
    let buffers = || Buffers {
        suffixes: Scratch::new(block_rows * samples),
        prefix: Scratch::new(samples),
        unpacked: Scratch::new(samples),
        bordered: Scratch::new(whole_blocks + side * channels),
        sums: Scratch::new(whole_blocks),
    };
    let add_row = |y: isize, unpacked: &mut [f32], running: &mut [f32]| {
        if let Some(y) = border.stand_in(y, shape.height) {
            unpack_row::<T>(level, input.row(y), convolve.weighted_as(), unpacked);
            simd!(level, _simd => running.iter_mut().zip(&*unpacked).for_each(|(sum, value)| *sum += value));
        }
    };
    let mut output = Raster::for_overwrite(shape);
    fill_bands(&mut output, side, &job.cancel, buffers, |buffers, top, band: &mut [T]| {
        let Buffers { suffixes, prefix, unpacked, bordered, sums } = buffers;
        let first = top as isize - radius as isize;
        prefix.fill(0.0);
        for index in (0..side).rev() {
            add_row(first + index as isize, unpacked, prefix);
            if index < block_rows {
                suffixes[index * samples..][..samples].copy_from_slice(prefix);
            }
        }
        prefix.fill(0.0);
        for (index, (row, suffix)) in band.chunks_exact_mut(samples).zip(suffixes.chunks_exact(samples)).enumerate() {
            if index > 0 {
                add_row(first + (side + index - 1) as isize, unpacked, prefix);
            }
            let columns = bordered[radius * channels..].iter_mut().zip(suffix).zip(prefix.iter());
            simd!(level, _simd => columns.for_each(|((sum, suffix), prefix)| *sum = suffix + prefix));
            border.fill_margins(&mut bordered[..samples + 2 * radius * channels], radius, channels);
            with_channels!(shape.channels, C => along_row::<C>(bordered.as_chunks().0, side, sums.as_chunks_mut().0));
            convolve.finish_row(level, &mut sums[..samples], input.row(top + index), row);
        }
    })?;
    Ok(output)
}

fn along_row<const C: usize>(pixels: &[[f32; C]], side: usize, sums: &mut [[f32; C]]) {
    let added = |one: [f32; C], other: [f32; C]| std::array::from_fn(|channel| one[channel] + other[channel]);
    for (sums, pixels) in sums.chunks_exact_mut(side).zip(pixels.windows(2 * side).step_by(side)) {
        let (own, next) = pixels.split_at(side);
        let mut running = [0.0; C];
        for (sum, pixel) in sums.iter_mut().zip(own).rev() {
            running = added(running, *pixel);
            *sum = running;
        }
        running = [0.0; C];
        for (sum, pixel) in sums[1..].iter_mut().zip(next) {
            running = added(running, *pixel);
            *sum = added(*sum, running);
        }
    }
}
