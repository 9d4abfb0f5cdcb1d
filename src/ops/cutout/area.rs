//! Rectangles within a picture, and the frame in which a cutout works.

use rayon::prelude::*;

use crate::param::Rect;
use crate::raster::{Raster, Shape};

/// The rectangle is reduced until it holds about this many cells, squared.
const COARSE_SIDE: f64 = 176.0;
/// Bounds the cells of a rectangle that is far longer than it is wide.
const LONGEST_COARSE_SIDE: f64 = 1024.0;
/// How much background around the rectangle is learnt from, as a share of the rectangle's size.
const SURROUND: f64 = 0.15;
const NARROWEST_SURROUND: i32 = 6;

/// `right` and `bottom` are just past the last pixel. `Area` in `kernels/cutout/pixel.cuh`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Area {
    pub left: i32,
    pub top: i32,
    pub right: i32,
    pub bottom: i32,
}

impl Area {
    pub fn whole(shape: Shape) -> Self {
        Self { left: 0, top: 0, right: shape.width as i32, bottom: shape.height as i32 }
    }

    pub fn clipped(Rect { x, y, width, height }: Rect, picture: Shape) -> Option<Self> {
        let [left, right] = [x, x + width].map(|edge| edge.clamp(0, picture.width as i64) as i32);
        let [top, bottom] = [y, y + height].map(|edge| edge.clamp(0, picture.height as i64) as i32);
        Self { left, top, right, bottom }.if_not_empty()
    }

    /// The least area that holds every wanted sample of an 8-bit grey raster.
    pub fn around(plane: &Raster, wanted: impl Fn(u8) -> bool + Sync) -> Option<Self> {
        // A fold has no early exit, so it vectorises.
        let any = |chunk: &[u8]| chunk.iter().fold(false, |found, &sample| found | wanted(sample));
        let of_row = |(y, row): (usize, &[u8])| {
            let (start, end) = (row.chunks(64).position(any)? * 64, row.chunks(64).rposition(any)? * 64);
            let left = start + row[start..].iter().position(|&sample| wanted(sample))?;
            let last = row[..row.len().min(end + 64)].iter().rposition(|&sample| wanted(sample))?;
            Some(Self { left: left as i32, top: y as i32, right: last as i32 + 1, bottom: y as i32 + 1 })
        };
        plane.bytes().par_chunks(plane.width()).enumerate().filter_map(of_row).reduce_with(Self::joined)
    }

    pub fn if_not_empty(self) -> Option<Self> {
        (self.left < self.right && self.top < self.bottom).then_some(self)
    }

    pub fn joined(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    pub fn shared_with(self, other: Self) -> Option<Self> {
        let shared = Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        };
        shared.if_not_empty()
    }

    pub fn width(self) -> usize {
        (self.right - self.left) as usize
    }

    pub fn height(self) -> usize {
        (self.bottom - self.top) as usize
    }

    /// The side of a square with as many pixels.
    pub fn size(self) -> f64 {
        (self.width() as f64 * self.height() as f64).sqrt()
    }

    #[inline(always)]
    pub fn contains(self, x: i32, y: i32) -> bool {
        (self.left..self.right).contains(&x) && (self.top..self.bottom).contains(&y)
    }
}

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
        let surround = ((SURROUND * rect.size()) as i32).max(NARROWEST_SURROUND);
        let area = Area {
            left: (rect.left - surround).max(0),
            top: (rect.top - surround).max(0),
            right: (rect.right + surround).min(picture.width as i32),
            bottom: (rect.bottom + surround).min(picture.height as i32),
        };
        let longest = rect.width().max(rect.height()) as f64;
        let scale = (rect.size() / COARSE_SIDE).max(longest / LONGEST_COARSE_SIDE).max(1.0);
        let cells = [area.width(), area.height()].map(|side| ((side as f64 / scale).round() as usize).max(1));
        Self { area, rect, halvings: (scale as usize).ilog2() as usize, cells }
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
