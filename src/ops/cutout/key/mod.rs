//! The key that finds hair, fur and leaves before a smooth backdrop.
//!
//! The backdrop's colours are filled in behind the object, and the object's out over the backdrop. Fisher's
//! discriminant between the two then says how much of a pixel is object. Where that keeps changing along the outline,
//! there is hair, and the key says which pixels are sure and which are to be solved. Next to such hair, where the
//! backdrop is too busy for a key, none is sure.

mod discriminant;
mod field;
mod pull;
mod raggedness;

use bytemuck::{Pod, Zeroable};

use self::discriminant::{Discriminant, dot, moments};
pub use self::field::between;
use self::field::{Field, mixed};
pub use self::pull::{PULL_VALUES, Pull, pulls};
use super::coarse::REMOVED;
use crate::imgproc::components::bounds_of;
use crate::raster::{Channels, Raster};

/// The side of a block, in cells.
pub const BLOCK: usize = 3;
/// How far hair reaches to either side of the outline, as a share of the object's size.
const REACH_SHARE: f32 = 0.11;
/// Before a busy backdrop, only this share of that reach is solved outside the outline, where strands are few.
const BUSY_OUTER_SHARE: f32 = 0.25;
/// How often the two sides' colours are learnt.
const ROUNDS: usize = 4;
/// How many samples make a mean.
const ENOUGH_SAMPLES: f32 = 24.0;
/// Within so many deviations a colour is the backdrop's.
const CLEAR_DEVIATIONS: f32 = 3.0;
/// The key holds where the backdrop deviates by less than the first share of the way to the object, and the two
/// together by less than the second.
const MOST_DEVIATIONS: [f32; 2] = [0.12, 0.6];
/// While the colours are still being learnt, strands count among the backdrop's, so it may deviate by this much.
const MOST_EARLY_DEVIATION: f32 = 0.25;
/// A sample that lies so many deviations towards the object is not learnt as backdrop.
const OUTLIER_DEVIATIONS: f32 = 1.8;
/// The key holds only where this share of the samples around are backdrop, which keeps it out of a face.
const LEAST_BACKDROP_SEEN: f32 = 0.015;
/// In cells: how far to either side of the outline changes are counted.
const RING: u8 = 3;
/// The share from which a pixel is surely object: at the outline, and a whole reach within it.
const OPAQUE_SHARES: [f32; 2] = [0.8, 0.4];

/// The key at one place. `Key` in `kernels/ops/cutout/trimap.cuh`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Key {
    backdrop: [f32; 3],
    /// Scaled so that the object's mean colour lies 1 along it.
    direction: [f32; 3],
    /// The squared distance within which a colour is the backdrop's.
    tolerance: f32,
    /// The shares under which a pixel is surely backdrop, and over which it is surely object.
    pub clear: f32,
    pub opaque: f32,
    /// The key holds where this is over a half.
    pub weight: f32,
    /// Where this is over a half instead, there is hair before a busy backdrop, and every pixel is solved.
    pub busy: f32,
}

pub const KEY_VALUES: usize = size_of::<Key>() / size_of::<f32>();

impl Key {
    /// Whether it matters here, or part of the way to a neighbour.
    #[inline(always)]
    pub fn has_say(&self) -> bool {
        self.weight + self.busy > 0.0
    }

    #[inline(always)]
    pub fn towards(self, other: Self, share: f32) -> Self {
        bytemuck::cast(mixed::<KEY_VALUES>(bytemuck::cast(self), bytemuck::cast(other), share))
    }

    /// How much of a pixel is object, and whether it is near the backdrop's colour in every direction.
    #[inline(always)]
    pub fn measure(&self, pixel: [u8; 4]) -> (f32, bool) {
        let offset = [0, 1, 2].map(|channel| f32::from(pixel[channel]) - self.backdrop[channel]);
        (dot(offset, self.direction), dot(offset, offset) < self.tolerance)
    }

    /// From the means of `moments` over each side.
    fn between(backdrop: [f32; 10], object: [f32; 10]) -> Self {
        let Discriminant { backdrop, variance, direction, deviations: [own, other], is_defined } =
            Discriminant::between(backdrop, object);
        Self {
            backdrop,
            direction,
            tolerance: CLEAR_DEVIATIONS * variance,
            clear: CLEAR_DEVIATIONS * own,
            opaque: (1.0 - other).max(0.6),
            weight: f32::from(is_defined && own < MOST_DEVIATIONS[0] && own + other < MOST_DEVIATIONS[1]),
            busy: f32::from(own >= MOST_DEVIATIONS[0]),
        }
    }
}

/// A pixel from each cell, and where the cut puts it.
struct Samples<'a> {
    pixels: &'a [[u8; 4]],
    labels: &'a [u8],
    size: [usize; 2],
    /// Each cell's distance to the other side, and how far hair reaches, in cells.
    distances: Vec<u8>,
    reach: u8,
}

pub struct Hair {
    /// A `Key` for each block, as a plane of floats.
    pub keys: Raster,
    /// How surely each block is within the hair's reach, whether or not the key holds there.
    nearness: Field<1>,
}

