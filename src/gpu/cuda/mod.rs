//! The [`Driver`] for an NVIDIA card.

mod api;
mod devices;
mod fault;
mod module;
mod stream;

use std::sync::Arc;
use std::time::Duration;

use self::api::{Api, CopyEnd, Handle, PitchedResource, TextureDescription};
use self::devices::Attribute;
pub use self::devices::{devices, driver_version, usable};
pub use self::fault::is_absent;
use self::module::CardModule;
use self::stream::{Context, Span, Stream};
use super::driver::{Device, Driver, LoadedModule, Rows, StripTrip};
use super::{Sampler, Texels};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::raster::Raster;

// From `cuda.h`.
const MEMPOOL_ATTR_RELEASE_THRESHOLD: i32 = 4;
const MEMHOSTREGISTER_PORTABLE: u32 = 1;
const RESOURCE_TYPE_LINEAR: u32 = 2;
const RESOURCE_TYPE_PITCH2D: u32 = 3;
const FORMAT_FLOAT: u32 = 0x20;
const TRSF_READ_AS_INTEGER: u32 = 1;
const TRSF_NORMALIZED_COORDINATES: u32 = 2;

/// Room for a camera's photo and its result.
const WARM_BYTES: usize = 192 << 20;

pub struct Card {
    device: Device,
    stream: Stream,
    /// Whether allocating and freeing can take their turn in the stream.
    has_memory_pool: bool,
}

impl Card {
    pub fn start(index: usize) -> Result<Self> {
        let device = devices::usable(index)?;
        let api = Api::get()?;
        let handle = devices::handle(api, index)?;
        let stream = Stream::new(&Context::retain(api, handle)?)?;
        let has_memory_pool = devices::attribute(api, handle, Attribute::HasMemoryPools)? != 0;
        if has_memory_pool {
            // The pool holds on to freed buffers, so that allocating one again costs little.
            let mut kept_bytes = device.memory_bytes as u64 / 4;
            let mut pool = Handle::default();
            // SAFETY: the pool is the driver's own, and this attribute is a 64-bit integer.
            unsafe {
                api.cuDeviceGetDefaultMemPool(&mut pool, handle)?;
                api.cuMemPoolSetAttribute(pool, MEMPOOL_ATTR_RELEASE_THRESHOLD, &mut kept_bytes)?;
            }
        }
        let card = Self { device, stream, has_memory_pool };
        card.warm_up();
        Ok(card)
    }

    /// The pool's first allocation takes several times as long as a photo's upload, so it is made now. If memory is
    /// short, the picture that needs it will say so.
    fn warm_up(&self) {
        if let Ok(address) = self.allocate(WARM_BYTES.min(self.device.memory_bytes / 16)) {
            // SAFETY: nothing else has seen the address.
            unsafe { self.free(address) };
        }
    }

    fn api(&self) -> Result<&'static Api> {
        self.stream.context.api()
    }
}

impl Driver for Card {
    fn device(&self) -> &Device {
        &self.device
    }

    fn allocate(&self, bytes: usize) -> Result<u64> {
        let mut address = 0;
        // SAFETY: these only write to the address.
        unsafe {
            match self.has_memory_pool {
                true => self.api()?.cuMemAllocAsync(&mut address, bytes, self.stream.handle),
                false => self.api()?.cuMemAlloc_v2(&mut address, bytes),
            }
        }?;
        Ok(address)
    }

    unsafe fn free(&self, address: u64) {
        // SAFETY: the caller's promise, and either way the kernels queued so far finish first.
        self.stream.context.release(|api| unsafe {
            match self.has_memory_pool {
                true => api.cuMemFreeAsync(address, self.stream.handle),
                false => self.stream.synchronise().and_then(|()| api.cuMemFree_v2(address)),
            }
        });
    }

