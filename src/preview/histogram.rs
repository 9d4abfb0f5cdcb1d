//! Which values a picture holds, and how often.

use rayon::prelude::*;

use crate::cancel::Cancel;
use crate::error::Result;
use crate::raster::{Raster, Sample, with_kind, with_sample};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extremes {
    /// The least and the greatest finite colour sample. Zeros if there is none.
    pub range: [f32; 2],
    /// How many pixels hold a NaN.
    pub nans: u64,
}

impl Extremes {
    pub fn of(raster: &Raster) -> Self {
        let shape = raster.shape();
        let none = || Self { range: [f32::INFINITY, f32::NEG_INFINITY], nans: 0 };
        let of_row = |y| {
            let mut found = none();
            with_sample!(shape.depth, T => for pixel in raster.row::<T>(y).chunks_exact(shape.channels.count()) {
                found.nans += u64::from(pixel.iter().any(|sample| sample.to_f32().is_nan()));
                let values = pixel[..shape.channels.colours()].iter().map(|sample| sample.to_f32());
                for value in values.filter(|value| value.is_finite()) {
                    found.range = [found.range[0].min(value), found.range[1].max(value)];
                }
            });
            found
        };
        let all = (0..shape.height).into_par_iter().map(of_row).reduce(none, |a, b| Self {
            range: [a.range[0].min(b.range[0]), a.range[1].max(b.range[1])],
            nans: a.nans + b.nans,
        });
        Self { range: if all.range[0] <= all.range[1] { all.range } else { [0.0; 2] }, ..all }
    }
}

pub const BINS: usize = 256;

/// Of the pixels that are not wholly transparent.
#[derive(Clone, Debug, PartialEq)]
pub struct Histogram {
    /// For grey, or for red, green and blue: the count in each bin. A NaN is in none.
    pub channels: Vec<[u64; BINS]>,
    /// The values that the bins span. Those beyond count in the bin at that end.
    pub range: [f32; 2],
    pub pixels: u64,
    /// How many pixels are black in every channel, and how many are white.
    pub clipped: [u64; 2],
    pub extremes: Extremes,
}

impl Histogram {
    /// With no `range`, it spans black to white for integers, and the values that there are for floats.
    pub fn of(raster: &Raster, range: Option<[f32; 2]>, cancel: &Cancel) -> Result<Self> {
        let shape = raster.shape();
        let extremes = Extremes::of(raster);
        let range = range.unwrap_or(if shape.depth.is_float() { extremes.range } else { [0.0, shape.depth.white()] });
        let channels = vec![[0; BINS]; shape.channels.colours()];
        let empty = Self { channels, range, pixels: 0, clipped: [0; 2], extremes };
        with_kind!(shape, T, C => empty.count::<T, C>(raster.samples(), shape.depth.white(), cancel))
    }

    fn count<T: Sample, const C: usize>(&self, samples: &[T], white: f32, cancel: &Cancel) -> Result<Self> {
        let colours = self.channels.len();
        let [low, high] = self.range.map(f64::from);
        // An integer's last level is a level wide too, so that each bin has as many levels as the next.
        let per_value = BINS as f64 / (high - low + if T::IS_FLOAT { 0.0 } else { 1.0 });
        let count_part = |pixels: &[[T; C]]| {
            cancel.check()?;
            let mut part = self.clone();
            for pixel in pixels.iter().filter(|pixel| C % 2 == 1 || pixel[C - 1].to_f32() != 0.0) {
                let values = pixel.map(T::to_f32);
                for (counts, value) in part.channels.iter_mut().zip(values).filter(|(_, value)| !value.is_nan()) {
                    counts[(((f64::from(value) - low) * per_value) as usize).min(BINS - 1)] += 1;
                }
                part.pixels += 1;
                part.clipped[0] += u64::from(values[..colours].iter().all(|value| *value <= 0.0));
                part.clipped[1] += u64::from(values[..colours].iter().all(|value| *value >= white));
            }
            Ok(part)
        };
        samples.as_chunks::<C>().0.par_chunks(1 << 18).map(count_part).try_reduce(
            || self.clone(),
            |mut sum, part| {
                let totals = sum.channels.as_flattened_mut().iter_mut().chain(&mut sum.clipped);
                totals
                    .zip(part.channels.as_flattened().iter().chain(&part.clipped))
                    .for_each(|(sum, part)| *sum += part);
                sum.pixels += part.pixels;
                Ok(sum)
            },
        )
    }

    /// A row for each bin, which starts with the least value that falls in it.
    pub fn to_csv(&self, is_float: bool) -> String {
        let [low, high] = self.range.map(f64::from);
        let width = (high - low + if is_float { 0.0 } else { 1.0 }) / BINS as f64;
        let mut text = String::from(if self.channels.len() == 1 { "from,grey\n" } else { "from,red,green,blue\n" });
        for bin in 0..BINS {
            let counts: String = self.channels.iter().map(|counts| format!(",{}", counts[bin])).collect();
            text += &format!("{}{counts}\n", (low + bin as f64 * width) as f32);
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::raster::Channels;

    #[test]
    fn a_histogram_counts_clipping_exactly_and_skips_the_transparent() {
        let raster = Raster::from_samples::<u16>(4, 1, Channels::GreyAlpha, &[0, 9, 65534, 9, 65535, 9, 0, 0]);
        let histogram = Histogram::of(&raster, None, &Cancel::default()).unwrap();
        assert_eq!((histogram.pixels, histogram.clipped), (3, [1, 1]));
        assert_eq!([histogram.channels[0][0], histogram.channels[0][255]], [1, 2]);
    }

    #[test]
    fn a_strong_colour_is_neither_black_nor_white() {
        let raster = Raster::from_samples::<u8>(3, 1, Channels::Rgb, &[255, 0, 0, 0, 90, 20, 0, 0, 0]);
        assert_eq!(Histogram::of(&raster, None, &Cancel::default()).unwrap().clipped, [1, 0]);
    }

    #[test]
    fn a_histogram_of_floats_spans_their_values_and_counts_nans_apart() {
        let raster = Raster::from_samples(5, 1, Channels::Grey, &[-2.0, 0.0, 6.0, f32::NAN, f32::INFINITY]);
        let histogram = Histogram::of(&raster, None, &Cancel::default()).unwrap();
        assert_eq!(histogram.extremes, Extremes { range: [-2.0, 6.0], nans: 1 });
        assert_eq!([0, 64, 255].map(|bin| histogram.channels[0][bin]), [1, 1, 2]);
        assert!(histogram.to_csv(true).starts_with("from,grey\n-2,1\n-1.96875,0\n"));
    }
}
