use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use eframe::egui::{DroppedFile, Event, HoveredFile, Key, OutputCommand, ThemePreference, ViewportCommand};

use super::driver::*;
use crate::gui::app::Environment;
use crate::gui::clipboard_keys;
use crate::gui::context::Preferences;
use crate::ops::testing::noise;

#[test]
fn a_project_reopened_or_run_by_the_command_line_gives_the_same_bytes() {
    let mut window = Window::new();
    window.cut_out_the_disc();
    window.key(Key::K);
    window.drag_on(0, &[[0.1, 0.4], [0.15, 0.45]]);
    window.menu(&["Add Blur", "Blur on", "Add Resize"]);
    window.keys(CTRL_SHIFT, Key::S);
    let (project, output) = (window.choose("disc.diptych"), window.path("run.png"));
    assert!(!window.work().document.is_unsaved());

    let reopened = Window::start(window.folder.clone(), Some(project.clone()), Setup::default());
    assert_eq!((&reopened.work().chain(), reopened.result()), (&window.work().chain(), window.result()));
    command_line(&[&"run", &project, &"-o", &output]);
    assert_eq!(read(&output), window.result());
}

#[test]
fn closing_asks_about_unsaved_work_and_waits_for_the_save() {
    let mut window = Window::new();
    window.cut_out_the_disc();
    window.keys(CTRL, Key::Q);
    window.click("Cancel");
    window.keys(CTRL, Key::Q);
    window.click("Save project");
    assert!(!window.has_closed());
    let project = window.choose("kept.diptych");
    assert!(project.exists() && window.has_closed());

    let mut untouched = Window::new();
    untouched.keys(CTRL, Key::Q);
    assert!(untouched.has_closed());
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|cause| cause.to_string())
    }
}

#[test]
fn a_dropped_picture_takes_over_the_steps_and_leaves_the_marks_with_the_last() {
    let mut window = Window::new();
    window.cut_out_the_disc();
    window.click("Add Sobel");
    let other = write(&window.path("other.png"), noise(disc().shape().with_size(50, 40), 1));
    window.harness.input_mut().hovered_files.push(HoveredFile { path: Some(other.clone()), ..Default::default() });
    window.frame();
    window.expect("Drop to open other.png");
    window.harness.input_mut().hovered_files.clear();
    window.harness.input_mut().dropped_files.push(Arc::new(Dropped(other.clone())));
    window.settle();
    assert_eq!(window.original(), read(&other));
    window.expect_result_of(&["sobel"]);
    window.menu(&["File", "Open recent", "• disc.png"]);
    assert!(*window.original() == disc() && window.work().chain().links[0].has_marks());
}

#[test]
fn work_is_offered_back_after_a_crash_but_not_while_its_window_lives() {
    let folder = Arc::new(tempfile::tempdir().unwrap());
    let start = || Window::start(folder.clone(), None, Setup::default());
    let mut crashing = start();
    crashing.click("Edge map");
    let result = crashing.result();
    assert!(!start().cx().is_modal);
    drop(crashing);

    let mut next = start();
    next.click("Restore");
    assert_eq!(next.result(), result);
    next.keys(CTRL, Key::Q);
    next.click("Discard");
    next.exit();
    assert!(!start().cx().is_modal);
}

#[test]
fn the_arrow_keys_walk_the_folder_with_the_chain_and_past_a_bad_file() {
    let mut window = Window::new();
    std::fs::write(window.path("e.png"), "no picture").unwrap();
    let last = write(&window.path("f.png"), noise(disc().shape(), 2));
    window.click("Add Blur");
    window.key(Key::ArrowRight);
    window.expect("e.png");
    window.key(Key::ArrowRight);
    assert_eq!(window.original(), read(&last));
    window.expect_result_of(&["blur"]);
    window.key(Key::ArrowRight);
    assert_eq!(*window.original(), disc());
}

#[test]
fn results_are_copied_and_pasted_and_a_pasted_picture_is_kept_with_its_project() {
    let mut window = Window::new();
    window.click("Add Resize");
    let half = window.result();
    window.send(Event::Copy);
    window.settle();
    let Some(OutputCommand::CopyImage(image)) = window.clipboard.pop() else { panic!("nothing was copied") };
    window.send(Event::PasteImage(image.into()));
    window.settle();
    assert_eq!(window.original(), half);

    window.keys(CTRL_SHIFT, Key::S);
    let project = window.choose("disc.diptych");
    assert_eq!(Window::start(window.folder.clone(), Some(project), Setup::default()).original(), half);
    assert_eq!(*read(&window.path("disc.png")), disc());
}

#[test]
fn pasting_opens_a_copied_file_and_otherwise_asks_for_a_picture_or_text() {
    fn sample() -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("assets/sample.jpg")
    }
    let paste = |window: &mut Window| {
        let mut events =
            vec![Event::Key { key: Key::V, physical_key: None, pressed: true, repeat: false, modifiers: CTRL }];
        clipboard_keys::translate(&mut events, window.cx());
        assert_eq!(events, []);
        window.settle();
        window.commands.contains(&ViewportCommand::RequestPaste)
    };
    let mut window = Window::showing(disc(), Setup { copied_file: Some(|| Some(sample())), ..Setup::default() });
    assert!(!paste(&mut window));
    assert_eq!(window.original(), read(&sample()));
    assert!(paste(&mut Window::showing(disc(), Setup { copied_file: Some(|| None), ..Setup::default() })));
}

