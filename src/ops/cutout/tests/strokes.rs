//! Strokes, masks and trimaps.

use super::*;
use crate::error::Error;
use crate::ops::cutout::marks;
use crate::ops::testing::assert_same;

const AROUND_BOTH: &str = "rect=20,20,150,60";

fn left(x: usize, y: usize) -> bool {
    block(30, 30, 40, 40)(x, y)
}

fn both(x: usize, y: usize) -> bool {
    left(x, y) || block(120, 30, 40, 40)(x, y)
}

#[test]
fn a_stroke_covers_what_lies_within_its_radius() {
    let picture = Shape { width: 100, height: 50, channels: Channels::Grey, depth: Depth::U8 };
    for [from, to] in
        [[[10.0, 10.0], [80.0, 37.0]], [[70.0, 5.0], [70.0, 60.0]], [[-9.0, 20.0], [40.0, 20.0]], [[50.0, 25.0]; 2]]
    {
        let [start, end] = [from, to].map(|[x, y]: [f64; 2]| format!("{},{}", x / 100.0, y / 50.0));
        let step = cutout("", &format!("keep 0.063 {start} {end}"));
        let distance = |x: usize, y: usize| {
            let on_line = |share: f64| [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]));
            let away = |[line_x, line_y]: [f64; 2]| (line_x - x as f64 - 0.5).hypot(line_y - y as f64 - 0.5);
            (0..=500).map(|share| away(on_line(f64::from(share) / 500.0))).fold(f64::MAX, f64::min)
        };
        let marks = marks::gather(&step, picture).unwrap().unwrap();
        for (x, y) in places(&marks).filter(|&(x, y)| (distance(x, y) - 6.3).abs() > 0.01) {
            assert_eq!(marks.sample(x, y, 0) != 0, distance(x, y) < 6.3, "{x},{y}");
        }
    }
}

#[test]
fn a_dab_removes_the_whole_part_that_it_touches() {
    let picture = scene(200, 100, both);
    assert_eq!(wrong_pixels(&hard_mask(AROUND_BOTH, "remove 0.01 0.7,0.5", &picture), left), 0);
    let taken_back = hard_mask(AROUND_BOTH, "remove 0.01 0.7,0.5; erase 0.02 0.7,0.5", &picture);
    assert_eq!(wrong_pixels(&taken_back, both), 0);
}

#[test]
fn a_dab_adds_a_part_that_has_the_backgrounds_colour() {
    let (body, head) = (block(60, 60, 80, 90), block(80, 30, 40, 30));
    let is_green = |x, y| head(x, y) || !(15..185).contains(&x);
    let picture = painted(200, 180, |x, y| {
        if body(x, y) {
            RED
        } else if is_green(x, y) {
            [40.0, 170.0, 60.0]
        } else {
            BLUE
        }
    });
    assert_eq!(wrong_pixels(&hard_mask("rect=25,20,150,150", "", &picture), body), 0);
    let corrected = hard_mask("rect=25,20,150,150", "keep 0.015 0.5,0.25", &picture);
    assert_eq!(wrong_pixels(&corrected, |x, y| body(x, y) || head(x, y)), 0);
}

#[test]
fn keep_strokes_win_over_the_rectangle_near_and_far() {
    let mask = hard_mask(AROUND_BOTH, "keep 0.01 0.5,0.85; keep 0.01 0.97,0.97", &scene(200, 100, both));
    assert_eq!([mask.sample(100, 85, 0), mask.sample(194, 97, 0), mask.sample(110, 85, 0)], [255, 255, 0]);
}

#[test]
fn a_keep_stroke_gives_an_object_where_nothing_stood_out() {
    let mask = hard_mask(AROUND_BOTH, "keep 0.02 0.5,0.5", &scene(200, 100, |_, _| false));
    assert_eq!([mask.sample(100, 50, 0), mask.sample(10, 50, 0)], [255, 0]);
}

