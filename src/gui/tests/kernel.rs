use std::sync::Arc;

use eframe::egui::Key;

use super::driver::*;
use super::gpu::with_gpu;
use crate::gui::context::{Kernel, PreferenceChange, Shown};
use crate::gui::theme::{FAULT, READ};
use crate::lab::TEMPLATE;

const RACE: &str = include_str!("../../../kernels/examples/tiled_blur_race.cu");
const TILED: &str = include_str!("../../../kernels/examples/tiled_blur.cu");
/// The start of a kernel's body.
const EACH_PIXEL: &str = "int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, at = y * width + x; if (x >= width || y >= height) return;";

fn kernel(window: &Window) -> &Kernel {
    window.cx().compute.kernel.as_ref().unwrap()
}

fn shown(window: &Window) -> &Shown {
    kernel(window).shown.as_ref().unwrap_or_else(|| panic!("{:?}", kernel(window).error))
}

fn open_kernel(window: &mut Window, code: &str) -> std::path::PathBuf {
    std::fs::write(window.path("mine.cu"), code).unwrap();
    window.open("mine.cu")
}

/// The middle of one of the disc picture's pixels.
fn middle(x: usize, y: usize) -> [f64; 2] {
    [(x as f64 + 0.5) / 160.0, (y as f64 + 0.5) / 120.0]
}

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
    open_kernel(&mut window, TILED);
    window.expect_result_of(&[]);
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
fn a_file_is_diagnosed_with_the_input_of_the_last_step() {
    let mut window = Window::new();
    window.menu(&["Add Blur", "Compare", "Compare with a file…"]);
    window.choose("disc.png");
    let cause = crate::compare::diagnose(&window.result(), &disc(), Some(&disc())).remove(0);
    assert_eq!(cause.kind, "unchanged");
    window.expect(&cause.text);
}

#[test]
fn a_missing_compiler_can_be_installed_or_found() {
    let mut window = Window::new();
    window.cx().send(PreferenceChange::Nvrtc(Some(window.folder.path().into())));
    open_kernel(&mut window, TILED);
    ["there is no NVRTC library there", crate::lab::OFFER, "Install NVRTC", "Find NVRTC…"]
        .iter()
        .for_each(|words| window.expect(words));
}

#[test]
#[ignore = "needs NVRTC"]
fn with_nvrtc_a_race_is_marked_and_a_pixel_is_traced_before_and_after_the_fix() {
    let mut window = Window::new();
    let path = open_kernel(&mut window, RACE);
    ["1 fault", "mine.cu, line 18", "sum += tile["].iter().for_each(|words| window.expect(words));
    // The lab takes a card wherever there is one.
    window.expect(if crate::gpu::devices().is_ok() { "GB/s" } else { "Not timed" });
    let before = window.screenshot();
    window.click("Mark: race");
    window.expect("pixels marked");
    let count =
        |image: &eframe::egui::ColorImage, colour| image.pixels().iter().filter(|pixel| **pixel == colour).count();
    let marks = kernel(&window).inquiry.marks().unwrap().unwrap();
    let marked = (0..120).flat_map(|y| (0..160).map(move |x| [x, y])).find(|pixel| marks.contains(*pixel)).unwrap();
    let [red, green, _] = window.colour_at(1, middle(marked[0], marked[1]));
    assert!(red > green + 30 && count(&before, FAULT) == 0, "a grey picture is tinted there");

    window.drag_on(1, &[middle(32, 20)]);
    window.expect("Written by thread (0, 4) of block (2, 1)");
    save_and_await(&mut window, &path, TILED, "From 9 pixels of the input");
    ["No fault found", "It comes closest to Convolve", "First pane: Kernel's input", "out[y * width + x] ="]
        .iter()
        .for_each(|words| window.expect(words));
    let is_tinted =
        |view, x, y| window.colour_at(view, middle(x, y)).iter().collect::<std::collections::HashSet<_>>().len() > 1;
    assert_eq!([(31, 19), (33, 21), (35, 21)].map(|(x, y)| is_tinted(0, x, y)), [true, true, false]);
    assert_eq!([(44, 28), (52, 28)].map(|(x, y)| is_tinted(1, x, y)), [true, false], "only its block");
    assert!(count(&window.screenshot(), READ) > count(&before, READ));

    window.key(Key::Escape);
    window.expect("First pane: Reference");
    window.drag_on(1, &[middle(32, 20), middle(52, 20)]);
    assert_eq!(kernel(&window).inquiry.pixel, None, "a drag only moves the view");
}

