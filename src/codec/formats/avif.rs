//! AVIF: AV1 pictures in a HEIF container.

use heifer_isobmff::{HeifFile, ItemId};
use re_rav1d::pixel::YUVRange;
use re_rav1d::{Decoder, Picture, PixelLayout, Settings};

use super::heif::{self, Frame, Plane};
use crate::codec::cause::{Coded, DAMAGED};
use crate::codec::coding::Reader;

pub const READER: Reader = Reader {
    extensions: &["avif"],
    recognises: |start| heif::has_brand(start, &[b"avif", b"avis"]),
    decode: |source| heif::decode(source, &heif::Codec { name: "AVIF", item_types: &[b"av01"], decode_frame }),
};

fn decode_frame(file: &HeifFile, item: ItemId, max_pixels: u64) -> Coded<Frame> {
    // The decoder prints a complaint of its own about an empty stream.
    let stream = Some(file.item_data(item)?.into_owned()).filter(|stream| !stream.is_empty());
    let picture = stream.and_then(|stream| decode_picture(stream, max_pixels).ok()).ok_or(DAMAGED)?;
    let count = if picture.pixel_layout() == PixelLayout::I400 { 1 } else { 3 };
    Ok(Frame {
        planes: (0..count).map(|index| plane(&picture, index)).collect(),
        colour: [picture.color_primaries() as u16, picture.transfer_characteristic() as u16],
        matrix: picture.matrix_coefficients() as u16,
        is_full_range: picture.color_range() == YUVRange::Full,
    })
}

fn decode_picture(stream: Vec<u8>, max_pixels: u64) -> Result<Picture, re_rav1d::Error> {
    let mut settings = Settings::new();
    settings.set_frame_size_limit(max_pixels.try_into().unwrap_or(u32::MAX));
    settings.set_max_frame_delay(1);
    // A progressive file has a coarse layer first.
    settings.set_all_layers(false);
    // A panic in one of the decoder's own threads would leave this one waiting for ever.
    settings.set_n_threads(1);
    let mut decoder = Decoder::with_settings(&settings)?;
    match decoder.send_data(stream, None, None, None) {
        Err(error) if !error.is_again() => Err(error),
        _ => decoder.get_picture(),
    }
}

fn plane(picture: &Picture, index: usize) -> Plane {
    let (stride, height) = picture.plane_data_geometry(index.into());
    let is_halved = index > 0 && picture.pixel_layout() != PixelLayout::I444;
    let (width, bits) = (picture.width().div_ceil(1 + u32::from(is_halved)) as usize, picture.bit_depth() as u8);
    let mut samples = Vec::with_capacity(width * height as usize);
    for row in picture.plane(index.into()).chunks(stride as usize) {
        if bits == 8 {
            samples.extend(row[..width].iter().map(|sample| u16::from(*sample)));
        } else {
            samples.extend(row.as_chunks().0[..width].iter().map(|sample| u16::from_ne_bytes(*sample)));
        }
    }
    Plane { samples, width, bits }
}
