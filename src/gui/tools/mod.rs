//! The steps that are worked with the pointer. Only the cutout is known by name: any other step gets its
//! controls from its parameters and their roles.

pub mod cutout;
pub mod framing;

use eframe::egui::Ui;

use super::context::{AppContext, Compute, Preferences, Tool};
use crate::document::{Chain, Link};
use crate::ops::{Group, Operation, Step};
use crate::param::Role;

/// A step as the user adds it.
pub fn new_link(operation: &'static Operation, cx: &AppContext) -> Link {
    cutout::as_preferred(Link::new(operation), &cx.preferences, &cx.compute)
}

/// What a new window starts with.
pub fn first_chain(preferences: &Preferences, compute: &Compute) -> Chain {
    Chain { links: vec![cutout::as_preferred(Link::new(cutout::OPERATION), preferences, compute)] }
}

/// Whether a step's controls need the picture that goes into it: to be marked on, for its size or for its histogram.
pub fn needs_input(link: &Link) -> bool {
    let has = |role| link.step.operation.param_for(role).is_some();
    link.rectangle_param().is_some() || has(Role::Width) || has(Role::BlackPoint)
}

/// Whether a step's result shows another part of the scene than its input, or shows it turned.
pub fn reframes(step: &Step) -> bool {
    let only_scales = step.operation.param_for(Role::Scale).is_some();
    let moves = step.operation.group == Group::Geometry && !only_scales && step.settings.changed().next().is_some();
    moves || cutout::is_cropped(step)
}

/// Whether a click on the pictures traces a pixel of the user's kernel.
pub fn traces(cx: &AppContext) -> bool {
    let is_free = cx.tool() == Tool::Pan || (cx.tool() == Tool::Rectangle && !cutout::picks(cx));
    is_free && cx.panes.as_ref().is_some_and(|panes| panes.kernel(cx).is_some())
}

/// What to do next, for a tool that has not been used yet.
pub fn hint(cx: &AppContext) -> Option<&'static str> {
    if traces(cx) && cx.compute.kernel.as_ref().is_some_and(|kernel| !kernel.inquiry.has_traced) {
        return Some("Click a pixel to see which thread wrote it, and from what");
    }
    let link = cx.work.tuned_link()?;
    match cx.tool() {
        Tool::Eyedropper(_) => Some("Click a picture to take its colour"),
        Tool::Rectangle | Tool::Brush(_) if !link.step.is_ready() => {
            Some("Click an object to cut it out, or drag a rectangle around it")
        }
        Tool::Straighten => Some("Drag along something that should be level or upright"),
        Tool::Rectangle if link.can_turn() && !link.has_marks() => Some("Drag a rectangle around the part to keep"),
        _ => None,
    }
}

/// Draws the tools of the step at `index`, and names the parameters that they stand for.
pub fn show(ui: &mut Ui, cx: &AppContext, index: usize) -> &'static [&'static str] {
    let link = &cx.work.chain().links[index];
    if cx.work.tuned_link().is_some_and(Link::can_turn) {
        framing::show(ui, cx);
    }
    if link.step.operation == cutout::OPERATION { cutout::show(ui, cx, index) } else { &[] }
}
