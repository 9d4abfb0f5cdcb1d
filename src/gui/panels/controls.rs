//! A step's controls, made from its operation's parameters.

use std::collections::HashMap;

use eframe::egui::{Button, Checkbox, CollapsingHeader, Ui, UiBuilder};

use super::colour::ColourEditor;
use super::levels::LevelsEditor;
use super::matrix::MatrixEditor;
use super::number::{self, Offer};
use super::rectangle;
use crate::error::Result;
use crate::gui::context::AppContext;
use crate::gui::dialogs::Purpose;
use crate::gui::theme::{GAP, ROW};
use crate::gui::widgets::{dropdown, from_right, icon_button, one_line, remainder};
use crate::gui::{icons, text, tools};
use crate::ops::Step;
use crate::param::{Domain, Param, Value};

const CHOICE_WIDTH: f32 = 128.0;

/// What the user did to a control.
pub(super) enum Edit {
    /// `None` goes back to the default.
    Set(Option<Value>),
    /// Unsets the value, which ticking the box brings back.
    Untick,
    ChooseFile,
}

#[derive(Default)]
pub struct Controls {
    /// What was set before its box was unticked or a rival took its place, by operation and parameter.
    unticked: HashMap<[&'static str; 2], Value>,
    colour: ColourEditor,
    matrix: MatrixEditor,
    pub levels: LevelsEditor,
}

impl Controls {
    /// For the link at `index`, which is the selected one.
    pub fn show(&mut self, ui: &mut Ui, cx: &AppContext, index: usize) {
        let link = &cx.work.chain().links[index];
        let in_tools = tools::show(ui, cx, index);
        self.levels.show(ui, cx, index);
        let has_control = |param: &&Param| {
            !matches!(param.domain, Domain::Region | Domain::Strokes) && !in_tools.contains(&param.name)
        };
        let params = link.step.operation.params.iter().filter(has_control);
        let (advanced, plain): (Vec<_>, Vec<_>) =
            params.partition(|param| param.advanced || (param.domain == Domain::File && !param.in_colour));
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
        let number = |ui: &mut Ui, limits| {
            number::show(ui, param, value, Offer::new(cx, index, param, limits, unticked.as_ref()))
        };
        let draw = |ui: &mut Ui| match param.domain {
            Domain::Real { min, max } | Domain::RealOr { min, max, .. } => number(ui, [min, max]),
            Domain::Whole { min, max } => number(ui, [min as f64, max as f64]),
            Domain::Choice(words) => row(ui, param, value, None, |ui| choice(ui, param, value, words)),
            Domain::Flag => flag(ui, param, value),
            Domain::Colour => row(ui, param, value, unticked.clone().or(Some(Value::Colour([255; 3]))), |ui| {
                let colour = step.settings.colour(param)?;
                self.colour.show(ui, cx, param, colour).map(Edit::to)
            }),
            Domain::File => row(ui, param, value, None, |ui| file(ui, param, value)),
            Domain::Matrix => self.matrix.show(ui, param, step.settings.matrix(param)).map(Edit::to),
            Domain::Region | Domain::Strokes => None,
        };
        match ui.push_id(param.name, draw).inner {
            Some(Edit::Set(value)) => {
                self.remember(step, |other| other.rivals(param));
                cx.edit_link(index, |link| link.step.set(param.name, value));
            }
            Some(Edit::Untick) => {
                self.remember(step, |other| other == param);
                cx.edit_link(index, |link| self.untick(&mut link.step, param));
            }
            Some(Edit::ChooseFile) => cx.send(Purpose::Setting(param)),
            None => {}
        }
    }

    fn remember(&mut self, step: &Step, is_leaving: impl Fn(&Param) -> bool) {
        let leaving = step.settings.changed().filter(|(param, _)| is_leaving(param));
        self.unticked.extend(leaving.map(|(param, value)| ([step.operation.name, param.name], value.clone())));
    }

    /// If no rival is left standing, the value that this parameter had pushed out comes back.
    fn untick(&self, step: &mut Step, param: &Param) -> Result<()> {
        step.set(param.name, None)?;
        let rivals = step.operation.params.iter().filter(|other| other.rivals(param));
        let free: Vec<_> = rivals.filter(|rival| !step.settings.changed().any(|(set, _)| set.rivals(rival))).collect();
        free.into_iter()
            .try_for_each(|rival| step.set(rival.name, self.unticked.get(&[step.operation.name, rival.name]).cloned()))
    }
}

impl Edit {
    pub(super) fn to(value: Value) -> Self {
        Self::Set(Some(value))
    }
}

/// A label, a control and a button that resets it. With `when_ticked`, the label is a checkbox
/// that sets and unsets the value.
pub(super) fn row(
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

fn choice(ui: &mut Ui, param: &Param, value: Option<&Value>, words: &'static [&'static str]) -> Option<Edit> {
    let current = value.map_or("none".into(), Value::to_string);
    let mut edit = None;
    let list = dropdown("choice").width(CHOICE_WIDTH).selected_text(text::capitalised(&current));
    let shown = list.show_ui(ui, |ui| {
        if param.default.is_none() && ui.selectable_label(value.is_none(), "None").clicked() {
            edit = Some(Edit::Set(None));
        }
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
