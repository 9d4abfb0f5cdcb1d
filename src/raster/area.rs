//! Rectangles within a picture.

use rayon::prelude::*;

use super::{Integer, Raster, Shape};

/// `right` and `bottom` are just past the last pixel. `Area` in `kernels/ops/cutout/pixel.cuh`.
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

    /// The least area that holds every wanted sample of a grey raster.
    pub fn around<T: Integer>(plane: &Raster, wanted: impl Fn(T) -> bool + Sync) -> Option<Self> {
        // A fold has no early exit, so it vectorises.
        let any = |chunk: &[T]| chunk.iter().fold(false, |found, &sample| found | wanted(sample));
        let of_row = |(y, row): (usize, &[T])| {
            let (start, end) = (row.chunks(64).position(any)? * 64, row.chunks(64).rposition(any)? * 64);
            let left = start + row[start..].iter().position(|&sample| wanted(sample))?;
            let last = row[..row.len().min(end + 64)].iter().rposition(|&sample| wanted(sample))?;
            Some(Self { left: left as i32, top: y as i32, right: last as i32 + 1, bottom: y as i32 + 1 })
        };
        plane.samples::<T>().par_chunks(plane.width()).enumerate().filter_map(of_row).reduce_with(Self::union)
    }

    pub fn if_not_empty(self) -> Option<Self> {
        (self.left < self.right && self.top < self.bottom).then_some(self)
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    pub fn intersection(self, other: Self) -> Option<Self> {
        let shared = Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        };
        shared.if_not_empty()
    }

    pub fn lies_within(self, picture: Shape) -> bool {
        self.intersection(Self::whole(picture)) == Some(self)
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
