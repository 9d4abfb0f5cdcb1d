use std::f64::consts::PI;

use proptest::prelude::*;
use proptest::sample::select;

use crate::compare::{Tolerance, difference};
use crate::ops::testing::reference::{Taps, by_alpha};
use crate::ops::testing::{assert_same, assert_within, noise, on_cpu, on_gpu, rasters, seeded, step, wild_rasters};
use crate::raster::{Channels, Depth, Raster, Shape};

const MIXING: &[&str] = &["bilinear", "bicubic", "lanczos3", "area"];

fn taps(source: usize, target: usize, filter: &str, antialias: bool) -> Taps {
    let scale = source as f64 / target as f64;
    let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
    let height = |from: f64, to: f64| {
        let x = ((from + 0.5 - (to + 0.5) * scale) / if antialias { scale.max(1.0) } else { 1.0 }).abs();
        match filter {
            "area" => ((from + 1.0).min((to + 1.0) * scale) - from.max(to * scale)).max(0.0),
            "lanczos3" if x < 3.0 => sinc(x) * sinc(x / 3.0),
            "bicubic" if x < 1.0 => 1.5 * x.powi(3) - 2.5 * x * x + 1.0,
            "bicubic" if x < 2.0 => -0.5 * (x.powi(3) - 5.0 * x * x + 8.0 * x - 4.0),
            _ => (1.0 - x).max(0.0),
        }
    };
    let normalised = |to| {
        let heights: Vec<_> = (0..source).map(|from| height(from as f64, to as f64)).collect();
        let total: f64 = heights.iter().sum();
        heights.iter().map(|height| height / total).enumerate().filter(|(_, weight)| *weight != 0.0).collect()
    };
    (0..target).map(normalised).collect()
}

fn assert_follows_definition(input: &Raster, [width, height]: [usize; 2], filter: &str, antialias: bool, allowed: f64) {
    let words = format!("resize width={width} height={height} filter={filter} no-antialias={}", !antialias);
    let (across, down) =
        (taps(input.width(), width, filter, antialias), taps(input.height(), height, filter, antialias));
    assert_within(
        &on_cpu(&step(&words), input),
        allowed,
        &words,
        by_alpha(input, |plane| plane.filtered(&across, &down)),
    );
}

fn grey(levels: &[u8]) -> Raster {
    Raster::from_samples(levels.len(), 1, Channels::Grey, levels)
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn follows_the_definition(input in rasters(300, 40), width in 5..330usize, height in 1..40usize, filter in select(MIXING), antialias: bool) {
        // A picture made much narrower and much taller is rounded between two passes.
        prop_assume!(height <= 4 * input.height());
        assert_follows_definition(&input, [width, height], filter, antialias, 0.65);
    }

    #[test]
    fn an_enlargement_follows_the_definition(input in rasters(120, 9), across in 1.0..5.0f64, down in 1.2..30.0f64, filter in select(&["bilinear", "area"])) {
        let size = [across * input.width() as f64, down * input.height() as f64].map(|side| side.ceil() as usize);
        assert_follows_definition(&input, size, filter, true, 0.65);
    }

    #[test]
    fn the_kernels_agree(
        input in wild_rasters(1500, 40), width in prop_oneof![1..9, 1..1800], height in 1..50, linear: bool, no_antialias: bool,
        filter in select(&["nearest", "bilinear", "bicubic", "lanczos3", "area"]),
    ) {
        let step = step(&format!("resize width={width} height={height} filter={filter} linear-light={linear} no-antialias={no_antialias}"));
        assert_same(&on_gpu(&step, &input), &on_cpu(&step, &input), "GPU");
    }

    #[test]
    fn the_texture_unit_is_within_a_level(input in rasters(5000, 12), width in 1..5000, height in 1..20, wrap: bool, linear: bool) {
        let step = step(&format!("resize width={width} height={height} filter=texture wrap={wrap} linear-light={linear}"));
        let found = difference(&on_gpu(&step, &input), &on_cpu(&step, &input), Tolerance::levels(1)).unwrap();
        prop_assert_eq!(found.differing_pixels, 0, "{:?}", found);
    }
}

