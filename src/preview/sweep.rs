//! One chain timed over a range of picture sizes, to find where the GPU starts to pay.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::draft::resized;
use crate::cancel::Cancel;
use crate::engine::bench::measure;
use crate::engine::{Runner, Timings};
use crate::error::{Error, Result};
use crate::gpu::{Gpu, RoundTrip};
use crate::ops::Step;
use crate::param::Value;
use crate::raster::Raster;

const MEGAPIXELS: [f64; 7] = [0.004, 0.016, 0.0625, 0.25, 1.0, 4.0, 16.0];
/// No larger size is tried once a run on the CPU takes this long.
const LONGEST_RUN: Duration = Duration::from_secs(1);
const TIME_A_SIZE: Duration = Duration::from_millis(50);

#[derive(Clone, Debug)]
pub struct SweepRow {
    pub size: [usize; 2],
    pub cpu: Timings,
    pub gpu: Option<Timings>,
}

impl SweepRow {
    pub fn megapixels(&self) -> f64 {
        (self.size[0] * self.size[1]) as f64 / 1e6
    }
}

#[derive(Clone, Debug, Default)]
pub struct Sweep {
    pub operations: Vec<&'static str>,
    /// From small to large.
    pub rows: Vec<SweepRow>,
    /// At the largest size.
    pub transfers: Vec<RoundTrip>,
}

impl Sweep {
    /// Resamples the picture to each size, its own among them. `show` gets the figures as they grow.
    pub fn run(
        picture: &Arc<Raster>,
        steps: &[Step],
        gpu: Option<&Gpu>,
        show: impl Fn(&Self),
        cancel: &Cancel,
    ) -> Result<()> {
        let own = picture.shape().pixels() as f64 / 1e6;
        let others = MEGAPIXELS.into_iter().filter(|size| !(0.7..1.4).contains(&(size / own)));
        let mut factors: Vec<_> = others.map(|size| (size / own).sqrt()).chain([1.0]).collect();
        factors.sort_by(f64::total_cmp);

        let mut sweep = Self { operations: steps.iter().map(|step| step.operation.name).collect(), ..Self::default() };
        let mut input = picture.clone();
        for factor in factors {
            input = if factor == 1.0 { picture.clone() } else { resized(picture, factor, cancel)? };
            let steps = steps.iter().map(|step| on_object(step, factor)).collect::<Result<Vec<_>>>()?;
            let time = |mut runner| measure(&mut runner, &input, &steps, TIME_A_SIZE, cancel);
            let cpu = match time(Runner::cpu()) {
                // The object may be lost at a tiny size.
                Err(Error::NothingToCut) if factor != 1.0 => continue,
                cpu => cpu?,
            };
            let (is_last, size) = (cpu.total() > LONGEST_RUN, [input.width(), input.height()]);
            sweep.rows.push(SweepRow { size, cpu, gpu: gpu.map(|gpu| time(Runner::gpu(gpu.clone()))).transpose()? });
            show(&sweep);
            if is_last {
                break;
            }
        }
        if let Some(gpu) = gpu {
            sweep.transfers = gpu.round_trips(&input)?;
            show(&sweep);
        }
        Ok(())
    }

    /// The smallest size from which the GPU, with its transfers, is always the quicker.
    pub fn gpu_pays_from(&self) -> Option<&SweepRow> {
        let pays = |row: &&SweepRow| row.gpu.as_ref().is_some_and(|gpu| gpu.total() < row.cpu.total());
        self.rows.iter().rev().take_while(pays).last()
    }

    fn runs(&self) -> impl Iterator<Item = ([usize; 2], &'static str, &Timings)> {
        let both =
            self.rows.iter().flat_map(|row| [(row.size, "cpu", Some(&row.cpu)), (row.size, "gpu", row.gpu.as_ref())]);
        both.filter_map(|(size, backend, timings)| Some((size, backend, timings?)))
    }

    pub fn to_csv(&self) -> String {
        let steps: String = (1..).zip(&self.operations).map(|(number, name)| format!("{number}_{name}_ms,")).collect();
        let mut text = format!("width,height,backend,upload_ms,{steps}download_ms,total_ms\n");
        for ([width, height], backend, timings) in self.runs() {
            let steps = timings.steps.iter().copied().map(Some);
            let times = [timings.upload].into_iter().chain(steps).chain([timings.download, Some(timings.total())]);
            let cells: Vec<_> =
                times.map(|time| time.map(|time| format!("{:.4}", ms(time))).unwrap_or_default()).collect();
            text += &format!("{width},{height},{backend},{}\n", cells.join(","));
        }
        text
    }

    pub fn to_json(&self) -> String {
        let results = self.runs().map(|([width, height], backend, timings)| {
            json!({
                "width": width, "height": height, "backend": backend,
                "upload_ms": timings.upload.map(ms),
                "steps_ms": timings.steps.iter().copied().map(ms).collect::<Vec<_>>(),
                "compute_ms": ms(timings.compute()),
                "download_ms": timings.download.map(ms),
            })
        });
        let transfers = self.transfers.iter().map(|trip| {
            json!({
                "memory": trip.memory, "bytes": trip.bytes,
                "upload_ms": ms(trip.upload), "copy_ms": ms(trip.copy), "download_ms": ms(trip.download),
            })
        });
        let (results, transfers): (Vec<_>, Vec<_>) = (results.collect(), transfers.collect());
        format!("{:#}\n", json!({ "steps": self.operations, "results": results, "transfers": transfers }))
    }
}

fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// Only a rectangle follows the size. A radius stays, so that each pixel costs the same work.
fn on_object(step: &Step, factor: f64) -> Result<Step> {
    let mut moved = step.clone();
    for (param, value) in step.settings.scaled(factor).iter() {
        if let Some(Value::Region(_)) = value {
            moved.settings.set(param.name, value.cloned())?;
        }
    }
    Ok(moved)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gpu_pays_from_its_last_crossing_with_transfers_counted() {
        let row = |side, [cpu, upload, compute]: [u64; 3]| {
            let timings = |compute, upload| Timings {
                upload,
                steps: vec![Duration::from_millis(compute)],
                download: None,
                overlapped: None,
            };
            let gpu = Some(timings(compute, Some(Duration::from_millis(upload))));
            SweepRow { size: [side; 2], cpu: timings(cpu, None), gpu }
        };
        let rows = vec![row(1, [5, 1, 1]), row(2, [5, 5, 1]), row(3, [9, 5, 1]), row(4, [20, 6, 2])];
        let sweep = Sweep { operations: vec!["blur"], rows, transfers: vec![] };
        assert_eq!(sweep.gpu_pays_from().unwrap().size, [3, 3]);
        let start =
            "width,height,backend,upload_ms,1_blur_ms,download_ms,total_ms\n1,1,cpu,,5.0000,,5.0000\n1,1,gpu,1.0";
        assert!(sweep.to_csv().starts_with(start));
    }
}
