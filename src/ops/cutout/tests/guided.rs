//! Cutouts with a painted map in place of the model's.

use super::*;
use crate::error::Error;
use crate::ops::testing::{affordable, assert_same, on_gpu};
use crate::ops::{PRIOR_SIDE, Prior};

const SIDE: usize = 768;
type Shown<'a> = &'a dyn Fn(usize, usize) -> bool;

/// Its logits fall from 8 to -8 over the eight cells around the outline.
fn plane(object: Shown) -> Vec<f32> {
    let logit = |cell: usize| {
        let near = |at: usize, step: usize| (at + step).saturating_sub(4) * SIDE / PRIOR_SIDE;
        let votes = (0..81).filter(|vote| object(near(cell % PRIOR_SIDE, vote % 9), near(cell / PRIOR_SIDE, vote / 9)));
        (votes.count() as f32 - 40.5) / 5.0
    };
    (0..PRIOR_SIDE * PRIOR_SIDE).map(logit).collect()
}

fn guided(strokes: &str, unstroked: Shown, stroked: Option<Shown>) -> Step {
    let mut step = cutout("rect=60,60,650,650 edge=hard show=mask guide=model", strokes);
    let map = Prior::new(0, [0.0, 0.0, 1.0, 1.0], &plane(unstroked), stroked.map(plane).as_deref());
    step.prior = Some(map.into());
    step
}

/// Two blocks of one colour.
fn twins() -> (Raster, [impl Fn(usize, usize) -> bool + Copy; 2]) {
    let blocks @ [left, right] = [block(101, 200, 220, 333), block(430, 200, 220, 333)];
    (scene(SIDE, SIDE, |x, y| left(x, y) || right(x, y)), blocks)
}

#[test]
fn the_map_chooses_the_object_and_the_picture_its_edge() {
    let (picture, [left, _]) = twins();
    let step = guided("", &block(105, 196, 220, 333), None);
    assert_eq!(wrong_pixels(&attempt(&step, &picture).unwrap(), left), 0);
    assert_ne!(wrong_pixels(&attempt(&step.unguided(), &picture).unwrap(), left), 0);
}

#[test]
fn a_dab_takes_the_part_that_the_map_gives_it_whatever_its_colours() {
    let (body, part) = (block(101, 200, 220, 333), block(321, 250, 300, 200));
    let picture = scene(SIDE, SIDE, |x, y| body(x, y) || (part(x, y) && (x / 30 % 3 != 0 || x > 570)));
    let both = |x, y| body(x, y) || part(x, y);
    let added = attempt(&guided("keep 0.01 0.79,0.45", &body, Some(&both)), &picture).unwrap();
    let removed = attempt(&guided("remove 0.01 0.79,0.45", &both, Some(&body)), &picture).unwrap();
    assert!(wrong_pixels(&added, both) < 2000 && wrong_pixels(&removed, body) < 2000);
}

#[test]
fn a_dab_stops_where_the_map_says_though_the_colour_goes_on() {
    let (whole, rest) = (block(101, 200, 520, 333), block(101, 200, 300, 333));
    let mask = attempt(&guided("remove 0.01 0.55,0.45", &whole, Some(&rest)), &scene(SIDE, SIDE, whole)).unwrap();
    assert!(wrong_pixels(&mask, rest) < 3000);
}

#[test]
fn colour_follows_a_stroke_that_the_map_ignores() {
    let (picture, [left, right]) = twins();
    let mask = attempt(&guided("keep 0.01 0.7,0.4 0.7,0.55", &left, None), &picture).unwrap();
    assert_eq!(wrong_pixels(&mask, |x, y| left(x, y) || right(x, y)), 0);
}

#[test]
fn in_a_trimaps_grey_a_gap_that_the_map_fills_is_opened() {
    let (whole, gap) = (block(100, 200, 500, 330), block(480, 340, 120, 40));
    let (sure, possible) = (block(120, 220, 330, 290), block(80, 180, 540, 370));
    let level = |x, y| [0, 128, 255][usize::from(sure(x, y)) + usize::from(possible(x, y))];
    let (mut step, _folder) = with_file("edge=hard show=mask guide=model", "trimap", [SIDE; 2], level);
    step.prior = guided("", &whole, None).prior;
    let object = |x, y| whole(x, y) && !gap(x, y);
    assert_eq!(wrong_pixels(&attempt(&step, &scene(SIDE, SIDE, object)).unwrap(), object), 0);
}

#[test]
fn an_empty_map_or_a_flat_picture_is_nothing_to_cut() {
    let ((picture, [left, _]), flat) = (twins(), Raster::zeroed(twins().0.shape()));
    assert_eq!(attempt(&guided("", &|_, _| false, None), &picture), Err(Error::NothingToCut));
    assert_eq!(attempt(&guided("", &left, None), &flat), Err(Error::NothingToCut));
}

/// A dark, spotted disc with its shadow on a chequered cloth, and a map that knows its outline.
fn beside_a_shadow(side: usize) -> (Step, Raster, impl Fn(usize, usize) -> f64) {
    let radius = 0.3 * side as f64;
    let outside = move |x, y| from_middle(side, x, y) - radius;
    let picture = painted(side, side, |x, y| {
        let pattern = |across: f64, down: f64| (x as f64 / across).sin() * (y as f64 / down).sin();
        let light = (0.3 + outside(x, y) / 12.0).clamp(0.3, 1.0) * (0.6 + 0.52 * pattern(2.0, 2.0));
        match outside(x, y) < 0.0 {
            true => [60.0 + 40.0 * pattern(3.0, 4.0), 40.0 + 25.0 * pattern(3.0, 4.0), 20.0],
            false => [200.0, 130.0, 70.0].map(|level| level * light),
        }
    });
    let logit = |cell: usize| {
        let place = |at: usize| (at as f64 + 0.5) * side as f64 / PRIOR_SIDE as f64 - 0.5 - side as f64 / 2.0;
        1.5 * (radius - place(cell % PRIOR_SIDE).hypot(place(cell / PRIOR_SIDE))) as f32
    };
    let logits: Vec<f32> = (0..PRIOR_SIDE * PRIOR_SIDE).map(logit).collect();
    let mut step = cutout("rect=0.1,0.1,0.8,0.8 show=mask guide=model", "");
    step.prior = Some(Prior::new(0, [0.0, 0.0, 1.0, 1.0], &logits, None).into());
    (step, picture, outside)
}

