//! PNG, through the `png` crate, which unlike `image` reads and writes the resolution.

use std::borrow::Cow;

use png::{
    BitDepth, ColorType, Decoder, DeflateCompression, Encoder, Filter, Info, Limits, PixelDimensions, Transformations,
    Unit,
};

use super::{Coded, Decoded, FIRST_FRAME, METRES_AN_INCH, Metadata, Source, exif};
use crate::raster::{Channels, Depth, Raster, Shape};

/// For the decoder's own rows and metadata: the longest row that the limits allow.
const DECODER_BYTES: usize = 1 << 30;

pub fn decode(source: &mut dyn Source) -> Coded<Decoded> {
    let mut decoder = Decoder::new_with_limits(source, Limits { bytes: DECODER_BYTES });
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    let mut reader = decoder.read_info()?;
    let ((kind, bits), (width, height)) = (reader.output_color_type(), reader.info().size());
    let depth = if bits == BitDepth::Sixteen { Depth::U16 } else { Depth::U8 };
    let shape =
        Shape { width: width as usize, height: height as usize, channels: Channels::ALL[kind.samples() - 1], depth };
    let mut decoded = Decoded::from(Raster::zeroed(shape.checked()?));
    reader.next_frame(decoded.raster.bytes_mut())?;
    swap_to_or_from_big_endian(&mut decoded.raster);
    // EXIF may follow the pixels.
    if reader.finish().is_err() {
        decoded.notices.push("the file is damaged or cut short after its pixels".into());
    }

    let info = reader.info();
    let density = info.pixel_dims.filter(|density| density.unit == Unit::Meter);
    decoded.metadata = Metadata {
        profile: info.icc_profile.as_deref().map(Into::into),
        dpi: density.map(|density| [density.xppu, density.yppu].map(|pixels| f64::from(pixels) * METRES_AN_INCH)),
    };
    exif::apply(info.exif_metadata.as_deref(), &mut decoded);
    decoded.notices.extend(info.animation_control.filter(|control| control.num_frames > 1).map(|_| FIRST_FRAME.into()));
    Ok(decoded)
}

pub fn encode(raster: &Raster, metadata: &Metadata, file: &mut Vec<u8>) -> Coded<()> {
    let Shape { width, height, channels, depth } = raster.shape();
    let mut info = Info::with_size(width as u32, height as u32);
    info.color_type =
        [ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba][channels.count() - 1];
    info.bit_depth = if depth == Depth::U8 { BitDepth::Eight } else { BitDepth::Sixteen };
    info.icc_profile = metadata.profile.as_deref().map(Cow::Borrowed);
    info.pixel_dims = metadata.dpi.map(|dpi| {
        let [xppu, yppu] = dpi.map(|dpi| (dpi / METRES_AN_INCH).round() as u32);
        PixelDimensions { xppu, yppu, unit: Unit::Meter }
    });
    let mut encoder = Encoder::with_info(file, info)?;
    encoder.set_deflate_compression(DeflateCompression::FdeflateUltraFast);
    encoder.set_filter(Filter::Adaptive);
    let mut stored = Cow::Borrowed(raster);
    if depth == Depth::U16 {
        swap_to_or_from_big_endian(stored.to_mut());
    }
    let mut writer = encoder.write_header()?;
    writer.write_image_data(stored.bytes())?;
    Ok(writer.finish()?)
}

fn swap_to_or_from_big_endian(raster: &mut Raster) {
    if raster.shape().depth == Depth::U16 {
        raster.samples_mut::<u16>().iter_mut().for_each(|sample| *sample = sample.to_be());
    }
}
