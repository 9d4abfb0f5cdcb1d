//! The views, and growing, feathering and cropping.

use super::*;

fn square(x: usize, y: usize) -> bool {
    block(30, 20, 40, 40)(x, y)
}

fn shown(words: &str) -> Raster {
    cut(&format!("rect=20,10,60,60 edge=hard {words}"), &scene(100, 80, square))
}

fn pixel(raster: &Raster, x: usize, y: usize) -> Vec<u16> {
    (0..raster.shape().channels.count()).map(|channel| raster.sample(x, y, channel)).collect()
}

#[test]
fn every_view_keeps_the_objects_colours() {
    let picture = scene(100, 80, square);
    let [cutout, over, tint, outline] = ["", "background=#102030", "show=tint", "show=outline"].map(shown);
    for view in [&cutout, &over, &tint, &outline] {
        assert_eq!(pixel(view, 50, 40)[..3], pixel(&picture, 50, 40));
    }
    assert_eq!((cutout.sample(50, 40, 3), pixel(&cutout, 5, 5)), (255, vec![0; 4]));
    assert_eq!(pixel(&over, 5, 5), [0x10, 0x20, 0x30]);
    assert!(tint.sample(5, 5, 2) < picture.sample(5, 5, 2) * 3 / 4);
    let outlined: Vec<_> = (0..100).filter(|&x| pixel(&outline, x, 40) != pixel(&picture, x, 40)).collect();
    assert_eq!(outlined, [29, 30, 69, 70]);
}

#[test]
fn a_blurred_background_takes_no_colour_from_the_object() {
    let result = shown("background-blur=6");
    for (x, y) in places(&result) {
        let colour = if square(x, y) { RED } else { BLUE };
        assert!(
            pixel(&result, x, y)
                .into_iter()
                .zip(colour)
                .all(|(found, wanted)| (f64::from(found) - wanted).abs() <= 4.0)
        );
    }
}

#[test]
fn a_picture_behind_covers_the_frame_with_its_middle() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), "P2 9 1 255 0 0 0 90 90 90 0 0 0\n").unwrap();
    let result = shown(&format!("background-image='{}'", file.path().display()));
    assert!(places(&result).all(|(x, y)| square(x, y) || pixel(&result, x, y) == [90; 3]));
}

#[test]
fn a_shadow_falls_below_the_object_and_is_the_same_on_a_colour_as_on_nothing() {
    let [clear, on_white, cropped] = ["shadow=0.5", "shadow=0.5 background=white", "shadow=0.5 crop"].map(shown);
    assert!(on_white.sample(50, 60, 0) < 200 && on_white.sample(50, 60, 0) < on_white.sample(50, 19, 0));
    assert_eq!((pixel(&on_white, 5, 5), cropped.shape().size()), (vec![255; 3], [44, 44]));
    assert_eq!(*clear.converted(Channels::Rgb, Depth::U8), on_white);
}

#[test]
fn growing_moves_the_edge_by_about_that_distance() {
    for grow in [1, 2, 5, 17] {
        let mask = shown(&format!("show=mask grow={grow}"));
        for (x, y) in places(&mask) {
            let beyond =
                |place: usize, first: usize| first.saturating_sub(place).max(place.saturating_sub(first + 39)) as f64;
            let (distance, is_in) = (beyond(x, 30).hypot(beyond(y, 20)), mask.sample(x, y, 0) == 255);
            assert!(
                if is_in { distance < 1.1 * f64::from(grow) + 1.0 } else { distance > f64::from(grow) - 0.5 },
                "{grow}: {x},{y}"
            );
        }
    }
    assert_eq!(wrong_pixels(&shown("show=mask grow=-7"), block(37, 27, 26, 26)), 0);
}

#[test]
fn feathering_fades_the_edge_over_that_distance() {
    let mask = shown("show=mask feather=8");
    let row: Vec<u16> = (21..=38).map(|x| mask.sample(x, 40, 0)).collect();
    assert!(row.is_sorted() && row[0] < 8 && row[17] > 247 && row[8] + row[9] == 255, "{row:?}");
}

#[test]
fn cropping_keeps_just_the_object() {
    let (cropped, whole) = (shown("crop grow=2"), shown("grow=2"));
    assert_eq!([cropped.width(), cropped.height()], [44, 44]);
    assert!(places(&cropped).all(|(x, y)| pixel(&cropped, x, y) == pixel(&whole, x + 28, y + 18)));
}

#[test]
fn a_deep_picture_gets_deep_alpha_and_floats_keep_their_values() {
    use crate::ops::testing::on_cpu;
    use crate::raster::FloatScale;

    let picture = blended(96, 96, |x, y| ((30.0 - from_middle(96, x, y)) / 5.0).clamp(0.0, 1.0));
    let step = cutout("rect=8,8,80,80", "");
    let shallow = on_cpu(&step, &picture);
    let deep = on_cpu(&step, &picture.converted(Channels::Rgb, Depth::U16));
    let alphas = || deep.samples::<u16>().iter().skip(3).step_by(4);
    assert!(alphas().filter(|alpha| *alpha % 257 != 0).count() > 200);
    assert!(
        alphas()
            .zip(shallow.bytes().iter().skip(3).step_by(4))
            .all(|(deep, shallow)| deep.abs_diff(257 * u16::from(*shallow)) <= 129)
    );

    let mut floats = picture.converted(Channels::Rgb, Depth::F32(FloatScale::Linear)).into_owned();
    floats.samples_mut::<f32>()[3 * (48 * 96 + 48)] = 5000.0;
    let cut = on_cpu(&step, &floats);
    assert_eq!([cut.value(48, 48, 0), cut.value(48, 48, 3), cut.value(2, 2, 3)], [5000.0, 1.0, 0.0]);
}
