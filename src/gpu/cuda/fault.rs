//! Driver errors as sentences.

use crate::error::Error;

pub const NO_DRIVER: &str = "no NVIDIA driver is installed, so there is no GPU to use";
pub const NO_DEVICE: &str = "the NVIDIA driver finds no GPU";
pub const INCOMPLETE: &str = "the NVIDIA driver is too old or incomplete";

/// After these, such as an illegal address or a time-out, a process never gets CUDA back.
const STICKY: [i32; 9] = [214, 226, 700, 702, 714, 715, 716, 718, 719];

/// `status` is a `CUresult`, and `name` is what the driver calls it.
pub fn describe(status: i32, name: &str) -> Error {
    Error::Gpu(match status {
        2 => "the GPU is out of memory".into(),
        34 => "the CUDA library found is the toolkit's stub, not an NVIDIA driver".into(),
        36 | 222 => "the NVIDIA driver is too old for Diptych's kernels".into(),
        46 => "the GPU is unavailable: it is in exclusive or prohibited mode, or another program holds it".into(),
        100 => NO_DEVICE.into(),
        803 => "the NVIDIA driver's library and kernel module differ in version, which a restart usually cures".into(),
        _ if STICKY.contains(&status) => {
            format!("the GPU was lost while running ({name}) and stays so until Diptych is restarted")
        }
        _ => format!("the GPU failed with {name}"),
    })
}

/// Whether the machine simply has no card, which is not worth a notice.
pub fn is_absent(error: &Error) -> bool {
    matches!(error, Error::Gpu(cause) if cause == NO_DRIVER || cause == NO_DEVICE)
}
