//! Changing a raster's kind.

use std::borrow::Cow;

use rayon::prelude::*;

use super::{Channels, Depth, Raster, Sample, Shape, luma, with_kind, with_sample};

impl Raster {
    /// Colour becomes grey by luma, and a picture that loses its alpha is laid over white.
    pub fn converted(&self, channels: Channels, depth: Depth) -> Cow<'_, Raster> {
        let shape = Shape { channels, depth, ..self.shape };
        if shape == self.shape {
            return Cow::Borrowed(self);
        }
        let mut result = Raster::for_overwrite(shape);
        with_kind!(self.shape, From, C => with_sample!(depth, To => convert::<From, To, C>(self, &mut result)));
        Cow::Owned(result)
    }

    /// Whether any pixel is less than opaque.
    pub fn has_transparency(&self) -> bool {
        let channels = self.shape.channels;
        channels.has_alpha()
            && with_sample!(self.shape.depth, T => {
                let mut pixels = self.samples::<T>().chunks_exact(channels.count());
                pixels.any(|pixel| pixel[channels.count() - 1].level() < T::WHITE)
            })
    }
}

fn convert<From: Sample, To: Sample, const C: usize>(source: &Raster, target: &mut Raster) {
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
                to[0] = rescale(luma(rgb[0], rgb[1], rgb[2]));
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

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
