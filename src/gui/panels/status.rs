//! The line at the bottom: the values under the pointer, and the work in progress.

use std::time::Duration;

use eframe::egui::{Button, ProgressBar, RichText, Ui};

use crate::gui::commands::Command;
use crate::gui::context::{AppContext, PaneImage, Tool};
use crate::gui::files::{Activity, FileRequest};
use crate::gui::theme::palette;
use crate::gui::widgets::{command_button, command_widget, from_right, note, one_line, remainder};
use crate::gui::{text, tools};
use crate::param::Brush;
use crate::preview::pixel;

/// Work shorter than this would only make the bar flicker.
const WORTH_A_BAR: Duration = Duration::from_millis(250);

pub fn status_line(ui: &mut Ui, cx: &AppContext, pointed: Option<[f64; 2]>, activity: Option<Activity>) {
    from_right(ui, |ui| {
        let slowest =
            cx.compute.processors.lanes().filter_map(|lane| lane.progress()).min_by(|a, b| a.1.total_cmp(&b.1));
        if activity == Some(Activity::Saving) {
            if ui.add(Button::selectable(false, "Stop")).accessible_name("Stop saving").clicked() {
                cx.send(FileRequest::StopSaving);
            }
            ui.label(note("Saving…"));
        } else if let Some((_, progress)) = slowest.filter(|(since, _)| since.elapsed() > WORTH_A_BAR) {
            command_button(ui, cx, Command::Stop, "Stop");
            ui.add(ProgressBar::new(progress).desired_width(140.0).desired_height(6.0)).accessible_name("Progress");
        } else if cx.compute.kernel.as_ref().is_some_and(|kernel| kernel.is_working()) {
            command_button(ui, cx, Command::Stop, "Stop");
            ui.label(note("Running your kernel…"));
        } else if let Some(activity) = activity {
            ui.label(note(if activity == Activity::Opening { "Opening…" } else { "Copying…" }));
        } else {
            command_widget(ui, cx, Command::Help, |ui, _| ui.add(Button::selectable(false, note("Keys  ?"))));
        }
        remainder(ui, |ui| match pointed.and_then(|position| readout(cx, position)) {
            Some(values) => one_line(ui, RichText::new(values).monospace().color(palette(ui).text)),
            None => one_line(ui, note(advice(cx))),
        });
    });
}

/// The coordinates, both sides' values, and the signed values behind the result.
fn readout(cx: &AppContext, position: [f64; 2]) -> Option<String> {
    let sides = &cx.panes.as_ref()?.images;
    let mut last_place = None;
    let describe = |side: &PaneImage| {
        let raster = side.image.as_ref().filter(|_| side.is_final)?.raster();
        let place @ [x, y] = pixel(raster, position)?;
        let shape = raster.shape();
        let digits = if shape.depth.is_float() { 11 } else { shape.depth.white().to_string().len() };
        let levels: String =
            (0..shape.channels.count()).map(|i| format!(" {:>digits$}", text::sample(raster.value(x, y, i)))).collect();
        let coordinates =
            if last_place.replace(place) == Some(place) { String::new() } else { format!("x {x:<5}y {y:<6}") };
        Some(format!("{coordinates}{}{levels}", side.title))
    };
    let mut parts: Vec<_> = sides.iter().filter_map(describe).collect();
    if let Some(result) = cx.compute.processors.cpu.result()
        && let (Some(probe), Some(place)) = (&result.probe, pixel(result.image.raster(), position))
    {
        parts.extend(probe.at(place).into_iter().map(|(name, value)| match value.abs() {
            0.0 | 0.1.. => format!("{name} {value:+.2}"),
            _ => format!("{name} {value:+.2e}"),
        }));
    }
    (!parts.is_empty()).then(|| parts.join("    "))
}

fn advice(cx: &AppContext) -> &'static str {
    match cx.tool() {
        Tool::Pan if tools::traces(cx) => {
            "Click a pixel to see where it came from. Drag to move the view. The wheel zooms."
        }
        Tool::Pan => "Drag to move the view. The wheel zooms.",
        Tool::Eyedropper(_) => "Click a picture to take its colour. Esc gives up.",
        Tool::Straighten => "Drag along something that should be level or upright. Esc gives up.",
        Tool::Line => "Drag a line across the picture to see its profile.",
        Tool::Rectangle if tools::cutout::picks(cx) => {
            "Click objects to take or leave them, or drag a rectangle. U shows the result on white, black or green."
        }
        Tool::Rectangle => {
            "Drag a rectangle, or move it by its inside and its handles. Space and a drag move the view."
        }
        Tool::Brush(Brush::Keep) => "Paint on what belongs to the object. [ and ] change the size.",
        Tool::Brush(Brush::Remove) => "Paint on what belongs to the background. [ and ] change the size.",
        Tool::Brush(Brush::Hair) => "Paint over hair or fur to get its soft edge. [ and ] change the size.",
        Tool::Brush(Brush::Erase) => "Paint over strokes to take them back. [ and ] change the size.",
    }
}
