//! Reading values off a picture: one pixel, a line of them, and how often each level occurs.

use rayon::prelude::*;

use crate::cancel::Cancel;
use crate::error::Result;
use crate::raster::{Integer, Raster, with_kind};

const MOST_PROFILE_POINTS: usize = 2000;

/// The pixel at a position given in fractions of the picture, if that lies on it.
pub fn pixel(raster: &Raster, [across, down]: [f64; 2]) -> Option<[usize; 2]> {
    let index = |fraction: f64, side: usize| ((fraction * side as f64) as usize).min(side - 1);
    let inside = (0.0..=1.0).contains(&across) && (0.0..=1.0).contains(&down);
    inside.then(|| [index(across, raster.width()), index(down, raster.height())])
}

/// For each channel, the distance in pixels and the level along a line between two such positions.
pub fn profile(raster: &Raster, [from, to]: [[f64; 2]; 2]) -> Vec<Vec<[f64; 2]>> {
    let length = ((to[0] - from[0]) * raster.width() as f64).hypot((to[1] - from[1]) * raster.height() as f64);
    let intervals = (length.ceil() as usize).clamp(1, MOST_PROFILE_POINTS);
    let point = |index: usize, channel| {
        let along = index as f64 / intervals as f64;
        let [x, y] = pixel(raster, [0, 1].map(|axis| from[axis] + along * (to[axis] - from[axis])))?;
        Some([along * length, raster.value(x, y, channel).into()])
    };
    let line = |channel| (0..=intervals).filter_map(|index| point(index, channel)).collect();
    (0..raster.shape().channels.count()).map(line).collect()
}

/// Of the pixels that are not wholly transparent.
#[derive(Clone, Debug, PartialEq)]
pub struct Histogram {
    /// For grey, or for red, green and blue: the count at each 8-bit level.
    pub channels: Vec<[u64; 256]>,
    pub pixels: u64,
    /// How many pixels have a channel at black, and how many have one at white.
    pub clipped: [u64; 2],
}

impl Histogram {
    pub fn of(raster: &Raster, cancel: &Cancel) -> Result<Self> {
        with_kind!(raster.shape(), T, C => Self::count::<T, C>(raster.samples(), cancel), floats => Self::of(&raster.converted(raster.shape().channels, crate::raster::Depth::U16), cancel))
    }

    fn count<T: Integer, const C: usize>(samples: &[T], cancel: &Cancel) -> Result<Self> {
        let colours = if C < 3 { 1 } else { 3 };
        let empty = || Self { channels: vec![[0; 256]; colours], pixels: 0, clipped: [0; 2] };
        let count_part = |pixels: &[[T; C]]| {
            cancel.check()?;
            let mut part = empty();
            for pixel in pixels.iter().filter(|pixel| C % 2 == 1 || pixel[C - 1].level() > 0) {
                let colour = &pixel[..colours];
                for (counts, sample) in part.channels.iter_mut().zip(colour) {
                    counts[(sample.level() * 256 / (T::WHITE + 1)) as usize] += 1;
                }
                part.pixels += 1;
                for (clipped, limit) in part.clipped.iter_mut().zip([0, T::WHITE]) {
                    *clipped += u64::from(colour.iter().fold(false, |any, sample| any | (sample.level() == limit)));
                }
            }
            Ok(part)
        };
        samples.as_chunks::<C>().0.par_chunks(1 << 18).map(count_part).try_reduce(empty, |mut sum, part| {
            let totals = sum.channels.as_flattened_mut().iter_mut().chain(&mut sum.clipped);
            totals.zip(part.channels.as_flattened().iter().chain(&part.clipped)).for_each(|(sum, part)| *sum += part);
            sum.pixels += part.pixels;
            Ok(sum)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::raster::Channels;

    #[test]
    fn a_histogram_counts_clipping_exactly_and_skips_the_transparent() {
        let raster = Raster::from_samples::<u16>(4, 1, Channels::GreyAlpha, &[0, 9, 65534, 9, 65535, 9, 0, 0]);
        let histogram = Histogram::of(&raster, &Cancel::default()).unwrap();
        assert_eq!((histogram.pixels, histogram.clipped), (3, [1, 1]));
        assert_eq!([histogram.channels[0][0], histogram.channels[0][255]], [1, 2]);
    }

    #[test]
    fn a_profile_follows_its_line_from_start_to_end() {
        let raster = Raster::from_samples::<u8>(4, 1, Channels::Grey, &[10, 20, 30, 40]);
        let line = profile(&raster, [[0.875, 0.5], [0.125, 0.5]]);
        assert_eq!(line, [[[0.0, 40.0], [1.0, 30.0], [2.0, 20.0], [3.0, 10.0]]]);
    }
}
