//! Finding the object by colour where no rectangle says where it is: it is what lies behind the highest barriers,
//! as seen from the surroundings, or what keep strokes lie on.

use super::cells::{Cells, FEATURE_SCALE, NAT, colour_features};
use super::{rectangle, strokes};
use crate::imgproc::barrier::barrier_distances;
use crate::imgproc::components::{Component, bounds_of, connected_components};
use crate::ops::cutout::marks::{KEEP, OUTSIDE};
use crate::raster::Raster;

/// In natural units: the unary term of a cell in plain sight of the surroundings, and with the other sign of one
/// behind twice the salient barrier.
const IN_PLAIN_SIGHT: f32 = -3.0;
/// Grain alone makes barriers up to this high, summed over the three features.
const GRAIN_HEIGHT: f32 = 25.0 * FEATURE_SCALE as f32;
/// A salient patch belongs to the subject if it has this share of the greatest one's weight.
const LEAST_WEIGHT_SHARE: f32 = 0.5;
/// Cells stand out when their mean barrier is this many times the other cells', and hardly do under the second.
const CLEAR_CONTRAST: f32 = 2.5;
const FAINT_CONTRAST: f32 = 1.5;
/// Only what stands out by this much overrules a rectangle.
const LONE_CONTRAST: f32 = 3.0;
/// An object is small when so many of its box would not fill the rectangle.
const SMALL_PARTS: usize = 4;
/// A cut holds the seeds when it leaves out less than one in so many.
const LEFT_OUT_PARTS: usize = 20;

/// How far each pixel of a small RGB picture stands out from its border, from 0 to 1.
pub fn saliency(picture: &Raster) -> Vec<f32> {
    let [width, height] = picture.shape().size();
    let features: Vec<_> = picture
        .bytes()
        .as_chunks()
        .0
        .iter()
        .map(|&[red, green, blue]| colour_features([red, green, blue, 0]))
        .collect();
    let is_border = |cell: usize| [0, width - 1].contains(&(cell % width)) || [0, height - 1].contains(&(cell / width));
    let barriers = barrier_distances(&features, width, &(0..features.len()).map(is_border).collect::<Vec<_>>());
    let mean = mean(barriers.iter().copied()).max(1.0);
    barriers.iter().map(|barrier| (barrier.min(2.0 * mean) / mean - 0.6).clamp(0.0, 1.0)).collect()
}

pub struct Barriers<'a> {
    cells: &'a Cells,
    surroundings: Vec<bool>,
    heights: Vec<f32>,
}

impl<'a> Barriers<'a> {
    pub fn new(cells: &'a Cells) -> Self {
        let surroundings = rectangle::surroundings(cells);
        Self { cells, heights: barrier_distances(&cells.features, cells.width, &surroundings), surroundings }
    }

    /// The cells from which the subject's colours are first learnt. `marks` are those that count.
    pub fn seeds(&self, marks: &[u8]) -> Vec<bool> {
        let salient = self.salient_height();
        let patches =
            connected_components(self.heights.iter().map(|&height| height > salient).collect(), self.cells.width);
        let weight = |patch: &Component| patch.cells().map(|cell| self.heights[cell] - salient).sum::<f32>();
        let heaviest = patches.iter().map(weight).fold(0.0, f32::max);
        let has_keep = marks.iter().any(|mark| mark & KEEP != 0);
        let is_wanted = |patch: &&Component| match has_keep {
            true => patch.cells().any(|cell| marks[cell] & KEEP != 0),
            false => weight(patch) >= LEAST_WEIGHT_SHARE * heaviest,
        };
        let mut seeds =
            if has_keep { strokes::nearer_to_keep(self.cells, &self.surroundings) } else { vec![false; marks.len()] };
        patches.iter().filter(is_wanted).flat_map(Component::cells).for_each(|cell| seeds[cell] = true);
        seeds
    }

    /// Each cell's unary term towards the object.
    pub fn prior(&self, seeds: &[bool]) -> Vec<i32> {
        let salient = self.salient_height();
        let unary = |(&height, &is_seed): (&f32, &bool)| {
            let share = (height / salient).clamp(if is_seed { 1.5 } else { 0.0 }, 2.0);
            (IN_PLAIN_SIGHT * (1.0 - share) * NAT as f32) as i32
        };
        self.heights.iter().zip(seeds).map(unary).collect()
    }

