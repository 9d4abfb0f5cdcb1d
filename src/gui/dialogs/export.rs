//! Saving with a choice of contents, format and quality.

use eframe::egui::{Button, Grid, Slider, Ui};

use super::{Dialog, Ending, buttons, modal};
use crate::codec::Format;
use crate::gui::app::App;
use crate::gui::files::{Contents, Purpose};
use crate::gui::theme::GAP;
use crate::gui::widgets::{main_button, note, segmented};
use crate::ops::cutout;

/// A row of a grid, for the one format that has a quality.
pub fn quality_row(ui: &mut Ui, format: Option<Format>, quality: &mut u8) {
    let label = ui.label("JPEG quality");
    ui.spacing_mut().slider_width = 220.0;
    let applies = format.is_none_or(|format| format == Format::Jpeg);
    ui.label_inputs_by(label.id, |ui| ui.add_enabled(applies, Slider::new(quality, 1..=100)));
    ui.end_row();
}

impl App {
    pub(super) fn export_dialog(&mut self, mut contents: Contents) -> Option<Dialog> {
        let has_cutout = self.work.steps().iter().any(|step| *step.operation == cutout::OPERATION);
        let preferences = &mut self.preferences;
        let mut format = Format::from_extension(&preferences.extension).unwrap_or(Format::Png);
        let ending = modal(&self.ctx, "Export", 520.0, |ui| {
            Grid::new("choices").spacing([GAP * 2.0, GAP * 1.5]).show(ui, |ui| {
                ui.label("Contents");
                segmented(ui, |ui| {
                    let all = [
                        (Contents::Result, "The result"),
                        (Contents::Cropped, "Cropped to the object"),
                        (Contents::Mask, "The mask"),
                    ];
                    for (choice, title) in all {
                        if ui
                            .add_enabled(
                                has_cutout || choice == Contents::Result,
                                Button::selectable(contents == choice, title),
                            )
                            .clicked()
                        {
                            contents = choice;
                        }
                    }
                });
                ui.end_row();
                ui.label("Format");
                segmented(ui, |ui| Format::ALL.map(|choice| ui.selectable_value(&mut format, choice, choice.name())));
                ui.end_row();
                quality_row(ui, Some(format), &mut preferences.quality);
            });
            ui.label(note("The file is written at full size. JPEG, PPM and PGM hold no transparency."));
            buttons(ui, |ui| {
                match [main_button(ui, "Choose a file…"), ui.button("Cancel")].map(|button| button.clicked()) {
                    [true, _] => Ending::Chosen(()),
                    [_, true] => Ending::Cancelled,
                    _ => Ending::NotYet,
                }
            })
        });
        preferences.extension = format.extensions()[0].into();
        match ending {
            Ending::NotYet => return Some(Dialog::Export(contents)),
            Ending::Chosen(()) => self.choose(Purpose::Result(contents)),
            Ending::Cancelled => {}
        }
        None
    }
}
