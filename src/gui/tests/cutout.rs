use eframe::egui::{Event, Key, Modifiers};

use super::driver::*;
use crate::raster::Channels;

fn rectangle(window: &Window) -> [f64; 4] {
    let link = window.work().chain().links.iter().find(|link| link.strokes_param().is_some());
    link.unwrap().rectangle([160.0, 120.0]).unwrap()
}

/// A corner between the disc picture's pixels.
fn corner(x: f64, y: f64) -> [f64; 2] {
    [x / 160.0, y / 120.0]
}

/// The whole main job: open, drag a rectangle, move a slider, save.
pub fn saves_what_the_command_line_saves(gpu: bool) -> Window {
    let mut window = Window::start(tempfile::tempdir().unwrap().into(), None, Setup { gpu, ..Setup::default() });
    assert_eq!(window.original().width(), 600, "the sample photo");
    write(&window.path("disc.png"), disc());
    window.keys(CTRL, Key::O);
    let input = window.choose("disc.png");
    window.cut_out_the_disc();
    window.slide("Feather", &[0.1, 0.2, 0.4]);
    window.keys(CTRL, Key::S);
    let (saved, expected) = (window.choose("window.png"), window.path("command.png"));

    let feather = window.work().steps()[0].settings.get("feather").unwrap().to_string();
    assert_ne!(feather, "0");
    command_line(&[
        &"cutout",
        &input,
        &"-o",
        &expected,
        &"--rect=40,15,80,90",
        &"--feather",
        &feather,
        &"--backend=cpu",
    ]);
    assert_eq!(read(&saved), read(&expected));
    assert_eq!([read(&saved).sample(80, 60, 3), read(&saved).sample(42, 17, 3)], [255, 0]);
    window
}

#[test]
fn the_window_saves_what_the_command_line_saves() {
    saves_what_the_command_line_saves(false).expect("GPU: No GPU has been started.");
}

#[test]
fn a_rectangle_lands_on_its_pixels_in_any_direction_at_any_zoom_and_scale() {
    for (scale, zoom_steps, [from, to]) in [
        (1.0, 0, [corner(61.0, 45.0), corner(99.0, 77.0)]),
        (1.25, 1, [corner(99.0, 77.0), corner(61.0, 45.0)]),
        (2.0, 1, [corner(61.0, 77.0), corner(99.0, 45.0)]),
    ] {
        let mut window = Window::showing(disc(), Setup { scale, ..Setup::default() });
        (0..zoom_steps).for_each(|_| window.key(Key::Plus));
        // The mapping is checked against the screen: the disc's last pixel in this row is 109.
        let [inside, outside] = [109.5, 110.5].map(|x| window.colour_at(0, corner(x, 60.5)));
        assert_eq!([inside[0], outside[0]], [230, 30]);
        window.drag_on(1, &[from, to]);
        assert_eq!(rectangle(&window), [61.0, 45.0, 99.0, 77.0], "at scale {scale}");
    }
}

#[test]
fn a_rectangle_moves_by_its_inside_and_resizes_by_eight_handles() {
    let mut window = Window::new();
    window.cut_out_the_disc();
    for (x, y) in [40.0, 80.0, 120.0].into_iter().flat_map(|x| [15.0, 60.0, 105.0].map(|y| (x, y))) {
        window.drag_on(0, &[corner(x, y), corner(x + 5.0, y + 3.0)]);
        let is_inside = (x, y) == (80.0, 60.0);
        let edge = |edge: f64, grabbed: f64, by: f64| if is_inside || edge == grabbed { edge + by } else { edge };
        assert_eq!(
            rectangle(&window),
            [edge(40.0, x, 5.0), edge(15.0, y, 3.0), edge(120.0, x, 5.0), edge(105.0, y, 3.0)]
        );
        window.keys(CTRL, Key::Z);
    }
}

#[test]
fn the_original_shows_dimmed_during_a_drag_and_escape_gives_the_drag_up() {
    let mut window = Window::new();
    window.cut_out_the_disc();
    window.hold(&[corner(40.0, 15.0), corner(20.0, 10.0)].map(|position| window.point(1, position)));
    window.settle();
    let [inside, outside] = [corner(30.5, 80.5), corner(10.5, 80.5)].map(|position| window.colour_at(1, position));
    assert_eq!(u16::from(inside[2]), disc().sample(30, 80, 2));
    assert!((40..90).contains(&outside[2]), "{outside:?}");
    window.key(Key::Escape);
    window.button(window.point(1, corner(20.0, 10.0)), false);
    assert_eq!(rectangle(&window), [40.0, 15.0, 120.0, 105.0]);
}

