//! Setting a kernel's picture beside its reference.

use std::sync::Arc;
use std::time::Duration;

use super::finding::Finding;
use crate::compare::{Difference, Tolerance, diagnose, difference, pattern};
use crate::ops::Step;
use crate::raster::Raster;

/// What is a fault whatever the author meant. Against a reference that the lab chose, the rest may be design: other
/// weights, another gain, another border rule.
const NEVER_MEANT: [&str; 8] =
    ["overflow", "unwritten", "shifted", "seams", "not-finite", "wrong-pitch", "wrong-channel-count", "size-swapped"];
/// Of the rest, what the author would want to be told.
const MAYBE_MEANT: [&str; 2] = ["weights", "channels-swapped"];
const HARMLESS: [&str; 2] = ["rounding", "hidden-colour"];

pub struct Reference {
    /// Such as `sobel smooth=none`, or a file's name.
    pub words: String,
    pub step: Option<Step>,
    /// Whether the lab chose it.
    pub was_found: bool,
    pub raster: Arc<Raster>,
    /// On the card.
    pub time: Option<Duration>,
}

pub struct Comparison {
    pub reference: Reference,
    pub tolerance: Tolerance,
    /// `None` when the sizes differ.
    pub difference: Option<Difference>,
    pub pattern: Option<String>,
    /// How the kernel differs from a reference that the lab chose, where that may be its design.
    pub(super) advice: Vec<Finding>,
}

impl Comparison {
    /// Also gives what it finds, the likeliest cause first.
    pub(super) fn new(
        mut reference: Reference,
        input: &Raster,
        output: &Raster,
        unwritten: &[bool],
        tolerance: Option<u32>,
    ) -> (Self, Vec<Finding>) {
        let shape = output.shape();
        let mut expected = reference.raster.converted(shape.channels, shape.depth).into_owned();
        let patch = |to: &mut Raster, from: &Raster, skipped: usize, wanted: &dyn Fn(usize) -> bool| {
            let pixel_bytes = shape.with_size(1, 1).bytes();
            let pixels = to.bytes_mut().chunks_mut(pixel_bytes).zip(from.bytes().chunks(pixel_bytes)).enumerate();
            pixels
                .filter(|(at, _)| wanted(*at))
                .for_each(|(_, (to, from))| to[skipped..].copy_from_slice(&from[skipped..]));
        };
        let is_alike = expected.shape() == shape;
        // Programs that never show their alpha put anything there.
        if reference.was_found && is_alike && shape.channels.has_alpha() && !input.has_transparency() {
            patch(&mut expected, output, shape.channels.colours() * shape.depth.bytes(), &|_| true);
        }
        let stated = tolerance;
        let tolerance = Tolerance::levels(stated.unwrap_or(1));
        let found = difference(&expected, output, tolerance);
        let differs = found.is_none_or(|found| found.differing_pixels > 0);
        let mut findings =
            if differs || stated.is_none() { diagnose(&expected, output, Some(input)) } else { Vec::new() };
        // With the pixels that are known to be unwritten put right, a second fault may show.
        if is_alike && unwritten.contains(&true) && findings.iter().all(|finding| finding.kind == "unwritten") {
            let mut patched = output.clone();
            patch(&mut patched, &expected, 0, &|at| unwritten[at]);
            findings.splice(
                0..0,
                diagnose(&expected, &patched, Some(input))
                    .into_iter()
                    .filter(|finding| !HARMLESS.contains(&finding.kind) && finding.kind != "unwritten"),
            );
        }
        // The run itself shows what was never written, and a blank frame may be meant.
        findings.retain(|finding| finding.kind != "unwritten" || unwritten.contains(&true) || !reference.was_found);
        // Which pixel is the nearest is a matter of convention.
        let picks_nearest = reference.words.contains("nearest");
        let may_be_meant = |kind| MAYBE_MEANT.contains(&kind) || picks_nearest && kind == "shifted";
        let advice = findings.extract_if(.., |finding| reference.was_found && may_be_meant(finding.kind));
        let advice = advice.map(Finding::from).collect();
        findings.retain(|finding| {
            !reference.was_found || finding.kind == "rounding" || NEVER_MEANT.contains(&finding.kind) && !picks_nearest
        });
        let pattern = pattern(&expected, output, if differs { tolerance } else { Tolerance::default() });
        reference.raster = Arc::new(expected);
        (
            Self { reference, tolerance, difference: found, pattern, advice },
            findings.into_iter().map(Finding::from).collect(),
        )
    }

    pub fn matches(&self) -> bool {
        self.difference.is_some_and(|found| found.differing_pixels == 0)
    }
}

pub fn is_fault(finding: &Finding) -> bool {
    !HARMLESS.contains(&finding.kind.as_str())
}
