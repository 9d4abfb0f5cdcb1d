//! A step's rectangle in numbers, for typing.

use eframe::egui::{DragValue, Ui, vec2};

use crate::document::Link;
use crate::gui::context::AppContext;
use crate::gui::icons;
use crate::gui::theme::{GAP, ROW};
use crate::gui::widgets::{from_right, icon_button, note, remainder};

pub fn fields(ui: &mut Ui, cx: &AppContext) {
    let Some(link) = cx.work.tuned_link().filter(|link| link.rectangle_param().is_some()) else { return };
    let Some(size) = cx.compute.processors.input(&cx.work).map(|input| input.full_size()) else { return };
    let edges = link.rectangle(size);
    from_right(ui, |ui| {
        let clear = |ui: &mut Ui| icon_button(ui, icons::RESET, "Clear the rectangle", false);
        if ui.add_enabled_ui(edges.is_some() || link.finds_subject(), clear).inner.clicked() {
            cx.edit_selected(Link::clear_rectangle);
        }
        remainder(ui, |ui| ui.label("Rectangle").union(ui.label(note("x, y, width, height"))));
    });
    let [left, top, right, bottom] = edges.unwrap_or([0.0, 0.0, size[0], size[1]]);
    let mut numbers = [left, top, right - left, bottom - top];
    let mut is_changed = false;
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = GAP / 2.0;
        let field_size = vec2((ui.available_width() - 1.5 * GAP) / 4.0, ROW);
        for (index, name) in ["x", "y", "width", "height"].into_iter().enumerate() {
            let least = if index < 2 { 0.0 } else { 1.0 };
            let field =
                DragValue::new(&mut numbers[index]).range(least..=size[index % 2] - 1.0 + least).max_decimals(0);
            let field = field.clamp_existing_to_range(false).update_while_editing(false).min_size(field_size);
            is_changed |= ui.add(field).accessible_name(format!("Rectangle {name}")).changed();
        }
    });
    if is_changed {
        let [x, y, width, height] = numbers.map(f64::round);
        cx.edit_selected(|link| link.set_rectangle([x, y, x + width, y + height], size));
    }
}
