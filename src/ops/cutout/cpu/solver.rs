//! The colour models and the minimum cut of the coarse grid.

use rayon::prelude::*;

use super::flow::Graph;
use super::planes::Pixel;
use crate::cancel::Cancel;
use crate::cpu::{Level, simd};
use crate::error::Result;
use crate::ops::cutout::coarse::{
    Cells, Features, Gaussian, Models, Moments, NAT, STRONGEST_EVIDENCE, Solver, Split, colour_features,
};

/// Cells to a task. Sums of so many products of features fit 32 bits.
const CHUNK: usize = 256;
/// Costs further apart than the range do not blend, and equal ones blend to ln 2 less.
const BLEND_RANGE: f32 = 3.25;
const BLEND_DEPTH: f32 = 0.0656;

pub struct CpuSolver {
    simd: Level,
    cancel: Cancel,
    width: usize,
    /// A run of cells for each feature, so that loops over cells vectorise. The last is padded.
    chunks: Vec<[[i16; CHUNK]; 4]>,
    groups: Vec<u8>,
    graph: Graph,
    unaries: Vec<i32>,
}

impl CpuSolver {
    pub fn new(cells: &Cells, simd: Level, cancel: Cancel) -> Self {
        let mut graph = Graph::new(cells.width, cells.height);
        for (y, row) in cells.links.chunks(cells.width).enumerate() {
            for (x, links) in row.iter().enumerate() {
                (0..4).for_each(|direction| graph.link(graph.node(x, y), direction, links[direction]));
            }
        }
        let chunks = by_feature(&cells.features);
        Self { simd, cancel, width: cells.width, chunks, groups: Vec::new(), graph, unaries: vec![0; cells.count()] }
    }
}

fn by_feature(features: &[Features]) -> Vec<[[i16; CHUNK]; 4]> {
    let mut chunks = vec![[[0; CHUNK]; 4]; features.len().div_ceil(CHUNK)];
    for (cell, features) in features.iter().enumerate() {
        (0..4).for_each(|axis| chunks[cell / CHUNK][axis][cell % CHUNK] = features[axis]);
    }
    chunks
}

impl Solver for CpuSolver {
    fn set_features(&mut self, features: &[Features]) -> Result<()> {
        self.chunks = by_feature(features);
        Ok(())
    }

    fn set_groups(&mut self, groups: Vec<u8>) -> Result<()> {
        self.groups = groups;
        self.groups.resize(self.chunks.len() * CHUNK, u8::MAX);
        Ok(())
    }

    fn split(&mut self, splits: [Split; 2]) -> Result<[Moments; 2]> {
        let mut moved = [[0; 15]; 2];
        simd!(self.simd, _ => {
            for (chunk, groups) in self.chunks.iter().zip(self.groups.as_chunks_mut().0) {
                split_chunk(chunk, groups, &splits[0], &mut moved[0]);
                split_chunk(chunk, groups, &splits[1], &mut moved[1]);
            }
        });
        Ok(moved)
    }

    fn evidence(&mut self, models: &Models) -> Result<Vec<i32>> {
        let of_chunk = |chunk| simd!(self.simd, _ => chunk_evidence(chunk, models));
        let mut evidence = self.chunks.par_iter().with_min_len(32).map(of_chunk).collect::<Vec<_>>().into_flattened();
        evidence.truncate(self.unaries.len());
        Ok(evidence)
    }

    fn cut(&mut self, unaries: &[i32]) -> Result<Vec<bool>> {
        for (y, (old, new)) in self.unaries.chunks(self.width).zip(unaries.chunks(self.width)).enumerate() {
            (0..self.width).for_each(|x| self.graph.add_unary(self.graph.node(x, y), new[x] - old[x]));
        }
        self.unaries.copy_from_slice(unaries);
        self.graph.drain_lines();
        self.graph.solve(&self.cancel)?;
        let mut object = Vec::with_capacity(unaries.len());
        for y in 0..unaries.len() / self.width {
            object.extend((0..self.width).map(|x| self.graph.is_with_source(self.graph.node(x, y))));
        }
        Ok(object)
    }
}

