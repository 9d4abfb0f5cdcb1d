//! The cutout's brushes, its switch for the model, and the other pictures that it can give.

use eframe::egui::{Align2, Button, Color32, DragValue, FontId, Response, Slider, Ui, Vec2, vec2};

use crate::document::{Chain, Link};
use crate::engine::MODEL_MEGABYTES;
use crate::error::Result;
use crate::gui::commands::Command;
use crate::gui::context::{
    AppContext, BRUSH_SIZES, Backdrop, Compute, ComputeRequest, Edit, Pick, PreferenceChange, Preferences, Tool,
    ViewChange, Work,
};
use crate::gui::dialogs::DialogRequest;
use crate::gui::icons;
use crate::gui::theme::{GAP, ROW, brush_colour, palette};
use crate::gui::widgets::{command_widget, from_right, icon_button, remainder, segmented};
use crate::ops::{self, Group, Operation, Step};
use crate::param::{Brush, Stroke, Value};

pub static OPERATION: &Operation = &ops::cutout::OPERATION;

const TOOLS: [(Tool, &str, &str); 6] = [
    (Tool::Rectangle, icons::RECTANGLE, "Select"),
    (Tool::Brush(Brush::Keep), icons::KEEP, "Keep"),
    (Tool::Brush(Brush::Remove), icons::REMOVE, "Remove"),
    (Tool::Brush(Brush::Hair), icons::HAIR, "Hair"),
    (Tool::Brush(Brush::Erase), icons::ERASE, "Erase"),
    (Tool::Pan, icons::HAND, "Pan"),
];

/// The radius of the stroke that a click leaves, as a fraction of the picture's width.
const DAB_RADIUS: f32 = 0.005;

/// What an export is a picture of.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Contents {
    #[default]
    Result,
    Cropped,
    Mask,
}

pub fn is_among(steps: &[Step]) -> bool {
    steps.iter().any(|step| step.operation == OPERATION)
}

pub fn is_cropped(step: &Step) -> bool {
    step.operation == OPERATION && step.settings.get("crop") == Some(&Value::Flag(true))
}

pub fn dab(brush: Brush, place: [f32; 2]) -> Stroke {
    Stroke { brush, radius: DAB_RADIUS, points: vec![place.map(|part| (part * 1e5).round() / 1e5)] }
}

pub fn has_keep_strokes(link: &Link) -> bool {
    link.strokes().iter().any(|stroke| stroke.brush == Brush::Keep)
}

/// Whether the choice of object is Diptych's.
pub fn has_found_subject(link: &Link) -> bool {
    link.finds_subject() && !has_keep_strokes(link)
}

/// The same cut, as a mask that lies over the input.
pub fn as_hard_mask(step: &Step) -> Result<Step> {
    let mut step = step.clone();
    [("show", "mask"), ("edge", "hard"), ("crop", "false")]
        .iter()
        .try_for_each(|(name, word)| step.settings.set_text(name, word))?;
    Ok(step)
}

/// Whether a click takes or leaves the object under it. A rectangle or a trimap of the user's own rules that out.
pub fn picks(cx: &AppContext) -> bool {
    let is_open = |link: &Link| link.finds_subject() || !link.step.is_ready() || !cx.work.document.has_own_marks();
    cx.tool() == Tool::Rectangle
        && cx.work.tuned_link().is_some_and(|link| link.step.operation == OPERATION && is_open(link))
}

pub fn paint(stroke: Stroke, cx: &AppContext) {
    match stroke.brush == Brush::Keep && cx.work.tuned_link().is_some_and(has_found_subject) {
        true => cx.send(ComputeRequest::Pick(Pick::Keep(stroke))),
        false => cx.edit_selected(|link| link.add_stroke(stroke)),
    }
}

/// A rectangle takes the place of the clicks before it.
pub fn forget_clicks(link: &mut Link) -> Result<()> {
    let was_clicked = link.finds_subject();
    link.retain_strokes(|stroke| !was_clicked || stroke.radius != DAB_RADIUS || stroke.points.len() > 1)
}

