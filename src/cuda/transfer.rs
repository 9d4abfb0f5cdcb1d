//! Moving rasters between the host and the GPU.

use std::ffi::c_void;
use std::sync::Arc;

use cudarc::driver::CudaContext;
use cudarc::driver::sys::{self, CUmemorytype};

use super::{DeviceRaster, Gpu};
use crate::error::Result;
use crate::raster::Raster;

/// Below this, pinning costs more than it saves.
const SMALLEST_PINNED: usize = 1 << 18;

/// One end of a copy: where its first row starts, and the bytes from one row to the next.
#[derive(Clone, Copy)]
pub(super) enum Rows {
    Host(*const u8, usize),
    Device(u64, usize),
}

impl Gpu {
    pub fn upload(&self, raster: &Raster) -> Result<DeviceRaster> {
        let (shape, target) = (raster.shape(), self.raster(raster.shape())?);
        self.pin_if_large(raster);
        let from = Rows::Host(raster.bytes().as_ptr(), shape.row_bytes());
        // SAFETY: both rasters have this shape, and the host's is borrowed until the copy is over.
        unsafe { self.copy(from, target.rows(), shape.row_bytes(), shape.height) }?;
        self.stream.synchronize()?;
        Ok(target)
    }

    pub fn download(&self, source: &DeviceRaster) -> Result<Raster> {
        let (shape, mut raster) = (source.shape(), Raster::for_overwrite(source.shape()));
        self.pin_if_large(&raster);
        let to = Rows::Host(raster.bytes_mut().as_mut_ptr(), shape.row_bytes());
        // SAFETY: both rasters have this shape, and nothing else sees the host's until the copy is over.
        unsafe { self.copy(source.rows(), to, shape.row_bytes(), shape.height) }?;
        self.stream.synchronize()?;
        Ok(raster)
    }

    /// Copies `part` into `sheet`, which is of the same kind. Panics unless it fits there.
    pub fn paste(&self, part: &DeviceRaster, sheet: &mut DeviceRaster, [left, top]: [usize; 2]) -> Result<()> {
        let (shape, whole, target) = (part.shape(), sheet.shape(), sheet.image());
        let offset = whole.with_size(left, 1).row_bytes();
        assert!(offset + shape.row_bytes() <= whole.row_bytes() && top + shape.height <= whole.height);
        let to = Rows::Device(target.address + top as u64 * target.pitch + offset as u64, target.pitch as usize);
        // SAFETY: it fits, and both ends are on the card, where the stream keeps work in order.
        unsafe { self.copy(part.rows(), to, shape.row_bytes(), shape.height) }
    }

    /// Queues a copy.
    ///
    /// # Safety
    /// Both ends must hold `rows` rows of `row_bytes`, and stay untouched until the stream is idle.
    pub(super) unsafe fn copy(&self, from: Rows, to: Rows, row_bytes: usize, rows: usize) -> Result<()> {
        let fields = |end| match end {
            Rows::Host(pointer, pitch) => (CUmemorytype::CU_MEMORYTYPE_HOST, pointer.cast::<c_void>(), 0, pitch),
            Rows::Device(address, pitch) => (CUmemorytype::CU_MEMORYTYPE_DEVICE, std::ptr::null(), address, pitch),
        };
        let (from, to) = (fields(from), fields(to));
        let copy = sys::CUDA_MEMCPY2D {
            srcXInBytes: 0,
            srcY: 0,
            srcMemoryType: from.0,
            srcHost: from.1,
            srcDevice: from.2,
            srcArray: std::ptr::null_mut(),
            srcPitch: from.3,
            dstXInBytes: 0,
            dstY: 0,
            dstMemoryType: to.0,
            dstHost: to.1.cast_mut(),
            dstDevice: to.2,
            dstArray: std::ptr::null_mut(),
            dstPitch: to.3,
            WidthInBytes: row_bytes,
            Height: rows,
        };
        self.stream.context().bind_to_thread()?;
        // SAFETY: the caller's promise.
        Ok(unsafe { sys::cuMemcpy2DAsync_v2(&copy, self.stream.cu_stream()) }.result()?)
    }

    fn pin_if_large(&self, raster: &Raster) {
        if raster.bytes().len() >= SMALLEST_PINNED {
            self.pin(raster);
        }
    }

    /// Page-locks a raster where it lies, for good: pinned memory moves up to ten times as fast,
    /// and rasters are recycled. Where the system refuses, copies still work at the slower pace.
    pub(super) fn pin(&self, raster: &Raster) {
        let (bytes, context) = (raster.bytes(), self.stream.context());
        if context.bind_to_thread().is_err() {
            return;
        }
        raster.pin_with(|| {
            let start = bytes.as_ptr().cast_mut().cast();
            // SAFETY: the range is the raster's own, and `Pinned` is dropped before it is freed.
            let status = unsafe { sys::cuMemHostRegister_v2(start, bytes.len(), sys::CU_MEMHOSTREGISTER_PORTABLE) };
            Box::new(status.result().ok().map(|()| Pinned { address: start as usize, context: context.clone() }))
        });
    }
}

impl DeviceRaster {
    fn rows(&self) -> Rows {
        Rows::Device(self.image().address, self.image().pitch as usize)
    }
}

struct Pinned {
    address: usize,
    context: Arc<CudaContext>,
}

impl Drop for Pinned {
    fn drop(&mut self) {
        if self.context.bind_to_thread().is_ok() {
            // SAFETY: this address was registered, and no copy outlives the call that queued it.
            unsafe { sys::cuMemHostUnregister(self.address as *mut c_void) };
        }
    }
}
