//! Texture objects.

use super::{Gpu, Sampler, Texels};
use crate::error::Result;

/// What every card accepts for a texture's start and its pitch.
pub const TEXTURE_ALIGNMENT: usize = 512;

pub struct Texture {
    handle: u64,
    gpu: Gpu,
}

impl Gpu {
    /// # Safety
    /// The texels must lie in a buffer that outlives the texture.
    pub unsafe fn texture(&self, texels: Texels, sampler: Sampler) -> Result<Texture> {
        // SAFETY: the caller's promise.
        Ok(Texture { handle: unsafe { self.driver.create_texture(texels, sampler) }?, gpu: self.clone() })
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
        // SAFETY: this driver made the handle, and this is its last use.
        unsafe { self.gpu.driver.destroy_texture(self.handle) };
    }
}