/// Leaves the choice of object to the selected cutout, or else to the last one, or else to a new one.
pub fn find_subject(cx: &AppContext) {
    let change = |link: &mut Link| link.retain_strokes(|stroke| stroke.brush != Brush::Keep).and(link.find_subject());
    let mut new = super::new_link(OPERATION, cx);
    if let Some(index) = nearest(cx) {
        cx.send(Edit::Select(Some(index)));
        cx.edit_link(index, change);
    } else if cx.check(change(&mut new)).is_some() {
        cx.send(Edit::Add(new));
    }
}

/// A preset that finds its subject does so with the model, if that is there.
pub fn with_the_model(mut chain: Chain, cx: &AppContext) -> Result<Chain> {
    let is_there = cx.compute.resolver.model().is_downloaded();
    let was_made_before = cx.work.chain().links.iter().any(|link| link.step.operation == OPERATION && link.has_marks());
    chain
        .links
        .iter_mut()
        .filter(|link| is_there && !was_made_before && link.finds_subject())
        .try_for_each(recognise)?;
    Ok(chain)
}

/// The steps that give these contents, by way of the last cutout.
pub fn steps_for(contents: Contents, mut steps: Vec<Step>) -> Result<Vec<Step>> {
    match (contents, steps.iter_mut().rfind(|step| step.operation == OPERATION)) {
        (Contents::Cropped, Some(step)) => step.settings.set_text("crop", "true")?,
        (Contents::Mask, Some(step)) => step.settings.set_text("show", "mask")?,
        _ => {}
    }
    Ok(steps)
}

/// The work's steps without whatever would move the result away from the picture that is painted on.
/// A stroke then lands where it is drawn in either pane, and can reach what a crop would hide.
pub fn steps_for_painting(work: &Work) -> Vec<Step> {
    let mut steps = work.steps_before_selected();
    for link in work.links_from_selected().iter().filter(|link| link.runs()) {
        let mut step = link.step.clone();
        let stays_in_place = match is_cropped(&step) {
            true => step.set("crop", None).is_ok(),
            false => step.operation.group != Group::Geometry,
        };
        steps.extend(stays_in_place.then_some(step));
    }
    steps
}

/// A new cutout recognises objects if the last one was told to, and the model is still there.
pub(super) fn as_preferred(link: Link, preferences: &Preferences, compute: &Compute) -> Link {
    let mut guided = link.clone();
    let is_wanted =
        preferences.recognise && link.step.operation == OPERATION && compute.resolver.model().is_downloaded();
    if is_wanted && recognise(&mut guided).is_ok() { guided } else { link }
}

fn recognise(link: &mut Link) -> Result<()> {
    link.step.settings.set_text("guide", "model")
}

/// The index of the selected cutout, or else of the last one.
fn nearest(cx: &AppContext) -> Option<usize> {
    let is_cutout = |link: &Link| link.step.operation == OPERATION && link.enabled;
    let selected = cx.work.selected.filter(|_| cx.work.tuned_link().is_some_and(is_cutout));
    selected.or_else(|| cx.work.chain().links.iter().rposition(is_cutout))
}

/// Opens a cutout's controls, adding one if there is none.
pub fn select(cx: &AppContext) {
    cx.send(nearest(cx).map_or_else(|| Edit::Add(super::new_link(OPERATION, cx)), |index| Edit::Select(Some(index))));
}

/// Lets the selected cutout use the model, or asks for the model if that is not there.
pub fn start_recognising(cx: &AppContext) {
    if !cx.compute.resolver.model().is_downloaded() {
        return cx.send(DialogRequest::Model);
    }
    cx.edit_selected(|link| if link.step.operation == OPERATION { recognise(link) } else { Ok(()) });
    cx.send(PreferenceChange::Recognise(true));
    cx.send(ComputeRequest::RunAgain);
}

