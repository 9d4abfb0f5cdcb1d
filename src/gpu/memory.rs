//! Buffers and rasters in the GPU's memory.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use bytemuck::Pod;

use super::Gpu;
use super::driver::{Driver, Rows};
use crate::cpu::lock;
use crate::error::{Error, Result};
use crate::raster::Shape;

/// Rows start on a multiple of this: enough for the widest load, and for the texture unit.
const ROW_ALIGNMENT: usize = 32;
const MOST_POOLED: usize = 8;
const LARGEST_POOLED: usize = 128 << 20;

/// The memory of the last rasters dropped. Even from the driver's pool, allocating takes a good part of a quick
/// kernel's time. The stream keeps the old owner's work ahead of the new one's.
pub(super) type Pool = Arc<Mutex<Vec<Buffer<u8>>>>;

pub struct Buffer<T> {
    driver: Arc<dyn Driver>,
    address: u64,
    length: usize,
    item: PhantomData<T>,
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        // SAFETY: this driver gave the address, and this is its last use.
        unsafe { self.driver.free(self.address) };
    }
}

impl<T: Pod> Buffer<T> {
    /// What a kernel takes for a `T*`.
    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn length(&self) -> usize {
        self.length
    }

    pub fn clear(&mut self) -> Result<()> {
        // SAFETY: these are the buffer's own bytes.
        unsafe { self.driver.clear(Rows::single(self.address, self.length * size_of::<T>())) }
    }

    /// For tables, and not for a raster's samples. Panics if `items` is longer than the buffer.
    pub fn write(&mut self, items: &[T]) -> Result<()> {
        assert!(items.len() <= self.length);
        // SAFETY: the items fit, and only rasters are pinned.
        unsafe { self.driver.write(self.address, bytemuck::cast_slice(items)) }
    }

    /// Waits for the work queued so far.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut items = vec![T::zeroed(); self.length];
        let bytes = size_of_val(items.as_slice());
        let whole = Rows::single(self.address, bytes);
        // SAFETY: these are the buffer's own bytes.
        unsafe { self.driver.download(whole, bytemuck::cast_slice_mut(&mut items)) }?;
        Ok(items)
    }
}

/// Like a `Raster`, but each row is padded to `pitch` bytes. Kernels may read and write the padding.
pub struct DeviceRaster {
    shape: Shape,
    pitch: usize,
    /// There until it is dropped.
    buffer: Option<Buffer<u8>>,
    pool: Pool,
}

impl Drop for DeviceRaster {
    fn drop(&mut self) {
        let mut pool = lock(&self.pool);
        pool.extend(self.buffer.take().filter(|buffer| buffer.length <= LARGEST_POOLED));
        if pool.len() > MOST_POOLED {
            pool.remove(0);
        }
    }
}

/// `Image` in `kernels/include/common.cuh`.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
pub struct Image {
    pub address: u64,
    pub pitch: u64,
    pub width: i32,
    pub height: i32,
}

impl Image {
    /// Panics unless these are some of its rows.
    pub fn rows(self, rows: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.height as usize);
        Self { address: self.address + rows.start as u64 * self.pitch, height: rows.len() as i32, ..self }
    }
}

impl DeviceRaster {
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// A kernel that was chosen and laid out for one shape would overrun the buffers of another.
    pub fn check_shape(&self, expected: Shape) -> Result<()> {
        match self.shape == expected {
            true => Ok(()),
            false => Err(Error::Internal(format!("a kernel for {expected} was given {}", self.shape))),
        }
    }

    pub(super) fn rows(&self) -> Rows {
        Rows {
            address: self.image().address,
            pitch: self.pitch,
            row_bytes: self.shape.row_bytes(),
            count: self.shape.height,
        }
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
        // The driver refuses a size of 0.
        let address = self.driver.allocate((length * size_of::<T>()).max(1))?;
        Ok(Buffer { driver: self.driver.clone(), address, length, item: PhantomData })
    }

    pub fn buffer_from<T: Pod>(&self, items: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.buffer(items.len())?;
        buffer.write(items)?;
        Ok(buffer)
    }

    /// Its samples are left over from earlier work.
    pub fn raster(&self, shape: Shape) -> Result<DeviceRaster> {
        let pitch = shape.row_bytes().next_multiple_of(ROW_ALIGNMENT);
        let length = pitch * shape.height;
        let mut pool = lock(&self.pool);
        let buffer = match pool.iter().rposition(|pooled| pooled.length == length) {
            Some(index) => pool.remove(index),
            None => {
                // So that the pool is never the reason for running out of memory.
                pool.clear();
                let buffer = self.buffer(length)?;
                // Kernels take in the padding with the last pixels, and may branch on it.
                let row_bytes = shape.row_bytes();
                if row_bytes < pitch {
                    let padding = Rows {
                        address: buffer.address + row_bytes as u64,
                        pitch,
                        row_bytes: pitch - row_bytes,
                        count: shape.height,
                    };
                    // SAFETY: these are the ends of the buffer's own rows.
                    unsafe { self.driver.clear(padding) }?;
                }
                buffer
            }
        };
        Ok(DeviceRaster { shape, pitch, buffer: Some(buffer), pool: self.pool.clone() })
    }
}
