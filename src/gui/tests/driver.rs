//! A window in a temporary folder, and what a person can do to it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use eframe::egui::{
    ColorImage, Event, Key, Modifiers, OutputCommand, PointerButton, Pos2, Role, Vec2, ViewportCommand, ViewportId,
    vec2,
};
use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::{Harness, Node};
use tempfile::TempDir;

use super::screen::Screen;
use crate::cancel::Cancel;
use crate::codec;
use crate::document::Link;
use crate::engine::Runner;
use crate::gui::app::{App, Environment};
use crate::gui::context::{AppContext, Edit, Work};
use crate::gui::files::CopiedFile;
use crate::gui::probe;
use crate::ops::testing::is_on_card;
use crate::ops::{Operation, Step};
use crate::raster::{Channels, Raster};

pub const CTRL: Modifiers = Modifiers::COMMAND;
pub const CTRL_SHIFT: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);
/// The badge's name while there is no card.
pub const SIMULATE: &str = "Run the simulator beside the CPU";
/// Only a test that has already failed waits this long.
const GIVE_UP: Duration = Duration::from_secs(120);

/// 160×120: an orange disc of radius 30 in the middle, on blue with a faint pattern.
pub fn disc() -> Raster {
    let pixel = |index: usize| {
        let (x, y) = ((index % 160) as i32, (index / 160) as i32);
        let grain = ((x * 7 + y * 13) % 9) as u8;
        if (x - 80).pow(2) + (y - 60).pow(2) < 900 { [230, 140 + grain, 30] } else { [30, 60 + grain, 150 + grain] }
    };
    Raster::from_samples::<u8>(160, 120, Channels::Rgb, &(0..160 * 120).flat_map(pixel).collect::<Vec<_>>())
}

pub fn write(path: &Path, raster: Raster) -> PathBuf {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    codec::save(path, &raster.into(), &codec::SaveOptions::default()).unwrap();
    path.into()
}

pub fn read(path: &Path) -> Arc<Raster> {
    codec::load(path).unwrap().picture.raster
}

pub fn fresh_run(source: &Arc<Raster>, steps: &[Step]) -> Arc<Raster> {
    Runner::cpu().run(source, steps, &Cancel::default()).unwrap().raster
}

/// Runs the command line in this process, and expects success.
pub fn command_line(words: &[&dyn AsRef<std::ffi::OsStr>]) {
    let program: &dyn AsRef<std::ffi::OsStr> = &"diptych";
    crate::cli::run_words([program].iter().chain(words).map(|word| word.as_ref())).unwrap();
}

pub struct Setup {
    pub size: Vec2,
    pub scale: f32,
    /// Whether the second pane is the simulator's, or with `DIPTYCH_TEST_CARD` set, the card's.
    pub gpu: bool,
    /// Whether the window may use the downloaded model.
    pub model: bool,
    pub copied_file: Option<CopiedFile>,
}

impl Default for Setup {
    fn default() -> Self {
        Self { size: vec2(1280.0, 720.0), scale: 1.0, gpu: false, model: false, copied_file: None }
    }
}

pub struct Window {
    pub harness: Harness<'static, App>,
    pub screen: Screen,
    /// Everything that the window has asked of the system.
    pub commands: Vec<ViewportCommand>,
    pub clipboard: Vec<OutputCommand>,
    pub folder: Arc<TempDir>,
}

impl Window {
    /// On `disc.png`.
    pub fn new() -> Self {
        Self::showing(disc(), Setup::default())
    }

    pub fn showing(raster: Raster, setup: Setup) -> Self {
        let folder = Arc::new(tempfile::tempdir().unwrap());
        let path = write(&folder.path().join("disc.png"), raster);
        Self::start(folder, Some(path), setup)
    }

