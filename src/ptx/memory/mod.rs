//! The device's memory: its buffers, and the textures over them.

pub mod address;
mod buffer;
mod texture;

use std::sync::Arc;

pub use self::buffer::{Buffer, DEFINED, Origin, UNWRITTEN, filled};
pub use self::texture::{Addressing, Sampler, Texels, Texture};
use crate::error::{Error, Result};

/// The most that all buffers together may hold.
pub const MEMORY_BYTES: usize = 2 << 30;

/// With checks a byte takes seven, and as many again in the snapshot.
const CHECKED_BYTES: usize = 256 << 20;

#[derive(Clone, Default)]
pub struct Memory {
    /// None where one was freed.
    pub buffers: Vec<Option<Arc<Buffer>>>,
    /// A texture's handle is its index plus 1.
    pub textures: Vec<Option<Texture>>,
}

/// Where an access lands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// A buffer and an offset.
    Global(u32, u32),
    Shared(u32),
    /// Among the frames of all the block's threads.
    Local(u32),
    Parameter(u32),
    Nowhere,
}

impl Place {
    #[inline(always)]
    pub fn plus(self, bytes: usize) -> Self {
        match self {
            Self::Global(buffer, offset) => Self::Global(buffer, offset + bytes as u32),
            Self::Shared(offset) => Self::Shared(offset + bytes as u32),
            Self::Local(offset) => Self::Local(offset + bytes as u32),
            Self::Parameter(offset) => Self::Parameter(offset + bytes as u32),
            Self::Nowhere => Self::Nowhere,
        }
    }
}

/// Puts it in the first gap, and gives its index.
fn insert<T>(slots: &mut Vec<Option<T>>, item: T) -> usize {
    let index = slots.iter().position(Option::is_none).unwrap_or(slots.len());
    slots.resize_with(slots.len().max(index + 1), || None);
    slots[index] = Some(item);
    index
}

impl Memory {
    pub fn allocate(&mut self, bytes: usize, checked: bool) -> Result<u64> {
        let (most, what) = if checked { (CHECKED_BYTES, "checks") } else { (MEMORY_BYTES, "has") };
        if bytes > most - self.buffers.iter().flatten().map(|buffer| buffer.bytes).sum::<usize>() {
            return Err(Error::invalid(format!(
                "this needs more than the {} MiB that the simulator {what}: use a smaller picture",
                most >> 20
            )));
        }
        Ok(address::of_buffer(insert(&mut self.buffers, Arc::new(Buffer::new(bytes, checked)?))))
    }

    pub fn free(&mut self, at: u64) {
        address::in_buffer(at).and_then(|(index, _)| self.buffers.get_mut(index)?.take());
    }

    #[inline(always)]
    pub fn buffer(&self, index: usize) -> Option<&Buffer> {
        self.buffers.get(index)?.as_deref()
    }

    /// The buffer that holds these bytes, and their offset in it.
    pub fn span(&self, at: u64, bytes: usize) -> Result<(&Buffer, usize)> {
        let found =
            address::in_buffer(at).and_then(|(index, offset)| self.buffer(index).zip(usize::try_from(offset).ok()));
        found
            .filter(|(buffer, offset)| offset.saturating_add(bytes) <= buffer.bytes)
            .ok_or_else(|| Error::Internal("a transfer ran off its buffer".into()))
    }

    pub fn create_texture(&mut self, texels: Texels, sampler: Sampler) -> Result<u64> {
        self.span(texels.address, texels.bytes())?;
        Ok(insert(&mut self.textures, Texture { texels, sampler }) as u64 + 1)
    }

    pub fn destroy_texture(&mut self, handle: u64) {
        self.textures.get_mut((handle as usize).wrapping_sub(1)).and_then(Option::take);
    }

    pub fn texture(&self, handle: u64) -> Option<&Texture> {
        self.textures.get((handle as usize).wrapping_sub(1))?.as_ref()
    }
}
