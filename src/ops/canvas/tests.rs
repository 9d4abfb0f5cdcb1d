use proptest::prelude::*;

use crate::ops::testing::*;
use crate::raster::{Channels, Raster};
use proptest::sample::select;

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn the_kernels_agree(input in wild_rasters(90, 60), width in 1..120, height in 1..120, background in select(&["", "background=#3c8cf0"])) {
        let step = step(&format!("canvas width={width} height={height} margin=0.07 {background}"));
        assert_same(&on_gpu(&step, &input), &on_cpu(&step, &input), "GPU");
    }
}

#[test]
fn the_picture_is_fitted_inside_the_margin_and_centred() {
    let result = on_cpu(
        &step("canvas width=200 height=200 margin=0.1"),
        &Raster::from_samples::<u8>(60, 30, Channels::Grey, &[90; 1800]),
    );
    assert_eq!(result.shape().channels, Channels::GreyAlpha);
    assert_within(&result, 0.0, "clear", |x, y, channel| {
        Some(if (20..180).contains(&x) && (60..140).contains(&y) { [90.0, 255.0][channel] } else { 0.0 })
    });
}

#[test]
fn a_background_shows_around_the_picture_and_through_it() {
    let faint = Raster::from_samples::<u16>(1, 1, Channels::GreyAlpha, &[0, 13107]);
    let result = on_cpu(&step("canvas width=3 height=1 background=#ff0000"), &faint);
    assert_eq!(result.samples::<u16>(), [65535, 0, 0, 52428, 0, 0, 65535, 0, 0]);
}
