//! Diptych cuts out, resizes, blurs and finds edges, with the same bytes from the CPU and a CUDA GPU.
//!
//! The modules are layers, which `docs/architecture.md` describes and `tests/layers.rs` holds in order.

// Some of what the layers offer is used by the window or the model alone.
#![cfg_attr(not(all(feature = "gui", feature = "model")), allow(dead_code, unused_imports))]

mod cancel;
mod cli;
mod codec;
mod compare;
mod cpu;
mod document;
mod engine;
mod error;
mod gpu;
#[cfg(feature = "gui")]
mod gui;
mod imgproc;
mod lab;
mod ops;
mod param;
#[cfg(feature = "gui")]
mod preview;
mod ptx;
mod raster;
mod segment;

pub use cli::main;
/// For `benches/window.rs` alone.
#[cfg(feature = "gui")]
#[doc(hidden)]
pub use gui::Probe;
