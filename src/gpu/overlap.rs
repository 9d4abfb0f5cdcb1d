//! A round trip in strips: while one is computed, the next is on its way up and the last on its way down.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::driver::StripTrip;
use super::{DeviceRaster, Gpu};
use crate::error::Result;
use crate::raster::Raster;

const STRIPS: usize = 8;
/// Strips start on multiples of this many rows, and so on any kernel's tile boundaries.
const ROW_STEP: usize = 32;

/// Queues the work for some rows of an output that has the input's shape. It checks both shapes.
type StripRun = Box<dyn Fn(&DeviceRaster, &DeviceRaster, Range<usize>) -> Result<()> + Send>;

/// An operation that can make a strip of its result from part of its input.
pub struct InStrips {
    /// How many rows below a strip it reads.
    pub halo: usize,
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

impl Gpu {
    pub fn overlapped(&self, source: &Raster, operation: &InStrips) -> Result<Overlapped> {
        let clock = Instant::now();
        let shape = source.shape();
        let input = self.raster(shape)?;
        let output = self.raster(shape)?;
        let mut result = Raster::for_overwrite(shape);
        self.driver.pin(source);
        self.driver.pin(&result);
        let trip = StripTrip {
            source: source.bytes(),
            input: input.rows(),
            output: output.rows(),
            result: result.bytes_mut(),
            strip_height: shape.height.div_ceil(STRIPS).next_multiple_of(ROW_STEP),
            halo: operation.halo,
            compute: &|rows| (operation.run)(&input, &output, rows),
        };
        // SAFETY: the rows are those of two live rasters.
        let busy = unsafe { self.driver.overlap(trip) }?;
        Ok(Overlapped { busy, whole: clock.elapsed(), input, output, result })
    }
}
