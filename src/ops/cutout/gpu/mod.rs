//! The cutout's pixel work on the GPU: launches of the kernels in `kernels/ops/cutout/`.

mod matte;
mod solver;

use super::Connectivity;
use super::coarse::{Cells, Solver};
use super::cpu::{LINKS, TILE};
use super::frame::Frame;
use super::key::{KEY_VALUES, PULL_VALUES};
use super::pipeline::{Layer, Morphology, Outline, Processor, Pulls, Scene, Wisps};
use super::view::{View, coverage_shape, outline_width};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::gpu::{Argument, DeviceRaster, Gpu, Image, LaunchConfig, Module, module};
use crate::imgproc::blend::Picture;
use crate::ops::blur::Blur;
use crate::ops::{GpuRun, Job, Plan};
use crate::raster::Area;
use crate::raster::{Channels, Depth, Raster, Shape};

static MODULE: Module = module!("cutout");

/// Stands for an absent plane of marks.
const NO_IMAGE: Image = Image { address: 0, pitch: 0, width: 0, height: 0 };

/// A grey plane of a raster's size.
fn grey(raster: &DeviceRaster, depth: Depth) -> Shape {
    Shape { channels: Channels::Grey, depth, ..raster.shape() }
}

/// That `pixels` are four bytes each, and that each of `planes` has a byte for each of them.
fn check_planes(pixels: &DeviceRaster, planes: &[&DeviceRaster]) -> Result<()> {
    pixels.check_shape(grey(pixels, Depth::U8).with_channels(Channels::Rgba))?;
    planes.iter().try_for_each(|plane| plane.check_shape(grey(pixels, Depth::U8)))
}

fn check_layer(layer: &Layer<DeviceRaster>) -> Result<()> {
    let size =
        Shape { width: layer.area.width(), height: layer.area.height(), channels: Channels::Rgba, depth: Depth::U8 };
    layer.plane.check_shape(size)?;
    layer.fine_alpha.iter().try_for_each(|plane| plane.check_shape(grey(&layer.plane, Depth::U16)))
}

/// The plane and its scale, as the kernels take them.
fn checked_pulls(pulls: Option<&Pulls<DeviceRaster>>) -> (Image, [f32; 2]) {
    assert!(
        pulls.map(|pulls| pulls.plane.shape()).is_none_or(|shape| shape.depth.is_float() && shape.width >= PULL_VALUES)
    );
    pulls.map_or((NO_IMAGE, [0.0; 2]), |pulls| (pulls.plane.image(), pulls.scale))
}

pub struct Launcher {
    gpu: Gpu,
    /// By the shape that each takes.
    blurs: Vec<(Shape, GpuRun)>,
}

