//! The line between a job and whoever waits for it: cancellation one way, progress the other.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use crate::error::{Error, Result};

/// Clones share their state.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<State>);

#[derive(Debug, Default)]
struct State {
    cancelled: AtomicBool,
    progress_bits: AtomicU32,
}

impl Cancel {
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// Long work calls this every few milliseconds.
    pub fn check(&self) -> Result<()> {
        if self.0.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Says how much of the current step is done, from 0 to 1.
    pub fn set_progress(&self, fraction: f32) {
        self.0.progress_bits.store(fraction.to_bits(), Relaxed);
    }

    pub fn progress(&self) -> f32 {
        f32::from_bits(self.0.progress_bits.load(Relaxed))
    }
}