#[test]
fn strokes_correct_the_cutout_and_are_erased_and_undone_one_at_a_time() {
    let mut window = Window::new();
    let alpha = |window: &Window| window.result().sample(20, 60, 3);
    window.cut_out_the_disc();
    window.click("Keep brush");
    (0..4).for_each(|_| window.key(Key::CloseBracket));
    window.drag_on(0, &[corner(20.0, 50.0), corner(20.0, 60.0), corner(20.0, 70.0)]);
    assert_eq!(alpha(&window), 255);
    assert!(window.colour_at(0, corner(20.0, 56.0))[1] > 120, "the stroke shows green");

    window.key(Key::E);
    (0..4).for_each(|_| window.key(Key::CloseBracket));
    window.drag_on(1, &[corner(20.0, 50.0), corner(20.0, 70.0)]);
    assert_eq!(alpha(&window), 0);
    window.keys(CTRL, Key::Z);
    assert_eq!(alpha(&window), 255);
    window.keys(CTRL, Key::Z);
    assert_eq!(alpha(&window), 0);

    window.keys(CTRL_SHIFT, Key::Z);
    window.key(Key::X);
    window.drag_on(0, &[corner(20.0, 60.0)]);
    assert_eq!([alpha(&window), window.result().sample(80, 60, 3)], [0, 255]);
}

#[test]
fn marks_stay_on_the_object_when_an_earlier_resize_changes() {
    let mut window = Window::new();
    window.cut_out_the_disc();
    window.click("Add Resize");
    window.click("Move Resize up");
    window.enter("Scale value", "2");
    let result = window.result();
    assert_eq!((result.width(), result.sample(160, 120, 3), result.sample(90, 40, 3)), (320, 255, 0));
}

#[test]
fn an_empty_rectangle_is_kept_and_a_stroke_is_suggested() {
    let mut window = Window::showing(
        crate::raster::Raster::from_samples(160, 120, Channels::Grey, &[90u8; 19_200]),
        Setup::default(),
    );
    window.cut_out_the_disc();
    window.expect("Paint a stroke on the object");
    assert_eq!(rectangle(&window), [40.0, 15.0, 120.0, 105.0]);
    window.click("Keep brush");
    window.drag_on(1, &[corner(70.0, 60.0), corner(90.0, 60.0)]);
    assert_eq!(window.result().sample(80, 60, 1), 255);
}

#[test]
fn the_keyboard_alone_draws_a_rectangle() {
    let mut window = Window::new();
    while !window.control("Pictures").is_focused() {
        window.tap(Modifiers::NONE, Key::Tab);
    }
    window.frame();
    let press = |window: &mut Window, key, times| (0..times).for_each(|_| window.tap(Modifiers::NONE, key));
    for (key, times) in [
        (Key::ArrowLeft, 7),
        (Key::ArrowUp, 7),
        (Key::Enter, 1),
        (Key::ArrowRight, 14),
        (Key::ArrowDown, 14),
        (Key::Enter, 1),
    ] {
        press(&mut window, key, times);
    }
    window.send(Event::PointerGone);
    window.settle();
    assert_eq!([window.result().sample(80, 60, 3), window.result().sample(48, 28, 3)], [255, 0]);
}

#[test]
fn a_stroke_on_a_cropped_result_lands_where_it_is_drawn() {
    let mut window = Window::new();
    window.cut_out_the_disc();
    window.click("Crop to object");
    let tight = window.result().width();
    window.key(Key::K);
    window.drag_on(1, &[corner(20.0, 50.0), corner(20.0, 70.0)]);
    assert_eq!(window.result().sample(20, 60, 3), 255);
    window.keys(CTRL, Key::S);
    let saved = read(&window.choose("cropped.png"));
    window.key(Key::R);
    assert!(saved == window.result() && (tight + 20..120).contains(&saved.width()), "{saved:?}");
}

#[test]
fn a_background_is_typed_in_hex_picked_or_taken_from_the_picture() {
    let mut window = Window::new();
    let background = |window: &Window| [0, 1, 2].map(|channel| window.result().sample(0, 0, channel));
    window.cut_out_the_disc();
    window.click("Set Background");
    window.enter("Background in hex", "#102030");
    assert_eq!(background(&window), [16, 32, 48]);
    window.click("Take the background from a picture");
    window.drag_on(0, &[corner(80.5, 60.5)]);
    assert_eq!(background(&window), [0, 1, 2].map(|channel| disc().sample(80, 60, channel)));

    window.click("Background");
    let square = window.control("Saturation and brightness").rect();
    window.drag(&[square.center(), square.left_top()]);
    assert_eq!(background(&window), [255; 3]);
}
