//! Turning a stored picture upright.

use rayon::prelude::*;

use crate::raster::{Raster, Sample, with_kind};

/// Applies an EXIF orientation.
pub fn upright(stored: Raster, orientation: u8) -> Raster {
    match orientation {
        2..=8 => with_kind!(stored.shape(), T, C => reoriented::<T, C>(&stored, orientation)),
        _ => stored,
    }
}

fn reoriented<T: Sample, const C: usize>(stored: &Raster, orientation: u8) -> Raster {
    /// Rows written together, so that turning reads whole cache lines.
    const BAND: usize = 32;
    let (width, height, turned) = (stored.width(), stored.height(), orientation > 4);
    let (from_right, from_bottom) = (matches!(orientation, 2 | 3 | 7 | 8), matches!(orientation, 3 | 4 | 6 | 7));
    let shape = if turned { stored.shape().with_size(height, width) } else { stored.shape() };
    let (source, mut result) = (stored.samples::<T>().as_chunks::<C>().0, Raster::for_overwrite(shape));
    let pixels = result.samples_mut::<T>().as_chunks_mut::<C>().0;
    pixels.par_chunks_mut(BAND * shape.width).enumerate().for_each(|(index, band)| {
        for x in 0..shape.width {
            for (row, y) in band.chunks_exact_mut(shape.width).zip(index * BAND..) {
                let (across, down) = if turned { (y, x) } else { (x, y) };
                let across = if from_right { width - 1 - across } else { across };
                row[x] = source[if from_bottom { height - 1 - down } else { down } * width + across];
            }
        }
    });
    result
}
