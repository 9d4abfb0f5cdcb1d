//! Converting integers through ICC profiles.

use moxcms::{CmsError, ColorProfile, Layout, TransformExecutor, TransformOptions};
use rayon::prelude::*;

use crate::cancel::Cancel;
use crate::raster::{Channels, Depth, Raster, Sample};

/// In the same kind, unless the profile is unusable.
pub fn to_srgb(source: &Raster, profile: &ColorProfile, cancel: &Cancel) -> Option<Raster> {
    let shape = source.shape();
    let colour = transform(source, profile, Channels::new(true, shape.channels.has_alpha()), cancel).ok()?;
    Some(if shape.channels.has_colour() { colour } else { colour.converted(shape.channels, shape.depth).into_owned() })
}

pub fn from_srgb(colours: &[u8], profile: &ColorProfile) -> Option<Vec<u8>> {
    let (srgb, mut result) = (ColorProfile::new_srgb(), vec![0; colours.len()]);
    let transform = srgb.create_transform_8bit(Layout::Rgb, profile, Layout::Rgb, TransformOptions::default()).ok()?;
    transform.transform(colours, &mut result).ok()?;
    Some(result)
}

/// To sRGB with these channels. `source` holds integers.
pub fn transform(
    source: &Raster,
    profile: &ColorProfile,
    channels: Channels,
    cancel: &Cancel,
) -> Result<Raster, CmsError> {
    let layout =
        |channels: Channels| [Layout::Gray, Layout::GrayAlpha, Layout::Rgb, Layout::Rgba][channels.count() - 1];
    let (srgb, options) = (ColorProfile::new_srgb(), TransformOptions::default());
    let (from, to) = (layout(source.shape().channels), layout(channels));
    let mut target = Raster::for_overwrite(source.shape().with_channels(channels));
    if source.shape().depth == Depth::U8 {
        transform_rows(&*profile.create_transform_8bit(from, &srgb, to, options)?, source, &mut target, cancel)?;
    } else {
        transform_rows(&*profile.create_transform_16bit(from, &srgb, to, options)?, source, &mut target, cancel)?;
    }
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
