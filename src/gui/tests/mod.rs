//! Tests that drive the real window, with no display: by its labels, its keys and the pointer.

mod chain;
mod comparing;
mod cutout;
mod driver;
mod faults;
mod feel;
mod files;
mod gpu;
mod kernel;
#[cfg(feature = "model")]
mod model;
mod random;
mod screen;
