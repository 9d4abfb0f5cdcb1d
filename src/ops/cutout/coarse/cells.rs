//! The frame reduced to a small grid of cells: their features, and the links between neighbours.

use std::iter::repeat_n;

use rayon::prelude::*;

use crate::ops::cutout::frame::{Frame, middle};
use crate::ops::cutout::{Connectivity, marks};
use crate::raster::{Channels, Raster, Shape};

/// Costs are whole numbers, this many to one natural unit of log likelihood.
pub const NAT: i32 = 64;
/// Features are whole numbers, this many to an 8-bit level.
pub const FEATURE_SCALE: i32 = 8;
/// Steps to a cell's neighbours. Direction `d ^ 4` is opposite to `d`, and odd ones are diagonal.
pub const DIRECTIONS: [[i32; 2]; 8] = [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];
/// What it costs to part two like neighbours.
const SMOOTHNESS: f32 = 13.0;
/// Shading changes brightness within an object, so an edge's colour differences count for more.
const CONTRAST_WEIGHTS: [f32; 3] = [1.0, 2.0, 2.0];
/// How far an edge is judged against the contrast around it, and not the whole frame's.
const LOCAL_SHARE: f32 = 0.3;

/// Brightness, two colour differences and texture.
pub type Features = [i16; 4];

pub struct Cells {
    pub frame: Frame,
    pub connectivity: Connectivity,
    pub width: usize,
    pub height: usize,
    pub features: Vec<Features>,
    pub marks: Vec<u8>,
    /// For each of the first four directions, the squared colour difference in levels from each
    /// cell to its neighbour. Infinite where there is no neighbour.
    pub contrasts: [Vec<f32>; 4],
    /// The cost of a cut towards each of the first four directions.
    pub links: Vec<[i16; 4]>,
}

/// A pixel's features, with no texture.
#[inline(always)]
pub fn colour_features([red, green, blue, _]: [u8; 4]) -> Features {
    let (red, green, blue) = (i16::from(red), i16::from(green), i16::from(blue));
    [2 * (red + 2 * green + blue), 6 * (red - blue), 3 * (2 * green - red - blue), 0]
}

impl Cells {
    /// `pixels` cover the frame, at least as finely as the cells do.
    pub fn new(pixels: &Raster, frame: Frame, connectivity: Connectivity) -> Self {
        let [width, height] = frame.cells;
        let reduced = reduced(pixels, width, height);
        let (features, marks) = reduced.into_iter().map(|pixel| (colour_features(pixel), pixel[3])).unzip();
        let (contrasts, links) = Default::default();
        let mut cells = Self { frame, connectivity, width, height, features, marks, contrasts, links };
        let colours = [0, 1, 2].map(|axis| {
            cells.features.iter().map(|features| f32::from(features[axis]) / FEATURE_SCALE as f32).collect::<Vec<_>>()
        });
        cells.contrasts = std::array::from_fn(|direction| cells.contrasts_towards(direction, &colours));
        cells.links = cells.contrast_links();
        let laplacians = cells.laplacians(&colours[0]);
        for (features, laplacian) in cells.features.iter_mut().zip(laplacians) {
            features[3] = ((10 * FEATURE_SCALE) as f32 * libm::logf(2.0 + laplacian)) as i16;
        }
        cells
    }

    pub fn count(&self) -> usize {
        self.features.len()
    }

    /// How far along the cells the neighbour in each of the first four directions is.
    pub fn offsets(&self) -> [usize; 4] {
        [1, self.width + 1, self.width, self.width - 1]
    }

    /// Whether a cell of `members` lies within the sum of `steps`, across and down.
    pub fn near(&self, members: impl Iterator<Item = bool>, steps: &[usize]) -> Vec<bool> {
        self.blurred(members.map(f32::from).collect(), steps).iter().map(|&share| share > 0.0).collect()
    }

    /// A grey plane of `shape`'s size, each sample that of the cell under it.
    pub fn enlarged(&self, samples: &[u8], Shape { width, height, .. }: Shape) -> Raster {
        let columns: Vec<_> = (0..width).map(|x| middle(x, width, self.width)).collect();
        let mut plane = Vec::with_capacity(width * height);
        for y in 0..height {
            let row = &samples[middle(y, height, self.height) * self.width..];
            plane.extend(columns.iter().map(|&x| row[x]));
        }
        Raster::from_samples(width, height, Channels::Grey, &plane)
    }

