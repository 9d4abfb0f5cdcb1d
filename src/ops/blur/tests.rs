use proptest::prelude::*;

use crate::ops::Job;
use crate::ops::testing::reference::{Plane, bell, by_alpha};
use crate::ops::testing::{
    affordable, assert_same, assert_within, borders, gpu, noise, on_cpu, on_gpu, rasters, seeded, step, wild_rasters,
};
use crate::raster::{Channels, Depth, Raster, Shape};

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn follows_the_definition(input in rasters(70, 30), sigma in 0.1..9.0, border in borders()) {
        let expected = by_alpha(&input, |plane: &Plane| plane.correlated(&bell(sigma), &bell(sigma), border));
        let allowed = if input.shape().depth == Depth::U8 && sigma < 6.0 { 0.54 } else { 0.6 };
        assert_within(&on_cpu(&step(&format!("blur sigma={sigma} border={border}")), &input), allowed, "blur", expected);
    }

    #[test]
    fn the_kernels_agree(
        input in wild_rasters(affordable(300, 700), affordable(12, 30)),
        sigma in prop_oneof![0.1..8.0, 0.1..3.0, 8.0..affordable(20.0, 250.0)], border in borders(),
    ) {
        let step = step(&format!("blur sigma={sigma} border={border}"));
        assert_same(&on_gpu(&step, &input), &on_cpu(&step, &input), "GPU");
    }
}

/// Bars and squares as wide as the whole kernel are the worst for a blur that is done at a reduced size.
#[test]
fn a_wide_blur_of_bytes_stays_within_a_level() {
    for (sigma, border) in [(6.0, "mirror"), (9.7, "zero"), (13.0, "wrap"), (19.0, "clamp"), (37.0, "mirror")] {
        let side = bell(sigma).len();
        let shape = Shape { width: 2 * side + 3, height: side + 20, channels: Channels::Grey, depth: Depth::U8 };
        let checks = (0..shape.pixels()).map(|at| ((at % shape.width + 9) / side + (at / shape.width + 9) / side) % 2);
        let checks: Vec<_> = checks.map(|parity| 255 * parity as u8).collect();
        let checks = Raster::from_samples(shape.width, shape.height, Channels::Grey, &checks);
        for (input, allowed) in [(checks, 0.8), (noise(shape.with_channels(Channels::Rgb), 1), 0.7)] {
            let expected = by_alpha(&input, |plane: &Plane| plane.correlated(&bell(sigma), &bell(sigma), border));
            assert_within(
                &on_cpu(&step(&format!("blur sigma={sigma} border={border}")), &input),
                allowed,
                border,
                expected,
            );
        }
    }
}

#[test]
fn flat_stays_flat_at_a_reduced_size() {
    for level in [1u8, 127, 255] {
        let flat = Raster::from_samples(130, 120, Channels::Grey, &[level; 130 * 120]);
        assert_same(&on_cpu(&step("blur sigma=40"), &flat), &flat, "flat");
    }
}

#[test]
fn white_stays_white_under_the_widest_blur() {
    let white = Raster::from_samples(9, 5, Channels::Grey, &[u16::MAX; 45]);
    assert_same(&on_cpu(&step("blur sigma=250"), &white), &white, "flat");
}

#[test]
fn a_faint_pixel_keeps_its_colour() {
    let faint = Raster::from_samples::<u8>(3, 1, Channels::Rgba, &[0, 255, 0, 0, 200, 100, 50, 3, 0, 255, 0, 0]);
    assert_eq!(on_cpu(&step("blur sigma=0.6"), &faint).samples::<u8>()[4..8], [200, 100, 50, 2]);
}

#[test]
fn a_tall_narrow_picture_follows_the_definition() {
    for (channels, depth) in [(Channels::Rgb, Depth::U8), (Channels::GreyAlpha, Depth::U16)] {
        let input = noise(Shape { width: 3, height: 1100, channels, depth }, 2);
        let expected = by_alpha(&input, |plane: &Plane| plane.correlated(&bell(4.0), &bell(4.0), "mirror"));
        assert_within(&on_cpu(&step("blur sigma=4"), &input), 0.6, "narrow", expected);
    }
}

#[test]
fn a_nan_spreads_as_far_as_the_radius_and_no_further() {
    let mut values = vec![-7.0; 200 * 9];
    values[4 * 200 + 100] = f32::NAN;
    let result = on_cpu(&step("blur sigma=1"), &Raster::from_samples(200, 9, Channels::Grey, &values));
    assert_eq!(result.samples::<f32>().iter().filter(|value| value.is_nan()).count(), 7 * 7);
    assert_within(&result, 0.0, "beside it", |x, _, _| (x.abs_diff(100) > 3).then_some(-7.0));
}

#[test]
fn a_prepared_blur_refuses_a_picture_of_another_shape() {
    let shape = Shape { width: 900, height: 900, channels: Channels::Rgb, depth: Depth::U8 };
    let run = step("blur").plan(shape).unwrap().prepare_gpu(gpu()).unwrap();
    let small = gpu().raster(shape.with_size(9, 9)).unwrap();
    assert!(run.run(&small, &mut Job::new(&Default::default())).is_err());
}
