//! A step's controls, made from its operation's parameters.

use eframe::egui::{Button, Checkbox, CollapsingHeader, DragValue, Slider, SliderClamping, Ui, UiBuilder, vec2};

use crate::document::Link;
use crate::gui::app::App;
use crate::gui::files::Purpose;
use crate::gui::theme::{GAP, ROW};
use crate::gui::widgets::{dropdown, from_right, icon_button, one_line, remainder};
use crate::gui::{icons, text};
use crate::param::{Domain, Param, Value};

const FIELD_WIDTH: f32 = 72.0;
const CHOICE_WIDTH: f32 = 128.0;
/// Seldom needed, so they are folded away, as files are.
const ADVANCED: [&str; 3] = ["border", "connectivity", "rounds"];

/// What the user did to a control.
enum Edit {
    Adjust(Value),
    /// `None` goes back to the default.
    Set(Option<Value>),
    ChooseFile,
}

impl App {
    pub(super) fn step_controls(&mut self, ui: &mut Ui, index: usize) {
        let params = self.work.chain.links[index].step.operation.params;
        if self.work.chain.links[index].is_cutout() {
            self.cutout_tools(ui);
            self.recognition_switch(ui, index);
        }
        let is_elsewhere =
            |param: &Param| matches!(param.domain, Domain::Region | Domain::Strokes) || param.name == "guide";
        let is_advanced = |param: &&Param| param.domain == Domain::File || ADVANCED.contains(&param.name);
        let (advanced, plain): (Vec<_>, Vec<_>) =
            params.iter().filter(|param| !is_elsewhere(param)).partition(is_advanced);
        plain.into_iter().for_each(|param| self.control(ui, index, param));
        if advanced.len() > 1 {
            let rest = |ui: &mut Ui| {
                advanced.iter().for_each(|param| self.control(ui, index, param));
                self.rectangle_fields(ui);
            };
            CollapsingHeader::new("More").show_unindented(ui, rest);
        } else {
            advanced.into_iter().for_each(|param| self.control(ui, index, param));
        }
    }

    fn control(&mut self, ui: &mut Ui, index: usize, param: &'static Param) {
        let link = &self.work.chain.links[index];
        let value = link.step.settings.get(param.name);
        let draw = |ui: &mut Ui| match param.domain {
            Domain::Real { min, max } => number(ui, param, value, [min, max], self.number_hint(link, param)),
            Domain::Whole { min, max } => {
                number(ui, param, value, [min, max].map(|end| end as f64), self.number_hint(link, param))
            }
            Domain::Choice(words) => row(ui, param, value, None, |ui| choice(ui, param, value, words)),
            Domain::Flag => flag(ui, param, value),
            Domain::Colour => row(ui, param, value, Some(Value::Colour([255; 3])), |ui| colour(ui, param, value)),
            Domain::File => row(ui, param, value, None, |ui| file(ui, param, value)),
            Domain::Region | Domain::Strokes | Domain::RealOr { .. } | Domain::Matrix => None,
        };
        let edit = ui.push_id(param.name, draw).inner;
        let link = &mut self.work.chain.links[index];
        let outcome = match edit {
            Some(Edit::Adjust(value)) => link.adjust(param.name, value),
            Some(Edit::Set(value)) => link.set(param.name, value),
            Some(Edit::ChooseFile) => return self.choose(Purpose::Mask(param.name)),
            None => return,
        };
        self.toasts.check(outcome);
    }

    /// For a resize, what an unset number works out at, and the part of its range worth a slider.
    fn number_hint(&self, link: &Link, param: &Param) -> Option<(f64, [f64; 2])> {
        let input = self.processors.input(&self.work).filter(|_| link.is_resize())?.full_size();
        let output =
            link.step.output(self.processors.input(&self.work)?.raster().shape()).ok()?.size().map(|side| side as f64);
        Some(match param.name {
            "width" => (output[0].round(), [16.0, (4.0 * input[0]).max(1024.0)]),
            "height" => (output[1].round(), [16.0, (4.0 * input[1]).max(1024.0)]),
            _ => (output[0] / input[0], [0.02, 4.0]),
        })
    }
}

/// A label, a control and a button that resets it. With `when_ticked`, the label is a checkbox
/// that sets and unsets the value.
fn row(
    ui: &mut Ui,
    param: &Param,
    value: Option<&Value>,
    when_ticked: Option<Value>,
    control: impl FnOnce(&mut Ui) -> Option<Edit>,
) -> Option<Edit> {
    from_right(ui, |ui| {
        ui.spacing_mut().item_spacing.x = GAP / 4.0;
        // Its place is kept while there is nothing to reset, so that the row does not shift.
        let is_changed = value != param.default_value().as_ref();
        let builder = if is_changed { UiBuilder::new() } else { UiBuilder::new().invisible() };
        let reset = |ui: &mut Ui| icon_button(ui, icons::RESET, &format!("Reset {}", param.label), false).clicked();
        let was_reset = ui.scope_builder(builder, reset).inner;
        let edit = control(ui).or(was_reset.then_some(Edit::Set(None)));
        let ticked = remainder(ui, |ui| {
            let Some(when_ticked) = when_ticked else {
                one_line(ui, param.label).on_hover_text(param.help);
                return None;
            };
            let mut is_set = value.is_some();
            let checkbox =
                ui.add(Checkbox::new(&mut is_set, param.label)).accessible_name(format!("Set {}", param.label));
            checkbox.on_hover_text(param.help).changed().then(|| Edit::Set(is_set.then_some(when_ticked)))
        });
        edit.or(ticked)
    })
}

