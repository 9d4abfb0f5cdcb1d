//! Hair with no hair stroke, against the alpha that it was painted with.

use super::*;
use crate::ops::testing::{assert_same, on_gpu};

const SIDE: usize = 400;

/// A head with translucent strands, which reach far past the band around its outline.
fn head(x: usize, y: usize) -> f64 {
    let angle = (y as f64 - 200.0).atan2(x as f64 - 200.0);
    let strand = ((40.0 * angle).sin() * 1.5 - 0.3).clamp(0.0, 0.7);
    match from_middle(SIDE, x, y) {
        ..125.0 => 1.0,
        ..148.0 => strand,
        _ => 0.0,
    }
}

#[test]
fn strands_keep_their_alpha_and_the_gaps_between_them_are_clear() {
    let mask = cut("rect=30,30,340,340 show=mask", &blended(SIDE, SIDE, head));
    let hair: Vec<_> = places(&mask).filter(|&(x, y)| (127.0..146.0).contains(&from_middle(SIDE, x, y))).collect();
    let error: f64 = hair.iter().map(|&(x, y)| (f64::from(mask.sample(x, y, 0)) / 255.0 - head(x, y)).abs()).sum();
    assert!(error / (hair.len() as f64) < 0.05, "{}", error / hair.len() as f64);
}

/// A purple flag on a red pole is nearly a mix of the pole and the backdrop, and yet it is opaque.
#[test]
fn a_part_of_another_colour_under_a_hair_mark_stays_mostly_opaque() {
    let (pole, flag) = (block(40, 30, 60, 140), block(100, 60, 50, 60));
    let picture = painted(200, 200, |x, y| match (pole(x, y), flag(x, y)) {
        (true, _) => RED,
        (_, true) => [150.0, 80.0, 95.0],
        _ => BLUE,
    });
    let mask = attempt(&cutout("rect=20,15,160,170 show=mask", "hair 0.22 0.66,0.45"), &picture).unwrap();
    assert!(mask.sample(125, 90, 0) > 200, "{}", mask.sample(125, 90, 0));
}

#[test]
fn the_kernels_key_hair_alike() {
    let (step, picture) = (cutout("rect=30,30,340,340", ""), blended(SIDE, SIDE, head));
    assert_same(&on_gpu(&step, &picture), &attempt(&step, &picture).unwrap(), "hair");
}
