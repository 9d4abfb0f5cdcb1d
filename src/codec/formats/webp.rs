//! WebP: lossless through the `image` crate, and lossy through libwebp.

use image::codecs::webp::{WebPDecoder, WebPEncoder};

use super::image_crate;
use crate::codec::cause::Coded;
use crate::codec::coding::{Decoded, FIRST_FRAME, Reader, Writer};
use crate::codec::{metadata::Metadata, source::Source};
use crate::raster::{Channels, Raster};

pub const READER: Reader = Reader {
    extensions: &["webp"],
    recognises: |start| start.starts_with(b"RIFF") && start.get(8..12) == Some(b"WEBP"),
    decode,
};
pub const WRITER: Writer = Writer {
    channels: |channels| Channels::new(true, channels.has_alpha()),
    // Grey is stored as RGB, which a grey profile does not fit.
    holds_profile: Channels::has_colour,
    holds_dpi: true,
    holds_exif: true,
    has_quality: cfg!(feature = "lossy-webp"),
    longest_side: 16_383,
    ..Writer::basic("WebP", READER.extensions, encode)
};

const RIFF_HEADER_BYTES: usize = 12;
const EXTENDED_HEADER_BYTES: usize = 18;

fn decode(source: &mut dyn Source) -> Coded<Decoded> {
    let file = source.read_all()?;
    let decoder = WebPDecoder::new(std::io::Cursor::new(&file))?;
    let is_animated = decoder.has_animation();
    let mut decoded = Decoded::from(image_crate::read(decoder)?);
    decoded.notice_if(is_animated, FIRST_FRAME);
    decoded.metadata.profile = find_chunk(&file, b"ICCP").map(Into::into);
    decoded.metadata.take_xmp(find_chunk(&file, b"XMP "));
    decoded.take_exif_block(find_chunk(&file, b"EXIF"));
    Ok(decoded)
}

/// The crate would allocate whatever length a damaged chunk claims.
fn find_chunk<'a>(file: &'a [u8], wanted: &[u8; 4]) -> Option<&'a [u8]> {
    let mut rest = file.get(RIFF_HEADER_BYTES..)?;
    loop {
        let (name, after) = rest.split_first_chunk::<4>()?;
        let (length, after) = after.split_first_chunk::<4>()?;
        let length = u32::from_le_bytes(*length) as usize;
        if name == wanted {
            return after.get(..length);
        }
        rest = after.get(length.next_multiple_of(2)..)?;
    }
}

fn encode(raster: &Raster, metadata: &Metadata, quality: Option<u8>) -> Coded<Vec<u8>> {
    let mut file = Vec::new();
    match quality {
        #[cfg(feature = "lossy-webp")]
        Some(quality) => file = encode_lossy(raster, quality)?,
        _ => image_crate::write(WebPEncoder::new_lossless(&mut file), raster)?,
    }
    Ok(with_metadata(file, raster, metadata))
}

#[cfg(feature = "lossy-webp")]
fn encode_lossy(raster: &Raster, quality: u8) -> Coded<Vec<u8>> {
    use webp::{Encoder, PixelLayout};
    let layout = if raster.shape().channels.has_alpha() { PixelLayout::Rgba } else { PixelLayout::Rgb };
    let encoder = Encoder::new(raster.bytes(), layout, raster.width() as u32, raster.height() as u32);
    Ok(encoder.encode_simple(false, quality.into()).map_err(|code| format!("libwebp failed with {code:?}"))?.to_vec())
}

/// Puts an encoder's picture into the extended container, if there is anything to go with it.
fn with_metadata(plain: Vec<u8>, raster: &Raster, metadata: &Metadata) -> Vec<u8> {
    let exif = (metadata.dpi.is_some() || !metadata.exif.is_empty()).then(|| metadata.exif.block(metadata.dpi));
    if metadata.profile.is_none() && exif.is_none() && metadata.xmp.is_none() {
        return plain;
    }
    let chunk = |name: &[u8; 4], body: Option<&[u8]>| {
        let framed =
            |body: &[u8]| [name, &(body.len() as u32).to_le_bytes()[..], body, &[0][..body.len() % 2]].concat();
        body.map(framed).unwrap_or_default()
    };
    let flags = u8::from(metadata.profile.is_some()) << 5
        | u8::from(raster.has_transparency()) << 4
        | u8::from(exif.is_some()) << 3
        | u8::from(metadata.xmp.is_some()) << 2;
    let [width, height] = raster.shape().size().map(|side| (side as u32 - 1).to_le_bytes());
    let picture = &plain[RIFF_HEADER_BYTES..];
    let body = [
        &b"WEBP"[..],
        &chunk(b"VP8X", Some(&[&[flags, 0, 0, 0], &width[..3], &height[..3]].concat())),
        &chunk(b"ICCP", metadata.profile.as_deref()),
        if picture.starts_with(b"VP8X") { &picture[EXTENDED_HEADER_BYTES..] } else { picture },
        &chunk(b"EXIF", exif.as_deref()),
        &chunk(b"XMP ", metadata.xmp.as_deref().map(str::as_bytes)),
    ];
    chunk(b"RIFF", Some(&body.concat()))
}
