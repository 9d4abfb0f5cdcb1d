//! A picture at every half size, so that drawing it costs the same at any zoom.

use std::ops::Range;
use std::sync::Arc;

use crate::cancel::Cancel;
use crate::cpu::fill_bands;
use crate::error::Result;
use crate::raster::{Depth, Integer, Raster, Shape, with_kind};

const SMALLEST_SIDE: usize = 32;

/// Level 0 is the picture itself, in integers. The others are 8-bit, with their colour multiplied by alpha.
pub(super) struct Pyramid {
    levels: Vec<Arc<Raster>>,
}

impl Pyramid {
    pub fn new(picture: Arc<Raster>, cancel: &Cancel) -> Result<Self> {
        let mut shape = picture.shape();
        let mut pyramid = Self { levels: vec![picture] };
        while shape.width.max(shape.height) > SMALLEST_SIDE {
            shape = Shape { depth: Depth::U8, ..shape.with_size(shape.width.div_ceil(2), shape.height.div_ceil(2)) };
            let next = with_kind!(shape, _T, C => pyramid.halved::<C>(shape, cancel))?;
            pyramid.levels.push(Arc::new(next));
        }
        Ok(pyramid)
    }

    pub fn base(&self) -> &Raster {
        &self.levels[0]
    }

    pub fn depth(&self) -> usize {
        self.levels.len()
    }

    pub fn shape(&self, level: usize) -> Shape {
        self.levels[level].shape()
    }

    /// Part of a row as 8-bit premultiplied samples, made in `scratch` if it is not stored so.
    pub fn row<'a>(&'a self, level: usize, y: usize, columns: Range<usize>, scratch: &'a mut Vec<u8>) -> &'a [u8] {
        let raster = &self.levels[level];
        let shape = raster.shape();
        let samples = columns.start * shape.channels.count()..columns.end * shape.channels.count();
        if level > 0 || (shape.depth == Depth::U8 && !shape.channels.has_alpha()) {
            return &raster.row(y)[samples];
        }
        scratch.resize(samples.len(), 0);
        with_kind!(shape, T, C => premultiply::<T, C>(&raster.row(y)[samples], scratch), floats => ());
        scratch
    }

    /// Filters by 1 3 3 1 both ways. A plain mean of four would turn fine stripes into moiré.
    fn halved<const C: usize>(&self, shape: Shape, cancel: &Cancel) -> Result<Raster> {
        let level = self.depth() - 1;
        let mut half = Raster::for_overwrite(shape);
        let Shape { width, height, .. } = self.shape(level);
        // The column sums have one more pixel at the left, and one or two more at the right.
        let scratch = || (vec![0u16; (2 * shape.width + 2) * C], [const { Vec::new() }; 4]);
        fill_bands(&mut half, 16, cancel, scratch, |(sums, rows), first, band: &mut [u8]| {
            for (y, output) in (first..).zip(band.chunks_exact_mut(shape.row_samples())) {
                let mut tap = 0;
                let [a, b, c, d] = rows.each_mut().map(|scratch| {
                    tap += 1;
                    self.row(level, (2 * y + tap).saturating_sub(2).min(height - 1), 0..width, scratch)
                });
                for ((((sum, a), b), c), d) in sums[C..].iter_mut().zip(a).zip(b).zip(c).zip(d) {
                    *sum = u16::from(*a) + 3 * (u16::from(*b) + u16::from(*c)) + u16::from(*d);
                }
                let sums = sums.as_chunks_mut::<C>().0;
                let last = sums[width];
                sums[0] = sums[1];
                sums[width + 1..].fill(last);
                let pairs = sums.as_chunks::<2>().0;
                for ((pixel, [a, b]), [c, d]) in output.as_chunks_mut::<C>().0.iter_mut().zip(pairs).zip(&pairs[1..]) {
                    *pixel = std::array::from_fn(|i| ((a[i] + 3 * (b[i] + c[i]) + d[i] + 32) >> 6) as u8);
                }
            }
        })?;
        Ok(half)
    }
}

fn premultiply<T: Integer, const C: usize>(from: &[T], to: &mut [u8]) {
    for (from, to) in from.as_chunks::<C>().0.iter().zip(to.as_chunks_mut::<C>().0) {
        let levels = from.map(|sample| ((sample.level() * 255 + T::WHITE / 2) / T::WHITE) as u16);
        let alpha = if C.is_multiple_of(2) { levels[C - 1] } else { 255 };
        let weight = |channel| if C.is_multiple_of(2) && channel == C - 1 { 255 } else { alpha };
        *to = std::array::from_fn(|channel| ((levels[channel] * weight(channel) + 127) / 255) as u8);
    }
}
