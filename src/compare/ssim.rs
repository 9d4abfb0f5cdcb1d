//! Structural similarity, as Wang, Bovik, Sheikh and Simoncelli (2004) define it.

use std::collections::VecDeque;

use rayon::prelude::*;

use super::alike;
use crate::cancel::Cancel;
use crate::cpu::{Level, simd};
use crate::raster::{Raster, Sample, with_sample};

const SIGMA: f64 = 1.5;
const WINDOW: usize = 11;
/// Windows are taken in tiles of this many across and down, which keeps their sums in the cache.
const TILE: [usize; 2] = [128, 256];

/// The mean over every channel and every window that lies wholly inside. `None` when the sizes
/// differ or are too small for one window, when a value is not finite, and when it is cancelled.
pub fn ssim(first: &Raster, second: &Raster, cancel: &Cancel) -> Option<f64> {
    let [first, second] = alike(first, second)?;
    let shape = first.shape();
    let across = shape.width.checked_sub(WINDOW)? + 1;
    let down = shape.height.checked_sub(WINDOW)? + 1;
    if first == second {
        return Some(1.0);
    }
    let corners: Vec<_> =
        (0..down).step_by(TILE[1]).flat_map(|top| (0..across).step_by(TILE[0]).map(move |left| [left, top])).collect();
    let tile_sum = |&[left, top]: &[usize; 2]| {
        let size = [TILE[0].min(across - left), TILE[1].min(down - top)];
        with_sample!(shape.depth, T => simd!(Level::best(), _simd => sum_tile::<T>(&first, &second, [left, top], size)))
    };
    // Summed in order, so that the figure does not depend on the thread count.
    let sums: Vec<f64> =
        corners.par_iter().map(|corner| cancel.check().ok().map(|()| tile_sum(corner))).collect::<Option<_>>()?;
    Some(sums.iter().sum::<f64>() / (across * down * shape.channels.count()) as f64).filter(|mean| mean.is_finite())
}

#[inline(always)]
fn sum_tile<T: Sample>(first: &Raster, second: &Raster, [left, top]: [usize; 2], [across, down]: [usize; 2]) -> f64 {
    let bell: [f64; WINDOW] =
        std::array::from_fn(|tap| (-0.5 * ((tap as f64 - (WINDOW / 2) as f64) / SIGMA).powi(2)).exp());
    let weights = bell.map(|weight| weight / bell.iter().sum::<f64>());
    let [c1, c2] = [0.01, 0.03].map(|k| (k * f64::from(first.shape().depth.white())).powi(2));
    let channels = first.shape().channels.count();
    let span = left * channels..(left + across + WINDOW - 1) * channels;

    // For each sample: a, b, a² + b² and ab, and then their weighted means along the row.
    let mut rows = VecDeque::<Vec<[f64; 4]>>::new();
    let mut total = 0.0;
    for y in top..top + down + WINDOW - 1 {
        let pairs = first.row::<T>(y)[span.clone()].iter().zip(&second.row::<T>(y)[span.clone()]);
        let moments: Vec<_> = pairs
            .map(|(a, b)| (f64::from(a.to_f32()), f64::from(b.to_f32())))
            .map(|(a, b)| [a, b, a * a + b * b, a * b])
            .collect();
        let mut means = vec![[0.0; 4]; across * channels];
        for (at, mean) in means.iter_mut().enumerate() {
            *mean = weighted(&weights, |tap| moments[at + tap * channels]);
        }
        rows.push_back(means);
        if rows.len() == WINDOW {
            let window: [&[[f64; 4]]; WINDOW] = std::array::from_fn(|tap| &rows[tap][..]);
            for [a, b, squares, product] in (0..across * channels).map(|at| weighted(&weights, |tap| window[tap][at])) {
                let variances = squares - a * a - b * b;
                let covariance = product - a * b;
                total += (2.0 * a * b + c1) * (2.0 * covariance + c2) / ((a * a + b * b + c1) * (variances + c2));
            }
            rows.pop_front();
        }
    }
    total
}

#[inline(always)]
fn weighted(weights: &[f64; WINDOW], at: impl Fn(usize) -> [f64; 4]) -> [f64; 4] {
    let mut sums = [0.0; 4];
    for (tap, weight) in weights.iter().enumerate() {
        sums.iter_mut().zip(at(tap)).for_each(|(sum, value)| *sum += weight * value);
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::raster::Channels;

    fn pattern(level: impl Fn(usize, usize) -> usize) -> Raster {
        let samples: Vec<_> = (0..300 * 280).map(|at| level(at % 300, at / 300) as u8).collect();
        Raster::from_samples(300, 280, Channels::Grey, &samples)
    }

    #[test]
    fn agrees_with_scikit_image() {
        let first = pattern(|x, y| (x * y) % 200);
        let second = pattern(|x, y| (x * y) % 200 + (x + 3 * y) % 50);
        assert!((ssim(&first, &second, &Cancel::default()).unwrap() - 0.954_903).abs() < 1e-6);
    }

    #[test]
    fn does_not_apply_below_one_window() {
        let tiny = Raster::from_samples::<u8>(10, 1, Channels::Grey, &[0; 10]);
        assert_eq!(ssim(&tiny, &tiny, &Cancel::default()), None);
    }
}
