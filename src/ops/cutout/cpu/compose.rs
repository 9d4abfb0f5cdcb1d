//! Painting the result from the input, the layer and the final coverage.

use super::Cpu;
use super::planes::{Grid, Pixel, rgba};
use crate::error::Result;
use crate::imgproc::blend::Blend;
use crate::ops::cutout::coarse::DIRECTIONS;
use crate::ops::cutout::pipeline::Scene;
use crate::ops::cutout::view::{Background, Show, View, outline_width};
use crate::raster::Area;
use crate::raster::{Channels, Depth, Integer, Raster, with_kind};

const TINT: [u8; 3] = [24, 40, 96];
/// How much of the background shows through the tint, of 255.
const UNDER_TINT: u8 = 80;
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

    pub(super) fn weigh_background(&self, input: &Raster, coverage: &Raster) -> Result<Raster> {
        let mut result = Raster::for_overwrite(input.shape().with_channels(Channels::Rgba));
        with_kind!(input.shape(), T, C => self.fill_rows(&mut result, |y, row: &mut [T]| weigh_row::<T, C>(input, coverage, y, row)))?;
        Ok(result)
    }
}

/// A pixel that is partly object counts for little, and none for nothing, so that a blur always has a colour.
fn weigh_row<T: Blend, const C: usize>(input: &Raster, coverage: &Raster, y: usize, row: &mut [T]) {
    let (depth, whole) = (input.shape().depth, T::Coverage::WHITE);
    let white = T::from_f32(depth.white());
    let sources = input.row::<T>(y).as_chunks::<C>().0.iter().zip(coverage.row::<T::Coverage>(y));
    for (pixel, (source, covered)) in row.as_chunks_mut::<4>().0.iter_mut().zip(sources) {
        let source = rgba(source, white);
        *pixel = over(source, [white; 3], source[3].to_share(depth), whole);
        pixel[3] = T::default().mixed(white, whole.saturating_sub(4 * covered.level()).max(1), whole);
    }
}

