//! The choices for an export. It takes the steps' place, so that the panes can show the file that it would write.

use eframe::egui::{Button, DragValue, Frame, Label, RichText, ScrollArea, Slider, Ui, vec2};

use crate::codec::{FileSize, Format, MetadataPolicy};
use crate::error::Error;
use crate::gui::context::{AppContext, Export, ExportSettings, PreferenceChange};
use crate::gui::dialogs::Purpose;
use crate::gui::messages::Message;
use crate::gui::text;
use crate::gui::theme::{GAP, PADDING, ROW, bold, palette};
use crate::gui::tools::cutout::{self, Contents};
use crate::gui::widgets::{dropdown, from_right, main_button, note, remainder, section_title};

/// A common limit for uploads.
const USUAL_LIMIT: FileSize = FileSize(300_000);

/// What an export starts with.
pub fn usual_export(cx: &AppContext) -> ExportSettings {
    let format = Format::from_extension(&cx.preferences.extension).unwrap_or(Format::Png);
    let quality = Some(cx.preferences.quality);
    ExportSettings { contents: Contents::Result, format, quality, max_size: None, metadata: MetadataPolicy::default() }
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
                choice(ui, "Contents", &mut settings.contents, &all);
            }
            choice(ui, "Format", &mut settings.format, &Format::ALL.map(|format| (format, format.name())));
            let kept = [
                (MetadataPolicy::Keep, "All but the place"),
                (MetadataPolicy::All, "All"),
                (MetadataPolicy::None, "None"),
            ];
            choice(ui, "Metadata", &mut settings.metadata, &kept);
            if settings.format.has_quality() {
                quality(ui, &mut settings, cx.preferences.quality);
            }
            size_limit(ui, &mut settings);
            ui.separator();
            outcome(ui, export);
            from_right(ui, |ui| {
                ui.spacing_mut().button_padding = vec2(GAP * 1.75, GAP * 0.75);
                let can_save = !matches!(export.outcome(), Some(Err(_)));
                if ui.add_enabled_ui(can_save, |ui| main_button(ui, "Choose a file…")).inner.clicked() {
                    settings.quality.into_iter().for_each(|quality| cx.send(PreferenceChange::Quality(quality)));
                    cx.send(Purpose::Export(settings));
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

fn choice<T: Copy + PartialEq>(ui: &mut Ui, name: &str, value: &mut T, all: &[(T, &str)]) {
    from_right(ui, |ui| {
        let title = all.iter().find(|(choice, _)| choice == value).map_or("", |(_, title)| title);
        let list = dropdown(name).width(180.0).height(360.0).selected_text(title).show_ui(ui, |ui| {
            all.iter().for_each(|(choice, title)| _ = ui.selectable_value(value, *choice, *title));
        });
        list.response.accessible_name(name);
        remainder(ui, |ui| ui.label(name));
    });
}

fn quality(ui: &mut Ui, settings: &mut ExportSettings, usual: u8) {
    let is_limited = settings.max_size.is_some();
    ui.add_enabled_ui(!is_limited, |ui| {
        let mut is_lossless = settings.quality.is_none() && settings.format != Format::Jpeg;
        if settings.format != Format::Jpeg {
            ui.checkbox(&mut is_lossless, "Lossless");
        }
        let mut quality = settings.quality.unwrap_or(usual);
        ui.add_enabled_ui(!is_lossless, |ui| {
            from_right(ui, |ui| {
                let field = DragValue::new(&mut quality).range(1..=100).update_while_editing(false);
                ui.add(field.min_size(vec2(72.0, ROW - 2.0))).accessible_name("Quality value");
                remainder(ui, |ui| ui.label("Quality"));
            });
            ui.spacing_mut().slider_width = ui.available_width();
            ui.spacing_mut().interact_size.y = 16.0;
            ui.add(Slider::new(&mut quality, 1..=100).show_value(false)).accessible_name("Quality");
        });
        settings.quality = (!is_lossless).then_some(quality);
    });
}

fn size_limit(ui: &mut Ui, settings: &mut ExportSettings) {
    from_right(ui, |ui| {
        let mut kilobytes = settings.max_size.unwrap_or(USUAL_LIMIT).0 / 1000;
        let field =
            DragValue::new(&mut kilobytes).range(1..=1_000_000).speed(2).suffix(" kB").update_while_editing(false);
        let mut is_limited = settings.max_size.is_some()
            | ui.add(field.min_size(vec2(72.0, ROW - 2.0))).accessible_name("Largest size").changed();
        remainder(ui, |ui| {
            ui.checkbox(&mut is_limited, "Stay under").on_hover_text("Takes the best quality that fits")
        });
        settings.max_size = is_limited.then_some(FileSize(kilobytes * 1000));
    });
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
