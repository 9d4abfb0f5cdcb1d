use proptest::prelude::*;

use crate::ops::testing::*;
use crate::raster::{Channels, Raster};
use proptest::sample::select;

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn right_angles_and_flips_move_whole_pixels(input in rasters(70, 70), quarters in -4..=4i32, flip in select(&["", "flip=horizontal", "flip=vertical"])) {
        let mut places: Vec<Vec<_>> = (input.height() / 3..input.height()).map(|y| (input.width() / 4..input.width()).map(|x| (x, y)).collect()).collect();
        for _ in 0..quarters.rem_euclid(4) {
            places = (0..places[0].len()).map(|column| places.iter().rev().map(|row| row[column]).collect()).collect();
        }
        match flip {
            "flip=horizontal" => places.iter_mut().for_each(|row| row.reverse()),
            "flip=vertical" => places.reverse(),
            _ => {}
        }
        let result = on_cpu(&step(&format!("crop rect={},{},999,999 rotate={} {flip}", input.width() / 4, input.height() / 3, 90 * quarters)), &input);
        prop_assert_eq!(result.shape().size(), [places[0].len(), places.len()]);
        assert_within(&result, 0.0, "turned", |x, y, channel| Some(input.value(places[y][x].0, places[y][x].1, channel).into()));
    }

    /// Catmull-Rom reproduces a ramp, so each result tells where it was taken from.
    #[test]
    fn straightening_turns_clockwise_about_the_middle_and_stays_within_the_picture(degrees in -360.0..360.0f64) {
        let ramps: Vec<u16> = (0..90 * 60).flat_map(|at| [at % 90 * 500, at / 90 * 500, 0]).collect();
        let result = on_cpu(&step(&format!("crop rotate={degrees}")), &Raster::from_samples(90, 60, Channels::Rgb, &ramps));
        let (sine, cosine) = degrees.to_radians().sin_cos();
        let source = |x: usize, y: usize| {
            let [x, y] = [x as f64 - (result.width() - 1) as f64 / 2.0, y as f64 - (result.height() - 1) as f64 / 2.0];
            [44.5 + x * cosine + y * sine, 29.5 - x * sine + y * cosine, 0.0]
        };
        let corners = [source(0, 0), source(result.width() - 1, 0)];
        let gap = corners.iter().map(|[x, y, _]| x.min(89.0 - x).min(y.min(59.0 - y))).fold(f64::MAX, f64::min);
        prop_assert!((-0.01..1.5).contains(&gap), "{gap}");
        assert_within(&result, 1.0, "ramp", |x, y, channel| {
            let place = source(x, y);
            ((1.0..88.0).contains(&place[0]) && (1.0..58.0).contains(&place[1])).then_some(500.0 * place[channel])
        });
    }

    #[test]
    fn the_kernels_agree(
        input in wild_rasters(120, 70), degrees in prop_oneof![select(&[0.0, 90.0, 180.0, -90.0]), -360.0..360.0],
        words in select(&["", "flip=vertical", "rect=0.2,0.2,0.8,0.8", "rect=0.2,0.2,0.8,0.8 flip=horizontal"]),
    ) {
        let step = step(&format!("crop rotate={degrees} {words}"));
        assert_same(&on_gpu(&step, &input), &on_cpu(&step, &input), "GPU");
    }
}
