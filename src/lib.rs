//! Diptych cuts out, resizes, blurs and finds edges, with the same bytes from the CPU and a CUDA GPU.
//!
//! Modules import only from those listed after them: `gui`, `cli`, `lab`, `engine`, `model`, `document`,
//! `compare`, `ops`, `cuda` and `cpu`, `io`, and then `raster`, `param`, `cancel` and `error`.

// Some of what the layers offer is used by the window or the model alone.
#![cfg_attr(not(all(feature = "gui", feature = "model")), allow(dead_code, unused_imports))]

mod cancel;
mod cli;
mod compare;
mod cpu;
mod cuda;
mod document;
mod engine;
mod error;
#[cfg(feature = "gui")]
mod gui;
mod io;
mod lab;
#[cfg_attr(not(feature = "model"), path = "model/absent.rs")]
mod model;
mod ops;
mod param;
mod raster;

pub use cli::main;
