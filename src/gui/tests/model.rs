use eframe::egui::Key;

use super::driver::*;

const SWITCH: &str = "Recognise objects";

#[test]
fn without_the_model_the_switch_asks_first_and_the_plain_cutout_stays() {
    let mut window = Window::new();
    window.cut_out_the_disc();
    let plain = window.result();
    window.click(SWITCH);
    window.expect("156 MB from Hugging Face, under the Apache-2.0 licence");
    window.click("Cancel");
    assert!(!window.work().steps()[0].wants_prior() && window.result() == plain && !window.path("model").exists());
}

#[test]
fn a_recipe_that_needs_a_missing_model_offers_it_or_the_plain_cutout() {
    let mut window = Window::new();
    let recipe = "[[step]]\nop = 'cutout'\nrect = '40,15,80,90'\nguide = 'model'";
    std::fs::write(window.path("guided.toml"), recipe).unwrap();
    window.keys(CTRL, Key::O);
    window.choose("guided.toml");
    window.menu(&["Get the model…", "Cancel", "Go by colour"]);
    window.expect_result_of(&["cutout rect=40,15,80,90"]);
}

#[test]
#[ignore = "needs the model"]
fn with_the_model_a_project_reopens_to_the_same_bytes_without_it() {
    let mut window = Window::showing(disc(), Setup { model: true, ..Setup::default() });
    window.cut_out_the_disc();
    window.control(SWITCH).click();
    window.until(|window| window.text("By colour · recognising objects…").is_some());
    window.settle();
    window.expect("Model: encoding");
    window.key(Key::K);
    window.drag_on(0, &[[0.27, 0.2], [0.3, 0.2]]);
    window.keys(CTRL_SHIFT, Key::S);
    let (project, result) = (window.choose("disc.diptych"), window.result());
    assert!(!window.work().document.is_unsaved() && result.sample(80, 60, 3) == 255);

    let reopened = Window::start(window.folder.clone(), Some(project.clone()), Setup::default());
    assert_eq!(reopened.result(), result);
    command_line(&[&"run", &project, &"-o", &window.path("run.png"), &"--model", &window.path("nowhere")]);
    assert_eq!(read(&window.path("run.png")), result);
}

#[test]
#[ignore = "needs the model"]
fn with_the_model_a_new_cutout_recognises_objects_if_the_last_one_did() {
    let mut window = Window::showing(disc(), Setup { model: true, ..Setup::default() });
    window.menu(&[SWITCH, "Remove Cutout", "Add Cutout"]);
    assert!(window.work().chain().links[0].step.wants_prior() && window.cx().preferences.recognise);
    window.menu(&[SWITCH, "Remove Cutout", "Add Cutout"]);
    assert!(!window.work().chain().links[0].step.wants_prior());
}
