//! The colour models: five Gaussians a side, found by splitting the widest group of cells along its
//! principal axis, so that nothing is random. The processor sorts and sums the cells, and the few
//! numbers that come of it are worked on here.

use bytemuck::{Pod, Zeroable};

use super::Solver;
use super::cells::FEATURE_SCALE;
use crate::error::Result;

const COMPONENTS: usize = 5;
/// The group that the background's cells start in. The object's start in the next.
const UNSORTED: u8 = 2 * COMPONENTS as u8;
const LEFT_OUT: u8 = u8::MAX;
/// The cost of every colour under a component with no cells.
const UNLIKELY: f32 = 1e6;

/// A count, the four features' sums, and the sums of their products for `column <= row`.
pub type Moments = [i64; 15];

/// Moves the cells of group `from` whose features, projected on `axis`, exceed `threshold`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Split {
    pub from: i32,
    pub to: i32,
    pub axis: [i32; 4],
    pub threshold: i32,
}

/// A colour's cost is `offset` and the squared length of `whitening · (features − mean)`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Gaussian {
    pub mean: [f32; 4],
    /// A lower triangle, row by row.
    pub whitening: [f32; 10],
    pub offset: f32,
}

/// The background's components, then the object's.
pub type Models = [[Gaussian; COMPONENTS]; 2];

/// Models of the first `floors.len()` features, each variance raised by its floor in squared levels.
/// `sides` says whether each cell is the object's, or is not to be learnt from.
pub fn learn(solver: &mut impl Solver, sides: impl Iterator<Item = Option<bool>>, floors: &[f64]) -> Result<Models> {
    solver.set_groups(sides.map(|side| side.map_or(LEFT_OUT, |object| UNSORTED + u8::from(object))).collect())?;
    let group = |side: usize, component: usize| (side * COMPONENTS + component) as i32;
    let all = |side: usize| Split {
        from: i32::from(UNSORTED) + side as i32,
        to: group(side, 0),
        axis: [0; 4],
        threshold: -1,
    };
    let mut groups = [[[0; 15]; COMPONENTS]; 2];
    [groups[0][0], groups[1][0]] = solver.split([all(0), all(1)])?;
    for new in 1..COMPONENTS {
        let splits = [0, 1].map(|side| {
            let (widest, axis, threshold) = widest_of(&groups[side][..new]);
            Split { from: group(side, widest), to: group(side, new), axis, threshold }
        });
        for (side, moved) in solver.split(splits)?.into_iter().enumerate() {
            let parent = &mut groups[side][splits[side].from as usize % COMPONENTS];
            *parent = std::array::from_fn(|index| parent[index] - moved[index]);
            groups[side][new] = moved;
        }
    }
    Ok(groups.map(|side| {
        let total = side.iter().map(|moments| moments[0]).sum();
        side.map(|moments| gaussian(&moments, total, floors))
    }))
}

fn triangle(row: usize, column: usize) -> usize {
    row * (row + 1) / 2 + column
}

fn mean_and_covariance(moments: &Moments) -> ([f64; 4], [[f64; 4]; 4]) {
    let average = |index: usize| moments[index] as f64 / moments[0].max(1) as f64;
    let mean = std::array::from_fn(|axis| average(1 + axis));
    let covariance = |a: usize, b: usize| average(5 + triangle(a.max(b), a.min(b))) - mean[a] * mean[b];
    (mean, std::array::from_fn(|row| std::array::from_fn(|column| covariance(row, column))))
}

fn dot(first: [f64; 4], second: [f64; 4]) -> f64 {
    first.iter().zip(second).map(|(first, second)| first * second).sum()
}

/// The group with the most variance along one axis, that axis, and its mean along it.
fn widest_of(groups: &[Moments]) -> (usize, [i32; 4], i32) {
    let (mut widest, mut most) = ((0, [0; 4], 0), 0.0);
    for (index, moments) in groups.iter().enumerate() {
        let (mean, covariance) = mean_and_covariance(moments);
        let (variance, axis) = principal_axis(covariance);
        if variance > most {
            let axis = axis.map(|share| (share * 4096.0).round());
            (widest, most) = ((index, axis.map(|share| share as i32), dot(axis, mean).floor() as i32), variance);
        }
    }
    widest
}

/// The greatest eigenvalue and its vector, by power iteration from the widest feature.
fn principal_axis(covariance: [[f64; 4]; 4]) -> (f64, [f64; 4]) {
    let start = (0..4).max_by(|&a, &b| covariance[a][a].total_cmp(&covariance[b][b])).unwrap_or(0);
    (0..24).fold((0.0, covariance[start]), |(_, axis), _| {
        let stretched = covariance.map(|row| dot(row, axis));
        let length = dot(stretched, stretched).sqrt();
        (length, stretched.map(|share| share / length.max(1e-9)))
    })
}

fn gaussian(moments: &Moments, total: i64, floors: &[f64]) -> Gaussian {
    if moments[0] == 0 {
        return Gaussian { offset: UNLIKELY, ..Gaussian::zeroed() };
    }
    let (mean, covariance) = mean_and_covariance(moments);
    let mut offset = libm::log(total as f64 / moments[0] as f64);
    // The covariance's Cholesky factor and its inverse, a row of each at a time.
    let (mut factor, mut inverse) = ([[0.0; 4]; 4], [[0.0; 4]; 4]);
    let mut whitening = [0.0; 10];
    for (row, floor) in floors.iter().enumerate() {
        for column in 0..row {
            factor[row][column] = (covariance[row][column] - dot(factor[row], factor[column])) / factor[column][column];
        }
        let variance = covariance[row][row] + floor * f64::from(FEATURE_SCALE.pow(2));
        factor[row][row] = (variance - dot(factor[row], factor[row])).sqrt();
        offset += libm::log(factor[row][row] / f64::from(FEATURE_SCALE));
        for column in 0..=row {
            let known = dot(factor[row], inverse.map(|above| above[column]));
            inverse[row][column] = (f64::from(row == column) - known) / factor[row][row];
            whitening[triangle(row, column)] = (inverse[row][column] * std::f64::consts::FRAC_1_SQRT_2) as f32;
        }
    }
    Gaussian { mean: mean.map(|mean| mean as f32), whitening, offset: offset as f32 }
}
