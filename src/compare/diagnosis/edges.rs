//! Differences that keep to the picture's edges.

use rayon::prelude::*;

use super::evidence::{Margins, gap};
use super::{Evidence, Fault, Finding, counted};
use crate::raster::{Raster, Shape};

/// The usual ones first.
const BLOCK_SIDES: [usize; 9] = [16, 32, 8, 4, 64, 128, 256, 512, 1024];

/// The margins in which the other picture is all one colour, where the reference is not.
pub fn blank_margins(evidence: &Evidence) -> Margins {
    let other = evidence.other;
    margins(evidence, |[x, y], [u, v]| {
        (0..evidence.channels()).all(|channel| other.value(x, y, channel) == other.value(u, v, channel))
    })
}

/// Those in which it is still the input, as after a kernel that works in place.
pub fn untouched_margins(evidence: &Evidence, input: &Raster) -> Margins {
    margins(evidence, |[x, y], _| gap(input, evidence.other, x, y) == 0.0)
}

/// `same` gets a pixel, and the corner that its margin starts from.
fn margins(evidence: &Evidence, same: impl Fn([usize; 2], [usize; 2]) -> bool) -> Margins {
    let (other, width, height) = (evidence.other, evidence.other.width(), evidence.other.height());
    let (first, last) = ([0, 0], [width - 1, height - 1]);
    let bottom = (0..height).rev().take_while(|&y| (0..width).all(|x| same([x, y], last))).count();
    let top = (0..height - bottom).take_while(|&y| (0..width).all(|x| same([x, y], first))).count();
    let right = (0..width).rev().take_while(|&x| (top..height - bottom).all(|y| same([x, y], last))).count();
    let left = (0..width - right).take_while(|&x| (top..height - bottom).all(|y| same([x, y], first))).count();

    // A margin ends at its last wrong line: past that, the reference is as blank.
    let wrong = |x, y| gap(evidence.reference, other, x, y) > evidence.level;
    let wrong_column = |x| (top..height - bottom).any(|y| wrong(x, y));
    let needed = |margin: usize, wrong_line: &dyn Fn(usize) -> bool| {
        (0..margin).rfind(|depth| wrong_line(*depth)).map_or(0, |depth| depth + 1)
    };
    let left = needed(left, &wrong_column);
    let right = needed(right, &|depth| wrong_column(width - 1 - depth));
    let wrong_row = |y| (left..width - right).any(|x| wrong(x, y));
    [left, needed(top, &wrong_row), right, needed(bottom, &|depth| wrong_row(height - 1 - depth))]
}

fn agree_inside(evidence: &Evidence, [left, top, right, bottom]: Margins, allowed: f32) -> bool {
    let reference = evidence.reference;
    let other = evidence.other;
    (top..other.height() - bottom)
        .into_par_iter()
        .all(|y| (left..other.width() - right).all(|x| gap(reference, other, x, y) <= allowed))
}

pub fn unwritten(evidence: &Evidence, blank: Margins) -> Option<Finding> {
    let shape = evidence.other.shape();
    let level = evidence.level;
    if blank != [0; 4] && agree_inside(evidence, blank, level) {
        return Some(describe_unwritten(shape, blank));
    }
    // Memory that was never cleared is not blank, but a grid rounded down leaves nearly all of it wrong.
    BLOCK_SIDES.into_iter().filter(|side| *side < shape.width.min(shape.height)).find_map(|side| {
        let margins = [0, 0, shape.width % side, shape.height % side];
        let in_margins = |&[x, y]: &[usize; 2]| x >= shape.width - margins[2] || y >= shape.height - margins[3];
        let area = shape.pixels() - (shape.width - margins[2]) * (shape.height - margins[3]);
        let holds = evidence.wrong.iter().all(in_margins)
            && agree_inside(evidence, margins, level)
            && 10 * count_wrong(evidence) > 9 * area;
        holds.then(|| describe_unwritten(shape, margins))
    })
}

/// Right up to some sample, and blank from there on, as after a line of blocks that is too short.
pub fn unwritten_tail(evidence: &Evidence) -> Option<Finding> {
    let (other, shape) = (evidence.other, evidence.other.shape());
    let samples = other.bytes().chunks(shape.depth.bytes());
    let blank = samples.clone().rev().take_while(|sample| Some(*sample) == samples.clone().next_back()).count();
    let channels = shape.channels.count();
    let written = samples.len() - blank;
    let is_in_tail = |&[x, y]: &[usize; 2]| (y * shape.width + x + 1) * channels > written;
    (blank >= 4 * channels && written > 0 && evidence.wrong.iter().all(is_in_tail)).then(|| {
        let x = written / channels % shape.width;
        let y = written / channels / shape.width;
        Fault::Unwritten.finding(format!("Nothing was written from {x},{y} on, which is the last {}: round the number of blocks up, and count the channels in.", counted(blank, "sample")))
    })
}

