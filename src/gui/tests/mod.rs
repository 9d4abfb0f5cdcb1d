//! Tests that drive the real window, with no display: by its labels, its keys and the pointer.

mod chain;
mod comparing;
mod cutout;
mod driver;
mod editing;
mod export;
mod faults;
mod files;
mod floats;
mod gpu;
mod kernel;
mod lost_work;
#[cfg(feature = "model")]
mod model;
mod random;
mod screen;
mod subject;
