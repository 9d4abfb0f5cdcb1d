//! Moving rasters between the host and the GPU.

use super::driver::Rows;
use super::{DeviceRaster, Gpu};
use crate::error::Result;
use crate::raster::{Area, Raster};

/// Below this, pinning costs more than it saves.
const SMALLEST_PINNED: usize = 1 << 18;

impl Gpu {
    pub fn upload(&self, raster: &Raster) -> Result<DeviceRaster> {
        let target = self.raster(raster.shape())?;
        self.pin_if_large(raster);
        // SAFETY: these are the target's own rows.
        unsafe { self.driver.upload(raster.bytes(), target.rows()) }?;
        Ok(target)
    }

    pub fn download(&self, source: &DeviceRaster) -> Result<Raster> {
        let mut raster = Raster::for_overwrite(source.shape());
        self.pin_if_large(&raster);
        // SAFETY: these are the source's own rows.
        unsafe { self.driver.download(source.rows(), raster.bytes_mut()) }?;
        Ok(raster)
    }

    /// Copies `part` into `sheet`, which is of the same kind. Panics unless it fits there.
    pub fn paste(&self, part: &DeviceRaster, sheet: &mut DeviceRaster, [left, top]: [usize; 2]) -> Result<()> {
        let from = part.rows();
        let band = sheet.rows().part(top..top + from.count);
        let offset = sheet.shape().with_size(left, 1).row_bytes();
        assert!(offset + from.row_bytes <= band.row_bytes);
        let to = Rows { address: band.address + offset as u64, row_bytes: from.row_bytes, ..band };
        // SAFETY: it fits.
        unsafe { self.driver.copy(from, to) }
    }

    /// Panics unless `area` lies within the raster.
    pub fn cropped(&self, source: &DeviceRaster, area: Area) -> Result<DeviceRaster> {
        assert!(area.lies_within(source.shape()));
        let crop = self.raster(source.shape().with_size(area.width(), area.height()))?;
        let band = source.rows().part(area.top as usize..area.bottom as usize);
        let offset = source.shape().with_size(area.left as usize, 1).row_bytes();
        let from = Rows { address: band.address + offset as u64, row_bytes: crop.rows().row_bytes, ..band };
        // SAFETY: the area lies within the source, and the crop has its size.
        unsafe { self.driver.copy(from, crop.rows()) }?;
        Ok(crop)
    }

    /// For memory that a user's program has laid out.
    ///
    /// # Safety
    /// The rows must lie in one allocation, and `bytes` must hold them tightly.
    pub unsafe fn write_rows(&self, bytes: &[u8], to: Rows) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.driver.upload(bytes, to) }
    }

    /// # Safety
    /// Each must lie in one allocation, and both must have as many rows of as many bytes.
    pub unsafe fn copy_rows(&self, from: Rows, to: Rows) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.driver.copy(from, to) }
    }

    fn pin_if_large(&self, raster: &Raster) {
        if raster.bytes().len() >= SMALLEST_PINNED {
            self.driver.pin(raster);
        }
    }
}
