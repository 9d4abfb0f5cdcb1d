//! The frame reduced to a small grid of cells: their features, and the links between neighbours.

use rayon::prelude::*;

use crate::ops::cutout::area::Frame;
use crate::ops::cutout::{Connectivity, marks};
use crate::raster::{Channels, Raster, Shape};

/// Costs are whole numbers, this many to one natural unit of log likelihood.
pub const NAT: i32 = 64;
/// Features are whole numbers, this many to an 8-bit level.
pub const FEATURE_SCALE: i32 = 8;
/// Steps to a cell's neighbours. Direction `d ^ 4` is opposite to `d`, and odd ones are diagonal.
pub const DIRECTIONS: [[i32; 2]; 8] = [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];
/// What it costs to part two like neighbours.
const SMOOTHNESS: f32 = 18.0;

/// Brightness, two colour differences and texture.
pub type Features = [i16; 4];

pub struct Cells {
    pub frame: Frame,
    pub connectivity: Connectivity,
    pub width: usize,
    pub height: usize,
    pub features: Vec<Features>,
    pub marks: Vec<u8>,
    /// The cost of a cut towards each of the first four directions.
    pub links: Vec<[i16; 4]>,
}

/// A pixel's features, with no texture.
#[inline(always)]
pub fn colour_features([red, green, blue, _]: [u8; 4]) -> Features {
    let [red, green, blue] = [red, green, blue].map(i16::from);
    [2 * (red + 2 * green + blue), 6 * (red - blue), 3 * (2 * green - red - blue), 0]
}

/// The strength of straight and of diagonal links, so that an edge costs about the same either way.
pub fn link_shares(connectivity: Connectivity) -> [f32; 2] {
    match connectivity {
        Connectivity::Four => [2.0, 0.0],
        Connectivity::Eight => [1.0, std::f32::consts::FRAC_1_SQRT_2],
    }
}

impl Cells {
    /// `pixels` cover the frame, at least as finely as the cells do.
    pub fn new(pixels: &Raster, frame: Frame, connectivity: Connectivity) -> Self {
        let [width, height] = frame.cells;
        let (features, marks) = reduced(pixels, width, height).into_iter().map(|p| (colour_features(p), p[3])).unzip();
        let mut cells = Self { frame, connectivity, width, height, features, marks, links: Vec::new() };
        let (textures, links) = rayon::join(|| cells.textures(), || cells.contrast_links());
        cells.features.iter_mut().zip(textures).for_each(|(features, texture)| features[3] = texture);
        Self { links, ..cells }
    }

    pub fn count(&self) -> usize {
        self.features.len()
    }

    /// Every cell's x and y, in order.
    pub fn places(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let width = self.width;
        (0..self.height).flat_map(move |y| (0..width).map(move |x| (x, y)))
    }

    #[inline(always)]
    pub fn neighbour(&self, x: usize, y: usize, [across, down]: [i32; 2]) -> Option<usize> {
        let (x, y) = (x.wrapping_add_signed(across as isize), y.wrapping_add_signed(down as isize));
        (x < self.width && y < self.height).then(|| y * self.width + x)
    }

    /// The squared colour difference to the neighbour in each of the first four directions.
    pub fn contrasts(&self) -> Vec<[Option<f32>; 4]> {
        let of_cell = |(x, y)| {
            let own: Features = self.features[y * self.width + x];
            std::array::from_fn(|direction| {
                let other = self.features[self.neighbour(x, y, DIRECTIONS[direction])?];
                let squared: i32 = (0..3).map(|axis| i32::from(own[axis] - other[axis]).pow(2)).sum();
                Some(squared as f32 / FEATURE_SCALE.pow(2) as f32)
            })
        };
        self.places().map(of_cell).collect()
    }

