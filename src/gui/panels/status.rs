//! The line at the bottom: the values under the pointer, and the work in progress.

use std::time::Duration;

use eframe::egui::{Button, ProgressBar, RichText, Ui};

use crate::gui::app::App;
use crate::gui::commands::Command;
use crate::gui::stage::{Side, Tool};
use crate::gui::theme::palette;
use crate::gui::widgets::{from_right, note, one_line, remainder};
use crate::param::Brush;
use crate::preview::pixel;

/// Work shorter than this would only make the bar flicker.
const WORTH_A_BAR: Duration = Duration::from_millis(250);

impl App {
    pub fn status_line(&mut self, ui: &mut Ui) {
        from_right(ui, |ui| {
            let slowest = self.processors.lanes().filter_map(|lane| lane.progress()).min_by(|a, b| a.1.total_cmp(&b.1));
            if let Some((_, progress)) = slowest.filter(|(since, _)| since.elapsed() > WORTH_A_BAR) {
                self.command_button(ui, Command::Stop, "Stop");
                ui.add(ProgressBar::new(progress).desired_width(140.0).desired_height(6.0)).accessible_name("Progress");
            } else if let Some(activity) = self.files.activity() {
                ui.label(note(activity));
            } else {
                self.bind(ui, Command::Help, |ui, _| ui.add(Button::selectable(false, note("Keys  ?"))));
            }
            remainder(ui, |ui| match self.readout() {
                Some(values) => one_line(ui, RichText::new(values).monospace().color(palette(ui).text)),
                None => one_line(ui, note(self.advice())),
            });
        });
    }

    /// The coordinates, both sides' values, and the signed values behind the result.
    fn readout(&self) -> Option<String> {
        let (position, sides) = (self.stage.pointed?, self.stage.showing.as_ref()?);
        let mut last_place = None;
        let describe = |side: &Side| {
            let raster = side.exhibit.as_ref().filter(|_| side.is_final)?.raster();
            let (place @ [x, y], shape) = (pixel(raster, position)?, raster.shape());
            let digits = shape.depth.white().to_string().len();
            let levels: String =
                (0..shape.channels.count()).map(|i| format!(" {:digits$}", raster.value(x, y, i))).collect();
            let coordinates =
                if last_place.replace(place) == Some(place) { String::new() } else { format!("x {x:<5}y {y:<6}") };
            Some(format!("{coordinates}{}{levels}", side.origin.title()))
        };
        let mut parts: Vec<_> = sides.iter().filter_map(describe).collect();
        if let Some(result) = self.processors.cpu.result()
            && let (Some(probe), Some(place)) = (&result.probe, pixel(result.exhibit.raster(), position))
        {
            parts.extend(probe.at(place).into_iter().map(|(name, value)| format!("{name} {value:+.2}")));
        }
        (!parts.is_empty()).then(|| parts.join("    "))
    }

    fn advice(&self) -> &'static str {
        match self.stage.tool_for(&self.work) {
            Tool::Pan => "Drag to move the view. The wheel zooms.",
            Tool::Line => "Drag a line across the picture to see its profile.",
            Tool::Rectangle => {
                "Drag a rectangle, or move it by its inside and its handles. Space and a drag move the view."
            }
            Tool::Brush(Brush::Keep) => "Paint on what belongs to the object. [ and ] change the size.",
            Tool::Brush(Brush::Remove) => "Paint on what belongs to the background. [ and ] change the size.",
            Tool::Brush(Brush::Hair) => "Paint over hair or fur to get its soft edge. [ and ] change the size.",
            Tool::Brush(Brush::Erase) => "Paint over strokes to take them back. [ and ] change the size.",
        }
    }
}
