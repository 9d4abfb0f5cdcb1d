//! The operations. Each folder registers an [`Operation`], which is all that other layers know of it.

pub mod blur;
pub mod canny;
pub mod canvas;
pub mod convolve;
pub mod crop;
pub mod cutout;
pub mod dog;
pub mod grey;
pub mod levels;
pub mod median;
pub mod resize;
pub mod sharpen;
pub mod sobel;

mod operation;
mod plan;
mod prior;
mod prompt;
mod step;
#[cfg(test)]
pub mod testing;

use operation::{Drafting, Guidance, Registered};
pub use operation::{Group, Operation, operations};
use plan::Sequence;
pub use plan::{GpuRun, Plan};
pub use prior::{PRIOR_SIDE, Prior};
pub use prompt::Prompt;
pub use step::Step;

pub use crate::cpu::Job;
