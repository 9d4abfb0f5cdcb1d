//! PFM: linear floats, with the bottom row first.

use std::io::Read;

use crate::codec::cause::{CUT_SHORT, Coded};
use crate::codec::coding::{Decoded, Reader, Samples, Writer, admit};
use crate::codec::{metadata::Metadata, source::Source};
use crate::raster::{Channels, Depth, FloatScale, Raster, Shape};

pub const READER: Reader = Reader {
    extensions: &["pfm"],
    recognises: |start| matches!(start, [b'P', b'f' | b'F', b'\n' | b'\r' | b' ', ..]),
    decode,
};
pub const WRITER: Writer = Writer {
    channels: |channels| Channels::new(channels.has_colour(), false),
    samples: Samples::LinearFloats,
    ..Writer::basic("PFM", READER.extensions, encode)
};

const DAMAGED_HEADER: &str = "its PFM header is damaged";

fn decode(source: &mut dyn Source) -> Coded<Decoded> {
    let channels = Channels::new(next_word(source)? == "PF", false);
    let mut side = || -> Coded<u64> { Ok(next_word(source)?.parse().map_err(|_| DAMAGED_HEADER)?) };
    let size = [side()?, side()?];
    // The scale's sign gives the byte order. Its size names a unit, which leaves the values as they are.
    let scale: f32 = next_word(source)?.parse().map_err(|_| DAMAGED_HEADER)?;
    let shape = admit(size, channels, Depth::F32(FloatScale::Linear), 0)?;
    // The first value's bytes can look like spaces, so only the length tells whether the header ends in CR LF.
    let spare = source.remaining()?.checked_sub(shape.bytes() as u64).ok_or(CUT_SHORT)?;
    source.seek_relative(-1)?;
    let ends_in_two = spare > 0 && source.fill_buf()?.starts_with(b"\r\n");
    source.seek_relative(1 + i64::from(ends_in_two))?;

    let mut raster = Raster::for_overwrite(shape);
    raster.bytes_mut().rchunks_exact_mut(shape.row_bytes()).try_for_each(|row| source.read_exact(row))?;
    if (scale < 0.0) != cfg!(target_endian = "little") {
        raster.bytes_mut().chunks_exact_mut(4).for_each(<[u8]>::reverse);
    }
    Ok(raster.into())
}

/// Also takes the one space that ends it.
fn next_word(source: &mut dyn Source) -> Coded<String> {
    const LONGEST: usize = 64;
    let mut word = String::new();
    for byte in source.bytes() {
        match byte? {
            byte if !byte.is_ascii_whitespace() && word.len() < LONGEST => word.push(byte.into()),
            _ if word.is_empty() => {}
            _ => return Ok(word),
        }
    }
    Err(CUT_SHORT.into())
}

fn encode(raster: &Raster, _: &Metadata, _: Option<u8>) -> Coded<Vec<u8>> {
    let Shape { width, height, channels, .. } = raster.shape();
    let mut file = format!("P{}\n{width} {height}\n-1.0\n", if channels.has_colour() { 'F' } else { 'f' }).into_bytes();
    file.extend((0..height).rev().flat_map(|y| raster.row::<f32>(y)).flat_map(|value| value.to_le_bytes()));
    Ok(file)
}
