//! The functions of NVIDIA's driver library, as `cuda.h` declares them. A status is a plain integer, since newer
//! drivers return codes that no list has yet.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;

use libloading::Library;

use super::fault;
use crate::error::{Error, Result};

const LIBRARY_NAMES: &[&str] = if cfg!(windows) { &["nvcuda.dll"] } else { &["libcuda.so", "libcuda.so.1"] };

/// A context, stream, event, module, function or memory pool. The driver lets any thread use one.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Handle(usize);

/// One end of a `CUDA_MEMCPY2D`.
#[repr(C)]
pub struct CopyEnd {
    offset: [usize; 2],
    memory_type: c_uint,
    host: *const u8,
    device: u64,
    array: Handle,
    pitch: usize,
}

impl CopyEnd {
    pub fn host(start: *const u8, pitch: usize) -> Self {
        Self { offset: [0; 2], memory_type: 1, host: start, device: 0, array: Handle::default(), pitch }
    }

    pub fn device(address: u64, pitch: usize) -> Self {
        Self { memory_type: 2, device: address, ..Self::host(std::ptr::null(), pitch) }
    }
}

#[repr(C)]
pub struct Copy2d {
    pub from: CopyEnd,
    pub to: CopyEnd,
    pub row_bytes: usize,
    pub rows: usize,
}

/// `CUDA_RESOURCE_DESC`, with its union as `pitch2D`.
#[derive(Default)]
#[repr(C)]
pub struct PitchedResource {
    pub kind: c_uint,
    pub address: u64,
    pub format: c_uint,
    pub channels: c_uint,
    pub size: [usize; 2],
    pub pitch: usize,
    pub unused: [u64; 12],
}

/// `CUDA_TEXTURE_DESC`.
#[derive(Default)]
#[repr(C)]
pub struct TextureDescription {
    pub address_modes: [c_uint; 3],
    pub filter_mode: c_uint,
    pub flags: c_uint,
    pub unused: [c_uint; 21],
}

macro_rules! functions {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {
        #[allow(non_snake_case, reason = "the driver's own names")]
        pub struct Api {
            $($name: Option<unsafe extern "C" fn($($type),*) -> c_int>,)*
            library: Library,
        }

        #[allow(non_snake_case, clippy::too_many_arguments, reason = "the driver's own signatures")]
        impl Api {
            fn new(library: Library) -> Self {
                // SAFETY: each type is the function's in `cuda.h`, and the library stays loaded beside them.
                unsafe { Self { $($name: library.get(stringify!($name).as_bytes()).ok().map(|found| *found),)* library } }
            }

            $(
                /// # Safety
                /// As the driver's reference says.
                pub unsafe fn $name(&self, $($argument: $type),*) -> Result<()> {
                    let function = self.$name.ok_or_else(|| Error::Gpu(fault::INCOMPLETE.into()))?;
                    // SAFETY: the caller's promise.
                    self.check(unsafe { function($($argument),*) })
                }
            )*
        }
    };
}

functions! {
    cuInit(flags: c_uint);
    cuDriverGetVersion(version: &mut c_int);
    cuDeviceGetCount(count: &mut c_int);
    cuDeviceGet(device: &mut c_int, index: c_int);
    cuDeviceGetName(name: *mut u8, length: c_int, device: c_int);
    cuDeviceTotalMem_v2(bytes: &mut usize, device: c_int);
    cuDeviceGetAttribute(value: &mut c_int, attribute: c_int, device: c_int);
    cuDeviceGetDefaultMemPool(pool: &mut Handle, device: c_int);
    cuMemPoolSetAttribute(pool: Handle, attribute: c_int, value: &mut u64);
    cuDevicePrimaryCtxRetain(context: &mut Handle, device: c_int);
    cuDevicePrimaryCtxRelease_v2(device: c_int);
    cuCtxSetCurrent(context: Handle);
    cuStreamCreate(stream: &mut Handle, flags: c_uint);
    cuStreamSynchronize(stream: Handle);
    cuStreamWaitEvent(stream: Handle, event: Handle, flags: c_uint);
    cuStreamDestroy_v2(stream: Handle);
    cuEventCreate(event: &mut Handle, flags: c_uint);
    cuEventRecord(event: Handle, stream: Handle);
    cuEventSynchronize(event: Handle);
    cuEventElapsedTime(milliseconds: &mut f32, start: Handle, end: Handle);
    cuEventDestroy_v2(event: Handle);
    cuMemAlloc_v2(address: &mut u64, bytes: usize);
    cuMemFree_v2(address: u64);
    cuMemAllocAsync(address: &mut u64, bytes: usize, stream: Handle);
    cuMemFreeAsync(address: u64, stream: Handle);
    cuMemsetD2D8Async(address: u64, pitch: usize, value: u8, row_bytes: usize, rows: usize, stream: Handle);
    cuMemsetD8Async(address: u64, value: u8, bytes: usize, stream: Handle);
    cuMemcpyHtoDAsync_v2(address: u64, from: *const u8, bytes: usize, stream: Handle);
    cuMemcpy2DAsync_v2(copy: &Copy2d, stream: Handle);
    cuMemHostRegister_v2(start: *const u8, bytes: usize, flags: c_uint);
    cuMemHostUnregister(start: *const u8);
    cuModuleLoadData(module: &mut Handle, image: *const u8);
    cuModuleGetFunction(function: &mut Handle, module: Handle, name: *const c_char);
    cuModuleGetGlobal_v2(address: &mut u64, bytes: &mut usize, module: Handle, name: *const c_char);
    cuModuleUnload(module: Handle);
    cuFuncSetAttribute(function: Handle, attribute: c_int, value: c_int);
    cuLaunchKernel(
        function: Handle, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint,
        block_z: c_uint, shared_bytes: c_uint, stream: Handle, arguments: *const *const u8, extra: *const c_void
    );
    cuLaunchCooperativeKernel(
        function: Handle, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint,
        block_z: c_uint, shared_bytes: c_uint, stream: Handle, arguments: *const *const u8
    );
    cuTexObjectCreate(texture: &mut u64, resource: &PitchedResource, reading: &TextureDescription, view: *const c_void);
    cuTexObjectDestroy(texture: u64);
}

impl Api {
    pub fn get() -> Result<&'static Self> {
        static API: LazyLock<Option<Api>> = LazyLock::new(|| {
            // SAFETY: loading runs the library's initialisers, and it is the system's driver.
            LIBRARY_NAMES.iter().find_map(|name| unsafe { Library::new(*name) }.ok()).map(Api::new)
        });
        API.as_ref().ok_or_else(|| Error::Gpu(fault::NO_DRIVER.into()))
    }

    fn check(&self, status: c_int) -> Result<()> {
        match status {
            0 => Ok(()),
            _ => Err(fault::describe(status, &self.name_of(status).unwrap_or_else(|| format!("code {status}")))),
        }
    }

    fn name_of(&self, status: c_int) -> Option<String> {
        type GetErrorName = unsafe extern "C" fn(c_int, &mut *const c_char) -> c_int;
        let mut name = std::ptr::null();
        // SAFETY: the type is the function's in `cuda.h`, and when it succeeds it gives a static C string.
        unsafe {
            let is_known = self.library.get::<GetErrorName>(b"cuGetErrorName".as_slice()).ok()?(status, &mut name) == 0;
            is_known.then(|| CStr::from_ptr(name).to_string_lossy().into())
        }
    }
}
