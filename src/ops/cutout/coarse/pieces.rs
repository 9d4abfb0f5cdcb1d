//! Connected pieces of cells.

use std::ops::Range;

use crate::ops::cutout::marks::certainty;

/// A piece of the object is an island, and a gap in it a pinhole, when so many would not make up
/// the largest piece.
const ISLANDS_PER_OBJECT: usize = 10;
/// The model joins the pieces of an object that lies behind something, so smaller ones count.
const ADVISED_ISLANDS_PER_OBJECT: usize = 100;
const PINHOLES_PER_OBJECT: usize = 400;

/// Runs of cells along rows.
pub struct Piece(Vec<Range<usize>>);

impl Piece {
    pub fn cells(&self) -> impl Iterator<Item = usize> {
        self.0.iter().cloned().flatten()
    }

    pub fn size(&self) -> usize {
        self.0.iter().map(Range::len).sum()
    }
}

/// The pieces of `members`, whose cells touch by a side or a corner.
pub fn pieces(mut members: Vec<bool>, width: usize) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for seed in 0..members.len() {
        let Some(first) = take_run(&mut members, width, seed) else { continue };
        let (mut runs, mut visited) = (vec![first], 0);
        while let Some(run) = runs.get(visited) {
            let (start, end) =
                (run.start - usize::from(run.start % width > 0), run.end + usize::from(run.end % width > 0));
            let above = start.saturating_sub(width)..end.saturating_sub(width);
            for cell in above.chain(start + width..members.len().min(end + width)) {
                runs.extend(take_run(&mut members, width, cell));
            }
            visited += 1;
        }
        pieces.push(Piece(runs));
    }
    pieces
}

/// Takes the run that holds `cell` out of `members`.
#[inline]
fn take_run(members: &mut [bool], width: usize, cell: usize) -> Option<Range<usize>> {
    if !members[cell] {
        return None;
    }
    let row = cell - cell % width;
    let before = members[row..cell].iter().rev().take_while(|&&member| member).count();
    let run = cell - before..cell + members[cell..row + width].iter().take_while(|&&member| member).count();
    members[run.clone()].fill(false);
    Some(run)
}

/// Drops islands and fills pinholes, unless they hold something certain.
pub fn tidy(object: &mut [bool], marks: &[u8], width: usize, is_advised: bool) {
    let islands = if is_advised { ADVISED_ISLANDS_PER_OBJECT } else { ISLANDS_PER_OBJECT };
    let parts = pieces(object.to_vec(), width);
    let gaps = pieces(object.iter().map(|object| !object).collect(), width);
    let largest = parts.iter().map(Piece::size).max().unwrap_or(0);
    for (side, pieces, per_object) in [(false, gaps, PINHOLES_PER_OBJECT), (true, parts, islands)] {
        for piece in pieces.iter().filter(|piece| piece.size() * per_object < largest) {
            if piece.cells().all(|cell| certainty(marks[cell]) != Some(side)) {
                piece.cells().for_each(|cell| object[cell] = !side);
            }
        }
    }
}
