//! Connected pieces of cells.

use super::cells::{Cells, DIRECTIONS};
use crate::ops::cutout::marks::certainty;

/// A piece under this share of the largest is an island.
const SMALLEST_SHARE: usize = 10;

/// The cells of each piece of `members`, which touch by a side or a corner.
pub fn pieces(cells: &Cells, mut members: Vec<bool>) -> Vec<Vec<usize>> {
    let mut pieces = Vec::new();
    for seed in 0..members.len() {
        if !std::mem::take(&mut members[seed]) {
            continue;
        }
        let (mut piece, mut visited) = (vec![seed], 0);
        while let Some(&cell) = piece.get(visited) {
            let (x, y) = (cell % cells.width, cell / cells.width);
            for direction in DIRECTIONS {
                piece.extend(cells.neighbour(x, y, direction).filter(|&next| std::mem::take(&mut members[next])));
            }
            visited += 1;
        }
        pieces.push(piece);
    }
    pieces
}

/// Drops the small pieces of the object that hold nothing certain.
pub fn drop_islands(cells: &Cells, marks: &[u8], object: &mut [bool]) {
    let pieces = pieces(cells, object.to_vec());
    let largest = pieces.iter().map(Vec::len).max().unwrap_or(0);
    for piece in pieces.iter().filter(|piece| piece.len() * SMALLEST_SHARE < largest) {
        if piece.iter().all(|&cell| certainty(marks[cell]) != Some(true)) {
            piece.iter().for_each(|&cell| object[cell] = false);
        }
    }
}
