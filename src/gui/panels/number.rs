//! A number: a field to drag or type in, over a slider.

use eframe::egui::{DragValue, Slider, SliderClamping, Ui, vec2};

use super::controls::{Edit, row};
use crate::gui::context::AppContext;
use crate::gui::text;
use crate::gui::theme::{GAP, ROW};
use crate::ops::Step;
use crate::param::{Domain, PIXELS, Param, Role, Value};

const FIELD_WIDTH: f32 = 72.0;
/// No slider helps across a wider range than this.
const WIDEST_SLIDER: f64 = 1e6;

/// How a number is offered.
pub struct Offer {
    limits: [f64; 2],
    /// What it starts from when it is ticked.
    unset: f64,
    /// The part of its range that is worth a slider.
    slider: Option<[f64; 2]>,
    is_logarithmic: bool,
    can_be_unticked: bool,
}

impl Offer {
    /// For a parameter of the link at `index`. `unticked` is the value that it last had.
    pub fn new(cx: &AppContext, index: usize, param: &Param, limits: [f64; 2], unticked: Option<&Value>) -> Self {
        let link = &cx.work.chain().links[index];
        let operation = link.step.operation;
        let [min, max] = limits;
        let last_or = |usual: f64| unticked.and_then(Value::number).unwrap_or(usual);
        // What a step starts with, and has nothing to put in the place of, it cannot do without.
        let is_needed = || {
            let has_rival = operation.params.iter().any(|other| other.rivals(param));
            !has_rival && Step::introduced(operation).settings.get(param.name).is_some()
        };
        let plain = Self {
            limits,
            unset: last_or((min + (max - min) / 4.0).round()),
            slider: Some(limits),
            // Small radii and gains matter most, so a wide range is logarithmic. Levels of grey all matter alike.
            is_logarithmic: max - min > 40.0 && param.default.is_some(),
            can_be_unticked: param.default.is_none() && !is_needed(),
        };
        let input = cx.compute.processors.input(&cx.work).map(|input| input.raster().shape());
        match (param.role, input) {
            // A size that is unset shows what it works out at, and its slider stays near the picture's own.
            (Some(role @ (Role::Width | Role::Height | Role::Scale)), Some(input)) => {
                let output = link.step.output(input).unwrap_or(input);
                let axis = usize::from(role == Role::Height);
                let [own, result] = [input, output].map(|shape| shape.size()[axis] as f64);
                let (unset, slider) = match role {
                    Role::Scale => (result / own, [0.02, 4.0]),
                    _ => (result, [16.0, (4.0 * own).max(1024.0)]),
                };
                Self { unset, slider: Some(slider), is_logarithmic: true, ..plain }
            }
            (Some(Role::Width | Role::Height | Role::Scale), None) => {
                Self { unset: 1.0, is_logarithmic: true, ..plain }
            }
            // Right angles have buttons, so the slider is for straightening.
            (Some(Role::Rotation), _) => Self {
                slider: Some([-44.0, 44.0].map(|tilt| link.right_angle() + tilt)),
                is_logarithmic: false,
                ..plain
            },
            // These have handles on the histogram.
            (Some(Role::BlackPoint | Role::WhitePoint | Role::Gamma), _) => Self { slider: None, ..plain },
            (Some(Role::OddSide), _) => Self { unset: last_or(5.0), is_logarithmic: true, ..plain },
            // An optional length, such as the blur behind a cutout, starts in proportion to the picture.
            (None, Some(input)) if param.unit == PIXELS && plain.can_be_unticked => {
                let usual = (input.width.max(input.height) as f64 / 80.0).round().clamp(min, max);
                Self { unset: last_or(usual), is_logarithmic: true, ..plain }
            }
            _ if max - min > WIDEST_SLIDER => Self { unset: last_or(1.0), slider: None, ..plain },
            _ => plain,
        }
    }
}

pub(super) fn show(ui: &mut Ui, param: &Param, value: Option<&Value>, offer: Offer) -> Option<Edit> {
    let [min, max] = offer.limits;
    let is_whole = matches!(param.domain, Domain::Whole { .. });
    let given = value.and_then(Value::number);
    let before = given.unwrap_or(if is_whole { offer.unset.round() } else { (offer.unset * 1e3).round() / 1e3 });
    let as_value = |number: f64| match (number.clamp(min, max), param.role) {
        (number, Some(Role::OddSide)) => Value::Whole(number.round() as i64 | 1),
        (number, _) if is_whole => Value::Whole(number.round() as i64),
        (number, _) => Value::Real(number),
    };
    let stride = if param.role == Some(Role::OddSide) { 2.0 } else { 1.0 };
    let decimals = if is_whole { 0 } else { 3 };
    let mut number = before;
    ui.spacing_mut().item_spacing.y = 0.0;
    let fade = |ui: &mut Ui| ui.multiply_opacity(if given.is_some() { 1.0 } else { 0.55 });

    let mut edit = row(ui, param, value, offer.can_be_unticked.then(|| as_value(before)), |ui| {
        let speed = (number.abs() / 200.0).max(if is_whole { 0.1 } else { 0.005 });
        // Any number here would pass for the one that the step works out for itself.
        let is_worked_out = given.is_none() && (value.is_some() || offer.slider.is_none());
        let field = DragValue::new(&mut number).range(min..=max).clamp_existing_to_range(false).speed(speed);
        let field = field
            .max_decimals(decimals)
            .custom_formatter(|number, _| if is_worked_out { "Auto".into() } else { number.to_string() });
        let field = field.update_while_editing(false).min_size(vec2(FIELD_WIDTH, ROW - 2.0));
        let unit = if matches!(param.unit, "" | "°") { param.unit.into() } else { format!(" {}", param.unit) };
        let add = |ui: &mut Ui| {
            fade(ui);
            ui.add(field.suffix(unit)).accessible_name(format!("{} value", param.label)).changed()
        };
        let typed = ui.scope(add).inner.then(|| Edit::to(as_value(number)));
        let Domain::RealOr { word, .. } = param.domain else { return typed };
        ui.add_space(GAP / 4.0);
        let is_on = value == Some(&Value::Choice(word));
        let was_clicked = ui.selectable_label(is_on, text::capitalised(word)).on_hover_text(param.help).clicked();
        typed.or(was_clicked.then(|| Edit::to(if is_on { as_value(before) } else { Value::Choice(word) })))
    });

    if let Some([low, high]) = offer.slider {
        fade(ui);
        ui.spacing_mut().slider_width = ui.available_width();
        ui.spacing_mut().interact_size.y = 16.0;
        let slider = Slider::new(&mut number, low..=high).show_value(false).clamping(SliderClamping::Never);
        let slider = slider.logarithmic(offer.is_logarithmic).smallest_positive(if is_whole { 1.0 } else { 0.1 });
        let slider = if is_whole { slider.step_by(stride) } else { slider }.max_decimals(decimals);
        let is_filled = low >= 0.0 && given.is_some() && param.role != Some(Role::Rotation);
        if ui.add(slider.trailing_fill(is_filled)).accessible_name(param.label).changed() {
            edit = edit.or(Some(Edit::to(as_value(number))));
        }
    }
    edit
}
