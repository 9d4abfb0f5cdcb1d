//! Embedded PTX, loaded once, and launching its kernels.

use std::collections::hash_map::Entry;
use std::ffi::c_void;

use bytemuck::NoUninit;
use cudarc::driver::sys::CUfunction_attribute;
use cudarc::driver::{CudaFunction, result};
use cudarc::nvrtc::Ptx;

use super::Gpu;
use crate::cpu::lock;
use crate::error::Result;
use crate::raster::Shape;

/// What a block may use without asking.
const DEFAULT_SHARED_BYTES: usize = 48 << 10;

pub struct Module {
    pub name: &'static str,
    pub ptx: &'static str,
}

/// The module built from `kernels/NAME.cu`.
macro_rules! embedded_module {
    ($name:literal) => {
        $crate::cuda::Module {
            name: $name,
            ptx: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/ptx/", $name, ".ptx")),
        }
    };
}
pub(crate) use embedded_module as module;

/// A kernel argument: a number, a buffer's address, or a `#[repr(C)]` struct of those.
pub trait Argument {
    fn pointer(&self) -> *mut c_void;
}

impl<T: NoUninit> Argument for T {
    fn pointer(&self) -> *mut c_void {
        std::ptr::from_ref(self).cast_mut().cast()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// At most 65535 in the second direction, so pictures of any height number their tiles in the first.
    pub blocks: [usize; 2],
    pub threads: [usize; 2],
    pub shared_bytes: usize,
}

impl Grid {
    pub fn new(blocks: usize, threads: usize) -> Self {
        Self { blocks: [blocks, 1], threads: [threads, 1], shared_bytes: 0 }
    }

    /// At least one thread for each of `items`; a kernel finds its own with `thread_index()`.
    pub fn for_each(items: usize) -> Self {
        Self::new(items.div_ceil(256), 256)
    }

    pub fn with_shared(self, shared_bytes: usize) -> Self {
        Self { shared_bytes, ..self }
    }
}

pub struct Kernel {
    function: CudaFunction,
    gpu: Gpu,
}

impl Gpu {
    pub fn kernel(&self, module: &Module, name: &str) -> Result<Kernel> {
        let mut modules = lock(&self.modules);
        let loaded = match modules.entry(module.name) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(self.stream.context().load_module(Ptx::from_src(module.ptx))?),
        };
        self.stream.context().bind_to_thread()?;
        Ok(Kernel { function: loaded.load_function(name)?, gpu: self.clone() })
    }

    /// From machine code or PTX that was compiled at run time.
    pub fn foreign_kernel(&self, image: &[u8], name: &str) -> Result<Kernel> {
        let module = self.stream.context().load_module(Ptx::from_binary(image.to_vec()))?;
        Ok(Kernel { function: module.load_function(name)?, gpu: self.clone() })
    }

    /// The kernel compiled for a raster's kind, such as `blur_u8_3`.
    pub fn kernel_for(&self, module: &Module, name: &str, kind: Shape) -> Result<Kernel> {
        self.kernel(module, &format!("{name}_u{}_{}", 8 * kind.depth.bytes(), kind.channels.count()))
    }
}

impl Kernel {
    /// Queues the kernel.
    ///
    /// # Safety
    /// `arguments` must match the kernel's parameters, and every address among them must be of a
    /// live buffer that holds all that the kernel touches with this grid.
    pub unsafe fn launch(&self, grid: Grid, arguments: &[&dyn Argument]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.queue(grid, arguments, false) }
    }

    /// Queues the kernel with all its blocks running at once, so that they can wait for each other.
    /// It fails if they do not fit the device.
    ///
    /// # Safety
    /// As for [`Self::launch`].
    pub unsafe fn launch_together(&self, grid: Grid, arguments: &[&dyn Argument]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.queue(grid, arguments, true) }
    }

    unsafe fn queue(&self, grid: Grid, arguments: &[&dyn Argument], together: bool) -> Result<()> {
        let stream = &self.gpu.stream;
        stream.context().bind_to_thread()?;
        if grid.shared_bytes > DEFAULT_SHARED_BYTES {
            let most = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            self.function.set_attribute(most, grid.shared_bytes as i32)?;
        }
        let [blocks, threads] = [grid.blocks, grid.threads].map(|[x, y]| (x as u32, y as u32, 1));
        let mut pointers: Vec<_> = arguments.iter().map(|argument| argument.pointer()).collect();
        let (function, shared) = (self.function.cu_function(), grid.shared_bytes as u32);
        let launch = if together { result::launch_cooperative_kernel } else { result::launch_kernel };
        // SAFETY: the driver copies the arguments before it returns; the rest is the caller's promise.
        Ok(unsafe { launch(function, blocks, threads, shared, stream.cu_stream(), &mut pointers) }?)
    }
}