    /// Whether something small stands out in the rectangle, and the `cut` is empty, or is that thing with a stretch of
    /// background around it. A cut that leaves part of it out has found another object.
    pub fn has_missed(&self, cut: &[bool], seeds: &[bool]) -> bool {
        let members = (0..seeds.len()).filter(|&cell| seeds[cell]);
        let Some([left, top, right, bottom]) = bounds_of(members, self.cells.width) else { return false };
        let inside = self.cells.marks.iter().filter(|&mark| mark & OUTSIDE == 0).count();
        let is_small = SMALL_PARTS * (right - left) * (bottom - top) < inside;
        // A rectangle with much of the picture around it was drawn with care, perhaps around something faint.
        let is_careless = 3 * inside > 2 * cut.len();
        let left_out = (0..cut.len()).filter(|&cell| seeds[cell] && !cut[cell]).count();
        let holds_seeds = LEFT_OUT_PARTS * left_out < seeds.iter().filter(|&&is_seed| is_seed).count();
        let is_lost = !cut.contains(&true) || (holds_seeds && !self.is_clear(cut));
        is_small && is_careless && self.contrast(seeds) > LONE_CONTRAST && is_lost
    }

    pub fn is_faint(&self, object: &[bool]) -> bool {
        self.contrast(object) < FAINT_CONTRAST
    }

    pub fn is_clear(&self, object: &[bool]) -> bool {
        self.contrast(object) > CLEAR_CONTRAST
    }

    /// The object's mean barrier, over that of the other cells within the surroundings.
    fn contrast(&self, object: &[bool]) -> f32 {
        let of_side = |side: bool| {
            mean(
                (0..object.len())
                    .filter(|&cell| object[cell] == side && !self.surroundings[cell])
                    .map(|cell| self.heights[cell]),
            )
        };
        of_side(true) / of_side(false).max(1.0)
    }

    /// Midway between the means of the barriers below it and above it, as Ridler and Calvard's threshold is.
    fn salient_height(&self) -> f32 {
        let highest = self.heights.iter().copied().fold(0.0, f32::max);
        (0..8)
            .fold(highest / 2.0, |threshold, _| {
                let of_side =
                    |side: bool| mean(self.heights.iter().copied().filter(|&height| (height > threshold) == side));
                (of_side(false) + of_side(true)) / 2.0
            })
            .max(GRAIN_HEIGHT)
    }
}

/// The pieces of `object` that hold a seed. Other things of the same colours are not the subject.
pub fn seeded_pieces(object: Vec<bool>, seeds: &[bool], width: usize) -> Vec<bool> {
    let mut kept = vec![false; object.len()];
    for piece in connected_components(object, width).iter().filter(|piece| piece.cells().any(|cell| seeds[cell])) {
        piece.cells().for_each(|cell| kept[cell] = true);
    }
    kept
}

fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let (sum, count) = values.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    sum / count.max(1) as f32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::cutout::Connectivity;
    use crate::ops::cutout::frame::Frame;
    use crate::raster::{Area, Channels};

    const SIDE: usize = 100;

    fn square(start: usize, end: usize) -> Vec<bool> {
        (0..SIDE * SIDE).map(|cell| [cell % SIDE, cell / SIDE].iter().all(|at| (start..end).contains(at))).collect()
    }

    /// Of a bright spot from 20 to 30, on a faint object from 15 to 60, on grain.
    fn has_missed(cut: &[bool]) -> bool {
        let (spot, faint) = (square(20, 30), square(15, 60));
        let grain = |cell: usize| (cell * cell % 251 % 12) as u8;
        let level = |cell: usize| grain(cell) + if spot[cell] { 150 } else { 40 + 20 * u8::from(faint[cell]) };
        let pixels: Vec<u8> = (0..SIDE * SIDE).flat_map(|cell| [level(cell), level(cell), level(cell), 0]).collect();
        let pixels = Raster::from_samples(SIDE, SIDE, Channels::Rgba, &pixels);
        let frame = Frame::around(Area::whole(pixels.shape()), pixels.shape());
        Barriers::new(&Cells::new(&pixels, frame, Connectivity::Eight)).has_missed(cut, &spot)
    }

    #[test]
    fn a_small_thing_overrules_an_empty_cut_or_the_background_around_it() {
        let around: Vec<bool> = square(62, 98).iter().zip(square(20, 30)).map(|(far, spot)| far | spot).collect();
        assert!(has_missed(&square(0, 0)) && has_missed(&around));
    }

    #[test]
    fn it_leaves_another_object_alone_and_one_that_it_is_part_of() {
        assert!(!has_missed(&square(62, 98)) && !has_missed(&square(15, 60)));
    }
}
