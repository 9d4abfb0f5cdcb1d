//! How files are written: their metadata, and their quality or a size to stay under. Export and Batch share it.

use eframe::egui::{DragValue, Slider, Ui, vec2};

use crate::codec::{FileSize, Format, MetadataPolicy};
use crate::gui::context::{AppContext, Encoding};
use crate::gui::theme::ROW;
use crate::gui::widgets::{choice_row, from_right, remainder};

/// A common limit for uploads.
const USUAL_LIMIT: FileSize = FileSize(300_000);

/// `format` is `None` where each file keeps its own.
pub fn encoding_controls(ui: &mut Ui, cx: &AppContext, format: Option<Format>, encoding: &mut Encoding) {
    let kept =
        [(MetadataPolicy::Keep, "All but the place"), (MetadataPolicy::All, "All"), (MetadataPolicy::None, "None")];
    choice_row(ui, "Metadata", &mut encoding.metadata, &kept);
    size_limit(ui, &mut encoding.max_size);
    if format.is_none_or(Format::has_quality) && encoding.max_size.is_none() {
        quality(ui, format, &mut encoding.quality, cx.preferences.quality);
    }
}

fn quality(ui: &mut Ui, format: Option<Format>, chosen: &mut Option<u8>, usual: u8) {
    let mut is_unset = chosen.is_none();
    match format {
        Some(Format::Jpeg) => is_unset = false,
        Some(_) => _ = ui.checkbox(&mut is_unset, "Lossless"),
        None => _ = ui.checkbox(&mut is_unset, "Usual quality, and lossless WebP"),
    }
    if is_unset {
        return *chosen = None;
    }
    let quality = chosen.get_or_insert(usual);
    from_right(ui, |ui| {
        let field = DragValue::new(quality).range(1..=100).update_while_editing(false);
        ui.add(field.min_size(vec2(72.0, ROW - 2.0))).accessible_name("Quality value");
        remainder(ui, |ui| ui.label("Quality"));
    });
    ui.spacing_mut().slider_width = ui.available_width();
    ui.spacing_mut().interact_size.y = 16.0;
    ui.add(Slider::new(quality, 1..=100).show_value(false)).accessible_name("Quality");
}

fn size_limit(ui: &mut Ui, max_size: &mut Option<FileSize>) {
    from_right(ui, |ui| {
        let mut kilobytes = max_size.unwrap_or(USUAL_LIMIT).0 / 1000;
        let field =
            DragValue::new(&mut kilobytes).range(1..=1_000_000).speed(2).suffix(" kB").update_while_editing(false);
        let was_typed = ui.add(field.min_size(vec2(72.0, ROW - 2.0))).accessible_name("Largest size").changed();
        let mut is_limited = max_size.is_some() || was_typed;
        remainder(ui, |ui| {
            ui.checkbox(&mut is_limited, "Stay under").on_hover_text("Takes the best quality that fits")
        });
        *max_size = is_limited.then_some(FileSize(kilobytes * 1000));
    });
}
