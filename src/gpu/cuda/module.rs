//! Modules on a card, and launching their functions.

use std::ffi::CString;
use std::ptr::null;
use std::sync::{Arc, Mutex};

use super::Card;
use super::api::Handle;
use crate::cpu::lock;
use crate::error::{Error, Result};
use crate::gpu::LaunchConfig;
use crate::gpu::driver::{Function, LoadedModule};

/// What a block may use without asking.
const DEFAULT_SHARED_BYTES: usize = 48 << 10;
/// A `CUfunction_attribute`.
const MAX_DYNAMIC_SHARED_SIZE_BYTES: i32 = 8;

/// That limit is the function's and not the launch's, so another thread could lower it just before a launch.
static SHARED_LIMIT: Mutex<()> = Mutex::new(());

pub struct CardModule {
    card: Arc<Card>,
    handle: Handle,
}

impl CardModule {
    /// `image` is PTX or a cubin.
    pub fn load(card: Arc<Card>, image: &[u8]) -> Result<Self> {
        let terminated = [image, &[0]].concat();
        let mut handle = Handle::default();
        // SAFETY: text ends at the zero, and a cubin from NVRTC states its own length.
        unsafe { card.api()?.cuModuleLoadData(&mut handle, terminated.as_ptr()) }?;
        Ok(Self { card, handle })
    }
}

impl Drop for CardModule {
    fn drop(&mut self) {
        _ = self.card.stream.synchronise();
        // SAFETY: its functions held on to it, and none is still running.
        self.card.stream.context.release(|api| unsafe { api.cuModuleUnload(self.handle) });
    }
}

impl LoadedModule for CardModule {
    fn variable(&self, name: &str) -> Option<u64> {
        let (name, mut address) = (CString::new(name).ok()?, 0);
        // SAFETY: the module is live, and the name is a C string.
        unsafe { self.card.api().ok()?.cuModuleGetGlobal_v2(&mut address, &mut 0, self.handle, name.as_ptr()) }
            .ok()
            .map(|()| address)
    }

    fn function(self: Arc<Self>, name: &str) -> Result<Arc<dyn Function>> {
        let name = CString::new(name).map_err(|cause| Error::Internal(cause.to_string()))?;
        let mut handle = Handle::default();
        // SAFETY: the module is live, and the name is a C string.
        unsafe { self.card.api()?.cuModuleGetFunction(&mut handle, self.handle, name.as_ptr()) }?;
        Ok(Arc::new(CardFunction { module: self, handle }))
    }
}

struct CardFunction {
    module: Arc<CardModule>,
    handle: Handle,
}

impl Function for CardFunction {
    unsafe fn launch(&self, config: LaunchConfig, arguments: &[&[u8]], cooperative: bool) -> Result<()> {
        let api = self.module.card.api()?;
        let stream = self.module.card.stream.handle;
        let [x, y, z] = config.blocks.map(|count| count as u32);
        let [width, height, depth] = config.threads.map(|count| count as u32);
        let shared = config.shared_bytes as u32;
        let pointers: Vec<_> = arguments.iter().map(|bytes| bytes.as_ptr()).collect();
        let list = pointers.as_ptr();
        let limit = (config.shared_bytes > DEFAULT_SHARED_BYTES).then(|| lock(&SHARED_LIMIT));
        // SAFETY: the driver copies the arguments before it returns; the rest is the caller's promise.
        unsafe {
            if limit.is_some() {
                api.cuFuncSetAttribute(self.handle, MAX_DYNAMIC_SHARED_SIZE_BYTES, shared as i32)?;
            }
            match cooperative {
                true => api.cuLaunchCooperativeKernel(self.handle, x, y, z, width, height, depth, shared, stream, list),
                false => api.cuLaunchKernel(self.handle, x, y, z, width, height, depth, shared, stream, list, null()),
            }
        }
    }
}
