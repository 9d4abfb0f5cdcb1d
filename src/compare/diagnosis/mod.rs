//! Naming the fault behind a difference.
//!
//! Each explanation is applied to the reference, and counts only if the difference then goes, give
//! or take another program's rounding. When none does, there is no finding.

mod edges;
mod evidence;
mod geometry;
mod layout;
mod resampling;
#[cfg(test)]
mod tests;
mod values;
mod weights;

use evidence::Evidence;

use super::{Tolerance, alike, at_one_depth, difference};
use crate::param::{Choice, choices};
use crate::raster::Raster;

choices! {
    pub enum Fault {
        ChannelsSwapped = "channels-swapped",
        SizeSwapped = "size-swapped",
        WrongPitch = "wrong-pitch",
        WrongChannelCount = "wrong-channel-count",
        Unwritten = "unwritten",
        Overflow = "overflow",
        Shifted = "shifted",
        Flipped = "flipped",
        Scaled = "scaled",
        Border = "border",
        Rounding = "rounding",
        Seams = "seams",
        Planar = "planar",
        Channel = "channel",
        Inverted = "inverted",
        Unchanged = "unchanged",
        Weights = "weights",
        NotFinite = "not-finite",
        HiddenColour = "hidden-colour",
    }
}

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Finding {
    /// A `Fault`'s word.
    pub kind: &'static str,
    /// What happened, with its numbers, and the usual cure.
    pub text: String,
}

impl std::fmt::Display for Finding {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}: {}", self.kind, self.text)
    }
}

impl Fault {
    pub fn finding(self, text: String) -> Finding {
        Finding { kind: self.word(), text }
    }
}

/// A finding, and how much of the difference it leaves.
type Candidate = (f32, Finding);

/// The best finding first. There are two when part of a faulty picture was also never written, or when its
/// sides and its channels are both wrong. `input` is what both were made from.
pub fn diagnose(reference: &Raster, other: &Raster, input: Option<&Raster>) -> Vec<Finding> {
    let [reference, other] = at_one_depth(reference, other);
    let Some([widened_reference, widened_other]) = alike(&reference, &other) else {
        let evidence = Evidence::of_unlike(&reference, &other);
        let single = best(layout::explanations(&evidence).chain(geometry::flips(&evidence)));
        return single.map_or_else(|| layout::sides_and_channels(&evidence), |single| vec![single]);
    };
    let found = difference(&widened_reference, &widened_other, Tolerance::levels(1));
    let Some(found) = found.filter(|found| found.max_difference > 0.0) else { return Vec::new() };
    let plain = values::not_finite(&widened_reference, &widened_other)
        .or_else(|| values::hidden_colour(&widened_reference, &widened_other));
    if let Some(finding) =
        plain.or_else(|| (found.differing_pixels == 0).then(|| values::rounding(&widened_reference, &widened_other)))
    {
        return vec![finding];
    }

    let whole = Evidence::new(&widened_reference, &widened_other, [0; 4]);
    let alike_input = input.map(|input| input.converted(widened_other.shape().channels, widened_other.shape().depth));
    let untouched = alike_input.as_deref().filter(|input| input.shape() == widened_other.shape());
    if let Some(finding) = untouched.and_then(|input| values::unchanged(&whole, input)) {
        return vec![finding];
    }
    let blank = Some(edges::blank_margins(&whole)).filter(|blank| *blank != [0; 4]);
    let blank = blank.or_else(|| untouched.map(|input| edges::untouched_margins(&whole, input))).unwrap_or_default();
    let explain = |evidence: &Evidence| {
        let as_stored = evidence.with_pictures(&reference, &other);
        let exact =
            layout::explanations(&as_stored).chain(geometry::flips(evidence)).chain(values::explanations(evidence));
        best(input.into_iter().flat_map(|input| resampling::conventions(evidence, input)))
            .or_else(|| best(exact.chain(geometry::whole_shift(evidence))))
            .or_else(|| values::some_channels(evidence))
            .or_else(|| values::overflow(evidence))
            .or_else(|| {
                input
                    .filter(|_| edges::border(evidence).is_none())
                    .and_then(|input| weights::linear(evidence, input).or_else(|| weights::gradient(evidence, input)))
            })
            .or_else(|| geometry::fractional_shift(evidence))
    };
    let single = edges::unwritten(&whole, blank)
        .or_else(|| edges::unwritten_tail(&whole))
        .or_else(|| explain(&whole))
        .or_else(|| edges::seams(&whole))
        .or_else(|| edges::border(&whole));
    if single.is_some() || blank == [0; 4] {
        return single.into_iter().collect();
    }
    let inner = explain(&Evidence::new(&widened_reference, &widened_other, blank));
    inner.into_iter().flat_map(|inner| [inner, edges::describe_unwritten(other.shape(), blank)]).collect()
}

fn best(candidates: impl Iterator<Item = Candidate>) -> Option<Finding> {
    candidates.min_by(|first, second| first.0.total_cmp(&second.0)).map(|(_, finding)| finding)
}

/// Such as "1 row" or "13 columns".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
