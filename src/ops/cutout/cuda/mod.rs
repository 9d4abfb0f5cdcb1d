//! The cutout's pixel work on the GPU: launches of the kernels in `kernels/cutout/`.

mod matte;
mod solver;

use bytemuck::NoUninit;

use super::Connectivity;
use super::area::{Area, Frame};
use super::coarse::{Cells, Solver};
use super::cpu::{LINKS, TILE};
use super::pipeline::{Layer, Processor, Scene, Spread, Wisps};
use super::view::{View, outline_width};
use crate::cancel::Cancel;
use crate::cuda::{Argument, DeviceRaster, Gpu, Grid, Image, Module, module};
use crate::error::Result;
use crate::ops::{Job, Plan};
use crate::raster::{Channels, Depth, Raster, Shape};

static MODULE: Module = module!("cutout");

/// Stands for an absent plane of marks.
const NO_IMAGE: Image = Image { address: 0, pitch: 0, width: 0, height: 0 };

/// `Picture` in `kernels/cutout/pixel.cuh`.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
struct Picture {
    image: Image,
    channels: u32,
    white: u32,
}

impl Picture {
    fn of(raster: &DeviceRaster) -> Self {
        let Shape { channels, depth, .. } = raster.shape();
        Self { image: raster.image(), channels: channels.count() as u32, white: depth.white() }
    }
}

pub struct Cuda {
    gpu: Gpu,
}

impl Cuda {
    /// Loads the kernels.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        gpu.kernel(&MODULE, "pack")?;
        Ok(Self { gpu: gpu.clone() })
    }

    fn plane(&self, width: usize, height: usize, channels: Channels) -> Result<DeviceRaster> {
        self.gpu.raster(Shape { width, height, channels, depth: Depth::U8 })
    }

    fn grey_like(&self, raster: &DeviceRaster) -> Result<DeviceRaster> {
        self.plane(raster.shape().width, raster.shape().height, Channels::Grey)
    }

    /// Runs a kernel with a thread for each of `items`.
    ///
    /// # Safety
    /// As for `Kernel::launch`.
    unsafe fn for_each(&self, name: &str, items: usize, arguments: &[&dyn Argument]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.gpu.kernel(&MODULE, name)?.launch(Grid::for_each(items.max(1)), arguments) }
    }

    /// Runs a kernel with a thread for each pixel of `plane`, which is its first argument.
    ///
    /// # Safety
    /// As for `Kernel::launch`.
    unsafe fn for_each_pixel(&self, name: &str, plane: &DeviceRaster, rest: &[&dyn Argument]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.for_each(name, plane.shape().pixels(), &[&[&plane.image() as &dyn Argument], rest].concat()) }
    }
}

impl Processor for Cuda {
    type Plane = DeviceRaster;

    fn upload(&self, raster: Raster) -> Result<DeviceRaster> {
        self.gpu.upload(&raster)
    }

    fn download(&self, plane: &DeviceRaster) -> Result<Raster> {
        self.gpu.download(plane)
    }

    fn pixels(&self, input: &DeviceRaster, marks: Option<&DeviceRaster>, frame: &Frame) -> Result<DeviceRaster> {
        let pixels = self.plane(frame.area.width(), frame.area.height(), Channels::Rgba)?;
        let marks = marks.map_or(NO_IMAGE, DeviceRaster::image);
        // SAFETY: the frame lies within the input, whose size the marks have.
        unsafe { self.for_each_pixel("pack", &pixels, &[&Picture::of(input), &marks, &frame.area, &frame.rect]) }?;
        Ok(pixels)
    }

    fn halved(&self, pixels: &DeviceRaster) -> Result<DeviceRaster> {
        let half = self.plane(pixels.shape().width.div_ceil(2), pixels.shape().height.div_ceil(2), Channels::Rgba)?;
        // SAFETY: twice any place in the half is within `pixels`.
        unsafe { self.for_each_pixel("halve", &half, &[&pixels.image()]) }?;
        Ok(half)
    }

    fn sampled(&self, pixels: &DeviceRaster, [width, height]: [usize; 2]) -> Result<DeviceRaster> {
        let samples = self.plane(width, height, Channels::Rgba)?;
        // SAFETY: the middle of every cell is within `pixels`.
        unsafe { self.for_each_pixel("sample", &samples, &[&pixels.image()]) }?;
        Ok(samples)
    }

    fn solver(&self, cells: &Cells) -> Result<impl Solver> {
        solver::CudaSolver::new(self, cells)
    }