#[test]
fn a_stroke_leaves_what_it_does_not_dispute_alone() {
    let (picture, words) = (mottled(500, 400), "rect=0.1,0.1,0.8,0.8");
    let stroked = |strokes| attempt(&cutout(words, strokes), &picture).unwrap();
    let before = stroked("");
    assert_same(&stroked("keep 0.01 0.45,0.5 0.55,0.5; remove 0.01 0.12,0.12"), &before, "strokes that agree");
    let after = stroked("remove 0.02 0.73,0.5 0.8,0.5");
    assert_eq!([before.sample(365, 200, 3), after.sample(365, 200, 3)], [255, 0]);
    assert!(places(&before).filter(|&(x, _)| x < 250).all(|(x, y)| before.sample(x, y, 3) == after.sample(x, y, 3)));
}

#[test]
fn what_ran_before_changes_nothing() {
    let (picture, mut job) = (mottled(260, 200), Job::new(&Cancel::default()));
    let steps = [
        ("rect=30,20,200,160", ""),
        ("rect=30,20,200,160 feather=3 show=tint", ""),
        ("rect=30,20,200,160", "remove 0.02 0.7,0.5"),
        ("rect=30,20,200,160 edge=hard", "remove 0.02 0.7,0.5"),
        ("rect=30,20,200,160 rounds=1", "remove 0.02 0.7,0.5"),
        ("rect=30,20,200,160 rounds=1 connectivity=4", ""),
        ("rect=31,20,200,160 rounds=1 connectivity=4", ""),
    ];
    for (words, strokes) in steps {
        let step = cutout(words, strokes);
        let remembered = step.plan(picture.shape()).unwrap().run_cpu(&picture, &mut job).unwrap();
        assert_same(&remembered, &attempt(&step, &picture).unwrap(), words);
    }
}

#[test]
fn hair_strokes_and_trimaps_solve_a_wide_veil() {
    let alpha = |x, y| ((75.0 - from_middle(200, x, y)) / 40.0).clamp(0.0, 1.0);
    let level =
        |x, y| [255, 128, 0][usize::from(from_middle(200, x, y) > 30.0) + usize::from(from_middle(200, x, y) > 80.0)];
    let (trimap, _folder) = with_file("show=mask", "trimap", [200, 200], level);
    for step in [trimap, cutout("rect=15,15,170,170 show=mask", "hair 0.13 0.775,0.45 0.775,0.55")] {
        let mask = attempt(&step, &blended(200, 200, alpha)).unwrap();
        assert!((125..190).all(|x| (f64::from(mask.sample(x, 100, 0)) / 255.0 - alpha(x, 100)).abs() < 0.15));
    }
}

#[test]
fn a_trimap_with_no_white_stands_for_a_rectangle() {
    let (step, _folder) =
        with_file("edge=hard show=mask", "trimap", [200, 100], |x, y| 128 * u8::from(block(20, 20, 70, 60)(x, y)));
    assert_eq!(wrong_pixels(&attempt(&step, &scene(200, 100, both)).unwrap(), left), 0);
    let (black, _folder) = with_file("", "trimap", [200, 100], |_, _| 0);
    assert_eq!(attempt(&black, &scene(200, 100, both)), Err(Error::NothingToCut));
}

#[test]
fn a_mask_acts_like_a_stroke_if_its_size_is_right() {
    let words = format!("{AROUND_BOTH} edge=hard show=mask");
    let (step, _folder) = with_file(&words, "remove", [200, 100], |x, y| 255 * u8::from(block(130, 48, 20, 4)(x, y)));
    assert_eq!(wrong_pixels(&attempt(&step, &scene(200, 100, both)).unwrap(), left), 0);
    let message = attempt(&step, &scene(180, 90, both)).unwrap_err().to_string();
    assert!(message.contains("200×100") && message.contains("180×90"), "{message}");
}
