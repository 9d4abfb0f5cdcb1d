use eframe::egui::{Event, Key, vec2};

use super::driver::*;
use super::faults::FAILS_ON_THE_GPU;
use crate::document::{Chain, Link, PRESETS};
use crate::gui::context::Edit;
use crate::ops::Step;
use crate::ops::testing::is_on_card;
use crate::raster::{Channels, Depth, Raster};

pub fn with_gpu() -> Setup {
    Setup { gpu: true, ..Setup::default() }
}

#[track_caller]
fn expect_the_same_bytes(window: &Window) {
    let processors = &window.cx().compute.processors;
    let gpu =
        processors.gpu.as_ref().unwrap_or_else(|| panic!("{:?}", processors.card.as_ref().err())).result().unwrap();
    assert_eq!(*gpu.image.raster(), window.result());
}

#[track_caller]
fn expect_both_to_agree(window: &Window) {
    expect_the_same_bytes(window);
    window.expect("Identical");
    let timed = ["Second pane: GPU", "GPU speed-up", "GPU Upload: ", "GPU Download: "];
    assert_eq!(timed.map(|words| window.text(words).is_some()), [is_on_card(); 4]);
    assert_eq!(["Second pane: Simulator", "Not timed"].map(|words| window.text(words).is_some()), [!is_on_card(); 2]);
}

#[test]
fn the_main_job_is_identical_in_both_panes() {
    expect_both_to_agree(&super::cutout::saves_what_the_command_line_saves(true));
}

#[test]
fn presets_are_identical_in_both_panes() {
    let mut window = Window::showing(disc(), with_gpu());
    // The product photo is too large to simulate in passing.
    for preset in PRESETS.iter().filter(|preset| is_on_card() || preset.limit.is_none()) {
        window.click(preset.title);
        // A cutout keeps its input in the first pane, to be marked, so there is no verdict to read.
        match preset.limit {
            Some(_) => expect_the_same_bytes(&window),
            None => expect_both_to_agree(&window),
        }
    }
}

#[test]
fn the_badge_switches_the_simulator_which_no_sweep_times() {
    let mut window = Window::new();
    window.menu(&["Add Blur", SIMULATE]);
    ["Second pane: Simulator", "Identical", "The simulator is never timed"]
        .iter()
        .for_each(|words| window.expect(words));
    window.menu(&["Remove Blur", "Add Resize"]);
    window.key(Key::T);
    window.until(|window| window.text("Measured on the CPU alone").is_some());
    window.menu(&["Close", SIMULATE]);
    window.expect("Second pane: Result");
}

#[test]
fn escape_stops_the_simulator() {
    let mut window = Window::start(tempfile::tempdir().unwrap().into(), None, Setup::default());
    window.click(SIMULATE);
    let slow = Link { step: Step::from_words("blur sigma=100").unwrap(), enabled: true };
    window.cx().send(Edit::ReplaceChain(Chain { links: vec![slow; 8] }));
    window.frame();
    window.until(|window| window.cx().compute.processors.cpu.result().is_some());
    window.key(Key::Escape);
    window.expect("Stopped");
    assert!(window.cx().compute.processors.gpu.as_ref().unwrap().result().is_none());
}

#[test]
#[ignore = "needs a GPU"]
fn the_sweep_times_both_processors() {
    let mut window = Window::start(tempfile::tempdir().unwrap().into(), None, with_gpu());
    window.menu(&["Edge map", "Time over sizes…"]);
    window.until(|window| window.text("With its transfers, the GPU").is_some());
    window.expect("pitched-pinned");
    keep_screenshot(&window, "sweep.png");
}

#[test]
#[ignore = "needs a GPU"]
fn a_gpu_out_of_memory_hands_over_to_the_cpu_and_can_be_chosen_again() {
    let mut window = Window::showing(disc(), with_gpu());
    window.click("Add Blur");
    let blurred = window.result();
    window.add(&FAILS_ON_THE_GPU);
    window.settle();
    assert_eq!(window.result(), blurred);
    let device = window.text("GPU: The GPU is out of memory.").unwrap();
    window.menu(&["Remove Faulty", &device]);
    let first = window.text("0: ").unwrap();
    window.click(&first);
    expect_both_to_agree(&window);
}

#[test]
#[ignore = "needs a GPU"]
fn the_sample_photo_is_cut_out_alike_at_double_scale() {
    let setup = Setup { size: vec2(1280.0, 720.0), scale: 2.0, ..with_gpu() };
    let mut window = Window::start(tempfile::tempdir().unwrap().into(), None, setup);
    window.drag_on(0, &[[0.05, 0.02], [0.9, 0.99]]);
    window.drag_on(0, &[[0.05, 0.5], [0.1, 0.5]]);
    window.drag_on(0, &[[0.9, 0.5], [0.82, 0.5]]);
    window.key(Key::L);
    window.drag_on(0, &[[0.04, 0.3], [0.94, 0.3]]);
    window.key(Key::R);
    window.send(Event::PointerGone);
    window.settle();
    expect_both_to_agree(&window);
    keep_screenshot(&window, "window.png");
}

/// With `DIPTYCH_SCREENSHOTS` naming a folder, this makes the documentation's pictures.
pub fn keep_screenshot(window: &Window, name: &str) {
    if let Some(folder) = std::env::var_os("DIPTYCH_SCREENSHOTS") {
        let image = window.screenshot();
        let raster = Raster::from_samples(image.width(), image.height(), Channels::Rgba, image.as_raw());
        write(&std::path::Path::new(&folder).join(name), raster.converted(Channels::Rgb, Depth::U8).into_owned());
    }
}
