//! Colour profiles, and the colour models that files use besides RGB.

use std::borrow::Cow;
use std::sync::Arc;

use moxcms::{CmsError, ColorProfile, Layout, TransformExecutor, TransformOptions};
use rayon::prelude::*;

use super::Picture;
use crate::cancel::Cancel;
use crate::raster::{Channels, Depth, Raster, Sample, with_sample};

/// The picture's profile, unless it is for another colour space than the raster's.
pub(super) fn fitting_profile(picture: &Picture) -> Option<&Arc<[u8]>> {
    let space: &[u8] = if picture.raster.shape().channels.has_colour() { b"RGB " } else { b"GRAY" };
    picture.metadata.profile.as_ref().filter(|profile| profile.get(16..20) == Some(space))
}

/// The raster as a screen should get it. With no usable profile it is taken to be sRGB already.
pub fn to_srgb(picture: &Picture) -> Cow<'_, Raster> {
    to_srgb_unless_cancelled(picture, &Cancel::default())
}

/// Once cancelled, it gives the raster back as it is.
pub fn to_srgb_unless_cancelled<'a>(picture: &'a Picture, cancel: &Cancel) -> Cow<'a, Raster> {
    let (raster, shape) = (&*picture.raster, picture.raster.shape());
    let converted = fitting_profile(picture).and_then(|profile| {
        let colour = transform(raster, profile, Channels::new(true, shape.channels.has_alpha()), cancel).ok()?;
        cancel.check().ok()?;
        Some(if shape.channels.has_colour() {
            colour
        } else {
            colour.converted(shape.channels, shape.depth).into_owned()
        })
    });
    converted.map_or(Cow::Borrowed(raster), Cow::Owned)
}

/// `inks` has cyan, magenta, yellow and black in an RGBA raster.
pub(super) fn inks_to_srgb(inks: &Raster, profile: Option<&[u8]>) -> Raster {
    let printer = profile.filter(|profile| profile.get(16..20) == Some(b"CMYK"));
    printer.and_then(|profile| transform(inks, profile, Channels::Rgb, &Cancel::default()).ok()).unwrap_or_else(|| {
        let mut rgb = Raster::for_overwrite(inks.shape().with_channels(Channels::Rgb));
        with_sample!(inks.shape().depth, T => subtract_inks::<T>(inks.samples(), rgb.samples_mut()), floats => ());
        rgb
    })
}

/// With no profile, each ink is taken to block its own third of the light.
fn subtract_inks<T: crate::raster::Integer>(inks: &[T], rgb: &mut [T]) {
    for (&[cyan, magenta, yellow, black], pixel) in inks.as_chunks().0.iter().zip(rgb.as_chunks_mut().0) {
        let passed = |ink: T| (T::WHITE - ink.level()) * (T::WHITE - black.level());
        *pixel = [cyan, magenta, yellow].map(|ink| T::from_level((passed(ink) + T::WHITE / 2) / T::WHITE));
    }
}

/// Full-range BT.601, as in JPEG.
pub(super) fn y_cb_cr_to_rgb<T: Sample>(samples: &mut [T]) {
    for pixel in samples.as_chunks_mut::<3>().0 {
        let [luma, blue, red] = pixel.map(T::to_f32);
        let [blue, red] = [blue, red].map(|chroma| chroma - T::DEPTH.mid_grey());
        *pixel =
            [1.402 * red, -0.344_136 * blue - 0.714_136 * red, 1.772 * blue].map(|offset| T::from_f32(luma + offset));
    }
}

fn transform(source: &Raster, profile: &[u8], channels: Channels, cancel: &Cancel) -> Result<Raster, CmsError> {
    let layout =
        |channels: Channels| [Layout::Gray, Layout::GrayAlpha, Layout::Rgb, Layout::Rgba][channels.count() - 1];
    let (profile, srgb) = (ColorProfile::new_from_slice(profile)?, ColorProfile::new_srgb());
    let (from, to, options) = (layout(source.shape().channels), layout(channels), TransformOptions::default());
    let mut target = Raster::for_overwrite(source.shape().with_channels(channels));
    match source.shape().depth {
        Depth::U8 => {
            transform_rows(&*profile.create_transform_8bit(from, &srgb, to, options)?, source, &mut target, cancel)
        }
        Depth::F32(_) => return Ok(source.clone()),
        Depth::U16 => {
            transform_rows(&*profile.create_transform_16bit(from, &srgb, to, options)?, source, &mut target, cancel)
        }
    }?;
    Ok(target)
}

fn transform_rows<T: Sample>(
    transform: &(dyn TransformExecutor<T> + Send + Sync),
    source: &Raster,
    target: &mut Raster,
    cancel: &Cancel,
) -> Result<(), CmsError> {
    let row_length = target.shape().row_samples();
    target
        .samples_mut()
        .par_chunks_mut(row_length)
        .enumerate()
        .filter(|_| cancel.check().is_ok())
        .try_for_each(|(y, row)| transform.transform(source.row(y), row))
}
