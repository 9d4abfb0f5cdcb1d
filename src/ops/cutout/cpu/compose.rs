//! Painting the result from the input, the layer and the final coverage.

use super::Cpu;
use super::planes::{Grid, Pixel, rgba, to_8_bits};
use crate::error::Result;
use crate::ops::cutout::area::Area;
use crate::ops::cutout::coarse::DIRECTIONS;
use crate::ops::cutout::pipeline::Scene;
use crate::ops::cutout::view::{Show, View, outline_width};
use crate::raster::{Raster, Sample, with_kind};

const TINT: [u8; 3] = [24, 40, 96];
/// How much of the background shows through the tint, of 255.
const UNDER_TINT: u32 = 80;
/// The outline is light just within the edge and dark just outside it, to show on any colour.
const OUTLINE: [[u8; 3]; 2] = [[0, 0, 0], [255, 214, 0]];

impl Cpu {
    pub(super) fn compose(&self, scene: Scene<Raster>, view: &View, shown: Area) -> Result<Raster> {
        let mut result = Raster::for_overwrite(view.shape(scene.input.shape(), shown));
        with_kind!(scene.input.shape(), T, C => self.fill_rows(&mut result, |y, row: &mut [T]| {
            compose_row::<T, C>(&scene, view, [shown.left, shown.top + y as i32], shown.width(), row);
        }))?;
        Ok(result)
    }
}

fn compose_row<T: Sample, const C: usize>(
    scene: &Scene<Raster>,
    view: &View,
    [left, y]: [i32; 2],
    width: usize,
    row: &mut [T],
) {
    let (coverage, layer, area) = (Grid::<u8>::of(scene.coverage), Grid::of(&scene.layer.plane), scene.layer.area);
    let sources = &scene.input.row::<T>(y as usize).as_chunks::<C>().0[left as usize..][..width];
    let pixels = sources.iter().zip(&coverage.row(y as usize)[left as usize..]).zip(left..);
    let pixels = pixels.map(|((source, &covered), x)| (rgba(source), u32::from(covered), x));
    let cutout = |(source, covered, x): ([u32; 4], u32, i32)| {
        let solved = if covered % 255 == 0 { None } else { layer.get(x - area.left, y - area.top) };
        let [red, green, blue, alpha] = solved.map_or(source, |solved| own_colour::<T>(source, solved, covered));
        // Nobody who shares a cutout expects the old background to be in the file.
        if covered == 0 { [0; 4] } else { [red, green, blue, mix(0, alpha, covered, 255)] }
    };
    let line = outline_width(scene.input.shape());
    match (view.show, view.background) {
        (Show::Cutout, None) => write(row, width, pixels.map(cutout)),
        (Show::Cutout, Some(colour)) => {
            write(row, width, pixels.map(cutout).map(|pixel| over::<T>(pixel, colour, pixel[3], T::WHITE)));
        }
        (Show::Mask, _) => write(row, width, pixels.map(|(source, covered, _)| [mix(0, source[3], covered, 255); 4])),
        (Show::Tint, _) => {
            let tinted = |(source, covered, _)| over::<T>(source, TINT, mix(UNDER_TINT, 255, covered, 255), 255);
            write(row, width, pixels.map(tinted));
        }
        (Show::Outline, _) => {
            let outlined = |(source, covered, x)| {
                let inside = covered > 127;
                let differs =
                    |&[across, down]: &[i32; 2]| (coverage.clamped(x + across * line, y + down * line) > 127) != inside;
                if DIRECTIONS.iter().any(differs) {
                    over::<T>(source, OUTLINE[usize::from(inside)], 0, 255)
                } else {
                    source
                }
            };
            write(row, width, pixels.map(outlined));
        }
    }
}

/// Stores as many of each pixel's channels as the row has room for.
#[inline(always)]
fn write<T: Sample>(row: &mut [T], width: usize, pixels: impl Iterator<Item = [u32; 4]>) {
    let pixels = pixels.map(|[red, green, blue, alpha]| {
        [T::from_level(red), T::from_level(green), T::from_level(blue), T::from_level(alpha)]
    });
    match row.len() / width {
        1 => row.iter_mut().zip(pixels).for_each(|(to, from)| *to = from[0]),
        2 => row.as_chunks_mut().0.iter_mut().zip(pixels).for_each(|(to, from)| *to = [from[0], from[3]]),
        3 => row.as_chunks_mut().0.iter_mut().zip(pixels).for_each(|(to, from)| *to = [from[0], from[1], from[2]]),
        _ => row.as_chunks_mut().0.iter_mut().zip(pixels).for_each(|(to, from)| *to = from),
    }
}

/// `share` parts in `whole` of the way from one level to another, rounded.
#[inline(always)]
fn mix(from: u32, to: u32, share: u32, whole: u32) -> u32 {
    (from * (whole - share) + to * share + whole / 2) / whole
}

/// Lays `share` parts in `whole` of a pixel's colour over another, and keeps its alpha.
#[inline(always)]
fn over<T: Sample>(pixel: [u32; 4], colour: [u8; 3], share: u32, whole: u32) -> [u32; 4] {
    let mixed = |channel: usize| mix(u32::from(colour[channel]) * (T::WHITE / 255), pixel[channel], share, whole);
    [mixed(0), mixed(1), mixed(2), pixel[3]]
}

/// Takes the old background out of an edge pixel, as far as the edge has not been grown over it.
fn own_colour<T: Sample>(source: [u32; 4], solved: Pixel, covered: u32) -> [u32; 4] {
    let alpha = u32::from(solved[3]);
    if alpha % 255 == 0 {
        return source;
    }
    let cleaned = |channel: usize| {
        let change = i32::from(solved[channel]) - i32::from(to_8_bits::<T>(source[channel]));
        let own = source[channel].saturating_add_signed(change * (T::WHITE / 255) as i32).min(T::WHITE);
        mix(own, source[channel], covered.saturating_sub(alpha), 255 - alpha)
    };
    [cleaned(0), cleaned(1), cleaned(2), source[3]]
}