    /// For each step in turn, the mean of each value and those that far to either side, both ways.
    fn blurred(&self, values: Vec<f32>, steps: &[usize]) -> Vec<f32> {
        steps.iter().fold(values, |values, &step| self.mean_of_three(&self.mean_of_three(&values, step, 0), 0, step))
    }

    /// A value beyond the border is the nearest within it.
    fn mean_of_three(&self, values: &[f32], across: usize, down: usize) -> Vec<f32> {
        let (mut means, mut padded) = (Vec::with_capacity(values.len()), Vec::new());
        let row = |y: usize| &values[y.min(self.height - 1) * self.width..][..self.width];
        for y in 0..self.height {
            let (before, after) = (row(y.saturating_sub(down)), row(y + down));
            padded.clear();
            padded.extend(repeat_n(before[0], across).chain(before.iter().copied()));
            padded.extend(after.iter().copied().chain(repeat_n(after[self.width - 1], across)));
            let sides = padded.iter().zip(&padded[self.width + 2 * across..]);
            means.extend(row(y).iter().zip(sides).map(|(own, (before, after))| (own + before + after) * (1.0 / 3.0)));
        }
        means
    }

    /// The size of the Laplacian, averaged over 3×3 cells.
    fn laplacians(&self, brightness: &[f32]) -> Vec<f32> {
        let (across, down) = (self.mean_of_three(brightness, 1, 0), self.mean_of_three(brightness, 0, 1));
        let size = |((own, across), down): ((&f32, f32), f32)| (3.0 * (across + down) - 6.0 * own).abs();
        self.blurred(brightness.iter().zip(across).zip(down).map(size).collect(), &[1])
    }

    fn contrasts_towards(&self, direction: usize, colours: &[Vec<f32>; 3]) -> Vec<f32> {
        let offset = self.offsets()[direction].min(self.count());
        let mut contrasts = vec![0.0; self.count()];
        for (colour, weight) in colours.iter().zip(CONTRAST_WEIGHTS) {
            for (contrast, (own, other)) in contrasts.iter_mut().zip(colour.iter().zip(&colour[offset..])) {
                *contrast += weight * (own - other) * (own - other);
            }
        }
        contrasts[self.count() - offset..].fill(f32::INFINITY);
        if let across @ (-1 | 1) = DIRECTIONS[direction][0] {
            let column = if across < 0 { 0 } else { self.width - 1 };
            contrasts.chunks_mut(self.width).for_each(|row| row[column] = f32::INFINITY);
        }
        contrasts
    }

    /// Cheap across a strong edge, dear within a flat colour.
    fn contrast_links(&self) -> Vec<[i16; 4]> {
        let mut means = vec![0.0; self.count()];
        for contrasts in &self.contrasts {
            let finite = contrasts.iter().map(|&contrast| if contrast < f32::INFINITY { contrast } else { 0.0 });
            means.iter_mut().zip(finite).for_each(|(mean, contrast)| *mean += contrast / 4.0);
        }
        let overall = (means.iter().sum::<f32>() / self.count() as f32).max(1e-3);
        // Straight and diagonal links, so that an edge costs about the same with either connectivity.
        let shares = match self.connectivity {
            Connectivity::Four => [2.0, 0.0],
            Connectivity::Eight => [1.0, std::f32::consts::FRAC_1_SQRT_2],
        };
        let links = |(cell, local): (usize, f32)| {
            let scale = 0.5 / (overall + LOCAL_SHARE * (local - overall));
            let contrasts: [f32; 4] = std::array::from_fn(|direction| self.contrasts[direction][cell]);
            std::array::from_fn(|direction| {
                (shares[direction % 2] * SMOOTHNESS * NAT as f32 * decay(scale * contrasts[direction])) as i16
            })
        };
        self.blurred(means, &[1, 2, 3]).into_iter().enumerate().map(links).collect()
    }
}

/// Close to exp(−x), and far quicker.
fn decay(x: f32) -> f32 {
    // The floor keeps the powers clear of subnormal numbers, which are slow.
    (0..5).fold((1.0 - x / 32.0).max(0.5), |power, _| power * power)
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
