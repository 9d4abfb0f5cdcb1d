//! A filter on the GPU, by the quickest kernel that the card and the filter allow. All give the same bytes.

mod bilinear;
mod fragments;
mod tensor_cores;
mod two_passes;

use std::ops::Range;

use self::bilinear::DeviceBilinear;
use self::tensor_cores::OnTensorCores;
use self::two_passes::TwoPasses;
use super::{Filter, Finish};
use crate::error::Result;
use crate::gpu::{DeviceRaster, Gpu, Module, module};

const MODULE: Module = module!("fixed_point");

pub struct DeviceFilter {
    pub filter: Filter,
    gpu: Gpu,
    kernels: Kernels,
}

enum Kernels {
    Bilinear(DeviceBilinear),
    TensorCores(OnTensorCores),
    TwoPasses(TwoPasses),
}

/// `Scaling` in `kernels/include/fixed_point.cuh`.
#[derive(Clone, Copy, Default, bytemuck::NoUninit)]
#[repr(C)]
pub struct Scaling {
    scale: f32,
    offset: f32,
    sign_mask: i32,
}

impl Finish {
    /// The end of its kernels' names.
    fn name(self) -> &'static str {
        match self {
            Self::Byte => "byte",
            Self::Fine => "fine",
            Self::Scaled { .. } => "scaled",
        }
    }

    fn scaling(self) -> Scaling {
        let Self::Scaled { scale, offset, is_absolute } = self else { return Scaling::default() };
        Scaling { scale, offset, sign_mask: if is_absolute { i32::MAX } else { -1 } }
    }
}

impl DeviceFilter {
    pub fn new(filter: &Filter, gpu: &Gpu) -> Result<Self> {
        let kernels = if let Some(bilinear) = filter.as_bilinear() {
            Kernels::Bilinear(DeviceBilinear::new(bilinear, gpu)?)
        } else if let Some(kernel) = OnTensorCores::new(filter, gpu)? {
            Kernels::TensorCores(kernel)
        } else {
            Kernels::TwoPasses(TwoPasses::new(filter, gpu)?)
        };
        Ok(Self { filter: filter.clone(), gpu: gpu.clone(), kernels })
    }

    pub fn run(&self, input: &DeviceRaster) -> Result<DeviceRaster> {
        let output = self.gpu.raster(self.filter.output())?;
        self.fill_rows(input, &output, 0..output.shape().height)?;
        Ok(output)
    }

    pub fn fill_rows(&self, input: &DeviceRaster, output: &DeviceRaster, rows: Range<usize>) -> Result<()> {
        input.check_shape(self.filter.input)?;
        output.check_shape(self.filter.output())?;
        assert!(rows.start < rows.end && rows.end <= output.shape().height);
        // SAFETY: the shapes and the rows have just been checked.
        unsafe {
            match &self.kernels {
                Kernels::Bilinear(kernel) => kernel.run(input, output, rows),
                Kernels::TensorCores(kernel) => kernel.run(input, output, rows, self.filter.finish.scaling()),
                Kernels::TwoPasses(kernels) => kernels.run(self, input, output, rows),
            }
        }
    }
}
