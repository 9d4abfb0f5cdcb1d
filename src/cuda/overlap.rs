//! A round trip in strips: while one is computed, the next is on its way up and the last on its way down.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cudarc::driver::sys::CUevent_flags;
use cudarc::driver::{CudaEvent, CudaStream};

use super::transfer::Rows;
use super::{DeviceRaster, Gpu};
use crate::error::Result;
use crate::raster::Raster;

const STRIPS: usize = 8;
/// Strips start on multiples of this many rows, and so on any kernel's tile boundaries.
const ROW_STEP: usize = 32;

/// Queues the work for some rows of an output that has the input's shape.
pub type StripRun = Box<dyn Fn(&DeviceRaster, &DeviceRaster, Range<usize>) -> Result<()> + Send>;

/// An operation that can make a strip of its result from part of its input.
pub struct InStrips {
    /// How many rows below a strip it reads.
    pub reach: usize,
    pub run: StripRun,
}

pub struct Overlapped {
    pub input: DeviceRaster,
    pub output: DeviceRaster,
    pub result: Raster,
    /// How long the upload, the kernels and the download were each at work.
    pub busy: [Duration; 3],
    /// From host to host.
    pub whole: Duration,
}

/// A stream, and the events either side of each piece of work on it.
struct Lane {
    gpu: Gpu,
    spans: Vec<[CudaEvent; 2]>,
}

impl Lane {
    fn new(gpu: &Gpu, stream: Arc<CudaStream>) -> Self {
        let mut gpu = gpu.clone();
        gpu.stream = stream;
        Self { gpu, spans: Vec::new() }
    }

    /// Queues `work` to start when the latest work on `after` is done.
    fn queue(&mut self, after: Option<&Lane>, work: impl FnOnce(&Gpu) -> Result<()>) -> Result<()> {
        let stream = &self.gpu.stream;
        if let Some([_, done]) = after.and_then(|lane| lane.spans.last()) {
            stream.wait(done)?;
        }
        let start = stream.record_event(Some(CUevent_flags::CU_EVENT_DEFAULT))?;
        work(&self.gpu)?;
        self.spans.push([start, stream.record_event(Some(CUevent_flags::CU_EVENT_DEFAULT))?]);
        Ok(())
    }

    /// Waits for all its work.
    fn busy(&self) -> Result<Duration> {
        self.spans.iter().map(|[start, end]| Ok(Duration::from_secs_f32(start.elapsed_ms(end)?.max(0.0) / 1e3))).sum()
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        // After an error, copies may still be under way to memory that is about to be freed. If this
        // fails too the GPU is lost, and they with it.
        let _ = self.gpu.stream.synchronize();
    }
}

impl Gpu {
    pub fn overlapped(&self, source: &Raster, operation: &InStrips) -> Result<Overlapped> {
        let (shape, clock) = (source.shape(), Instant::now());
        let (input, output, mut result) = (self.raster(shape)?, self.raster(shape)?, Raster::for_overwrite(shape));
        self.pin(source);
        self.pin(&result);
        let row_bytes = shape.row_bytes();
        let [from, to] = [source.bytes().as_ptr(), result.bytes_mut().as_mut_ptr()]
            .map(|start| move |row| Rows::Host(start.wrapping_add(row * row_bytes), row_bytes));
        let on_card = |raster: &DeviceRaster, row: usize| {
            Rows::Device(raster.image().address + row as u64 * raster.image().pitch, raster.image().pitch as usize)
        };

        // A fork starts after what the stream holds, the two allocations included.
        let [mut up, mut compute, mut down] =
            [self.stream.fork()?, self.stream.clone(), self.stream.fork()?].map(|stream| Lane::new(self, stream));
        let (strip_height, mut uploaded) = (shape.height.div_ceil(STRIPS).next_multiple_of(ROW_STEP), 0);
        for top in (0..shape.height).step_by(strip_height) {
            let bottom = shape.height.min(top + strip_height);
            let needed = shape.height.min(bottom + operation.reach);
            if needed > uploaded {
                // SAFETY: these rows are in both rasters, and the lanes finish before either is dropped.
                up.queue(None, |gpu| unsafe {
                    gpu.copy(from(uploaded), on_card(&input, uploaded), row_bytes, needed - uploaded)
                })?;
                uploaded = needed;
            }
            compute.queue(Some(&up), |_| (operation.run)(&input, &output, top..bottom))?;
            // SAFETY: as above.
            down.queue(Some(&compute), |gpu| unsafe {
                gpu.copy(on_card(&output, top), to(top), row_bytes, bottom - top)
            })?;
        }
        down.gpu.stream.synchronize()?;
        let whole = clock.elapsed();
        Ok(Overlapped { busy: [up.busy()?, compute.busy()?, down.busy()?], whole, input, output, result })
    }
}
