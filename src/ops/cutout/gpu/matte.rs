//! Solving alpha in the band.

use bytemuck::NoUninit;

use super::{Launcher, NO_IMAGE, check_planes, grey};
use crate::error::Result;
use crate::gpu::DeviceRaster;
use crate::ops::cutout::cpu::{JUMPS, STRIDES};
use crate::raster::Depth;

/// `Band` in `kernels/ops/cutout/pairs.cuh`.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
struct Band {
    slots: u64,
    places: u64,
    count: u64,
}

impl Launcher {
    /// Turns `pixels` into the layer, and uses `labels` up as the plane of trust.
    pub(super) fn solve_band(
        &self,
        pixels: &DeviceRaster,
        labels: DeviceRaster,
        nearby: &DeviceRaster,
        reach: i32,
        fine_alpha: Option<&DeviceRaster>,
    ) -> Result<()> {
        check_planes(pixels, &[&labels, nearby])?;
        fine_alpha.iter().try_for_each(|plane| plane.check_shape(grey(pixels, Depth::U16)))?;
        let fine_alpha = fine_alpha.map_or(NO_IMAGE, DeviceRaster::image);
        let (slots, counter) = (self.gpu.buffer::<u32>(pixels.shape().pixels())?, self.gpu.buffer_from(&[0u32])?);
        // SAFETY: the planes have one size, and `slots` an entry for each of their pixels.
        unsafe {
            self.for_each_pixel("number_band", pixels, &[&nearby.image(), &slots.address(), &counter.address()])
        }?;
        let count = counter.to_vec()?[0] as usize;
        let places = self.gpu.buffer::<[i32; 2]>(count)?;
        let (mut pairs, mut better) = (self.gpu.buffer::<u64>(count)?, self.gpu.buffer::<u64>(count)?);
        let alphas = self.gpu.buffer::<u8>(count)?;
        let band = Band { slots: slots.address(), places: places.address(), count: count as u64 };
        let (layer, trusts, nearby) = (pixels.image(), labels.image(), nearby.image());
        // SAFETY: as above, and the other buffers have an entry for each slot that was given out.
        unsafe {
            self.for_each_pixel("list_band", pixels, &[&trusts, &band])?;
            self.for_each("gather_pairs", count, &[&band, &layer, &pairs.address(), &reach])?;
            for jump in JUMPS {
                self.for_each("share_pairs", count, &[&band, &layer, &pairs.address(), &better.address(), &jump])?;
                std::mem::swap(&mut pairs, &mut better);
            }

            self.for_each("guess_alpha", count, &[&band, &layer, &trusts, &nearby, &pairs.address()])?;
            for stride in STRIDES {
                self.for_each(
                    "smooth_alpha",
                    count,
                    &[&band, &layer, &trusts, &nearby, &alphas.address(), &fine_alpha, &stride],
                )?;
                self.for_each("store_alpha", count, &[&band, &layer, &alphas.address()])?;
            }
            self.for_each("unmix", count, &[&band, &layer, &pairs.address()])
        }
    }
}