#[test]
#[ignore = "needs NVRTC"]
fn with_nvrtc_a_changed_grid_leaves_pixels_that_no_thread_wrote() {
    let mut window = Window::new();
    new_kernel(&mut window);
    window.expect("Identical");
    window.enter("@grid", "9x8");
    window.click("Mark: unwritten");
    window.expect("1,920 pixels marked");
    window.drag_on(1, &[middle(150, 20)]);
    window.expect("No thread wrote it");
    window.enter("@block", "big");
    window.expect("@block is written as");
    window.menu(&["Reset @block", "Reset @grid"]);
    ["No fault found", "Written by thread (6, 4) of block (9, 1)"].iter().for_each(|words| window.expect(words));
}

#[test]
#[ignore = "needs NVRTC"]
fn with_nvrtc_the_lab_s_questions_are_answered_and_a_saved_header_runs() {
    let mut window = Window::new();
    std::fs::create_dir(window.path("inc")).unwrap();
    let header = window.path("inc/bias.h");
    std::fs::write(&header, "#define BIAS 1").unwrap();
    let code = format!(
        "#include \"bias.h\"
        __global__ void copy(const unsigned char* in, unsigned char* out, int width, int height) {{ {EACH_PIXEL} out[at] = in[at]; }}
        __global__ void lift(const unsigned char* in, unsigned char* out, const float* taps, int width, int height, int lift) {{
            {EACH_PIXEL} out[at] = in[at] * taps[0] + taps[1] + lift + BIAS;
            if (at == 0) printf(\"bias %d\\n\", BIAS);
        }}"
    );
    open_kernel(&mut window, &code);
    window.menu(&["lift", "Find the headers…"]);
    window.choose("inc");
    window.expect("does not say what is in taps");
    window.enter("@fill taps", "0 30");
    window.expect("The call, with 2 guessed");
    window.enter("@argument lift", "6");
    window.expect("The call, with 1 guessed");
    assert_eq!(shown(&window).trial.raster.sample(5, 5, 0), 37);
    save_and_await(&mut window, &header, "#define BIAS 14", "bias 14");
    assert_eq!(shown(&window).trial.raster.sample(5, 5, 0), 50);
}

#[test]
#[ignore = "needs NVRTC"]
fn with_nvrtc_the_reference_is_another_kernel_a_picture_or_the_last_step() {
    let mut window = Window::new();
    window.click("Add Blur");
    std::fs::write(window.path("naive.cu"), TILED).unwrap();
    let path = open_kernel(&mut window, &format!("// @against naive.cu\n{TILED}"));
    ["Against naive.cu", "Identical"].iter().for_each(|words| window.expect(words));
    let mut expected = crate::raster::Raster::clone(&shown(&window).trial.raster);
    expected.bytes_mut()[500] += 50;
    write(&window.path("right.png"), expected);
    save_and_await(&mut window, &path, &format!("// @against right.png\n{TILED}"), "Against right.png");
    window.expect("1 pixel differs");
    save_and_await(&mut window, &path, TILED, "Against Blur");
    window.click("In place of Blur");
    window.expect("It comes closest to Convolve");
    window.click("Make that a step, to tune it");
    window.expect("Against Convolve");
}

#[test]
#[ignore = "needs NVRTC"]
fn with_nvrtc_escape_stops_an_endless_kernel() {
    let mut window = Window::new();
    let path = open_kernel(&mut window, TILED);
    std::fs::write(
        path,
        TILED.replace("__syncthreads();", "while (*(volatile uchar*)in >= 0 && width > 0) __syncthreads();"),
    )
    .unwrap();
    window.until(|window| window.text("Running your kernel").is_some());
    window.key(Key::Escape);
    ["Stopped", "The last picture that it gave", "Run it again"].iter().for_each(|words| window.expect(words));
}

#[test]
#[ignore = "needs a GPU"]
fn the_window_diagnoses_a_kernel_and_outlives_one_that_writes_out_of_range() {
    let mut window = Window::start(tempfile::tempdir().unwrap().into(), None, with_gpu());
    let path = new_kernel(&mut window);
    let shown = |window: &Window| shown(window).image.clone();
    ["Second pane: Your kernel", "Identical", "GB/s"].iter().for_each(|words| window.expect(words));
    let good = shown(&window);

    save_and_await(&mut window, &path, &TEMPLATE.replace("int gx = 0,", "int gx = zero,"), "mine.cu(15)");
    assert!(Arc::ptr_eq(&shown(&window), &good));
    save_and_await(
        &mut window,
        &path,
        &TEMPLATE.replace("out[y * width + x]", "out[(size_t)y << 32]"),
        "Out-of-bounds",
    );
    assert!(window.cx().compute.processors.gpu.is_some());

    save_and_await(
        &mut window,
        &path,
        &TEMPLATE.replace("@block 16x16", "@grid down"),
        "round the grid up for 16×16 blocks",
    );

    save_and_await(&mut window, &path, TEMPLATE, "Identical");
}
