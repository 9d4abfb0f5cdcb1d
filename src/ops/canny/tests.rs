use proptest::prelude::*;

use crate::ops::testing::*;
use crate::raster::{Channels, Depth, FloatScale, Raster};
use proptest::sample::select;

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn the_kernels_agree(input in wild_rasters(200, 150), words in select(&["sigma=0", "sigma=0 low=100 high=900", "sigma=1 low=10 high=120", ""])) {
        let step = step(&format!("canny {words}"));
        assert_same(&on_gpu(&step, &input), &on_cpu(&step, &input), "GPU");
    }
}

fn rings() -> Raster {
    let level =
        |x: usize, y: usize| ((x * x + 3 * y * y) / 97 % 120 + x * y % 23 + (x * 7 + y * 3) / 40 % 2 * 40) as u8;
    Raster::from_samples(
        211,
        290,
        Channels::Grey,
        &(0..211 * 290).map(|at| level(at % 211, at / 211)).collect::<Vec<_>>(),
    )
}

/// The counts and CRC-32s are those of `cv2.Canny` on the same picture.
#[test]
fn it_is_opencvs_pixel_for_pixel() {
    for (low, high, count, checksum) in
        [(40, 150, 17932, 2369345187), (20, 500, 12600, 3103690281), (300, 60, 15931, 4226252637)]
    {
        let edges = on_cpu(&step(&format!("canny sigma=0 low={low} high={high}")), &rings());
        let mut crc = flate2::Crc::new();
        crc.update(edges.bytes());
        assert_eq!((edges.bytes().iter().filter(|level| **level == 255).count(), crc.sum()), (count, checksum));
    }
}

#[test]
fn thresholds_are_in_8_bit_levels_at_any_depth_and_alpha_passes_through() {
    let canny = step("canny sigma=0 low=40.5 high=150.5");
    let expected = on_cpu(&canny, &rings());
    for depth in [Depth::U16, Depth::F32(FloatScale::EightBit)] {
        let found = on_cpu(&canny, &rings().converted(Channels::GreyAlpha, depth));
        assert_same(&found, &expected.converted(Channels::GreyAlpha, depth), "deep");
    }
}

#[test]
fn a_faint_edge_is_followed_through_every_band() {
    let level = |x: usize, y: usize| if x < 4 { 0 } else { 15 + (y * 45 / 699) as u8 };
    let picture =
        Raster::from_samples(8, 700, Channels::Grey, &(0..8 * 700).map(|at| level(at % 8, at / 8)).collect::<Vec<_>>());
    assert!(on_cpu(&step("canny sigma=0 low=40 high=235"), &picture).row::<u8>(0).contains(&255));
}
