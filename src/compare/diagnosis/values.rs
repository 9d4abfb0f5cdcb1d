//! Every pixel in its place, with the wrong value.

use super::{Candidate, Evidence, Fault, Finding, counted};
use crate::raster::{Raster, with_sample};

pub fn explanations(evidence: &Evidence) -> impl Iterator<Item = Candidate> {
    channel_orders(evidence).chain(scaled(evidence)).chain(inverted(evidence))
}

/// `input` has the other picture's shape.
pub fn unchanged(evidence: &Evidence, input: &Raster) -> Option<Finding> {
    let text = "It is the input itself: check that the kernel is launched, and which buffer is copied back.";
    (input.bytes() == evidence.other.bytes()).then(|| Fault::Unchanged.finding(text.into()))
}

fn inverted(evidence: &Evidence) -> Option<Candidate> {
    let shape = evidence.other.shape();
    let error = evidence.fit(1.0, |x, y, channel| {
        (channel < shape.channels.colours()).then(|| shape.depth.white() - evidence.expected(x, y, channel))
    })?;
    Some((
        error,
        Fault::Inverted
            .finding("It is the negative: look for a subtraction or a comparison the wrong way round.".into()),
    ))
}

/// Some channels are right throughout, and the others are blank or hardly anywhere right.
pub fn some_channels(evidence: &Evidence) -> Option<Finding> {
    let names = [&[][..], &["grey", "alpha"], &["red", "green", "blue"], &["red", "green", "blue", "alpha"]]
        [evidence.channels() - 1];
    let misses = |channel: usize| {
        evidence
            .wrong
            .iter()
            .filter(|&&[x, y]| {
                (evidence.expected(x, y, channel) - evidence.found(x, y, channel)).abs() > evidence.level
            })
            .count()
    };
    let (right, wrong): (Vec<_>, Vec<_>) = (0..names.len()).partition(|&channel| misses(channel) == 0);
    // An alpha that is opaque in both says nothing for the kernel.
    let is_flat = |channel: &usize| {
        evidence.wrong.windows(2).all(|pair| {
            evidence.found(pair[0][0], pair[0][1], *channel) == evidence.found(pair[1][0], pair[1][1], *channel)
        })
    };
    let holds = evidence.wrong.len() >= 50
        && !right.iter().all(is_flat)
        && wrong.iter().all(|&channel| 2 * misses(channel) > evidence.wrong.len());
    let list = |channels: &[usize]| channels.iter().map(|&channel| names[channel]).collect::<Vec<_>>().join(" and ");
    let how = if wrong.iter().all(is_flat) {
        "left empty: write every channel of a pixel"
    } else {
        "wrong: check the channel in each index"
    };
    holds.then(|| {
        Fault::Channel.finding(format!(
            "All is right in {}, but {} {} {how}.",
            list(&right),
            list(&wrong),
            if wrong.len() == 1 { "is" } else { "are" }
        ))
    })
}

/// For pictures of one shape that are never more than an 8-bit level apart.
pub fn rounding(reference: &Raster, other: &Raster) -> Finding {
    let [lower, higher] = with_sample!(other.shape().depth, T => {
        let pairs = || other.samples::<T>().iter().zip(reference.samples::<T>());
        [pairs().filter(|(found, expected)| found < expected).count(), pairs().filter(|(found, expected)| found > expected).count()]
    });
    let cure = match (lower, higher) {
        (_, 0) => "always lower, as when a cast truncates: add 0.5 first, or use rintf",
        (0, _) => "always higher, as when a result is rounded where it should be floored",
        _ => "some higher and some lower, as when sums are rounded at other points or added in another order",
    };
    Fault::Rounding
        .finding(format!("No sample is more than one 8-bit level off. The {} that differ are {cure}.", lower + higher))
}

fn channel_orders(evidence: &Evidence) -> impl Iterator<Item = Candidate> {
    let count = evidence.channels();
    let names = &["Y", "YA", "RGB", "RGBA"][count - 1];
    let orders = (0..count.pow(count as u32))
        .map(move |code| (0..count).map(|place| code / count.pow(place as u32) % count).collect::<Vec<_>>());
    orders.filter(move |order| (0..count).all(|channel| order.contains(&channel)) && !order.is_sorted()).filter_map(
        move |order| {
            let error = evidence.fit(1.0, |x, y, channel| Some(evidence.expected(x, y, order[channel])))?;
            let found: String = order.iter().map(|channel| &names[*channel..=*channel]).collect();
            let hint = if found.starts_with("BGR") { ", as OpenCV keeps them" } else { "" };
            Some((
                error,
                Fault::ChannelsSwapped.finding(format!(
                    "The channels are in the order {found}{hint}, and should be {names}: reorder them on one side."
                )),
            ))
        },
    )
}

