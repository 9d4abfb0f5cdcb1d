use eframe::egui::Key;

use super::driver::*;
use crate::preview::{NAN_COLOUR, diverging_colour};
use crate::raster::{Channels, Raster};

/// On a float picture of four upright bands.
fn bands(values: [f32; 4]) -> Window {
    let samples: Vec<_> = (0..40 * 30).map(|index| values[index % 40 / 10]).collect();
    let folder = tempfile::tempdir().unwrap();
    let path = write(&folder.path().join("bands.tif"), Raster::from_samples(40, 30, Channels::Grey, &samples));
    Window::start(folder.into(), Some(path), Setup::default())
}

fn colours(window: &Window) -> [[u8; 3]; 4] {
    [0.125, 0.375, 0.625, 0.875].map(|x| window.colour_at(1, [x, 0.5]))
}

#[test]
fn signed_values_show_as_blue_and_red_and_nan_in_a_colour_of_its_own() {
    let mut window = bands([-0.5, 0.0, 1.25, f32::NAN]);
    assert_eq!(colours(&window), [diverging_colour(-0.5), diverging_colour(0.0), diverging_colour(1.0), NAN_COLOUR]);
    window.expect("300 NaN");
    window.expect("1.25");
    window.hover(window.point(1, [0.11, 0.11]));
    assert!(window.text("x 4").unwrap().ends_with(" -0.5"));
    window.menu(&["Display", "Plain"]);
    assert_eq!(colours(&window), [[0; 3], [0; 3], [255; 3], NAN_COLOUR]);
}

#[test]
fn exposure_and_range_change_the_screen_and_not_what_is_saved() {
    let mut window = bands([0.0, 0.1, 0.2, 4.0]);
    let greys = |window: &Window| colours(window).map(|[grey, ..]| grey);
    assert_eq!(greys(&window), [0, 26, 51, 255]);
    (0..4).for_each(|_| window.key(Key::PageUp));
    assert_eq!(greys(&window), [0, 102, 204, 255]);
    window.expect("exposure +2.0");
    window.menu(&["Display", "Fit the range"]);
    assert_eq!(greys(&window), [0, 6, 13, 255]);
    window.enter("Range to", "0.5");
    assert_eq!(greys(&window), [0, 51, 102, 255]);

    window.key(Key::Escape);
    window.keys(CTRL, Key::S);
    window.click("Save");
    assert_eq!(read(&window.path("bands-result.tif")), window.original());
}
