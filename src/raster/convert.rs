//! Changing a raster's kind.

use std::borrow::Cow;

use rayon::prelude::*;

use super::{Channels, Depth, Integer, Raster, Sample, Shape, linear_to_srgb, srgb_to_linear, with_kind, with_sample};

impl Raster {
    /// Colour becomes grey by luma, and a picture that loses its alpha is laid over white. Floats are mapped by
    /// their scale, and clipped only where they become integers.
    pub fn converted(&self, channels: Channels, depth: Depth) -> Cow<'_, Raster> {
        let shape = Shape { channels, depth, ..self.shape };
        if shape == self.shape {
            return Cow::Borrowed(self);
        }
        let mut result = Raster::for_overwrite(shape);
        with_kind!(self.shape, From, C => with_sample!(
            depth, To => convert_levels::<From, To, C>(self, &mut result),
            floats => convert_values::<From, f32, C>(self, &mut result)
        ), floats => with_sample!(depth, To => convert_values::<f32, To, C>(self, &mut result)));
        Cow::Owned(result)
    }

    /// Whether any pixel is less than opaque.
    pub fn has_transparency(&self) -> bool {
        let Shape { channels, depth, .. } = self.shape;
        channels.has_alpha()
            && with_sample!(depth, T => {
                let mut pixels = self.samples::<T>().chunks_exact(channels.count());
                pixels.any(|pixel| pixel[channels.colours()].to_f32() < depth.white())
            })
    }
}

/// Between integers, exactly.
fn convert_levels<From: Integer, To: Integer, const C: usize>(source: &Raster, target: &mut Raster) {
    let (channels, row_length) = (target.shape.channels, target.shape.row_samples());
    let rescale = |level: u32| To::from_level((level * To::WHITE + From::WHITE / 2) / From::WHITE);
    target.samples_mut::<To>().par_chunks_mut(row_length).enumerate().for_each(|(y, row)| {
        let pixels = source.row::<From>(y).as_chunks::<C>().0;
        for (from, to) in pixels.iter().zip(row.chunks_exact_mut(channels.count())) {
            let alpha = if C.is_multiple_of(2) { from[C - 1].level() } else { From::WHITE };
            let mut rgb = [0, 1, 2].map(|channel| from[if C < 3 { 0 } else { channel }].level());
            if channels.has_alpha() {
                to[channels.count() - 1] = rescale(alpha);
            } else {
                rgb = rgb.map(|level| From::WHITE - ((From::WHITE - level) * alpha + From::WHITE / 2) / From::WHITE);
            }
            if channels.has_colour() {
                to[..3].copy_from_slice(&rgb.map(rescale));
            } else {
                to[0] = rescale(From::luma(rgb.map(From::from_level)).level());
            }
        }
    });
}

/// To or from floats.
fn convert_values<From: Sample, To: Sample, const C: usize>(source: &Raster, target: &mut Raster) {
    let (from, Shape { channels, depth: to, .. }) = (source.shape.depth, target.shape);
    let rescale = |value: f32| if from.white() == to.white() { value } else { value / from.white() * to.white() };
    let recode = |value: f32| match (from.is_linear(), to.is_linear()) {
        (true, false) => linear_to_srgb(value.into()) as f32 * to.white(),
        (false, true) => srgb_to_linear(f64::from(value) / f64::from(from.white())) as f32,
        _ => rescale(value),
    };
    let row_length = target.shape.row_samples();
    target.samples_mut::<To>().par_chunks_mut(row_length).enumerate().for_each(|(y, row)| {
        let pixels = source.row::<From>(y).as_chunks::<C>().0;
        for (pixel, output) in pixels.iter().zip(row.chunks_exact_mut(channels.count())) {
            let pixel = pixel.map(From::to_f32);
            let alpha = if C.is_multiple_of(2) { pixel[C - 1] } else { from.white() };
            let mut rgb = [0, 1, 2].map(|channel| pixel[if C < 3 { 0 } else { channel }]);
            if channels.has_alpha() {
                output[channels.colours()] = To::from_f32(rescale(alpha));
            } else if alpha < from.white() {
                let opacity = alpha.max(0.0) / from.white();
                rgb = rgb.map(|value| value * opacity + from.white() * (1.0 - opacity));
            }
            if C >= 3 && !channels.has_colour() {
                rgb[0] = f32::luma(rgb);
            }
            for (sample, value) in output[..channels.colours()].iter_mut().zip(rgb) {
                *sample = To::from_f32(recode(value));
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::raster::FloatScale;

    #[test]
    fn floats_are_mapped_by_their_scale_and_clipped_only_as_integers() {
        let values = Raster::from_samples::<f32>(4, 1, Channels::Grey, &[-0.5, 0.215_860_5, 200.0, f32::NAN]);
        let as_bytes = |scale| values.clone().with_scale(scale).converted(Channels::Grey, Depth::U8).bytes().to_vec();
        assert_eq!(as_bytes(FloatScale::Unit), [0, 55, 255, 0]);
        assert_eq!(as_bytes(FloatScale::Linear), [0, 128, 255, 0]);
        assert_eq!(as_bytes(FloatScale::EightBit), [0, 0, 200, 0]);
        let with_alpha = values.converted(Channels::GreyAlpha, values.shape().depth);
        assert_eq!(with_alpha.samples::<f32>()[..2], [-0.5, 1.0]);
        assert_eq!(*with_alpha.converted(Channels::Grey, values.shape().depth), values);
    }

    #[test]
    fn every_level_survives_a_trip_through_floats() {
        let ramp = Raster::from_samples(1 << 16, 1, Channels::Grey, &(0..=u16::MAX).collect::<Vec<_>>());
        for scale in [FloatScale::Linear, FloatScale::Unit, FloatScale::EightBit, FloatScale::SixteenBit] {
            let floats = ramp.converted(Channels::Grey, Depth::F32(scale));
            assert_eq!(*floats.converted(Channels::Grey, Depth::U16), ramp, "{scale:?}");
        }
    }

    #[test]
    fn depth_scales_both_ways() {
        let shallow = Raster::from_samples::<u8>(3, 1, Channels::Grey, &[0, 100, 255]);
        let deep = shallow.converted(Channels::Grey, Depth::U16);
        assert_eq!(deep.samples::<u16>(), [0, 25700, 65535]);
        assert_eq!(*deep.converted(Channels::Grey, Depth::U8), shallow);
    }

    #[test]
    fn lost_alpha_goes_over_white() {
        let raster = Raster::from_samples::<u8>(2, 1, Channels::GreyAlpha, &[0, 0, 0, 51]);
        assert_eq!(raster.converted(Channels::Rgb, Depth::U8).samples::<u8>(), [255, 255, 255, 204, 204, 204]);
    }
}
