use std::sync::Arc;

use super::driver::*;
use super::gpu::{keep_screenshot, with_gpu};
use crate::lab::TEMPLATE;

fn new_kernel(window: &mut Window) -> std::path::PathBuf {
    window.menu(&["File", "New kernel…"]);
    window.choose("mine.cu")
}

fn save_and_await(window: &mut Window, path: &std::path::Path, code: &str, words: &str) {
    std::fs::write(path, code).unwrap();
    window.until(|window| window.text(words).is_some());
    window.settle();
}

#[test]
fn a_new_kernel_brings_its_operation_and_is_read_again_on_every_save() {
    let mut window = Window::new();
    let path = new_kernel(&mut window);
    assert_eq!(std::fs::read_to_string(&path).unwrap(), TEMPLATE);
    window.expect_result_of(&["sobel smooth=none border=clamp"]);
    save_and_await(&mut window, &path, &TEMPLATE.replace("@block", "@blok"), "mine.cu:4: there is no @blok");
    window.click("Close the kernel");
    assert_eq!(window.text("mine.cu"), None);
}

#[test]
fn a_raw_dump_is_described_shown_and_diagnosed() {
    let mut window = Window::new();
    let (picture, dump) = (window.original(), window.path("out.bin"));
    std::fs::write(dump, picture.bytes()).unwrap();
    window.menu(&["Compare", "Compare with a file…"]);
    window.choose("out.bin");
    window.enter("Size, layout and pitch", &format!("{}x{},bgr8", picture.width(), picture.height()));
    window.expect("The channels are in the order BGR");
}

#[test]
#[ignore = "needs a GPU"]
fn the_window_diagnoses_a_kernel_and_outlives_one_that_writes_out_of_range() {
    let mut window = Window::start(tempfile::tempdir().unwrap().into(), None, with_gpu());
    let path = new_kernel(&mut window);
    let shown = |window: &Window| window.cx().compute.kernel.as_ref().unwrap().shown.as_ref().unwrap().image.clone();
    ["Second pane: Your kernel", "Identical", "GB/s"].iter().for_each(|words| window.expect(words));
    let good = shown(&window);

    save_and_await(&mut window, &path, &TEMPLATE.replace("int gx = 0,", "int gx = zero,"), "mine.cu(15)");
    save_and_await(&mut window, &path, &TEMPLATE.replace("out[y * width + x]", "out[(size_t)y << 32]"), "crashed");
    assert!(Arc::ptr_eq(&shown(&window), &good) && window.cx().compute.processors.gpu.is_some());

    save_and_await(
        &mut window,
        &path,
        &TEMPLATE.replace("@block 16x16", "@grid down"),
        "round the grid up for 16×16 blocks",
    );
    keep_screenshot(&window, "kernel.png");
    save_and_await(&mut window, &path, TEMPLATE, "Identical");
}
