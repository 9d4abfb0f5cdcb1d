//! What is found, on scenes whose answer is known.

use super::*;
use crate::error::Error;

#[test]
fn any_rectangle_around_the_object_finds_it_exactly() {
    let square = block(12, 12, 8, 8);
    for rect in ["8,8,16,16", "1,1,30,30", "-8,-8,32,32", "8,8,500,500", "0,0,32,32", "12,12,8,8"] {
        assert_eq!(wrong_pixels(&hard_mask(&format!("rect={rect}"), "", &scene(32, 32, square)), square), 0, "{rect}");
    }
}

#[test]
fn every_kind_and_connectivity_finds_it() {
    let object = block(70, 20, 40, 30);
    let picture = painted(131, 67, |x, y| if object(x, y) { [230.0, 200.0, 90.0] } else { BLUE });
    for channels in Channels::ALL {
        for (depth, neighbours) in [(Depth::U8, 4), (Depth::U16, 8)] {
            let words = format!("rect=60,10,60,50 connectivity={neighbours}");
            assert_eq!(
                wrong_pixels(&hard_mask(&words, "", &picture.converted(channels, depth)), object),
                0,
                "{channels:?}"
            );
        }
    }
}

#[test]
fn size_does_not_matter() {
    for (side, object, rect) in
        [(32, [12, 12, 2], "12,12,2,2"), (900, [401, 333, 57], "50,50,800,800"), (900, [101, 133, 25], "50,50,800,800")]
    {
        let object = block(object[0], object[1], object[2], object[2]);
        assert_eq!(
            wrong_pixels(&hard_mask(&format!("rect={rect}"), "", &scene(side, side, object)), object),
            0,
            "{rect}"
        );
    }
}

#[test]
fn a_picture_one_pixel_thick_is_cut_along_its_length() {
    for (width, height) in [(5000, 1), (1, 5000)] {
        let object = |x, y| (2000..3100).contains(&(x + y));
        assert_eq!(wrong_pixels(&hard_mask("rect=0,0,5000,5000", "", &scene(width, height, object)), object), 0);
    }
}

#[test]
fn holes_stay_open_however_thin_the_ring() {
    for (side, inner, outer) in [(128, 18.0, 40.0), (128, 36.0, 42.0), (900, 40.0, 300.0)] {
        let ring = |x, y| (inner..outer).contains(&from_middle(side, x, y));
        assert!(wrong_pixels(&hard_mask("rect=0.1,0.1,0.8,0.8", "", &scene(side, side, ring)), ring) <= 10, "{inner}");
    }
}

#[test]
fn wires_finer_than_a_cell_survive_but_loose_specks_do_not() {
    let slanted = |x: usize, y: usize| (900..1300).contains(&x) && (x / 3 + 400..x / 3 + 402).contains(&y);
    let object = |x, y| block(500, 600, 400, 500)(x, y) || block(700, 250, 1, 350)(x, y) || slanted(x, y);
    let picture = scene(1500, 1400, |x, y| object(x, y) || block(300, 300, 2, 30)(x, y));
    assert!(wrong_pixels(&hard_mask("rect=200,200,1150,1000", "", &picture), object) < 10);
    let soft = cut("rect=200,200,1150,1000 show=mask", &picture);
    assert!((250..600).all(|y| soft.sample(700, y, 0) > 200 && soft.sample(703, y, 0) < 20));
}

#[test]
fn flat_colour_and_noise_have_nothing_to_cut() {
    let flat = Raster::from_samples(300, 200, Channels::Grey, &[128u8; 60_000]);
    let grain = scene(300, 200, |_, _| false);
    for picture in [noise(grain.shape(), 1), flat, grain] {
        assert_eq!(attempt(&cutout("rect=50,40,200,120", ""), &picture), Err(Error::NothingToCut));
    }
}

#[test]
fn a_missing_or_empty_rectangle_is_named() {
    for words in ["", "rect=5,5,0,10", "rect=40,40,10,10"] {
        let error = attempt(&cutout(words, ""), &scene(32, 32, block(12, 12, 8, 8))).unwrap_err();
        assert!(matches!(&error, Error::Invalid(message) if message.starts_with("rect")), "{error}");
    }
}

#[test]
fn a_soft_edge_has_true_alpha_and_the_objects_own_colour() {
    let alpha = |x, y| ((60.0 - from_middle(200, x, y)) / 5.0).clamp(0.0, 1.0);
    for depth in [Depth::U8, Depth::U16] {
        let result = cut("rect=25,25,150,150", &blended(200, 200, alpha).converted(Channels::Rgb, depth));
        let level = |x, y, channel| f64::from(result.sample(x, y, channel)) / f64::from(depth.per_8_bit_level());
        for (x, y) in places(&result) {
            assert!((level(x, y, 3) / 255.0 - alpha(x, y)).abs() < 0.12, "alpha at {x},{y}");
            let is_clean = (0..3).all(|channel| (level(x, y, channel) - RED[channel]).abs() < 25.0);
            assert!(is_clean || level(x, y, 3) < 25.0, "colour at {x},{y}");
        }
    }
}

#[test]
fn transparent_pixels_stay_so_and_are_background() {
    let (object, gap) = (block(20, 20, 30, 30), block(30, 30, 3, 3));
    let mut picture = scene(70, 70, |_, _| true).converted(Channels::Rgba, Depth::U8).into_owned();
    for (x, y) in places(&picture) {
        picture.bytes_mut()[(y * 70 + x) * 4 + 3] = if object(x, y) && !gap(x, y) { 200 } else { 0 };
    }
    let result = attempt(&cutout("rect=10,10,50,50", "keep 0.05 0.45,0.45"), &picture).unwrap();
    assert!(places(&result).all(|(x, y)| result.sample(x, y, 3) == picture.sample(x, y, 3)));
}

#[test]
fn a_cancelled_job_stops() {
    let (picture, mut job) = (mottled(200, 200), Job::new(&Cancel::default()));
    job.cancel.cancel();
    let plan = cutout("rect=20,20,160,160", "").plan(picture.shape()).unwrap();
    assert_eq!(plan.run_cpu(&picture, &mut job), Err(Error::Cancelled));
}

#[test]
fn a_very_long_rectangle_finds_its_object() {
    let bar = block(5000, 13, 10_000, 13);
    let mask =
        crate::ops::testing::on_cpu(&cutout("rect=0.2,0.1,0.6,0.8 edge=hard show=mask", ""), &scene(20_000, 40, bar));
    let wrong = mask.bytes().iter().enumerate().filter(|(at, level)| (**level != 0) != bar(at % 20_000, at / 20_000));
    assert!(wrong.count() < 1000);
}
