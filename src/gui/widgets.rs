//! The small pieces that the panels share.

use eframe::egui::{
    Align, Align2, Button, Color32, ComboBox, FontId, Frame, Label, Layout, Rect, Response, RichText, StrokeKind, Ui,
    UiBuilder, WidgetText, vec2,
};

use super::icons;
use super::theme::{RADIUS, ROW, SMALL_TEXT, TEXT, bold, palette};

/// A square button that is flat until the pointer is on it.
pub fn square_button(ui: &mut Ui, icon: &str, selected: bool) -> Response {
    let padding = std::mem::replace(&mut ui.spacing_mut().button_padding, vec2(4.0, 2.0));
    let response = ui.add(Button::selectable(selected, RichText::new(icon).size(16.0)).min_size(vec2(ROW, ROW)));
    ui.spacing_mut().button_padding = padding;
    response
}

pub fn icon_button(ui: &mut Ui, icon: &str, name: &str, selected: bool) -> Response {
    square_button(ui, icon, selected).accessible_name(name).on_hover_text(name)
}

/// The button that a dialog or a screen is there for.
pub fn main_button(ui: &mut Ui, text: &str) -> Response {
    let response = ui.add(Button::new(RichText::new(text).color(Color32::WHITE)).fill(palette(ui).accent));
    if response.has_focus() {
        ui.painter().rect_stroke(response.rect.expand(2.0), RADIUS + 2, (1.0, palette(ui).accent), StrokeKind::Outside);
    }
    response
}

pub fn dropdown(name: &str) -> ComboBox<'_> {
    ComboBox::from_id_salt(name).icon(|ui, rect, _, _| {
        let font = FontId::proportional(SMALL_TEXT);
        ui.painter().text(rect.center(), Align2::CENTER_CENTER, icons::EXPAND, font, palette(ui).weak);
    })
}

pub fn section_title(ui: &mut Ui, text: &str) -> Response {
    ui.label(RichText::new(text.to_uppercase()).font(bold(SMALL_TEXT - 1.0)).extra_letter_spacing(0.6).weak())
}

pub fn strong(text: impl Into<String>) -> RichText {
    RichText::new(text).font(bold(TEXT))
}

pub fn note(text: impl Into<String>) -> RichText {
    RichText::new(text).small().weak()
}

/// Cut short to fit, with the whole of it in a tooltip.
pub fn one_line(ui: &mut Ui, text: impl Into<WidgetText>) -> Response {
    ui.add(Label::new(text).truncate())
}

/// A row of `Button::selectable`s that reads as one control.
pub fn segmented<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let frame = Frame::new().fill(palette(ui).control).corner_radius(RADIUS);
    let row = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        ui.horizontal(contents).inner
    };
    frame.show(ui, row).inner
}

/// One row, filled from its right end.
pub fn from_right<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let size = vec2(ui.available_width(), ui.spacing().interact_size.y);
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), contents).inner
}

/// What is left of a row that is being filled from the right, in reading order again.
pub fn remainder<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.with_layout(Layout::left_to_right(Align::Center), contents).inner
}

/// Lays widgets out in a place of their own, which takes no room from `ui`.
pub fn within<R>(ui: &mut Ui, rect: Rect, layout: Layout, contents: impl FnOnce(&mut Ui) -> R) -> R {
    contents(&mut ui.new_child(UiBuilder::new().max_rect(rect).layout(layout)))
}
