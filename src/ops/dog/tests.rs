use proptest::prelude::*;
use proptest::sample::select;

use crate::ops::testing::reference::{Plane, bell};
use crate::ops::testing::{
    affordable, assert_same, assert_within, borders, noise, on_cpu, on_gpu, rasters, seeded, step, wild_rasters,
};
use crate::raster::{Channels, Depth, Shape};

fn halved(plane: &Plane, border: &str) -> Plane {
    let binomial = [1.0, 4.0, 6.0, 4.0, 1.0].map(|weight| weight / 16.0);
    let smooth = plane.correlated(&binomial, &binomial, border).rounded();
    Plane::from_fn(plane.width.div_ceil(2), plane.height.div_ceil(2), |x, y| smooth.at(2 * x, 2 * y))
        .like(plane.is_float)
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn follows_the_definition(
        input in rasters(80, 40), sigmas in [0.3..3.0, 0.3..5.0], gain in 0.5..9.0, octave in 0..3,
        show in select(&["abs", "signed", "points"]), border in borders(),
    ) {
        let (shape, [sigma1, sigma2]) = (input.shape(), sigmas);
        let reduced = |plane| (0..octave).fold(plane, |plane, _| halved(&plane, border));
        let (grey, alpha) = (reduced(Plane::luma(&input)), reduced(Plane::channel(&input, shape.channels.count() - 1)));
        let [first, second] = sigmas.map(|sigma| grey.correlated(&bell(sigma), &bell(sigma), border));
        let step = step(&format!("dog sigma1={sigma1} sigma2={sigma2} gain={gain} octave={octave} show={show} border={border}"));
        let (result, per_level) = (on_cpu(&step, &input), f64::from(shape.depth.per_8_bit_level()));
        prop_assert_eq!((result.width(), result.height()), (grey.width, grey.height));
        let sums_error = if shape.depth == Depth::U8 { gain / 30.0 } else { per_level / 500.0 };
        assert_within(&result, 0.5 + sums_error, show, |x, y, channel| {
            let difference: f64 = gain * (first.at(x, y) - second.at(x, y));
            let strength = difference.abs() / per_level;
            match show {
                _ if channel == 1 => Some(alpha.at(x, y)),
                "abs" => Some(difference.abs()),
                "signed" => Some(f64::from(shape.depth.mid_grey()) + difference),
                _ if shape.depth.is_float() => ((strength - 4.0).abs() > 0.01)
                    .then(|| if strength < 4.0 { 0.0 } else { strength.powi(2).min(255.0) * per_level }),
                _ if (strength - strength.round()).abs() < 0.01 => None,
                _ => Some(if strength < 4.0 { 0.0 } else { strength.floor().powi(2) * per_level }),
            }
        });
        let probed = step.plan(shape).unwrap().probe(&input, grey.width - 1, 0);
        prop_assert!((probed[0].1 - (first.at(grey.width - 1, 0) - second.at(grey.width - 1, 0))).abs() < 0.01);
    }

    #[test]
    fn the_kernels_agree(
        input in wild_rasters(affordable(500, 1200), affordable(20, 50)), sigma1 in 0.1..4.0, sigma2 in prop_oneof![4 => 0.1..9.0, 1 => 9.0..250.0], octave in 0..3,
        show in select(&["abs", "signed", "points", "pyramid"]), border in borders(),
    ) {
        let step = step(&format!("dog sigma1={sigma1} sigma2={sigma2} gain=2.3 octave={octave} show={show} border={border}"));
        assert_same(&on_gpu(&step, &input), &on_cpu(&step, &input), "GPU");
    }
}

#[test]
fn the_sheet_holds_every_octave() {
    let input = noise(Shape { width: 67, height: 41, channels: Channels::Rgba, depth: Depth::U16 }, 1);
    let sheet = on_cpu(&step("dog show=pyramid"), &input);
    assert_eq!((sheet.width(), sheet.height()), (67 + 34, 41));
    for (octave, [left, top]) in [[0, 0], [67, 0], [67, 21]].into_iter().enumerate() {
        let alone = on_cpu(&step(&format!("dog octave={octave}")), &input);
        assert_within(&alone, 0.0, "sheet", |x, y, channel| Some(sheet.sample(left + x, top + y, channel).into()));
    }
}
