//! Textures, which cudarc offers only through the raw driver calls.

use cudarc::driver::sys::{self, CUaddress_mode, CUarray_format, CUfilter_mode};
use serde::{Deserialize, Serialize};

use super::Gpu;
use crate::error::Result;

/// What every card accepts for a texture's start and its pitch.
pub const TEXTURE_ALIGNMENT: usize = 512;

/// The memory behind a texture.
#[derive(Clone, Copy)]
pub struct Texels {
    pub address: u64,
    pub size: [usize; 2],
    pub pitch: usize,
    /// 1, 2 or 4.
    pub channels: usize,
    /// 1 or 2 for unsigned integers, or 4 for floats.
    pub sample_bytes: usize,
}

/// By default: bilinear, clamped, at normalised coordinates, giving floats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sampler {
    pub nearest: bool,
    pub wrap: bool,
    pub in_pixels: bool,
    pub integers: bool,
}

impl Sampler {
    pub fn from_words(words: &[&str]) -> Option<Self> {
        const WORDS: [&str; 9] =
            ["nearest", "wrap", "pixels", "integers", "linear", "clamp", "normalised", "normalized", "floats"];
        let [nearest, wrap, in_pixels, integers, ..] = WORDS.map(|word| words.contains(&word));
        // The unit cannot filter integers.
        words.iter().all(|word| WORDS.contains(word)).then_some(Self {
            nearest: nearest || integers,
            wrap,
            in_pixels,
            integers,
        })
    }
}

pub struct Texture {
    handle: sys::CUtexObject,
    gpu: Gpu,
}

impl Gpu {
    /// # Safety
    /// The texels must lie in a buffer that outlives the texture.
    pub unsafe fn texture(&self, texels: Texels, sampler: Sampler) -> Result<Texture> {
        // SAFETY: all zeros is a valid value of both descriptions, and what the driver asks of unused fields.
        let (mut resource, mut reading): (sys::CUDA_RESOURCE_DESC, sys::CUDA_TEXTURE_DESC) =
            unsafe { std::mem::zeroed() };
        resource.resType = sys::CUresourcetype::CU_RESOURCE_TYPE_PITCH2D;
        resource.res.pitch2D = sys::CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_4 {
            devPtr: texels.address,
            format: match texels.sample_bytes {
                1 => CUarray_format::CU_AD_FORMAT_UNSIGNED_INT8,
                2 => CUarray_format::CU_AD_FORMAT_UNSIGNED_INT16,
                _ => CUarray_format::CU_AD_FORMAT_FLOAT,
            },
            numChannels: texels.channels as u32,
            width: texels.size[0],
            height: texels.size[1],
            pitchInBytes: texels.pitch,
        };
        reading.addressMode = [if sampler.wrap {
            CUaddress_mode::CU_TR_ADDRESS_MODE_WRAP
        } else {
            CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP
        }; 3];
        reading.filterMode = if sampler.nearest {
            CUfilter_mode::CU_TR_FILTER_MODE_POINT
        } else {
            CUfilter_mode::CU_TR_FILTER_MODE_LINEAR
        };
        reading.flags = (u32::from(!sampler.in_pixels) * sys::CU_TRSF_NORMALIZED_COORDINATES)
            | (u32::from(sampler.integers) * sys::CU_TRSF_READ_AS_INTEGER);
        let mut handle = 0;
        self.stream.context().bind_to_thread()?;
        // SAFETY: the descriptions are whole, and the memory is the caller's promise.
        unsafe { sys::cuTexObjectCreate(&mut handle, &resource, &reading, std::ptr::null()) }.result()?;
        Ok(Texture { handle, gpu: self.clone() })
    }
}

impl Texture {
    /// What a kernel takes for a `cudaTextureObject_t`.
    pub fn handle(&self) -> u64 {
        self.handle
    }
}

impl Drop for Texture {
    fn drop(&mut self) {
        // Unlike freeing memory, destroying a texture does not wait its turn in the stream.
        if self.gpu.stream.synchronize().is_ok() {
            // SAFETY: the handle is live, and no queued kernel is left to use it.
            unsafe { sys::cuTexObjectDestroy(self.handle) };
        }
    }
}
