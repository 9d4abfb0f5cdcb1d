use std::time::Duration;

use eframe::egui::{Key, Modifiers};

use super::driver::*;

use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::ops::{GpuRun, Group, Job, Operation, Plan};
use crate::raster::Raster;

/// An operation that misbehaves on the CPU as it is told to, asks a card for too much, and on the simulator
/// fails as a lost card does.
struct Faulty(fn(&Raster, &Job) -> Result<Raster>);

impl Plan for Faulty {
    fn run_cpu(&self, input: &Raster, job: &mut Job) -> Result<Raster> {
        self.0(input, job)
    }

    fn prepare_gpu(&self, gpu: &Gpu) -> Result<GpuRun> {
        if gpu.is_simulator() {
            return Err(Error::Gpu("the GPU was lost while running".into()));
        }
        gpu.buffer::<u8>(2 * gpu.device().memory_bytes).and(Err(Error::Internal("it fitted".into())))
    }
}

macro_rules! faulty {
    ($run:expr) => {
        Operation::new("faulty", "Faulty", "", Group::Filters, &[], |_, _| Ok(Box::new(Faulty($run))))
    };
}

fn until_cancelled(job: &Job) -> Result<Raster> {
    loop {
        job.cancel.check()?;
        std::thread::sleep(Duration::from_millis(1));
    }
}

static PANICS: Operation = faulty!(|_, _| panic!("out of step"));

pub static ENDLESS: Operation = faulty!(|_, job| until_cancelled(job));

/// Only a draft gets through, so it is there for as long as it takes to look.
static ENDLESS_AT_FULL_SIZE: Operation =
    faulty!(|input, job| if input.width() < 1000 { Ok(input.clone()) } else { until_cancelled(job) });

pub static FAILS_ON_THE_GPU: Operation = faulty!(|input, _| Ok(input.clone()));

#[test]
fn a_panic_is_one_failed_job() {
    let mut window = Window::new();
    window.add(&PANICS);
    window.settle();
    window.expect("Internal error: out of step");
    window.menu(&["Remove Faulty", "Add Blur"]);
    window.expect_result_of(&["blur"]);
}

#[test]
fn long_work_shows_progress_and_escape_stops_it() {
    let mut window = Window::new();
    window.add(&ENDLESS);
    window.until(|window| window.text("Progress").is_some());
    window.key(Key::Escape);
    window.expect("Stopped");

    window.control("Run again").click();
    window.until(|window| window.text("Progress").is_some());
    // A newer request wins without being told to.
    window.tap(Modifiers::NONE, Key::Delete);
    window.settle();
    window.expect_result_of(&[]);
}

#[test]
fn a_lost_gpu_is_named_and_the_cpu_goes_on() {
    let mut window = Window::new();
    window.menu(&["Add Blur", SIMULATE]);
    window.expect("Identical");

    let blurred = window.result();
    window.add(&FAILS_ON_THE_GPU);
    window.settle();
    window.expect("GPU: The GPU was lost while running.");
    window.expect("Second pane: Result");
    assert_eq!(window.result(), blurred);
}

#[test]
fn a_large_picture_shows_a_marked_draft_and_saves_the_full_size() {
    let large = fresh_run(&disc().into(), &[crate::ops::testing::step("resize scale=8")]);
    let mut window = Window::showing(Raster::clone(&large), Setup::default());
    window.add(&ENDLESS_AT_FULL_SIZE);
    window.until(|window| window.text("Draft").is_some());
    assert!(window.cx().compute.processors.result().is_none());
    window.key(Key::Delete);
    window.click("Add Blur");
    window.keys(CTRL, Key::S);
    assert_eq!(read(&window.choose("full.png")), fresh_run(&large, &window.work().steps()));
}

#[test]
fn a_project_whose_picture_has_moved_asks_where_it_is() {
    let mut window = Window::new();
    std::fs::write(window.path("old.diptych"), include_str!("../../../tests/data/version-1.diptych")).unwrap();
    window.keys(CTRL, Key::O);
    window.choose("old.diptych");
    window.expect("cup.png");
    window.click("Find it…");
    window.choose("disc.png");
    assert_eq!((window.result().width(), window.work().chain().links.len()), (120, 3));
    assert!(window.work().document.is_unsaved());
}

#[test]
fn a_file_that_cannot_be_opened_or_saved_loses_nothing() {
    let mut window = Window::new();
    let newer = "version = 2\nimage = \"disc.png\"\n";
    std::fs::write(window.path("newer.diptych"), newer).unwrap();
    window.click("Add Blur");
    window.keys(CTRL, Key::O);
    let path = window.choose("newer.diptych");
    window.click("Discard");
    window.expect("from a newer Diptych");
    window.expect_result_of(&["blur"]);

    std::fs::create_dir(window.path("gone")).unwrap();
    window.keys(CTRL_SHIFT, Key::S);
    window.choose("gone/work.diptych");
    window.click("Add Sobel");
    std::fs::remove_dir_all(window.path("gone")).unwrap();
    window.keys(CTRL, Key::Q);
    window.click("Save project");
    window.expect("Cannot save");
    assert!(window.work().document.is_unsaved() && !window.has_closed());
    assert_eq!(std::fs::read_to_string(path).unwrap(), newer);
}
