//! The frame in which a cutout works.

use crate::raster::{Area, Shape};

/// The rectangle is reduced until it holds about this many cells, squared.
const COARSE_SIDE: f64 = 176.0;
/// Bounds the cells of a rectangle that is far longer than it is wide.
const LONGEST_COARSE_SIDE: f64 = 1024.0;
/// With fewer cells across it, a thin rectangle would leave no room for an object.
const SHORTEST_COARSE_SIDE: f64 = 16.0;
/// How much background around the rectangle is learnt from, as a share of the rectangle's size.
const SURROUND: f64 = 0.15;
const NARROWEST_SURROUND: i32 = 6;

/// The rectangle with its surroundings, and the sizes at which they are worked on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    pub area: Area,
    pub rect: Area,
    /// How often the area can be halved and stay at least as fine as the cells.
    pub halvings: usize,
    /// The width and height of the coarse grid.
    pub cells: [usize; 2],
}

impl Frame {
    pub fn around(rect: Area, picture: Shape) -> Self {
        let shortest = rect.width().min(rect.height()) as f64;
        let longest = rect.width().max(rect.height()) as f64;
        let surround = ((SURROUND * rect.size()).min(2.0 * shortest) as i32).max(NARROWEST_SURROUND);
        let area = Area {
            left: (rect.left - surround).max(0),
            top: (rect.top - surround).max(0),
            right: (rect.right + surround).min(picture.width as i32),
            bottom: (rect.bottom + surround).min(picture.height as i32),
        };
        let scale = (rect.size() / COARSE_SIDE).max(longest / LONGEST_COARSE_SIDE);
        let scale = scale.min(shortest / SHORTEST_COARSE_SIDE).max(1.0);
        let cells = [area.width(), area.height()].map(|side| ((side as f64 / scale).round() as usize).max(1));
        Self { area, rect, halvings: (scale as usize).ilog2() as usize, cells }
    }

    /// The width and height of a square of `side` pixels, measured in cells.
    pub fn in_cells(&self, side: usize) -> [f32; 2] {
        let [width, height] = self.cells.map(|cells| (cells * side) as f32);
        [width / self.area.width() as f32, height / self.area.height() as f32]
    }

    /// The rectangle's left, top, right and bottom, measured in cells.
    pub fn rect_in_cells(&self) -> [f32; 4] {
        let across = |x: i32| (x - self.area.left) as f32 * self.cells[0] as f32 / self.area.width() as f32;
        let down = |y: i32| (y - self.area.top) as f32 * self.cells[1] as f32 / self.area.height() as f32;
        [across(self.rect.left), down(self.rect.top), across(self.rect.right), down(self.rect.bottom)]
    }
}

/// Which of `others` equal parts of a length holds the middle of part `index` of `parts`.
pub fn middle(index: usize, parts: usize, others: usize) -> usize {
    (2 * index + 1) * others / (2 * parts)
}
