//! How quickly the window answers on a 24 MP photo, with no display: `cargo bench --bench window`.
//! `DIPTYCH_PHOTO` names the photo. Without it, the sample is enlarged to 6000×4000.

use std::error::Error;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use diptych::Probe;
use eframe::egui::{Event, Key, Modifiers, PointerButton, Pos2, Role, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};

const FRAME: Duration = Duration::from_micros(16_667);

/// Runs frames at a screen's pace, and keeps each one's own time.
struct Window {
    harness: Harness<'static, Probe>,
    frames: Vec<Duration>,
}

fn button(pos: Pos2, pressed: bool) -> Event {
    Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE }
}

impl Window {
    fn probe(&self) -> &Probe {
        self.harness.state()
    }

    fn frame(&mut self) {
        let start = Instant::now();
        self.harness.step();
        let output = self.harness.output();
        std::hint::black_box(self.harness.ctx.tessellate(output.shapes.clone(), output.pixels_per_point));
        self.frames.push(start.elapsed());
        std::thread::sleep(FRAME.saturating_sub(start.elapsed()));
    }

    fn send(&mut self, event: Event) {
        self.harness.input_mut().events.push(event);
        self.frame();
    }

    fn tap(&mut self, key: Key) {
        let event =
            |pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers: Modifiers::NONE };
        self.harness.input_mut().events.push(event(true));
        self.send(event(false));
    }

    fn press(&mut self, point: Pos2) {
        self.send(Event::PointerMoved(point));
        self.send(button(point, true));
    }

    fn rest(&mut self) {
        for _ in 0..3 {
            self.frame();
            while self.probe().is_busy() {
                self.frame();
            }
        }
    }

    /// From an event until the second pane has drawn a picture newer than `shown`, which it updates.
    fn time_to_picture(&mut self, event: Event, shown: &mut Option<u64>) -> Duration {
        *shown = self.probe().latest_on_screen().max(*shown);
        let start = Instant::now();
        self.send(event);
        while self.probe().latest_on_screen() <= *shown {
            self.frame();
        }
        *shown = self.probe().latest_on_screen();
        start.elapsed()
    }

    /// Each move comes after a different wait, so that some interrupt the full-size work.
    fn slider(&mut self, step: &str, name: &str) {
        self.probe().set_step(step);
        self.rest();
        let is_slider = |node: &egui_kittest::Node| node.accesskit_node().role() == Role::Slider;
        let rect = self.harness.query_all_by_label(name).rfind(is_slider).expect("the step has this slider").rect();
        let at = |index: usize| rect.lerp_inside([0.25 + 0.05 * (index * 5 % 9) as f32, 0.5]);
        self.press(at(0));
        self.rest();
        let mut times = Vec::new();
        let mut shown = None;
        for index in 1..=18 {
            times.push(self.time_to_picture(Event::PointerMoved(at(index)), &mut shown));
            (0..index % 6 * 4).for_each(|_| self.frame());
        }
        report(&format!("{name} of {step} to a new picture"), times);
        self.send(button(at(18), false));
    }

    /// From Esc until the processor has stopped, some frames into its work. `#` stands for a varying number.
    fn escape(&mut self, step: &str) {
        let mut times = Vec::new();
        for wait in [8, 12, 16, 24, 32] {
            self.probe().set_step(&step.replace('#', &wait.to_string()));
            (0..wait).for_each(|_| self.frame());
            let start = Instant::now();
            if self.probe().is_computing() {
                self.tap(Key::Escape);
                while self.probe().is_computing() {
                    self.frame();
                }
                times.push(start.elapsed());
            }
            self.rest();
        }
        report(&format!("Esc during {step:.6}"), times);
    }

    fn strokes(&mut self) {
        self.probe().set_step("cutout rect=0.05,0.01,0.78,0.98");
        self.rest();
        self.tap(Key::K);
        let mut times = Vec::new();
        for index in 0..6 {
            let [from, to] =
                [0.0, 0.04].map(|along| self.probe().point([0.35 + 0.04 * f64::from(index) + along, 0.55]));
            self.press(from);
            self.send(Event::PointerMoved(to));
            self.rest();
            times.push(self.time_to_picture(button(to, false), &mut None));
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

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let photo = std::env::var_os("DIPTYCH_PHOTO").map_or(folder.path().join("large.ppm"), PathBuf::from);
    if photo.starts_with(folder.path()) {
        let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/sample.jpg");
        Command::new(env!("CARGO_BIN_EXE_diptych"))
            .args(["resize", sample, "--scale=10", "-o"])
            .arg(&photo)
            .status()?;
    }
    let builder = Harness::builder().with_size(vec2(1920.0, 1080.0)).with_step_dt(1.0 / 60.0);
    let mut window =
        Window { harness: builder.build_eframe(|creation| Probe::new(creation, photo)), frames: Vec::new() };
    window.rest();
    for (step, name) in [("blur", "Sigma"), ("sobel", "Gain"), ("dog", "Gain"), ("resize scale=0.5", "Scale")] {
        window.slider(step, name);
    }
    window.escape("blur sigma=1#");
    window.escape("cutout rect=0.1#,0.02,0.7,0.97");
    window.strokes();
    report("The window's own work in a frame", window.frames);
    Ok(())
}
