//! From a picture's own colours to sRGB and back.

pub mod alpha;
mod icc;
mod light;
pub mod models;
pub mod profile;

use std::borrow::Cow;
use std::sync::Arc;

use moxcms::ColorProfile;
use rayon::prelude::*;

use super::metadata::Metadata;
use super::picture::Picture;
use crate::cancel::Cancel;
use crate::raster::{Channels, Depth, FloatScale, Raster};
pub use light::to_linear_light;

/// The profile, unless it is for another colour space than these channels.
pub fn fitting_profile(metadata: &Metadata, channels: Channels) -> Option<&Arc<[u8]>> {
    let space: &[u8] = if channels.has_colour() { b"RGB " } else { b"GRAY" };
    metadata.profile.as_ref().filter(|profile| profile.get(16..20) == Some(space))
}

fn parsed_profile(metadata: &Metadata, channels: Channels) -> Option<ColorProfile> {
    ColorProfile::new_from_slice(fitting_profile(metadata, channels)?).ok()
}

/// The raster as a screen should get it, in the same kind. With no usable profile it is taken to be sRGB already.
/// Floats are not clipped.
pub fn to_srgb(picture: &Picture) -> Cow<'_, Raster> {
    to_srgb_unless_cancelled(picture, &Cancel::default())
}

/// Once cancelled, it gives the raster back as it is.
pub fn to_srgb_unless_cancelled<'a>(picture: &'a Picture, cancel: &Cancel) -> Cow<'a, Raster> {
    let Picture { raster, metadata } = picture;
    let (ranged, shape) = (in_display_range(raster, metadata), raster.shape());
    let profile = parsed_profile(metadata, shape.channels);
    let converted = if metadata.hdr.is_some() || (shape.depth.is_float() && profile.is_some()) {
        Some(light::to_srgb(&ranged, profile.as_ref(), metadata.hdr, cancel))
    } else {
        profile.and_then(|profile| icc::to_srgb(&ranged, &profile, cancel))
    };
    converted.filter(|_| cancel.check().is_ok()).map_or(ranged, Cow::Owned)
}

/// Counts, moved so that their display range runs from 0 to the raster's white.
pub fn in_display_range<'a>(raster: &'a Raster, metadata: &Metadata) -> Cow<'a, Raster> {
    let shape = raster.shape();
    let Some([black, white]) = metadata.display_range.filter(|_| shape.depth.is_float()) else {
        return Cow::Borrowed(raster);
    };
    let (mut moved, gain) = (raster.clone(), f64::from(shape.depth.white()) / (white - black));
    for pixel in moved.samples_mut::<f32>().chunks_exact_mut(shape.channels.count()) {
        for value in &mut pixel[..shape.channels.colours()] {
            *value = ((f64::from(*value) - black) * gain) as f32;
        }
    }
    Cow::Owned(moved)
}

/// A colour that the user typed, in the picture's own RGB space. A grey profile does not apply to it.
pub fn from_srgb(colour: [u8; 3], metadata: &Metadata) -> [u8; 3] {
    levels_from_srgb(&colour, metadata).map_or(colour, |levels| [levels[0], levels[1], levels[2]])
}

/// `picture` in the RGB space of another, to be laid behind it.
pub fn in_space_of(picture: &Picture, other: &Metadata) -> Raster {
    let srgb = to_srgb(picture);
    let levels = levels_from_srgb(srgb.converted(Channels::Rgb, Depth::U8).bytes(), other);
    match levels {
        Some(levels) => Raster::from_samples(srgb.width(), srgb.height(), Channels::Rgb, &levels),
        None => srgb.into_owned(),
    }
}

/// `None` if the 8-bit RGB `levels` are right as they are.
fn levels_from_srgb(levels: &[u8], metadata: &Metadata) -> Option<Vec<u8>> {
    let profile = parsed_profile(metadata, Channels::Rgb);
    let Some(transfer) = metadata.hdr else { return icc::from_srgb(levels, &profile?) };
    Some(
        levels
            .as_chunks()
            .0
            .par_iter()
            .flat_map_iter(|&colour| light::from_srgb(colour, profile.as_ref(), transfer))
            .collect(),
    )
}

/// A profile can say that floats are linear light, or that levels are PQ or HLG. Diptych keeps those facts apart
/// from the profile, so that filters and the tone mapper know them.
pub fn interpret_profile(raster: Raster, metadata: &mut Metadata) -> Raster {
    let shape = raster.shape();
    let Some(parsed) = parsed_profile(metadata, shape.channels) else { return raster };
    if let Some(cicp) = parsed.cicp
        && profile::hdr_transfer(cicp.transfer_characteristics as u16).is_some()
    {
        let codes = [cicp.color_primaries as u16, cicp.transfer_characteristics as u16];
        profile::apply_cicp(codes, shape.channels, metadata);
    } else if shape.depth == Depth::F32(FloatScale::Unit) && profile::is_linear(&parsed) {
        metadata.profile = profile::with_srgb_curve(&parsed);
        return raster.with_scale(FloatScale::Linear);
    }
    raster
}
