//! Fitting a picture to a format, and saying what that costs.

use std::borrow::Cow;
use std::path::Path;

use super::{Coded, Format, Metadata, Picture, colour, common, jpeg, load, png, tiff, write_atomically};
use crate::error::{Error, Result, catch_panic};
use crate::raster::{Channels, Depth, Raster};

/// In the format that the extension names. Returns a notice for each thing that it cannot hold.
pub fn save(path: &Path, picture: &Picture, quality: Option<u8>) -> Result<Vec<String>> {
    let (bytes, notices) = encode(picture, Format::for_saving(path)?, quality, path)?;
    write_atomically(path, &bytes)?;
    Ok(notices)
}

/// The file's bytes and the notices. `quality` is JPEG's, from 1 to 100; `name` is only for messages.
pub fn encode(picture: &Picture, format: Format, quality: Option<u8>, name: &Path) -> Result<(Vec<u8>, Vec<String>)> {
    let (shape, longest) = (picture.raster.shape(), format.longest_side());
    if shape.width.max(shape.height) > longest {
        return Err(Error::save(
            name,
            format!("a side of a {} is at most {longest} pixels, and this is {shape}", format.name()),
        ));
    }
    let mut losses = Vec::new();
    let (coloured, metadata) = fit_metadata(picture, format, &mut losses);
    let raster = fit_kind(&coloured, format, &mut losses);
    let bytes = catch_panic(|| {
        write(&raster, &metadata, format, quality).map_err(|cause| Error::save(name, load::plain_cause(&*cause)))
    })?;
    Ok((bytes, losses.iter().map(|loss| format!("{}: {} {loss}", name.display(), format.name())).collect()))
}

fn fit_metadata<'a>(picture: &'a Picture, format: Format, losses: &mut Vec<&str>) -> (Cow<'a, Raster>, Metadata) {
    let (profile, dpi) = (colour::fitting_profile(picture).cloned(), picture.metadata.dpi);
    if dpi.is_some() && !format.holds_dpi() {
        losses.push("holds no resolution, so the DPI was left out");
    }
    // WebP stores grey as RGB, which a grey profile does not fit.
    let holds_profile =
        format.holds_profile() && (format != Format::WebP || picture.raster.shape().channels.has_colour());
    if profile.is_some() && !holds_profile {
        losses.push("cannot hold the colour profile, so the colours were converted to sRGB");
        return (colour::to_srgb(picture), Metadata { profile: None, dpi });
    }
    (Cow::Borrowed(&*picture.raster), Metadata { profile, dpi })
}

fn fit_kind<'a>(raster: &'a Raster, format: Format, losses: &mut Vec<&str>) -> Cow<'a, Raster> {
    let shape = raster.shape();
    let alpha = shape.channels.has_alpha() && format.holds_alpha();
    let colour = match format {
        Format::Pgm => false,
        Format::Ppm | Format::Gif => true,
        Format::Bmp => shape.channels.has_colour() || alpha,
        _ => shape.channels.has_colour(),
    };
    let depth = if format.holds_16_bits() { shape.depth } else { Depth::U8 };
    let possible_losses = [
        (!alpha && raster.has_transparency(), "holds no transparency, so the picture was laid over white"),
        (depth != shape.depth, "holds 8 bits a sample, so the 16 were rounded"),
        (!colour && shape.channels.has_colour(), "holds no colour, so the picture was made grey"),
        (format == Format::Gif, "holds only 256 colours, and no partial transparency"),
    ];
    losses.extend(possible_losses.iter().filter(|(lost, _)| *lost).map(|(_, loss)| loss));
    raster.converted(Channels::new(colour, alpha), depth)
}

fn write(raster: &Raster, metadata: &Metadata, format: Format, quality: Option<u8>) -> Coded<Vec<u8>> {
    let mut file = Vec::new();
    match format {
        Format::Png => png::encode(raster, metadata, &mut file)?,
        Format::Jpeg => file = jpeg::encode(raster, metadata, quality.unwrap_or(jpeg::DEFAULT_QUALITY))?,
        Format::WebP => common::encode_webp(raster, metadata, &mut file)?,
        Format::Tiff => tiff::encode(raster, metadata, &mut file)?,
        Format::Bmp => common::encode_bmp(raster, metadata, &mut file)?,
        Format::Gif => common::encode_gif(raster, &mut file)?,
        Format::Ppm | Format::Pgm => common::encode_pnm(raster, &mut file),
    }
    Ok(file)
}
