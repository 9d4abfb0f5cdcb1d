use super::Placing;
use crate::cpu::{fill_bands, simd};
use crate::error::Result;
use crate::imgproc::blend::Blend;
use crate::ops::Job;
use crate::raster::{Depth, Integer, Raster, with_kind};

const BAND: usize = 16;

pub fn run(placing: &Placing, input: &Raster, job: &Job) -> Result<Raster> {
    with_kind!(placing.input, T, C => place::<T, C>(placing, input, job))
}

fn place<T: Blend, const C: usize>(
    &Placing { output: shape, area, background, .. }: &Placing,
    input: &Raster,
    job: &Job,
) -> Result<Raster> {
    let colour = background.map(|bytes| bytes.map(|byte| T::of_byte(byte, shape.depth)));
    let level = job.simd;
    let mut output = Raster::for_overwrite(shape);
    fill_bands(
        &mut output,
        BAND,
        &job.cancel,
        || (),
        |(), top, band: &mut [T]| {
            for (row, y) in band.chunks_exact_mut(shape.row_samples()).zip(top as i32..) {
                match colour {
                    Some(colour) => row.as_chunks_mut().0.fill(colour),
                    None => row.fill(T::default()),
                }
                if area.contains(area.left, y) {
                    let sources = input.row::<T>((y - area.top) as usize).as_chunks::<C>().0;
                    let row = &mut row[area.left as usize * shape.channels.count()..];
                    simd!(level, _simd => lay(sources, colour, shape.depth, row));
                }
            }
        },
    )?;
    Ok(output)
}

#[inline(always)]
fn lay<T: Blend, const C: usize>(sources: &[[T; C]], colour: Option<[T; 3]>, depth: Depth, row: &mut [T]) {
    let colours = if C < 3 { 1 } else { 3 };
    let white = T::from_f32(depth.white());
    let alpha = |source: &[T; C]| if colours < C { source[C - 1] } else { white };
    let Some(colour) = colour else {
        for (pixel, source) in row.chunks_exact_mut(colours + 1).zip(sources) {
            pixel[..colours].copy_from_slice(&source[..colours]);
            pixel[colours] = alpha(source);
        }
        return;
    };
    for (pixel, source) in row.as_chunks_mut::<3>().0.iter_mut().zip(sources) {
        let share = if colours < C { alpha(source).to_share(depth) } else { T::Coverage::WHITE };
        for channel in 0..3 {
            pixel[channel] = colour[channel].mixed(source[channel % colours], share, T::Coverage::WHITE);
        }
    }
}
