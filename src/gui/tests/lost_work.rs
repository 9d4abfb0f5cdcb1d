//! Ways in which a careless user could lose work, or another file's contents.

use std::fs;
use std::path::PathBuf;

use eframe::egui::{ColorImage, Event, Key, Modifiers, OutputCommand, ViewportCommand, ViewportEvent, ViewportId};

use super::driver::*;
use super::faults::ENDLESS;
use crate::document::{Chain, Recipe};
use crate::ops::testing::{noise, step};

/// On `disc.png`, cut out and painted, with `next.png` beside it.
fn marked() -> Window {
    let mut window = Window::new();
    write(&window.path("next.png"), noise(disc().shape(), 1));
    window.cut_out_the_disc();
    paint(&mut window, 0.1);
    window
}

fn paint(window: &mut Window, x: f64) {
    window.key(Key::K);
    window.drag_on(0, &[[x, 0.4], [x + 0.05, 0.45]]);
}

fn save_project(window: &mut Window, name: &str) -> PathBuf {
    window.keys(CTRL_SHIFT, Key::S);
    window.choose(name)
}

fn chain(window: &Window) -> Chain {
    window.work().chain().clone()
}

fn another(window: &Window, path: Option<PathBuf>) -> Window {
    Window::start(window.folder.clone(), path, Setup::default())
}

#[test]
fn the_next_picture_is_never_saved_into_the_last_ones_project() {
    let mut window = marked();
    let project = save_project(&mut window, "a.diptych");
    let text = fs::read_to_string(&project).unwrap();
    window.key(Key::ArrowRight);
    paint(&mut window, 0.7);
    window.keys(CTRL_SHIFT, Key::S);
    window.expect("Save the project");
    window.click("Cancel");
    window.keys(CTRL, Key::Q);
    window.key(Key::Enter);
    let other = window.choose("b.diptych");
    assert!(window.has_closed() && fs::read_to_string(&project).unwrap() == text);
    assert!(Recipe::load(&other).unwrap().image.unwrap().ends_with("next.png"));
}

#[test]
fn each_picture_keeps_its_own_marks_and_the_steps_go_along() {
    let mut window = marked();
    let first = chain(&window).marks();
    window.key(Key::ArrowRight);
    assert!(!chain(&window).has_strokes());
    // The rectangle came along, and a drag inside it draws a new one.
    window.key(Key::R);
    window.drag_on(0, &[[0.4, 0.4], [0.6, 0.6]]);
    assert_eq!(chain(&window).links[0].rectangle([160.0, 120.0]), Some([64.0, 48.0, 96.0, 72.0]));
    let second = chain(&window).marks();
    window.click("Add Blur");

    window.key(Key::ArrowLeft);
    assert_eq!((chain(&window).marks(), &chain(&window).links[1].step), (first.clone(), &step("blur")));
    window.key(Key::ArrowRight);
    assert_eq!(chain(&window).marks(), second);
    window.click("Clear all steps");
    window.key(Key::ArrowLeft);
    assert_eq!(chain(&window).marks(), first);
}

#[test]
fn quitting_asks_about_the_pictures_left_behind() {
    let mut window = marked();
    let marks = chain(&window).marks();
    window.key(Key::ArrowRight);
    paint(&mut window, 0.7);
    window.keys(CTRL, Key::Q);
    window.expect("next.png are not saved. A project keeps them for later. One more picture");
    window.menu(&["Discard", "Save project"]);
    let saved = Recipe::load(&window.choose("disc.diptych")).unwrap();
    assert!(window.has_closed() && saved.chain.marks() == marks && saved.image.unwrap().ends_with("disc.png"));
}

#[test]
fn looking_through_a_folder_leaves_nothing_to_ask_about() {
    let mut window = marked();
    save_project(&mut window, "a.diptych");
    (0..3).for_each(|_| window.key(Key::ArrowRight));
    window.keys(CTRL, Key::Q);
    assert!(window.has_closed());
}

#[test]
fn a_picture_with_no_steps_left_has_nothing_to_ask_about() {
    let mut window = Window::new();
    window.click("Remove Cutout");
    window.keys(CTRL, Key::Q);
    assert!(window.has_closed());
}

