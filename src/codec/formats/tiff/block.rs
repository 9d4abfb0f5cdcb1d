//! From a strip or tile as it is stored to rows of samples.

use std::io::{Cursor, Read};

use image::codecs::webp::WebPDecoder;
use weezl::{BitOrder, decode::Decoder};

use super::fax;
use super::layout::Layout;
use super::tags::{self, compression, photometric, predictor};
use crate::codec::cause::{CUT_SHORT, Coded, DAMAGED, refusal};
use crate::codec::formats::{image_crate, jpeg};
use crate::codec::numbers::word;
use crate::raster::Raster;

pub struct Block {
    /// In the file's byte order, with each row starting on a whole byte.
    pub rows: Vec<u8>,
    pub is_damaged: bool,
}

/// Gives the first `height` rows, and perhaps more.
pub fn decode(mut stored: Vec<u8>, layout: &Layout, height: usize) -> Coded<Block> {
    if layout.fields.integer(tags::FILL_ORDER) == Some(2) && !layout.has_embedded_pictures() {
        stored.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
    }
    match layout.compression {
        compression::JPEG => {
            let decoded = jpeg::decode_pixels(&whole_jpeg(&stored, layout))?;
            Ok(Block { rows: rows_of(&decoded.raster, layout, height)?, is_damaged: !decoded.notices.is_empty() })
        }
        compression::WEBP => {
            let raster = image_crate::read(WebPDecoder::new(Cursor::new(stored))?)?;
            let channels = crate::raster::Channels::new(true, layout.samples > 3);
            Ok(Block {
                rows: rows_of(&raster.converted(channels, raster.shape().depth), layout, height)?,
                is_damaged: false,
            })
        }
        compression::FAX_RLE..=compression::FAX_4 => {
            let mut rows = vec![0; layout.block_row_bytes() * height];
            let is_damaged = !fax::decode(&stored, layout, &mut rows);
            Ok(Block { rows, is_damaged })
        }
        _ => Ok(Block { rows: decode_lossless(stored, layout, height)?, is_damaged: false }),
    }
}

fn decode_lossless(stored: Vec<u8>, layout: &Layout, height: usize) -> Coded<Vec<u8>> {
    let [across, down] = layout.subsampling()?;
    if [across, down] != [1, 1] {
        let units = layout.block_width.div_ceil(across);
        let packed = decompress(stored, layout.compression, units * height.div_ceil(down) * (across * down + 2))?;
        // A unit has the luma of its pixels, and then the two chromas that they share.
        let pixel = |at: usize| {
            let (x, y) = (at % layout.block_width, at / layout.block_width);
            let unit = &packed[(y / down * units + x / across) * (across * down + 2)..];
            [unit[y % down * across + x % across], unit[across * down], unit[across * down + 1]]
        };
        return Ok((0..layout.block_width * height).flat_map(pixel).collect());
    }
    let mut rows = decompress(stored, layout.compression, layout.block_row_bytes() * height)?;
    let each_row = rows.chunks_exact_mut(layout.block_row_bytes());
    match layout.fields.integer(tags::PREDICTOR).unwrap_or(1) as u16 {
        _ if layout.compression == compression::NONE => {}
        0 | 1 => {}
        predictor::HORIZONTAL if layout.bits.is_multiple_of(8) => each_row.for_each(|row| accumulate(row, layout)),
        predictor::FLOATING_POINT if layout.bits.is_multiple_of(8) => {
            each_row.for_each(|row| gather_floats(row, layout))
        }
        code => return Err(refusal(&format!("{}-bit predictor {code} TIFF", layout.bits)).into()),
    }
    Ok(rows)
}

fn decompress(mut stored: Vec<u8>, method: u16, length: usize) -> Coded<Vec<u8>> {
    let read = |stream: &mut dyn Read| -> Coded<Vec<u8>> {
        let mut bytes = vec![0; length];
        stream.read_exact(&mut bytes)?;
        Ok(bytes)
    };
    let mut bytes = match method {
        compression::NONE => std::mem::take(&mut stored),
        compression::LZW => decompress_lzw(&stored, length)?,
        compression::PACK_BITS => unpack_bits(&stored, length),
        compression::DEFLATE | compression::OLD_DEFLATE => {
            let mut stream = flate2::bufread::ZlibDecoder::new(&stored[..]);
            let bytes = read(&mut stream)?;
            // Reading on has the checksum checked, which is often the only sign of damage.
            match stream.read(&mut [0]) {
                Err(error) if error.kind() != std::io::ErrorKind::UnexpectedEof => return Err(DAMAGED.into()),
                _ => bytes,
            }
        }
        #[cfg(feature = "zstd")]
        compression::ZSTD => read(&mut zstd::Decoder::with_buffer(&stored[..])?)?,
        #[cfg(not(feature = "zstd"))]
        compression::ZSTD => return Err("this Diptych was built without its zstd feature, which the TIFF needs".into()),
        _ => return Err(refusal(&format!("{} TIFF", compression_name(method))).into()),
    };
    bytes.truncate(length);
    if bytes.len() == length { Ok(bytes) } else { Err(CUT_SHORT.into()) }
}

