//! What the user has said about each pixel, as flags: from strokes, mask files and a trimap.

use rayon::prelude::*;

use super::mask_file::{self, Trimap};
use super::{HAIR as HAIR_FILE, KEEP as KEEP_FILE, REMOVE as REMOVE_FILE, STROKES, TRIMAP};
use crate::error::Result;
use crate::ops::{Prompt, Step};

use crate::param::{Brush, Stroke};
use crate::raster::{Channels, Depth, Raster, Shape};

pub const KEEP: u8 = Prompt::KEEP;
pub const REMOVE: u8 = Prompt::REMOVE;
/// White in a trimap.
pub const INSIDE: u8 = 4;
/// Outside the rectangle, black in a trimap, or transparent.
pub const OUTSIDE: u8 = 8;
pub const HAIR: u8 = 16;

/// A trimap's grey is all matted when it is at most this many times its white. With less white it
/// is a rough outline, and only the edge that the cut finds in it is matted.
const MOST_GREY_PER_WHITE: usize = 8;

pub fn has_trimap(marks: &[u8]) -> bool {
    marks.iter().any(|mark| mark & INSIDE != 0)
}

/// Whether a pixel is certainly object or certainly background. Strokes win over the rest, and a
/// reduced pixel under both kinds of stroke is left to finer levels.
#[inline(always)]
pub fn certainty(mark: u8) -> Option<bool> {
    match mark & (KEEP | REMOVE) {
        KEEP => Some(true),
        REMOVE => Some(false),
        0 if mark & (INSIDE | OUTSIDE) != 0 => Some(mark & INSIDE != 0),
        _ => None,
    }
}

/// The mark of two pixels taken as one: the thinnest stroke survives, and the outside never grows.
#[inline(always)]
pub fn merged(first: u8, second: u8) -> u8 {
    (first | second) & !OUTSIDE | first & second
}

/// `None` when the settings hold nothing but a rectangle.
pub fn gather(step @ Step { settings, .. }: &Step, picture: Shape) -> Result<Option<Raster>> {
    let strokes = settings.strokes(&STROKES).map_or(&[][..], |strokes| strokes);
    let masks = [(&REMOVE_FILE, REMOVE), (&KEEP_FILE, KEEP), (&HAIR_FILE, HAIR)];
    let has_files = settings.file(&TRIMAP).is_some() || masks.iter().any(|(param, _)| settings.file(param).is_some());
    if strokes.is_empty() && !has_files {
        return Ok(None);
    }
    let mut marks = Raster::zeroed(Shape { channels: Channels::Grey, depth: Depth::U8, ..picture });
    strokes.iter().for_each(|stroke| paint(&mut marks, &stroke.in_fractions(picture.size())));
    for (param, flag) in masks {
        if let Some(mask) = mask_file::attached(step, param, picture)? {
            combine(
                &mut marks,
                &mask_file::marked(mask),
                |mark, level| if mark == 0 && level != 0 { flag } else { mark },
            );
        }
    }
    if let Some(trimap) = mask_file::attached(step, &TRIMAP, picture)? {
        let Trimap(trimap) = Trimap::of(trimap);
        let count = |wanted: fn(u8) -> bool| trimap.bytes().iter().filter(|&&level| wanted(level)).count();
        let is_matted = count(|level| level != 0 && level != 255) <= MOST_GREY_PER_WHITE * count(|level| level == 255);
        combine(&mut marks, &trimap, |mark, level| match level {
            0 => mark | OUTSIDE,
            255 => mark | INSIDE,
            _ if mark == 0 && is_matted => HAIR,
            _ => mark,
        });
    }
    Ok(Some(marks))
}

fn combine(marks: &mut Raster, levels: &Raster, rule: impl Fn(u8, u8) -> u8 + Sync) {
    marks.bytes_mut().par_chunks_mut(1 << 16).zip(levels.bytes().par_chunks(1 << 16)).for_each(|(marks, levels)| {
        marks.iter_mut().zip(levels).for_each(|(mark, &level)| *mark = rule(*mark, level));
    });
}

fn paint(marks: &mut Raster, stroke: &Stroke) {
    let flag = match stroke.brush {
        Brush::Keep => KEEP,
        Brush::Remove => REMOVE,
        Brush::Hair => HAIR,
        Brush::Erase => 0,
    };
    let (width, height) = (marks.width(), marks.height());
    // The finest brush still reaches the centre of the pixel under it.
    let radius = (f64::from(stroke.radius) * width as f64).max(0.71);
    let in_pixels = |[x, y]: [f32; 2]| [f64::from(x) * width as f64 - 0.5, f64::from(y) * height as f64 - 0.5];
    let within = |[low, high]: [f64; 2], side: usize| {
        let end = ((high.floor() + 1.0) as usize).min(side);
        (low.ceil() as usize).min(end)..end
    };
    for (index, &point) in stroke.points.iter().enumerate() {
        let (from, to) = (in_pixels(stroke.points[index.saturating_sub(1)]), in_pixels(point));
        for y in within([from[1].min(to[1]) - radius, from[1].max(to[1]) + radius], height) {
            marks.bytes_mut()[y * width..][within(swept_span(from, to, radius, y as f64), width)].fill(flag);
        }
    }
}

/// The least and greatest x that a disc covers on row `y` as it moves along a line.
fn swept_span(from: [f64; 2], to: [f64; 2], radius: f64, y: f64) -> [f64; 2] {
    let (across, down) = (to[0] - from[0], to[1] - from[1]);
    // Each extreme is reached at an end of the line, or where the row meets a side of the sweep.
    let side = radius * across / libm::hypot(across, down);
    let moments = [0.0, 1.0, (y - from[1] - side) / down, (y - from[1] + side) / down];
    let on_the_line = moments.into_iter().filter(|moment| (0.0..=1.0).contains(moment));
    on_the_line.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], moment| {
        let (centre, rise) = (from[0] + moment * across, y - from[1] - moment * down);
        // Off the row the root is NaN, which `min` and `max` pass over.
        let half = (radius * radius * (1.0 + 1e-9) - rise * rise).sqrt();
        [low.min(centre - half), high.max(centre + half)]
    })
}
