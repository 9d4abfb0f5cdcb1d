//! The dialogs, of which one is open at a time. Errors are toasts, never dialogs.

mod batch;
mod dump;
mod export;
mod help;
mod model;
mod questions;
mod sweep;

use eframe::egui::{Context, Frame, Id, Modal, Ui, vec2};

pub use self::batch::BatchDialog;
pub use self::dump::DumpDialog;
pub use self::model::ModelDialog;
pub use self::sweep::SweepDialog;
use super::app::App;
use super::files::{Contents, Intent, Orphan, Project};
use super::theme::{GAP, VEIL};
use super::widgets::from_right;

pub enum Dialog {
    Unsaved(Intent),
    ImageMissing(Project),
    Recover(Orphan),
    Export(Contents),
    Batch(BatchDialog),
    Sweep(SweepDialog),
    Dump(DumpDialog),
    Model(ModelDialog),
    Help,
}

pub enum Ending<T> {
    NotYet,
    Cancelled,
    Chosen(T),
}

/// Esc cancels it. A click beside it does not, for that happens by accident.
pub fn modal<T>(ctx: &Context, title: &str, width: f32, contents: impl FnOnce(&mut Ui) -> Ending<T>) -> Ending<T> {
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
pub fn buttons<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.add_space(GAP / 2.0);
    from_right(ui, |ui| {
        ui.spacing_mut().button_padding = vec2(GAP * 1.75, GAP * 0.75);
        contents(ui)
    })
}

pub fn waiting_for_system<T>(ctx: &Context, title: &str) -> Ending<T> {
    modal(ctx, title, 320.0, |ui| {
        ui.weak("Choose in the system's file dialog.");
        if buttons(ui, |ui| ui.button("Cancel").clicked()) { Ending::Cancelled } else { Ending::NotYet }
    })
}

impl App {
    /// A file chooser hides the dialog that it was opened from.
    pub fn show_dialog(&mut self) {
        if self.files.chooser.is_some() {
            return self.show_chooser();
        }
        let Some(dialog) = self.dialog.take() else { return };
        let still_open = match dialog {
            Dialog::Unsaved(intent) => self.ask_about_unsaved(intent),
            Dialog::ImageMissing(project) => self.ask_for_image(project),
            Dialog::Recover(orphan) => self.offer_recovery(orphan),
            Dialog::Export(contents) => self.export_dialog(contents),
            Dialog::Batch(batch) => self.batch_dialog(batch),
            Dialog::Sweep(sweep) => self.sweep_dialog(sweep),
            Dialog::Dump(dump) => self.dump_dialog(dump),
            Dialog::Model(model) => self.model_dialog(model),
            Dialog::Help => help::show(&self.ctx),
        };
        match still_open {
            Some(dialog) => self.dialog = Some(dialog),
            None => self.ctx.request_repaint(),
        }
    }
}