    /// A grey plane of `shape`'s size, each sample that of the cell under it.
    pub fn enlarged(&self, samples: &[u8], Shape { width, height, .. }: Shape) -> Raster {
        let under = |index: usize, cells: usize, pixels: usize| (2 * index + 1) * cells / (2 * pixels);
        let columns: Vec<_> = (0..width).map(|x| under(x, self.width, width)).collect();
        let mut plane = Vec::with_capacity(width * height);
        for y in 0..height {
            let row = &samples[under(y, self.height, height) * self.width..];
            plane.extend(columns.iter().map(|&x| row[x]));
        }
        Raster::from_samples(width, height, Channels::Grey, &plane)
    }

    /// The logarithm of how much the brightness bends nearby.
    fn textures(&self) -> Vec<i16> {
        let around = |x: usize, side: usize| [x.saturating_sub(1), x, (x + 1).min(side - 1)];
        let brightness = |x: usize, y: usize| i32::from(self.features[y * self.width + x][0]);
        let bend = |(x, y)| {
            let ([left, _, right], [up, _, down]) = (around(x, self.width), around(y, self.height));
            (brightness(left, y) + brightness(right, y) + brightness(x, up) + brightness(x, down)
                - 4 * brightness(x, y))
            .abs()
        };
        let bends: Vec<i32> = self.places().map(bend).collect();
        let texture = |(x, y)| {
            let of_row = |y: usize| around(x, self.width).map(|x| bends[y * self.width + x]).iter().sum::<i32>();
            let mean = around(y, self.height).map(of_row).iter().sum::<i32>() as f32 / (9 * FEATURE_SCALE) as f32;
            ((10 * FEATURE_SCALE) as f32 * (2.0 + mean).ln()) as i16
        };
        self.places().map(texture).collect()
    }

    /// Cheap across a strong edge, dear within a flat colour.
    fn contrast_links(&self) -> Vec<[i16; 4]> {
        let contrasts = self.contrasts();
        let (sum, count) = contrasts.iter().flatten().flatten().fold((0.0, 0), |(s, n), &c| (s + f64::from(c), n + 1));
        let falloff = (-0.5 * f64::from(count) / sum.max(1.0)) as f32;
        let strengths = link_shares(self.connectivity).map(|share| share * SMOOTHNESS * NAT as f32);
        let links = |contrasts: &[Option<f32>; 4]| {
            std::array::from_fn(|direction| {
                contrasts[direction]
                    .map_or(0, |contrast| (strengths[direction % 2] * (falloff * contrast).exp()) as i16)
            })
        };
        contrasts.par_iter().with_min_len(8192).map(links).collect()
    }
}

/// Averages colours by exact coverage.
fn reduced(pixels: &Raster, width: usize, height: usize) -> Vec<[u8; 4]> {
    let (columns, rows) = (overlaps(pixels.width(), width), overlaps(pixels.height(), height));
    let (source, whole) = (pixels.bytes().as_chunks::<4>().0, (pixels.width() * pixels.height()) as f32);
    let mut cells = vec![[0; 4]; width * height];
    cells.par_chunks_mut(width).zip(&rows).with_min_len(32).for_each(|(cells, rows)| {
        for (cell, columns) in cells.iter_mut().zip(&columns) {
            let (mut sums, mut mark) = ([0.0; 4], marks::OUTSIDE);
            for &(y, tall) in rows {
                for &(x, wide) in columns {
                    let pixel = source[y * pixels.width() + x];
                    sums = std::array::from_fn(|channel| sums[channel] + f32::from(pixel[channel]) * (tall * wide));
                    mark = marks::merged(mark, pixel[3]);
                }
            }
            *cell = sums.map(|sum| (sum / whole + 0.5) as u8);
            cell[3] = mark;
        }
    });
    cells
}

/// For each cell along one side, the pixels under it and by how much, adding up to `pixels`.
fn overlaps(pixels: usize, cells: usize) -> Vec<Vec<(usize, f32)>> {
    let of_cell = |cell: usize| {
        let (start, end) = (cell * pixels, (cell + 1) * pixels);
        let overlap = |pixel: usize| (pixel, (end.min((pixel + 1) * cells) - start.max(pixel * cells)) as f32);
        (start / cells..end.div_ceil(cells)).map(overlap).collect()
    };
    (0..cells).map(of_cell).collect()
}
