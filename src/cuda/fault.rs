//! Driver errors as sentences.

use cudarc::driver::DriverError;
use cudarc::driver::sys::CUresult;

use crate::error::Error;

pub(super) const NO_DEVICE: &str = "the NVIDIA driver finds no GPU";

impl From<DriverError> for Error {
    fn from(DriverError(code): DriverError) -> Self {
        Self::Gpu(match code {
            CUresult::CUDA_ERROR_NO_DEVICE => NO_DEVICE.into(),
            CUresult::CUDA_ERROR_STUB_LIBRARY => {
                "the CUDA library found is the toolkit's stub, not an NVIDIA driver".into()
            }
            CUresult::CUDA_ERROR_SYSTEM_DRIVER_MISMATCH => {
                "the NVIDIA driver's library and kernel module differ in version, which a restart usually cures".into()
            }
            CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION => "the NVIDIA driver is too old for Diptych's kernels".into(),
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => "the GPU is out of memory".into(),
            CUresult::CUDA_ERROR_ILLEGAL_ADDRESS
            | CUresult::CUDA_ERROR_MISALIGNED_ADDRESS
            | CUresult::CUDA_ERROR_ILLEGAL_INSTRUCTION
            | CUresult::CUDA_ERROR_LAUNCH_FAILED
            | CUresult::CUDA_ERROR_LAUNCH_TIMEOUT
            | CUresult::CUDA_ERROR_ECC_UNCORRECTABLE => {
                format!("the GPU was lost while running ({code:?}) and stays so until Diptych is restarted")
            }
            _ => format!("the GPU failed with {code:?}"),
        })
    }
}
