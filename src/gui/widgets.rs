//! The small pieces that the panels share.

use eframe::egui::{
    Align, Align2, Button, Color32, ComboBox, Context, FontId, Frame, Label, Layout, Rect, Response, RichText,
    StrokeKind, Ui, UiBuilder, WidgetText, vec2,
};

use super::commands::Command;
use super::context::AppContext;
use super::theme::{RADIUS, ROW, SMALL_TEXT, TEXT, bold, palette};
use super::{actions, icons};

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
    ui.add(Button::new(RichText::new(text).color(Color32::WHITE)).fill(palette(ui).accent))
}

/// Makes a button, as `add` draws it, stand for a command: its name, its keys and its effect.
/// `add` is told whether the command stands for a state that holds now.
pub fn command_widget(ui: &mut Ui, cx: &AppContext, command: Command, add: impl FnOnce(&mut Ui, bool) -> Response) {
    let Some(entry) = command.entry() else { return };
    let tip = entry.keys(ui).map_or(entry.title.into(), |keys| format!("{}  ({keys})", entry.title));
    let response = ui.add_enabled_ui(actions::can(command, cx), |ui| add(ui, actions::is_on(command, cx))).inner;
    if response.accessible_name(entry.title).on_hover_text(tip).clicked() {
        cx.send(command);
    }
}

pub fn command_button(ui: &mut Ui, cx: &AppContext, command: Command, text: &str) {
    command_widget(ui, cx, command, |ui, on| ui.add(Button::selectable(on, text)));
}

pub fn command_icon(ui: &mut Ui, cx: &AppContext, command: Command, icon: &str) {
    command_widget(ui, cx, command, |ui, on| square_button(ui, icon, on));
}

/// Rings whichever control has the keyboard's focus. egui marks only some kinds of control itself.
pub fn focus_ring(ctx: &Context, colour: Color32) {
    let focused = ctx.memory(|memory| memory.focused()).and_then(|id| ctx.read_response(id));
    if let Some(control) = focused.filter(|control| control.interact_rect.is_positive() && !ctx.text_edit_focused()) {
        let ring = control.interact_rect.expand(1.0);
        ctx.layer_painter(control.layer_id).rect_stroke(ring, RADIUS, (1.5, colour), StrokeKind::Outside);
    }
}

pub fn dropdown(name: &str) -> ComboBox<'_> {
    ComboBox::from_id_salt(name).icon(|ui, rect, _, _| {
        let font = FontId::proportional(SMALL_TEXT);
        ui.painter().text(rect.center(), Align2::CENTER_CENTER, icons::EXPAND, font, palette(ui).weak);
    })
}

/// A name, and a list of titled values to choose from.
pub fn choice_row<T: Copy + PartialEq>(ui: &mut Ui, name: &str, value: &mut T, all: &[(T, &str)]) {
    const NAME_WIDTH: f32 = 98.0;
    from_right(ui, |ui| {
        let title = all.iter().find(|(choice, _)| choice == value).map_or("", |(_, title)| title);
        let list = dropdown(name).width(ui.available_width() - NAME_WIDTH).height(360.0).selected_text(title).show_ui(
            ui,
            |ui| {
                all.iter().for_each(|(choice, title)| _ = ui.selectable_value(value, *choice, *title));
            },
        );
        list.response.accessible_name(name);
        remainder(ui, |ui| ui.label(name));
    });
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

/// A line of a program, or what one has printed.
pub fn code(text: impl Into<String>) -> RichText {
    RichText::new(text).font(FontId::monospace(SMALL_TEXT - 0.5))
}

pub fn wrapped(ui: &mut Ui, text: impl Into<WidgetText>) -> Response {
    ui.add(Label::new(text).wrap())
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
