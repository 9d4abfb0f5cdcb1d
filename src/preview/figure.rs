//! Pictures laid out as one figure, each with a label under it.

use std::sync::Arc;

use super::{DisplayImage, Mapping, Viewport};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::raster::{Channels, Depth, Raster, Shape};

/// A narrower picture is enlarged by a whole factor, to leave its label room.
const LEAST_WIDTH: usize = 128;
const PAPER: u8 = 255;
const INK: u8 = 20;

pub struct FigurePart {
    pub image: Arc<DisplayImage>,
    pub mapping: Mapping,
    pub label: String,
}

/// In a row, or in a column if the pictures are very wide. The largest keeps its own resolution, and
/// a smaller one is enlarged to line up with it. `draw_text` gives the coverage of a label, from its
/// text, its letters' height and its width.
pub fn figure(
    parts: &[FigurePart],
    draw_text: impl Fn(&str, usize, usize) -> Raster,
    cancel: &Cancel,
) -> Result<Raster> {
    let own: Vec<_> = parts.iter().map(|part| part.image.raster().shape().size()).collect();
    let is_column = own.iter().all(|[width, height]| *width > 2 * height);
    let sizes = lined_up(&own, usize::from(!is_column));
    let narrowest = sizes.iter().map(|[width, _]| *width).min().unwrap_or(0);
    let letters = (narrowest / 32).clamp(11, 160);
    let gap = letters / 2;
    let label = |(part, [width, _]): (&FigurePart, &[usize; 2])| draw_text(&part.label, letters, width - 2 * gap);
    let labels: Vec<_> = parts.iter().zip(&sizes).map(label).collect();

    let mut corners = Vec::new();
    let [mut width, mut height] = [0; 2];
    for (size, label) in sizes.iter().zip(&labels) {
        let corner = if is_column { [0, height] } else { [width + if width > 0 { gap } else { 0 }, 0] };
        width = width.max(corner[0] + size[0]);
        height = height.max(corner[1] + size[1] + label.height() + 2 * gap);
        corners.push(corner);
    }
    let mut sheet =
        Raster::for_overwrite(Shape { width, height, channels: Channels::Rgb, depth: Depth::U8 }.checked()?);
    sheet.bytes_mut().fill(PAPER);
    for (((part, size), label), [left, top]) in parts.iter().zip(sizes).zip(&labels).zip(corners) {
        cancel.check()?;
        let pixels = part.image.render(Viewport { whole: size, offset: [0; 2], size }, part.mapping)?;
        paste(&mut sheet, [left, top], pixels.chunks(size[0]), |[red, green, blue, alpha]| {
            [red, green, blue].map(|level| level + (PAPER - alpha))
        });
        paste(&mut sheet, [left + gap, top + size[1] + gap], label.bytes().chunks(label.width()), |coverage| {
            [PAPER - (u16::from(coverage) * u16::from(PAPER - INK) / 255) as u8; 3]
        });
    }
    Ok(sheet)
}

/// The sizes, scaled to be equal along `axis`.
fn lined_up(own: &[[usize; 2]], axis: usize) -> Vec<[usize; 2]> {
    let longest = own.iter().map(|size| size[axis]).max().unwrap_or(1);
    let sizes: Vec<_> = own.iter().map(|size| size.map(|side| (side * longest).div_ceil(size[axis]))).collect();
    let zoom = sizes.iter().map(|[width, _]| LEAST_WIDTH.div_ceil(*width)).max().unwrap_or(1);
    sizes.into_iter().map(|size| size.map(|side| side * zoom)).collect()
}

fn paste<'a, T: Copy + 'a>(
    sheet: &mut Raster,
    [left, top]: [usize; 2],
    rows: impl Iterator<Item = &'a [T]>,
    colour: impl Fn(T) -> [u8; 3],
) {
    let width = sheet.width();
    for (output, row) in sheet.bytes_mut().as_chunks_mut().0.chunks_mut(width).skip(top).zip(rows) {
        output[left..].iter_mut().zip(row).for_each(|(pixel, from)| *pixel = colour(*from));
    }
}