    fn refined(
        &self,
        pixels: &DeviceRaster,
        rough: &DeviceRaster,
        shift: u32,
        connectivity: Connectivity,
    ) -> Result<DeviceRaster> {
        let (votes, labels) = (self.grey_like(pixels)?, self.grey_like(pixels)?);
        let tiles = Grid::new(pixels.shape().width.div_ceil(TILE) * pixels.shape().height.div_ceil(TILE), 256);
        let [straight, diagonal] = LINKS[connectivity as usize];
        // SAFETY: all planes but `rough`, which is read clamped, have one size.
        unsafe {
            self.for_each_pixel("vote", &votes, &[&pixels.image(), &rough.image(), &shift])?;
            let cut = self.gpu.kernel(&MODULE, "cut_tiles")?;
            cut.launch(tiles, &[&labels.image(), &pixels.image(), &votes.image(), &straight, &diagonal])?;
        }
        Ok(labels)
    }

    fn with_wisps(&self, labels: DeviceRaster, wisps: &Wisps<DeviceRaster>) -> Result<DeviceRaster> {
        let count = labels.shape().pixels();
        let buffers = [self.gpu.buffer::<u32>(count)?, self.gpu.buffer(count)?];
        let [parents, tallies] = buffers.each_ref().map(|buffer| buffer.address());
        let [pixels, means, rough] = [wisps.pixels, wisps.means, wisps.rough].map(DeviceRaster::image);
        let search: [&dyn Argument; _] =
            [&parents, &tallies, &pixels, &means, &wisps.means_shift, &rough, &wisps.rough_shift, wisps.models];
        // SAFETY: the buffers have an entry for each label, and the planes are halved as their shifts say.
        unsafe {
            self.for_each_pixel("find_candidates", &labels, &search)?;
            self.for_each_pixel("join_candidates", &labels, &[&parents])?;
            self.for_each_pixel("tally_pieces", &labels, &[&parents, &tallies])?;
            self.for_each_pixel("settle_pieces", &labels, &[&parents, &tallies, &wisps.least_pixels])?;
        }
        Ok(labels)
    }

    fn hard_layer(&self, pixels: DeviceRaster, labels: &DeviceRaster) -> Result<DeviceRaster> {
        // SAFETY: both planes have one size.
        unsafe { self.for_each_pixel("set_alpha", &pixels, &[&labels.image()]) }?;
        Ok(pixels)
    }

    fn soft_layer(
        &self,
        pixels: DeviceRaster,
        labels: DeviceRaster,
        nearby: &DeviceRaster,
        reach: i32,
    ) -> Result<DeviceRaster> {
        self.solve_band(&pixels, labels, nearby, reach).map(|()| pixels)
    }

    fn coverage(
        &self,
        input: &DeviceRaster,
        marks: Option<&DeviceRaster>,
        layer: &Layer<DeviceRaster>,
    ) -> Result<DeviceRaster> {
        let (coverage, marks) = (self.grey_like(input)?, marks.map_or(NO_IMAGE, DeviceRaster::image));
        // SAFETY: the marks have the input's size, and the layer has its area's.
        unsafe { self.for_each_pixel("cover", &coverage, &[&marks, &layer.plane.image(), &layer.area]) }?;
        Ok(coverage)
    }

    fn spread(&self, plane: &DeviceRaster, [across, down]: [i32; 2], what: Spread) -> Result<DeviceRaster> {
        let result = self.grey_like(plane)?;
        // SAFETY: both planes have one size.
        unsafe { self.for_each_pixel("spread", &result, &[&plane.image(), &across, &down, &(what as i32)]) }?;
        Ok(result)
    }

    fn filtered(&self, plane: &DeviceRaster, plan: &dyn Plan) -> Result<DeviceRaster> {
        plan.prepare_gpu(&self.gpu)?(plane, &mut Job::new(&Cancel::default()))
    }

    fn bounds(&self, plane: &DeviceRaster) -> Result<Option<Area>> {
        let bounds = self.gpu.buffer_from(&[Area { left: i32::MAX, top: i32::MAX, right: 0, bottom: 0 }])?;
        // SAFETY: the buffer holds one area.
        unsafe { self.for_each_pixel("widen_bounds", plane, &[&bounds.address()]) }?;
        Ok(bounds.to_vec()?[0].if_not_empty())
    }

    fn composed(&self, scene: Scene<DeviceRaster>, view: &View, shown: Area) -> Result<DeviceRaster> {
        let result = self.gpu.raster(view.shape(scene.input.shape(), shown))?;
        let background = view.background.map_or([0; 4], |[red, green, blue]| [red, green, blue, 1]);
        let arguments: [&dyn Argument; _] = [
            &Picture::of(&result),
            &shown,
            &Picture::of(scene.input),
            &scene.layer.plane.image(),
            &scene.layer.area,
            &scene.coverage.image(),
            &(view.show as i32),
            &background,
            &outline_width(scene.input.shape()),
        ];
        // SAFETY: `shown` lies within the input, whose size the coverage has, and the layer has its area's.
        unsafe { self.for_each("compose", result.shape().pixels(), &arguments) }?;
        Ok(result)
    }
}