/// `None` if there is no hair.
pub fn find(samples: &Raster, labels: &[u8]) -> Option<Hair> {
    let size = samples.shape().size();
    let [left, top, right, bottom] = bounds_of((0..labels.len()).filter(|&cell| labels[cell] == 255), size[0])?;
    let reach = ((REACH_SHARE * (((right - left) * (bottom - top)) as f32).sqrt()) as u8).max(RING);
    let samples =
        Samples { pixels: samples.bytes().as_chunks().0, labels, size, distances: distances(labels, size[0]), reach };
    let mut keys = Vec::new();
    let mut sides = Vec::new();
    for _ in 0..ROUNDS {
        sides = (0..labels.len()).map(|cell| samples.side(cell, &keys)).collect();
        keys = samples.learn(&sides)?;
    }
    let seen = Field::pooled(size, BLOCK, |cell| Some([1.0, f32::from(sides[cell] == Some(false))])).blurred(2);
    let hair = raggedness::near_hair(&samples, &keys)?;
    let depths = Field::pooled(size, BLOCK, |cell| {
        let share = f32::from(samples.distances[cell]) / f32::from(reach);
        Some([1.0, share, share * f32::from(samples.is_object(cell)), f32::from(labels[cell] == REMOVED)])
    });
    // A ragged stretch or two may be a pattern or a hand, and with no key to go by, solving them would make holes.
    let is_mostly_hair = samples.outline().map(|cell| hair.values[samples.block_of(cell)][0] - 0.5).sum::<f32>() > 0.0;
    for (key, [count, backdrop]) in keys.iter_mut().zip(seen.values) {
        key.weight *= f32::from(backdrop > LEAST_BACKDROP_SEEN * count);
    }
    for ((key, &[hair]), [count, distance, depth, removed]) in keys.iter_mut().zip(&hair.values).zip(depths.values) {
        let hair = hair * f32::from(distance < count && removed == 0.0);
        key.weight *= hair;
        key.busy *= hair * f32::from(is_mostly_hair && distance - depth < BUSY_OUTER_SHARE * count);
        key.opaque = mixed([OPAQUE_SHARES[0]], [OPAQUE_SHARES[1]], (depth / count).min(1.0))[0];
    }
    let keys =
        Raster::from_samples::<f32>(KEY_VALUES * hair.width, hair.height, Channels::Grey, bytemuck::cast_slice(&keys));
    Some(Hair { keys, nearness: hair })
}

impl Samples<'_> {
    fn is_object(&self, cell: usize) -> bool {
        self.labels[cell] == 255
    }

    /// The object's outermost cells.
    fn outline(&self) -> impl Iterator<Item = usize> {
        (0..self.labels.len()).filter(|&cell| self.is_object(cell) && self.distances[cell] == 1)
    }

    fn block_of(&self, cell: usize) -> usize {
        cell / self.size[0] / BLOCK * self.size[0].div_ceil(BLOCK) + cell % self.size[0] / BLOCK
    }

    /// Whether a cell is learnt from as object or as backdrop. The `earlier` keys, if there are any, find the backdrop
    /// between the strands, and the strands over the backdrop.
    fn side(&self, cell: usize, earlier: &[Key]) -> Option<bool> {
        let (is_object, distance) = (self.is_object(cell), self.distances[cell]);
        let key = earlier.get(self.block_of(cell)).filter(|key| key.clear < CLEAR_DEVIATIONS * MOST_EARLY_DEVIATION);
        let Some(key) = key.filter(|_| !is_object || distance < self.reach) else {
            return (distance > if is_object { 1 } else { self.reach - self.reach / 4 }).then_some(is_object);
        };
        let (share, is_like_backdrop) = key.measure(self.pixels[cell]);
        if share < key.clear * (OUTLIER_DEVIATIONS / CLEAR_DEVIATIONS) && (is_like_backdrop || !is_object) {
            return Some(false);
        }
        (is_object && distance > 1 && share > 0.5).then_some(true)
    }

    /// `None` unless both sides have samples.
    fn learn(&self, sides: &[Option<bool>]) -> Option<Vec<Key>> {
        let means = |side: bool| {
            let sums =
                Field::pooled(self.size, BLOCK, |cell| (sides[cell] == Some(side)).then(|| moments(self.pixels[cell])));
            sums.filled(ENOUGH_SAMPLES).values
        };
        let (backdrop, object) = rayon::join(|| means(false), || means(true));
        let has_both = sides.contains(&Some(false)) && sides.contains(&Some(true));
        has_both.then(|| {
            backdrop.into_iter().zip(object).map(|(backdrop, object)| Key::between(backdrop, object)).collect()
        })
    }
}

/// Each cell's Chebyshev distance to the nearest one on the other side, where 255 labels one side.
fn distances(labels: &[u8], width: usize) -> Vec<u8> {
    let mut cells: Vec<_> = labels.iter().map(|&label| (label == 255, u8::MAX - 1)).collect();
    // The second sweep is the first one on the grid turned round.
    for _ in 0..2 {
        for cell in 0..cells.len() {
            let (has_left, has_right, has_above) = (cell % width > 0, cell % width + 1 < width, cell >= width);
            let passed = [
                (has_left, 1),
                (has_above && has_left, width + 1),
                (has_above, width),
                (has_above && has_right, width - 1),
            ];
            for (_, back) in passed.into_iter().filter(|(exists, _)| *exists) {
                let (side, distance) = cells[cell - back];
                cells[cell].1 = cells[cell].1.min(if side == cells[cell].0 { distance + 1 } else { 1 });
            }
        }
        cells.reverse();
    }
    cells.into_iter().map(|(_, distance)| distance).collect()
}

/// Whether a member lies within `reach` of each place on a grid.
fn near(members: impl Iterator<Item = bool>, width: usize, reach: u8) -> Vec<bool> {
    let labels: Vec<u8> = members.map(|is_member| 255 * u8::from(is_member)).collect();
    labels.iter().zip(distances(&labels, width)).map(|(&label, distance)| label != 0 || distance <= reach).collect()
}
