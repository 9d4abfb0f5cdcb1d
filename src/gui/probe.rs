//! What the tests and `benches/window.rs` need to see of a window that has no display.

use std::path::PathBuf;

use eframe::egui::{self, Pos2};

use super::app::{App, Environment};
use super::context::Edit;
use crate::document::{Chain, Link};
use crate::ops::Step;

/// Whether any background work has yet to reach the screen.
pub(super) fn is_busy(App { cx, viewer, steps, inspector, files, .. }: &App) -> bool {
    let processors = &cx.compute.processors;
    processors.is_working()
        || processors.is_starting()
        || cx.compute.picking.is_busy()
        || cx
            .compute
            .kernel
            .as_ref()
            .is_some_and(|kernel| kernel.is_working() || kernel.inquiry.is_busy() || kernel.is_installing())
        || cx.export.as_ref().map_or(steps.is_busy(), |export| export.is_busy())
        || (cx.panes.is_some() && (viewer.canvas.is_busy() || cx.comparison.is_busy()))
        || (cx.preferences.inspector && inspector.histogram.counted.is_running())
        || files.is_busy(cx)
}

/// On the screen, for a place given in fractions of a view's picture.
pub(super) fn point(app: &App, view: usize, position: [f64; 2]) -> Pos2 {
    let layout = &app.viewer.layout;
    layout.placement(&layout.views[view], &app.cx).on_screen(position)
}

/// A window on the CPU that keeps no files of its own.
pub struct Probe(App);

impl Probe {
    pub fn new(creation: &eframe::CreationContext, picture: PathBuf) -> Self {
        Self(App::new(creation, Environment::default(), Some(picture)))
    }

    pub fn is_busy(&self) -> bool {
        is_busy(&self.0)
    }

    pub fn is_computing(&self) -> bool {
        self.0.cx.compute.processors.is_working()
    }

    /// Where a place on the first pane's picture is on the screen.
    pub fn point(&self, position: [f64; 2]) -> Pos2 {
        point(&self.0, 0, position)
    }

    /// The id of the second pane's picture, once that is drawn and is not an overtaken result. Ids only grow.
    pub fn latest_on_screen(&self) -> Option<u64> {
        let lane = &self.0.cx.compute.processors.cpu;
        let latest = lane.shown.as_ref().filter(|latest| latest.is_draft() || lane.result().is_some());
        self.0.viewer.canvas.sides[1].on_screen().filter(|id| latest.is_some_and(|latest| latest.id == *id))
    }

    /// Makes the chain one step, given in words such as `blur sigma=2`.
    pub fn set_step(&self, words: &str) {
        let links = self.0.cx.check(Step::from_words(words)).map(|step| Link { step, enabled: true });
        self.0.cx.send(Edit::ReplaceChain(Chain { links: links.into_iter().collect() }));
    }
}

impl eframe::App for Probe {
    fn logic(&mut self, ctx: &egui::Context, frame: &mut eframe::Frame) {
        self.0.logic(ctx, frame);
    }

    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        self.0.ui(ui, frame);
    }
}
