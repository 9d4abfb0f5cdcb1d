//! A started device, and the choice of which one.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use super::cuda::Card;
use super::driver::{Device, Driver};
use super::kernel::Modules;
use super::memory::Pool;
use super::simulator::Simulator;
use crate::cancel::Cancel;
use crate::cpu::lock;
use crate::error::{Error, Result};
use crate::ptx::Machine;

/// The compute capability that `kernels/ops/tensor_cores.cu` is built for.
const TENSOR_CORES: (i32, i32) = (8, 0);

static CHOSEN: Mutex<Option<usize>> = Mutex::new(None);

/// Sets the device that [`Gpu::start`] takes. Until then it takes the first.
pub fn choose_device(index: usize) {
    *lock(&CHOSEN) = Some(index);
}

pub fn chosen_device() -> Option<usize> {
    *lock(&CHOSEN)
}

/// Clones share the stream and the loaded modules.
#[derive(Clone)]
pub struct Gpu {
    pub(super) driver: Arc<dyn Driver>,
    pub(super) modules: Modules,
    pub(super) pool: Pool,
    has_tensor_cores: bool,
}

impl Gpu {
    /// Starts the chosen card, which takes about a quarter of a second.
    pub fn start() -> Result<Self> {
        Ok(Self::over(Arc::new(Card::start(chosen_device().unwrap_or(0))?)))
    }

    /// Runs the same PTX on the CPU.
    pub fn simulator(machine: Machine) -> Self {
        Self::over(Arc::new(Simulator::new(machine)))
    }

    fn over(driver: Arc<dyn Driver>) -> Self {
        let has_tensor_cores = driver.device().compute_capability >= TENSOR_CORES;
        Self { driver, modules: Modules::default(), pool: Pool::default(), has_tensor_cores }
    }

    pub fn device(&self) -> &Device {
        self.driver.device()
    }

    pub fn has_tensor_cores(&self) -> bool {
        self.has_tensor_cores
    }

    /// The same card, given the kernels of an older one.
    #[cfg(test)]
    pub fn without_tensor_cores(&self) -> Self {
        Self { has_tensor_cores: false, ..self.clone() }
    }

    /// The simulator can run their kernels too, though slowly.
    #[cfg(test)]
    pub fn with_tensor_cores_if_possible(&self) -> Self {
        Self { has_tensor_cores: self.has_tensor_cores || self.is_simulator(), ..self.clone() }
    }

    pub fn is_simulator(&self) -> bool {
        self.machine().is_some()
    }

    /// None for a card.
    pub fn machine(&self) -> Option<MutexGuard<'_, Machine>> {
        self.driver.machine()
    }

    /// Waits for `work`'s launches, and measures them on the device. The simulator's time is zero.
    pub fn timed<T>(&self, cancel: &Cancel, mut work: impl FnMut() -> Result<T>) -> Result<(T, Duration)> {
        let mut value = None;
        let time = self.driver.timed(cancel, &mut || work().map(|done| value = Some(done)))?;
        Ok((value.ok_or_else(|| Error::Internal("the driver did not run the work that it timed".into()))?, time))
    }
}
