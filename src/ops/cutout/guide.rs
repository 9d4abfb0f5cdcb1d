//! The cutout's side of `--guide model`: what it asks of the model, and how an answer reaches it.

use std::sync::Arc;

use flate2::Crc;

use super::{Area, GUIDE, Guide, MAP, OPERATION, marks, rect_and_marks};
use crate::error::Result;
use crate::ops::Step;
use crate::param::{Map, Value};
use crate::raster::{Raster, Shape};

/// What the user has said about the object.
pub struct Question {
    pub rect: Area,
    /// Only keep and remove marks, for no other changes the answer.
    marks: Option<Raster>,
}

impl Question {
    pub fn new(step: &Step, input: Shape) -> Result<Self> {
        let (rect, mut marks) = rect_and_marks(&step.settings, input)?;
        if let Some(marks) = &mut marks {
            marks.bytes_mut().iter_mut().for_each(|mark| *mark &= marks::KEEP | marks::REMOVE);
        }
        Ok(Self { rect, marks: marks.filter(|marks| Area::around(marks, |mark| mark != 0).is_some()) })
    }

    /// Stored in projects, so it can never change. `picture` is the input's checksum.
    pub fn fingerprint(&self, picture: u32) -> u32 {
        let (Area { left, top, right, bottom }, mut crc) = (self.rect, Crc::new());
        crc.update([picture as i32, left, top, right, bottom].map(i32::to_le_bytes).as_flattened());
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
            marks::certainty(flags)
        };
        (0..side * side).map(of_cell).collect()
    }
}

impl Step {
    /// Whether this is a cutout that recognises objects, and so cannot run without a map.
    pub fn is_guided(&self) -> bool {
        *self.operation == OPERATION && self.settings.choice(&GUIDE) == Ok(Guide::Model)
    }

    pub fn map(&self) -> Option<&Arc<Map>> {
        self.settings.map(&MAP)
    }

    pub fn set_map(&mut self, map: Option<Arc<Map>>) -> Result<()> {
        self.settings.set(MAP.name, map.map(Value::Map))
    }

    /// The same step by colour alone.
    pub fn unguided(&self) -> Self {
        let mut step = self.clone();
        // Another operation has no such setting, and stays as it is.
        let _ = step.settings.set(GUIDE.name, None);
        step
    }
}
