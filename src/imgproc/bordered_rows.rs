//! The rows under a filter's window as it moves down a picture, each converted once and given its border.

use super::border::Border;
use crate::cpu::Scratch;
use crate::raster::{Raster, Sample};

/// Each row has this many items to spare at its end, so that it can be read in whole blocks.
pub const SPARE: usize = 128;

pub struct BorderedRows<'a, V> {
    source: &'a Raster,
    border: Border,
    /// In pixels, on either side.
    margin: usize,
    rows: Vec<Scratch<V>>,
    /// Which row of the picture is the first of them.
    top: Option<isize>,
}

impl<'a, V: bytemuck::Pod + Default> BorderedRows<'a, V> {
    /// The window's sides are odd.
    pub fn new(source: &'a Raster, border: Border, [width, height]: [usize; 2]) -> Self {
        let length = (source.width() + width - 1) * source.shape().channels.count();
        Self {
            source,
            border,
            margin: width / 2,
            rows: (0..height).map(|_| Scratch::new(length + SPARE)).collect(),
            top: None,
        }
    }

    /// The rows around row `y`. `convert` fills one from the picture's samples. Moving down by one converts only one.
    pub fn around<T: Sample>(&mut self, y: isize, convert: impl Fn(&[T], &mut [V])) -> &[Scratch<V>] {
        let shape = self.source.shape();
        let channels = shape.channels.count();
        let top = y - self.rows.len() as isize / 2;
        let kept = if self.top.replace(top) == Some(top - 1) { self.rows.len() - 1 } else { 0 };
        self.rows.rotate_left(1);
        for (row, y) in self.rows.iter_mut().zip(top..).skip(kept) {
            let row = &mut row[..(shape.width + 2 * self.margin) * channels];
            match self.border.stand_in(y, shape.height) {
                Some(y) => convert(self.source.row(y), &mut row[self.margin * channels..][..shape.row_samples()]),
                None => row.fill(V::default()),
            }
            self.border.fill_margins(row, self.margin, channels);
        }
        &self.rows
    }
}
