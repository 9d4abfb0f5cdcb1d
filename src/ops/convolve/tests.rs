use proptest::prelude::*;

use crate::ops::testing::reference::{Plane, by_alpha};
use crate::ops::testing::*;
use crate::raster::{Channels, Depth, Raster, Shape};
use proptest::sample::select;

fn matrices(least: i32) -> impl Strategy<Value = Vec<Vec<i32>>> {
    let sides = [select(&[1, 3, 5, 9]), select(&[1, 3, 7])];
    sides.prop_flat_map(move |[width, height]| prop::collection::vec(prop::collection::vec(least..9, width), height))
}

fn text(matrix: &[Vec<i32>]) -> String {
    format!("'{matrix:?}'")
}

/// As the sum of its rows, each of which is a separable filter.
fn correlated(plane: &Plane, matrix: &[Vec<i32>], divisor: f64, border: &str) -> Plane {
    let of_row = |(own, weights): (usize, &Vec<i32>)| {
        let down: Vec<_> = (0..matrix.len()).map(|row| f64::from(row == own)).collect();
        plane.correlated(&weights.iter().map(|weight| f64::from(*weight) / divisor).collect::<Vec<_>>(), &down, border)
    };
    let rows: Vec<_> = matrix.iter().enumerate().map(of_row).collect();
    Plane::from_fn(plane.width, plane.height, |x, y| rows.iter().map(|row| row.at(x, y)).sum())
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_matrix_is_not_flipped_and_passes_alpha_through(input in rasters(60, 40), matrix in matrices(-4), border in borders()) {
        let shape = input.shape();
        let planes: Vec<_> = (0..shape.channels.colours()).map(|channel| correlated(&Plane::channel(&input, channel), &matrix, 40.0, border)).collect();
        let result = on_cpu(&step(&format!("convolve matrix={} divisor=40 offset=10 border={border}", text(&matrix))), &input);
        assert_within(&result, 0.55, "matrix", |x, y, channel| {
            let offset = 10.0 * f64::from(shape.depth.per_8_bit_level());
            Some(planes.get(channel).map_or(input.value(x, y, channel).into(), |plane| plane.at(x, y) + offset))
        });
    }

    #[test]
    fn an_average_weights_colour_by_alpha(input in rasters(60, 20), matrix in matrices(1), border in borders()) {
        let expected = by_alpha(&input, |plane| correlated(plane, &matrix, matrix.concat().iter().sum::<i32>().into(), border));
        assert_within(&on_cpu(&step(&format!("convolve matrix={} border={border}", text(&matrix))), &input), 0.6, "average", expected);
    }

    #[test]
    fn a_box_is_the_mean_of_its_square(input in rasters(70, 50), side in select(&[1, 3, 7, 15, 81]), border in borders()) {
        let ones = vec![1.0 / side as f64; side];
        let expected = by_alpha(&input, |plane| plane.correlated(&ones, &ones, border));
        assert_within(&on_cpu(&step(&format!("convolve box={side} border={border}")), &input), 0.6, "box", expected);
    }

    #[test]
    fn the_kernels_agree(
        input in wild_rasters(affordable(150, 900), affordable(50, 200)), border in borders(), words in select(&["", "", "divisor=7 offset=-3"]),
        window in prop_oneof![
            matrices(-4).prop_map(|matrix| format!("matrix={}", text(&matrix))),
            matrices(0).prop_map(|matrix| format!("matrix={}", text(&matrix))),
            Just(format!("matrix={}", text(&vec![vec![1; 31]; 31]))),
            select(&[1, 3, 15, 101]).prop_map(|side| format!("box={side}")),
        ],
    ) {
        let step = step(&format!("convolve {window} {words} border={border}"));
        assert_same(&on_gpu(&step, &input), &on_cpu(&step, &input), "GPU");
    }
}

#[test]
fn the_kernels_add_bytes_up_across_tiles_and_bands() {
    for (width, height, channels, side) in
        [(2301, 3, Channels::Rgb, 255), (2048, 2, Channels::Grey, 255), (45, 70, Channels::Rgb, 9)]
    {
        let input = noise(Shape { width, height, channels, depth: Depth::U8 }, 5);
        let deep = input.converted(channels, Depth::U16);
        let step = step(&format!("convolve box={side}"));
        let (found, in_floats) = (on_cpu(&step, &input), on_cpu(&step, &deep));
        assert_within(&found, 0.51, "bytes", |x, y, channel| Some(f64::from(in_floats.sample(x, y, channel)) / 257.0));
        assert_same(&on_gpu(&step, &input), &found, "GPU");
    }
}

#[test]
fn a_huge_value_or_a_nan_spoils_only_the_boxes_that_hold_it() {
    let mut values = [0.25; 60];
    [values[10], values[40]] = [1e30, f32::NAN];
    let result = on_cpu(&step("convolve box=5"), &Raster::from_samples(60, 1, Channels::Grey, &values));
    assert_within(&result, 0.0, "elsewhere", |x, _, _| (x.abs_diff(10) > 2 && x.abs_diff(40) > 2).then_some(0.25));
}

#[test]
fn weights_that_cancel_are_divided_by_one() {
    let ramp = Raster::from_samples::<u8>(3, 1, Channels::Grey, &[100, 50, 0]);
    assert_eq!(on_cpu(&step("convolve matrix='0.1 0.2 -0.3'"), &ramp).bytes()[1], 20);
}
