//! A filter on any card and on the simulator: a kernel for each pass, with a picture between them.

use std::ops::Range;

use super::{DeviceFilter, MODULE};
use crate::error::Result;
use crate::gpu::{Buffer, DeviceRaster, Gpu, Kernel, LaunchConfig};
use crate::imgproc::fixed_point::{Axis, Filter};
use crate::raster::Depth;

/// The neighbouring outputs that a thread makes, and in the first pass its rows.
const GROUP: usize = 4;
const ROWS: usize = 4;

/// `Axis` in the kernel.
struct DeviceAxis {
    groups: Buffer<[i32; 4]>,
    weights: Buffer<[i32; GROUP]>,
}

impl DeviceAxis {
    fn new(axis: &Axis, gpu: &Gpu) -> Result<Self> {
        let (mut groups, mut weights) = (Vec::new(), Vec::new());
        for first in (0..axis.outputs()).step_by(GROUP) {
            let outputs = first..axis.outputs().min(first + GROUP);
            let (sources, start) = (axis.sources(outputs.clone()), weights.len());
            groups.push([sources.start as i32, sources.len() as i32, start as i32, 0]);
            weights.resize(start + sources.len(), [0; GROUP]);
            for (own, output) in outputs.enumerate() {
                for (source, weight) in axis.taps_of(output) {
                    weights[start + source.abs_diff(sources.start)][own] = weight.into();
                }
            }
        }
        Ok(Self { groups: gpu.buffer_from(&groups)?, weights: gpu.buffer_from(&weights)? })
    }

    fn argument(&self) -> [u64; 2] {
        [self.groups.address(), self.weights.address()]
    }
}

pub struct TwoPasses {
    first: Kernel,
    second: Kernel,
    /// Each term's axes across and down.
    terms: Vec<[DeviceAxis; 2]>,
    downs: Buffer<[u64; 2]>,
}

impl TwoPasses {
    pub fn new(filter: &Filter, gpu: &Gpu) -> Result<Self> {
        let terms = filter
            .terms
            .iter()
            .map(|term| Ok([DeviceAxis::new(&term.across, gpu)?, DeviceAxis::new(&term.down, gpu)?]));
        let terms = terms.collect::<Result<Vec<_>>>()?;
        Ok(Self {
            first: gpu.kernel_for(&MODULE, "across", filter.input)?,
            second: gpu.kernel(&MODULE, &format!("down_to_{}", filter.finish.name()))?,
            downs: gpu.buffer_from(&terms.iter().map(|[_, down]| down.argument()).collect::<Vec<_>>())?,
            terms,
        })
    }

    /// # Safety
    /// The rasters must have the filter's shapes, and the rows must lie in the output.
    pub unsafe fn run(
        &self,
        DeviceFilter { filter, gpu, .. }: &DeviceFilter,
        input: &DeviceRaster,
        output: &DeviceRaster,
        rows: Range<usize>,
    ) -> Result<()> {
        let (shape, groups) = (output.shape(), rows.start / GROUP..rows.end.div_ceil(GROUP));
        let sources = filter.source_rows(groups.start * GROUP..shape.height.min(groups.end * GROUP));
        let between =
            gpu.raster(shape.with_size(shape.width, self.terms.len() * sources.len()).with_depth(Depth::U16))?;
        let part = |term: usize| between.image().rows(term * sources.len()..(term + 1) * sources.len());
        let [top, border, terms] = [sources.start as i32, filter.border as i32, self.terms.len() as i32];
        for (term, [across, _]) in self.terms.iter().enumerate() {
            let config = LaunchConfig::for_each(shape.width.div_ceil(GROUP) * sources.len().div_ceil(ROWS));
            // SAFETY: the part has a row for each source row, and every read goes through the border rule.
            unsafe { self.first.launch(config, &[&input.image(), &part(term), &across.argument(), &top, &border]) }?;
        }
        let quads = shape.row_samples().div_ceil(4);
        let config = LaunchConfig::for_each(quads * groups.len());
        let (rows, quads, scaling) = ([rows.start as i32, rows.end as i32], quads as i32, filter.finish.scaling());
        // SAFETY: the caller's promise, and the parts hold all the source rows of these rows.
        unsafe {
            self.second.launch(
                config,
                &[&part(0), &output.image(), &self.downs.address(), &terms, &top, &rows, &quads, &scaling],
            )
        }
    }
}
