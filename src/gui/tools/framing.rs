//! Cropping, straightening and turning, for a step that has a rectangle and a rotation.

use eframe::egui::{Button, Ui, vec2};

use crate::document::Link;
use crate::error::Result;
use crate::gui::commands::Command;
use crate::gui::context::{AppContext, Aspect, Edit, Tool, ViewChange};
use crate::gui::theme::{GAP, ROW};
use crate::gui::widgets::{command_button, command_widget, dropdown, from_right, remainder, segmented};
use crate::ops::operations;

const RATIOS: [(u8, u8); 9] = [(1, 1), (5, 4), (4, 3), (3, 2), (16, 9), (4, 5), (3, 4), (2, 3), (9, 16)];

/// Changes the selected step if it can turn, or else the last one that can, or else a new one. It is then selected.
pub fn edit(cx: &AppContext, change: impl FnOnce(&mut Link) -> Result<()>) {
    let selected = cx.work.selected.filter(|_| cx.work.tuned_link().is_some_and(Link::can_turn));
    let last = || cx.work.chain().links.iter().rposition(|link| link.enabled && link.can_turn());
    if let Some(index) = selected.or_else(last) {
        cx.send(Edit::Select(Some(index)));
        cx.edit_link(index, change);
    } else if let Some(mut link) = operations().iter().map(|operation| Link::new(operation)).find(Link::can_turn)
        && cx.check(change(&mut link)).is_some()
    {
        cx.send(Edit::Add(link));
    }
}

/// The width over the height that the rectangle on an input of this size must have for the result to have `aspect`.
pub fn ratio(aspect: Aspect, link: &Link, size: [f64; 2]) -> Option<f64> {
    match aspect {
        _ if !link.can_turn() => None,
        Aspect::Free => None,
        Aspect::Same => Some(size[0] / size[1]),
        Aspect::Ratio(width, height) if link.step.transposes() => Some(f64::from(height) / f64::from(width)),
        Aspect::Ratio(width, height) => Some(f64::from(width) / f64::from(height)),
    }
}

/// A rectangle of another ratio, with the same middle and area as far as the picture allows.
fn reshaped(edges: [f64; 4], ratio: f64, size: [f64; 2]) -> [f64; 4] {
    let [left, top, right, bottom] = edges;
    let width = ((right - left) * (bottom - top) * ratio).sqrt().min(size[0]).min(size[1] * ratio);
    let sides = [width, width / ratio].map(|side| side.round().max(1.0));
    let start = |axis: usize| (edges[axis] + edges[axis + 2] - sides[axis]) / 2.0;
    let [x, y] = [0, 1].map(|axis| start(axis).round().min(size[axis] - sides[axis]).max(0.0));
    [x, y, x + sides[0], y + sides[1]]
}

pub(super) fn show(ui: &mut Ui, cx: &AppContext) {
    from_right(ui, |ui| {
        aspect_list(ui, cx);
        remainder(ui, |ui| {
            segmented(ui, |ui| {
                command_button(ui, cx, Command::Crop, "Crop");
                command_button(ui, cx, Command::Use(Tool::Straighten), "Straighten");
            });
        });
    });
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = GAP / 2.0;
        let size = vec2((ui.available_width() - GAP / 2.0) / 2.0, ROW);
        for (degrees, title) in [(-90.0, "Turn left"), (90.0, "Turn right")] {
            command_widget(ui, cx, Command::Turn(degrees), |ui, _| ui.add(Button::new(title).min_size(size)));
        }
    });
}

fn aspect_list(ui: &mut Ui, cx: &AppContext) {
    let title = |aspect| match aspect {
        Aspect::Free => "Any shape".into(),
        Aspect::Same => "As it is".into(),
        Aspect::Ratio(width, height) => format!("{width}:{height}"),
    };
    let all =
        [Aspect::Free, Aspect::Same].into_iter().chain(RATIOS.map(|(width, height)| Aspect::Ratio(width, height)));
    let list = dropdown("aspect").width(104.0).height(400.0).selected_text(title(cx.view.aspect)).show_ui(ui, |ui| {
        for aspect in all {
            if ui.selectable_label(aspect == cx.view.aspect, title(aspect)).clicked() {
                choose(aspect, cx);
            }
        }
    });
    list.response.accessible_name("Aspect ratio");
}

fn choose(aspect: Aspect, cx: &AppContext) {
    cx.send(ViewChange::Aspect(aspect));
    cx.send(ViewChange::Tool(Tool::Rectangle));
    let Some(size) = cx.compute.processors.input(&cx.work).map(|input| input.full_size()) else { return };
    cx.edit_selected(|link| {
        let edges = link.rectangle(size).unwrap_or([0.0, 0.0, size[0], size[1]]);
        ratio(aspect, link, size).map_or(Ok(()), |ratio| link.set_rectangle(reshaped(edges, ratio, size), size))
    });
}