#[inline(always)]
fn split_chunk(features: &[[i16; CHUNK]; 4], groups: &mut [u8; CHUNK], split: &Split, moments: &mut Moments) {
    if !groups.contains(&(split.from as u8)) {
        return;
    }
    let mut moves = [0i16; CHUNK];
    for cell in 0..CHUNK {
        let share = |axis: usize| split.axis[axis] * i32::from(features[axis][cell]);
        let along = share(0) + share(1) + share(2) + share(3);
        moves[cell] = i16::from((groups[cell] == split.from as u8) & (along > split.threshold));
        groups[cell] = if moves[cell] != 0 { split.to as u8 } else { groups[cell] };
    }
    moments[0] += sum_of_products(&moves, &moves);
    let mut product = 5;
    for row in 0..4 {
        let mut moved = features[row];
        moved.iter_mut().zip(&moves).for_each(|(feature, moves)| *feature *= moves);
        moments[1 + row] += sum_of_products(&moved, &moves);
        for column in &features[..=row] {
            moments[product] += sum_of_products(&moved, column);
            product += 1;
        }
    }
}

#[inline(always)]
fn sum_of_products(first: &[i16; CHUNK], second: &[i16; CHUNK]) -> i64 {
    let mut sum = 0;
    for cell in 0..CHUNK {
        sum += i32::from(first[cell]) * i32::from(second[cell]);
    }
    sum.into()
}

#[inline(always)]
fn chunk_evidence(features: &[[i16; CHUNK]; 4], models: &Models) -> [i32; CHUNK] {
    let mut costs = [[f32::MAX; CHUNK]; 2];
    for (costs, model) in costs.iter_mut().zip(models) {
        for gaussian in model {
            for (cell, least) in costs.iter_mut().enumerate() {
                let cost = cost(gaussian, [features[0][cell], features[1][cell], features[2][cell], features[3][cell]]);
                *least = either(*least, cost);
            }
        }
    }
    let mut evidence = [0; CHUNK];
    for cell in 0..CHUNK {
        evidence[cell] = evidence_from(costs[0][cell], costs[1][cell]);
    }
    evidence
}

/// The evidence of one pixel's colour, under models that have no texture.
pub fn colour_evidence(pixel: Pixel, models: &Models) -> i32 {
    let least =
        |side: usize| models[side].iter().map(|gaussian| cost(gaussian, colour_features(pixel))).fold(f32::MAX, either);
    evidence_from(least(0), least(1))
}

#[inline(always)]
fn cost(Gaussian { mean, whitening: w, offset }: &Gaussian, features: Features) -> f32 {
    let from_mean = |axis: usize| f32::from(features[axis]) - mean[axis];
    let (a, b, c, d) = (from_mean(0), from_mean(1), from_mean(2), from_mean(3));
    let white =
        [w[0] * a, w[1] * a + w[2] * b, w[3] * a + w[4] * b + w[5] * c, w[6] * a + w[7] * b + w[8] * c + w[9] * d];
    offset + white[0] * white[0] + white[1] * white[1] + white[2] * white[2] + white[3] * white[3]
}

/// The cost under either of two components: close to −ln(exp(−first) + exp(−second)). The lesser
/// alone would favour whichever side spends fewer components on a colour that both have.
#[inline(always)]
fn either(first: f32, second: f32) -> f32 {
    let closeness = BLEND_RANGE - (first - second).abs();
    let closeness = if closeness > 0.0 { closeness } else { 0.0 };
    (if first < second { first } else { second }) - BLEND_DEPTH * closeness * closeness
}

#[inline(always)]
fn evidence_from(background_cost: f32, object_cost: f32) -> i32 {
    let limit = STRONGEST_EVIDENCE as f32;
    // Adding 2^23 leaves the rounded integer in the low bits, and unlike a cast it vectorises.
    let shifted = ((background_cost - object_cost) * NAT as f32).clamp(-limit, limit) + (8_388_608.0 + limit);
    (shifted.to_bits() & 0xFFFF) as i32 - STRONGEST_EVIDENCE
}
