mod colours;
mod damage;
mod metadata;
mod opening;
mod samples;
mod saving;

use std::io::Cursor;
use std::path::Path;

use tiff::encoder::{TiffEncoder, colortype};
use tiff::tags::Tag;

use super::colour::to_srgb;
use super::*;
use crate::ops::testing::noise;
use crate::raster::{Channels, Depth, Raster, Shape};

fn encoded_with(picture: &Picture, format: Format, options: SaveOptions) -> Vec<u8> {
    encode(picture, format, &options, Path::new("out")).unwrap().0
}

fn encoded(picture: &Picture, format: Format) -> Vec<u8> {
    encoded_with(picture, format, SaveOptions::default())
}

fn decoded(bytes: &[u8]) -> Loaded {
    decode(bytes, Path::new("in")).unwrap()
}

fn refusal(bytes: &[u8]) -> String {
    decode(bytes, Path::new("in")).unwrap_err().to_string()
}

fn is_told(bytes: &[u8]) -> bool {
    !decode(bytes, Path::new("in")).is_ok_and(|loaded| loaded.notices.is_empty())
}

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

/// As the screen gets it, in 8 bits.
fn shown(picture: &Picture) -> Vec<u8> {
    to_srgb(picture).converted(picture.raster.shape().channels, Depth::U8).bytes().to_vec()
}

#[track_caller]
fn assert_close(found: &[u8], expected: &[u8], tolerance: u8, what: &str) {
    assert_eq!(found.len(), expected.len(), "{what}");
    let worst = found.iter().zip(expected).max_by_key(|(found, expected)| found.abs_diff(**expected)).unwrap();
    assert!(worst.0.abs_diff(*worst.1) <= tolerance, "{what}: {} where {} is right", worst.0, worst.1);
}

fn rgb_noise(width: usize, height: usize) -> Picture {
    noise(Shape { width, height, channels: Channels::Rgb, depth: Depth::U8 }, 3).into()
}

fn npy(kind: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{kind}', 'fortran_order': {fortran}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

/// One strip of bytes from the `tiff` crate, with `tags` in place of its own.
fn grey_tiff(width: u32, levels: &[u8], tags: &[(Tag, &[u16])]) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    let mut image = encoder.new_image::<colortype::Gray8>(width, levels.len() as u32 / width).unwrap();
    tags.iter().for_each(|(tag, values)| image.encoder().write_tag(*tag, *values).unwrap());
    image.write_data(levels).unwrap();
    file.into_inner()
}

/// One RGB pixel, and some more chunks.
fn png_with(colour: [u8; 3], chunks: &[(&[u8; 4], &[u8])]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 1, 1);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header().unwrap();
    chunks.iter().for_each(|(name, body)| writer.write_chunk(png::chunk::ChunkType(**name), body).unwrap());
    writer.write_image_data(&colour).unwrap();
    writer.finish().unwrap();
    file
}
