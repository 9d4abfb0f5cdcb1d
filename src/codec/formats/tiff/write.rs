//! Writing a TIFF, in strips that are compressed in parallel.

use std::io::Write;

use flate2::{Compression, write::ZlibEncoder};
use rayon::prelude::*;

use super::tags::{self, compression, extra, photometric, predictor};
use crate::codec::cause::Coded;
use crate::codec::colour::profile;
use crate::codec::metadata::Metadata;
use crate::codec::metadata::ifd::{BYTE, Directory, FLOAT, LONG, UNDEFINED};
use crate::raster::{Integer, Raster, Shape, with_sample};

const STRIP_BYTES: usize = 256 << 10;

pub fn encode(raster: &Raster, metadata: &Metadata, _: Option<u8>) -> Coded<Vec<u8>> {
    let shape = raster.shape();
    let rows = STRIP_BYTES.div_ceil(shape.row_bytes()).min(shape.height);
    let strips = raster.bytes().par_chunks(rows * shape.row_bytes()).map(|strip| compress(strip, shape));
    let mut file = Vec::from(if cfg!(target_endian = "little") { b"II*\0\0\0\0\0" } else { b"MM\0*\0\0\0\0" });
    let (mut offsets, mut lengths) = (Vec::new(), Vec::new());
    for strip in strips.collect::<Coded<Vec<_>>>()? {
        offsets.push(file.len() as u32);
        lengths.push(strip.len() as u32);
        file.extend(strip);
    }
    let mut fields = describe(shape, metadata);
    fields.set_words(tags::ROWS_PER_STRIP, LONG, &[rows as u32]);
    fields.set_words(tags::STRIP_OFFSETS, LONG, &offsets);
    fields.set_words(tags::STRIP_BYTE_COUNTS, LONG, &lengths);
    metadata.exif.finish_file(&mut file, fields, metadata.dpi);
    if u32::try_from(file.len()).is_ok() { Ok(file) } else { Err("a TIFF holds at most 4 GB".into()) }
}

fn describe(Shape { width, height, channels, depth }: Shape, metadata: &Metadata) -> Directory {
    let (mut fields, count) = (Directory::default(), channels.count());
    fields.set_words(tags::WIDTH, LONG, &[width as u32]);
    fields.set_words(tags::HEIGHT, LONG, &[height as u32]);
    fields.set_shorts(tags::SAMPLES_PER_PIXEL, &[count as u16]);
    fields.set_shorts(tags::BITS_PER_SAMPLE, &vec![8 * depth.bytes() as u16; count]);
    fields.set_shorts(tags::SAMPLE_FORMAT, &vec![if depth.is_float() { 3 } else { 1 }; count]);
    fields.set_shorts(
        tags::PHOTOMETRIC,
        &[if channels.has_colour() { photometric::RGB } else { photometric::BLACK_IS_ZERO }],
    );
    fields.set_shorts(tags::PLANAR_CONFIGURATION, &[1]);
    fields.set_shorts(tags::COMPRESSION, &[compression::DEFLATE]);
    if channels.has_alpha() {
        fields.set_shorts(tags::EXTRA_SAMPLES, &[extra::STRAIGHT_ALPHA]);
    }
    // Many readers lack the predictor for floats.
    if !depth.is_float() {
        fields.set_shorts(tags::PREDICTOR, &[predictor::HORIZONTAL]);
    } else if depth.white() > 1.0 {
        fields.set_words(tags::MAX_SAMPLE_VALUE, FLOAT, &vec![depth.white().to_bits(); count]);
    }
    let own = metadata.profile.clone();
    if let Some(profile) = if depth.is_linear() { profile::linear(own.as_deref(), channels) } else { own } {
        fields.set(tags::ICC_PROFILE, UNDEFINED, &profile);
    }
    if let Some(packet) = &metadata.xmp {
        fields.set(tags::XMP, BYTE, packet.as_bytes());
    }
    fields
}

fn compress(strip: &[u8], shape: Shape) -> Coded<Vec<u8>> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(2));
    with_sample!(
        shape.depth,
        T => encoder.write_all(bytemuck::cast_slice(&differences::<T>(bytemuck::cast_slice(strip), shape)))?,
        floats => encoder.write_all(strip)?
    );
    Ok(encoder.finish()?)
}

fn differences<T: Integer>(rows: &[T], shape: Shape) -> Vec<T> {
    let mut result = rows.to_vec();
    for (output, row) in result.chunks_exact_mut(shape.row_samples()).zip(rows.chunks_exact(shape.row_samples())) {
        for (sample, before) in output[shape.channels.count()..].iter_mut().zip(row) {
            *sample = T::from_level(sample.level().wrapping_sub(before.level()) & T::WHITE);
        }
    }
    result
}
