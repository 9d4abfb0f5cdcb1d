//! Sets of a picture's pixels, and the seams between a kernel's blocks, drawn at any zoom.

use std::ops::Range;

use super::Viewport;
use crate::imgproc::components::connected_components;

/// Past this share of the screen's pixels, a grid's lines would hide the picture.
const DENSEST_GRID: f64 = 0.3;

/// The picture's pixels under each of the screen's along one axis, from one before the viewport to one after it.
fn spans(viewport: Viewport, size: [usize; 2], axis: usize) -> Vec<Range<usize>> {
    let (side, whole) = (size[axis], viewport.whole[axis]);
    let span = |screen: usize| match side > whole {
        true => screen * side / whole..(screen + 1) * side / whole,
        // The pixel under its middle, as in the picture itself.
        false => (2 * screen + 1) * side / (2 * whole)..(2 * screen + 1) * side / (2 * whole) + 1,
    };
    let on_picture = |at: usize| (viewport.offset[axis] + at).checked_sub(1).filter(|screen| *screen < whole);
    (0..viewport.size[axis] + 2).map(|at| on_picture(at).map_or(0..0, span)).collect()
}

/// Of the pixel with this index, in fractions of the picture.
fn middle(at: usize, [width, height]: [usize; 2]) -> [f32; 2] {
    [((at % width) as f32 + 0.5) / width as f32, ((at / width) as f32 + 0.5) / height as f32]
}

pub struct PixelSet {
    pub size: [usize; 2],
    pub count: usize,
    members: Vec<bool>,
}

impl PixelSet {
    /// `members` has the pixels row by row.
    pub fn new(size: [usize; 2], members: Vec<bool>) -> Self {
        Self { size, count: members.iter().filter(|is_member| **is_member).count(), members }
    }

    pub fn of(size @ [width, height]: [usize; 2], pixels: &[[usize; 2]]) -> Self {
        let mut members = vec![false; width * height];
        pixels.iter().filter(|[x, y]| *x < width && *y < height).for_each(|[x, y]| members[y * width + x] = true);
        Self::new(size, members)
    }

    /// Of `side` pixels along the longer side of a picture of this size. Places are in fractions of the picture.
    pub fn sampled(picture: [usize; 2], side: usize, is_member: impl Fn([f32; 2]) -> bool) -> Self {
        let size @ [width, height] = picture.map(|own| (own * side).div_ceil(picture[0].max(picture[1])));
        Self::new(size, (0..width * height).map(|at| is_member(middle(at, size))).collect())
    }

    pub fn holds(&self, place: [f32; 2]) -> bool {
        let pixel = [0, 1].map(|axis| ((place[axis] * self.size[axis] as f32) as usize).min(self.size[axis] - 1));
        place.iter().all(|part| (0.0..=1.0).contains(part)) && self.contains(pixel)
    }

    /// The part of it that is connected to this place.
    pub fn piece_at(&self, place: [f32; 2]) -> Self {
        let mut pieces = self.pieces(0);
        pieces.find(|piece| piece.holds(place)).unwrap_or_else(|| Self::of(self.size, &[]))
    }

    /// Its connected parts that have at least this many pixels.
    pub fn pieces(&self, least: usize) -> impl Iterator<Item = Self> {
        let width = self.size[0];
        let large =
            connected_components(self.members.clone(), width).into_iter().filter(move |piece| piece.size() >= least);
        large.map(move |piece| {
            Self::of(self.size, &piece.cells().map(|at| [at % width, at / width]).collect::<Vec<_>>())
        })
    }

    /// The place in it that is furthest from its outline and from the picture's.
    pub fn innermost(&self) -> Option<[f32; 2]> {
        // The side of the largest square of members that ends in each pixel.
        let (width, mut sides) = (self.size[0], vec![0; self.members.len()]);
        for at in (0..sides.len()).filter(|at| self.members[*at]) {
            let is_on_edge = at < width || at % width == 0;
            sides[at] =
                1 + if is_on_edge { 0 } else { sides[at - 1].min(sides[at - width]).min(sides[at - width - 1]) };
        }
        let (corner, side) =
            sides.into_iter().enumerate().max_by_key(|(_, side)| *side).filter(|(_, side)| *side > 0)?;
        Some(middle(corner - side / 2 * (width + 1), self.size))
    }

