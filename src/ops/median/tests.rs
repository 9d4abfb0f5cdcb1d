use proptest::prelude::*;

use crate::ops::testing::reference::same_size;
use crate::ops::testing::*;
use crate::raster::Sample;
use proptest::sample::select;

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn follows_the_definition(input in wild_rasters(220, 7), radius in select(&[1, 2, 2, 3, 6]), border in borders()) {
        let side = 2 * radius + 1;
        let [columns, rows] = input.shape().size().map(|length| same_size(&vec![1.0; side], length, border));
        let result = on_cpu(&step(&format!("median radius={radius} border={border}")), &input);
        for (index, channel) in (0..input.shape().pixels()).flat_map(|index| (0..input.shape().channels.count()).map(move |channel| (index, channel))) {
            let (x, y) = (index % input.width(), index / input.width());
            let places = rows[y].iter().flat_map(|(row, _)| columns[x].iter().map(move |(column, _)| (*column, *row)));
            let mut square: Vec<_> = places.map(|(x, y)| f32::from_f32(input.value(x, y, channel))).collect();
            square.resize(side * side, 0.0);
            square.sort_by(f32::total_cmp);
            prop_assert_eq!(result.value(x, y, channel).to_bits(), square[side * side / 2].to_bits(), "at {},{}", x, y);
        }
    }

    #[test]
    fn the_kernels_agree(
        input in wild_rasters(affordable(70, 300), affordable(10, 70)), radius in select(vec![1, 1, 2, 2, 3, affordable(4, 9), affordable(7, 50)]),
        border in borders()) {
        let step = step(&format!("median radius={radius} border={border}"));
        assert_same(&on_gpu(&step, &input), &on_cpu(&step, &input), "GPU");
    }
}

#[test]
fn the_widest_square_keeps_a_step_across_tiles_and_drops_specks() {
    let level = |at: usize| if at % 400 < 270 { -1.5 } else { 2.5 };
    let specked: Vec<f32> = (0..400 * 70).map(|at| if at % 1009 == 0 { 9.0 } else { level(at) }).collect();
    let result = on_cpu(
        &step("median radius=50"),
        &crate::raster::Raster::from_samples(400, 70, crate::raster::Channels::Grey, &specked),
    );
    assert_within(&result, 0.0, "step", |x, _, _| Some(level(x).into()));
}
