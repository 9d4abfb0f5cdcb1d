//! What the user has said about an object, in the form that a model is asked.

use flate2::Crc;

use crate::raster::{Area, Raster};

pub struct Prompt {
    pub rect: Area,
    /// No rectangle was drawn: `rect` is the whole picture, and the object is its subject, or what keep marks lie on.
    pub finds_subject: bool,
    /// A grey raster of the picture's size: `KEEP`, `REMOVE` or 0. `None` if nothing is marked.
    pub(super) marks: Option<Raster>,
}

impl Prompt {
    pub(super) const KEEP: u8 = 1;
    pub(super) const REMOVE: u8 = 2;

    /// Stored in projects, so it can never change. `picture` is the input's checksum.
    pub fn fingerprint(&self, picture: u32) -> u32 {
        let (Area { left, top, right, bottom }, mut crc) = (self.rect, Crc::new());
        crc.update([picture as i32, left, top, right, bottom].map(i32::to_le_bytes).as_flattened());
        if self.finds_subject {
            crc.update(b"subject");
        }
        self.marks.iter().for_each(|marks| crc.update(marks.bytes()));
        crc.sum()
    }

    /// For each cell of a square grid over `window`, whether a stroke keeps or removes it. Empty
    /// if there are no marks.
    pub fn strokes(&self, window: Area, side: usize) -> Vec<Option<bool>> {
        let Some(marks) = &self.marks else { return Vec::new() };
        let span = |cell: usize, start: i32, length: usize| {
            start as usize + cell * length / side..start as usize + ((cell + 1) * length).div_ceil(side)
        };
        let of_cell = |cell: usize| {
            let (columns, rows) =
                (span(cell % side, window.left, window.width()), span(cell / side, window.top, window.height()));
            let flags = rows.flat_map(|y| &marks.row::<u8>(y)[columns.clone()]).fold(0, |flags, mark| flags | mark);
            (flags == Self::KEEP || flags == Self::REMOVE).then_some(flags == Self::KEEP)
        };
        (0..side * side).map(of_cell).collect()
    }
}
