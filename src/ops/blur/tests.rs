use proptest::prelude::*;

use crate::ops::testing::reference::{Plane, bell, by_alpha};
use crate::ops::testing::{assert_same, assert_within, borders, on_cpu, on_gpu, rasters, seeded, step};
use crate::raster::{Channels, Depth, Raster};

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn follows_the_definition(input in rasters(70, 30), sigma in 0.1..9.0, border in borders()) {
        let expected = by_alpha(&input, |plane: &Plane| plane.correlated(&bell(sigma), &bell(sigma), border));
        let allowed = if input.shape().depth == Depth::U8 { 0.51 } else { 0.6 };
        assert_within(&on_cpu(&step(&format!("blur sigma={sigma} border={border}")), &input), allowed, "blur", expected);
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn both_processors_agree(input in rasters(700, 30), sigma in prop_oneof![0.1..8.0, 0.1..3.0, 8.0..250.0], border in borders()) {
        let step = step(&format!("blur sigma={sigma} border={border}"));
        assert_same(&on_gpu(&step, &input), &on_cpu(&step, &input), "GPU");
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
