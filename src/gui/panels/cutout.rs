//! The part of a cutout's card that no parameter describes: its tools and its marks.

use eframe::egui::{Align2, Button, Color32, DragValue, FontId, Response, Slider, Ui, Vec2, vec2};

use crate::engine::MODEL_MEGABYTES;
use crate::gui::app::App;
use crate::gui::commands::Command;
use crate::gui::icons;
use crate::gui::stage::{BRUSH_SIZES, Tool};
use crate::gui::theme::{GAP, ROW, brush_colour, palette};
use crate::gui::widgets::{from_right, icon_button, note, remainder};
use crate::param::Brush;

const TOOLS: [(Tool, &str, &str); 6] = [
    (Tool::Rectangle, icons::RECTANGLE, "Frame"),
    (Tool::Brush(Brush::Keep), icons::KEEP, "Keep"),
    (Tool::Brush(Brush::Remove), icons::REMOVE, "Remove"),
    (Tool::Brush(Brush::Hair), icons::HAIR, "Hair"),
    (Tool::Brush(Brush::Erase), icons::ERASE, "Erase"),
    (Tool::Pan, icons::HAND, "Pan"),
];

impl App {
    pub(super) fn cutout_tools(&mut self, ui: &mut Ui) {
        if self.work.cutout().is_none() {
            return;
        }
        let size = vec2(ui.available_width() / TOOLS.len() as f32, 44.0);
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            for (tool, icon, title) in TOOLS {
                self.bind(ui, Command::Use(tool), |ui, on| tool_button(ui, tool, [icon, title], size, on));
            }
        });
        let count = self.work.cutout().map_or(0, |link| link.strokes().len());
        if matches!(self.stage.tool, Tool::Brush(_)) {
            from_right(ui, |ui| {
                ui.spacing_mut().item_spacing.x = GAP / 4.0;
                let clear =
                    ui.add_enabled_ui(count > 0, |ui| icon_button(ui, icons::RESET, "Clear all strokes", false));
                if let (true, Some(link)) = (clear.inner.clicked(), self.work.selected_link()) {
                    self.toasts.check(link.set("strokes", None));
                }
                remainder(ui, |ui| self.brush_size(ui));
            });
        }
    }

    pub(super) fn recognition_switch(&mut self, ui: &mut Ui, index: usize) {
        let link = &mut self.work.chain.links[index];
        let mut is_on = link.step.wants_prior();
        if !cfg!(feature = "model") && !is_on {
            return;
        }
        let tip = format!(
            "A model tells the object from a background that looks like it. It runs on this computer, after one \
             download of {MODEL_MEGABYTES} MB."
        );
        match (ui.checkbox(&mut is_on, "Recognise objects").on_hover_text(tip).changed(), is_on) {
            (true, true) => self.ask_to_recognise(),
            (true, false) => _ = self.toasts.check(link.set("guide", None)),
            (false, _) => {}
        }
    }

    fn brush_size(&mut self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing.x = GAP;
        ui.label("Size");
        let (size, field_width) = (&mut self.stage.brush_size, 64.0);
        ui.spacing_mut().slider_width = ui.available_width() - field_width - GAP;
        ui.spacing_mut().interact_size.y = 16.0;
        ui.add(Slider::new(size, BRUSH_SIZES).logarithmic(true).show_value(false)).accessible_name("Brush size");
        let field = DragValue::new(size).range(BRUSH_SIZES).speed(0.05).max_decimals(2).suffix("%");
        let field = ui.add(field.min_size(vec2(field_width, ROW - 2.0))).accessible_name("Brush size value");
        field.on_hover_text("In percent of the picture's width");
    }

    /// The rectangle in numbers, for typing.
    pub(super) fn rectangle_fields(&mut self, ui: &mut Ui) {
        let (Some(input), Some(link)) = (self.processors.input(&self.work), self.work.cutout()) else { return };
        let size = input.full_size();
        let [left, top, right, bottom] = link.rectangle(size).unwrap_or([0.0, 0.0, size[0], size[1]]);
        let (mut numbers, mut changed) = ([left, top, right - left, bottom - top], false);
        let is_cleared = from_right(ui, |ui| {
            let clear =
                ui.add_enabled_ui(!link.is_waiting(), |ui| icon_button(ui, icons::RESET, "Clear the rectangle", false));
            remainder(ui, |ui| ui.label("Rectangle").union(ui.label(note("x, y, width, height"))));
            clear.inner.clicked()
        });
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = GAP / 2.0;
            let room = vec2((ui.available_width() - 1.5 * GAP) / 4.0, ROW);
            for (index, name) in ["x", "y", "width", "height"].into_iter().enumerate() {
                let (least, side) = (if index < 2 { 0.0 } else { 1.0 }, size[index % 2]);
                let field = DragValue::new(&mut numbers[index]).range(least..=side - 1.0 + least).max_decimals(0);
                let field = field.clamp_existing_to_range(false).update_while_editing(false).min_size(room);
                changed |= ui.add(field).accessible_name(format!("Rectangle {name}")).changed();
            }
        });
        let [x, y, width, height] = numbers.map(f64::round);
        match self.work.selected_link() {
            Some(link) if is_cleared => self.toasts.check(link.set("rect", None)),
            Some(link) if changed => self.toasts.check(link.set_rectangle([x, y, x + width, y + height], size)),
            _ => None,
        };
    }
}

/// An icon over a word. A brush's icon has the colour of its strokes.
fn tool_button(ui: &mut Ui, tool: Tool, [icon, title]: [&str; 2], size: Vec2, is_on: bool) -> Response {
    let response = ui.add(Button::selectable(is_on, "").min_size(size));
    let plain = if is_on { Color32::WHITE } else { palette(ui).text };
    let colour = match tool {
        Tool::Brush(brush) if !is_on && brush != Brush::Erase && ui.visuals().dark_mode => brush_colour(brush),
        _ => plain,
    };
    let line = |y, text, size, colour| {
        ui.painter().text(
            response.rect.center() + vec2(0.0, y),
            Align2::CENTER_CENTER,
            text,
            FontId::proportional(size),
            colour,
        )
    };
    line(-7.0, icon, 18.0, colour);
    line(12.0, title, 10.0, plain);
    response
}
