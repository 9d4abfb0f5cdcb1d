//! Carrying labels to a finer level. Near the rough edge each tile is cut again on its own, with a
//! margin so that neighbours agree, and judged by the colours found just either side of the edge.

use rayon::prelude::*;

use super::flow::Graph;
use super::planes::{Grid, Pixel, distance_squared};
use super::{Cpu, grey_like};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::ops::cutout::Connectivity;
use crate::ops::cutout::coarse::{DIRECTIONS, NAT};
use crate::ops::cutout::key::Pull;
use crate::ops::cutout::marks::certainty;
use crate::ops::cutout::pipeline::Pulls;
use crate::raster::Raster;

const WINDOW: usize = 32;
const MARGIN: usize = 4;
pub const TILE: usize = WINDOW - 2 * MARGIN;
/// The votes of a pixel that is surely object. One with none is surely background; the rest are open.
const ALL_VOTES: u8 = 16;
const UNARY_PER_VOTE: i32 = NAT / 8;
const COLOUR_UNARY: i32 = 4 * NAT;
/// Colours nearer than this, squared, are not told apart.
const NOISE: i32 = 48;
/// Stands for the distance to a side with no sure pixel near, as beside a thin part.
const UNSEEN: i32 = 1200;
/// A speck's own edge must not pass for the typical contrast, so its window counts as so many pixels.
const FEWEST_AVERAGED: usize = 64;
/// How far away, in each direction, sure colours are looked for.
const SAMPLE_DISTANCES: [i32; 2] = [3, 5];
/// Straight and diagonal links between like pixels, with four neighbours and with eight.
pub const LINKS: [[i32; 2]; 2] = [[8 * NAT, 0], [4 * NAT, 3 * NAT]];

impl Cpu {
    pub(super) fn refine(
        &self,
        pixels: &Raster,
        rough: &Raster,
        shift: u32,
        pulls: Option<Pulls<Raster>>,
        kind: Connectivity,
    ) -> Result<Raster> {
        let (pixels, rough, mut votes) = (Grid::<Pixel>::of(pixels), Grid::of(rough), grey_like(pixels));
        self.fill_rows(&mut votes, |y, row| vote_row(pixels.row(y), rough, shift, y, row))?;
        let mut labels = grey_like(&votes);
        let level = Level { pixels, votes: Grid::of(&votes), pulls: pulls.as_ref(), links: LINKS[kind as usize] };
        labels.bytes_mut().par_chunks_mut(TILE * pixels.width).enumerate().try_for_each_init(
            || Graph::new(WINDOW, WINDOW),
            |graph, (index, rows)| level.label_tiles(graph, index * TILE, rows, &self.cancel),
        )?;
        Ok(labels)
    }
}

/// Weighs the rough labels at a pixel and two pixels to each side by 1, 2, 1. Marks overrule them.
#[inline(always)]
fn vote_row(pixels: &[Pixel], rough: Grid<u8>, shift: u32, y: usize, votes: &mut [u8]) {
    let [above, level, below] = [y.saturating_sub(2), y, y + 2].map(|y| rough.row((y >> shift).min(rough.height - 1)));
    let mut columns = vec![0; (rough.width << shift) + 4];
    let sums = above.iter().zip(level).zip(below).map(|((up, own), down)| (up >> 7) + 2 * (own >> 7) + (down >> 7));
    match shift {
        0 => columns[2..].iter_mut().zip(sums).for_each(|(column, sum)| *column = sum),
        _ => columns[2..].as_chunks_mut().0.iter_mut().zip(sums).for_each(|(pair, sum)| *pair = [sum; 2]),
    }
    let (end, first, last) = (columns.len() - 2, columns[2], columns[columns.len() - 3]);
    columns[..2].fill(first);
    columns[end..].fill(last);
    for ((votes, pixel), near) in votes.iter_mut().zip(pixels).zip(columns.windows(5)) {
        *votes = certainty(pixel[3]).map_or(near[0] + 2 * near[2] + near[4], |object| ALL_VOTES * u8::from(object));
    }
}

#[inline(always)]
fn is_open(votes: u8) -> bool {
    !votes.is_multiple_of(ALL_VOTES)
}

/// Falls with the squared `contrast`, to a quarter at twice the `typical` one.
#[inline(always)]
fn link(strength: i32, contrast: i32, typical: i32) -> i32 {
    let share = (2 * typical) as f32 / (2 * typical + contrast) as f32;
    (strength as f32 * share * share) as i32
}

