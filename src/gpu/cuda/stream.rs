//! Contexts, streams and events, each released when it is dropped.

use std::ffi::c_int;
use std::sync::Arc;
use std::time::Duration;

use super::api::{Api, Copy2d, CopyEnd, Handle};
use crate::error::Result;
use crate::gpu::driver::Rows;

const NON_BLOCKING: u32 = 1;

/// A card's primary context.
pub struct Context {
    api: &'static Api,
    device: c_int,
    handle: Handle,
}

impl Context {
    pub fn retain(api: &'static Api, device: c_int) -> Result<Arc<Self>> {
        let mut handle = Handle::default();
        // SAFETY: this only writes to the handle.
        unsafe { api.cuDevicePrimaryCtxRetain(&mut handle, device) }?;
        Ok(Arc::new(Self { api, device, handle }))
    }

    /// The driver's functions, with this context current on the calling thread.
    pub fn api(&self) -> Result<&'static Api> {
        // SAFETY: the context is retained for as long as this lives.
        unsafe { self.api.cuCtxSetCurrent(self.handle) }?;
        Ok(self.api)
    }

    /// For `Drop`. If releasing fails the GPU is lost, and there is nothing left to release.
    pub fn release(&self, release: impl FnOnce(&Api) -> Result<()>) {
        _ = self.api().and_then(release);
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this undoes the one retain, and all that was made in the context held on to it.
        _ = unsafe { self.api.cuDevicePrimaryCtxRelease_v2(self.device) };
    }
}

pub struct Stream {
    pub context: Arc<Context>,
    pub handle: Handle,
}

impl Stream {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let mut handle = Handle::default();
        // SAFETY: this only writes to the handle.
        unsafe { context.api()?.cuStreamCreate(&mut handle, NON_BLOCKING) }?;
        Ok(Self { context: context.clone(), handle })
    }

    pub fn synchronise(&self) -> Result<()> {
        // SAFETY: the stream is live.
        unsafe { self.context.api()?.cuStreamSynchronize(self.handle) }
    }

    /// Holds later work back until `event` has happened.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        // SAFETY: the stream and the event are live.
        unsafe { self.context.api()?.cuStreamWaitEvent(self.handle, event.handle, 0) }
    }

    /// The events just before and just after what `work` queues here.
    pub fn bracket(&self, work: impl FnOnce() -> Result<()>) -> Result<Span> {
        let span = Span { start: Event::new(&self.context)?, end: Event::new(&self.context)? };
        span.start.record(self)?;
        work()?;
        span.end.record(self)?;
        Ok(span)
    }

    /// # Safety
    /// `to` must lie in one allocation, and `from` must stay as it is until the stream is idle.
    pub unsafe fn queue_upload(&self, from: &[u8], to: Rows) -> Result<()> {
        assert_eq!(from.len(), to.tight_bytes());
        // SAFETY: the caller's promise.
        unsafe {
            self.queue_copy(CopyEnd::host(from.as_ptr(), to.row_bytes), CopyEnd::device(to.address, to.pitch), to)
        }
    }

    /// # Safety
    /// `from` must lie in one allocation, and `to` must not be touched or freed until the stream is idle.
    pub unsafe fn queue_download(&self, from: Rows, to: &mut [u8]) -> Result<()> {
        assert_eq!(to.len(), from.tight_bytes());
        let host = CopyEnd::host(to.as_mut_ptr(), from.row_bytes);
        // SAFETY: the caller's promise.
        unsafe { self.queue_copy(CopyEnd::device(from.address, from.pitch), host, from) }
    }

    /// # Safety
    /// Both ends must hold as many rows of as many bytes as `extent`.
    pub unsafe fn queue_copy(&self, from: CopyEnd, to: CopyEnd, extent: Rows) -> Result<()> {
        if extent.tight_bytes() == 0 {
            return Ok(());
        }
        let copy = Copy2d { from, to, row_bytes: extent.row_bytes, rows: extent.count };
        // SAFETY: the caller's promise.
        unsafe { self.context.api()?.cuMemcpy2DAsync_v2(&copy, self.handle) }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // After an error, copies may still be under way to memory that is about to be freed.
        _ = self.synchronise();
        // SAFETY: this is the stream's last use.
        self.context.release(|api| unsafe { api.cuStreamDestroy_v2(self.handle) });
    }
}

pub struct Event {
    context: Arc<Context>,
    handle: Handle,
}

impl Event {
    fn new(context: &Arc<Context>) -> Result<Self> {
        let mut handle = Handle::default();
        // SAFETY: this only writes to the handle.
        unsafe { context.api()?.cuEventCreate(&mut handle, 0) }?;
        Ok(Self { context: context.clone(), handle })
    }

    fn record(&self, stream: &Stream) -> Result<()> {
        // SAFETY: the event and the stream are live.
        unsafe { self.context.api()?.cuEventRecord(self.handle, stream.handle) }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: this is the event's last use, and the driver keeps it for as long as queued work needs it.
        self.context.release(|api| unsafe { api.cuEventDestroy_v2(self.handle) });
    }
}

pub struct Span {
    start: Event,
    pub end: Event,
}

impl Span {
    /// Waits for its end.
    pub fn duration(&self) -> Result<Duration> {
        let api = self.end.context.api()?;
        let mut milliseconds = 0.0;
        // SAFETY: both events are live and recorded.
        unsafe {
            api.cuEventSynchronize(self.end.handle)?;
            api.cuEventElapsedTime(&mut milliseconds, self.start.handle, self.end.handle)?;
        }
        Ok(Duration::from_secs_f32(milliseconds.max(0.0) / 1e3))
    }
}
