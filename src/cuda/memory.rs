//! Buffers and rasters in the GPU's memory.

use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

use bytemuck::Pod;
use cudarc::driver::{CudaSlice, DevicePtr};

use super::Gpu;
use crate::cpu::lock;
use crate::error::Result;
use crate::raster::Shape;

/// Rows start on a multiple of this: enough for the widest load, and for the texture unit.
const ROW_ALIGNMENT: usize = 32;
const MOST_SPARES: usize = 4;
const LARGEST_SPARE: usize = 128 << 20;

/// The memory of the last rasters dropped. Even from the driver's pool, allocating takes a good part of a quick
/// kernel's time. The stream keeps the old owner's work ahead of the new one's.
pub(super) type Spares = Arc<Mutex<Vec<Buffer<u8>>>>;

pub struct Buffer<T> {
    bytes: CudaSlice<u8>,
    length: usize,
    item: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// What a kernel takes for a `T*`.
    pub fn address(&self) -> u64 {
        self.bytes.device_ptr(self.bytes.stream()).0
    }

    pub fn clear(&mut self) -> Result<()> {
        Ok(self.bytes.stream().clone().memset_zeros(&mut self.bytes)?)
    }

    /// Panics if `items` is longer than the buffer.
    pub fn write(&mut self, items: &[T]) -> Result<()> {
        Ok(self.bytes.stream().clone().memcpy_htod(bytemuck::cast_slice::<T, u8>(items), &mut self.bytes)?)
    }

    /// Waits for the work queued so far.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut items = vec![T::zeroed(); self.length];
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut items);
        self.bytes.stream().memcpy_dtoh(&self.bytes.slice(..bytes.len()), bytes)?;
        self.bytes.stream().synchronize()?;
        Ok(items)
    }
}

/// Like a `Raster`, but each row is padded to `pitch` bytes. Kernels may read and write the padding.
pub struct DeviceRaster {
    shape: Shape,
    pitch: usize,
    /// There until it is dropped.
    buffer: Option<Buffer<u8>>,
    spares: Spares,
}

impl Drop for DeviceRaster {
    fn drop(&mut self) {
        let mut spares = lock(&self.spares);
        spares.extend(self.buffer.take().filter(|buffer| buffer.length <= LARGEST_SPARE));
        if spares.len() > MOST_SPARES {
            spares.remove(0);
        }
    }
}

/// `Image` in `kernels/common.cuh`.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
pub struct Image {
    pub address: u64,
    pub pitch: u64,
    pub width: i32,
    pub height: i32,
}

impl DeviceRaster {
    pub fn shape(&self) -> Shape {
        self.shape
    }

    pub fn clear(&mut self) -> Result<()> {
        self.buffer.iter_mut().try_for_each(Buffer::clear)
    }

    /// What a kernel takes for an `Image`.
    pub fn image(&self) -> Image {
        let Shape { width, height, .. } = self.shape;
        Image {
            address: self.buffer.as_ref().map_or(0, Buffer::address),
            pitch: self.pitch as u64,
            width: width as i32,
            height: height as i32,
        }
    }
}

impl Gpu {
    /// Its contents are left over from earlier work.
    pub fn buffer<T: Pod>(&self, length: usize) -> Result<Buffer<T>> {
        // SAFETY: any bytes are a valid `T`. The driver refuses a size of 0.
        let bytes = unsafe { self.stream.alloc((length * size_of::<T>()).max(1)) }?;
        Ok(Buffer { bytes, length, item: PhantomData })
    }

    pub fn buffer_from<T: Pod>(&self, items: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.buffer(items.len())?;
        buffer.write(items)?;
        Ok(buffer)
    }

    /// Its samples are left over from earlier work.
    pub fn raster(&self, shape: Shape) -> Result<DeviceRaster> {
        let pitch = shape.row_bytes().next_multiple_of(ROW_ALIGNMENT);
        let (length, mut spares) = (pitch * shape.height, lock(&self.spares));
        let buffer = match spares.iter().rposition(|spare| spare.length == length) {
            Some(index) => spares.remove(index),
            None => {
                // So spares never stand in a raster's way.
                spares.clear();
                self.buffer(length)?
            }
        };
        Ok(DeviceRaster { shape, pitch, buffer: Some(buffer), spares: self.spares.clone() })
    }
}
