//! Finding out before a large allocation whether it fits. A failed allocation would abort the process, and on
//! Linux one that succeeds can still have it killed later.

use crate::error::{Error, Result};

/// Smaller allocations are not worth asking the system about.
const SMALLEST_CHECKED: usize = 32 << 20;
/// Left over for the small allocations that any job makes.
const HEADROOM: usize = 32 << 20;

/// Call this before work that needs about so many more bytes.
pub fn ensure_memory(bytes: usize) -> Result<()> {
    if bytes < SMALLEST_CHECKED {
        return Ok(());
    }
    let needed = bytes.saturating_add(HEADROOM);
    let fits = || {
        let mut probe = Vec::<u8>::new();
        let is_granted = probe.try_reserve_exact(needed).is_ok();
        // An unused allocation may be optimised away, and then counts as granted.
        std::hint::black_box(&probe);
        is_granted && needed as u64 <= available_bytes()
    };
    if !fits() {
        super::storage::empty_pool();
        if !fits() {
            return Err(Error::OutOfMemory { bytes });
        }
    }
    Ok(())
}

/// Linux promises more memory than it has, so ask what it, and the container if there is one, can really give.
#[cfg(target_os = "linux")]
fn available_bytes() -> u64 {
    let Ok(mut system) = sysinfo::System::new() else { return u64::MAX };
    system.refresh_memory();
    if system.total_memory() == 0 {
        return u64::MAX;
    }
    let in_container = system.cgroup_limits().map_or(u64::MAX, |limit| limit.total_memory.saturating_sub(limit.rss));
    system.available_memory().min(in_container) + system.free_swap()
}

#[cfg(not(target_os = "linux"))]
fn available_bytes() -> u64 {
    u64::MAX
}

#[cfg(test)]
mod tests {
    use crate::error::{Error, catch_panic};
    use crate::raster::{Channels, Depth, Raster, Shape};

    #[test]
    fn a_raster_that_no_machine_holds_is_an_error() {
        let shape = Shape { width: 1 << 27, height: 1 << 27, channels: Channels::Grey, depth: Depth::U8 };
        assert_eq!(catch_panic(|| Ok(Raster::zeroed(shape))), Err(Error::OutOfMemory { bytes: 1 << 54 }));
    }
}
