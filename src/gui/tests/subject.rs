use eframe::egui::Key;

use super::driver::*;
use crate::raster::{Channels, Raster};

const LEFT: [usize; 2] = [40, 60];
const RIGHT: [usize; 2] = [120, 60];

/// 160×120: orange discs with these middles and radii, on the disc picture's blue.
fn discs(all: &[([usize; 2], usize)]) -> Raster {
    let pixel = |index: usize| {
        let (x, y) = (index % 160, index / 160);
        let grain = ((x * 7 + y * 13) % 9) as u8;
        let is_inside = all
            .iter()
            .any(|([left, top], radius)| x.abs_diff(*left).pow(2) + y.abs_diff(*top).pow(2) < radius * radius);
        if is_inside { [230, 140 + grain, 30] } else { [30, 60 + grain, 150 + grain] }
    };
    Raster::from_samples::<u8>(160, 120, Channels::Rgb, &(0..160 * 120).flat_map(pixel).collect::<Vec<_>>())
}

fn place([x, y]: [usize; 2]) -> [f64; 2] {
    [(x as f64 + 0.5) / 160.0, (y as f64 + 0.5) / 120.0]
}

fn taken(window: &Window) -> [bool; 2] {
    [LEFT, RIGHT].map(|[x, y]| window.result().sample(x + 6, y + 6, 3) == 255)
}

fn clicks_take_add_and_leave(window: &mut Window) {
    for (pixel, expected) in [(LEFT, [true, false]), (RIGHT, [true, true]), ([48, 52], [false, true])] {
        window.drag_on(0, &[place(pixel)]);
        assert_eq!(taken(window), expected);
    }
    window.drag_on(0, &[place([115, 66])]);
    window.expect_result_of(&[]);
    window.keys(CTRL, Key::Z);
    assert_eq!(taken(window), [false, true]);
}

#[test]
fn clicks_take_and_leave_objects_until_a_rectangle_is_drawn() {
    let mut window = Window::showing(discs(&[(LEFT, 22), (RIGHT, 22)]), Setup::default());
    clicks_take_add_and_leave(&mut window);
    window.drag_on(0, &[[0.05, 0.2], [0.45, 0.8]]);
    assert_eq!(taken(&window), [true, false]);
    let framed = window.work().chain().clone();
    window.drag_on(0, &[place(RIGHT)]);
    assert_eq!(*window.work().chain(), framed);
}

#[test]
fn the_subject_is_found_and_a_keep_stroke_adds_to_it() {
    let mut window = Window::showing(discs(&[(LEFT, 30), (RIGHT, 12)]), Setup::default());
    window.click("Find the subject");
    window.expect_result_of(&["cutout rect=auto"]);
    assert_eq!(taken(&window), [true, false]);
    window.key(Key::K);
    window.drag_on(0, &[place(RIGHT), place([123, 60])]);
    assert_eq!(taken(&window), [true, true]);
    window.key(Key::Q);
    window.expect_result_of(&["cutout rect=auto"]);
}

#[test]
fn one_key_shows_the_result_on_plain_colours_and_changes_no_file() {
    let mut window = Window::new();
    window.key(Key::Q);
    for expected in [[255; 3], [0; 3], [0, 0xe0, 0x3c]] {
        window.key(Key::U);
        assert_eq!(window.colour_at(1, [0.05, 0.1]), expected);
    }
    window.expect_result_of(&["cutout rect=auto"]);
}

#[test]
fn a_picture_or_a_blur_goes_behind_the_subject() {
    let mut window = Window::new();
    write(&window.path("wall.png"), Raster::from_samples::<u8>(1, 1, Channels::Rgb, &[9, 200, 7]));
    window.menu(&["Find the subject", "Picture behind"]);
    window.choose("wall.png");
    let corner = |window: &Window| [0, 1, 2].map(|channel| window.result().sample(3, 3, channel));
    assert_eq!(corner(&window), [9, 200, 7]);
    window.click("Set Blur behind");
    assert!(corner(&window)[0] == 30 && !window.result().shape().channels.has_alpha());
}

#[test]
fn the_product_preset_puts_each_subject_on_a_white_square_under_a_size() {
    let mut window = Window::new();
    write(&window.path("aside.png"), discs(&[(LEFT, 20)]));
    window.menu(&["Product photo", "Apply to a folder…", "Start"]);
    window.until(|window| window.text("Finished: 2 of 2 saved").is_some());
    for name in ["results/disc.jpg", "results/aside.jpg"] {
        let saved = read(&window.path(name));
        assert!(window.path(name).metadata().unwrap().len() <= 500_000 && saved.shape().size() == [2000; 2]);
        assert!(saved.sample(60, 1000, 2) > 250 && saved.sample(1000, 1000, 2) < 60, "{name}");
    }
}

#[test]
fn a_doubtful_result_comes_first_and_keeps_its_correction_for_the_next_run() {
    let mut window = Window::new();
    write(&window.path("twin.png"), disc());
    write(&window.path("shifted.png"), discs(&[([98, 60], 30)]));
    window.cut_out_the_disc();
    let first = window.result();
    window.menu(&["Apply to a folder…", "Start"]);
    window.until(|window| window.text("Finished: 3 of 3 saved, 1 to check").is_some());
    let doubtful = window.text("shifted.png: ").unwrap();
    assert!(window.control(&doubtful).rect().left() < window.control("disc.png: saved").rect().left());

    window.click(&doubtful);
    window.expect("Check the result: ");
    window.drag_on(0, &[[0.97, 0.05], [0.3, 0.95]]);
    let corrected = window.result();
    assert_eq!(corrected.sample(124, 60, 3), 255);
    window.click("Apply to a folder…");
    window.click("Start");
    window
        .until(|window| window.text("shifted.png: with its own marks").is_some() && window.text("Finished").is_some());
    assert_eq!(
        ["shifted", "disc", "twin"].map(|name| read(&window.path(&format!("results/{name}.png")))),
        [corrected, first.clone(), first]
    );
}

#[cfg(feature = "model")]
#[test]
#[ignore = "needs the model"]
fn with_the_model_the_object_under_the_pointer_lights_up_before_the_click() {
    let mut window = Window::showing(discs(&[(LEFT, 22), (RIGHT, 22)]), Setup { model: true, ..Setup::default() });
    window.click("Recognise objects");
    window.hover(window.point(0, place(LEFT)));
    let is_lit = |window: &Window| [LEFT, RIGHT].map(|[x, y]| window.colour_at(0, place([x + 9, y + 9]))[2] > 60);
    assert_eq!(is_lit(&window), [true, false]);
    window.hover(window.point(0, place(RIGHT)));
    assert_eq!(is_lit(&window), [false, true]);
    clicks_take_add_and_leave(&mut window);
}
