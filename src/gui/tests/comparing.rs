use eframe::egui::{Event, Key, Shape, vec2};

use super::driver::*;
use crate::raster::{Channels, Raster};

const ORANGE: u8 = 230;

fn flat(width: usize, height: usize, level: u8) -> Raster {
    Raster::from_samples(width, height, Channels::Grey, &vec![level; width * height])
}

#[test]
fn panes_of_different_sizes_share_zoom_and_pan() {
    let mut window = Window::new();
    window.click("Add Resize");
    let (edge, gap) = ([0.66, 0.5], window.point(1, [0.5; 2]) - window.point(0, [0.5; 2]));
    let under_pointer = window.point(0, edge);
    window.send(Event::PointerMoved(under_pointer));
    window.send(Event::Zoom(3.0));
    assert!(window.point(0, edge).distance(under_pointer) < 2.0);
    window.drag(&[under_pointer, under_pointer + vec2(-40.0, 25.0)]);
    assert!(window.point(0, edge).distance(under_pointer + vec2(-40.0, 25.0)) < 2.0);
    assert!(window.point(1, edge).distance(window.point(0, edge) + gap) < 1.0);

    window.key(Key::Num1);
    assert_eq!(window.point(1, [1.0; 2]) - window.point(1, [0.0; 2]), vec2(80.0, 60.0));
    window.key(Key::F);
    assert_eq!(window.point(0, edge), under_pointer);
}

#[test]
fn the_wipe_is_dragged_and_the_flip_is_held() {
    let mut window = Window::new();
    window.menu(&["Add Sobel", "Wipe"]);
    let red = |window: &Window| [0.42, 0.58].map(|x| window.colour_at(0, [x, 0.42])[0] == ORANGE);
    assert_eq!(red(&window), [true, false]);
    window.drag_on(0, &[[0.5, 0.2], [0.8, 0.2]]);
    assert_eq!(red(&window), [true, true]);

    window.click("Flip");
    assert_eq!(red(&window), [false, false]);
    window.hold_key(Key::B, true);
    assert_eq!(red(&window), [true, true]);
    window.hold_key(Key::B, false);
    assert_eq!(red(&window), [false, false]);
}

#[test]
fn a_pinned_result_is_measured_against_another_setting() {
    let mut window = Window::new();
    window.menu(&["Add Blur", "Pin this result"]);
    window.expect("Identical");
    let pinned = window.result();
    window.slide("Sigma", &[0.6]);
    let psnr = crate::compare::difference(&pinned, &window.result(), Default::default()).unwrap().psnr.unwrap();
    window.expect(&format!("PSNR {psnr:.1} dB · SSIM 0."));
    window.menu(&["First pane: Pinned", "Result"]);
    window.expect("Identical");
}

#[test]
fn the_difference_from_a_file_is_mapped_and_its_worst_pixel_found() {
    let mut window = Window::new();
    let mut other = disc();
    other.bytes_mut()[(20 * 160 + 130) * 3] += 40;
    other.bytes_mut()[(90 * 160 + 10) * 3] += 2;
    write(&window.path("other.png"), other);
    window.menu(&["First pane: Original", "Another file…"]);
    window.choose("other.png");
    window.expect("2 pixels differ");

    window.click("Difference");
    let heat = |window: &Window| window.colour_at(0, [10.5 / 160.0, 90.5 / 120.0]);
    assert_eq!((window.colour_at(0, [0.5, 0.5]), heat(&window)), ([0; 3], crate::compare::heat(4.0 * 2.0 / 255.0)));
    window.enter("Gain", "100");
    assert_eq!(heat(&window), crate::compare::heat(100.0 * 2.0 / 255.0));
    window.expect("3+ levels");

    window.click("Go to the worst pixel");
    window.hover(window.app().viewer.layout.views[0].clip.center());
    let readout = window.text("x 130").unwrap();
    assert!(readout.contains("y 20") && readout.contains("File  70") && readout.contains("Result  30"), "{readout}");
}

