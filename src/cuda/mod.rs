//! The GPU through the driver alone: the device, its memory, transfers and kernels.
//!
//! Kernels go to one stream in order, so a buffer may be dropped as soon as the last kernel
//! that uses it has been launched.

mod device;
mod fault;
mod kernel;
mod memory;
mod overlap;
mod round_trip;
mod texture;
mod transfer;

pub use device::{Device, Gpu, choose_device, devices};
pub(crate) use kernel::module;
pub use kernel::{Argument, Grid, Kernel, Module};
pub use memory::{Buffer, DeviceRaster, Image};
pub use overlap::{InStrips, Overlapped, StripRun};
pub use round_trip::RoundTrip;
pub use texture::{Sampler, TEXTURE_ALIGNMENT, Texels};
