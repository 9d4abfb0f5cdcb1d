//! PTX, the text that kernels are compiled to, and a simulator that runs it on the CPU.
//!
//! `syntax` parses a module, `decode` turns a kernel into a `program`, and `run` interprets that, a warp at a time.
//! `checks` and `trace` watch a run. A [`Machine`] holds it all together.

#![forbid(unsafe_code)]

mod checks;
mod decode;
mod float;
mod machine;
mod memory;
mod program;
mod run;
mod signature;
mod survey;
mod syntax;
mod trace;
mod types;

pub use checks::{Finding, Threads};
pub use machine::{Kernel, Loaded, Machine};
pub use memory::{Addressing, MEMORY_BYTES, Sampler, Texels};
pub use run::{LaunchConfig, SHARED_BYTES};
pub use signature::signatures;
pub use survey::{Survey, Touches};
