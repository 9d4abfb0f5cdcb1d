//! What a rectangle says about its cells before any colour is learnt: objects lie towards its
//! middle, and behind edges as seen from outside.

use rayon::prelude::*;

use super::cells::{Cells, NAT};
use crate::ops::cutout::marks::{INSIDE, OUTSIDE};

/// With less than one cell in this many outside the rectangle, the picture's border stands in.
const SCARCEST_OUTSIDE: usize = 50;

/// The cells that start as background.
pub fn surroundings(cells: &Cells) -> Vec<bool> {
    let outside = |mark: &u8| mark & OUTSIDE != 0;
    let is_scarce = cells.marks.iter().filter(|mark| outside(mark)).count() * SCARCEST_OUTSIDE < cells.count();
    let border = if is_scarce { (cells.width.min(cells.height) / 40).max(1) } else { 0 };
    // A picture too thin to have a middle has its border at the two ends.
    let near_end = |place: usize, side: usize| side > 2 * border && (place < border || place >= side - border);
    let on_border = |(x, y)| near_end(x, cells.width) || near_end(y, cells.height);
    cells.places().zip(&cells.marks).map(|(at, mark)| outside(mark) || (on_border(at) && mark & INSIDE == 0)).collect()
}

/// Each cell's lasting pull towards the object.
pub fn of_rectangle(cells: &Cells, surroundings: &[bool]) -> Vec<i32> {
    let [left, top, right, bottom] = cells.frame.rect_in_cells();
    let off_centre = |place: usize, low: f32, high: f32| (2.0 * place as f32 + 1.0 - low - high) / (high - low);
    let barriers = barriers(cells, surroundings);
    let enclosed = surroundings.iter().filter(|&&around| !around).count();
    let typical = barriers.iter().map(|&barrier| i64::from(barrier)).sum::<i64>() as f32 / enclosed.max(1) as f32;
    let pull = |((x, y), &barrier): (_, &i32)| {
        let radius_squared = off_centre(x, left, right).powi(2) + off_centre(y, top, bottom).powi(2);
        let hidden = (barrier as f32 / (2.0 * typical).max(1.0)).min(1.0);
        ((-0.8 + 2.0 * (0.64 - radius_squared) + 3.0 * (hidden - 0.5)) * NAT as f32) as i32
    };
    cells.places().zip(&barriers).map(pull).collect()
}

/// The minimum barrier distance from the surroundings, summed over the colour features: the least
/// range of values that a path to each cell must pass through.
fn barriers(cells: &Cells, surroundings: &[bool]) -> Vec<i32> {
    let of_feature = |feature: usize| {
        let values: Vec<i16> = cells.features.iter().map(|features| features[feature]).collect();
        let start = |(&value, &around)| if around { [value; 2] } else { [-8000, 8000] };
        let mut ranges: Vec<[i16; 2]> = values.iter().zip(surroundings).map(start).collect();
        let mut extend = |from: usize, to: usize| {
            let ([low, high], known) = (ranges[from], ranges[to]);
            let extended = [low.min(values[to]), high.max(values[to])];
            ranges[to] = if extended[1] - extended[0] < known[1] - known[0] { extended } else { known };
        };
        let (width, count) = (cells.width, cells.count());
        for _ in 0..2 {
            // Rows are swept side by side, so that no step waits for the one before.
            (1..width).for_each(|x| (x..count).step_by(width).for_each(|cell| extend(cell - 1, cell)));
            (1..width).rev().for_each(|x| (x..count).step_by(width).for_each(|cell| extend(cell, cell - 1)));
            (width..count).for_each(|cell| extend(cell - width, cell));
            (width..count).rev().for_each(|cell| extend(cell, cell - width));
        }
        ranges
    };
    let ranges: Vec<_> = (0..3).into_par_iter().map(of_feature).collect();
    (0..cells.count())
        .map(|cell| ranges.iter().map(|ranges| i32::from(ranges[cell][1] - ranges[cell][0])).sum())
        .collect()
}
