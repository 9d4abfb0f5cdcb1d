//! The panels around the stage.

mod controls;
mod cutout;
mod inspector;
mod kernel;
mod status;
mod steps;
mod timing;
mod toolbar;

pub use inspector::Inspector;
