//! What a rectangle says about its cells before any colour is learnt: objects lie towards its
//! middle, and behind edges as seen from outside.

use super::cells::{Cells, NAT};
use crate::imgproc::barrier::barrier_distances;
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
    let barriers = barrier_distances(&cells.features, cells.width, surroundings);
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
