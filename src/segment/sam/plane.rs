//! Geometry on the masks' square grid. A cell is an index, row by row.

use super::network::MASK_SIDE;
use crate::imgproc::components::bounds_of;

pub const CELLS: usize = MASK_SIDE * MASK_SIDE;

/// A cell's centre, in the fractions that a prompt takes.
pub fn place(cell: usize) -> [f32; 2] {
    [cell % MASK_SIDE, cell / MASK_SIDE].map(|at| (at as f32 + 0.5) / MASK_SIDE as f32)
}

/// `rect` is left, top, right and bottom, in fractions.
pub fn is_within(rect: [f32; 4], cell: usize) -> bool {
    let [x, y] = place(cell);
    (rect[0]..=rect[2]).contains(&x) && (rect[1]..=rect[3]).contains(&y)
}

/// The left, top, right and bottom of the members, in fractions.
pub fn bounds(is_member: impl Fn(usize) -> bool) -> Option<[f32; 4]> {
    let edges = bounds_of((0..CELLS).filter(|&cell| is_member(cell)), MASK_SIDE)?;
    Some(edges.map(|edge| edge as f32 / MASK_SIDE as f32))
}

/// The Chebyshev distance, as in `depths`.
pub fn distance(first: usize, second: usize) -> usize {
    (first % MASK_SIDE).abs_diff(second % MASK_SIDE).max((first / MASK_SIDE).abs_diff(second / MASK_SIDE))
}

/// The distance transform: how far each cell is from one that is no member, or from beyond the grid.
pub fn depths(is_member: impl Fn(usize) -> bool) -> Vec<usize> {
    let is_rim = |cell: usize| [cell % MASK_SIDE, cell / MASK_SIDE].iter().any(|at| [0, MASK_SIDE - 1].contains(at));
    spread((0..CELLS).map(|cell| usize::from(is_member(cell)) * if is_rim(cell) { 1 } else { MASK_SIDE }).collect())
}

/// How far each cell is from a member, up to the grid's side.
pub fn distances(is_member: impl Fn(usize) -> bool) -> Vec<usize> {
    spread((0..CELLS).map(|cell| MASK_SIDE * usize::from(!is_member(cell))).collect())
}

/// Lowers each value to at most one more than its neighbours'.
fn spread(mut values: Vec<usize>) -> Vec<usize> {
    // The second sweep is the first one on the grid turned round.
    for _ in 0..2 {
        for cell in 0..CELLS {
            let (x, y) = (cell % MASK_SIDE, cell / MASK_SIDE);
            let above = y.saturating_sub(1) * MASK_SIDE;
            let (left, right) = (x.saturating_sub(1), (x + 1).min(MASK_SIDE - 1));
            for passed in [y * MASK_SIDE + left, above + left, above + x, above + right] {
                values[cell] = values[cell].min(values[passed] + 1);
            }
        }
        values.reverse();
    }
    values
}

/// The cell with the highest score, unless all have 0.
pub fn best(cells: impl IntoIterator<Item = usize>, score: impl Fn(usize) -> usize) -> Option<usize> {
    cells.into_iter().max_by_key(|&cell| score(cell)).filter(|&cell| score(cell) > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_depth_is_the_distance_to_the_nearest_gap_or_border() {
        let gaps = [777, 30_000, 30_100, 65_000];
        for (cell, depth) in depths(|cell| !gaps.contains(&cell)).into_iter().enumerate() {
            let borders = [cell % MASK_SIDE, cell / MASK_SIDE].map(|at| (at + 1).min(MASK_SIDE - at));
            assert_eq!(Some(depth), gaps.iter().map(|&gap| distance(cell, gap)).chain(borders).min());
        }
        for (cell, found) in distances(|cell| gaps.contains(&cell)).into_iter().enumerate() {
            assert_eq!(Some(found), gaps.iter().map(|&gap| distance(cell, gap)).min());
        }
    }
}
