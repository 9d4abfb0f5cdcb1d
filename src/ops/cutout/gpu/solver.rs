//! The colour models and the minimum cut of the coarse grid.

use bytemuck::{NoUninit, Pod};

use super::{Launcher, MODULE};
use crate::error::Result;
use crate::gpu::{Buffer, Gpu, LaunchConfig};
use crate::ops::cutout::coarse::{Cells, Features, Models, Moments, Solver, Split};

/// Every multiprocessor can hold a block of `cut_cells` with so many threads.
const CUT_THREADS: usize = 512;

/// `Graph` in `kernels/ops/cutout/flow.cuh`.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
struct Graph {
    residual: u64,
    excess: u64,
    height: u64,
    ways: u64,
    width: i32,
    size: i32,
}

pub struct GpuSolver<'a> {
    launcher: &'a Launcher,
    count: usize,
    features: Buffer<Features>,
    groups: Buffer<u8>,
    unaries: Buffer<i32>,
    graph: Graph,
    /// What `graph` points into.
    _memory: ([Buffer<i32>; 3], Buffer<u8>),
}

fn zeros<T: Pod>(gpu: &Gpu, length: usize) -> Result<Buffer<T>> {
    let mut buffer = gpu.buffer(length)?;
    buffer.clear().map(|()| buffer)
}

impl<'a> GpuSolver<'a> {
    pub fn new(launcher: &'a Launcher, cells: &Cells) -> Result<Self> {
        let (gpu, count, padding) = (&launcher.gpu, cells.count(), cells.width + 1);
        let (residual, excess, height) = (gpu.buffer(8 * count)?, zeros(gpu, count)?, zeros(gpu, count + 2 * padding)?);
        let (ways, links) = (gpu.buffer(count)?, gpu.buffer_from(&cells.links)?);
        let graph = Graph {
            residual: residual.address(),
            excess: excess.address(),
            height: height.address() + (padding * size_of::<i32>()) as u64,
            ways: ways.address(),
            width: cells.width as i32,
            size: count as i32,
        };
        // SAFETY: the graph holds eight arcs a cell, and there are four links a cell.
        unsafe { launcher.for_each("link_cells", count, &[&graph, &links.address()]) }?;
        let (features, groups, unaries) = (gpu.buffer_from(&cells.features)?, zeros(gpu, count)?, zeros(gpu, count)?);
        Ok(Self { launcher, count, features, groups, unaries, graph, _memory: ([residual, excess, height], ways) })
    }
}

impl Solver for GpuSolver<'_> {
    fn set_features(&mut self, features: &[Features]) -> Result<()> {
        assert_eq!(features.len(), self.count);
        self.features = self.launcher.gpu.buffer_from(features)?;
        Ok(())
    }

    fn set_groups(&mut self, groups: Vec<u8>) -> Result<()> {
        assert_eq!(groups.len(), self.count);
        self.groups = self.launcher.gpu.buffer_from(&groups)?;
        Ok(())
    }

    fn split(&mut self, splits: [Split; 2]) -> Result<[Moments; 2]> {
        let moments = zeros::<[Moments; 2]>(&self.launcher.gpu, 1)?;
        let (features, groups) = (self.features.address(), self.groups.address());
        // SAFETY: there are features and a group for each cell, and moments for both splits.
        unsafe {
            self.launcher.for_each(
                "split_groups",
                self.count,
                &[&features, &groups, &self.graph.size, &splits, &moments.address()],
            )
        }?;
        Ok(moments.to_vec()?[0])
    }

    fn evidence(&mut self, models: &Models) -> Result<Vec<i32>> {
        let (features, evidence) = (self.features.address(), self.launcher.gpu.buffer(self.count)?);
        // SAFETY: both buffers have an entry for each cell.
        unsafe {
            self.launcher.for_each(
                "weigh_cells",
                self.count,
                &[&features, &self.graph.size, models, &evidence.address()],
            )
        }?;
        evidence.to_vec()
    }

    fn cut(&mut self, unaries: &[i32]) -> Result<Vec<bool>> {
        assert_eq!(unaries.len(), self.count);
        let gpu = &self.launcher.gpu;
        let last = std::mem::replace(&mut self.unaries, gpu.buffer_from(unaries)?);
        let (barriers, object) = (zeros::<u64>(gpu, 2)?, gpu.buffer::<u8>(self.count)?);
        let grid = LaunchConfig::new(self.count.div_ceil(CUT_THREADS).min(gpu.device().multiprocessors), CUT_THREADS);
        let [unaries, last_unaries] = [self.unaries.address(), last.address()];
        // SAFETY: the graph is as its type demands, and the other buffers have an entry for each cell.
        unsafe {
            let cut = gpu.kernel(&MODULE, "cut_cells")?;
            cut.launch_cooperative(
                grid,
                &[&self.graph, &unaries, &last_unaries, &barriers.address(), &object.address()],
            )?;
        }
        Ok(object.to_vec()?.into_iter().map(|object| object != 0).collect())
    }
}
