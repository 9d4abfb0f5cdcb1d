//! The choices for an export. It takes the steps' place, so that the panes can show the file that it would write.

use eframe::egui::{Button, Frame, Label, RichText, ScrollArea, Ui, vec2};

use super::encoding::encoding_controls;
use crate::codec::Format;
use crate::error::Error;
use crate::gui::commands::Command;
use crate::gui::context::{AppContext, Encoding, Export, ExportSettings};
use crate::gui::messages::Message;
use crate::gui::text;
use crate::gui::theme::{GAP, PADDING, bold, palette};
use crate::gui::tools::cutout::{self, Contents};
use crate::gui::widgets::{choice_row, from_right, main_button, note, section_title};

/// What an export starts with.
pub fn usual_export(cx: &AppContext) -> ExportSettings {
    let usual = Format::from_extension(&cx.preferences.extension).unwrap_or(Format::Png);
    let format = if cx.view.limit.is_some() { Format::Jpeg } else { usual };
    let encoding = Encoding { quality: Some(cx.preferences.quality), max_size: cx.view.limit, ..Encoding::default() };
    ExportSettings { contents: Contents::Result, format, encoding }
}

pub fn export_panel(ui: &mut Ui, cx: &AppContext, export: &Export) {
    let mut settings = export.settings;
    ScrollArea::vertical().id_salt("export").auto_shrink(false).show(ui, |ui| {
        Frame::new().inner_margin(PADDING).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = GAP;
            section_title(ui, "Export");
            if cutout::is_among(&cx.work.steps()) {
                let all = [
                    (Contents::Result, "The result"),
                    (Contents::Cropped, "Cropped to the object"),
                    (Contents::Mask, "The mask"),
                ];
                choice_row(ui, "Contents", &mut settings.contents, &all);
            }
            choice_row(ui, "Format", &mut settings.format, &Format::ALL.map(|format| (format, format.name())));
            encoding_controls(ui, cx, Some(settings.format), &mut settings.encoding);
            ui.separator();
            outcome(ui, export);
            from_right(ui, |ui| {
                ui.spacing_mut().button_padding = vec2(GAP * 1.75, GAP * 0.75);
                let can_save = !matches!(export.outcome(), Some(Err(_)));
                if ui.add_enabled_ui(can_save, |ui| main_button(ui, "Choose a file…")).inner.clicked() {
                    cx.send(Command::Save);
                }
                if ui.add(Button::new("Cancel")).clicked() {
                    cx.send(Message::Export(None));
                }
            });
        });
    });
    if settings != export.settings {
        cx.send(Message::Export(Some(settings)));
    }
}

/// The file's size, and what the format costs.
fn outcome(ui: &mut Ui, export: &Export) {
    if let Some(Err(error)) = export.outcome() {
        let words = if let Error::Save { cause, .. } = error { text::sentence(cause) } else { text::sentence(error) };
        ui.add(Label::new(RichText::new(words).color(palette(ui).warning)).wrap());
        return;
    }
    let size =
        RichText::new(export.latest().map_or("…".into(), |file| text::file_size(file.bytes as u64))).font(bold(20.0));
    ui.label(if export.outcome().is_some() { size } else { size.weak() });
    for notice in export.latest().iter().flat_map(|file| &file.notices) {
        ui.add(Label::new(note(text::sentence(notice))).wrap());
    }
}
