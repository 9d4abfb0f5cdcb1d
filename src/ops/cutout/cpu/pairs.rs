//! For each pixel of the band, the sure object colour and background colour that it is best
//! explained as a mix of: first among those that its rays find, then among its neighbours' choices.

use super::band::Band;
use super::planes::{Grid, Pixel};
use crate::ops::cutout::coarse::DIRECTIONS;

/// The background's colour, then the object's. A colour's fourth byte says how far away it lies.
pub type Pair = [Pixel; 2];

const MISSING: Pixel = [0, 0, 0, 255];
const FARTHEST: i32 = 254;
/// A colour one pixel farther away must fit better by this many levels.
const DISTANCE_COST: f32 = 0.2;

/// How a pixel lies against the line between a pair's colours.
pub struct Mix {
    pub alpha: f32,
    /// The squared distance from the line, and the line's squared length.
    pub misfit: f32,
    pub span: f32,
}

#[inline(always)]
pub fn is_whole(pair: Pair) -> bool {
    pair[0][3] != MISSING[3] && pair[1][3] != MISSING[3]
}

#[inline(always)]
pub fn mix_of(pixel: Pixel, [background, object]: Pair) -> Mix {
    let (mut along, mut span, mut reach) = (0, 0, 0);
    for channel in 0..3 {
        let line = i32::from(object[channel]) - i32::from(background[channel]);
        let offset = i32::from(pixel[channel]) - i32::from(background[channel]);
        (along, span, reach) = (along + line * offset, span + line * line, reach + offset * offset);
    }
    let alpha = along.max(0).min(span) as f32 / span.max(1) as f32;
    let misfit = reach as f32 - alpha * ((2 * along) as f32 - alpha * span as f32);
    Mix { alpha, misfit: if misfit > 0.0 { misfit } else { 0.0 }, span: span as f32 }
}

#[inline(always)]
fn cost(pixel: Pixel, pair: Pair) -> f32 {
    let distance = (i32::from(pair[0][3]) + i32::from(pair[1][3])) as f32;
    let mix = mix_of(pixel, pair);
    let cost = mix.misfit.sqrt() + DISTANCE_COST * distance;
    if is_whole(pair) { cost } else { 1e6 + distance }
}

#[inline(always)]
fn farther([red, green, blue, distance]: Pixel, by: i32) -> Pixel {
    [red, green, blue, distance.max((i32::from(distance) + by).min(FARTHEST) as u8)]
}

struct Best {
    pixel: Pixel,
    pair: Pair,
    cost: f32,
}

impl Best {
    #[inline(always)]
    fn new(pixel: Pixel, pair: Pair) -> Self {
        Self { pixel, pair, cost: cost(pixel, pair) }
    }

    #[inline(always)]
    fn consider(&mut self, pair: Pair) {
        let cost = cost(self.pixel, pair);
        if cost < self.cost {
            (self.pair, self.cost) = (pair, cost);
        }
    }
}

/// Eight rays stop at the first sure pixel. Neighbours turn theirs differently, to find others.
#[inline(always)]
pub fn gathered(layer: Grid<Pixel>, band: &Band, [x, y]: [i32; 2], reach: i32) -> Pair {
    let turn = (x + 3 * y) % 8;
    let (mut found, mut counts) = ([[MISSING; 8]; 2], [0; 2]);
    for ray in 0..8 {
        let heading = [0, 1].map(|axis| DIRECTIONS[ray][axis] * (8 - turn) + DIRECTIONS[(ray + 1) % 8][axis] * turn);
        let mut distance = 2;
        while distance <= reach {
            let (x, y) = (x + ((heading[0] * distance + 4) >> 3), y + ((heading[1] * distance + 4) >> 3));
            let Some([red, green, blue, label]) = layer.get(x, y) else { break };
            if !band.holds(x, y) {
                let side = usize::from(label != 0);
                found[side][counts[side]] = farther([red, green, blue, 0], distance);
                counts[side] += 1;
                break;
            }
            distance += 2 + distance / 4;
        }
    }
    let mut best = Best::new(layer.at(x, y), [MISSING; 2]);
    for &background in &found[0][..counts[0].max(1)] {
        for &object in &found[1][..counts[1].max(1)] {
            best.consider([background, object]);
        }
    }
    best.pair
}

/// Tries each colour of the neighbours `jump` away.
#[inline(always)]
pub fn shared(layer: Grid<Pixel>, band: &Band, pairs: &[Pair], slot: usize, jump: i32) -> Pair {
    let [x, y] = band.places[slot];
    let mut best = Best::new(layer.at(x, y), pairs[slot]);
    for [across, down] in DIRECTIONS {
        let (x, y) = (x + across * jump, y + down * jump);
        let Some(other) = layer.get(x, y).and_then(|_| band.slot(x, y)) else { continue };
        let [background, object] = pairs[other];
        best.consider([farther(background, jump), best.pair[1]]);
        best.consider([best.pair[0], farther(object, jump)]);
    }
    best.pair
}