    pub fn start(folder: Arc<TempDir>, path: Option<PathBuf>, setup: Setup) -> Self {
        let Setup { size, scale, gpu, model, copied_file } = setup;
        let model_folder = (!model).then(|| folder.path().join("model"));
        let recovery_folder = Some(folder.path().join(".recovery"));
        let environment = Environment {
            recovery_folder,
            look_for_gpu: gpu && is_on_card(),
            model_folder,
            copied_file,
            ..Environment::default()
        };
        let screen = Screen::default();
        let builder = Harness::builder().with_size(size).with_pixels_per_point(scale).with_step_dt(1.0 / 60.0);
        let harness = builder.renderer(screen.clone()).build_eframe(|creation| App::new(creation, environment, path));
        let mut window = Self { harness, screen, commands: Vec::new(), clipboard: Vec::new(), folder };
        window.settle();
        if gpu && !is_on_card() {
            window.click(SIMULATE);
        }
        window
    }

    pub fn app(&self) -> &App {
        self.harness.state()
    }

    pub fn cx(&self) -> &AppContext {
        &self.app().cx
    }

    pub fn work(&self) -> &Work {
        &self.cx().work
    }

    /// For an operation that the window does not list. It takes effect in the next frame.
    pub fn add(&mut self, operation: &'static Operation) {
        self.cx().send(Edit::Add(Link::new(operation)));
    }

    pub fn has_closed(&self) -> bool {
        self.commands.contains(&ViewportCommand::Close)
    }

    /// Ends the program as the system does, whether or not the window has agreed to close.
    pub fn exit(mut self) {
        eframe::App::on_exit(self.harness.state_mut(), None);
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn frame(&mut self) {
        self.harness.step();
        let output = self.harness.output();
        self.clipboard.extend(output.platform_output.commands.iter().cloned());
        self.commands.extend(output.viewport_output[&ViewportId::ROOT].commands.iter().cloned());
    }

    pub fn send(&mut self, event: Event) {
        self.harness.input_mut().events.push(event);
        self.frame();
    }

    pub fn until(&mut self, is_done: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !is_done(self) {
            assert!(start.elapsed() < GIVE_UP, "gave up waiting: {:?}", self.labels());
            std::thread::sleep(Duration::from_millis(1));
            self.frame();
        }
    }

    /// Runs until all background work has reached the screen.
    pub fn settle(&mut self) {
        for _ in 0..3 {
            self.frame();
            self.until(|window| !probe::is_busy(window.app()));
        }
    }

    pub fn screenshot(&self) -> ColorImage {
        let (ctx, output) = (&self.harness.ctx, self.harness.output());
        self.screen.paint(
            &ctx.tessellate(output.shapes.clone(), output.pixels_per_point),
            ctx.content_rect(),
            output.pixels_per_point,
        )
    }

    /// The screen's colour at a place on a view's picture.
    pub fn colour_at(&self, view: usize, position: [f64; 2]) -> [u8; 3] {
        let point = self.point(view, position) * self.harness.ctx.pixels_per_point();
        let [red, green, blue, _] = self.screenshot()[(point.x as usize, point.y as usize)].to_array();
        [red, green, blue]
    }

    /// The control of this name. Of several, the one on top.
    pub fn control<'a>(&'a self, name: &'a str) -> Node<'a> {
        let mut found =
            self.harness.query_all_by_label(name).filter(|node| node.accesskit_node().role() != Role::Label);
        found.next_back().unwrap_or_else(|| panic!("no control \"{name}\" in {:?}", self.labels()))
    }

    fn labels(&self) -> Vec<String> {
        let nodes = self.harness.query_all_by(|_| true).map(|node| node.accesskit_node());
        nodes.filter_map(|node| node.label().or(node.value())).collect()
    }

    pub fn hover(&mut self, point: Pos2) {
        self.send(Event::PointerMoved(point));
        self.settle();
    }

    /// The first text that contains these words.
    pub fn text(&self, words: &str) -> Option<String> {
        let node = self.harness.query_all_by_label_contains(words).next()?.accesskit_node();
        node.label().or(node.value())
    }

    #[track_caller]
    pub fn expect(&self, words: &str) {
        assert!(self.text(words).is_some(), "no \"{words}\" in {:?}", self.labels());
    }

    /// "Add Blur" and its like open their list first.
    pub fn click(&mut self, name: &str) {
        if name.starts_with("Add ") && self.harness.query_by_label(name).is_none() {
            self.click("Add a step…");
        }
        self.reveal(name);
        let point = self.control(name).rect().center();
        self.drag(&[point]);
    }

    /// Scrolls until the control is in view.
    fn reveal(&mut self, name: &str) {
        self.control(name).scroll_to_me();
        self.settle();
    }

    pub fn open(&mut self, name: &str) -> PathBuf {
        self.keys(CTRL, Key::O);
        self.choose(name)
    }

    pub fn menu(&mut self, names: &[&str]) {
        names.iter().for_each(|name| self.click(name));
    }

    pub fn button(&mut self, pos: Pos2, pressed: bool) {
        self.send(Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE });
    }

