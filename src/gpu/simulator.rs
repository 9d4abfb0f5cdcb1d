//! The simulator as a driver. It checks every address, so it needs none of the promises that a card does.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use super::driver::{Device, Driver, Function, LoadedModule, Rows, StripTrip};
use crate::cancel::Cancel;
use crate::cpu::lock;
use crate::error::Result;
use crate::ptx::{Kernel, LaunchConfig, Loaded, MEMORY_BYTES, Machine, SHARED_BYTES, Sampler, Texels};
use crate::raster::Raster;

pub struct Simulator {
    device: Device,
    machine: Mutex<Machine>,
}

impl Simulator {
    pub fn new(machine: Machine) -> Self {
        let device = Device {
            index: 0,
            name: "Simulator".into(),
            memory_bytes: MEMORY_BYTES,
            compute_capability: (7, 5),
            // Its blocks do not all run at once, so a cooperative launch must have just one.
            multiprocessors: 1,
            gigabytes_a_second: 0.0,
            shared_bytes: SHARED_BYTES,
        };
        Self { device, machine: Mutex::new(machine) }
    }
}

fn starts(rows: Rows) -> impl Iterator<Item = u64> {
    (0..rows.count).map(move |row| rows.address + (row * rows.pitch) as u64)
}

impl Driver for Simulator {
    fn device(&self) -> &Device {
        &self.device
    }

    fn allocate(&self, bytes: usize) -> Result<u64> {
        lock(&self.machine).allocate(bytes)
    }

    unsafe fn free(&self, address: u64) {
        lock(&self.machine).free(address);
    }

    unsafe fn clear(&self, rows: Rows) -> Result<()> {
        let zeros = vec![0; rows.row_bytes];
        starts(rows).try_for_each(|at| lock(&self.machine).write(at, &zeros))
    }

    unsafe fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        lock(&self.machine).write(address, bytes)
    }

    unsafe fn upload(&self, from: &[u8], to: Rows) -> Result<()> {
        starts(to).zip(from.chunks(to.row_bytes.max(1))).try_for_each(|(at, row)| lock(&self.machine).write(at, row))
    }

    unsafe fn download(&self, from: Rows, to: &mut [u8]) -> Result<()> {
        starts(from)
            .zip(to.chunks_mut(from.row_bytes.max(1)))
            .try_for_each(|(at, row)| lock(&self.machine).read(at, row))
    }

    unsafe fn copy(&self, from: Rows, to: Rows) -> Result<()> {
        starts(from)
            .zip(starts(to))
            .try_for_each(|(source, target)| lock(&self.machine).copy(source, target, from.row_bytes))
    }

    fn pin(&self, _: &Raster) {}

    fn load(self: Arc<Self>, ptx: &str, _: Option<&[u8]>) -> Result<Arc<dyn LoadedModule>> {
        let loaded = lock(&self.machine).load(ptx)?;
        Ok(Arc::new(SimulatedModule { simulator: self, loaded }))
    }

    unsafe fn create_texture(&self, texels: Texels, sampler: Sampler) -> Result<u64> {
        lock(&self.machine).create_texture(texels, sampler)
    }

    unsafe fn destroy_texture(&self, handle: u64) {
        lock(&self.machine).destroy_texture(handle);
    }

    fn synchronise(&self) -> Result<()> {
        Ok(())
    }

    fn timed(&self, cancel: &Cancel, work: &mut dyn FnMut() -> Result<()>) -> Result<Duration> {
        let earlier = std::mem::replace(&mut lock(&self.machine).limits.cancel, cancel.clone());
        let done = work();
        lock(&self.machine).limits.cancel = earlier;
        done.map(|()| Duration::ZERO)
    }

    /// A strip is computed as soon as its halo has arrived, so one that reads further gets wrong bytes here too.
    unsafe fn overlap(&self, trip: StripTrip) -> Result<[Duration; 3]> {
        let StripTrip { source, input, output, result, strip_height, halo, compute } = trip;
        let mut arrived = 0;
        for top in (0..input.count).step_by(strip_height) {
            let needed = (top + strip_height + halo).min(input.count);
            // SAFETY: the simulator checks the rows.
            unsafe { self.upload(&source[arrived * input.row_bytes..], input.part(arrived..needed)) }?;
            compute(top..(top + strip_height).min(input.count))?;
            arrived = needed;
        }
        // SAFETY: as above.
        unsafe { self.download(output, result) }.map(|()| [Duration::ZERO; 3])
    }

    fn machine(&self) -> Option<MutexGuard<'_, Machine>> {
        Some(lock(&self.machine))
    }
}

struct SimulatedModule {
    simulator: Arc<Simulator>,
    loaded: Loaded,
}

impl Drop for SimulatedModule {
    fn drop(&mut self) {
        lock(&self.simulator.machine).unload(&self.loaded);
    }
}

impl LoadedModule for SimulatedModule {
    fn variable(&self, name: &str) -> Option<u64> {
        self.loaded.variable(name)
    }

    fn function(self: Arc<Self>, name: &str) -> Result<Arc<dyn Function>> {
        Ok(Arc::new(SimulatedFunction { kernel: self.loaded.kernel(name)?, module: self }))
    }
}

struct SimulatedFunction {
    module: Arc<SimulatedModule>,
    kernel: Kernel,
}

impl Function for SimulatedFunction {
    unsafe fn launch(&self, config: LaunchConfig, arguments: &[&[u8]], _: bool) -> Result<()> {
        lock(&self.module.simulator.machine).launch(&self.kernel, config, arguments)
    }
}
