//! What a rectangle says about its cells before any colour is learnt: objects lie towards its
//! middle, and behind edges as seen from outside.

use super::cells::{Cells, NAT};
use crate::ops::cutout::marks::{INSIDE, OUTSIDE};

/// With less than one cell in this many outside the rectangle, a wider border is learnt from.
const SCARCEST_OUTSIDE: usize = 50;
/// The border's width then, as a part of the width or the height.
const WIDE_BORDER_PARTS: usize = 40;
/// The unary term in natural units at the rectangle's middle, for a cell in plain sight from outside.
const AT_MIDDLE: f32 = -1.0;
/// What it loses from there to the inscribed ellipse, and what it gains behind a high barrier.
const TO_ELLIPSE: f32 = 2.0;
const WHEN_HIDDEN: f32 = 3.0;

/// The cells that start as background: those outside the rectangle, and the picture's top and
/// sides where the rectangle reaches them. Not its bottom, from which so many objects rise.
pub fn surroundings(cells: &Cells) -> Vec<bool> {
    let mut around: Vec<bool> = cells.marks.iter().map(|mark| mark & OUTSIDE != 0).collect();
    let is_scarce = around.iter().filter(|&&outside| outside).count() * SCARCEST_OUTSIDE < cells.count();
    let border = |length: usize| if is_scarce { (length / WIDE_BORDER_PARTS).max(1) } else { 1 };
    // A picture too thin to have a middle has its border at the two ends.
    let [side, top] = [cells.width, cells.height].map(|length| if length > 2 { border(length) } else { 0 });
    around[..top * cells.width].fill(true);
    if side == 0 {
        around[(cells.height - top) * cells.width..].fill(true);
    }
    for row in around.chunks_mut(cells.width) {
        row[..side].fill(true);
        row[cells.width - side..].fill(true);
    }
    around.iter_mut().zip(&cells.marks).for_each(|(around, mark)| *around &= mark & INSIDE == 0);
    around
}

/// Each cell's unary term towards the object.
pub fn of_rectangle(cells: &Cells, surroundings: &[bool]) -> Vec<i32> {
    let [left, top, right, bottom] = cells.frame.rect_in_cells();
    let off_centre =
        |place: usize, low: f32, high: f32| ((2.0 * place as f32 + 1.0 - low - high) / (high - low)).powi(2);
    let columns: Vec<f32> = (0..cells.width).map(|x| off_centre(x, left, right)).collect();
    let barriers = barriers(cells, surroundings);
    let enclosed = surroundings.iter().filter(|&&around| !around).count();
    let high = (2.0 * barriers.iter().sum::<f32>() / enclosed.max(1) as f32).max(1.0);
    let mut unaries = Vec::with_capacity(cells.count());
    for (y, barriers) in barriers.chunks(cells.width).enumerate() {
        let row = off_centre(y, top, bottom);
        unaries.extend(barriers.iter().zip(&columns).map(|(barrier, column)| {
            // No further than the rectangle's corners: past them every cell is certain anyway.
            let unary = AT_MIDDLE - TO_ELLIPSE * (row + column).min(2.0) + WHEN_HIDDEN * (barrier / high).min(1.0);
            (unary * NAT as f32) as i32
        }));
    }
    unaries
}

/// The minimum barrier distance from the surroundings, summed over the colour features: the least
/// range of values that a path to each cell must pass through.
fn barriers(cells: &Cells, surroundings: &[bool]) -> Vec<f32> {
    const UNVISITED: [i16; 2] = [-8000, 8000];
    let mut sums = vec![0.0; cells.count()];
    for feature in 0..3 {
        let values: Vec<i16> = cells.features.iter().map(|features| features[feature]).collect();
        let start = |(&value, &around)| if around { [value; 2] } else { UNVISITED };
        let mut ranges: Vec<[i16; 2]> = values.iter().zip(surroundings).map(start).collect();
        // Rows are swept as the columns of the transpose, so that every sweep vectorises.
        let sideways = transposed(&values, cells.width);
        for _ in 0..2 {
            ranges = transposed(&ranges, cells.width);
            sweep_down_and_up(&mut ranges, &sideways, cells.height);
            ranges = transposed(&ranges, cells.height);
            sweep_down_and_up(&mut ranges, &values, cells.width);
        }
        sums.iter_mut().zip(ranges).for_each(|(sum, [low, high])| *sum += f32::from(high - low));
    }
    sums
}

fn transposed<T: Copy + Default>(items: &[T], width: usize) -> Vec<T> {
    let mut result = vec![T::default(); items.len()];
    for (x, column) in result.chunks_exact_mut(items.len() / width).enumerate() {
        column.iter_mut().zip(items.chunks_exact(width)).for_each(|(item, row)| *item = row[x]);
    }
    result
}

fn sweep_down_and_up(ranges: &mut [[i16; 2]], values: &[i16], width: usize) {
    let extend = |from: &[[i16; 2]], to: &mut [[i16; 2]], values: &[i16]| {
        for ((&[low, high], known), &value) in from.iter().zip(to).zip(values) {
            let extended = [low.min(value), high.max(value)];
            *known = if extended[1] - extended[0] < known[1] - known[0] { extended } else { *known };
        }
    };
    let row_starts = (width..ranges.len()).step_by(width);
    for start in row_starts.clone() {
        let (above, below) = ranges[start - width..start + width].split_at_mut(width);
        extend(above, below, &values[start..]);
    }
    for start in row_starts.rev() {
        let (above, below) = ranges[start - width..start + width].split_at_mut(width);
        extend(below, above, &values[start - width..]);
    }
}
