//! A step's controls, made from its operation's parameters.

use std::collections::HashMap;

use eframe::egui::{Button, Checkbox, CollapsingHeader, DragValue, Slider, SliderClamping, Ui, UiBuilder, vec2};

use super::colour::ColourEditor;
use super::rectangle;
use crate::gui::context::AppContext;
use crate::gui::dialogs::Purpose;
use crate::gui::theme::{GAP, ROW};
use crate::gui::widgets::{dropdown, from_right, icon_button, one_line, remainder};
use crate::gui::{icons, text, tools};
use crate::ops::Step;
use crate::param::{Domain, Param, Value};

const FIELD_WIDTH: f32 = 72.0;
const CHOICE_WIDTH: f32 = 128.0;

/// What the user did to a control.
enum Edit {
    /// `None` goes back to the default.
    Set(Option<Value>),
    /// Unsets the value, which ticking the box brings back.
    Untick,
    ChooseFile,
}

#[derive(Default)]
pub struct Controls {
    /// What was set before its box was unticked, by operation and parameter.
    unticked: HashMap<[&'static str; 2], Value>,
    colour: ColourEditor,
}

/// How a number is offered.
struct Offer {
    /// What it shows while it is unset.
    unset: f64,
    /// The part of its range that is worth a slider.
    slider: [f64; 2],
    is_logarithmic: bool,
}

impl Controls {
    /// For the link at `index`, which is the selected one.
    pub fn show(&mut self, ui: &mut Ui, cx: &AppContext, index: usize) {
        let link = &cx.work.chain().links[index];
        let in_tools = tools::show(ui, cx, index);
        let has_control = |param: &&Param| {
            !matches!(param.domain, Domain::Region | Domain::Strokes) && !in_tools.contains(&param.name)
        };
        let params = link.step.operation.params.iter().filter(has_control);
        let (advanced, plain): (Vec<_>, Vec<_>) =
            params.partition(|param| param.advanced || param.domain == Domain::File);
        plain.into_iter().for_each(|param| self.control(ui, cx, index, param));
        let mut rest = |ui: &mut Ui| {
            advanced.iter().for_each(|param| self.control(ui, cx, index, param));
            rectangle::fields(ui, cx);
        };
        if advanced.len() > 1 || link.rectangle_param().is_some() {
            CollapsingHeader::new("More").show_unindented(ui, rest);
        } else {
            rest(ui);
        }
    }

    fn control(&mut self, ui: &mut Ui, cx: &AppContext, index: usize, param: &'static Param) {
        let step = &cx.work.chain().links[index].step;
        let value = step.settings.get(param.name);
        let key = [step.operation.name, param.name];
        let unticked = self.unticked.get(&key).cloned();
        let number =
            |ui: &mut Ui, limits| number(ui, param, value, limits, offer(cx, step, param, limits, unticked.as_ref()));
        let draw = |ui: &mut Ui| match param.domain {
            Domain::Real { min, max } => number(ui, [min, max]),
            Domain::Whole { min, max } => number(ui, [min as f64, max as f64]),
            Domain::Choice(words) => row(ui, param, value, None, |ui| choice(ui, param, value, words)),
            Domain::Flag => flag(ui, param, value),
            Domain::Colour => row(ui, param, value, unticked.clone().or(Some(Value::Colour([255; 3]))), |ui| {
                let colour = step.settings.colour(param)?;
                self.colour.show(ui, cx, param, colour).map(Edit::to)
            }),
            Domain::File => row(ui, param, value, None, |ui| file(ui, param, value)),
            Domain::Region | Domain::Strokes | Domain::RealOr { .. } | Domain::Matrix => None,
        };
        match ui.push_id(param.name, draw).inner {
            Some(Edit::Set(value)) => cx.edit_link(index, |link| link.step.set(param.name, value)),
            Some(Edit::Untick) => {
                self.unticked.extend(value.map(|value| (key, value.clone())));
                cx.edit_link(index, |link| link.step.set(param.name, None));
            }
            Some(Edit::ChooseFile) => cx.send(Purpose::Mask(param.name)),
            None => {}
        }
    }
}

impl Edit {
    fn to(value: Value) -> Self {
        Self::Set(Some(value))
    }
}

fn offer(cx: &AppContext, step: &Step, param: &Param, [min, max]: [f64; 2], unticked: Option<&Value>) -> Offer {
    // A size that is unset shows what it works out at, and its slider stays near the picture's own.
    if let Some(input) = cx.compute.processors.input(&cx.work).filter(|_| tools::is_size(param)) {
        let input = input.raster().shape();
        let output = step.output(input).unwrap_or(input);
        let side = |axis: usize| (output.size()[axis] as f64, [16.0, (4.0 * input.size()[axis] as f64).max(1024.0)]);
        let (unset, slider) = match param.name {
            "width" => side(0),
            "height" => side(1),
            _ => (output.width as f64 / input.width as f64, [0.02, 4.0]),
        };
        return Offer { unset, slider, is_logarithmic: true };
    }
    // Small radii and gains matter most, so a wide range is logarithmic. Levels of grey all matter alike.
    let is_real_or_signed = matches!(param.domain, Domain::Real { .. }) || min < 0.0;
    let is_logarithmic = max - min > 40.0 && is_real_or_signed && param.default.is_some();
    let unset = unticked.and_then(Value::number).unwrap_or((min + (max - min) / 4.0).round());
    Offer { unset, slider: [min, max], is_logarithmic }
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
            checkbox
                .on_hover_text(param.help)
                .changed()
                .then(|| if is_set { Edit::to(when_ticked) } else { Edit::Untick })
        });
        edit.or(ticked)
    })
}

