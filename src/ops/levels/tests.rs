use proptest::prelude::*;

use crate::ops::testing::*;
use crate::raster::{Channels, Raster};
use proptest::sample::select;

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn follows_the_definition(input in rasters(90, 9), black in -9.0..90.0, white in 100.0..300.0, gamma in select(&[0.5, 1.0, 1.7]), invert: bool) {
        let shape = input.shape();
        let result = on_cpu(&step(&format!("levels black={black} white={white} gamma={gamma} invert={invert}")), &input);
        assert_within(&result, 0.6, "levels", |x, y, channel| {
            let own = f64::from(input.value(x, y, channel));
            let share: f64 = (own / f64::from(shape.depth.per_8_bit_level()) - black) / (white - black);
            let curved = share.abs().powf(1.0 / gamma).copysign(share);
            Some(if channel == shape.channels.colours() { own } else { f64::from(shape.depth.white()) * if invert { 1.0 - curved } else { curved } })
        });
    }

    #[test]
    fn the_kernels_agree(
        input in wild_rasters(300, 30),
        words in select(&["black=20 white=201 gamma=2.2", "auto", "auto gamma=0.7 invert", "threshold=90", "threshold=otsu invert"]),
    ) {
        let step = step(&format!("levels {words}"));
        assert_same(&on_gpu(&step, &input), &on_cpu(&step, &input), "GPU");
    }
}

#[test]
fn auto_stretches_what_can_be_seen() {
    let counts = Raster::from_samples::<u16>(4, 1, Channels::GreyAlpha, &[100, 9, 300, 9, 1100, 9, 0, 0]);
    assert_eq!(on_cpu(&step("levels auto"), &counts).samples::<u16>(), [0, 9, 13107, 9, 65535, 9, 0, 0]);
    let signed = Raster::from_samples(4, 1, Channels::Grey, &[-4.0, 0.0, 12.0, f32::INFINITY]);
    assert_eq!(on_cpu(&step("levels auto"), &signed).samples::<f32>(), [0.0, 0.25, 1.0, f32::INFINITY]);
    let flat = Raster::from_samples::<u8>(2, 1, Channels::Grey, &[7, 7]);
    assert_eq!(on_cpu(&step("levels auto"), &flat), flat);
}

#[test]
fn a_threshold_parts_luma_at_a_level_or_between_its_two_classes() {
    let picture = Raster::from_samples::<u8>(6, 1, Channels::Grey, &[10, 12, 30, 70, 90, 91])
        .converted(Channels::Rgb, crate::raster::Depth::U8)
        .into_owned();
    assert_eq!(on_cpu(&step("levels threshold=30"), &picture).bytes(), [0, 0, 255, 255, 255, 255]);
    assert_eq!(on_cpu(&step("levels threshold=otsu invert"), &picture).bytes(), [255, 255, 255, 0, 0, 0]);
}
