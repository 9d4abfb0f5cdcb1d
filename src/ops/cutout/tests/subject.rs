//! Finding the object by colour with no rectangle, or with a far too large one.

use super::*;

fn disc(left: f64, top: f64, radius: f64) -> impl Fn(usize, usize) -> bool + Copy {
    move |x, y| (x as f64 - left).hypot(y as f64 - top) <= radius
}

fn doubt(words: &str, picture: &Raster) -> Option<&'static str> {
    let mut job = Job::new(&Cancel::default());
    cutout(words, "").plan(picture.shape()).unwrap().run_cpu(picture, &mut job).unwrap();
    job.doubt
}

#[test]
fn the_subject_is_found_wherever_it_lies() {
    for object in [disc(150.0, 100.0, 60.0), disc(40.0, 35.0, 18.0), disc(240.0, 190.0, 50.0)] {
        assert!(wrong_pixels(&hard_mask("rect=auto", "", &scene(300, 200, object)), object) < 20);
    }
}

#[test]
fn dabs_choose_among_like_objects() {
    let [first, second, third] = [disc(50.0, 100.0, 30.0), disc(150.0, 100.0, 45.0), disc(250.0, 100.0, 30.0)];
    let picture = scene(300, 200, |x, y| first(x, y) || second(x, y) || third(x, y));
    assert!(wrong_pixels(&hard_mask("rect=auto", "keep 0.005 0.17,0.5", &picture), first) < 20);
    let both = hard_mask("rect=auto", "keep 0.005 0.17,0.5; keep 0.005 0.83,0.5", &picture);
    assert!(wrong_pixels(&both, |x, y| first(x, y) || third(x, y)) < 20);
}

#[test]
fn a_blank_picture_has_no_subject() {
    assert_eq!(attempt(&cutout("rect=auto", ""), &scene(90, 60, |_, _| false)), Err(crate::error::Error::NothingToCut));
}

#[test]
fn an_object_that_the_rectangle_cuts_through_is_doubtful() {
    let picture = scene(300, 200, disc(150.0, 100.0, 60.0));
    assert_eq!([doubt("rect=auto", &picture), doubt("rect=80,30,140,140", &picture)], [None; 2]);
    assert!(doubt("rect=80,30,115,140", &picture).is_some());
}
