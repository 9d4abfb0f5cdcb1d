//! Which pixels differ, and by how much.

use rayon::prelude::*;

use super::alike;
use crate::raster::{Channels, Depth, Raster, Sample, Shape, with_kind};

/// Differences are in levels of the deeper picture. Alpha counts like any channel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    /// Those that differ by more than the tolerance.
    pub differing_pixels: usize,
    pub max_difference: u32,
    /// The first pixel with the largest difference; `None` for equal pictures, like `psnr`.
    pub worst: Option<(usize, usize)>,
    pub psnr: Option<f64>,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    differing: usize,
    largest: u32,
    worst: (usize, usize),
    squares: u128,
}

/// `None` when the sizes differ. `tolerance` is in 8-bit levels.
pub fn difference(first: &Raster, second: &Raster, tolerance: u32) -> Option<Difference> {
    let [first, second] = alike(first, second)?;
    let shape = first.shape();
    let tolerance = tolerance.saturating_mul(shape.depth.per_8_bit_level());
    let tally = (0..shape.height)
        .into_par_iter()
        .map(|y| with_kind!(shape, T, C => tally_row::<T, C>(first.row(y), second.row(y), y, tolerance)))
        .reduce(Tally::default, |above, below| Tally {
            differing: above.differing + below.differing,
            squares: above.squares + below.squares,
            ..if below.largest > above.largest { below } else { above }
        });
    let mean_square = tally.squares as f64 / (shape.row_samples() * shape.height) as f64;
    let unequal = tally.largest > 0;
    Some(Difference {
        differing_pixels: tally.differing,
        max_difference: tally.largest,
        worst: unequal.then_some(tally.worst),
        psnr: unequal.then(|| 10.0 * (f64::from(shape.depth.white()).powi(2) / mean_square).log10()),
    })
}

/// A few words, such as "identical" or "312 pixels differ".
pub fn verdict(difference: Option<&Difference>, tolerance: u32) -> String {
    let levels = if tolerance == 1 { "one level".into() } else { format!("{tolerance} levels") };
    let beyond = if tolerance == 0 { String::new() } else { format!(" by more than {levels}") };
    match difference.map(|found| (found.differing_pixels, found.max_difference)) {
        None => "the sizes differ".into(),
        Some((_, 0)) => "identical".into(),
        Some((0, _)) => format!("a match, within {levels}"),
        Some((1, _)) => format!("1 pixel differs{beyond}"),
        Some((count, _)) => format!("{count} pixels differ{beyond}"),
    }
}

fn tally_row<T: Sample, const C: usize>(first: &[T], second: &[T], y: usize, tolerance: u32) -> Tally {
    let mut tally = Tally::default();
    if bytemuck::cast_slice::<T, u8>(first) == bytemuck::cast_slice::<T, u8>(second) {
        return tally;
    }
    let squares = first.iter().zip(second).map(|(a, b)| u64::from(a.level().abs_diff(b.level()).pow(2)));
    tally.squares = squares.sum::<u64>().into();
    for (x, gap) in gaps::<T, C>(first, second).enumerate() {
        tally.differing += usize::from(gap > tolerance);
        if gap > tally.largest {
            (tally.largest, tally.worst) = (gap, (x, y));
        }
    }
    tally
}

/// Each pixel's largest difference in any channel.
fn gaps<T: Sample, const C: usize>(first: &[T], second: &[T]) -> impl Iterator<Item = u32> {
    let gap = |(a, b): (&[T; C], &[T; C])| {
        (0..C).fold(0, |gap, channel| a[channel].level().abs_diff(b[channel].level()).max(gap))
    };
    first.as_chunks().0.iter().zip(second.as_chunks().0).map(gap)
}

/// Black where the pictures agree, and elsewhere the `heat` of `gain` times the difference.
pub fn difference_map(first: &Raster, second: &Raster, gain: f32) -> Option<Raster> {
    let [first, second] = alike(first, second)?;
    let shape = first.shape();
    let white = shape.depth.white();
    let colours: Vec<_> = (0..=white).map(|gap| heat(gain * gap as f32 / white as f32)).collect();
    let mut map = Raster::for_overwrite(Shape { channels: Channels::Rgb, depth: Depth::U8, ..shape });
    map.bytes_mut().as_chunks_mut::<3>().0.par_chunks_mut(shape.width).enumerate().for_each(|(y, row)| {
        with_kind!(shape, T, C => {
            row.iter_mut().zip(gaps::<T, C>(first.row(y), second.row(y))).for_each(|(pixel, gap)| *pixel = colours[gap as usize]);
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
    let (low, high, share) = (RAMP[index], RAMP[index + 1], position - index as f32);
    [0, 1, 2].map(|channel| u8::from_f32(low[channel] + share * (high[channel] - low[channel])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_pixels_and_finds_the_first_worst() {
        let first = Raster::from_samples::<u8>(2, 2, Channels::GreyAlpha, &[9, 9, 9, 9, 9, 9, 9, 9]);
        let second = Raster::from_samples::<u8>(2, 2, Channels::GreyAlpha, &[9, 10, 9, 13, 5, 9, 9, 9]);
        let found = difference(&first, &second, 1).unwrap();
        assert_eq!((found.differing_pixels, found.max_difference, found.worst), (2, 4, Some((1, 0))));
        assert!((found.psnr.unwrap() - 41.976).abs() < 1e-3);
        assert_eq!(verdict(Some(&found), 1), "2 pixels differ by more than one level");
        let map = difference_map(&first, &second, 1.0).unwrap();
        assert!(map.sample(0, 0, 2) > 100 && map.bytes()[9..] == [0; 3]);
    }

    #[test]
    fn a_picture_equals_itself_in_a_wider_kind() {
        let grey = Raster::from_samples::<u8>(2, 1, Channels::Grey, &[7, 200]);
        let found = difference(&grey, &grey.converted(Channels::Rgba, Depth::U16), 0);
        assert_eq!(found, Some(Difference { differing_pixels: 0, max_difference: 0, worst: None, psnr: None }));
        assert_eq!(difference(&grey, &Raster::from_samples::<u8>(1, 2, Channels::Grey, &[7, 200]), 0), None);
    }
}
