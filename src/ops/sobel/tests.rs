use proptest::prelude::*;
use proptest::sample::select;

use crate::ops::Step;
use crate::ops::testing::reference::Plane;
use crate::ops::testing::{assert_same, assert_within, borders, on_cpu, on_gpu, rasters, seeded, step, wild_rasters};
use crate::raster::{Channels, Depth, Raster};

const SHOWS: &[&str] = &["l1", "l2", "x", "y", "direction"];

/// Each larger size is the one before it smoothed once more.
fn gradients(grey: &Plane, size: usize, border: &str) -> [Plane; 2] {
    let widened = |weights: Vec<f64>, _| {
        [&[0.0; 2], &weights[..], &[0.0; 2]].concat().windows(3).map(|w| (w[0] + 2.0 * w[1] + w[2]) / 4.0).collect()
    };
    let [slope, bell] = [vec![-1.0, 0.0, 1.0], vec![1.0, 2.0, 1.0]].map(|weights| (1..size / 2).fold(weights, widened));
    [grey.correlated(&slope, &bell, border), grey.correlated(&bell, &slope, border)]
}

/// A channel of the fully saturated colour at this angle.
fn hue_share(angle: f64, channel: usize) -> f64 {
    let sector = ([5.0, 3.0, 1.0][channel] + angle.to_degrees() / 60.0).rem_euclid(6.0);
    1.0 - sector.min(4.0 - sector).clamp(0.0, 1.0)
}

/// `l1` at size 3 on bytes, and its gain. Black and white alone give the largest sums.
fn usual_cases() -> impl Strategy<Value = (Step, f64, Raster)> {
    let settings =
        (select(&["none", "3x3"]), prop_oneof![select(&[1.0, 2.0, 3.0, 300.0]), 0.1..0.4, 0.1..30.0], borders());
    (settings, rasters(260, 12), any::<bool>()).prop_map(|((smooth, gain, border), noise, is_stark)| {
        let mut input = noise.converted(Channels::Grey, Depth::U8).into_owned();
        input.bytes_mut().iter_mut().filter(|_| is_stark).for_each(|level| *level = *level / 128 * 255);
        (step(&format!("sobel smooth={smooth} gain={gain} border={border}")), gain, input)
    })
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn follows_the_definition(
        input in rasters(70, 70), smooth in select(&["none", "3x3"]), size in select(&[3, 5, 7]), show in select(SHOWS),
        gain in select(&[0.25, 1.0, 1.5]), border in borders(),
    ) {
        let (shape, binomial) = (input.shape(), [0.25, 0.5, 0.25]);
        let grey = Plane::luma(&input);
        let [gx, gy] = gradients(&if smooth == "none" { grey } else { grey.correlated(&binomial, &binomial, border).rounded() }, size, border);
        let step = step(&format!("sobel smooth={smooth} size={size} show={show} gain={gain} border={border}"));
        let (result, white) = (on_cpu(&step, &input), f64::from(shape.depth.white()));
        let allowed = match show {
            "l1" if size < 7 => 0.0,
            "l1" => 1.0,
            _ => 0.51 + white * 2e-5,
        };
        assert_within(&result, allowed, show, |x, y, channel| {
            let (gx, gy) = (gain * gx.at(x, y), gain * gy.at(x, y));
            Some(match show {
                _ if channel == if show == "direction" { 3 } else { 1 } => input.value(x, y, shape.channels.count() - 1).into(),
                "l1" if shape.depth.is_float() => (gx.abs() + gy.abs()) / 2.0,
                "l1" => ((gx.abs() + gy.abs()) / 2.0).floor(),
                "l2" => gx.hypot(gy) / 2.0,
                "x" => f64::from(shape.depth.mid_grey()) + gx / 8.0,
                "y" => f64::from(shape.depth.mid_grey()) + gy / 8.0,
                _ => (gx.hypot(gy) / 2.0).min(if shape.depth.is_float() { f64::MAX } else { white }) * hue_share(gy.atan2(gx), channel),
            })
        });
        let (x, y) = (shape.width / 2, shape.height - 1);
        for ((_, found), expected) in step.plan(shape).unwrap().probe(&input, x, y).into_iter().zip([gx, gy]) {
            prop_assert!((found - expected.at(x, y)).abs() < 1e-3);
        }
    }

    #[test]
    fn the_usual_case_follows_the_definition_at_any_gain((step, gain, input) in usual_cases()) {
        let plan = step.plan(input.shape()).unwrap();
        assert_within(&on_cpu(&step, &input), 0.0, "l1", |x, y, _| {
            let sum: f64 = plan.probe(&input, x, y).iter().map(|(_, gradient)| gradient.abs()).sum();
            Some((sum as f32 * (gain / 2.0) as f32).floor().into())
        });
    }

    #[test]
    fn the_kernels_agree_in_the_usual_case((step, _, input) in usual_cases()) {
        assert_same(&on_gpu(&step, &input), &on_cpu(&step, &input), "GPU");
    }

    #[test]
    fn the_kernels_agree(
        input in wild_rasters(150, 60), smooth in select(&["none", "3x3"]), size in select(&[3, 5, 7]), show in select(SHOWS),
        gain in 0.1..4.0, threshold in select(&["", "", "threshold=90"]), border in borders(),
    ) {
        let step = step(&format!("sobel smooth={smooth} size={size} show={show} gain={gain} {threshold} border={border}"));
        assert_same(&on_gpu(&step, &input), &on_cpu(&step, &input), "GPU");
    }
}

#[test]
fn the_threshold_is_in_8_bit_levels_at_any_depth() {
    let ramp = Raster::from_samples::<u16>(5, 1, Channels::Grey, &[0, 0, 1284, 1285, 1285]);
    assert_eq!(on_cpu(&step("sobel smooth=none threshold=10"), &ramp).samples::<u16>(), [0, 0, 65535, 0, 0]);
}
