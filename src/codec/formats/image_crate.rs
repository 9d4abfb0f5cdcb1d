//! Between rasters and the `image` crate's codecs.

use image::{ExtendedColorType, ImageDecoder, ImageEncoder};

use crate::codec::cause::Coded;
use crate::codec::coding::admit;
use crate::raster::{Channels, Depth, FloatScale, Raster, Shape};

pub fn read(decoder: impl ImageDecoder) -> Coded<Raster> {
    let ((width, height), kind) = (decoder.dimensions(), decoder.color_type());
    let depth = match kind.bytes_per_pixel() / kind.channel_count() {
        1 => Depth::U8,
        2 => Depth::U16,
        _ => Depth::F32(FloatScale::Linear),
    };
    // These decoders may hold the picture twice more, with alpha, before they hand it over.
    let shape = admit([width.into(), height.into()], Channels::new(kind.has_color(), kind.has_alpha()), depth, 8)?;
    let mut raster = Raster::zeroed(shape);
    decoder.read_image(raster.bytes_mut())?;
    Ok(raster)
}

/// `raster` is 8-bit.
pub fn write(encoder: impl ImageEncoder, raster: &Raster) -> Coded<()> {
    use ExtendedColorType::{L8, La8, Rgb8, Rgba8};
    let Shape { width, height, channels, .. } = raster.shape();
    Ok(encoder.write_image(
        raster.bytes(),
        width as u32,
        height as u32,
        [L8, La8, Rgb8, Rgba8][channels.count() - 1],
    )?)
}
