//! JPEG in all its forms: baseline, progressive, arithmetic, 12-bit and CMYK.

mod segments;

use libjpeg_turbo_rs::{ColorSpace, DecodeLimits, Decoder, DensityUnit, Encoder, PixelFormat, Subsampling};

use crate::codec::cause::{Coded, refusal};
use crate::codec::coding::{Decoded, GAIN_MAP, PART_MISSING, Reader, Writer, admit};
use crate::codec::colour::models::inks_to_srgb;
use crate::codec::{metadata::Metadata, source::Source};
use crate::raster::{Channels, Depth, Raster};
use segments::Integrity;

pub const READER: Reader = Reader {
    extensions: &["jpg", "jpeg", "jpe", "jfif"],
    recognises: |start| start.starts_with(b"\xff\xd8\xff"),
    decode,
};
pub const WRITER: Writer = Writer {
    channels: |channels| Channels::new(channels.has_colour(), false),
    holds_profile: |_| true,
    holds_dpi: true,
    holds_exif: true,
    has_quality: true,
    is_lossless_by_default: false,
    longest_side: 65_500,
    ..Writer::basic("JPEG", READER.extensions, encode)
};

pub const DEFAULT_QUALITY: u8 = 90;
/// Above this quality, colour keeps its full resolution.
const BEST_SUBSAMPLED_QUALITY: u8 = 90;
/// What a segment holds, less the name that starts it.
const LONGEST_METADATA: usize = 65_500;

fn decoder(stream: &[u8]) -> Coded<Decoder<'_>> {
    Ok(Decoder::new_with_limits(stream, DecodeLimits { max_pixels: u64::MAX, ..DecodeLimits::default() })?)
}

fn decode(source: &mut dyn Source) -> Coded<Decoded> {
    let file = source.read_all()?;
    let mut decoded = decode_pixels(&file)?;
    let decoder = decoder(&file)?;
    let mut profile = decoder.icc_profile().ok().flatten();
    if decoded.raster.shape().channels == Channels::Rgba {
        // JPEG files store inks inverted, as Photoshop first wrote them.
        decoded.raster.bytes_mut().iter_mut().for_each(|ink| *ink = !*ink);
        decoded.raster = inks_to_srgb(&decoded.raster, profile.take().as_deref());
    }
    decoded.metadata.profile = profile.map(Into::into);
    let density = decoder.density();
    let units_an_inch = match density.unit {
        DensityUnit::Unknown => None,
        DensityUnit::Dpi => Some(1.0),
        DensityUnit::Dpcm => Some(2.54),
    };
    decoded.metadata.dpi = units_an_inch.map(|units| [density.x, density.y].map(|dots| f64::from(dots) * units));
    decoded.take_exif_block(decoder.exif_data());
    decoded.metadata.take_xmp(decoder.xmp_data());
    decoded.metadata.take_iptc(decoder.iptc_data());
    decoded.notice_if(segments::has_gain_map(&file), GAIN_MAP);
    Ok(decoded)
}

/// With no metadata, and a notice if they are damaged. Four channels are inks, as they are stored.
pub fn decode_pixels(stream: &[u8]) -> Coded<Decoded> {
    let decoder = decoder(stream)?;
    let (header, inks) = (decoder.header(), matches!(decoder.jpeg_color_space(), ColorSpace::Cmyk | ColorSpace::Ycck));
    let (channels, precision) = (Channels::new(header.components.len() > 1, inks), header.precision);
    // The decoder holds a plane for each component, and for some forms its 16-bit coefficients too.
    let shape = admit([header.width.into(), header.height.into()], channels, Depth::U8, 3 * channels.count())?;
    let integrity = segments::integrity(stream);
    let mut is_damaged = matches!(integrity, Integrity::Broken);
    let raster = match precision {
        8 => {
            let mut raster = Raster::zeroed(shape);
            if let Integrity::Doubtful(scan_end) = integrity {
                // Zeros in place of detail fill the picture early, so the scan's last bytes are then not needed.
                let shortened = [&stream[..scan_end - 4], &stream[scan_end..]].concat();
                is_damaged = decode_8_bits(&shortened, &mut raster).unwrap_or(false);
            }
            is_damaged |= !decode_8_bits(stream, &mut raster)?;
            raster
        }
        12 if !inks => {
            let widened = |level: &i16| (*level as u16) << 4 | (*level as u16) >> 8;
            let samples: Vec<_> = libjpeg_turbo_rs::decompress_12bit(stream)?.data.iter().map(widened).collect();
            Raster::from_samples(shape.width, shape.height, channels, &samples)
        }
        _ => return Err(refusal(&format!("{precision}-bit precision JPEG")).into()),
    };
    let mut decoded = Decoded::from(raster);
    decoded.notice_if(is_damaged, PART_MISSING);
    Ok(decoded)
}

/// Says whether the decoder found nothing amiss.
fn decode_8_bits(stream: &[u8], raster: &mut Raster) -> Coded<bool> {
    let mut decoder = decoder(stream)?;
    decoder.set_output_format(pixel_format(raster.shape().channels));
    decoder.set_lenient(true);
    Ok(decoder.decode_image_into(raster.bytes_mut())?.warnings.is_empty())
}

fn pixel_format(channels: Channels) -> PixelFormat {
    match channels {
        Channels::Grey | Channels::GreyAlpha => PixelFormat::Grayscale,
        Channels::Rgb => PixelFormat::Rgb,
        Channels::Rgba => PixelFormat::Cmyk,
    }
}

fn encode(raster: &Raster, metadata: &Metadata, quality: Option<u8>) -> Coded<Vec<u8>> {
    let quality = quality.unwrap_or(DEFAULT_QUALITY);
    let subsampling = if quality > BEST_SUBSAMPLED_QUALITY { Subsampling::S444 } else { Subsampling::S420 };
    let mut exif = metadata.exif.block(metadata.dpi);
    if exif.len() > LONGEST_METADATA {
        exif = metadata.exif.without_maker_note().block(metadata.dpi);
    }
    if exif.len().max(metadata.xmp.as_deref().map_or(0, str::len)) > LONGEST_METADATA {
        return Err("its EXIF or XMP is more than the 64 kB that a JPEG holds; --metadata none leaves it out".into());
    }
    let format = pixel_format(raster.shape().channels);
    let mut encoder = Encoder::new(raster.bytes(), raster.width(), raster.height(), format)
        .quality(quality)
        .force_baseline(true)
        .subsampling(subsampling);
    if let Some(profile) = &metadata.profile {
        encoder = encoder.icc_profile(profile);
    }
    if let Some([across, down]) = metadata.dpi {
        encoder = encoder.density(1, across.round() as u16, down.round() as u16);
    }
    if !metadata.exif.is_empty() {
        encoder = encoder.exif_data(&exif);
    }
    if let Some(packet) = &metadata.xmp {
        encoder = encoder.xmp_data(packet.as_bytes());
    }
    Ok(encoder.encode()?)
}
