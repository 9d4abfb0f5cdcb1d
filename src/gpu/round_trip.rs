//! What transfers cost: an upload, a copy on the card and a download, in each kind of memory.

use std::time::{Duration, Instant};

use super::Gpu;
use super::driver::Rows;
use crate::error::{Error, Result};
use crate::raster::Raster;

const RUNS: usize = 7;
/// What `cuMemAllocPitch` pads rows to.
const PITCH_ALIGNMENT: usize = 512;

/// Median times, with the bytes that came back checked against those sent.
#[derive(Clone, Debug)]
pub struct RoundTrip {
    /// Such as `pitched-pinned`.
    pub memory: &'static str,
    pub bytes: usize,
    pub upload: Duration,
    pub copy: Duration,
    pub download: Duration,
}

impl Gpu {
    pub fn round_trips(&self, raster: &Raster) -> Result<Vec<RoundTrip>> {
        let kinds = [
            ("linear-pageable", false, false),
            ("linear-pinned", false, true),
            ("pitched-pageable", true, false),
            ("pitched-pinned", true, true),
        ];
        kinds.into_iter().map(|(memory, pitched, pinned)| self.round_trip(raster, memory, pitched, pinned)).collect()
    }

    fn round_trip(&self, raster: &Raster, memory: &'static str, pitched: bool, pinned: bool) -> Result<RoundTrip> {
        // Fresh rasters, since recycled ones may be pinned already.
        let shape = raster.shape();
        let [mut sent, mut received] = [(); 2].map(|()| Raster::zeroed(shape));
        sent.bytes_mut().copy_from_slice(raster.bytes());
        if pinned {
            self.driver.pin(&sent);
            self.driver.pin(&received);
        }
        let (row_bytes, rows) = (shape.row_bytes(), shape.height);
        let pitch = if pitched { row_bytes.next_multiple_of(PITCH_ALIGNMENT) } else { row_bytes };
        let buffers = [self.buffer::<u8>(pitch * rows)?, self.buffer::<u8>(pitch * rows)?];
        let [first, second] =
            buffers.each_ref().map(|buffer| Rows { address: buffer.address(), pitch, row_bytes, count: rows });
        let median = |transfer: &mut dyn FnMut() -> Result<()>| -> Result<Duration> {
            let mut times = [Duration::ZERO; RUNS];
            for time in &mut times {
                let clock = Instant::now();
                transfer()?;
                self.driver.synchronise()?;
                *time = clock.elapsed();
            }
            times.sort();
            Ok(times[RUNS / 2])
        };
        // SAFETY: the first buffer was allocated for these rows.
        let upload = median(&mut || unsafe { self.driver.upload(sent.bytes(), first) })?;
        // SAFETY: so was the second.
        let copy = median(&mut || unsafe { self.driver.copy(first, second) })?;
        // SAFETY: as above.
        let download = median(&mut || unsafe { self.driver.download(second, received.bytes_mut()) })?;
        if received != sent {
            return Err(Error::Gpu(format!(
                "the bytes that came back from the GPU through {memory} memory are not those sent"
            )));
        }
        Ok(RoundTrip { memory, bytes: shape.bytes(), upload, copy, download })
    }
}
