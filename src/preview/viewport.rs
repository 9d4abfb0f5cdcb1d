//! Resampling the visible part of a picture to the screen's own pixels. Only that goes into a
//! texture, so no picture is too large to show.

use rayon::prelude::*;

use super::pyramid::Pyramid;
use crate::raster::{Sample, with_kind};

/// All in the screen's pixels, across and down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Viewport {
    /// How large the whole picture is drawn.
    pub whole: [usize; 2],
    /// Where the visible part starts within that.
    pub offset: [usize; 2],
    pub size: [usize; 2],
}

/// A level is reduced at least this much, which leaves the filter room to stop its aliases.
const LEAST_REDUCTION: f64 = 1.4;

/// The samples that make one of the screen's pixels, along one axis.
struct Taps {
    first: usize,
    weights: Vec<f32>,
}

pub(super) fn render(pyramid: &Pyramid, viewport: Viewport) -> Vec<[u8; 4]> {
    let sides = |level| [pyramid.shape(level).width, pyramid.shape(level).height];
    let reductions = [0, 1].map(|axis| sides(0)[axis] as f64 / viewport.whole[axis] as f64);
    // A thin picture's short side is drawn a pixel wide at any zoom, so the long side decides.
    let reduction = reductions[usize::from(sides(0)[1] > sides(0)[0])];
    let level = ((reduction / LEAST_REDUCTION).log2().max(0.0) as usize).min(pyramid.depth() - 1);
    let [columns, rows] = [0, 1].map(|axis| {
        let step = reductions[axis] / (1u64 << level) as f64;
        let pixels = viewport.offset[axis]..viewport.offset[axis] + viewport.size[axis];
        pixels.map(|index| taps(index, step, sides(level)[axis])).collect::<Vec<_>>()
    });
    with_kind!(pyramid.shape(0), _T, C => resample::<C>(pyramid, level, &columns, &rows))
}

/// Enlarging weights by coverage, which keeps pixels square and all of one size. Reducing uses a
/// cubic that softens from Catmull-Rom, which changes nothing at actual size, to Mitchell's.
fn taps(index: usize, step: f64, length: usize) -> Taps {
    let (centre, reach) = ((index as f64 + 0.5) * step, if step > 1.0 { 2.0 * step - 0.5 } else { step / 2.0 });
    let first = ((centre - reach).max(0.0) as usize).min(length - 1);
    let end = ((centre + reach).ceil() as usize).clamp(first + 1, length);
    let weight = |sample: f64| match step > 1.0 {
        true => cubic((sample + 0.5 - centre).abs() / step, (step - 1.0).min(1.0 / 3.0)),
        false => ((sample + 1.0).min(centre + reach) - sample.max(centre - reach)).max(1e-9),
    };
    let total: f64 = (first..end).map(|sample| weight(sample as f64)).sum();
    Taps { first, weights: (first..end).map(|sample| (weight(sample as f64) / total) as f32).collect() }
}

/// Mitchell and Netravali's family, along B + 2C = 1, times six.
fn cubic(x: f64, b: f64) -> f64 {
    match x {
        ..1.0 => ((9.0 - 6.0 * b) * x + 9.0 * b - 15.0) * x * x + 6.0 - 2.0 * b,
        ..2.0 => (((2.0 * b - 3.0) * x + 15.0 - 9.0 * b) * x + 12.0 * b - 24.0) * x + 12.0 - 4.0 * b,
        _ => 0.0,
    }
}

fn resample<const C: usize>(pyramid: &Pyramid, level: usize, columns: &[Taps], rows: &[Taps]) -> Vec<[u8; 4]> {
    let (Some(left), Some(right)) = (columns.first(), columns.last()) else { return Vec::new() };
    let span = left.first..right.first + right.weights.len();
    let mut pixels = vec![[0; 4]; columns.len() * rows.len()];
    // The spare samples let every pixel be read as four, which is one SIMD load.
    let scratch = || (vec![0f32; span.len() * C + 3], Vec::new());
    pixels.par_chunks_mut(columns.len()).zip(rows).for_each_init(scratch, |(sums, scratch), (output, row)| {
        sums.fill(0.0);
        for (y, weight) in (row.first..).zip(&row.weights) {
            let samples = pyramid.row(level, y, span.clone(), scratch);
            sums.iter_mut().zip(samples).for_each(|(sum, sample)| *sum += weight * f32::from(*sample));
        }
        for (pixel, column) in output.iter_mut().zip(columns) {
            let mut total = [0f32; 4];
            for (four, weight) in sums[(column.first - span.start) * C..].windows(4).step_by(C).zip(&column.weights) {
                total = std::array::from_fn(|channel| total[channel] + weight * four[channel]);
            }
            let levels = total.map(u8::from_f32);
            let alpha = if C.is_multiple_of(2) { levels[C - 1] } else { 255 };
            let colour = |channel: usize| levels[if C < 3 { 0 } else { channel }].min(alpha);
            *pixel = [colour(0), colour(1), colour(2), alpha];
        }
    });
    pixels
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use proptest::prelude::*;

    use super::*;
    use crate::cancel::Cancel;
    use crate::ops::testing::{rasters, seeded};
    use crate::raster::{Channels, Depth, Raster};

    fn whole(raster: &Raster, size: [usize; 2]) -> Vec<[u8; 4]> {
        let pyramid = Pyramid::new(Arc::new(raster.clone()), &Cancel::default()).unwrap();
        render(&pyramid, Viewport { whole: size, offset: [0, 0], size })
    }

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn a_whole_zoom_shows_each_pixel_as_an_exact_square(raster in rasters(40, 40), zoom in 1..4usize) {
            // Floats are mapped to integers before they reach a pyramid.
            let shape = raster.shape();
            let raster = raster.converted(shape.channels, if shape.depth.is_float() { Depth::U8 } else { shape.depth });
            let width = raster.width() * zoom;
            let rgba = raster.converted(Channels::Rgba, Depth::U8);
            for (index, shown) in whole(&raster, [width, raster.height() * zoom]).into_iter().enumerate() {
                let [r, g, b, a] = [0, 1, 2, 3].map(|i| rgba.sample(index % width / zoom, index / width / zoom, i));
                let weighted = |level| ((level * a + 127) / 255) as u8;
                prop_assert_eq!(shown, [weighted(r), weighted(g), weighted(b), a as u8]);
            }
        }

        #[test]
        fn a_flat_picture_stays_flat_at_any_size(sides in [1..300usize, 1..300], size in [1..80usize, 1..80]) {
            let flat = Raster::from_samples(sides[0], sides[1], Channels::Grey, &vec![200u8; sides[0] * sides[1]]);
            prop_assert!(whole(&flat, size).iter().all(|pixel| *pixel == [200, 200, 200, 255]));
        }
    }

    #[test]
    fn stripes_too_fine_for_the_screen_become_even_grey() {
        for (period, width) in [(2.0, 1300), (2.1, 450), (2.3, 700), (3.0, 310), (4.1, 240), (4.3, 330), (7.9, 120)] {
            let level = |x: usize| (127.5 + 127.5 * (x as f64 * std::f64::consts::TAU / period).cos()).round() as u8;
            let stripes = Raster::from_samples(2000, 1, Channels::Grey, &(0..2000).map(level).collect::<Vec<_>>());
            let shown = whole(&stripes, [width, 1]);
            let swing = shown[4..width - 4].iter().map(|pixel| pixel[0].abs_diff(128)).max().unwrap();
            assert!(swing <= if width > 1000 { 24 } else { 6 }, "{swing} at period {period}, width {width}");
        }
    }
}
