//! The seam between Diptych and whatever runs its kernels.

use std::ops::Range;
use std::sync::{Arc, MutexGuard};
use std::time::Duration;

use serde::Serialize;

use crate::cancel::Cancel;
use crate::error::Result;
use crate::ptx::{LaunchConfig, Machine, Sampler, Texels};
use crate::raster::Raster;

/// One device and one stream on it. Work happens in the order of the calls, though perhaps after they return.
pub trait Driver: Send + Sync {
    fn device(&self) -> &Device;

    /// The address of so many bytes, whose contents are undefined.
    fn allocate(&self, bytes: usize) -> Result<u64>;

    /// # Safety
    /// `address` must have come from `allocate`, and is not to be used again.
    unsafe fn free(&self, address: u64);

    /// # Safety
    /// The rows must lie in one allocation.
    unsafe fn clear(&self, rows: Rows) -> Result<()>;

    /// Sends a table, without waiting for earlier work.
    ///
    /// # Safety
    /// The bytes must lie in one allocation, and `bytes` must not be pinned.
    unsafe fn write(&self, address: u64, bytes: &[u8]) -> Result<()>;

    /// Sends tight rows, and waits.
    ///
    /// # Safety
    /// `to` must lie in one allocation.
    unsafe fn upload(&self, from: &[u8], to: Rows) -> Result<()>;

    /// Waits for earlier work, and fetches rows into tight ones.
    ///
    /// # Safety
    /// `from` must lie in one allocation.
    unsafe fn download(&self, from: Rows, to: &mut [u8]) -> Result<()>;

    /// # Safety
    /// Each must lie in one allocation, and both must have as many rows of as many bytes.
    unsafe fn copy(&self, from: Rows, to: Rows) -> Result<()>;

    /// Page-locks a raster for good, where that makes transfers quicker.
    fn pin(&self, raster: &Raster);

    /// `machine_code` is the same module compiled for this device, if there is any.
    fn load(self: Arc<Self>, ptx: &str, machine_code: Option<&[u8]>) -> Result<Arc<dyn LoadedModule>>;

    /// What a kernel takes for a `cudaTextureObject_t`.
    ///
    /// # Safety
    /// The texels must lie in one allocation, which outlives the texture.
    unsafe fn create_texture(&self, texels: Texels, sampler: Sampler) -> Result<u64>;

    /// # Safety
    /// `handle` must have come from `create_texture`, and is not to be used again.
    unsafe fn destroy_texture(&self, handle: u64);

    fn synchronise(&self) -> Result<()>;

    /// Waits for what `work` launches, and gives the device's time for it. Only the simulator can stop a kernel
    /// that has started.
    fn timed(&self, cancel: &Cancel, work: &mut dyn FnMut() -> Result<()>) -> Result<Duration>;

    /// Uploads, computes and downloads in strips, all three at once, and gives the time that each was at work.
    ///
    /// # Safety
    /// As for `upload` and `download`.
    unsafe fn overlap(&self, trip: StripTrip) -> Result<[Duration; 3]>;

    /// What runs the kernels, if this is the simulator.
    fn machine(&self) -> Option<MutexGuard<'_, Machine>> {
        None
    }
}

pub trait LoadedModule: Send + Sync {
    fn function(self: Arc<Self>, name: &str) -> Result<Arc<dyn Function>>;

    /// The address of a `__constant__` or `__device__` variable.
    fn variable(&self, name: &str) -> Option<u64>;
}

pub trait Function: Send + Sync {
    /// In a cooperative launch all blocks run at once, so that they can wait for each other.
    ///
    /// # Safety
    /// There must be an argument of the right size for each parameter, and all that the kernel touches must lie
    /// in live allocations.
    unsafe fn launch(&self, config: LaunchConfig, arguments: &[&[u8]], cooperative: bool) -> Result<()>;
}

#[derive(Clone, Debug, Serialize)]
pub struct Device {
    pub index: usize,
    pub name: String,
    pub memory_bytes: usize,
    pub compute_capability: (i32, i32),
    pub multiprocessors: usize,
    /// The memory bandwidth that it is rated for.
    pub gigabytes_a_second: f64,
    /// The most dynamic shared memory that a block can have.
    #[serde(skip)]
    pub shared_bytes: usize,
}

/// Pitched rows in the device's memory.
#[derive(Clone, Copy, Debug)]
pub struct Rows {
    pub address: u64,
    pub pitch: usize,
    pub row_bytes: usize,
    pub count: usize,
}

impl Rows {
    pub fn single(address: u64, bytes: usize) -> Self {
        Self { address, pitch: bytes, row_bytes: bytes, count: 1 }
    }

    /// Panics unless the range lies within these rows.
    pub fn part(self, rows: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.count);
        Self { address: self.address + (rows.start * self.pitch) as u64, count: rows.len(), ..self }
    }

    /// Their size without the padding.
    pub fn tight_bytes(self) -> usize {
        self.row_bytes * self.count
    }
}

/// A picture's way from the host to the device and back, for [`Driver::overlap`].
pub struct StripTrip<'a> {
    pub source: &'a [u8],
    pub input: Rows,
    pub output: Rows,
    pub result: &'a mut [u8],
    pub strip_height: usize,
    /// How many rows below a strip must have arrived before it is computed.
    pub halo: usize,
    pub compute: &'a dyn Fn(Range<usize>) -> Result<()>,
}
