//! Filters that run one after the other.

use std::ops::Range;

use super::Filter;
use super::gpu::DeviceFilter;
use crate::cpu::Job;
use crate::error::Result;
use crate::gpu::{DeviceRaster, Gpu};
use crate::raster::Raster;

/// There is at least one, and each takes what the one before makes.
#[derive(Clone)]
pub struct Cascade(pub Vec<Filter>);

impl Cascade {
    pub fn run_cpu(&self, input: &Raster, job: &Job) -> Result<Raster> {
        self.0[1..].iter().try_fold(self.0[0].run_cpu(input, job)?, |result, filter| filter.run_cpu(&result, job))
    }

    pub fn core_seconds(&self) -> f64 {
        self.0.iter().map(Filter::core_seconds).sum()
    }

    /// For a result as tall as the input: the furthest that a row's sources lie from it.
    pub fn halo(&self) -> usize {
        let reach = |y: usize| {
            let sources = self.0[0].source_rows(rows_to_fill(self.0.iter(), y..y + 1)[0].clone());
            sources.start.abs_diff(y as isize).max(sources.end.abs_diff(y as isize))
        };
        (0..self.0[0].input.height).map(reach).max().unwrap_or(0)
    }
}

/// The rows that each filter has to make, for the last to make `rows`.
fn rows_to_fill<'a>(filters: impl DoubleEndedIterator<Item = &'a Filter>, mut rows: Range<usize>) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for filter in filters.rev() {
        ranges.insert(0, rows.clone());
        let sources = filter.source_rows(rows);
        rows = sources.start.max(0) as usize..filter.input.height.min(sources.end.max(1) as usize);
    }
    ranges
}

pub struct DeviceCascade {
    filters: Vec<DeviceFilter>,
    /// What each but the last makes.
    between: Vec<DeviceRaster>,
}

impl DeviceCascade {
    pub fn new(Cascade(filters): &Cascade, gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            filters: filters.iter().map(|filter| DeviceFilter::new(filter, gpu)).collect::<Result<_>>()?,
            between: filters[1..].iter().map(|filter| gpu.raster(filter.input)).collect::<Result<_>>()?,
        })
    }

    pub fn fill_rows(&self, input: &DeviceRaster, output: &DeviceRaster, rows: Range<usize>) -> Result<()> {
        let ranges = rows_to_fill(self.filters.iter().map(|device| &device.filter), rows);
        let inputs = std::iter::once(input).chain(&self.between);
        let outputs = self.between.iter().chain([output]);
        for ((filter, rows), (input, output)) in self.filters.iter().zip(ranges).zip(inputs.zip(outputs)) {
            filter.fill_rows(input, output, rows)?;
        }
        Ok(())
    }
}