#[test]
fn the_inspector_gives_values_a_histogram_a_profile_and_times() {
    let mut window = Window::new();
    window.click("Add Sobel");
    window.hover(window.point(1, [109.5 / 160.0, 0.5]));
    assert!(window.text("gx -").unwrap().contains("Original 230"));
    window.expect("Histogram of 19200 pixels");
    window.expect("CPU Sobel: ");
    window.enter("Gain value", "20");
    window.expect("% white");
    window.click("Profile line");
    window.drag_on(0, &[[0.25, 0.5], [0.75, 0.5]]);
    window.expect("Profile over 80 pixels");
}

#[test]
fn zoomed_in_each_pixel_shows_its_number() {
    let mut window = Window::showing(flat(40, 40, 137), Setup::default());
    let numbers = |window: &Window| {
        let shapes = window.harness.output().shapes.iter();
        shapes.filter(|clipped| matches!(&clipped.shape, Shape::Text(text) if text.galley.text() == "137")).count()
    };
    assert_eq!(numbers(&window), 0);
    window.enter("Zoom", "6400");
    assert!(numbers(&window) > 80);
}

#[test]
fn pictures_past_the_texture_limit_show_whole() {
    for (width, height) in [(20_000, 2), (1, 30_000), (2100, 2100)] {
        // The last twentieth of the long side is darker.
        let is_dark =
            |at: usize| if width > height { at % width >= width / 20 * 19 } else { at / width >= height / 20 * 19 };
        let samples: Vec<u8> = (0..width * height).map(|at| if is_dark(at) { 90 } else { 200 }).collect();
        let window = Window::showing(Raster::from_samples(width, height, Channels::Grey, &samples), Setup::default());
        let ends =
            [0.01, 0.99].map(|along| window.colour_at(1, if width > height { [along, 0.5] } else { [0.5, along] })[0]);
        assert_eq!(ends, [200, 90], "{width}×{height}");
        let [top, bottom] = [0, 1].map(|view| window.app().viewer.layout.views[view].clip.top());
        assert_eq!(top < bottom, height == 2, "only a wide picture is stacked");
    }
}

#[test]
fn the_sweep_is_exported() {
    let mut window = Window::new();
    window.click("Add Resize");
    window.key(Key::T);
    window.until(|window| window.text("Measured on the CPU alone").is_some());
    window.click("Export CSV…");
    let csv = std::fs::read_to_string(window.choose("times.csv")).unwrap();
    assert!(csv.contains("\n160,120,cpu,,") && !csv.contains("gpu"), "{csv}");
    window.click("Export JSON…");
    let json: serde_json::Value = serde_json::from_slice(&std::fs::read(window.choose("times.json")).unwrap()).unwrap();
    assert_eq!(json["results"].as_array().unwrap().len(), csv.lines().count() - 1);
}

#[test]
fn the_headers_say_what_differs_in_any_step() {
    let mut window = Window::new();
    window.menu(&["Add Blur", "Add Sobel", "Pin this result", "Blur step"]);
    window.enter("Sigma value", "7");
    let captions = |window: &Window| window.cx().panes.as_ref().unwrap().images.clone().map(|pane| pane.caption);
    assert_eq!(captions(&window), ["Blur sigma 2", "Blur sigma 7"]);
    window.click("Blur on");
    assert_eq!(captions(&window), ["Blur", "No Blur"]);
    window.expect("No Blur");
}

#[test]
fn a_cutout_is_not_measured_against_its_photo() {
    let mut window = Window::new();
    window.cut_out_the_disc();
    window.expect("Second pane: Result");
    assert!(window.text("differ").is_none() && window.text("PSNR").is_none());
}

#[test]
fn a_message_stands_clear_of_the_legend() {
    let mut window = Window::new();
    window.menu(&["Add Blur", "Difference"]);
    window.keys(CTRL, Key::S);
    window.choose("out.png");
    assert!(window.control("Dismiss").rect().bottom() < window.control("Go to the worst pixel").rect().top());
}
