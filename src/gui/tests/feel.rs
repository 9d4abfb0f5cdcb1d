//! How the window feels on a 24 MP photo. It prints figures and asserts none:
//! `cargo test --release feel -- --ignored --nocapture`, with `DIPTYCH_PHOTO` naming a photo, or
//! else on the sample enlarged to 6000×4000.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use eframe::egui::{Event, Key, Modifiers, PointerButton, vec2};

use super::driver::*;
use crate::document::Link;
use crate::ops::testing::step;

const FRAME: Duration = Duration::from_micros(16_667);

/// Runs frames at a screen's pace, and keeps each one's own time.
struct Paced {
    window: Window,
    frames: Vec<Duration>,
}

impl Paced {
    fn frame(&mut self) {
        let start = Instant::now();
        self.window.frame();
        let output = self.window.harness.output();
        std::hint::black_box(self.window.harness.ctx.tessellate(output.shapes.clone(), output.pixels_per_point));
        self.frames.push(start.elapsed());
        std::thread::sleep(FRAME.saturating_sub(start.elapsed()));
    }

    fn on_screen(&self) -> Option<u64> {
        self.window.app().stage.layers.sides[1].on_screen()
    }

    /// From an event until the second pane has drawn a newer picture.
    fn time_to_picture(&mut self, event: Event) -> Duration {
        let (before, start) = (self.on_screen(), Instant::now());
        self.window.harness.input_mut().events.push(event);
        while self.on_screen() == before {
            self.frame();
        }
        start.elapsed()
    }

    fn rest(&mut self) {
        for _ in 0..3 {
            self.frame();
            while self.window.is_busy() {
                self.frame();
            }
        }
    }

    /// Each move comes after a different wait, so that some interrupt the full-size work.
    fn slider(&mut self, operation: &str, name: &str) {
        self.window.click(&format!("Add {operation}"));
        let rect = self.window.control(name).rect();
        let at = |index: usize| rect.lerp_inside([0.25 + 0.05 * (index * 5 % 9) as f32, 0.5]);
        self.window.hold(&[at(0)]);
        self.rest();
        let mut times = Vec::new();
        for index in 1..=18 {
            let shown = self.window.app().processors.cpu.shown.as_ref().map(|shown| shown.id);
            let start = Instant::now();
            self.window.harness.input_mut().events.push(Event::PointerMoved(at(index)));
            // An overtaken result may still arrive, and does not count.
            let is_new = |paced: &Self| {
                let lane = &paced.window.app().processors.cpu;
                let latest = lane.shown.as_ref().filter(|latest| latest.is_draft() || lane.result().is_some());
                paced.on_screen() > shown && paced.on_screen() == latest.map(|latest| latest.id)
            };
            while !is_new(self) {
                self.frame();
            }
            times.push(start.elapsed());
            (0..index % 6 * 4).for_each(|_| self.frame());
        }
        report(&format!("{operation} {name} slider to a new picture"), times);
        self.window.button(at(18), false);
        self.window.key(Key::Delete);
    }

    /// From Esc until the processor has stopped, some frames into its work.
    fn escape(&mut self, words: &str) {
        let mut times = Vec::new();
        for wait in [8, 12, 16, 24, 32] {
            let work = &mut self.window.harness.state_mut().work;
            work.chain.links = vec![Link { step: step(&words.replace('#', &wait.to_string())), enabled: true }];
            work.selected = Some(0);
            (0..wait).for_each(|_| self.frame());
            let start = Instant::now();
            if self.window.app().processors.is_working() {
                self.window.tap(Modifiers::NONE, Key::Escape);
                while self.window.app().processors.is_working() {
                    self.frame();
                }
                times.push(start.elapsed());
            }
            self.rest();
        }
        report(&format!("Esc during {}", words.split(' ').next().unwrap()), times);
    }

    fn strokes(&mut self) {
        self.window.key(Key::K);
        let mut times = Vec::new();
        for index in 0..6 {
            let [from, to] =
                [0.0, 0.04].map(|along| self.window.point(0, [0.35 + 0.04 * f64::from(index) + along, 0.55]));
            self.window.hold(&[from, to]);
            self.rest();
            let button = PointerButton::Primary;
            times.push(self.time_to_picture(Event::PointerButton {
                pos: to,
                button,
                pressed: false,
                modifiers: Modifiers::NONE,
            }));
            self.rest();
        }
        report("Stroke to a corrected picture", times);
    }
}

fn report(what: &str, mut times: Vec<Duration>) {
    times.sort();
    let at = |share: f64| {
        times
            .get(((times.len() as f64 - 1.0) * share).round() as usize)
            .map_or(f64::NAN, |time| time.as_secs_f64() * 1e3)
    };
    println!(
        "{what:<42} median {:6.1} ms   95% {:6.1} ms   worst {:6.1} ms   ({})",
        at(0.5),
        at(0.95),
        at(1.0),
        times.len()
    );
}

#[test]
#[ignore = "a benchmark"]
fn feel() {
    let folder = tempfile::tempdir().unwrap();
    let photo = std::env::var_os("DIPTYCH_PHOTO").map(PathBuf::from).unwrap_or_else(|| {
        let sample = read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("assets/sample.jpg"));
        write(&folder.path().join("large.ppm"), fresh_run(&sample, &[step("resize scale=10")]).as_ref().clone())
    });
    let window = Window::start(folder.into(), Some(photo), Setup { size: vec2(1920.0, 1080.0), ..Setup::default() });
    let mut paced = Paced { window, frames: Vec::new() };
    println!("{}, {}", paced.window.original().shape(), crate::cpu::description());
    for (operation, name) in [("Blur", "Sigma"), ("Sobel", "Gain"), ("DoG", "Gain"), ("Resize", "Scale")] {
        paced.slider(operation, name);
    }
    paced.escape("blur sigma=1#");
    paced.escape("cutout rect=0.1#,0.02,0.7,0.97");
    paced.window.drag_on(0, &[[0.05, 0.01], [0.83, 0.99]]);
    paced.strokes();
    report("The window's own work in a frame", paced.frames);
}