#[derive(Clone, Copy)]
struct Level<'a> {
    pixels: Grid<'a, Pixel>,
    votes: Grid<'a, u8>,
    pulls: Option<&'a Pulls<'a, Raster>>,
    links: [i32; 2],
}

impl Level<'_> {
    /// Labels the row of tiles that starts at `top`.
    fn label_tiles(self, graph: &mut Graph, top: usize, labels: &mut [u8], cancel: &Cancel) -> Result<()> {
        let width = self.votes.width;
        let mut has_open = vec![false; width];
        for (y, labels) in labels.chunks_mut(width).enumerate() {
            for ((label, has_open), &votes) in labels.iter_mut().zip(&mut has_open).zip(self.votes.row(top + y)) {
                *label = if votes == ALL_VOTES { 255 } else { 0 };
                *has_open |= is_open(votes);
            }
        }
        for left in (0..width).step_by(TILE).filter(|&left| has_open[left..width.min(left + TILE)].contains(&true)) {
            self.build_window(graph, [left, top].map(|start| start as i32 - MARGIN as i32));
            graph.solve(cancel)?;
            for (y, labels) in labels.chunks_mut(width).enumerate() {
                for (x, label) in labels[left..].iter_mut().take(TILE).enumerate() {
                    *label |= 255 * u8::from(graph.is_with_source(graph.node(x + MARGIN, y + MARGIN)));
                }
            }
        }
        cancel.check()
    }

    fn build_window(self, graph: &mut Graph, [left, top]: [i32; 2]) {
        let window = |start: i32, side: usize| start.max(0)..(start + WINDOW as i32).min(side as i32);
        let (columns, rows) = (window(left, self.votes.width), window(top, self.votes.height));
        let mut open = Vec::with_capacity(WINDOW * WINDOW);
        for y in rows.clone() {
            open.extend(columns.clone().filter(|&x| is_open(self.votes.at(x, y))).map(|x| (x, y)));
        }
        let contrast = open.iter().map(|&(x, y)| self.contrast_at(x, y)).sum::<i32>();
        let typical = contrast / (2 * open.len().max(FEWEST_AVERAGED) as i32) + 1;
        graph.clear();
        for &(x, y) in &open {
            let (node, own) = (graph.node((x - left) as usize, (y - top) as usize), self.pixels.at(x, y));
            let pull = self.pulls.map_or(0, |pulls| Pull::at(pulls.plane, x as usize, y as usize, pulls.scale).unary());
            let mut unary = self.unary_at(x, y) + pull;
            for (direction, [across, down]) in DIRECTIONS.into_iter().enumerate() {
                let (x, y) = (x + across, y + down);
                let Some(votes) = self.votes.get(x, y) else { continue };
                let link = || link(self.links[direction % 2], distance_squared(own, self.pixels.at(x, y)), typical);
                if !is_open(votes) {
                    unary += if votes == 0 { -link() } else { link() };
                } else if direction < 4 && columns.contains(&x) && rows.contains(&y) {
                    graph.link(node, direction, link() as i16);
                }
            }
            graph.add_unary(node, unary);
        }
    }

    /// The squared differences to the next pixel across and the next one down.
    #[inline(always)]
    fn contrast_at(self, x: i32, y: i32) -> i32 {
        let to = |x, y, own| self.pixels.get(x, y).map_or(0, |other| distance_squared(own, other));
        to(x + 1, y, self.pixels.at(x, y)) + to(x, y + 1, self.pixels.at(x, y))
    }

    /// Towards the side with the nearest sure colour, and a little towards the rough label.
    #[inline(always)]
    fn unary_at(self, x: i32, y: i32) -> i32 {
        let (own, mut nearest) = (self.pixels.at(x, y), [i32::MAX; 2]);
        for distance in SAMPLE_DISTANCES {
            for [across, down] in DIRECTIONS {
                let (x, y) = (x + across * distance, y + down * distance);
                if let Some(votes) = self.votes.get(x, y).filter(|&votes| !is_open(votes)) {
                    let side = &mut nearest[usize::from(votes != 0)];
                    *side = distance_squared(own, self.pixels.at(x, y)).min(*side);
                }
            }
        }
        let by_votes = (i32::from(self.votes.at(x, y)) - i32::from(ALL_VOTES / 2)) * UNARY_PER_VOTE;
        let [background, object] = nearest.map(|distance| if distance == i32::MAX { UNSEEN } else { distance });
        by_votes + COLOUR_UNARY * (background - object) / (background + object + NOISE)
    }
}