fn number(
    ui: &mut Ui,
    param: &Param,
    value: Option<&Value>,
    [min, max]: [f64; 2],
    hint: Option<(f64, [f64; 2])>,
) -> Option<Edit> {
    let is_whole = matches!(param.domain, Domain::Whole { .. });
    let as_value = |number: f64| match number.clamp(min, max) {
        number if is_whole => Value::Whole(number.round() as i64),
        number => Value::Real(number),
    };
    let (unset, [low, high]) = hint.unwrap_or(((min + (max - min) / 4.0).round(), [min, max]));
    let mut number =
        value.and_then(Value::number).unwrap_or(if is_whole { unset.round() } else { (unset * 1e3).round() / 1e3 });
    let (when_ticked, decimals) = (param.default.is_none().then(|| as_value(number)), if is_whole { 0 } else { 3 });
    ui.spacing_mut().item_spacing.y = 0.0;
    let fade = |ui: &mut Ui| ui.multiply_opacity(if value.is_some() { 1.0 } else { 0.55 });

    let typed = row(ui, param, value, when_ticked, |ui| {
        let speed = (number.abs() / 200.0).max(if is_whole { 0.1 } else { 0.005 });
        let field = DragValue::new(&mut number).range(min..=max).clamp_existing_to_range(false).speed(speed);
        let field = field.max_decimals(decimals).custom_formatter(|number, _| number.to_string());
        let field = field.update_while_editing(false).min_size(vec2(FIELD_WIDTH, ROW - 2.0));
        let unit = if param.unit.is_empty() { String::new() } else { format!(" {}", param.unit) };
        let add = |ui: &mut Ui| {
            fade(ui);
            ui.add(field.suffix(unit)).accessible_name(format!("{} value", param.label)).changed()
        };
        ui.scope(add).inner.then(|| Edit::Adjust(as_value(number)))
    });

    fade(ui);
    (ui.spacing_mut().slider_width, ui.spacing_mut().interact_size.y) = (ui.available_width(), 16.0);
    // Small radii and gains matter most, so a wide range is logarithmic.
    let is_wide = hint.is_some() || (high - low > 40.0 && (!is_whole || low < 0.0) && param.default.is_some());
    let slider = Slider::new(&mut number, low..=high).show_value(false).clamping(SliderClamping::Never);
    let slider = slider.logarithmic(is_wide).smallest_positive(if is_whole { 1.0 } else { 0.1 }).max_decimals(decimals);
    let slider = if is_whole { slider.step_by(1.0) } else { slider };
    let slid = ui.add(slider.trailing_fill(low >= 0.0 && value.is_some())).accessible_name(param.label).changed();
    typed.or(slid.then(|| Edit::Adjust(as_value(number))))
}

fn choice(ui: &mut Ui, param: &Param, value: Option<&Value>, words: &'static [&'static str]) -> Option<Edit> {
    let (current, mut edit) = (value.map(Value::to_string).unwrap_or_default(), None);
    let list = dropdown("choice").width(CHOICE_WIDTH).selected_text(text::capitalised(&current));
    let shown = list.show_ui(ui, |ui| {
        for word in words {
            if ui.selectable_label(*word == current, text::capitalised(word)).clicked() {
                edit = Some(Edit::Adjust(Value::Choice(word)));
            }
        }
    });
    shown.response.accessible_name(param.label);
    edit
}

fn flag(ui: &mut Ui, param: &Param, value: Option<&Value>) -> Option<Edit> {
    let mut is_on = value == Some(&Value::Flag(true));
    ui.checkbox(&mut is_on, param.label).on_hover_text(param.help).changed().then_some(Edit::Adjust(Value::Flag(is_on)))
}

fn colour(ui: &mut Ui, param: &Param, value: Option<&Value>) -> Option<Edit> {
    let Some(&Value::Colour(mut colour)) = value else { return None };
    ui.spacing_mut().interact_size = vec2(FIELD_WIDTH, ROW - 4.0);
    ui.color_edit_button_srgb(&mut colour)
        .accessible_name(param.label)
        .changed()
        .then_some(Edit::Adjust(Value::Colour(colour)))
}

fn file(ui: &mut Ui, param: &Param, value: Option<&Value>) -> Option<Edit> {
    let name = if let Some(Value::File(path)) = value { text::file_name(path) } else { "Choose…".into() };
    let button = ui.add_sized([CHOICE_WIDTH, ROW], Button::new(name).truncate());
    button.accessible_name(param.label).clicked().then_some(Edit::ChooseFile)
}