/// Lets every cutout do without the model.
pub fn go_by_colour(cx: &AppContext) {
    for (index, _) in cx.work.chain().links.iter().enumerate().filter(|(_, link)| link.step.wants_prior()) {
        cx.edit_link(index, |link| link.step.set("guide", None));
    }
}

pub(super) fn show(ui: &mut Ui, cx: &AppContext, index: usize) -> &'static [&'static str] {
    if let Some(link) = cx.work.tuned_link() {
        tool_row(ui, cx);
        if matches!(cx.tool(), Tool::Brush(_)) {
            brush_row(ui, cx, link);
        }
    }
    from_right(ui, |ui| {
        command_widget(ui, cx, Command::FindSubject, |ui, on| ui.add(Button::new("Find the subject").selected(on)));
        remainder(ui, |ui| recognition_switch(ui, cx, index));
    });
    backdrop_row(ui, cx);
    &["guide"]
}

fn backdrop_row(ui: &mut Ui, cx: &AppContext) {
    ui.horizontal(|ui| {
        ui.label("See on").on_hover_text("On the screen only. U takes the next.");
        ui.spacing_mut().button_padding.x = GAP * 0.75;
        segmented(ui, |ui| {
            for backdrop in Backdrop::ALL {
                let button = ui.add(Button::selectable(cx.view.backdrop == backdrop, format!("{backdrop:?}")));
                if button.accessible_name(format!("See on {backdrop:?}")).clicked() {
                    cx.send(ViewChange::Backdrop(backdrop));
                }
            }
        });
    });
}

fn tool_row(ui: &mut Ui, cx: &AppContext) {
    let size = vec2(ui.available_width() / TOOLS.len() as f32, 44.0);
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        for (tool, icon, title) in TOOLS {
            command_widget(ui, cx, Command::Use(tool), |ui, on| tool_button(ui, tool, [icon, title], size, on));
        }
    });
}

fn brush_row(ui: &mut Ui, cx: &AppContext, link: &Link) {
    const FIELD_WIDTH: f32 = 64.0;
    let mut size = cx.view.brush_size;
    from_right(ui, |ui| {
        ui.spacing_mut().item_spacing.x = GAP / 4.0;
        let clear = |ui: &mut Ui| icon_button(ui, icons::RESET, "Clear all strokes", false);
        if ui.add_enabled_ui(!link.strokes().is_empty(), clear).inner.clicked() {
            cx.edit_selected(Link::clear_strokes);
        }
        remainder(ui, |ui| {
            ui.spacing_mut().item_spacing.x = GAP;
            ui.label("Size");
            ui.spacing_mut().slider_width = ui.available_width() - FIELD_WIDTH - GAP;
            ui.spacing_mut().interact_size.y = 16.0;
            let slider = Slider::new(&mut size, BRUSH_SIZES).logarithmic(true).show_value(false);
            ui.add(slider).accessible_name("Brush size");
            let field = DragValue::new(&mut size).range(BRUSH_SIZES).speed(0.05).max_decimals(2).suffix("%");
            let field = ui.add(field.min_size(vec2(FIELD_WIDTH, ROW - 2.0))).accessible_name("Brush size value");
            field.on_hover_text("In percent of the picture's width");
        });
    });
    if size != cx.view.brush_size {
        cx.send(ViewChange::BrushSize(size));
    }
}

fn recognition_switch(ui: &mut Ui, cx: &AppContext, index: usize) {
    let mut is_on = cx.work.chain().links[index].step.wants_prior();
    if !cfg!(feature = "model") && !is_on {
        return;
    }
    let tip = format!(
        "A model tells the object from a background that looks like it. It runs on this computer, after one \
         download of {MODEL_MEGABYTES} MB."
    );
    if !ui.checkbox(&mut is_on, "Recognise objects").on_hover_text(tip).changed() {
        return;
    }
    if is_on {
        start_recognising(cx);
    } else {
        cx.edit_link(index, |link| link.step.set("guide", None));
        cx.send(PreferenceChange::Recognise(false));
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
