//! How the two sides differ, worked out in the background.

use std::sync::Arc;

use super::sides::{Origin, Side};
use crate::compare::{self, Difference};
use crate::gui::processors::Processors;
use crate::preview::{Derived, Exhibit, Wake};

const LARGE: usize = 2_000_000;

/// Two exhibits, and the levels by which they may differ and still match.
type Pair = ([u64; 2], crate::compare::Tolerance);

/// The slower figures, which only pictures that differ have.
pub struct Insight {
    pub ssim: Option<f64>,
    pub findings: Vec<String>,
}

#[derive(Default)]
pub struct Comparison {
    /// Set while both sides are final.
    pair: Option<Pair>,
    difference: Derived<Pair, Option<Difference>>,
    insight: Derived<Pair, Insight>,
    map: Derived<([u64; 2], f32), Option<Arc<Exhibit>>>,
}

/// Whether a difference between these would be a fault, and not the point of the chain.
pub fn should_match(sides: &[Side; 2]) -> bool {
    sides.iter().all(|side| {
        matches!(side.origin, Origin::Cpu | Origin::Gpu | Origin::File | Origin::Reference | Origin::Kernel)
    })
}

pub fn is_before_and_after(sides: &[Side; 2]) -> bool {
    sides.iter().any(|side| matches!(side.origin, Origin::Original | Origin::Input))
}

impl Comparison {
    /// `gain` asks for the map as well.
    pub fn update(
        &mut self,
        sides: &[Side; 2],
        processors: &Processors,
        tolerance: crate::compare::Tolerance,
        gain: Option<f32>,
        wake: &Wake,
    ) {
        self.pair = None;
        self.difference.collect();
        self.insight.collect();
        if gain.is_none() || sides.iter().any(|side| side.exhibit.is_none()) {
            self.map = Derived::default();
        }
        let [Some(first), Some(second)] = sides.each_ref().map(|side| side.exhibit.clone()) else { return };
        let (ids, rasters) = ([first.id, second.id], [first.raster().clone(), second.raster().clone()]);
        // Unasked, a large result is not held against its own input: that would delay the next change.
        let is_costly = is_before_and_after(sides) && rasters[0].shape().pixels() > LARGE;
        // Comparing while a processor runs would spoil its time.
        if (is_costly && gain.is_none()) || processors.is_working() || sides.iter().any(|side| !side.is_final) {
            return self.insight = Derived::default();
        }
        if let Some(gain) = gain {
            let [first, second] = rasters.clone();
            self.map.request((ids, gain), wake, move |cancel| {
                compare::difference_map(&first, &second, gain).map(|map| Exhibit::new(map.into(), cancel)).transpose()
            });
        }
        let pair = *self.pair.insert((ids, tolerance));
        let [first, second] = rasters.clone();
        self.difference.request(pair, wake, move |_| Ok(compare::difference(&first, &second, pair.1)));
        let differ = self.outcome().is_some_and(|(difference, _)| difference.is_none_or(|found| found.worst.is_some()));
        if differ && !is_costly {
            // A diagnosis speaks of the second picture, so a file or a kernel goes there.
            let mut rasters = rasters;
            rasters.rotate_left(matches!(sides[0].origin, Origin::File | Origin::Kernel).into());
            let ([first, second], is_fault) =
                (rasters, should_match(sides) && (self.differing_pixels() > 0 || self.worst().is_none()));
            self.insight.request(pair, wake, move |cancel| {
                let ssim = compare::ssim(&first, &second, cancel);
                cancel.check()?;
                let findings = if is_fault { compare::diagnose(&first, &second) } else { Vec::new() };
                Ok(Insight { ssim, findings: findings.into_iter().map(|finding| finding.text).collect() })
            });
        }
    }

    /// The difference (`None` for different sizes) and the tolerance, once they are known.
    pub fn outcome(&self) -> Option<(Option<&Difference>, crate::compare::Tolerance)> {
        let pair = self.pair?;
        Some((self.difference.get(&pair)?.as_ref(), pair.1))
    }

    pub fn differing_pixels(&self) -> usize {
        self.outcome().and_then(|(difference, _)| difference).map_or(0, |difference| difference.differing_pixels)
    }

    pub fn worst(&self) -> Option<(usize, usize)> {
        self.outcome()?.0?.worst
    }

    pub fn insight(&self) -> Option<&Insight> {
        self.insight.get(&self.pair?)
    }

    /// The latest map, which may be for an earlier result.
    pub fn map(&self) -> Option<&Arc<Exhibit>> {
        self.map.latest()?.1.as_ref()
    }

    pub fn stop(&mut self) {
        self.insight.stop();
    }

    #[cfg(test)]
    pub fn is_busy(&self) -> bool {
        self.difference.is_running() || self.insight.is_running() || self.map.is_running()
    }
}
