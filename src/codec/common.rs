//! The formats that the `image` crate handles: WebP, GIF, BMP, PNM, EXR and HDR.

use std::io::{Cursor, Read, SeekFrom};

use image::codecs::gif::{GifDecoder, GifEncoder};
use image::codecs::{bmp::BmpEncoder, webp::WebPDecoder, webp::WebPEncoder};
use image::{AnimationDecoder, ExtendedColorType, ImageDecoder, ImageEncoder, ImageFormat, ImageReader};

use super::float::{self, Light};
use super::{Coded, Decoded, FIRST_FRAME, METRES_AN_INCH, Metadata, Source, exif, load};
use crate::raster::{Channels, Depth, Raster, Shape};

// Where a BMP has its pixels a metre and, from version 5, its profile. The crate skips both.
const BMP_INFO_HEADER: usize = 14;
const BMP_DENSITY: usize = 38;
const BMP_COLOUR_SPACE: usize = 70;
const BMP_PROFILE: usize = 126;

pub fn decode(mut source: &mut dyn Source, format: ImageFormat) -> Coded<Decoded> {
    if !format.reading_enabled() {
        return Err(load::refusal(&format!("{format:?}").to_uppercase()).into());
    }
    let mut reader = ImageReader::with_format(&mut source, format);
    reader.no_limits();
    let mut decoded = read(reader.into_decoder()?, format == ImageFormat::OpenExr)?;
    source.rewind()?;
    let animated = match format {
        ImageFormat::WebP => WebPDecoder::new(&mut source)?.has_animation(),
        ImageFormat::Gif => GifDecoder::new(&mut source)?.into_frames().nth(1).is_some(),
        _ => false,
    };
    decoded.notices.extend(animated.then(|| FIRST_FRAME.into()));
    if format == ImageFormat::Bmp {
        decoded.metadata = bmp_metadata(source)?;
    }
    // A GIF is given an alpha channel whether or not it has any use for one.
    if format == ImageFormat::Gif && !decoded.raster.has_transparency() {
        decoded.raster = decoded.raster.converted(Channels::Rgb, Depth::U8).into_owned();
    }
    Ok(decoded)
}

fn read(mut decoder: impl ImageDecoder, premultiplied: bool) -> Coded<Decoded> {
    let ((width, height), kind) = (decoder.dimensions(), decoder.color_type());
    let sample_bytes = kind.bytes_per_pixel() / kind.channel_count();
    let (channels, depth) =
        (Channels::new(kind.has_color(), kind.has_alpha()), if sample_bytes == 1 { Depth::U8 } else { Depth::U16 });
    let shape = Shape { width: width as usize, height: height as usize, channels, depth }.checked()?;
    let (profile, exif) = (decoder.icc_profile().ok().flatten(), decoder.exif_metadata().ok().flatten());
    let mut decoded = if sample_bytes == 4 {
        let mut values = vec![0.0; shape.pixels() * channels.count()];
        decoder.read_image(bytemuck::cast_slice_mut(&mut values))?;
        float::to_16_bits(shape, &values, Light::Linear, premultiplied)
    } else {
        let mut raster = Raster::zeroed(shape);
        decoder.read_image(raster.bytes_mut())?;
        raster.into()
    };
    decoded.metadata.profile = profile.map(Into::into);
    exif::apply(exif.as_deref(), &mut decoded);
    Ok(decoded)
}

fn bmp_metadata(source: &mut dyn Source) -> Coded<Metadata> {
    let mut header = Vec::new();
    source.take(BMP_PROFILE as u64 + 8).read_to_end(&mut header)?;
    header.truncate(BMP_INFO_HEADER + usize::from(header[BMP_INFO_HEADER]));
    let word = |at: usize| Some(u32::from_le_bytes(*header.get(at..)?.first_chunk()?));
    let dpi = word(BMP_DENSITY)
        .zip(word(BMP_DENSITY + 4))
        .map(|(x, y)| [x, y].map(|density| f64::from(density) * METRES_AN_INCH));
    let mut metadata = Metadata { profile: None, dpi };
    if word(BMP_COLOUR_SPACE) == Some(u32::from_be_bytes(*b"MBED"))
        && let Some((offset, length)) = word(BMP_PROFILE).zip(word(BMP_PROFILE + 4))
    {
        let mut profile = Vec::new();
        source.seek(SeekFrom::Start(BMP_INFO_HEADER as u64 + u64::from(offset)))?;
        source.take(length.into()).read_to_end(&mut profile)?;
        metadata.profile = Some(profile.into());
    }
    Ok(metadata)
}

fn write(encoder: impl ImageEncoder, raster: &Raster) -> Coded<()> {
    use ExtendedColorType::{L8, L16, La8, La16, Rgb8, Rgb16, Rgba8, Rgba16};
    let Shape { width, height, channels, depth } = raster.shape();
    let kind = [[L8, La8, Rgb8, Rgba8], [L16, La16, Rgb16, Rgba16]][depth.bytes() - 1][channels.count() - 1];
    Ok(encoder.write_image(raster.bytes(), width as u32, height as u32, kind)?)
}

/// Lossless.
pub fn encode_webp(raster: &Raster, metadata: &Metadata, file: &mut Vec<u8>) -> Coded<()> {
    let mut encoder = WebPEncoder::new_lossless(file);
    if let Some(profile) = &metadata.profile {
        encoder.set_icc_profile(profile.to_vec())?;
    }
    if let Some(dpi) = metadata.dpi {
        encoder.set_exif_metadata(exif::with_dpi(dpi)?)?;
    }
    write(encoder, raster)
}

pub fn encode_bmp(raster: &Raster, metadata: &Metadata, file: &mut Vec<u8>) -> Coded<()> {
    write(BmpEncoder::new(&mut Cursor::new(&mut *file)), raster)?;
    let densities = metadata.dpi.unwrap_or_default().map(|dpi| ((dpi / METRES_AN_INCH).round() as u32).to_le_bytes());
    file[BMP_DENSITY..][..8].copy_from_slice(densities.as_flattened());
    Ok(())
}

pub fn encode_gif(raster: &Raster, file: &mut Vec<u8>) -> Coded<()> {
    /// The palette is learnt from one pixel in this many.
    const SAMPLING: i32 = 10;
    write(GifEncoder::new_with_speed(file, SAMPLING), raster)
}

/// Binary PGM or PPM. The crate's encoder refuses a 16-bit PPM.
pub fn encode_pnm(raster: &Raster, file: &mut Vec<u8>) {
    let Shape { width, height, channels, depth } = raster.shape();
    file.extend(
        format!("P{}\n{width} {height}\n{}\n", if channels.has_colour() { 6 } else { 5 }, depth.white()).bytes(),
    );
    match depth {
        Depth::U8 => file.extend_from_slice(raster.bytes()),
        _ => file.extend(raster.samples::<u16>().iter().flat_map(|sample| sample.to_be_bytes())),
    }
}
