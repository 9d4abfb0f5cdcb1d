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
mod start;
mod texture;
mod transfer;

pub use cuda::{devices, is_absent};
pub use driver::{Device, LaunchConfig, Sampler, Texels};
pub(crate) use kernel::module;
pub use kernel::{Argument, Kernel, Module};
pub use memory::{Buffer, DeviceRaster, Image};
pub use overlap::{InStrips, Overlapped};
pub use round_trip::RoundTrip;
pub use start::{Gpu, choose_device, chosen_device};
pub use texture::TEXTURE_ALIGNMENT;