#[test]
fn steep_and_lopsided_sizes_follow_the_definition() {
    for (source, target) in [([20_000, 2], [3, 2]), ([3, 900], [5, 2]), ([300_000, 1], [1, 1]), ([90, 3], [7, 40])] {
        let input = noise(Shape { width: source[0], height: source[1], channels: Channels::Rgb, depth: Depth::U8 }, 7);
        assert_follows_definition(&input, target, "bilinear", false, 1.01);
        MIXING.iter().for_each(|filter| assert_follows_definition(&input, target, filter, true, 1.3));
    }
}

#[test]
fn nearest_takes_the_pixel_under_the_centre() {
    assert_eq!(
        on_cpu(&step("resize width=4 height=1 filter=nearest"), &grey(&[0, 1, 2, 3, 4, 5])),
        grey(&[0, 2, 3, 5])
    );
}

#[test]
fn texture_clamps_or_wraps() {
    let result =
        |words: &str| on_cpu(&step(&format!("resize width=4 height=1 filter=texture {words}")), &grey(&[0, 200]));
    assert_eq!((result(""), result("wrap")), (grey(&[0, 50, 150, 200]), grey(&[50, 50, 150, 150])));
}

#[test]
fn linear_light_mixes_light_and_loses_no_level() {
    assert_eq!(on_cpu(&step("resize width=1 filter=area linear-light"), &grey(&[0, 255])), grey(&[188]));
    let shallow = grey(&(0..=u8::MAX).collect::<Vec<_>>());
    let deep = Raster::from_samples(1 << 16, 1, Channels::Grey, &(0..=u16::MAX).collect::<Vec<_>>());
    for ramp in [shallow, deep] {
        assert_same(&on_cpu(&step("resize scale=1 linear-light"), &ramp), &ramp, "ramp");
    }
}

#[test]
fn a_derived_side_is_rounded_and_never_empty() {
    let size = |words: &str, width, height| {
        let result =
            on_cpu(&step(words), &Raster::zeroed(Shape { width, height, channels: Channels::Grey, depth: Depth::U8 }));
        (result.width(), result.height())
    };
    assert_eq!(size("resize width=300", 165, 220), (300, 400));
    assert_eq!(size("resize scale=0.29", 50, 1), (15, 1));
}

#[test]
fn a_result_past_the_limit_is_refused() {
    let error = step("resize width=100000 height=100000").plan(grey(&[0]).shape()).err().unwrap();
    assert!(error.to_string().contains("limit"), "{error}");
}

#[test]
fn an_infinity_reaches_only_the_pixels_that_draw_on_it() {
    let mut values = [-2.5; 40];
    values[20] = f32::INFINITY;
    let result =
        on_cpu(&step("resize width=80 height=2 filter=area"), &Raster::from_samples(40, 1, Channels::Grey, &values));
    assert_within(&result, 0.0, "beside it", |x, _, _| (x / 2 != 20).then_some(-2.5));
    assert_eq!(result.value(41, 1, 0), f32::INFINITY);
}

#[test]
fn a_box_is_stretched_to_fitted_inside_or_covered() {
    let input = noise(Shape { width: 80, height: 40, channels: Channels::Rgb, depth: Depth::U8 }, 3);
    let fitted = |words: &str| on_cpu(&step(&format!("resize {words}")), &input);
    for (words, size) in
        [("", [100, 100]), ("fit=inside", [100, 50]), ("fit=cover", [100, 100]), ("fit=inside no-enlarge", [80, 40])]
    {
        assert_eq!(fitted(&format!("width=100 height=100 {words}")).shape().size(), size, "{words}");
    }
    assert_same(&fitted("width=40 height=40 fit=cover"), &on_cpu(&step("crop rect=20,0,40,40"), &input), "the middle");
    assert_same(
        &fitted("width=40 height=90 fit=cover no-enlarge"),
        &fitted("width=40 height=40 fit=cover"),
        "not enlarged",
    );
}
