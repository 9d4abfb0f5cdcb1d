//! How a picture's values become the screen's colours: exposure, range, colour map and NaN.
//! It changes what is seen, and never the picture.

use std::borrow::Cow;
use std::sync::Arc;

use rayon::prelude::*;

use crate::cancel::Cancel;
use crate::codec::{self, Picture};
use crate::error::Result;
use crate::raster::{Channels, Depth, Raster, Sample, Shape, with_sample};

/// No colour map gives this, and few photos do.
pub const NAN_COLOUR: [u8; 3] = [255, 0, 255];
pub const MOST_STOPS: f32 = 24.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mapping {
    /// In stops: values are multiplied by two to this power.
    pub exposure: f32,
    /// The values that show as black and as white, in fractions of the picture's white.
    pub range: [f32; 2],
    /// Blue below zero and red above, out to the range's farther end. Colour channels are averaged.
    pub diverging: bool,
}

impl Default for Mapping {
    fn default() -> Self {
        Self { exposure: 0.0, range: [0.0, 1.0], diverging: false }
    }
}

impl Mapping {
    pub fn brighter_by(self, stops: f32) -> Self {
        Self { exposure: (self.exposure + stops).clamp(-MOST_STOPS, MOST_STOPS), ..self }
    }

    /// The value at either end of the diverging map, in fractions of white.
    pub fn diverging_limit(self) -> f32 {
        self.range[0].abs().max(self.range[1].abs()) / self.exposure.exp2()
    }

    /// The picture in sRGB, with integer samples.
    pub(super) fn apply(self, picture: &Picture, cancel: &Cancel) -> Result<Arc<Raster>> {
        let raster = &picture.raster;
        let shown = if self.diverging {
            Arc::new(self.diverged(raster))
        } else if self == Self::default() {
            in_srgb(picture, cancel)
        } else {
            // The user's range takes the place of any that the file suggests.
            let metadata = codec::Metadata { display_range: None, ..picture.metadata.clone() };
            in_srgb(&Picture { raster: Arc::new(self.stretched(raster)), metadata }, cancel)
        };
        cancel.check()?;
        let has_nan = raster.shape().depth.is_float() && raster.samples::<f32>().par_iter().any(|value| value.is_nan());
        Ok(if has_nan { Arc::new(with_nans_marked(&shown, raster)) } else { shown })
    }

    fn stretched(self, raster: &Raster) -> Raster {
        let Shape { channels, depth, .. } = raster.shape();
        let [low, high] = self.range;
        let gain = self.exposure.exp2() / (high - low);
        let offset = -low * depth.white() / (high - low);
        let mut stretched = raster.clone();
        with_sample!(depth, T => stretched.samples_mut::<T>().par_chunks_mut(raster.shape().row_samples()).for_each(|row| {
            for pixel in row.chunks_exact_mut(channels.count()) {
                for sample in &mut pixel[..channels.colours()] {
                    *sample = T::from_f32(sample.to_f32() * gain + offset);
                }
            }
        }));
        stretched
    }

    fn diverged(self, raster: &Raster) -> Raster {
        let shape = raster.shape();
        let channels = Channels::new(true, shape.channels.has_alpha());
        let white = shape.depth.white();
        let colours = shape.channels.colours();
        let scale = 1.0 / (self.diverging_limit() * white * colours as f32);
        let mut shown = Raster::for_overwrite(Shape { channels, depth: Depth::U8, ..shape });
        shown.bytes_mut().par_chunks_mut(shape.width * channels.count()).enumerate().for_each(|(y, row)| {
            with_sample!(shape.depth, T => {
                let pixels = raster.row::<T>(y).chunks_exact(shape.channels.count());
                for (output, pixel) in row.chunks_exact_mut(channels.count()).zip(pixels) {
                    let sum: f32 = pixel[..colours].iter().map(|sample| sample.to_f32()).sum();
                    output[..3].copy_from_slice(&diverging_colour(sum * scale));
                    if let Some(alpha) = pixel.get(colours) {
                        output[3] = u8::from_f32(alpha.to_f32() / white * 255.0);
                    }
                }
            });
        });
        shown
    }
}

/// From -1, blue, through a pale grey at 0, to 1, red.
pub fn diverging_colour(position: f32) -> [u8; 3] {
    const RAMP: [[f32; 3]; 5] =
        [[20.0, 60.0, 150.0], [95.0, 160.0, 215.0], [240.0, 240.0, 240.0], [235.0, 130.0, 95.0], [160.0, 15.0, 35.0]];
    let along = (position.clamp(-1.0, 1.0) + 1.0) * 2.0;
    let index = (along as usize).min(RAMP.len() - 2);
    let share = along - index as f32;
    [0, 1, 2].map(|channel| u8::from_f32(RAMP[index][channel] * (1.0 - share) + RAMP[index + 1][channel] * share))
}

fn in_srgb(picture: &Picture, cancel: &Cancel) -> Arc<Raster> {
    let shape = picture.raster.shape();
    match codec::to_srgb_unless_cancelled(picture, cancel) {
        srgb if shape.depth.is_float() => Arc::new(srgb.converted(shape.channels, Depth::U8).into_owned()),
        Cow::Borrowed(_) => picture.raster.clone(),
        Cow::Owned(converted) => Arc::new(converted),
    }
}

/// `shown` in colour, and opaque `NAN_COLOUR` wherever a pixel of `floats` holds a NaN.
fn with_nans_marked(shown: &Raster, floats: &Raster) -> Raster {
    let shape = floats.shape();
    let channels = Channels::new(true, shape.channels.has_alpha());
    let mut marked = shown.converted(channels, Depth::U8).into_owned();
    let pixels = floats.samples::<f32>().par_chunks(shape.channels.count());
    marked.bytes_mut().par_chunks_mut(channels.count()).zip(pixels).for_each(|(output, pixel)| {
        if pixel.iter().any(|value| value.is_nan()) {
            output.fill(255);
            output[..3].copy_from_slice(&NAN_COLOUR);
        }
    });
    marked
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(mapping: Mapping, raster: Raster) -> Vec<u8> {
        mapping.apply(&raster.into(), &Cancel::default()).unwrap().bytes().to_vec()
    }

    #[test]
    fn exposure_and_range_stretch_colour_and_leave_alpha() {
        let raster = || Raster::from_samples::<f32>(3, 1, Channels::GreyAlpha, &[-1.0, 1.0, 0.1, 0.2, 3.0, 1.0]);
        assert_eq!(shown(Mapping::default().brighter_by(2.0), raster()), [0, 255, 102, 51, 255, 255]);
        assert_eq!(shown(Mapping { range: [-1.0, 3.0], ..Mapping::default() }, raster()), [0, 255, 70, 51, 255, 255]);
    }

    #[test]
    fn the_sign_shows_as_blue_or_red_and_nan_as_neither() {
        let raster = Raster::from_samples(4, 1, Channels::Grey, &[f32::NEG_INFINITY, 0.0, 1.0, f32::NAN]);
        let expected = [diverging_colour(-1.0), [240; 3], diverging_colour(1.0), NAN_COLOUR];
        assert_eq!(shown(Mapping { diverging: true, ..Mapping::default() }, raster), expected.as_flattened());
    }
}
