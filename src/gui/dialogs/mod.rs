//! The dialogs, of which one shows at a time. Errors are toasts, never dialogs.

mod batch;
mod batch_results;
mod browser;
mod chooser;
mod dump;
mod help;
mod model;
mod purpose;
mod questions;
mod sweep;

use std::path::PathBuf;

use eframe::egui::{Context, Frame, Id, Modal, Ui, vec2};

use self::chooser::ChooserMemory;
pub use self::purpose::Purpose;
use super::context::{AppContext, DocumentId};
use super::files::{AbandonedWork, Intent, Project};
use super::theme::{GAP, VEIL};
use super::widgets::from_right;

pub enum DialogRequest {
    Choose(Purpose),
    /// This document's work is in the way of the intent.
    Unsaved(DocumentId, Intent),
    /// Something else has changed this document's project file.
    Conflict {
        document: DocumentId,
        path: PathBuf,
        then: Option<Intent>,
    },
    ImageMissing(Box<Project>),
    Recover(AbandonedWork),
    Batch,
    /// Keeps a batch's settings and results for when it is opened again.
    PutAway(Box<batch::BatchDialog>),
    Sweep,
    Dump {
        pane: usize,
        path: PathBuf,
    },
    Model,
    Help,
}

trait Dialog {
    /// Draws it, and gives it back unless it has closed.
    fn show(self: Box<Self>, cx: &AppContext, memory: &mut ChooserMemory) -> Option<Box<dyn Dialog>>;

    /// Whether it only waits for an answer, so that nothing is lost by closing it.
    fn is_question(&self) -> bool {
        false
    }
}

pub struct Dialogs {
    /// The last one shows, and hides those that it was opened from.
    open: Vec<Box<dyn Dialog>>,
    memory: ChooserMemory,
    last_batch: Option<Box<batch::BatchDialog>>,
}

impl Dialogs {
    pub fn new(system_dialogs: bool) -> Self {
        Self { open: Vec::new(), memory: ChooserMemory { system_dialogs, folder: None }, last_batch: None }
    }

    pub fn is_open(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn open(&mut self, request: DialogRequest, cx: &AppContext) {
        self.open.push(match request {
            DialogRequest::Choose(purpose) => Box::new(purpose::ChooseDialog::new(purpose, cx, &self.memory)),
            DialogRequest::Unsaved(document, intent) => Box::new(questions::Unsaved { document, intent }),
            DialogRequest::Conflict { document, path, then } => Box::new(questions::Conflict { document, path, then }),
            DialogRequest::ImageMissing(project) => Box::new(questions::ImageMissing { project, chooser: None }),
            DialogRequest::Recover(work) => Box::new(questions::Recover(work)),
            DialogRequest::Batch => batch::BatchDialog::open(self.last_batch.take(), cx),
            DialogRequest::PutAway(batch) => return self.last_batch = Some(batch),
            DialogRequest::Sweep => Box::new(sweep::SweepDialog::start(cx)),
            DialogRequest::Dump { pane, path } => Box::new(dump::DumpDialog::new(pane, path, cx)),
            DialogRequest::Model => Box::new(model::ModelDialog::default()),
            DialogRequest::Help => Box::new(help::Help),
        });
    }

    /// Makes way for the question about quitting.
    pub fn close_questions(&mut self) {
        self.open.retain(|dialog| !dialog.is_question());
    }

    pub fn show(&mut self, cx: &AppContext) {
        let Some(dialog) = self.open.pop() else { return };
        match dialog.show(cx, &mut self.memory) {
            Some(still_open) => self.open.push(still_open),
            None => cx.egui.request_repaint(),
        }
    }
}

enum Ending<T> {
    NotYet,
    Cancelled,
    Chosen(T),
}

/// Esc cancels it. A click beside it does not, for that happens by accident.
fn modal<T>(ctx: &Context, title: &str, width: f32, contents: impl FnOnce(&mut Ui) -> Ending<T>) -> Ending<T> {
    let frame = Frame::window(&ctx.global_style()).inner_margin(GAP * 2.5);
    let shown = Modal::new(Id::unique(title)).frame(frame).backdrop_color(VEIL.gamma_multiply(0.8)).show(ctx, |ui| {
        ui.set_width(width.min(ui.content_rect().width() - 80.0));
        ui.spacing_mut().item_spacing.y = GAP;
        ui.heading(title);
        contents(ui)
    });
    let is_escaped = !shown.backdrop_response.clicked() && shown.should_close();
    if is_escaped { Ending::Cancelled } else { shown.inner }
}

/// A dialog's last row, filled from the right.
fn buttons<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.add_space(GAP / 2.0);
    from_right(ui, |ui| {
        ui.spacing_mut().button_padding = vec2(GAP * 1.75, GAP * 0.75);
        contents(ui)
    })
}