fn number(
    ui: &mut Ui,
    param: &Param,
    value: Option<&Value>,
    [min, max]: [f64; 2],
    Offer { unset, slider: [low, high], is_logarithmic }: Offer,
) -> Option<Edit> {
    let is_whole = matches!(param.domain, Domain::Whole { .. });
    let as_value = |number: f64| match number.clamp(min, max) {
        number if is_whole => Value::Whole(number.round() as i64),
        number => Value::Real(number),
    };
    let mut number =
        value.and_then(Value::number).unwrap_or(if is_whole { unset.round() } else { (unset * 1e3).round() / 1e3 });
    let when_ticked = param.default.is_none().then(|| as_value(number));
    let decimals = if is_whole { 0 } else { 3 };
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
        ui.scope(add).inner.then(|| Edit::to(as_value(number)))
    });

    fade(ui);
    ui.spacing_mut().slider_width = ui.available_width();
    ui.spacing_mut().interact_size.y = 16.0;
    let slider = Slider::new(&mut number, low..=high).show_value(false).clamping(SliderClamping::Never);
    let slider =
        slider.logarithmic(is_logarithmic).smallest_positive(if is_whole { 1.0 } else { 0.1 }).max_decimals(decimals);
    let slider = if is_whole { slider.step_by(1.0) } else { slider };
    let slid = ui.add(slider.trailing_fill(low >= 0.0 && value.is_some())).accessible_name(param.label).changed();
    typed.or(slid.then(|| Edit::to(as_value(number))))
}

fn choice(ui: &mut Ui, param: &Param, value: Option<&Value>, words: &'static [&'static str]) -> Option<Edit> {
    let current = value.map(Value::to_string).unwrap_or_default();
    let mut edit = None;
    let list = dropdown("choice").width(CHOICE_WIDTH).selected_text(text::capitalised(&current));
    let shown = list.show_ui(ui, |ui| {
        for word in words {
            if ui.selectable_label(*word == current, text::capitalised(word)).clicked() {
                edit = Some(Edit::to(Value::Choice(word)));
            }
        }
    });
    shown.response.accessible_name(param.label);
    edit
}

fn flag(ui: &mut Ui, param: &Param, value: Option<&Value>) -> Option<Edit> {
    let mut is_on = value == Some(&Value::Flag(true));
    ui.checkbox(&mut is_on, param.label).on_hover_text(param.help).changed().then_some(Edit::to(Value::Flag(is_on)))
}

fn file(ui: &mut Ui, param: &Param, value: Option<&Value>) -> Option<Edit> {
    let name = if let Some(Value::File(path)) = value { text::file_name(path) } else { "Choose…".into() };
    let button = ui.add_sized([CHOICE_WIDTH, ROW], Button::new(name).truncate());
    button.accessible_name(param.label).clicked().then_some(Edit::ChooseFile)
}