fn compression_name(method: u16) -> String {
    match method {
        compression::OLD_JPEG => "old-style JPEG".into(),
        33003..=33005 | 34712 => "JPEG 2000".into(),
        34887 => "LERC".into(),
        34925 => "LZMA".into(),
        50002 | 52546 => "JPEG XL".into(),
        _ => format!("compression {method}"),
    }
}

fn decompress_lzw(mut stored: &[u8], length: usize) -> Coded<Vec<u8>> {
    // Early writers put the low bit first, which shows in the clear code that every stream starts with.
    let is_old_style = matches!(stored, [0, second, ..] if second & 1 == 1);
    let mut decoder =
        if is_old_style { Decoder::new(BitOrder::Lsb, 8) } else { Decoder::with_tiff_size_switch(BitOrder::Msb, 8) };
    let (mut bytes, mut filled) = (vec![0; length], 0);
    while filled < length {
        let step = decoder.decode_bytes(stored, &mut bytes[filled..]);
        stored = &stored[step.consumed_in..];
        filled += step.consumed_out;
        // What follows the last needed byte may be anything, such as a missing end code.
        if filled < length && (step.status.is_err() || step.consumed_in + step.consumed_out == 0) {
            return Err("its LZW data is damaged or cut short".into());
        }
    }
    Ok(bytes)
}

fn unpack_bits(mut stored: &[u8], length: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let [code, rest @ ..] = stored
        && !rest.is_empty()
        && bytes.len() < length
    {
        let (code, taken) =
            (usize::from(*code), if *code < 128 { usize::from(*code) + 1 } else { usize::from(*code > 128) });
        let (run, later) = rest.split_at(taken.min(rest.len()));
        if code > 128 {
            bytes.resize(bytes.len() + 257 - code, run[0]);
        } else {
            bytes.extend_from_slice(run);
        }
        stored = later;
    }
    bytes
}

fn accumulate_bytes(row: &mut [u8], distance: usize) {
    for at in distance..row.len() {
        row[at] = row[at].wrapping_add(row[at - distance]);
    }
}

/// Each sample was stored as its difference from the pixel before.
fn accumulate(row: &mut [u8], layout: &Layout) {
    let size = layout.bits / 8;
    let distance = size * layout.block_samples();
    if size == 1 {
        return accumulate_bytes(row, distance);
    }
    for at in (distance..row.len()).step_by(size) {
        let [before, difference] = [at - distance, at].map(|at| word(&row[at..at + size], layout.big_endian));
        let sample = &mut row[at..at + size];
        sample.copy_from_slice(&before.wrapping_add(difference).to_le_bytes()[..size]);
        if layout.big_endian {
            sample.reverse();
        }
    }
}

/// The row has every float's highest byte, then every second byte and so on, all as differences.
fn gather_floats(row: &mut [u8], layout: &Layout) {
    accumulate_bytes(row, layout.block_samples());
    let (size, planes) = (layout.bits / 8, row.to_vec());
    for (rank, plane) in planes.chunks_exact(planes.len() / size).enumerate() {
        let place = if layout.big_endian { rank } else { size - 1 - rank };
        row.chunks_exact_mut(size).zip(plane).for_each(|(sample, byte)| sample[place] = *byte);
    }
}

/// The page keeps the tables that its blocks share, and says itself whether they hold RGB.
fn whole_jpeg(stored: &[u8], layout: &Layout) -> Vec<u8> {
    const START: &[u8] = b"\xff\xd8";
    const ADOBE_UNTRANSFORMED: &[u8] = b"\xff\xee\0\x0eAdobe\0\x64\0\0\0\0\0";
    let tables = layout.fields.bytes(tags::JPEG_TABLES).and_then(|tables| tables.get(2..tables.len().checked_sub(2)?));
    let colour = if layout.photometric == photometric::YCBCR { &[] } else { ADOBE_UNTRANSFORMED };
    [START, colour, tables.unwrap_or_default(), stored.strip_prefix(START).unwrap_or(stored)].concat()
}

fn rows_of(picture: &Raster, layout: &Layout, height: usize) -> Coded<Vec<u8>> {
    let (shape, row_bytes) = (picture.shape(), layout.block_row_bytes());
    if layout.bits != 8 {
        return Err(refusal(&format!("{}-bit JPEG TIFF", layout.bits)).into());
    } else if shape.channels.count() != layout.block_samples() || shape.row_bytes() < row_bytes || shape.height < height
    {
        return Err(DAMAGED.into());
    }
    Ok(picture.bytes().chunks_exact(shape.row_bytes()).map(|row| &row[..row_bytes]).collect::<Vec<_>>().concat())
}