    /// Presses at the first point and moves through the others.
    pub fn hold(&mut self, points: &[Pos2]) {
        self.send(Event::PointerMoved(points[0]));
        self.button(points[0], true);
        points[1..].iter().for_each(|point| self.send(Event::PointerMoved(*point)));
    }

    pub fn drag(&mut self, points: &[Pos2]) {
        self.hold(points);
        self.button(points[points.len() - 1], false);
        self.settle();
    }

    /// On the screen, for a place given in fractions of a view's picture.
    pub fn point(&self, view: usize, position: [f64; 2]) -> Pos2 {
        probe::point(self.app(), view, position)
    }

    pub fn drag_on(&mut self, view: usize, positions: &[[f64; 2]]) {
        self.drag(&positions.iter().map(|position| self.point(view, *position)).collect::<Vec<_>>());
    }

    /// Drags a slider through these fractions of its length.
    pub fn slide(&mut self, name: &str, fractions: &[f32]) {
        let rect = self.control(name).rect();
        self.drag(&fractions.iter().map(|fraction| rect.lerp_inside([*fraction, 0.5])).collect::<Vec<_>>());
    }

    pub fn hold_key(&mut self, key: Key, pressed: bool) {
        self.send(Event::Key { key, physical_key: None, pressed, repeat: false, modifiers: Modifiers::NONE });
    }

    /// Without waiting for what it starts.
    pub fn tap(&mut self, modifiers: Modifiers, key: Key) {
        let events =
            [true, false].map(|pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers });
        self.harness.input_mut().events.extend(events);
        self.frame();
    }

    pub fn keys(&mut self, modifiers: Modifiers, key: Key) {
        self.tap(modifiers, key);
        self.settle();
    }

    pub fn key(&mut self, key: Key) {
        self.keys(Modifiers::NONE, key);
    }

    /// Replaces a field's text, and presses Enter.
    pub fn enter(&mut self, name: &str, text: &str) {
        self.control(name).focus();
        self.settle();
        self.keys(CTRL, Key::A);
        self.send(Event::Text(text.into()));
        self.key(Key::Enter);
    }

    /// Answers the file dialog with a name in the temporary folder.
    pub fn choose(&mut self, name: &str) -> PathBuf {
        let path = self.path(name);
        self.enter("File name", path.to_str().unwrap());
        path
    }

    pub fn cut_out_the_disc(&mut self) {
        self.drag_on(0, &[[0.25, 0.125], [0.5, 0.5], [0.75, 0.875]]);
    }

    pub fn original(&self) -> Arc<Raster> {
        self.work().picture().unwrap().image.raster().clone()
    }

    pub fn result(&self) -> Arc<Raster> {
        self.cx().compute.processors.result().expect("a result").raster().clone()
    }

    #[track_caller]
    pub fn expect_result_of(&self, steps: &[&str]) {
        let steps: Vec<_> = steps.iter().map(|words| Step::from_words(words).unwrap()).collect();
        assert_eq!(self.work().steps(), steps);
        assert_eq!(self.result(), fresh_run(&self.original(), &steps));
    }
}
