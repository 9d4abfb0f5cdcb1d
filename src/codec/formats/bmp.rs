//! BMP. The `image` crate skips its resolution and its profile, so they are handled here.

use std::io::{Cursor, Read};

use image::codecs::bmp::{BmpDecoder, BmpEncoder};

use super::image_crate;
use crate::codec::cause::Coded;
use crate::codec::coding::{Decoded, METRES_AN_INCH, Reader, Writer};
use crate::codec::{metadata::Metadata, source::Source};
use crate::raster::{Channels, Raster};

pub const READER: Reader = Reader { extensions: &["bmp"], recognises: |start| start.starts_with(b"BM"), decode };
pub const WRITER: Writer = Writer {
    channels: |channels| if channels.has_alpha() { Channels::Rgba } else { channels },
    holds_dpi: true,
    longest_side: 65_535,
    ..Writer::basic("BMP", READER.extensions, encode)
};

// Offsets in the file. The profile's came with version 5.
const INFO_HEADER: usize = 14;
const DENSITY: usize = 38;
const COLOUR_SPACE: usize = 70;
const PROFILE: usize = 126;

fn decode(source: &mut dyn Source) -> Coded<Decoded> {
    let mut decoded = Decoded::from(image_crate::read(BmpDecoder::new(&mut *source)?)?);
    let mut header = Vec::new();
    source.rewind()?;
    source.take(PROFILE as u64 + 8).read_to_end(&mut header)?;
    header.truncate(INFO_HEADER + usize::from(header[INFO_HEADER]));
    let word = |at: usize| Some(u32::from_le_bytes(*header.get(at..)?.first_chunk()?));
    decoded.metadata.dpi =
        word(DENSITY).zip(word(DENSITY + 4)).map(|(x, y)| [x, y].map(|density| f64::from(density) * METRES_AN_INCH));
    if word(COLOUR_SPACE) == Some(u32::from_be_bytes(*b"MBED"))
        && let Some((offset, length)) = word(PROFILE).zip(word(PROFILE + 4))
    {
        decoded.metadata.profile =
            source.read_at(INFO_HEADER as u64 + u64::from(offset), length.into()).ok().map(Into::into);
    }
    Ok(decoded)
}

fn encode(raster: &Raster, metadata: &Metadata, _: Option<u8>) -> Coded<Vec<u8>> {
    let mut file = Vec::new();
    image_crate::write(BmpEncoder::new(&mut Cursor::new(&mut file)), raster)?;
    let densities = metadata.dpi.unwrap_or_default().map(|dpi| ((dpi / METRES_AN_INCH).round() as u32).to_le_bytes());
    file[DENSITY..][..8].copy_from_slice(densities.as_flattened());
    Ok(file)
}
