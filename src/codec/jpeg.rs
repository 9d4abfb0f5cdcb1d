//! JPEG in all its forms: baseline, progressive, arithmetic, 12-bit and CMYK.

use libjpeg_turbo_rs::{
    ColorSpace, DecodeLimits, DecodeWarning, Decoder, DensityUnit, Encoder, PixelFormat, Subsampling,
};

use super::{Coded, Decoded, Metadata, Source, colour, exif};
use crate::raster::{Channels, Depth, Raster, Shape};

pub const DEFAULT_QUALITY: u8 = 90;
/// Above this quality, colour keeps its full resolution.
const BEST_SUBSAMPLED_QUALITY: u8 = 90;
const START_OF_SCAN: u8 = 0xda;
const END_OF_IMAGE: u8 = 0xd9;
const PART_MISSING: &str = "the file is damaged or cut short, so part of the picture is missing";

pub fn decode(source: &mut dyn Source) -> Coded<Decoded> {
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes)?;
    let mut decoder =
        Decoder::new_with_limits(&bytes, DecodeLimits { max_pixels: u64::MAX, ..DecodeLimits::default() })?;
    let (header, inks) = (decoder.header(), matches!(decoder.jpeg_color_space(), ColorSpace::Cmyk | ColorSpace::Ycck));
    let (channels, precision) = (Channels::new(header.components.len() > 1, inks), header.precision);
    let shape =
        Shape { width: header.width.into(), height: header.height.into(), channels, depth: Depth::U8 }.checked()?;
    let mut profile = decoder.icc_profile().ok().flatten();

    let mut decoded = match precision {
        8 => {
            decoder.set_output_format(pixel_format(channels));
            decoder.set_lenient(true);
            decode_8_bits(&decoder, shape)?
        }
        12 if !inks => {
            let widened = |level: &i16| (*level as u16) << 4 | (*level as u16) >> 8;
            let samples: Vec<_> = libjpeg_turbo_rs::decompress_12bit(&bytes)?.data.iter().map(widened).collect();
            Raster::from_samples(shape.width, shape.height, channels, &samples).into()
        }
        _ => return Err(super::load::refusal(&format!("{precision}-bit precision JPEG")).into()),
    };
    // Arithmetic coding reads on past the end of its data without a murmur, so look for the end marker.
    let last = |marker: u8| bytes.windows(2).rposition(|pair| pair == [0xff, marker]);
    if decoder.is_arithmetic() && last(END_OF_IMAGE) < last(START_OF_SCAN) {
        decoded.notices = vec![PART_MISSING.into()];
    }
    if inks {
        // JPEG stores inks inverted, as Photoshop first wrote them.
        decoded.raster.bytes_mut().iter_mut().for_each(|ink| *ink = !*ink);
        decoded.raster = colour::inks_to_srgb(&decoded.raster, profile.take().as_deref());
    }
    let density = decoder.density();
    let unit = match density.unit {
        DensityUnit::Unknown => 1,
        DensityUnit::Dpi => 2,
        DensityUnit::Dpcm => 3,
    };
    let dpi = exif::dpi(Some(unit), Some(density.x.into()), Some(density.y.into()));
    decoded.metadata = Metadata { profile: profile.map(Into::into), dpi };
    exif::apply(decoder.exif_data(), &mut decoded);
    Ok(decoded)
}

fn decode_8_bits(decoder: &Decoder, shape: Shape) -> Coded<Decoded> {
    let mut decoded = Decoded::from(Raster::zeroed(shape));
    let warnings = decoder.decode_image_into(decoded.raster.bytes_mut())?.warnings;
    if warnings.iter().any(|warning| !matches!(warning, DecodeWarning::ExtraneousData { .. })) {
        decoded.notices.push(PART_MISSING.into());
    }
    Ok(decoded)
}

/// Four channels stand for inks.
fn pixel_format(channels: Channels) -> PixelFormat {
    match channels {
        Channels::Grey | Channels::GreyAlpha => PixelFormat::Grayscale,
        Channels::Rgb => PixelFormat::Rgb,
        Channels::Rgba => PixelFormat::Cmyk,
    }
}

pub fn encode(raster: &Raster, metadata: &Metadata, quality: u8) -> Coded<Vec<u8>> {
    let subsampling = if quality > BEST_SUBSAMPLED_QUALITY { Subsampling::S444 } else { Subsampling::S420 };
    let format = pixel_format(raster.shape().channels);
    let mut encoder =
        Encoder::new(raster.bytes(), raster.width(), raster.height(), format).quality(quality).subsampling(subsampling);
    if let Some(profile) = &metadata.profile {
        encoder = encoder.icc_profile(profile);
    }
    if let Some([across, down]) = metadata.dpi {
        encoder = encoder.density(1, across.round() as u16, down.round() as u16);
    }
    Ok(encoder.encode()?)
}
