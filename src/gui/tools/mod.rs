//! What the window knows about particular operations: those that are worked with the pointer.
//! Every other step gets its controls from its parameters alone.

pub mod cutout;

use eframe::egui::Ui;

use super::context::{AppContext, Compute, Preferences, Tool};
use crate::document::{Chain, Link};
use crate::ops::{Operation, Step};
use crate::param::Param;

/// A step as the user adds it.
pub fn new_link(operation: &'static Operation, cx: &AppContext) -> Link {
    cutout::as_preferred(Link::new(operation), &cx.preferences, &cx.compute)
}

/// What a new window starts with.
pub fn first_chain(preferences: &Preferences, compute: &Compute) -> Chain {
    Chain { links: vec![cutout::as_preferred(Link::new(cutout::OPERATION), preferences, compute)] }
}

/// Whether a step's controls need the picture that goes into it: to be marked on, or for its size.
pub fn needs_input(link: &Link) -> bool {
    link.rectangle_param().is_some() || link.step.settings.iter().any(|(param, _)| is_size(param))
}

/// Whether a parameter gives the size of the step's result.
pub fn is_size(param: &Param) -> bool {
    matches!(param.name, "width" | "height" | "scale")
}

/// Whether a step's result shows another part of the scene than its input, or shows it turned.
pub fn reframes(step: &Step) -> bool {
    cutout::is_cropped(step)
}

/// What to do next, for a tool that has not been used yet.
pub fn hint(cx: &AppContext) -> Option<&'static str> {
    let link = cx.work.tuned_link()?;
    match cx.tool() {
        Tool::Eyedropper(_) => Some("Click a picture to take its colour"),
        Tool::Rectangle | Tool::Brush(_) if !link.step.is_ready() => {
            Some("Drag a rectangle around an object to cut it out")
        }
        _ => None,
    }
}

/// Draws the tools of the step at `index`, and names the parameters that they stand for.
pub fn show(ui: &mut Ui, cx: &AppContext, index: usize) -> &'static [&'static str] {
    let link = &cx.work.chain().links[index];
    if link.step.operation == cutout::OPERATION { cutout::show(ui, cx, index) } else { &[] }
}