impl Launcher {
    /// Loads every kernel, so that none is loaded while the cutout is timed.
    pub fn new<'a>(gpu: &Gpu, blurs: impl Iterator<Item = &'a Blur>) -> Result<Self> {
        gpu.load_every_kernel(&MODULE)?;
        Ok(Self {
            gpu: gpu.clone(),
            blurs: blurs.map(|blur| Ok((blur.shape, blur.prepare_gpu(gpu)?))).collect::<Result<_>>()?,
        })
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
        unsafe { self.gpu.kernel(&MODULE, name)?.launch(LaunchConfig::for_each(items.max(1)), arguments) }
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

impl Processor for Launcher {
    type Plane = DeviceRaster;

    fn upload(&self, raster: Raster) -> Result<DeviceRaster> {
        self.gpu.upload(&raster)
    }

    fn download(&self, plane: &DeviceRaster) -> Result<Raster> {
        self.gpu.download(plane)
    }

    fn pixels(&self, input: &DeviceRaster, marks: Option<&DeviceRaster>, frame: &Frame) -> Result<DeviceRaster> {
        assert!(frame.area.lies_within(input.shape()));
        marks.iter().try_for_each(|marks| marks.check_shape(grey(input, Depth::U8)))?;
        let pixels = self.plane(frame.area.width(), frame.area.height(), Channels::Rgba)?;
        let marks = marks.map_or(NO_IMAGE, DeviceRaster::image);
        // SAFETY: the frame lies within the input, whose size the marks have.
        unsafe { self.for_each_pixel("pack", &pixels, &[&Picture::of(input), &marks, &frame.area, &frame.rect]) }?;
        Ok(pixels)
    }

    fn halved(&self, pixels: &DeviceRaster) -> Result<DeviceRaster> {
        check_planes(pixels, &[])?;
        let half = self.plane(pixels.shape().width.div_ceil(2), pixels.shape().height.div_ceil(2), Channels::Rgba)?;
        // SAFETY: twice any place in the half is within `pixels`.
        unsafe { self.for_each_pixel("halve", &half, &[&pixels.image()]) }?;
        Ok(half)
    }

    fn sampled(&self, pixels: &DeviceRaster, [width, height]: [usize; 2]) -> Result<DeviceRaster> {
        check_planes(pixels, &[])?;
        let samples = self.plane(width, height, Channels::Rgba)?;
        // SAFETY: the middle of every cell is within `pixels`.
        unsafe { self.for_each_pixel("sample", &samples, &[&pixels.image()]) }?;
        Ok(samples)
    }

    fn solver(&self, cells: &Cells) -> Result<impl Solver> {
        solver::GpuSolver::new(self, cells)
    }

    fn refined(
        &self,
        pixels: &DeviceRaster,
        rough: &DeviceRaster,
        shift: u32,
        pulls: Option<Pulls<DeviceRaster>>,
        connectivity: Connectivity,
    ) -> Result<DeviceRaster> {
        check_planes(pixels, &[])?;
        let (votes, labels) = (self.grey_like(pixels)?, self.grey_like(pixels)?);
        let tiles = LaunchConfig::new(pixels.shape().width.div_ceil(TILE) * pixels.shape().height.div_ceil(TILE), 256);
        let [straight, diagonal] = LINKS[connectivity as usize];
        let (pulls, [across, down]) = checked_pulls(pulls.as_ref());
        // SAFETY: all planes but `rough` and `pulls`, which are read clamped, have one size.
        unsafe {
            self.for_each_pixel("vote", &votes, &[&pixels.image(), &rough.image(), &shift])?;
            let cut = self.gpu.kernel(&MODULE, "cut_tiles")?;
            cut.launch(
                tiles,
                &[&labels.image(), &pixels.image(), &votes.image(), &pulls, &across, &down, &straight, &diagonal],
            )?;
        }
        Ok(labels)
    }

    fn with_wisps(&self, labels: DeviceRaster, wisps: &Wisps<DeviceRaster>) -> Result<DeviceRaster> {
        check_planes(wisps.pixels, &[&labels])?;
        let halved = |shift: u32| {
            labels
                .shape()
                .with_size(labels.shape().width.div_ceil(1 << shift), labels.shape().height.div_ceil(1 << shift))
        };
        wisps.means.check_shape(halved(wisps.means_shift).with_channels(Channels::Rgba))?;
        wisps.rough.check_shape(halved(wisps.rough_shift))?;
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
            self.for_each_pixel("tally_components", &labels, &[&parents, &tallies])?;
            self.for_each_pixel("settle_components", &labels, &[&parents, &tallies, &wisps.least_pixels])?;
        }
        Ok(labels)
    }

    fn draw_trimap(
        &self,
        labels: &mut DeviceRaster,
        nearby: &mut DeviceRaster,
        outline: &Outline<DeviceRaster>,
    ) -> Result<()> {
        check_planes(outline.pixels, &[labels, nearby, outline.blurred])?;
        assert!(outline.keys.is_none_or(|keys| keys.shape().depth.is_float() && keys.shape().width >= KEY_VALUES));
        let keys = outline.keys.map_or(NO_IMAGE, DeviceRaster::image);
        let [across, down] = outline.key_scale;
        let (pulls, pull_scale) = checked_pulls(outline.pulls.as_ref());
        let arguments: [&dyn Argument; _] = [
            &nearby.image(),
            &outline.pixels.image(),
            &outline.blurred.image(),
            &outline.steepness,
            &keys,
            &across,
            &down,
            &pulls,
            &pull_scale[0],
            &pull_scale[1],
            &outline.least_hold,
        ];
        // SAFETY: the planes have one size, but for the keys and the pulls, which are read clamped.
        unsafe { self.for_each_pixel("draw_trimap", labels, &arguments) }
    }

    fn hard_layer(&self, pixels: DeviceRaster, labels: &DeviceRaster) -> Result<DeviceRaster> {
        check_planes(&pixels, &[labels])?;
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
        fine_alpha: Option<&mut DeviceRaster>,
    ) -> Result<DeviceRaster> {
        self.solve_band(&pixels, labels, nearby, reach, fine_alpha.as_deref()).map(|()| pixels)
    }

    fn blank_fine_alpha(&self, pixels: &DeviceRaster) -> Result<DeviceRaster> {
        let mut plane = self.gpu.raster(grey(pixels, Depth::U16))?;
        plane.clear().map(|()| plane)
    }

    fn coverage(
        &self,
        input: &DeviceRaster,
        marks: Option<&DeviceRaster>,
        layer: &Layer<DeviceRaster>,
    ) -> Result<DeviceRaster> {
        check_layer(layer)?;
        marks.iter().try_for_each(|marks| marks.check_shape(grey(input, Depth::U8)))?;
        let coverage = self.gpu.raster(coverage_shape(input.shape()))?;
        let [marks, fine_alpha] =
            [marks, layer.fine_alpha.as_ref()].map(|plane| plane.map_or(NO_IMAGE, DeviceRaster::image));
        let arguments: [&dyn Argument; _] =
            [&Picture::of(&coverage), &marks, &layer.plane.image(), &fine_alpha, &layer.area];
        // SAFETY: the marks have the input's size, and the layer has its area's.
        unsafe { self.for_each("cover", coverage.shape().pixels(), &arguments) }?;
        Ok(coverage)
    }

    fn morph(&self, plane: &DeviceRaster, [across, down]: [i32; 2], what: Morphology) -> Result<DeviceRaster> {
        let result = self.gpu.raster(plane.shape())?;
        // SAFETY: both planes have one size.
        unsafe {
            self.for_each(
                "morph",
                plane.shape().pixels(),
                &[&Picture::of(&result), &Picture::of(plane), &across, &down, &(what as i32)],
            )
        }?;
        Ok(result)
    }

    fn blurred(&self, plane: &DeviceRaster, blur: &Blur) -> Result<DeviceRaster> {
        let unprepared = || Error::Internal("a blur was not prepared".into());
        let (_, run) = self.blurs.iter().find(|(shape, _)| *shape == blur.shape).ok_or_else(unprepared)?;
        run.run(plane, &mut Job::new(&Cancel::default()))
    }

    fn without_object(&self, input: &DeviceRaster, coverage: &DeviceRaster) -> Result<DeviceRaster> {
        coverage.check_shape(coverage_shape(input.shape()))?;
        let result = self.gpu.raster(input.shape().with_channels(Channels::Rgba))?;
        let pictures = [&result, input, coverage].map(Picture::of);
        // SAFETY: all three have one size.
        unsafe {
            self.for_each("weigh_background", input.shape().pixels(), &[&pictures[0], &pictures[1], &pictures[2]])
        }?;
        Ok(result)
    }

    fn bounds(&self, plane: &DeviceRaster) -> Result<Option<Area>> {
        let bounds = self.gpu.buffer_from(&[Area { left: i32::MAX, top: i32::MAX, right: 0, bottom: 0 }])?;
        // SAFETY: the buffer holds one area.
        unsafe { self.for_each("widen_bounds", plane.shape().pixels(), &[&Picture::of(plane), &bounds.address()]) }?;
        Ok(bounds.to_vec()?[0].if_not_empty())
    }

    fn composed(&self, scene: Scene<DeviceRaster>, view: &View, shown: Area) -> Result<DeviceRaster> {
        assert!(shown.lies_within(scene.input.shape()));
        check_layer(scene.layer)?;
        scene.coverage.check_shape(coverage_shape(scene.input.shape()))?;
        let result = self.gpu.raster(view.shape(scene.input.shape(), shown))?;
        let (shadow, drop) = scene.shadow.unzip();
        shadow.iter().try_for_each(|shadow| shadow.check_shape(scene.coverage.shape()))?;
        if let Some(behind) = scene.behind {
            behind.check_shape(
                scene.input.shape().with_channels(Channels::new(true, behind.shape().channels.has_alpha())),
            )?;
        }
        let background = view.colour().map_or([0; 4], |[red, green, blue]| [red, green, blue, 1]);
        let arguments: [&dyn Argument; _] = [
            &Picture::of(&result),
            &shown,
            &Picture::of(scene.input),
            &scene.layer.plane.image(),
            &scene.layer.area,
            &Picture::of(scene.coverage),
            &(view.show as i32),
            &background,
            &scene.behind.map_or(Picture::ABSENT, Picture::of),
            &shadow.map_or(Picture::ABSENT, Picture::of),
            &drop.unwrap_or(0).max(0),
            &view.shadow,
            &outline_width(scene.input.shape()),
        ];
        // SAFETY: `shown` lies within the input, whose size all planes have but the layer, which has its area's.
        unsafe { self.for_each("compose", result.shape().pixels(), &arguments) }?;
        Ok(result)
    }
}