/// Wrong only near the lines of a grid of tiles.
pub fn seams(evidence: &Evidence) -> Option<Finding> {
    let [width, height] = evidence.other.shape().size();
    (4..=256).rev().filter(|side| 2 * side <= width.max(height) && evidence.wrong.len() >= 50).find_map(|side| {
        // The picture's own edge ends a tile too.
        let reach = |at: usize, length: usize| (at % side).min(side - 1 - at % side).min(length - 1 - at) + 1;
        let band = evidence.wrong.iter().map(|&[x, y]| reach(x, width).min(reach(y, height))).max()?;
        let inner = evidence.wrong.iter().filter(|&&[x, y]| x.min(y).min(width - 1 - x).min(height - 1 - y) >= band);
        let is_inner = 3 * inner.clone().count() > evidence.wrong.len();
let lines: std::collections::HashSet<_> = inner.map(|&[x, y]| if reach(x, width) <= band { (0, (x + band) / side) } else { (1, (y + band) / side) }).collect();
        (4 * band <= side && is_inner && lines.len() >= ((width / side + height / side) / 2).max(3)).then(|| {
            Fault::Seams.finding(format!("It is wrong only within {} of the edges of tiles {side} wide: load a halo of that width around each tile.", counted(band, "pixel")))
        })
    })
}

fn count_wrong(&Evidence { reference, other, level, .. }: &Evidence) -> usize {
    (0..other.height())
        .into_par_iter()
        .map(|y| (0..other.width()).filter(|x| gap(reference, other, *x, y) > level).count())
        .sum()
}

pub fn describe_unwritten(Shape { width, height, .. }: Shape, margins: Margins) -> Finding {
    let [left, top, right, bottom] = margins;
    let lines = |which: &str, columns: usize, rows: usize| {
        let parts: Vec<_> = [(columns, "column"), (rows, "row")]
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| counted(count, noun))
            .collect();
        (!parts.is_empty()).then(|| format!("{which} {}", parts.join(" and ")))
    };
    let parts: Vec<_> = [lines("first", left, top), lines("last", right, bottom)].into_iter().flatten().collect();
    let missed = format!(
        "The {} {} never written",
        parts.join(" and the "),
        if margins.iter().sum::<usize>() == 1 { "was" } else { "were" }
    );
    let block_side = |length: usize, rest: usize| {
        BLOCK_SIDES.into_iter().filter(move |side| length % side == rest && *side < length)
    };
    let square = block_side(width, right).find(|side| height % side == bottom).map(|side| (side, side));
    let block = square.or_else(|| block_side(width, right).next().zip(block_side(height, bottom).next()));

    if top + bottom == height || left + right == width {
        return Fault::Unwritten.finding(
            "Nothing was written: check that the kernel was launched, and that its result was copied back.".into(),
        );
    }
    if left + top == 0
        && width != height
        && [width - right, height - bottom] == [width.min(height); 2]
        && block.is_none()
    {
        return Fault::SizeSwapped.finding(format!(
            "{missed}, which leaves a square: width and height were exchanged in the bounds check or the grid."
        ));
    }
    Fault::Unwritten.finding(match block {
        _ if margins == [left; 4] => format!(
            "A frame {} wide was never written: give those pixels a border rule instead of skipping them.",
            counted(left, "pixel")
        ),
        Some((across, down)) if left + top == 0 => format!("{missed}: round the grid up for {across}×{down} blocks."),
        _ => format!("{missed}: check the grid's size and the kernel's bounds."),
    })
}

pub fn border(evidence: &Evidence) -> Option<Finding> {
    let (reference, other): (&Raster, &Raster) = (evidence.reference, evidence.other);
    let (width, height) = (other.width(), other.height());
    let distances = |[x, y]: [usize; 2]| [x, y, width - 1 - x, height - 1 - y];
    let nearest = |pixel| distances(pixel).into_iter().min().unwrap_or(0);
    let depth_reached = |allowed: f32| {
        let in_row =
            |y| (0..width).filter(|x| gap(reference, other, *x, y) > allowed).map(|x| nearest([x, y]) + 1).max();
        (0..height)
            .into_par_iter()
            .filter_map(in_row)
            .max()
            .filter(|depth_reached| 3 * depth_reached <= width.min(height))
    };
    // The exact depth_reached is the true one, unless the other program also rounds differently.
    let depth_reached = depth_reached(0.0).or_else(|| depth_reached(evidence.level))?;
    let touched = [0, 1, 2, 3].map(|side| evidence.wrong.iter().any(|pixel| distances(*pixel)[side] == 0));
    let opposite_sides = (touched[0] && touched[2]) || (touched[1] && touched[3]);
    opposite_sides.then(|| {
        let text = format!("Only a border {} wide differs: the two treat pixels beyond the edge differently. Try mirror, clamp, wrap or zero.", counted(depth_reached, "pixel"));
        Fault::Border.finding(text)
    })
}