#[test]
fn beside_a_shadow_the_edge_keeps_to_the_maps_outline() {
    let (step, picture, outside) = beside_a_shadow(500);
    let mask = attempt(&step, &picture).unwrap();
    let is_wrong = |&(x, y): &(usize, usize)| {
        let alpha = mask.sample(x, y, 0);
        (outside(x, y) > 1.5 && alpha > 40) || (outside(x, y) < -1.5 && alpha < 215)
    };
    assert_eq!(places(&mask).filter(is_wrong).count(), 0);
}

#[test]
fn the_kernels_keep_to_the_outline_alike() {
    let (step, picture, _) = beside_a_shadow(affordable(48, 1500));
    assert_same(&on_gpu(&step, &picture), &attempt(&step, &picture).unwrap(), "shadow");
}

#[test]
#[ignore = "needs a GPU"]
fn the_kernels_agree_on_a_map() {
    let (picture, disc) = (mottled(SIDE, SIDE), |x, y| from_middle(SIDE, x, y) < 220.0);
    for strokes in ["", "remove 0.01 0.7,0.5"] {
        let step = guided(strokes, &disc, Some(&|x, y| disc(x, y) && x < 480));
        assert_same(&on_gpu(&step, &picture), &attempt(&step, &picture).unwrap(), strokes);
    }
}

fn disc(x: usize, y: usize) -> bool {
    from_middle(SIDE, x, y) < 280.0
}

/// The disc, with leaves for its rim.
fn is_leaf(x: usize, y: usize) -> bool {
    let angle = (y as f64 - 384.0).atan2(x as f64 - 384.0);
    disc(x, y) && (from_middle(SIDE, x, y) < 240.0 || (30.0 * angle).sin() > 0.0)
}

fn is_busy(x: usize) -> bool {
    x.abs_diff(384) < 50
}

/// A soft cutout whose map is the whole disc.
fn soft_disc() -> Step {
    let mut step = guided("", &disc, None);
    step.settings.set_text("edge", "soft").unwrap();
    step
}

/// Red where shown, before blue with a busy strip.
fn before_a_busy_strip(red: Shown) -> Raster {
    painted(SIDE, SIDE, |x, y| {
        let wave = |along: usize, length: f64| 50.0 * f64::from(is_busy(x)) * (1.0 + (along as f64 / length).sin());
        let backdrop = [BLUE[0] + wave(y, 9.0), BLUE[1] + wave(x, 7.0), BLUE[2] - wave(x + y, 13.0)];
        if red(x, y) { RED } else { backdrop }
    })
}

#[test]
fn both_processors_clear_the_gaps_between_leaves_where_the_backdrop_turns_busy() {
    let (step, picture) = (soft_disc(), before_a_busy_strip(&is_leaf));
    let mask = attempt(&step, &picture).unwrap();
    let gaps: Vec<_> = places(&mask).filter(|&(x, y)| is_busy(x) && disc(x, y) && !is_leaf(x, y)).collect();
    let left = gaps.iter().map(|&(x, y)| f64::from(mask.sample(x, y, 0)) / 255.0).sum::<f64>() / gaps.len() as f64;
    assert!(left < 0.25, "{left}");
    assert!(places(&mask).all(|(x, y)| !is_leaf(x, y) || mask.sample(x, y, 0) > 127));
    assert_same(&on_gpu(&step, &picture), &mask, "busy");
}

#[test]
fn one_ragged_stretch_opens_no_hole_in_a_solid_object() {
    let (fringe, badge) = (block(434, 0, 120, 384), block(385, 122, 30, 16));
    let picture = before_a_busy_strip(&|x, y| if fringe(x, y) { is_leaf(x, y) } else { disc(x, y) && !badge(x, y) });
    let mask = attempt(&soft_disc(), &picture).unwrap();
    assert_eq!(places(&mask).filter(|&(x, y)| badge(x, y) && mask.sample(x, y, 0) < 255).count(), 0);
}

#[test]
fn a_few_lines_are_strands_before_a_plain_backdrop_and_part_of_a_grainy_one() {
    let is_line = |x: usize, y: usize| x > 384 && y.abs_diff(384) < 36 && y % 16 < 4 && from_middle(SIDE, x, y) < 305.0;
    let kept = |grain: f64| {
        let backdrop = |x, y| [BLUE[0], BLUE[1] + grain * f64::from((7 * x + 13 * y) % 5 < 2), BLUE[2]];
        let picture = painted(SIDE, SIDE, |x, y| if disc(x, y) || is_line(x, y) { RED } else { backdrop(x, y) });
        let mask = attempt(&soft_disc(), &picture).unwrap();
        places(&mask).filter(|&(x, y)| from_middle(SIDE, x, y) > 290.0 && mask.sample(x, y, 0) > 0).collect::<Vec<_>>()
    };
    let on_plain = kept(0.0);
    assert!(on_plain.len() > 200 && on_plain.iter().all(|&(x, y)| is_line(x, y)), "{on_plain:?}");
    assert_eq!(kept(48.0), []);
}
