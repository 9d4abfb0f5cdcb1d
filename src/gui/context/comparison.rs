//! How the two panes differ, worked out in the background.

use std::sync::Arc;

use super::{Compute, PaneContent, PaneImage};
use crate::compare::{self, Difference, Tolerance};
use crate::preview::{AsyncCache, DisplayImage, Wake};
use crate::raster::Raster;

/// In pixels.
const LARGE: usize = 2_000_000;

/// The ids of two images, and how far they may differ and still match.
type Pair = ([u64; 2], Tolerance);

/// The slower figures, which only pictures that differ have.
pub struct Analysis {
    pub ssim: Option<f64>,
    /// The likeliest cause of a fault, or else where it lies.
    pub diagnosis: Option<String>,
}

#[derive(Default)]
pub struct Comparison {
    /// Set while both panes are final.
    pair: Option<Pair>,
    difference: AsyncCache<Pair, Option<Difference>>,
    analysis: AsyncCache<Pair, Analysis>,
    map: AsyncCache<([u64; 2], f32), Option<Arc<DisplayImage>>>,
}

/// Whether a difference between these would be a fault, and not the point of the chain.
pub fn should_match(sides: &[PaneImage; 2]) -> bool {
    sides.iter().all(|side| {
        matches!(
            side.content,
            PaneContent::Cpu | PaneContent::Gpu | PaneContent::File | PaneContent::Reference | PaneContent::Kernel
        )
    })
}

pub fn is_before_and_after(sides: &[PaneImage; 2]) -> bool {
    sides
        .iter()
        .any(|side| matches!(side.content, PaneContent::Original | PaneContent::Input | PaneContent::KernelInput))
}

/// How far the panes may differ and still match. Only two runs of the same step have any tolerance.
fn tolerance(sides: &[PaneImage; 2], compute: &Compute) -> Tolerance {
    let of_side = |side: &PaneImage| match side.content {
        PaneContent::Reference | PaneContent::Kernel => {
            Some(compute.kernel.as_ref()?.shown.as_ref()?.trial.comparison.as_ref()?.tolerance)
        }
        PaneContent::Cpu | PaneContent::Gpu => Some(compute.processors.gpu.as_ref()?.result()?.tolerance),
        _ => None,
    };
    of_side(&sides[0]).and(of_side(&sides[1])).unwrap_or_default()
}

/// What the pane that Diptych or the user's kernel computed was made from.
fn input(sides: &[PaneImage; 2], compute: &Compute) -> Option<Arc<Raster>> {
    sides.iter().find_map(|side| match side.content {
        PaneContent::Reference | PaneContent::Kernel => {
            Some(compute.kernel.as_ref()?.shown.as_ref()?.trial.input.clone())
        }
        PaneContent::Cpu | PaneContent::Gpu => Some(compute.processors.cpu.result()?.probe.as_ref()?.input().clone()),
        _ => None,
    })
}

/// Whether they are the pair that the lab has judged, with more to go by than the two pictures.
pub fn is_trial(sides: &[PaneImage; 2]) -> bool {
    [PaneContent::Reference, PaneContent::Kernel]
        .iter()
        .all(|content| sides.iter().any(|side| side.content == *content))
}

impl Comparison {
    /// `gain` asks for the map as well.
    pub fn update(&mut self, sides: &[PaneImage; 2], compute: &Compute, gain: Option<f32>, wake: &Wake) {
        self.pair = None;
        self.difference.collect();
        self.analysis.collect();
        if gain.is_none() || sides.iter().any(|side| side.image.is_none()) {
            self.map = AsyncCache::default();
        }
        let [Some(first), Some(second)] = sides.each_ref().map(|side| side.image.clone()) else { return };
        let ids = [first.id, second.id];
        let rasters = [first.raster().clone(), second.raster().clone()];
        // Unasked, a large result is not held against its own input: that would delay the next change.
        let is_costly = is_before_and_after(sides) && rasters[0].shape().pixels() > LARGE;
        // Comparing while a processor runs would spoil its time.
        if (is_costly && gain.is_none()) || compute.processors.is_working() || sides.iter().any(|side| !side.is_final) {
            return self.analysis = AsyncCache::default();
        }
        if let Some(gain) = gain {
            let [first, second] = rasters.clone();
            self.map.request((ids, gain), wake, move |cancel| {
                compare::difference_map(&first, &second, gain)
                    .map(|map| DisplayImage::new(map.into(), cancel))
                    .transpose()
            });
        }
        let pair = *self.pair.insert((ids, tolerance(sides, compute)));
        let [first, second] = rasters.clone();
        self.difference.request(pair, wake, move |_| Ok(compare::difference(&first, &second, pair.1)));
        let differ = self.outcome().is_some_and(|(difference, _)| difference.is_none_or(|found| found.worst.is_some()));
        if differ && !is_costly {
            // A diagnosis speaks of the second picture, so a file or a kernel goes there.
            let mut rasters = rasters;
            rasters.rotate_left(matches!(sides[0].content, PaneContent::File | PaneContent::Kernel).into());
            let [first, second] = rasters;
            let input = input(sides, compute);
            let is_fault =
                should_match(sides) && !is_trial(sides) && (self.differing_pixels() > 0 || self.worst().is_none());
            self.analysis.request(pair, wake, move |cancel| {
                let ssim = compare::ssim(&first, &second, cancel);
                cancel.check()?;
                let diagnose = || {
                    let cause = compare::diagnose(&first, &second, input.as_deref()).into_iter().next();
                    cause.map(|finding| finding.text).or_else(|| compare::pattern(&first, &second, pair.1))
                };
                Ok(Analysis { ssim, diagnosis: is_fault.then(diagnose).flatten() })
            });
        }
    }

    /// The difference (`None` for different sizes) and the tolerance, once they are known.
    pub fn outcome(&self) -> Option<(Option<&Difference>, Tolerance)> {
        let pair = self.pair?;
        Some((self.difference.get(&pair)?.as_ref(), pair.1))
    }

    pub fn differing_pixels(&self) -> usize {
        self.outcome().and_then(|(difference, _)| difference).map_or(0, |difference| difference.differing_pixels)
    }

    pub fn worst(&self) -> Option<(usize, usize)> {
        self.outcome()?.0?.worst
    }

    pub fn analysis(&self) -> Option<&Analysis> {
        self.analysis.get(&self.pair?)
    }

    /// The latest map, which may be for an earlier result.
    pub fn map(&self) -> Option<&Arc<DisplayImage>> {
        self.map.latest()?.1.as_ref()
    }

    pub fn stop(&mut self) {
        self.analysis.stop();
    }

    pub fn is_busy(&self) -> bool {
        self.difference.is_running() || self.analysis.is_running() || self.map.is_running()
    }
}