fn compose_row<T: Blend, const C: usize>(
    scene: &Scene<Raster>,
    view: &View,
    [left, y]: [i32; 2],
    width: usize,
    row: &mut [T],
) {
    let depth = scene.input.shape().depth;
    let white = T::from_f32(depth.white());
    let whole = T::Coverage::WHITE;
    let coverage = Grid::<T::Coverage>::of(scene.coverage);
    let layer = Grid::of(&scene.layer.plane);
    let area = scene.layer.area;

    let sources = &scene.input.row::<T>(y as usize).as_chunks::<C>().0[left as usize..][..width];
    let pixels = sources.iter().zip(&coverage.row(y as usize)[left as usize..]).zip(left..);
    let pixels = pixels.map(|((source, covered), x)| (rgba(source, white), covered.level(), x));
    let faded = |alpha: T, covered| T::default().mixed(alpha, covered, whole);
    let cutout = |(source, covered, x): ([T; 4], u32, i32)| {
        let solved = if covered % whole == 0 { None } else { layer.get(x - area.left, y - area.top) };
        let [red, green, blue, alpha] = solved.map_or(source, |solved| own_colour(source, solved, covered, depth));
        // Nobody who shares a cutout expects the old background to be in the file.
        if covered == 0 { [T::default(); 4] } else { [red, green, blue, faded(alpha, covered)] }
    };
    let paint = |colour: [u8; 3]| colour.map(|byte| T::of_byte(byte, depth));
    let shadow =
        scene.shadow.filter(|&(_, drop)| y >= drop).map(|(plane, drop)| plane.row::<T::Coverage>((y - drop) as usize));
    let shade = |x: i32| shadow.map_or(0, |row| (row[x as usize].level() * view.shadow + 127) / 255);
    match (view.show, view.background) {
        (Show::Cutout, Background::Clear) if shadow.is_none() => write(row, width, pixels.map(cutout)),
        (Show::Cutout, Background::Clear) => {
            let shaded = |(mut pixel, x): ([T; 4], i32)| {
                let own = pixel[3].to_share(depth);
                pixel[3] = pixel[3].mixed(white, shade(x), whole);
                if shade(x) == 0 {
                    pixel
                } else {
                    over(pixel, [T::default(); 3], own, pixel[3].to_share(depth).max(own).max(1))
                }
            };
            write(row, width, pixels.map(cutout).zip(left..).map(shaded));
        }
        (Show::Cutout, _) => {
            let colour = paint(view.colour().unwrap_or_default());
            let behind = scene.behind.map(|plane| (plane.row::<T>(y as usize), plane.shape().channels.count()));
            let laid = |(pixel, x): ([T; 4], i32)| {
                let colour = behind
                    .map_or(colour, |(row, channels)| [0, 1, 2].map(|channel| row[x as usize * channels + channel]));
                let shaded = colour.map(|sample| sample.mixed(T::default(), shade(x), whole));
                over(pixel, shaded, pixel[3].to_share(depth), whole)
            };
            write(row, width, pixels.map(cutout).zip(left..).map(laid));
        }
        (Show::Mask, _) => write(row, width, pixels.map(|(source, covered, _)| [faded(source[3], covered); 4])),
        (Show::Tint, _) => {
            let tint = paint(TINT);
            let shown = |covered| UNDER_TINT.mixed(255, covered, whole).into();
            write(row, width, pixels.map(|(source, covered, _)| over(source, tint, shown(covered), 255)));
        }
        (Show::Outline, _) => {
            let line = outline_width(scene.input.shape());
            let colours = OUTLINE.map(paint);
            let is_inside = |x, y| coverage.clamped(x, y).level() > whole / 2;
            let outlined = |(source, _, x)| {
                let inside = is_inside(x, y);
                let is_edge =
                    DIRECTIONS.iter().any(|&[across, down]| is_inside(x + across * line, y + down * line) != inside);
                if is_edge { over(source, colours[usize::from(inside)], 0, 255) } else { source }
            };
            write(row, width, pixels.map(outlined));
        }
    }
}

/// Stores as many of each pixel's channels as the row has room for.
#[inline(always)]
fn write<T: Copy>(row: &mut [T], width: usize, pixels: impl Iterator<Item = [T; 4]>) {
    match row.len() / width {
        1 => row.iter_mut().zip(pixels).for_each(|(to, from)| *to = from[0]),
        2 => row.as_chunks_mut().0.iter_mut().zip(pixels).for_each(|(to, from)| *to = [from[0], from[3]]),
        3 => row.as_chunks_mut().0.iter_mut().zip(pixels).for_each(|(to, from)| *to = [from[0], from[1], from[2]]),
        _ => row.as_chunks_mut().0.iter_mut().zip(pixels).for_each(|(to, from)| *to = from),
    }
}

/// Lays `share` parts in `whole` of a pixel's colour over another, and keeps its alpha.
#[inline(always)]
fn over<T: Blend>(pixel: [T; 4], colour: [T; 3], share: u32, whole: u32) -> [T; 4] {
    let mixed = |channel: usize| colour[channel].mixed(pixel[channel], share, whole);
    [mixed(0), mixed(1), mixed(2), pixel[3]]
}

/// Takes the old background out of an edge pixel, as far as the edge has not been grown over it.
fn own_colour<T: Blend>(source: [T; 4], solved: Pixel, covered: u32, depth: Depth) -> [T; 4] {
    let whole = T::Coverage::WHITE;
    let alpha = u32::from(solved[3]) * (whole / 255);
    if alpha % whole == 0 {
        return source;
    }
    let cleaned = |channel: usize| {
        source[channel].moved_to(solved[channel], depth).mixed(
            source[channel],
            covered.saturating_sub(alpha),
            whole - alpha,
        )
    };
    [cleaned(0), cleaned(1), cleaned(2), source[3]]
}
