//! Which pixels differ, and by how much.

use rayon::prelude::*;

use super::{Tolerance, alike, distance};
use crate::raster::{Channels, Depth, Raster, Sample, Shape, with_kind};

/// Differences are in the values of the deeper picture. Alpha counts like any channel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    /// Those that differ by more than the tolerance.
    pub differing_pixels: usize,
    /// Infinite where only one picture has a NaN or an infinity.
    pub max_difference: f64,
    /// The first pixel with the largest difference; `None` for equal pictures, like `psnr`.
    pub worst: Option<(usize, usize)>,
    pub psnr: Option<f64>,
    /// White, in the same values.
    pub white: f64,
}

impl Difference {
    /// The gain at which the largest difference is the brightest in `difference_map`.
    pub fn gain_to_fill(&self) -> f32 {
        if self.max_difference.is_normal() { (self.white / self.max_difference) as f32 } else { 1.0 }
    }
}

#[derive(Clone, Copy, Default)]
struct Tally {
    differing: usize,
    largest: f64,
    worst: (usize, usize),
    squares: f64,
}

/// `None` when the sizes differ.
pub fn difference(reference: &Raster, other: &Raster, tolerance: Tolerance) -> Option<Difference> {
    let [reference, other] = alike(reference, other)?;
    let shape = reference.shape();
    let is_beyond = tolerance.at(shape.depth);
    let of_row = |y| with_kind!(shape, T, C => tally_row::<T, C>(reference.row(y), other.row(y), y, is_beyond));
    // Summed in order, so that the figure does not depend on the thread count.
    let rows: Vec<_> = (0..shape.height).into_par_iter().map(of_row).collect();
    let tally = rows.into_iter().fold(Tally::default(), |above, below| Tally {
        differing: above.differing + below.differing,
        squares: above.squares + below.squares,
        ..if below.largest > above.largest { below } else { above }
    });
    let mean_square = tally.squares / (shape.row_samples() * shape.height) as f64;
    let white = f64::from(shape.depth.white());
    Some(Difference {
        differing_pixels: tally.differing,
        max_difference: tally.largest,
        worst: (tally.largest > 0.0).then_some(tally.worst),
        psnr: Some(10.0 * (white * white / mean_square).log10()).filter(|psnr| psnr.is_finite()),
        white,
    })
}

/// For each pixel, whether it differs by more than the tolerance. `None` when the sizes differ.
pub fn differing_pixels(reference: &Raster, other: &Raster, tolerance: Tolerance) -> Option<Vec<bool>> {
    let [reference, other] = alike(reference, other)?;
    let Shape { width, channels, depth, .. } = reference.shape();
    let pixels = reference.shape().pixels();
    let differs = |at: usize, channel| {
        let [expected, found] = [&reference, &other].map(|raster| raster.value(at % width, at / width, channel));
        tolerance.at(depth)(distance(expected, found), expected)
    };
    Some((0..pixels).into_par_iter().map(|at| (0..channels.count()).any(|channel| differs(at, channel))).collect())
}

/// A few words, such as "identical" or "312 pixels differ".
pub fn verdict(difference: Option<&Difference>, tolerance: Tolerance) -> String {
    let Some(found) = difference else { return "the sizes differ".into() };
    let allowed = tolerance.in_words();
    let beyond = allowed.as_ref().map(|allowed| format!(" by more than {allowed}")).unwrap_or_default();
    match found.differing_pixels {
        _ if found.max_difference == 0.0 => "identical".into(),
        0 if tolerance == Tolerance::STEP_BY_STEP => "a match, step by step".into(),
        0 => format!("a match, within {}", allowed.unwrap_or_default()),
        1 => format!("1 pixel differs{beyond}"),
        count => format!("{count} pixels differ{beyond}"),
    }
}

fn tally_row<T: Sample, const C: usize>(
    reference: &[T],
    other: &[T],
    y: usize,
    is_beyond: impl Fn(f64, f32) -> bool,
) -> Tally {
    let mut tally = Tally::default();
    if bytemuck::cast_slice::<T, u8>(reference) == bytemuck::cast_slice::<T, u8>(other) {
        return tally;
    }
    for (x, (expected, found)) in reference.as_chunks::<C>().0.iter().zip(other.as_chunks::<C>().0).enumerate() {
        let mut differs = false;
        for (expected, found) in expected.iter().zip(found) {
            let gap = distance(*expected, *found);
            differs |= is_beyond(gap, expected.to_f32());
            tally.squares += gap * gap;
            if gap > tally.largest {
                tally.largest = gap;
                tally.worst = (x, y);
            }
        }
        tally.differing += usize::from(differs);
    }
    tally
}

