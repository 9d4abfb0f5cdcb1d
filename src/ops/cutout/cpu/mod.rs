//! The cutout's pixel work on the CPU. Each file has its twin in `kernels/ops/cutout/`.

mod band;
mod compose;
mod edge;
mod flow;
mod matte;
mod pairs;
mod planes;
mod solver;
mod trimap;
mod wisps;

use bytemuck::Pod;
use rayon::prelude::*;

pub use self::edge::{LINKS, TILE};
pub use self::matte::{JUMPS, STRIDES};
use super::Connectivity;
use super::coarse::{Cells, Solver};
use super::frame::Frame;
use super::pipeline::{Layer, Morphology, Outline, Processor, Pulls, Scene, Wisps};
use super::view::View;
use crate::cancel::Cancel;
use crate::cpu::Level;
use crate::error::Result;
use crate::ops::blur::Blur;
use crate::ops::{Job, Plan};
use crate::raster::Area;
use crate::raster::{Channels, Depth, Raster, Shape};

/// Enough work for one task, and little enough to do between two looks at `cancel`.
const BAND_PIXELS: usize = 1 << 16;

pub struct Cpu {
    pub cancel: Cancel,
    pub simd: Level,
}

fn grey_like(raster: &Raster) -> Raster {
    Raster::for_overwrite(Shape { channels: Channels::Grey, depth: Depth::U8, ..raster.shape() })
}

impl Cpu {
    /// Calls `fill` with the index and the items of every row, in parallel.
    fn fill_rows<T: Pod>(&self, raster: &mut Raster, fill: impl Fn(usize, &mut [T]) + Sync) -> Result<()> {
        let (row_bytes, rows) = (raster.shape().row_bytes(), BAND_PIXELS.div_ceil(raster.width()));
        raster.bytes_mut().par_chunks_mut(rows * row_bytes).enumerate().try_for_each(|(index, band)| {
            for (y, row) in band.chunks_mut(row_bytes).enumerate() {
                fill(index * rows + y, bytemuck::cast_slice_mut(row));
            }
            self.cancel.check()
        })
    }
}

impl Processor for Cpu {
    type Plane = Raster;

    fn upload(&self, raster: Raster) -> Result<Raster> {
        Ok(raster)
    }

    fn download(&self, plane: &Raster) -> Result<Raster> {
        Ok(plane.clone())
    }

    fn pixels(&self, input: &Raster, marks: Option<&Raster>, frame: &Frame) -> Result<Raster> {
        self.pack(input, marks, frame)
    }

    fn halved(&self, pixels: &Raster) -> Result<Raster> {
        self.halve(pixels)
    }

    fn sampled(&self, pixels: &Raster, cells: [usize; 2]) -> Result<Raster> {
        self.sample(pixels, cells)
    }

    fn solver(&self, cells: &Cells) -> Result<impl Solver> {
        Ok(solver::CpuSolver::new(cells, self.simd, self.cancel.clone()))
    }

    fn refined(
        &self,
        pixels: &Raster,
        rough: &Raster,
        shift: u32,
        pulls: Option<Pulls<Raster>>,
        connectivity: Connectivity,
    ) -> Result<Raster> {
        self.refine(pixels, rough, shift, pulls, connectivity)
    }

    fn with_wisps(&self, mut labels: Raster, wisps: &Wisps<Raster>) -> Result<Raster> {
        self.add_wisps(&mut labels, wisps).map(|()| labels)
    }

    fn draw_trimap(&self, labels: &mut Raster, nearby: &mut Raster, outline: &Outline<Raster>) -> Result<()> {
        self.mark_unknown(labels, nearby, outline)
    }

    fn hard_layer(&self, pixels: Raster, labels: &Raster) -> Result<Raster> {
        self.with_alpha(pixels, labels)
    }

    fn soft_layer(
        &self,
        pixels: Raster,
        labels: Raster,
        nearby: &Raster,
        reach: i32,
        fine_alpha: Option<&mut Raster>,
    ) -> Result<Raster> {
        self.solve_band(pixels, labels, nearby, reach, fine_alpha)
    }

    fn blank_fine_alpha(&self, pixels: &Raster) -> Result<Raster> {
        Ok(Raster::zeroed(Shape { channels: Channels::Grey, depth: Depth::U16, ..pixels.shape() }))
    }

    fn coverage(&self, input: &Raster, marks: Option<&Raster>, layer: &Layer<Raster>) -> Result<Raster> {
        self.cover(input, marks, layer)
    }

    fn morph(&self, plane: &Raster, step: [i32; 2], what: Morphology) -> Result<Raster> {
        match plane.shape().depth {
            Depth::U8 => self.morph_as::<u8>(plane, step, what),
            _ => self.morph_as::<u16>(plane, step, what),
        }
    }

    fn without_object(&self, input: &Raster, coverage: &Raster) -> Result<Raster> {
        self.weigh_background(input, coverage)
    }

    fn blurred(&self, plane: &Raster, blur: &Blur) -> Result<Raster> {
        blur.run_cpu(plane, &mut Job { simd: self.simd, ..Job::new(&self.cancel) })
    }

    fn bounds(&self, plane: &Raster) -> Result<Option<Area>> {
        Ok(match plane.shape().depth {
            Depth::U8 => Area::around(plane, |sample: u8| sample != 0),
            _ => Area::around(plane, |sample: u16| sample != 0),
        })
    }

    fn composed(&self, scene: Scene<Raster>, view: &View, shown: Area) -> Result<Raster> {
        self.compose(scene, view, shown)
    }
}
