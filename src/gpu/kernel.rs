//! Embedded PTX, loaded once, and launching its kernels.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex};

use bytemuck::NoUninit;

use super::driver::{Function, LoadedModule};
use super::{Gpu, LaunchConfig};
use crate::cpu::lock;
use crate::error::{Error, Result};
use crate::ptx;
use crate::raster::{Depth, Shape};

pub struct Module {
    pub name: &'static str,
    pub ptx: &'static str,
}

/// The module built from `kernels/ops/NAME.cu`.
macro_rules! embedded_module {
    ($name:literal) => {
        $crate::gpu::Module {
            name: $name,
            ptx: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/ptx/", $name, ".ptx")),
        }
    };
}
pub(crate) use embedded_module as module;

/// A kernel argument: a number, a buffer's address, or a `#[repr(C)]` struct of those.
pub trait Argument {
    fn bytes(&self) -> &[u8];
}

impl<T: NoUninit> Argument for T {
    fn bytes(&self) -> &[u8] {
        bytemuck::bytes_of(self)
    }
}

/// By the module's name.
pub(super) type Modules = Arc<Mutex<HashMap<&'static str, Loaded>>>;

pub struct Loaded {
    module: Arc<dyn LoadedModule>,
    signatures: HashMap<String, Vec<usize>>,
    kernels: HashMap<String, Kernel>,
}

impl Loaded {
    fn new(gpu: &Gpu, ptx: &str, machine_code: Option<&[u8]>) -> Result<Self> {
        let module = gpu.driver.clone().load(ptx, machine_code)?;
        Ok(Self { module, signatures: ptx::signatures(ptx), kernels: HashMap::new() })
    }

    /// The address of a `__constant__` or `__device__` variable.
    pub fn variable(&self, name: &str) -> Option<u64> {
        self.module.variable(name)
    }

    pub fn kernel(&mut self, name: &str) -> Result<Kernel> {
        if let Some(known) = self.kernels.get(name) {
            return Ok(known.clone());
        }
        let sizes = self.signatures.get(name).ok_or_else(|| Error::Internal(format!("there is no kernel {name}")))?;
        let function = self.module.clone().function(name)?;
        let kernel = Kernel { name: name.into(), function, parameter_sizes: sizes.as_slice().into() };
        self.kernels.insert(name.into(), kernel.clone());
        Ok(kernel)
    }
}

#[derive(Clone)]
pub struct Kernel {
    name: Arc<str>,
    function: Arc<dyn Function>,
    parameter_sizes: Arc<[usize]>,
}

impl Gpu {
    fn with_module<T>(&self, module: &Module, work: impl FnOnce(&mut Loaded) -> Result<T>) -> Result<T> {
        match lock(&self.modules).entry(module.name) {
            Entry::Occupied(entry) => work(entry.into_mut()),
            Entry::Vacant(entry) => work(entry.insert(Loaded::new(self, module.ptx, None)?)),
        }
    }

    pub fn kernel(&self, module: &Module, name: &str) -> Result<Kernel> {
        self.with_module(module, |loaded| loaded.kernel(name))
    }

    /// The driver loads a kernel when it is first asked for, which must not happen while one is timed.
    pub fn load_every_kernel(&self, module: &Module) -> Result<()> {
        self.with_module(module, |loaded| {
            let names: Vec<_> = loaded.signatures.keys().cloned().collect();
            names.iter().try_for_each(|name| loaded.kernel(name).map(drop))
        })
    }

    /// One that was compiled at run time.
    pub fn foreign_module(&self, ptx: &str, machine_code: Option<&[u8]>) -> Result<Loaded> {
        Loaded::new(self, ptx, machine_code)
    }

    /// The kernel compiled for a raster's kind, such as `blur_u8_3`.
    pub fn kernel_for(&self, module: &Module, name: &str, kind: Shape) -> Result<Kernel> {
        let sample = match kind.depth {
            Depth::U8 => "u8",
            Depth::U16 => "u16",
            Depth::F32(_) => "f32",
        };
        self.kernel(module, &format!("{name}_{sample}_{}", kind.channels.count()))
    }
}

impl Kernel {
    /// In bytes.
    pub fn parameter_sizes(&self) -> &[usize] {
        &self.parameter_sizes
    }

    /// Queues the kernel. Arguments of another number or size than its parameters are an error.
    ///
    /// # Safety
    /// Every address among the arguments must be of a live buffer that holds all that the kernel touches.
    pub unsafe fn launch(&self, config: LaunchConfig, arguments: &[&dyn Argument]) -> Result<()> {
        let arguments: Vec<_> = arguments.iter().map(|argument| argument.bytes()).collect();
        // SAFETY: the caller's promise.
        unsafe { self.launch_with_bytes(config, &arguments) }
    }

    /// For arguments whose types are known only at run time.
    ///
    /// # Safety
    /// As for [`Self::launch`].
    pub unsafe fn launch_with_bytes(&self, config: LaunchConfig, arguments: &[&[u8]]) -> Result<()> {
        self.check(arguments)?;
        // SAFETY: the sizes have been checked, and the rest is the caller's promise.
        unsafe { self.function.launch(config, arguments, false) }
    }

    /// Queues the kernel with all its blocks running at once, so that they can wait for each other.
    /// It fails if they do not fit the device.
    ///
    /// # Safety
    /// As for [`Self::launch`].
    pub unsafe fn launch_cooperative(&self, config: LaunchConfig, arguments: &[&dyn Argument]) -> Result<()> {
        let arguments: Vec<_> = arguments.iter().map(|argument| argument.bytes()).collect();
        self.check(&arguments)?;
        // SAFETY: the sizes have been checked, and the rest is the caller's promise.
        unsafe { self.function.launch(config, &arguments, true) }
    }

    fn check(&self, arguments: &[&[u8]]) -> Result<()> {
        let given: Vec<_> = arguments.iter().map(|bytes| bytes.len()).collect();
        if given == *self.parameter_sizes {
            return Ok(());
        }
        let Self { name, parameter_sizes, .. } = self;
        Err(Error::Internal(format!("{name} takes arguments of {parameter_sizes:?} bytes, and was given {given:?}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Idle;

    impl Function for Idle {
        unsafe fn launch(&self, _: LaunchConfig, _: &[&[u8]], _: bool) -> Result<()> {
            Ok(())
        }
    }

    #[test]
    fn a_launch_needs_arguments_of_the_declared_sizes() {
        let kernel = Kernel { name: "scale".into(), function: Arc::new(Idle), parameter_sizes: [8, 4].into() };
        // SAFETY: this kernel touches nothing.
        let launches =
            |arguments: &[&dyn Argument]| unsafe { kernel.launch(LaunchConfig::new(1, 1), arguments) }.is_ok();
        assert!(launches(&[&0u64, &1f32]));
        assert!(!launches(&[&0u64, &1f64]) && !launches(&[&0u64]));
    }
}
