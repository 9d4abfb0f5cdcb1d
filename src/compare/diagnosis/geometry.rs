//! The right picture, in the wrong place or the wrong way round.

use super::{Candidate, Evidence, Fault, Finding};

const FARTHEST_SHIFT: i32 = 32;
/// Fractional shifts are tried in these steps, this far.
const STEPS_A_PIXEL: i32 = 8;
const FARTHEST_FRACTIONAL_SHIFT: i32 = 4;
/// A resampled picture cannot be had exactly from the reference, so a fractional shift counts once
/// it leaves no more than this share of the error.
const RESAMPLING_RESIDUE: f32 = 0.35;

pub fn flips(evidence: &Evidence) -> impl Iterator<Item = Candidate> {
    // Whether x and y are exchanged, and then whether each runs backwards.
    const FLIPS: [([bool; 3], &str); 7] = [
        (
            [false, false, true],
            "upside down: its rows run bottom to top, as in OpenGL and BMP. Use height - 1 - y on one side only",
        ),
        ([false, true, false], "mirrored left to right: its columns run backwards"),
        ([false, true, true], "turned by 180°: both its rows and its columns run backwards"),
        ([true, false, false], "transposed: x and y are exchanged. Index it as y * width + x"),
        ([true, false, true], "turned 90° clockwise: x and y are exchanged and one is reversed"),
        ([true, true, false], "turned 90° anticlockwise: x and y are exchanged and one is reversed"),
        ([true, true, true], "transposed about its other diagonal: x and y are exchanged and both are reversed"),
    ];
    let reference = evidence.reference.shape();
    let other = evidence.other.shape();
    FLIPS.into_iter().filter_map(move |([exchanged, from_right, from_bottom], how)| {
        if other != if exchanged { reference.with_size(reference.height, reference.width) } else { reference } {
            return None;
        }
        let error = evidence.fit(1.0, |x, y, channel| {
            let (x, y) = if exchanged { (y, x) } else { (x, y) };
            let x = if from_right { reference.width - 1 - x } else { x };
            Some(evidence.expected(x, if from_bottom { reference.height - 1 - y } else { y }, channel))
        })?;
        Some((error, Fault::Flipped.finding(format!("The picture is {how}."))))
    })
}

/// The reference moved right and down, or `None` where that comes from outside it.
fn moved(evidence: &Evidence, [right, down]: [f32; 2], x: usize, y: usize, channel: usize) -> Option<f32> {
    let neighbours = |at: usize, shift: f32, length: usize| {
        let [before, after] =
            [shift.ceil(), shift.floor()].map(|whole| at.checked_add_signed(-whole as isize).filter(|at| *at < length));
        Some([(before?, shift - shift.ceil() + 1.0), (after?, shift.ceil() - shift)])
    };
    let columns = neighbours(x, right, evidence.other.width())?;
    let rows = neighbours(y, down, evidence.other.height())?;
    Some(
        rows.iter()
            .flat_map(|(y, share)| columns.map(|(x, part)| share * part * evidence.expected(x, *y, channel)))
            .sum(),
    )
}

fn offsets(farthest: i32, steps_a_pixel: i32) -> impl Iterator<Item = [f32; 2]> {
    let steps = -farthest * steps_a_pixel..=farthest * steps_a_pixel;
    let all = steps.clone().flat_map(move |down| steps.clone().map(move |right| [right, down]));
    all.filter(|offset| *offset != [0, 0]).map(move |offset| offset.map(|steps| steps as f32 / steps_a_pixel as f32))
}

/// By whole and half pixels, which can be tested exactly.
pub fn whole_shift(evidence: &Evidence) -> impl Iterator<Item = Candidate> {
    let tried = offsets(FARTHEST_SHIFT, 1).map(|offset| (offset, 1.0)).chain(offsets(1, 2).map(|offset| (offset, 1.5)));
    tried.filter_map(|(offset, levels)| {
        let error = evidence.fit(levels, |x, y, channel| moved(evidence, offset, x, y, channel))?;
        // Where a picture is uniform in one direction many shifts fit, and the shortest is the one meant.
        Some((error + 0.01 * evidence.level * offset[0].hypot(offset[1]), describe_shift(offset)))
    })
}

pub fn fractional_shift(evidence: &Evidence) -> Option<Finding> {
    let error = |offset: [f32; 2], probes: usize| {
        let samples = evidence
            .wrong
            .iter()
            .take(probes)
            .flat_map(|&[x, y]| (0..evidence.channels()).map(move |channel| (x, y, channel)));
        let predicted =
            |x, y, channel| moved(evidence, offset, x, y, channel).unwrap_or_else(|| evidence.expected(x, y, channel));
        samples.map(|(x, y, channel)| (predicted(x, y, channel) - evidence.found(x, y, channel)).abs()).sum::<f32>()
    };
    // A real shift shows all over a picture. A few pixels can be matched by chance.
    if evidence.wrong.len() < 200 {
        return None;
    }
    let scored = offsets(FARTHEST_FRACTIONAL_SHIFT, STEPS_A_PIXEL).map(|offset| (error(offset, 200), offset));
    let (_, offset) = scored.min_by(|first, second| first.0.total_cmp(&second.0))?;
    (error(offset, usize::MAX) < RESAMPLING_RESIDUE * error([0.0; 2], usize::MAX)).then(|| describe_shift(offset))
}

fn describe_shift([right, down]: [f32; 2]) -> Finding {
    let part = |pixels: f32, ways: [&str; 2]| {
        (pixels != 0.0).then(|| {
            format!(
                "{} pixel{} {}",
                pixels.abs(),
                if pixels.abs() == 1.0 { "" } else { "s" },
                ways[usize::from(pixels > 0.0)]
            )
        })
    };
    let parts: Vec<_> = [part(right, ["left", "right"]), part(down, ["up", "down"])].into_iter().flatten().collect();
    let cure = if right.fract() == 0.0 && down.fract() == 0.0 {
        "centre the window by taking its radius off, and check for a missing half texel if you resize"
    } else {
        "a pixel's centre is at +0.5, so sample at (x + 0.5) / width"
    };
    Fault::Shifted.finding(format!("The picture is shifted {}: {cure}.", parts.join(" and ")))
}
