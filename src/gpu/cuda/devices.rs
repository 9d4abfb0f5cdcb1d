//! Which cards there are, and whether Diptych can use them.

use std::ffi::{CStr, c_int};

use super::api::Api;
use super::fault::NO_DEVICE;
use crate::error::{Error, Result};
use crate::gpu::driver::Device;

/// The PTX is built for this compute capability, by the NVRTC of this CUDA version.
const OLDEST_CAPABILITY: (i32, i32) = (6, 1);
const OLDEST_DRIVER: i32 = 11_080;

/// `CUdevice_attribute`.
#[derive(Clone, Copy)]
pub enum Attribute {
    Multiprocessors = 16,
    MemoryKilohertz = 36,
    MemoryBusBits = 37,
    CapabilityMajor = 75,
    CapabilityMinor = 76,
    MostSharedBytes = 97,
    HasMemoryPools = 115,
}

/// Never empty: with no GPU, the error says why.
pub fn devices() -> Result<Vec<Device>> {
    let api = Api::get()?;
    let mut version = 0;
    let mut count = 0;
    // SAFETY: these only write to the integers.
    unsafe {
        api.cuInit(0)?;
        api.cuDriverGetVersion(&mut version)?;
        api.cuDeviceGetCount(&mut count)?;
    }
    if version < OLDEST_DRIVER {
        let [found, needed] = [version, OLDEST_DRIVER].map(|code| format!("{}.{}", code / 1000, code % 1000 / 10));
        return Err(Error::Gpu(format!("the NVIDIA driver is too old: it has CUDA {found}, and {needed} is needed")));
    }
    if count == 0 {
        return Err(Error::Gpu(NO_DEVICE.into()));
    }
    (0..count as usize).map(|index| describe(api, index)).collect()
}

pub fn usable(index: usize) -> Result<Device> {
    let devices = devices()?;
    let missing = || Error::Gpu(format!("there is no GPU {index}: the last one is GPU {}", devices.len() - 1));
    let device = devices.get(index).ok_or_else(missing)?;
    if device.compute_capability < OLDEST_CAPABILITY {
        let [found, needed] =
            [device.compute_capability, OLDEST_CAPABILITY].map(|(major, minor)| format!("{major}.{minor}"));
        let name = &device.name;
        return Err(Error::Gpu(format!(
            "the GPU is too old: the {name} has compute capability {found}, and {needed} is needed"
        )));
    }
    Ok(device.clone())
}

/// The newest CUDA that the driver knows, as 12040 for 12.4.
pub fn driver_version() -> Result<i32> {
    let mut version = 0;
    // SAFETY: this only writes to the integer.
    unsafe { Api::get()?.cuDriverGetVersion(&mut version) }.map(|()| version)
}

/// The driver's own number for a card.
pub fn handle(api: &Api, index: usize) -> Result<c_int> {
    let mut handle = 0;
    // SAFETY: this only writes to the integer.
    unsafe { api.cuDeviceGet(&mut handle, index as c_int) }?;
    Ok(handle)
}

pub fn attribute(api: &Api, handle: c_int, which: Attribute) -> Result<c_int> {
    let mut value = 0;
    // SAFETY: this only writes to the integer.
    unsafe { api.cuDeviceGetAttribute(&mut value, which as c_int, handle) }?;
    Ok(value)
}

fn describe(api: &Api, index: usize) -> Result<Device> {
    let handle = handle(api, index)?;
    let get = |which| attribute(api, handle, which);
    let mut name = [0; 256];
    let mut memory_bytes = 0;
    // SAFETY: the name's buffer is as long as is stated.
    unsafe {
        api.cuDeviceGetName(name.as_mut_ptr(), name.len() as c_int, handle)?;
        api.cuDeviceTotalMem_v2(&mut memory_bytes, handle)?;
    }
    Ok(Device {
        index,
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
        memory_bytes,
        compute_capability: (get(Attribute::CapabilityMajor)?, get(Attribute::CapabilityMinor)?),
        multiprocessors: get(Attribute::Multiprocessors)? as usize,
        // Memory moves data twice a cycle.
        gigabytes_a_second: f64::from(get(Attribute::MemoryKilohertz)?) * f64::from(get(Attribute::MemoryBusBits)?)
            / 4e6,
        shared_bytes: get(Attribute::MostSharedBytes)? as usize,
    })
}
