//! Buffers, launches and transfers, over a [`driver::Driver`].
//!
//! Kernels go to one stream in order, so a buffer may be dropped as soon as the last kernel
//! that uses it has been launched.

mod cuda;
mod driver;
mod kernel;
mod memory;
mod overlap;
mod round_trip;
mod simulator;
mod start;
#[cfg(test)]
mod tests;
mod texture;
mod transfer;

pub use crate::ptx::{Addressing, LaunchConfig, Sampler, Texels};
pub use cuda::{devices, driver_version, is_absent, usable as usable_device};
pub use driver::{Device, Rows};
pub(crate) use kernel::module;
pub use kernel::{Argument, Kernel, Loaded, Module};
pub use memory::{Buffer, DeviceRaster, Image};
pub use overlap::{InStrips, Overlapped};
pub use round_trip::RoundTrip;
pub use start::{Gpu, choose_device, chosen_device};
pub use texture::{TEXTURE_ALIGNMENT, Texture};