#[test]
fn the_copied_command_line_gives_the_same_result() {
    let mut window = Window::new();
    window.cut_out_the_disc();
    window.key(Key::K);
    window.drag_on(0, &[[0.1, 0.4], [0.15, 0.45]]);
    window.menu(&["Edit", "Copy as command line"]);
    let Some(OutputCommand::CopyText(line)) = window.clipboard.pop() else { panic!("nothing was copied") };
    let (mut words, output) = (shlex::split(&line).unwrap(), window.path("again.png"));
    words[4] = output.to_str().unwrap().into();
    crate::cli::run_words(words).unwrap();
    assert_eq!(read(&output), window.result());
}

#[test]
fn a_batch_reports_a_bad_file_and_saves_the_rest() {
    let mut window = Window::new();
    std::fs::write(window.path("broken.png"), "no picture").unwrap();
    write(&window.path("second.bmp"), disc());
    window.cut_out_the_disc();
    window.menu(&["Add Resize", "Apply to a folder…", "Start"]);
    window.until(|window| window.text("Finished: 2 of 3 saved, 1 failed").is_some());
    window.expect("broken.png");
    assert_eq!(read(&window.path("results/second.png")), window.result());
}

#[test]
fn a_batch_keeps_a_webp_lossless_and_can_stay_under_a_size() {
    let mut window = Window::new();
    write(&window.path("second.webp"), disc());
    window.menu(&["Add Blur", "Apply to a folder…", "Start"]);
    window.until(|window| window.text("Finished: 2 of 2 saved").is_some());
    assert_eq!(read(&window.path("results/second.webp")), window.result());

    window.menu(&["Format", "JPEG"]);
    window.enter("Largest size", "2");
    window.click("Start");
    window.until(|window| window.text("Finished: 2 of 2 saved").is_some());
    assert!((1500..=2000).contains(&window.path("results/second.jpg").metadata().unwrap().len()));
}

#[test]
fn a_batch_uses_the_strokes_on_other_pictures_only_when_asked() {
    let mut window = Window::new();
    window.cut_out_the_disc();
    let unstroked = window.result();
    write(&window.path("other.png"), disc());
    window.key(Key::K);
    window.drag_on(0, &[[0.05, 0.1], [0.1, 0.1]]);
    let stroked = window.result();
    window.click("Apply to a folder…");
    for expected in [unstroked, stroked.clone()] {
        window.click("Start");
        window.until(|window| window.text("Finished: 2 of 2 saved").is_some());
        assert_eq!(
            [read(&window.path("results/other.png")), read(&window.path("results/disc.png"))],
            [expected, stroked.clone()]
        );
        window.click("Use the same strokes, for pictures that are all framed alike");
    }
}

#[test]
fn the_file_dialog_is_browsed_by_clicking_and_asks_before_replacing() {
    let mut window = Window::new();
    let inner = write(&window.path("inner/old.png"), noise(disc().shape(), 3));
    window.keys(CTRL, Key::S);
    for name in ["inner", "old.png"] {
        window.until(|window| window.text(name).is_some());
        // Long enough not to be a double click.
        (0..60).for_each(|_| window.frame());
        window.click(name);
    }
    window.click("Save");
    assert_ne!(*read(&inner), disc());
    window.click("Replace");
    assert_eq!(*read(&inner), disc());
}

#[derive(Default)]
struct Memory(HashMap<String, String>);

impl eframe::Storage for Memory {
    fn get_string(&self, key: &str) -> Option<String> {
        self.0.get(key).cloned()
    }

    fn set_string(&mut self, key: &str, value: String) {
        self.0.insert(key.into(), value);
    }

    fn remove_string(&mut self, key: &str) {
        self.0.remove(key);
    }

    fn flush(&mut self) {}
}

#[test]
fn the_theme_and_recent_files_are_remembered() {
    let (mut window, mut storage) = (Window::new(), Memory::default());
    window.menu(&["View", "Theme", "Light"]);
    assert!(window.screenshot()[(4, 400)].r() > 200);
    window.menu(&["File", "Open recent", "The sample photo", "File", "Open recent", "disc.png"]);
    assert_eq!(*window.original(), disc());

    eframe::App::save(window.harness.state_mut(), &mut storage);
    let remembered = Preferences::load(Some(&storage));
    assert_eq!((remembered.theme, remembered.recent), (ThemePreference::Light, vec![window.path("disc.png")]));
}

#[test]
fn the_gpu_of_the_command_line_wins_over_the_remembered_one() {
    let remembered = Preferences { gpu: Some(1), ..Preferences::default() };
    assert_eq!(Environment::default().gpu(&remembered), Some(1));
    assert_eq!(Environment { chosen_gpu: Some(0), ..Environment::default() }.gpu(&remembered), Some(0));
}