#[test]
fn recovered_work_outlives_a_missing_picture() {
    let crashing = marked();
    let (folder, work) = (crashing.folder.clone(), chain(&crashing));
    drop(crashing);
    let start = || Window::start(folder.clone(), None, Setup::default());
    let [here, away] = ["disc.png", "unplugged"].map(|name| folder.path().join(name));
    fs::rename(&here, &away).unwrap();

    let mut next = start();
    next.menu(&["Restore", "Cancel", "Add Blur"]);
    next.keys(CTRL, Key::Q);
    next.click("Discard");
    next.exit();

    fs::rename(&away, &here).unwrap();
    let mut last = start();
    last.click("Restore");
    assert_eq!(chain(&last), work);
}

#[test]
fn an_exit_that_did_not_ask_keeps_every_pictures_work() {
    let mut window = marked();
    let (folder, first) = (window.folder.clone(), chain(&window).marks());
    window.key(Key::ArrowRight);
    paint(&mut window, 0.7);
    // The last edit has not had time to be written.
    window.add(&crate::ops::blur::OPERATION);
    window.frame();
    let second = chain(&window);
    window.exit();

    let mut next = Window::start(folder, None, Setup::default());
    next.click("Restore");
    assert_eq!(chain(&next), second);
    next.key(Key::ArrowLeft);
    assert_eq!(chain(&next).marks(), first);
}

#[test]
fn a_project_that_another_window_has_changed_is_not_overwritten() {
    let mut window = marked();
    let project = save_project(&mut window, "a.diptych");
    let mut other = another(&window, Some(project.clone()));
    other.click("Add Sobel");
    other.keys(CTRL_SHIFT, Key::S);

    window.click("Add Blur");
    window.keys(CTRL, Key::Q);
    window.key(Key::Enter);
    window.expect("The project has changed");
    window.key(Key::Enter);
    let copy = window.choose("mine.diptych");
    assert_eq!([&project, &copy].map(|path| Recipe::load(path).unwrap().chain), [chain(&other), chain(&window)]);
    assert!(window.has_closed());
}

#[test]
fn saving_a_project_keeps_its_comments_even_those_written_meanwhile() {
    let mut window = Window::new();
    fs::write(
        window.path("a.diptych"),
        "# For the shop\nimage = 'disc.png'\n[[step]]\nop = 'blur'\nsigma = 3 # soft\n",
    )
    .unwrap();
    let project = window.open("a.diptych");
    window.enter("Sigma value", "5");
    fs::write(&project, fs::read_to_string(&project).unwrap() + "# Later\n").unwrap();
    // The second save is queued behind the first, whose writing is no conflict.
    window.tap(CTRL_SHIFT, Key::S);
    window.keys(CTRL_SHIFT, Key::S);
    let text = fs::read_to_string(&project).unwrap();
    assert!(["# For the shop", "sigma = 5  # soft", "# Later"].iter().all(|line| text.contains(line)), "{text}");
    assert!(!window.cx().is_modal && !window.work().document.is_unsaved());
}

#[test]
fn no_result_replaces_a_picture_that_work_starts_from() {
    let mut window = marked();
    save_project(&mut window, "a.diptych");
    for command in [&["Save result…"][..], &["File", "Export a figure…"]] {
        window.menu(command);
        window.choose("disc.png");
        window.expect("Your work starts from disc.png");
        window.click("Cancel");
        // It is as safe once another picture is open.
        window.key(Key::ArrowRight);
    }
    assert_eq!(*read(&window.path("disc.png")), disc());
}

#[test]
fn a_project_made_after_saving_over_the_picture_starts_from_the_original() {
    let mut window = Window::new();
    window.click("Add Blur");
    window.keys(CTRL, Key::S);
    window.choose("disc.png");
    window.click("Replace");
    assert_eq!(read(&window.path("disc.png")), window.result());
    let project = save_project(&mut window, "disc.diptych");
    assert_eq!(another(&window, Some(project)).result(), window.result());
}

