//! Finding a GPU and starting it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUevent_flags};
use cudarc::driver::{CudaContext, CudaModule, CudaStream, result};

use super::fault::NO_DEVICE;
use super::memory::Spares;
use crate::error::{Error, Result, catch_panic};

/// The PTX is built for this compute capability, by the NVRTC of this CUDA version.
const OLDEST_CAPABILITY: (i32, i32) = (6, 1);
const OLDEST_DRIVER: i32 = 11_080;
static CHOSEN: AtomicUsize = AtomicUsize::new(0);

/// Sets the device that [`Gpu::start`] takes.
pub fn choose_device(index: usize) {
    CHOSEN.store(index, Relaxed);
}

#[derive(Clone, Debug, serde::Serialize)]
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

/// Never empty: with no GPU, the error says why.
pub fn devices() -> Result<Vec<Device>> {
    // SAFETY: this only tries to load the driver's library.
    if !unsafe { sys::is_culib_present() } {
        return Err(Error::Gpu("no NVIDIA driver is installed, so there is no GPU to use".into()));
    }
    // cudarc panics when the library lacks a function.
    let found = catch_panic(|| {
        result::init()?;
        check_driver_version()?;
        (0..result::device::get_count()? as usize).map(describe).collect::<Result<Vec<_>>>()
    });
    match found {
        Ok(devices) if devices.is_empty() => Err(Error::Gpu(NO_DEVICE.into())),
        Err(Error::Internal(_)) => Err(Error::Gpu("the NVIDIA driver is too old or incomplete".into())),
        found => found,
    }
}

fn check_driver_version() -> Result<()> {
    let mut version = 0;
    // SAFETY: the pointer is to a live integer.
    unsafe { sys::cuDriverGetVersion(&mut version) }.result()?;
    if version < OLDEST_DRIVER {
        let [found, needed] = [version, OLDEST_DRIVER].map(|code| format!("{}.{}", code / 1000, code % 1000 / 10));
        return Err(Error::Gpu(format!("the NVIDIA driver is too old: it has CUDA {found}, and {needed} is needed")));
    }
    Ok(())
}

fn describe(index: usize) -> Result<Device> {
    let handle = result::device::get(index as i32)?;
    // SAFETY: the driver has just given this handle.
    let attribute = |which| unsafe { result::device::get_attribute(handle, which) };
    Ok(Device {
        index,
        name: result::device::get_name(handle)?,
        // SAFETY: as above.
        memory_bytes: unsafe { result::device::total_mem(handle) }?,
        compute_capability: (
            attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
            attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        ),
        multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize,
        // The clock is in kHz and the bus in bits, and memory moves data twice a cycle.
        gigabytes_a_second: f64::from(attribute(Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)?)
            * f64::from(attribute(Attribute::CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)?)
            / 4e6,
        shared_bytes: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)? as usize,
    })
}

/// A started device. Clones share its stream and its loaded modules.
#[derive(Clone)]
pub struct Gpu {
    pub(super) stream: Arc<CudaStream>,
    pub(super) modules: Arc<Mutex<HashMap<&'static str, Arc<CudaModule>>>>,
    pub(super) spares: Spares,
    device: Arc<Device>,
}

impl Gpu {
    /// Starts the chosen device, which takes about a quarter of a second.
    pub fn start() -> Result<Self> {
        let (index, devices) = (CHOSEN.load(Relaxed), devices()?);
        let Some(device) = devices.get(index).cloned() else {
            return Err(Error::Gpu(format!("there is no GPU {index}: the last one is GPU {}", devices.len() - 1)));
        };
        if device.compute_capability < OLDEST_CAPABILITY {
            let [found, needed] =
                [device.compute_capability, OLDEST_CAPABILITY].map(|(major, minor)| format!("{major}.{minor}"));
            let name = device.name;
            return Err(Error::Gpu(format!(
                "the GPU is too old: the {name} has compute capability {found}, and {needed} is needed"
            )));
        }
        let context = CudaContext::new(index)?;
        // SAFETY: tracking orders work between streams, and the one place that uses several orders them itself.
        unsafe { context.disable_event_tracking() };
        if context.has_async_alloc() {
            keep_freed_memory(&context, device.memory_bytes as u64 / 4)?;
        }
        Ok(Self {
            stream: context.new_stream()?,
            modules: Arc::default(),
            spares: Spares::default(),
            device: Arc::new(device),
        })
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Waits for `work`'s launches, and measures them between two CUDA events.
    pub fn timed<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
        let event = || self.stream.context().new_event(Some(CUevent_flags::CU_EVENT_DEFAULT));
        let (start, end) = (event()?, event()?);
        start.record(&self.stream)?;
        let value = work()?;
        end.record(&self.stream)?;
        Ok((value, Duration::from_secs_f32(start.elapsed_ms(&end)?.max(0.0) / 1e3)))
    }
}

/// Lets the driver's pool hold on to freed buffers, so that allocating one again costs nothing.
fn keep_freed_memory(context: &CudaContext, mut bytes: u64) -> Result<()> {
    let mut pool = std::ptr::null_mut();
    let threshold = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
    // SAFETY: both pointers are to live values of the types that the driver documents.
    unsafe {
        sys::cuDeviceGetDefaultMemPool(&mut pool, context.cu_device()).result()?;
        sys::cuMemPoolSetAttribute(pool, threshold, (&raw mut bytes).cast()).result()?;
    }
    Ok(())
}
