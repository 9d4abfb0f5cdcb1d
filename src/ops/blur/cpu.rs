use crate::cpu::fill_bands;
use crate::error::Result;
use crate::imgproc::gaussian::Gaussian;
use crate::imgproc::gaussian::cpu::{BlurredRows, PIECE};
use crate::imgproc::group::GROUP;
use crate::imgproc::premultiply::pack;
use crate::ops::Job;
use crate::raster::{Raster, with_sample};

pub fn blur(gaussian: &Gaussian, input: &Raster, job: &Job) -> Result<Raster> {
    let (shape, level) = (input.shape(), job.simd);
    let mut output = Raster::for_overwrite(shape);
    let scratch = || BlurredRows::new(gaussian, input, level);
    with_sample!(shape.depth, T => fill_bands(&mut output, GROUP, &job.cancel, scratch, |blurred, top, band: &mut [T]| {
        blurred.seek(top);
        for start in (0..shape.row_samples()).step_by(PIECE) {
            let count = PIECE.min(shape.row_samples() - start);
            for (row, values) in band.chunks_exact_mut(shape.row_samples()).zip(blurred.pieces(start, count)) {
                pack(level, values, shape.channels, None, &mut row[start..start + count]);
            }
        }
    }))?;
    Ok(output)
}
