//! A started device, and the choice of which one.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::cuda::Card;
use super::driver::{Device, Driver};
use super::kernel::Modules;
use super::memory::Pool;
use crate::cpu::lock;
use crate::error::{Error, Result};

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
}

impl Gpu {
    /// Starts the chosen card, which takes about a quarter of a second.
    pub fn start() -> Result<Self> {
        Ok(Self::over(Arc::new(Card::start(chosen_device().unwrap_or(0))?)))
    }

    fn over(driver: Arc<dyn Driver>) -> Self {
        Self { driver, modules: Modules::default(), pool: Pool::default() }
    }

    pub fn device(&self) -> &Device {
        self.driver.device()
    }

    /// Waits for `work`'s launches, and measures them on the device.
    pub fn timed<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<(T, Duration)> {
        let mut value = None;
        let time = self.driver.timed(&mut || work().map(|done| value = Some(done)))?;
        Ok((value.ok_or_else(|| Error::Internal("the driver did not run the work that it timed".into()))?, time))
    }
}