#[test]
fn a_save_while_the_next_picture_loads_is_of_the_picture_that_it_is_named_for() {
    let mut window = Window::new();
    let next = write(&window.path("next.png"), noise(disc().shape(), 1));
    let press = |modifiers, key| Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers };
    window.harness.input_mut().events.push(press(Modifiers::NONE, Key::ArrowRight));
    window.keys(CTRL, Key::S);
    window.hold_key(Key::ArrowRight, false);
    (0..50).for_each(|_| window.settle());
    window.click("Save");
    assert_eq!(*read(&window.path("disc-result.png")), disc());
    assert_eq!(window.original(), read(&next));
}

#[test]
fn escape_lets_a_save_go_on_and_stopping_one_says_that_nothing_was_saved() {
    let mut window = Window::new();
    window.keys(CTRL, Key::S);
    window.control("File name").focus();
    window.add(&ENDLESS);
    window.until(|window| window.text("Progress").is_some());
    window.tap(Modifiers::NONE, Key::Enter);
    window.until(|window| window.text("Saving…").is_some());
    window.tap(Modifiers::NONE, Key::Escape);
    window.until(|window| window.text("Stopped.").is_some());
    (0..50).for_each(|_| window.frame());
    window.expect("Saving…");
    window.control("Stop saving").click();
    window.settle();
    window.expect("disc-result.png was not saved");
}

#[test]
fn undo_after_a_paste_takes_back_the_paste() {
    let mut window = marked();
    window.click("Add Blur");
    let before = chain(&window);
    window.send(Event::PasteImage(ColorImage::filled([8, 8], eframe::egui::Color32::RED).into()));
    window.settle();
    window.keys(CTRL, Key::Z);
    assert!(*window.original() == disc() && chain(&window) == before);
    window.keys(CTRL_SHIFT, Key::Z);
    assert_eq!(window.original().width(), 8);
    window.keys(CTRL, Key::Z);
    window.keys(CTRL, Key::Z);
    assert_eq!(chain(&window).links, before.links[..1]);
}

#[test]
fn a_tint_is_never_what_leaves_the_window() {
    let mut window = Window::new();
    window.cut_out_the_disc();
    let cutout = window.result();
    window.menu(&["Show", "Tint", "Save result…"]);
    assert_eq!(read(&window.choose("out.png")), cutout);
    window.expect("not its preview");
    window.send(Event::Copy);
    window.settle();
    assert!(matches!(window.clipboard.pop(), Some(OutputCommand::CopyImage(image)) if image[(0, 0)].a() == 0));
    window.menu(&["Apply to a folder…", "Start"]);
    window.until(|window| window.text("Finished").is_some());
    assert_eq!(read(&window.path("results/disc.png")), cutout);
}

#[test]
fn discard_gives_up_the_steps_and_the_marks() {
    let mut window = marked();
    window.click("Add Blur");
    fs::write(window.path("edges.toml"), "[[step]]\nop = 'sobel'").unwrap();
    window.open("edges.toml");
    window.click("Discard");
    assert_eq!(chain(&window).steps(), [step("sobel")]);
    window.keys(CTRL, Key::Q);
    assert!(window.has_closed());
}

#[test]
fn the_systems_request_to_close_asks_first() {
    let mut window = marked();
    window.harness.input_mut().viewports.entry(ViewportId::ROOT).or_default().events.push(ViewportEvent::Close);
    window.settle();
    window.expect("Keep your work?");
    assert!(window.commands.contains(&ViewportCommand::CancelClose) && !window.has_closed());
}

#[test]
#[cfg(unix)]
fn a_project_that_is_opened_through_a_link_finds_its_picture_and_is_saved_where_it_lies() {
    let mut window = marked();
    let project = save_project(&mut window, "a.diptych");
    let link = window.path("desktop/link.diptych");
    fs::create_dir(window.path("desktop")).unwrap();
    std::os::unix::fs::symlink(&project, &link).unwrap();
    let mut linked = another(&window, Some(link.clone()));
    assert_eq!(linked.result(), window.result());
    linked.click("Add Blur");
    linked.keys(CTRL_SHIFT, Key::S);
    assert!(link.is_symlink());
    assert_eq!(another(&window, Some(project)).result(), linked.result());
}
