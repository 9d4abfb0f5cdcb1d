use eframe::egui::{Event, Key, Modifiers, vec2};

use super::driver::*;
use crate::document::PRESETS;
use crate::ops::operations;

#[test]
fn steps_are_added_reordered_switched_off_looked_at_and_removed() {
    let mut window = Window::new();
    window.menu(&["Remove Cutout", "Add Resize", "Add Blur", "Add Sobel"]);
    window.expect_result_of(&["resize scale=0.5", "blur", "sobel"]);
    window.click("Move Sobel up");
    window.expect_result_of(&["resize scale=0.5", "sobel", "blur"]);
    let [from, to] = ["Blur step", "Resize step"].map(|name| window.control(name).rect().center());
    window.drag(&[from, from.lerp(to, 0.5), to, to]);
    window.expect_result_of(&["blur", "resize scale=0.5", "sobel"]);
    window.click("Resize on");
    window.expect_result_of(&["blur", "sobel"]);
    window.click("Look at the output of Blur");
    window.expect_result_of(&["blur"]);
    window.menu(&["Look at the output of Blur", "Remove Blur"]);
    window.expect_result_of(&["sobel"]);
    (0..4).for_each(|_| window.keys(CTRL, Key::Z));
    window.expect_result_of(&["resize scale=0.5", "blur", "sobel"]);
}

#[test]
fn a_number_is_dragged_typed_and_reset_and_one_drag_is_one_undo() {
    let mut window = Window::new();
    window.click("Add Sobel");
    window.slide("Gain", &[0.3, 0.4, 0.5, 0.6]);
    let dragged = window.result();
    window.keys(CTRL, Key::Z);
    window.expect_result_of(&["sobel"]);
    assert_ne!(window.result(), dragged);
    window.keys(CTRL_SHIFT, Key::Z);
    assert_eq!(window.result(), dragged);
    window.enter("Gain value", "2.5");
    window.menu(&["Show", "L2"]);
    window.expect_result_of(&["sobel gain=2.5 show=l2"]);
    window.click("Reset Gain");
    window.expect_result_of(&["sobel show=l2"]);
}

#[test]
fn a_resize_keeps_its_aspect_unless_both_sides_are_ticked() {
    let mut window = Window::new();
    window.click("Add Resize");
    window.enter("Width value", "100");
    window.expect_result_of(&["resize width=100"]);
    window.enter("Height value", "30");
    window.expect_result_of(&["resize width=100 height=30"]);
    window.click("Set Width");
    window.expect_result_of(&["resize height=30"]);
    window.enter("Width value", "90");
    window.expect_result_of(&["resize width=90 height=30"]);
}

#[test]
fn every_preset_gives_a_picture_and_keeps_a_finished_cutout() {
    let mut window = Window::new();
    window.cut_out_the_disc();
    for preset in &PRESETS {
        let before = window.result();
        window.click(preset.title);
        assert_ne!(window.result(), before);
        assert!(window.work().chain().links[0].has_marks());
    }
    assert_eq!(window.result().width(), 256);
}

#[test]
fn every_control_has_a_name_for_screen_readers() {
    let mut window = Window::new();
    for operation in operations() {
        window.click(&format!("Add {}", operation.title));
        if window.text("More").is_some() {
            window.click("More");
        }
        window.harness.check_accessibility();
        window.click(&format!("Remove {}", operation.title));
    }
    window.key(Key::K);
    window.key(Key::D);
    for key in [Key::O, Key::E, Key::B] {
        window.keys(CTRL, key);
        window.harness.check_accessibility();
        window.key(Key::Escape);
        assert!(!window.cx().is_modal && window.cx().export.is_none());
    }
    window.key(Key::Questionmark);
    window.expect("Actual pixels");
    window.harness.check_accessibility();
}

#[test]
fn an_idle_window_asks_for_no_frames() {
    let mut window = Window::new();
    window.menu(&["Add Blur", "Add Sobel"]);
    window.send(Event::PointerGone);
    (0..120).for_each(|_| window.frame());
    assert!(!window.harness.ctx.has_requested_repaint(), "{:?}", window.harness.ctx.repaint_causes());
}

#[test]
fn a_step_is_found_by_searching_and_all_are_cleared_at_once() {
    let mut window = Window::new();
    window.click("Add a step…");
    window.expect("EDGES");
    window.send(Event::Text("GAUSSIANS".into()));
    window.settle();
    assert!(window.text("Add DoG").is_some() && window.text("Add Resize").is_none());
    window.key(Key::Enter);
    window.expect_result_of(&["dog"]);
    window.click("Clear all steps");
    assert!(window.work().chain().links.is_empty());
    window.keys(CTRL, Key::Z);
    window.expect_result_of(&["dog"]);
}

#[test]
fn a_value_that_is_unticked_comes_back() {
    let mut window = Window::new();
    window.click("Add Sobel");
    window.enter("Threshold value", "23");
    window.click("Set Threshold");
    window.expect_result_of(&["sobel"]);
    window.click("Set Threshold");
    window.expect_result_of(&["sobel threshold=23"]);
}

#[test]
fn the_blobs_preset_uses_most_of_the_grey_levels() {
    let mut window = Window::start(tempfile::tempdir().unwrap().into(), None, Setup::default());
    window.click("Blobs");
    assert!(window.result().bytes().iter().collect::<std::collections::HashSet<_>>().len() > 200);
}

#[test]
fn the_pictures_are_the_first_stop_for_tab_and_every_stop_shows() {
    let mut window = Window::new();
    window.keys(Modifiers::NONE, Key::Tab);
    assert!(window.control("Pictures").is_focused());
    for name in ["Feather", "More"] {
        let rect = window.control(name).rect();
        let is_ringed = |window: &Window| {
            let colour = window.screenshot()[(rect.center().x as usize, (rect.top() - 1.5) as usize)];
            colour.b() > colour.r().saturating_add(60)
        };
        assert!(!is_ringed(&window));
        window.control(name).focus();
        window.settle();
        assert!(is_ringed(&window), "{name}");
    }
}

#[test]
fn the_smallest_window_keeps_the_whole_toolbar() {
    let window = Window::showing(disc(), Setup { size: vec2(960.0, 560.0), ..Setup::default() });
    let badge = window.text("GPU: ").unwrap();
    let names = [
        "Redo",
        "Way of comparing",
        "Pin this result",
        "Zoom",
        "Fit",
        "Inspector",
        &badge,
        "Apply to a folder…",
        "Save result…",
    ];
    let rects = names.map(|name| window.control(name).rect());
    assert!(
        rects.array_windows().all(|[left, right]| left.right() <= right.left() && right.right() <= 960.0),
        "{rects:?}"
    );
}
