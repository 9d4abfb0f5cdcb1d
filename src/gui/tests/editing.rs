//! The controls that are more than a slider: cropping, turning, levels and matrices.

use eframe::egui::{Event, Key, Modifiers, vec2};

use super::driver::*;
use crate::document::MATRICES;
use crate::ops::testing::{noise, step};
use crate::raster::Raster;

fn corner(x: f64, y: f64) -> [f64; 2] {
    [x / 160.0, y / 120.0]
}

fn rectangle(window: &Window) -> [f64; 4] {
    window.work().tuned_link().unwrap().rectangle([160.0, 120.0]).unwrap()
}

fn rotation(window: &Window) -> f64 {
    window.work().tuned_link().unwrap().rotation()
}

#[test]
fn a_crop_is_dragged_freely_or_held_to_an_aspect_ratio() {
    let mut window = Window::new();
    window.key(Key::C);
    window.drag_on(1, &[corner(40.0, 20.0), corner(130.0, 60.0)]);
    window.expect_result_of(&["crop rect=0.25,0.16667,0.5625,0.33333"]);
    assert_eq!(window.result().shape().size(), [90, 40]);

    window.menu(&["Aspect ratio", "1:1"]);
    assert_eq!(rectangle(&window), [55.0, 10.0, 115.0, 70.0]);
    // A corner stops at the picture's edge, and a side grows both ways.
    window.drag_on(0, &[corner(115.0, 70.0), corner(120.0, 119.0)]);
    assert_eq!(rectangle(&window), [55.0, 10.0, 160.0, 115.0]);
    window.drag_on(0, &[corner(55.0, 62.0), corner(100.0, 62.0)]);
    assert_eq!(rectangle(&window), [100.0, 33.0, 160.0, 93.0]);

    window.key(Key::O);
    window.menu(&["Aspect ratio", "16:9"]);
    assert_eq!(window.result().shape().size(), [80, 45]);
}

#[test]
fn the_keys_turn_and_flip_the_result_as_it_is_seen() {
    let mut window = Window::showing(noise(disc().shape().with_size(7, 5), 1), Setup::default());
    type Source = fn([usize; 2], [usize; 2]) -> [usize; 2];
    let right: (_, _, Source) = (Modifiers::NONE, Key::O, |[x, y], [_, height]| [y, height - 1 - x]);
    let left: (_, _, Source) = (Modifiers::SHIFT, Key::O, |[x, y], [width, _]| [width - 1 - y, x]);
    let across: (_, _, Source) = (Modifiers::NONE, Key::V, |[x, y], [width, _]| [width - 1 - x, y]);
    let down: (_, _, Source) = (Modifiers::SHIFT, Key::V, |[x, y], [_, height]| [x, height - 1 - y]);
    for (modifiers, key, source) in [right, across, right, down, left, left, down, left, down, right] {
        let before = window.result();
        window.keys(modifiers, key);
        let after = window.result();
        for (x, y) in (0..35).map(|index| (index % after.width(), index / after.width())) {
            let [from_x, from_y] = source([x, y], before.shape().size());
            assert_eq!(after.sample(x, y, 0), before.sample(from_x, from_y, 0), "{:?}", window.work().steps());
        }
    }
    assert_eq!(window.work().steps().len(), 1);
}

#[test]
fn a_line_that_is_dragged_along_the_horizon_makes_it_level() {
    let level = |index: usize| if (index / 160) as f64 > 52.0 + (index % 160) as f64 / 10.0 { 40u8 } else { 220 };
    let samples: Vec<_> = (0..160 * 120).map(level).collect();
    let slope = Raster::from_samples(160, 120, crate::raster::Channels::Grey, &samples);
    let mut window = Window::showing(slope, Setup::default());
    window.key(Key::G);
    window.drag_on(0, &[corner(130.0, 65.0), corner(30.0, 55.0)]);
    assert_eq!(rotation(&window), -5.71);
    let result = window.result();
    let horizon = |x| (0..result.height()).position(|y| result.sample(x, y, 0) < 130).unwrap();
    assert!(horizon(5).abs_diff(horizon(result.width() - 5)) <= 1);

    // On the result, a line adds to the rotation that is there. This one is nearly upright.
    window.key(Key::G);
    let top = window.point(1, [0.5, 0.2]);
    window.drag(&[top, top + vec2(3.5, 100.0)]);
    assert_eq!(rotation(&window), -3.71);
}

#[test]
fn levels_are_set_by_handles_on_the_histogram() {
    let mut window = Window::new();
    window.click("Add Levels");
    let [black, white] = ["Black handle", "White handle"].map(|name| window.control(name).rect().center());
    let at = |level: f32| black.lerp(white, level / 255.0);
    window.drag(&[at(0.0), at(10.0), at(20.0)]);
    window.drag(&[at(255.0), at(240.0), at(220.0)]);
    window.drag(&[at(120.0), at(100.0), at(70.0)]);
    window.expect_result_of(&["levels black=20 white=220 gamma=2"]);
    window.drag(&[at(20.0), at(100.0), at(250.0)]);
    window.expect_result_of(&["levels black=219 white=220 gamma=2"]);

    window.menu(&["Auto", "Otsu"]);
    window.expect_result_of(&["levels auto gamma=2 threshold=otsu"]);
    window.enter("Threshold value", "90");
    window.expect_result_of(&["levels auto gamma=2 threshold=90"]);
}

#[test]
fn a_matrix_is_picked_edited_in_its_grid_and_pasted() {
    let mut window = Window::new();
    window.menu(&["Add Convolve", "Well-known matrix", "Gaussian 3×3"]);
    window.enter("Row 1, column 3", "-0.5");
    window.expect_result_of(&["convolve matrix='1 2 -0.5; 2 4 2; 1 2 1'"]);
    window.menu(&["Size of the grid", "5×5"]);
    window.expect_result_of(&["convolve matrix='0 0 0 0 0; 0 1 2 -0.5 0; 0 2 4 2 0; 0 1 2 1 0; 0 0 0 0 0'"]);

    window.control("Matrix as text").focus();
    window.settle();
    window.keys(CTRL, Key::A);
    window.send(Event::Paste("1, 0, 1/9\n0, 0, 0\n-1, 0, 3".into()));
    window.key(Key::Escape);
    // Tabbing through a cell that is shown cut short leaves its weight whole.
    window.control("Row 1, column 3").focus();
    window.settle();
    window.key(Key::Tab);
    window.expect_result_of(&["convolve matrix='1 0 1/9; 0 0 0; -1 0 3'"]);

    window.enter("Box value", "8");
    window.expect_result_of(&["convolve box=9"]);
    window.click("Set Box");
    window.expect_result_of(&["convolve matrix='1 0 1/9; 0 0 0; -1 0 3'"]);
}

#[test]
fn each_well_known_matrix_is_written_as_the_list_looks_it_up() {
    for (name, text) in MATRICES {
        let step = step(&format!("convolve matrix='{text}'"));
        assert_eq!(step.settings.get("matrix").unwrap().to_string(), text, "{name}");
    }
}

#[test]
fn every_operation_gives_a_result_as_it_is_added() {
    let mut window = Window::new();
    window.click("Remove Cutout");
    for operation in crate::ops::operations() {
        window.click(&format!("Add {}", operation.title));
        assert_eq!(window.result(), fresh_run(&window.original(), &window.work().steps()), "{}", operation.name);
        window.click(&format!("Remove {}", operation.title));
    }
}