    pub fn contains(&self, [x, y]: [usize; 2]) -> bool {
        self.members[y * self.size[0] + x]
    }

    /// One colour for each of the viewport's pixels. The rim lies outside the set, so a lone pixel shows at any zoom.
    pub fn render(&self, viewport: Viewport, [fill, rim]: [[u8; 4]; 2]) -> Vec<[u8; 4]> {
        let [columns, rows] = [0, 1].map(|axis| spans(viewport, self.size, axis));
        let holds = |across: &Range<usize>, down: &Range<usize>| {
            down.clone().any(|y| self.members[y * self.size[0]..][across.clone()].contains(&true))
        };
        let covered: Vec<_> = rows.iter().flat_map(|down| columns.iter().map(|across| holds(across, down))).collect();
        let pitch = columns.len();
        let colour = |at: usize| match covered[at] {
            true => fill,
            false if [at - pitch, at, at + pitch].iter().any(|row| covered[row - 1..=row + 1].contains(&true)) => rim,
            false => [0; 4],
        };
        (1..rows.len() - 1).flat_map(|y| (1..pitch - 1).map(move |x| y * pitch + x)).map(colour).collect()
    }
}

/// Which block wrote each pixel. Its seams are the grid as it really fell, whatever the blocks' shape.
pub struct BlockMap {
    pub size: [usize; 2],
    pub blocks: Vec<u32>,
}

impl BlockMap {
    /// One colour for each of the viewport's pixels. It is all clear where the blocks are too small to tell apart.
    pub fn render(&self, viewport: Viewport, line: [u8; 4]) -> Vec<[u8; 4]> {
        let [columns, rows] = [0, 1].map(|axis| spans(viewport, self.size, axis));
        let block =
            |x: usize, y: usize| Some(self.blocks[rows[y].clone().next()? * self.size[0] + columns[x].clone().next()?]);
        let is_seam =
            |(x, y)| [block(x - 1, y), block(x, y - 1)].iter().any(|other| other.is_some() && *other != block(x, y));
        let places = (1..rows.len() - 1).flat_map(|y| (1..columns.len() - 1).map(move |x| (x, y)));
        let seams: Vec<_> = places.map(is_seam).collect();
        let is_legible = (seams.iter().filter(|seam| **seam).count() as f64) < DENSEST_GRID * seams.len() as f64;
        seams.into_iter().map(|seam| if seam && is_legible { line } else { [0; 4] }).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn levels(pixels: Vec<[u8; 4]>) -> Vec<u8> {
        pixels.iter().map(|pixel| pixel[0]).collect()
    }

    #[test]
    fn a_lone_pixel_shows_when_reduced_and_is_filled_when_enlarged() {
        let (set, colours) = (PixelSet::of([60, 1], &[[27, 0]]), [[2; 4], [1; 4]]);
        assert_eq!(
            levels(set.render(Viewport { whole: [6, 1], offset: [0; 2], size: [6, 1] }, colours)),
            [0, 1, 2, 1, 0, 0]
        );
        let enlarged = Viewport { whole: [180, 3], offset: [79, 1], size: [7, 1] };
        assert_eq!(levels(set.render(enlarged, colours)), [0, 1, 2, 2, 2, 1, 0]);
    }

    #[test]
    fn a_ring_s_innermost_place_is_in_its_thickest_part() {
        let ring = PixelSet::sampled([300, 300], 100, |[x, y]| {
            (x - 0.5).hypot(y - 0.5) < 0.4 && (x - 0.6).hypot(y - 0.5) > 0.2
        });
        let [x, y] = ring.innermost().unwrap();
        assert!(ring.holds([x, y]) && x < 0.4, "{x}, {y}");
        assert_eq!([ring.piece_at([x, y]).count, ring.piece_at([0.6, 0.5]).count], [ring.count, 0]);
    }

    #[test]
    fn a_grid_has_a_line_between_two_blocks_unless_it_is_too_fine() {
        let map = BlockMap { size: [4, 1], blocks: vec![1, 1, 1, 9] };
        let whole = |width| Viewport { whole: [width, 1], offset: [0; 2], size: [width, 1] };
        assert_eq!(levels(map.render(whole(8), [1; 4])), [0, 0, 0, 0, 0, 0, 1, 0]);
        assert_eq!(levels(map.render(whole(3), [1; 4])), [0; 3]);
    }
}
