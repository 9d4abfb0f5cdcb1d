//! Textures, which cudarc offers only through the raw driver calls.

use cudarc::driver::sys::{self, CUaddress_mode};

use super::memory::Image;
use super::{Buffer, Gpu};
use crate::error::Result;

/// What every card accepts for a texture's start and its pitch.
const ALIGNMENT: u64 = 512;

/// Texels of four floats, filtered bilinearly at normalised coordinates.
pub struct Texture {
    handle: sys::CUtexObject,
    texels: Image,
    gpu: Gpu,
    _memory: Buffer<u8>,
}

impl Gpu {
    /// Its texels are left over from earlier work. Unless it wraps, it clamps.
    pub fn texture(&self, width: usize, height: usize, wrap: bool) -> Result<Texture> {
        let pitch = ((width * size_of::<[f32; 4]>()) as u64).next_multiple_of(ALIGNMENT);
        let memory = self.buffer((pitch * height as u64 + ALIGNMENT) as usize)?;
        let texels = Image {
            address: memory.address().next_multiple_of(ALIGNMENT),
            pitch,
            width: width as i32,
            height: height as i32,
        };
        // SAFETY: all zeros is a valid value of both descriptions, and what the driver asks of unused fields.
        let (mut resource, mut sampler): (sys::CUDA_RESOURCE_DESC, sys::CUDA_TEXTURE_DESC) =
            unsafe { std::mem::zeroed() };
        resource.resType = sys::CUresourcetype::CU_RESOURCE_TYPE_PITCH2D;
        resource.res.pitch2D = sys::CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_4 {
            devPtr: texels.address,
            format: sys::CUarray_format::CU_AD_FORMAT_FLOAT,
            numChannels: 4,
            width,
            height,
            pitchInBytes: pitch as usize,
        };
        sampler.addressMode =
            [if wrap { CUaddress_mode::CU_TR_ADDRESS_MODE_WRAP } else { CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP }; 3];
        sampler.filterMode = sys::CUfilter_mode::CU_TR_FILTER_MODE_LINEAR;
        sampler.flags = sys::CU_TRSF_NORMALIZED_COORDINATES;
        let mut handle = 0;
        // SAFETY: the description is of `memory`, which the texture keeps alive.
        unsafe { sys::cuTexObjectCreate(&mut handle, &resource, &sampler, std::ptr::null()) }.result()?;
        Ok(Texture { handle, texels, gpu: self.clone(), _memory: memory })
    }
}

impl Texture {
    /// What a kernel takes for a `cudaTextureObject_t`.
    pub fn handle(&self) -> u64 {
        self.handle
    }

    /// What a kernel takes for the `Image` through which it fills the texture.
    pub fn texels(&self) -> Image {
        self.texels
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
