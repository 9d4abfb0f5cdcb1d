use eframe::egui::Key;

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
    window.expect_result_of(&["resize height=30"]);
    window.click("Set Width");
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
        assert!(window.app().work.chain.links[0].is_cutout());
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
    }
    window.key(Key::K);
    window.key(Key::D);
    for key in [Key::O, Key::E, Key::B] {
        window.keys(CTRL, key);
        window.harness.check_accessibility();
        window.key(Key::Escape);
        assert!(!window.app().is_modal());
    }
    window.key(Key::Questionmark);
    window.expect("Actual pixels");
    window.harness.check_accessibility();
}

#[test]
fn an_idle_window_asks_for_no_frames() {
    let mut window = Window::new();
    window.menu(&["Add Blur", "Add Sobel"]);
    window.send(eframe::egui::Event::PointerGone);
    (0..120).for_each(|_| window.frame());
    assert!(!window.harness.ctx.has_requested_repaint(), "{:?}", window.harness.ctx.repaint_causes());
}