fn scaled(evidence: &Evidence) -> Option<Candidate> {
    let white = evidence.ceiling();
    let unclipped = |(expected, found): &(f32, f32)| expected.max(*found) < white - evidence.level;
    let (products, squares) =
        evidence.wrong_samples().filter(unclipped).fold((0.0, 0.0), |(products, squares), (expected, found)| {
            (products + f64::from(expected * found), squares + f64::from(expected * expected))
        });
    let estimate = Some((products / squares) as f32).filter(|factor| *factor > 0.0 && factor.is_finite())?;
    // Missing factors are round numbers, and rounding biases the estimate a little.
    let round = if estimate > 1.0 { estimate.round() } else { estimate.recip().round().recip() };
    [round, estimate].into_iter().filter(|factor| (factor - 1.0).abs() > 0.01).find_map(|factor| {
        let error = evidence.fit(1.0 + factor.max(0.5), |x, y, channel| {
            let expected = evidence.expected(x, y, channel);
            let is_alpha = evidence.other.shape().channels.has_alpha() && channel + 1 == evidence.channels();
            // What the reference clipped may come back into range.
            (!is_alpha && (factor > 1.0 || expected < white)).then(|| (expected * factor).min(white))
        })?;
        let short = |number: f32| (number * 1000.0).round() / 1000.0;
        let cure = if factor > 1.0 {
            format!("divide by {}", short(factor))
        } else {
            format!("multiply by {}", short(factor.recip()))
        };
        Some((
            error,
            Fault::Scaled.finding(format!(
                "Every value is {} times what it should be: {cure}, or check that the weights add up to 1.",
                short(factor)
            )),
        ))
    })
}

/// The reference has lost what lay beyond its range, so this can only see that just those samples are off.
pub fn overflow(evidence: &Evidence) -> Option<Finding> {
    let white = Some(evidence.ceiling()).filter(|white| white.is_finite())?;
    let saturated = |level: f32| level <= evidence.level || level >= white - evidence.level;
    evidence.fit(1.0, |x, y, channel| {
        let expected = evidence.expected(x, y, channel);
        Some(if saturated(expected) { evidence.found(x, y, channel) } else { expected })
    })?;
    // Wrapped values are of many levels, and mostly come in from the far end of the range.
    let samples: Vec<_> = evidence.wrong_samples().collect();
    let far =
        samples.iter().filter(|(expected, found)| (expected - found).abs() > white / 2.0 && !saturated(*found)).count();
    let varied = samples.len() < 4 || samples.iter().any(|(_, found)| *found != samples[0].1);
    let too_low = samples.iter().filter(|(expected, _)| *expected < white / 2.0).count() > samples.len() / 2;
    let (beyond, limit) = if too_low { ("below", 0.0) } else { ("above", white) };
    (varied && 3 * far > samples.len()).then(|| {
        Fault::Overflow.finding(format!(
            "Values {beyond} {limit} wrapped round instead of saturating: clamp to 0..{white} before the cast."
        ))
    })
}

/// NaNs and infinities that only one of two pictures of one shape has.
pub fn not_finite(reference: &Raster, other: &Raster) -> Option<Finding> {
    let shape = Some(other.shape()).filter(|shape| shape.depth.is_float())?;
    let pairs = reference.samples::<f32>().iter().zip(other.samples::<f32>());
    let mut spoilt = pairs.enumerate().filter(|(_, (expected, found))| expected.is_finite() && !found.is_finite());
    let pixel = spoilt.next()?.0 / shape.channels.count();
    Some(Fault::NotFinite.finding(format!(
        "NaN or infinity stands in {} where the reference has a number, first at {},{}: look for a division by zero, \
         the root or logarithm of a negative number, or memory that was never written.",
        counted(1 + spoilt.count(), "sample"),
        pixel % shape.width,
        pixel / shape.width
    )))
}

/// For pictures of one shape that differ only in the colour of wholly clear pixels.
pub fn hidden_colour(reference: &Raster, other: &Raster) -> Option<Finding> {
    let shape = Some(other.shape()).filter(|shape| shape.channels.has_alpha())?;
    let look_alike = with_sample!(shape.depth, T => {
        let [expected, found] = [reference, other].map(|raster| raster.samples::<T>().chunks_exact(shape.channels.count()));
        let is_clear = |pixel: &[T]| pixel[shape.channels.colours()] == T::default();
        expected.zip(found).all(|(expected, found)| expected == found || (is_clear(expected) && is_clear(found)))
    });
    let text = "They differ only in the colour of wholly clear pixels, which cannot be seen. Many programs reset it.";
    look_alike.then(|| Fault::HiddenColour.finding(text.into()))
}
