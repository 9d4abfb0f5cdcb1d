//! Fitting a picture to a format, and saying what that costs.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use super::atomic::write_atomically;
use super::cause::{Coded, plain_cause};
use super::coding::{Samples, Writer};
use super::colour;
use super::formats::Format;
use super::metadata::{Metadata, MetadataPolicy};
use super::picture::Picture;
use crate::error::{Error, Result, catch_panic};
use crate::raster::{Depth, Raster, ensure_memory};

#[derive(Clone, Debug, Default)]
pub struct SaveOptions {
    /// From 1 to 100, for a format that has one. Without it a WebP is lossless.
    pub quality: Option<u8>,
    /// The quality is the best that fits this, and no more than `quality`.
    pub max_size: Option<FileSize>,
    pub metadata: MetadataPolicy,
}

/// In bytes. Written as `300kB`, `1.5MB` or `2MiB`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FileSize(pub usize);

impl FromStr for FileSize {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = text.trim_end_matches(char::is_alphabetic);
        let unit = match text[number.len()..].to_lowercase().as_str() {
            "" | "b" => 1.0,
            "k" | "kb" => 1e3,
            "m" | "mb" => 1e6,
            "g" | "gb" => 1e9,
            "kib" => 1024.0,
            "mib" => 1024.0 * 1024.0,
            _ => f64::NAN,
        };
        let bytes =
            number.trim().parse::<f64>().ok().map(|number| (number * unit).round()).filter(|bytes| *bytes >= 1.0);
        let misspelt = || Error::invalid(format!("a size is written as 300kB, 1.5MB or 2MiB, not \"{text}\""));
        bytes.map(|bytes| Self(bytes as usize)).ok_or_else(misspelt)
    }
}

impl fmt::Display for FileSize {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            bytes @ ..10_000 => write!(formatter, "{bytes} bytes"),
            bytes => write!(formatter, "{} kB", bytes.div_ceil(1000)),
        }
    }
}

/// In the format that the extension names. Returns a notice for each thing that it cannot hold.
pub fn save(path: &Path, picture: &Picture, options: &SaveOptions) -> Result<Vec<String>> {
    let (bytes, notices) = encode(picture, Format::for_saving(path)?, options, path)?;
    write_atomically(path, &bytes)?;
    Ok(notices)
}

/// The file's bytes and the notices. `name` is only for messages.
pub fn encode(picture: &Picture, format: Format, options: &SaveOptions, name: &Path) -> Result<(Vec<u8>, Vec<String>)> {
    let (shape, writer) = (picture.raster.shape(), format.writer());
    if shape.width.max(shape.height) > writer.longest_side {
        let cause =
            format!("a side of a {} is at most {} pixels, and this is {shape}", writer.name, writer.longest_side);
        return Err(Error::save(name, cause));
    }
    let mut losses = Vec::from_iter(writer.caveat);
    let bytes = catch_panic(|| {
        let mut metadata = fit_description(picture.metadata.filtered(options.metadata), writer, &mut losses);
        let coloured = fit_colour(picture, format, &mut metadata, &mut losses);
        let raster = fit_kind(&coloured, writer, &mut losses);
        // An encoder may hold its output twice over, and that may be as large as the raster.
        ensure_memory(2 * raster.shape().bytes())?;
        fit_size(&raster, &metadata, writer, options).map_err(|cause| Error::save(name, plain_cause(&*cause)))
    })?;
    Ok((bytes, losses.iter().map(|loss| format!("{}: {} {loss}", name.display(), writer.name)).collect()))
}

fn fit_description(metadata: Metadata, writer: &Writer, losses: &mut Vec<&str>) -> Metadata {
    if metadata.dpi.is_some() && !writer.holds_dpi {
        losses.push("holds no resolution, so the DPI was left out");
    }
    if (!metadata.exif.is_empty() || metadata.xmp.is_some()) && !writer.holds_exif {
        losses.push("holds no EXIF or XMP, so dates and credits were left out");
    }
    metadata
}