    unsafe fn clear(&self, Rows { address, pitch, row_bytes, count }: Rows) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match count {
                1 => self.api()?.cuMemsetD8Async(address, 0, row_bytes, self.stream.handle),
                _ => self.api()?.cuMemsetD2D8Async(address, pitch, 0, row_bytes, count, self.stream.handle),
            }
        }
    }

    unsafe fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        // SAFETY: the caller's promise. The driver takes a copy of pageable memory before it returns.
        unsafe { self.api()?.cuMemcpyHtoDAsync_v2(address, bytes.as_ptr(), bytes.len(), self.stream.handle) }
    }

    unsafe fn upload(&self, from: &[u8], to: Rows) -> Result<()> {
        // SAFETY: the caller's promise, and `from` is borrowed until the copy is over.
        unsafe { self.stream.queue_upload(from, to) }?;
        self.synchronise()
    }

    unsafe fn download(&self, from: Rows, to: &mut [u8]) -> Result<()> {
        // SAFETY: the caller's promise, and `to` is borrowed until the copy is over.
        unsafe { self.stream.queue_download(from, to) }?;
        self.synchronise()
    }

    unsafe fn copy(&self, from: Rows, to: Rows) -> Result<()> {
        let [source, target] = [from, to].map(|rows| CopyEnd::device(rows.address, rows.pitch));
        // SAFETY: the caller's promise.
        unsafe { self.stream.queue_copy(source, target, from) }
    }

    /// Pinned memory moves up to ten times as fast, and rasters are recycled. Where the system refuses, copies
    /// still work at the slower pace.
    fn pin(&self, raster: &Raster) {
        let Ok(api) = self.api() else { return };
        let bytes = raster.bytes();
        raster.pin_with(|| {
            // SAFETY: the range is the raster's own, and `Pinned` is dropped before it is freed.
            let status = unsafe { api.cuMemHostRegister_v2(bytes.as_ptr(), bytes.len(), MEMHOSTREGISTER_PORTABLE) };
            let pinned = |()| Pinned { address: bytes.as_ptr() as usize, context: self.stream.context.clone() };
            Box::new(status.ok().map(pinned))
        });
    }

    fn load(self: Arc<Self>, ptx: &str, machine_code: Option<&[u8]>) -> Result<Arc<dyn LoadedModule>> {
        Ok(Arc::new(CardModule::load(self, machine_code.unwrap_or(ptx.as_bytes()))?))
    }

    unsafe fn create_texture(&self, texels: Texels, sampler: Sampler) -> Result<u64> {
        let resource = PitchedResource {
            kind: if texels.pitch == 0 { RESOURCE_TYPE_LINEAR } else { RESOURCE_TYPE_PITCH2D },
            address: texels.address,
            // The codes of unsigned integers of 8, 16 and 32 bits are 1, 2 and 3.
            format: if texels.is_float { FORMAT_FLOAT } else { texels.sample_bytes.ilog2() + 1 },
            channels: texels.channels as u32,
            // A linear resource has its bytes where the other has its width.
            size: if texels.pitch == 0 { [texels.bytes(), 0] } else { texels.size },
            pitch: texels.pitch,
            ..Default::default()
        };
        let reading = TextureDescription {
            address_modes: [sampler.addressing as u32; 3],
            filter_mode: u32::from(!sampler.nearest),
            flags: (u32::from(!sampler.in_pixels) * TRSF_NORMALIZED_COORDINATES)
                | (u32::from(sampler.integers) * TRSF_READ_AS_INTEGER),
            ..Default::default()
        };
        let mut handle = 0;
        // SAFETY: the descriptions are whole, and the memory is the caller's promise.
        unsafe { self.api()?.cuTexObjectCreate(&mut handle, &resource, &reading, std::ptr::null()) }?;
        Ok(handle)
    }

    unsafe fn destroy_texture(&self, handle: u64) {
        // SAFETY: the caller's promise. Destroying does not wait its turn in the stream, so that is emptied first.
        self.stream.context.release(|api| self.synchronise().and_then(|()| unsafe { api.cuTexObjectDestroy(handle) }));
    }

    fn synchronise(&self) -> Result<()> {
        self.stream.synchronise()
    }

    fn timed(&self, _: &Cancel, work: &mut dyn FnMut() -> Result<()>) -> Result<Duration> {
        self.stream.bracket(work)?.duration()
    }

    unsafe fn overlap(&self, trip: StripTrip) -> Result<[Duration; 3]> {
        let StripTrip { source, input, output, result, strip_height, halo, compute } = trip;
        // Dropping these waits for their copies, after an error too.
        let up = Stream::new(&self.stream.context)?;
        let down = Stream::new(&self.stream.context)?;
        // The two rasters were allocated in the main stream's order.
        up.wait_for(&self.stream.bracket(|| Ok(()))?.end)?;

        let mut spans: Vec<[Span; 3]> = Vec::new();
        let mut uploaded = 0;
        for (index, strip) in result.chunks_mut(strip_height * output.row_bytes).enumerate() {
            let rows = index * strip_height..output.count.min((index + 1) * strip_height);
            let missing = uploaded..input.count.min(rows.end + halo);
            uploaded = missing.end;
            let bytes = &source[missing.start * input.row_bytes..missing.end * input.row_bytes];
            // SAFETY: the caller's promise, and `source` outlives the stream.
            let sending = up.bracket(|| unsafe { up.queue_upload(bytes, input.part(missing)) })?;
            self.stream.wait_for(&sending.end)?;
            let computing = self.stream.bracket(|| compute(rows.clone()))?;
            down.wait_for(&computing.end)?;
            // SAFETY: the caller's promise, and `result` outlives the stream.
            let fetching = down.bracket(|| unsafe { down.queue_download(output.part(rows), strip) })?;
            spans.push([sending, computing, fetching]);
        }
        let busy = |part: usize| spans.iter().map(|strip| strip[part].duration()).sum::<Result<Duration>>();
        Ok([busy(0)?, busy(1)?, busy(2)?])
    }
}

struct Pinned {
    address: usize,
    context: Arc<Context>,
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: this address was registered, and no copy outlives the call that queued it.
        self.context.release(|api| unsafe { api.cuMemHostUnregister(self.address as *const u8) });
    }
}
