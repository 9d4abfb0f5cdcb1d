//! From a file of any kind to an upright picture.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use image::ImageFormat;
use rayon::prelude::*;

use super::{Coded, Decoded, Loaded, Picture, Source, common, float, jpeg, npy, png, tiff};
use crate::error::{Error, Result, catch_panic};
use crate::raster::{Raster, Sample, with_kind};

pub(super) const CAMERA_RAW: &str = "camera raw";

pub fn load(path: &Path) -> Result<Loaded> {
    let unreadable = |cause| Error::open(path, plain_cause(&cause));
    let mut file = File::open(path).map_err(unreadable)?;
    if file.metadata().map_err(unreadable)?.is_file() {
        return read(&mut BufReader::new(file), path);
    }
    // Decoders seek, which a pipe cannot.
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(unreadable)?;
    decode(&bytes, path)
}

/// The photo that Diptych carries with it.
pub fn sample_photo() -> Result<Picture> {
    decode(include_bytes!("../../assets/sample.jpg"), Path::new("sample.jpg")).map(|loaded| loaded.picture)
}

/// `name` is only for messages.
pub fn decode(bytes: &[u8], name: &Path) -> Result<Loaded> {
    read(&mut Cursor::new(bytes), name)
}

fn read(source: &mut dyn Source, name: &Path) -> Result<Loaded> {
    let decoded = catch_panic(|| Ok(decode_any(source))).unwrap_or_else(|_| Err("the file is damaged".into()));
    let Decoded { mut raster, mut metadata, orientation, notices } =
        decoded.map_err(|cause| Error::open(name, plain_cause(&*cause)))?;
    if (2..=8).contains(&orientation) {
        raster = with_kind!(raster.shape(), T, C => upright::<T, C>(&raster, orientation));
        metadata.dpi = metadata.dpi.map(|[across, down]| if orientation > 4 { [down, across] } else { [across, down] });
    }
    metadata.dpi = metadata.dpi.filter(|dpi| dpi.iter().all(|density| (1.0..=65_535.0).contains(density)));
    let notices = notices.iter().map(|notice| format!("{}: {notice}", name.display())).collect();
    Ok(Loaded { picture: Picture { raster: Arc::new(raster), metadata }, notices })
}

fn decode_any(source: &mut dyn Source) -> Coded<Decoded> {
    let start = source.fill_buf()?;
    if let Some(kind) = refused_kind(start) {
        return Err(refusal(kind).into());
    }
    match (start, image::guess_format(start)) {
        ([], _) => Err("the file is empty".into()),
        ([0x93, b'N', b'U', b'M', b'P', b'Y', ..], _) => npy::decode(source),
        ([b'P', b'f' | b'F', b'\n' | b'\r' | b' ', ..], _) => float::decode_pfm(source),
        ([b'I', b'I', b'+', 0, ..] | [b'M', b'M', 0, b'+', ..], _) | (_, Ok(ImageFormat::Tiff)) => tiff::decode(source),
        (_, Ok(ImageFormat::Jpeg)) => jpeg::decode(source),
        (_, Ok(ImageFormat::Png)) => png::decode(source),
        (_, Ok(format)) => common::decode(source, format),
        (_, Err(_)) => Err("it is not a picture of any kind that Diptych reads".into()),
    }
}

/// Kinds that people will try, and that Diptych has no decoder for.
fn refused_kind(start: &[u8]) -> Option<&'static str> {
    const SIGNATURES: &[(usize, &[u8], &str)] = &[
        (4, b"ftypavi", "AVIF"),
        (4, b"ftyphe", "HEIC"),
        (4, b"ftypmif1", "HEIF"),
        (4, b"ftypmsf1", "HEIF"),
        (0, b"\xff\x0a", "JPEG XL"),
        (4, b"JXL ", "JPEG XL"),
        (4, b"jP  ", "JPEG 2000"),
        (0, b"\xff\x4f\xff\x51", "JPEG 2000"),
        (0, b"II\xbc", "JPEG XR"),
        (0, b"\xff\xd8\xff\xf7", "JPEG-LS"),
        (4, b"ftypcrx ", CAMERA_RAW),
        (0, b"II*\0\x10\0\0\0CR", CAMERA_RAW),
        (0, b"FUJIFILM", CAMERA_RAW),
        (0, b"IIRO", CAMERA_RAW),
        (0, b"IIU\0", CAMERA_RAW),
        (0, b"8BPS", "Photoshop"),
        (0, b"%PDF", "PDF"),
    ];
    let signed = |at: usize, signature| start.get(at..).is_some_and(|rest| rest.starts_with(signature));
    SIGNATURES.iter().find(|(at, signature, _)| signed(*at, signature)).map(|(_, _, kind)| *kind)
}

pub(super) fn refusal(kind: &str) -> String {
    format!("Diptych does not read {kind} files; export it as PNG, JPEG or TIFF first")
}

/// A library's error without its codes, and with the many ways to say "cut short" made one.
pub fn plain_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let text = error.to_string();
    let lower = text.to_lowercase();
    if ["unexpected end", "unexpected eof", "fill whole buffer", "not enough data", "missing bytes"]
        .iter()
        .any(|words| lower.contains(words))
    {
        return "the file is cut short".into();
    }
    match error.downcast_ref::<io::Error>() {
        Some(_) => lower.split(" (os error").next().unwrap_or_default().into(),
        None => text.lines().next().unwrap_or_default().trim_end_matches('.').into(),
    }
}

/// Applies an EXIF orientation from 2 to 8.
fn upright<T: Sample, const C: usize>(stored: &Raster, orientation: u8) -> Raster {
    /// Rows written together, so that turning reads whole cache lines.
    const BAND: usize = 32;
    let (width, height, turned) = (stored.width(), stored.height(), orientation > 4);
    let (from_right, from_bottom) = (matches!(orientation, 2 | 3 | 7 | 8), matches!(orientation, 3 | 4 | 6 | 7));
    let shape = if turned { stored.shape().with_size(height, width) } else { stored.shape() };
    let (source, mut result) = (stored.samples::<T>().as_chunks::<C>().0, Raster::for_overwrite(shape));
    let pixels = result.samples_mut::<T>().as_chunks_mut::<C>().0;
    pixels.par_chunks_mut(BAND * shape.width).enumerate().for_each(|(index, band)| {
        for x in 0..shape.width {
            for (row, y) in band.chunks_exact_mut(shape.width).zip(index * BAND..) {
                let (across, down) = if turned { (y, x) } else { (x, y) };
                let across = if from_right { width - 1 - across } else { across };
                row[x] = source[if from_bottom { height - 1 - down } else { down } * width + across];
            }
        }
    });
    result
}
