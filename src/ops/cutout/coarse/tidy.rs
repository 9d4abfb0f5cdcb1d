//! Dropping islands and filling pinholes.

use crate::imgproc::components::{Component, connected_components};

use crate::ops::cutout::marks::certainty;

/// A component of the object is an island, and a gap in it a pinhole, when so many would not make up
/// the largest component.
const ISLANDS_PER_OBJECT: usize = 10;
/// The model joins the components of an object that lies behind something, so smaller ones count.
const GUIDED_ISLANDS_PER_OBJECT: usize = 100;
const PINHOLES_PER_OBJECT: usize = 400;

/// Drops islands and fills pinholes, unless they hold something certain.
pub fn tidy(object: &mut [bool], marks: &[u8], width: usize, has_model_prior: bool) {
    let islands = if has_model_prior { GUIDED_ISLANDS_PER_OBJECT } else { ISLANDS_PER_OBJECT };
    let parts = connected_components(object.to_vec(), width);
    let gaps = connected_components(object.iter().map(|object| !object).collect(), width);
    let largest = parts.iter().map(Component::size).max().unwrap_or(0);
    for (side, components, per_object) in [(false, gaps, PINHOLES_PER_OBJECT), (true, parts, islands)] {
        for component in components.iter().filter(|component| component.size() * per_object < largest) {
            if component.cells().all(|cell| certainty(marks[cell]) != Some(side)) {
                component.cells().for_each(|cell| object[cell] = !side);
            }
        }
    }
}
