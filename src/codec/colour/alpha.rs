//! Alpha as files store it: premultiplied, or apart from the colours.

use rayon::prelude::*;

use crate::raster::{Channels, Raster, Sample, with_sample};

/// Where alpha is not between clear and opaque, the colour stays as it is.
pub fn unpremultiply(raster: &mut Raster) {
    let (shape, white) = (raster.shape(), raster.shape().depth.white());
    if shape.channels.has_alpha() {
        with_sample!(shape.depth, T => raster.samples_mut::<T>().par_chunks_mut(shape.channels.count()).for_each(|pixel| {
            let (colours, alpha) = pixel.split_at_mut(shape.channels.colours());
            divide(colours, alpha[0].to_f32() / white);
        }));
    }
}

pub fn divide<T: Sample>(colours: &mut [T], opacity: f32) {
    if opacity > 0.0 && opacity < 1.0 {
        colours.iter_mut().for_each(|sample| *sample = T::from_f32(sample.to_f32() / opacity));
    }
}

/// Takes alpha from the first channel of `alpha`, which is stretched if it is of another size.
pub fn attached(colour: &Raster, alpha: &Raster) -> Raster {
    let shape = colour.shape().with_channels(Channels::new(colour.shape().channels.has_colour(), true));
    let mut result = colour.converted(shape.channels, shape.depth).into_owned();
    let gain = shape.depth.white() / alpha.shape().depth.white();
    with_sample!(shape.depth, T => result.samples_mut::<T>().par_chunks_mut(shape.row_samples()).enumerate().for_each(|(y, row)| {
        for (x, pixel) in row.chunks_exact_mut(shape.channels.count()).enumerate() {
            let level = alpha.value(x * alpha.width() / shape.width, y * alpha.height() / shape.height, 0);
            pixel[shape.channels.colours()] = T::from_f32(level * gain);
        }
    }));
    result
}