fn fit_colour<'a>(
    picture: &'a Picture,
    format: Format,
    metadata: &mut Metadata,
    losses: &mut Vec<&str>,
) -> Cow<'a, Raster> {
    let (raster, writer) = (&*picture.raster, format.writer());
    let shape = raster.shape();
    let profile = colour::fitting_profile(metadata, shape.channels).cloned();
    if metadata.profile != profile && metadata.hdr.is_none() {
        metadata.png_colour.clear();
    }
    metadata.profile = profile.clone();
    let is_stated = format == Format::Png && !metadata.png_colour.is_empty();
    let is_held =
        is_stated || (metadata.hdr.is_none() && (profile.is_none() || (writer.holds_profile)(shape.channels)));
    let keeps_floats = shape.depth.is_float() && matches!(writer.samples, Samples::Any | Samples::LinearFloats);
    if writer.samples == Samples::LinearFloats && !shape.depth.is_float() {
        metadata.profile = None;
        Cow::Owned(colour::to_linear_light(raster, profile.as_deref(), metadata.hdr))
    } else if is_held {
        if keeps_floats { Cow::Borrowed(raster) } else { colour::in_display_range(raster, metadata) }
    } else if keeps_floats || format == Format::Npy {
        losses.push("cannot hold the colour profile, so it was left out and the values are as they were");
        Cow::Borrowed(raster)
    } else {
        losses.push(match metadata.hdr {
            Some(_) => "gets the HDR picture tone-mapped to sRGB, as an ordinary screen shows it",
            None => "cannot hold the colour profile, so the colours were converted to sRGB",
        });
        metadata.profile = None;
        colour::to_srgb(picture)
    }
}

fn fit_kind<'a>(raster: &'a Raster, writer: &Writer, losses: &mut Vec<&str>) -> Cow<'a, Raster> {
    let shape = raster.shape();
    let channels = (writer.channels)(shape.channels);
    let depth = match writer.samples {
        Samples::Bytes => Depth::U8,
        Samples::Integers if shape.depth.is_float() => Depth::U16,
        _ => shape.depth,
    };
    let is_rounded = shape.depth.is_float() && !depth.is_float();
    let is_clipped =
        is_rounded && !raster.samples::<f32>().iter().all(|value| (0.0..=shape.depth.white()).contains(value));
    let possible_losses = [
        (
            !channels.has_alpha() && raster.has_transparency(),
            "holds no transparency, so the picture was laid over white",
        ),
        (shape.depth == Depth::U16 && depth == Depth::U8, "holds 8 bits a sample, so the 16 were rounded"),
        (is_rounded && !is_clipped, "holds no floats, so they were rounded"),
        (is_clipped, "holds no floats, so those beyond black and white were clipped; .tif, .exr and .npy keep them"),
        (!channels.has_colour() && shape.channels.has_colour(), "holds no colour, so the picture was made grey"),
        (
            writer.samples == Samples::LinearFloats && !depth.is_linear(),
            "is shown as linear light, so these values, which are kept as they were, will look lighter",
        ),
    ];
    losses.extend(possible_losses.iter().filter(|(lost, _)| *lost).map(|(_, loss)| loss));
    raster.converted(channels, depth)
}

/// Bisects the quality, since size grows with it.
fn fit_size(raster: &Raster, metadata: &Metadata, writer: &Writer, options: &SaveOptions) -> Coded<Vec<u8>> {
    let at = |quality| (writer.encode)(raster, metadata, quality);
    let quality = options.quality.filter(|_| writer.has_quality);
    let first = at(quality)?;
    let Some(limit) = options.max_size else { return Ok(first) };
    if !writer.has_quality {
        let (name, size) = (writer.name, FileSize(first.len()));
        let cause = format!("as {name} it takes {size}, which is more than {limit}; resize it, or save it as JPEG");
        return if first.len() <= limit.0 { Ok(first) } else { Err(cause.into()) };
    }
    if first.len() <= limit.0 && (quality.is_some() || writer.is_lossless_by_default) {
        return Ok(first);
    }
    let (mut low, mut high) = (1, quality.unwrap_or(100));
    let (mut best, mut smallest) = (None, first.len());
    while low <= high {
        let middle = low.midpoint(high);
        let file = at(Some(middle))?;
        smallest = smallest.min(file.len());
        if file.len() <= limit.0 {
            (best, low) = (Some(file), middle + 1);
        } else {
            high = middle - 1;
        }
    }
    best.ok_or_else(|| {
        format!("no quality fits in {limit}, as the lowest takes {}; resize it", FileSize(smallest)).into()
    })
}