/// Black where the pictures agree, and elsewhere the `heat` of `gain` times the difference.
pub fn difference_map(first: &Raster, second: &Raster, gain: f32) -> Option<Raster> {
    let [first, second] = alike(first, second)?;
    let shape = first.shape();
    let colour = |gap: f64| heat((f64::from(gain) * gap / f64::from(shape.depth.white())) as f32);
    let whole_gaps = if shape.depth.is_float() { 0 } else { shape.depth.white() as u32 + 1 };
    let colours: Vec<_> = (0..whole_gaps).map(|gap| colour(gap.into())).collect();
    let mut map = Raster::for_overwrite(Shape { channels: Channels::Rgb, depth: Depth::U8, ..shape });
    map.bytes_mut().as_chunks_mut::<3>().0.par_chunks_mut(shape.width).enumerate().for_each(|(y, row)| {
        with_kind!(shape, T, C => {
            let pairs = first.row::<T>(y).as_chunks::<C>().0.iter().zip(second.row::<T>(y).as_chunks::<C>().0);
            for (pixel, (a, b)) in row.iter_mut().zip(pairs) {
                let gap = (0..C).fold(0.0, |gap, channel| distance(a[channel], b[channel]).max(gap));
                *pixel = if T::IS_FLOAT { colour(gap) } else { colours[gap as usize] };
            }
        });
    });
    Some(map)
}

/// The map's colour for a fraction of the full range. Any difference at all stands out from black.
pub fn heat(fraction: f32) -> [u8; 3] {
    const RAMP: [[f32; 3]; 4] =
        [[70.0, 50.0, 190.0], [215.0, 55.0, 110.0], [250.0, 165.0, 30.0], [255.0, 255.0, 225.0]];
    if fraction <= 0.0 {
        return [0; 3];
    }
    let position = fraction.min(1.0) * (RAMP.len() - 1) as f32;
    let index = (position as usize).min(RAMP.len() - 2);
    let low = RAMP[index];
    let high = RAMP[index + 1];
    let share = position - index as f32;
    [0, 1, 2].map(|channel| u8::from_f32(low[channel] + share * (high[channel] - low[channel])))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::raster::FloatScale;

    #[test]
    fn counts_pixels_and_finds_the_first_worst() {
        let first = Raster::from_samples::<u8>(2, 2, Channels::GreyAlpha, &[9, 9, 9, 9, 9, 9, 9, 9]);
        let second = Raster::from_samples::<u8>(2, 2, Channels::GreyAlpha, &[9, 10, 9, 13, 5, 9, 9, 9]);
        let found = difference(&first, &second, Tolerance::levels(1)).unwrap();
        assert_eq!((found.differing_pixels, found.max_difference, found.worst), (2, 4.0, Some((1, 0))));
        assert!((found.psnr.unwrap() - 41.976).abs() < 1e-3);
        assert_eq!(verdict(Some(&found), Tolerance::levels(1)), "2 pixels differ by more than one level");
        assert_eq!(differing_pixels(&first, &second, Tolerance::levels(1)).unwrap(), [false, true, true, false]);
        let map = difference_map(&first, &second, 1.0).unwrap();
        assert!(map.sample(0, 0, 2) > 100 && map.bytes()[9..] == [0; 3]);
    }

    #[test]
    fn a_picture_equals_itself_in_a_wider_kind() {
        let grey = Raster::from_samples::<u8>(2, 1, Channels::Grey, &[7, 200]);
        let found = difference(&grey, &grey.converted(Channels::Rgba, Depth::U16), Tolerance::default());
        assert_eq!(
            found,
            Some(Difference { differing_pixels: 0, max_difference: 0.0, worst: None, psnr: None, white: 65535.0 })
        );
        assert_eq!(
            difference(&grey, &Raster::from_samples::<u8>(1, 2, Channels::Grey, &[7, 200]), Tolerance::default()),
            None
        );
    }

    fn differing(reference: &[f32], other: &[f32], tolerance: Tolerance) -> usize {
        let [reference, other] =
            [reference, other].map(|values| Raster::from_samples(values.len(), 1, Channels::Grey, values));
        difference(&reference, &other, tolerance).unwrap().differing_pixels
    }

    #[test]
    fn floats_are_judged_by_their_values_and_a_nan_matches_only_a_nan() {
        let odd = [f32::NAN, f32::INFINITY, -0.1, 7.0, 0.0];
        assert_eq!(differing(&odd, &[-f32::NAN, f32::INFINITY, -0.1, 7.0, -0.0], Tolerance::default()), 0);
        assert_eq!(differing(&odd, &[0.0, 1e30, -0.9, 8.0, f32::NAN], Tolerance::default()), 5);
        assert_eq!(
            differing(&odd, &[0.0, 1e30, -0.9, 8.0, f32::NAN], Tolerance { relative: 1e9, absolute: 1e9, levels: 0 }),
            3
        );
        let close =
            |relative| differing(&[1000.0, 0.0], &[1000.05, 1e-7], Tolerance { relative, absolute: 1e-6, levels: 0 });
        assert_eq!([close(1e-4), close(1e-6)], [0, 1]);
    }

    #[test]
    fn floats_meet_integers_by_their_mapping_unclipped() {
        let levels = Raster::from_samples::<u8>(2, 1, Channels::Grey, &[7, 255]);
        for scale in [FloatScale::Linear, FloatScale::Unit, FloatScale::EightBit] {
            let mut floats = levels.converted(Channels::Grey, Depth::F32(scale)).into_owned();
            assert_eq!(difference(&levels, &floats, Tolerance::default()).unwrap().differing_pixels, 0);
            floats.samples_mut::<f32>()[1] *= 2.0;
            assert_eq!(difference(&levels, &floats, Tolerance::levels(1)).unwrap().differing_pixels, 1);
        }
    }
}
