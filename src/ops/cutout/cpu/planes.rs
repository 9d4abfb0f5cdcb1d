//! Reading planes, and the simple passes over whole ones.

use bytemuck::Pod;

use super::Cpu;
use crate::error::Result;
use crate::imgproc::blend::Blend;
use crate::ops::cutout::frame::{Frame, middle};
use crate::ops::cutout::marks::{self, INSIDE, KEEP, OUTSIDE};
use crate::ops::cutout::pipeline::{Layer, MIXED, Morphology};
use crate::ops::cutout::view::coverage_shape;
use crate::raster::{Channels, Depth, Integer, Raster, Sample, Shape, with_kind};

/// Red, green, blue, and a mark or an alpha.
pub type Pixel = [u8; 4];

/// Stands for a transparent pixel: background, in a colour that objects seldom have.
const CLEAR: Pixel = [255, 0, 255, OUTSIDE];

/// A raster seen as one item a pixel.
#[derive(Clone, Copy)]
pub struct Grid<'a, T> {
    items: &'a [T],
    pub width: usize,
    pub height: usize,
}

impl<'a, T: Pod> Grid<'a, T> {
    pub fn of(raster: &'a Raster) -> Self {
        Self { items: bytemuck::cast_slice(raster.bytes()), width: raster.width(), height: raster.height() }
    }

    #[inline(always)]
    pub fn row(self, y: usize) -> &'a [T] {
        &self.items[y * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn at(self, x: i32, y: i32) -> T {
        self.items[y as usize * self.width + x as usize]
    }

    #[inline(always)]
    pub fn get(self, x: i32, y: i32) -> Option<T> {
        ((x as usize) < self.width && (y as usize) < self.height).then(|| self.at(x, y))
    }

    /// Beyond the border, the nearest item within it.
    #[inline(always)]
    pub fn clamped(self, x: i32, y: i32) -> T {
        self.at(x.max(0).min(self.width as i32 - 1), y.max(0).min(self.height as i32 - 1))
    }
}

#[inline(always)]
pub fn distance_squared(first: Pixel, second: Pixel) -> i32 {
    let along = |channel: usize| (i32::from(first[channel]) - i32::from(second[channel])).pow(2);
    along(0) + along(1) + along(2)
}

/// Red, green, blue and alpha of any kind of pixel, at its own depth.
#[inline(always)]
pub fn rgba<T: Sample, const C: usize>(pixel: &[T; C], white: T) -> [T; 4] {
    let colour = |channel: usize| pixel[if C < 3 { 0 } else { channel }];
    [colour(0), colour(1), colour(2), if C.is_multiple_of(2) { pixel[C - 1] } else { white }]
}

#[inline(always)]
fn packed<T: Blend>([red, green, blue, alpha]: [T; 4], depth: Depth, mark: u8, in_rect: bool) -> Pixel {
    let mark = if in_rect { mark } else { mark & !INSIDE | OUTSIDE };
    if alpha.to_share(depth) == 0 {
        CLEAR
    } else {
        [red.to_byte(depth), green.to_byte(depth), blue.to_byte(depth), mark]
    }
}

#[inline(always)]
fn mean_of_four([a, b]: [Pixel; 2], [c, d]: [Pixel; 2]) -> Pixel {
    let mean = |i: usize| ((u16::from(a[i]) + u16::from(b[i]) + u16::from(c[i]) + u16::from(d[i]) + 2) / 4) as u8;
    [mean(0), mean(1), mean(2), marks::merged(marks::merged(a[3], b[3]), marks::merged(c[3], d[3]))]
}

impl Cpu {
    pub(super) fn pack(&self, input: &Raster, marks: Option<&Raster>, frame: &Frame) -> Result<Raster> {
        let Frame { area, rect, .. } = *frame;
        let depth = input.shape().depth;
        let shape = Shape { width: area.width(), height: area.height(), channels: Channels::Rgba, depth: Depth::U8 };
        let (mut pixels, unmarked) = (Raster::for_overwrite(shape), vec![0; input.width()]);
        with_kind!(input.shape(), T, C => self.fill_rows(&mut pixels, |y, row: &mut [Pixel]| {
            let (left, y) = (area.left as usize, area.top as usize + y);
            let marks = &marks.map_or(&unmarked[..], |marks| marks.row(y))[left..];
            let sources = &input.row::<T>(y).as_chunks::<C>().0[left..];
            for (x, ((pixel, source), &mark)) in row.iter_mut().zip(sources).zip(marks).enumerate() {
                *pixel = packed(rgba(source, T::from_f32(depth.white())), depth, mark, rect.contains((left + x) as i32, y as i32));
            }
        }))?;
        Ok(pixels)
    }

    pub(super) fn halve(&self, pixels: &Raster) -> Result<Raster> {
        let source = Grid::<Pixel>::of(pixels);
        let mut half =
            Raster::for_overwrite(pixels.shape().with_size(source.width.div_ceil(2), source.height.div_ceil(2)));
        self.fill_rows(&mut half, |y, row: &mut [Pixel]| {
            let [upper, lower] = [2 * y, (2 * y + 1).min(source.height - 1)].map(|y| source.row(y));
            row[row.len() - 1] = mean_of_four([upper[source.width - 1]; 2], [lower[source.width - 1]; 2]);
            for ((pixel, &upper), &lower) in row.iter_mut().zip(upper.as_chunks().0).zip(lower.as_chunks().0) {
                *pixel = mean_of_four(upper, lower);
            }
        })?;
        Ok(half)
    }

    pub(super) fn sample(&self, pixels: &Raster, [width, height]: [usize; 2]) -> Result<Raster> {
        let (source, mut samples) =
            (Grid::<Pixel>::of(pixels), Raster::for_overwrite(pixels.shape().with_size(width, height)));
        let columns: Vec<_> = (0..width).map(|x| middle(x, width, source.width)).collect();
        self.fill_rows(&mut samples, |y, row: &mut [Pixel]| {
            let pixels = source.row(middle(y, height, source.height));
            row.iter_mut().zip(&columns).for_each(|(sample, &x)| *sample = pixels[x]);
        })?;
        Ok(samples)
    }

    pub(super) fn with_alpha(&self, mut pixels: Raster, alpha: &Raster) -> Result<Raster> {
        self.fill_rows(&mut pixels, |y, row: &mut [Pixel]| {
            let with = |[red, green, blue, _]: Pixel, alpha| [red, green, blue, alpha];
            row.iter_mut().zip(alpha.row::<u8>(y)).for_each(|(pixel, &alpha)| *pixel = with(*pixel, alpha));
        })?;
        Ok(pixels)
    }

    pub(super) fn cover(&self, input: &Raster, marks: Option<&Raster>, layer: &Layer<Raster>) -> Result<Raster> {
        let mut coverage = Raster::for_overwrite(coverage_shape(input.shape()));
        match input.shape().depth {
            Depth::U8 => self.fill_rows(&mut coverage, |y, row| cover_row::<u8>(marks, layer, y, row)),
            _ => self.fill_rows(&mut coverage, |y, row| cover_row::<u16>(marks, layer, y, row)),
        }?;
        Ok(coverage)
    }

    pub(super) fn morph_as<T: Integer>(&self, plane: &Raster, step: [i32; 2], what: Morphology) -> Result<Raster> {
        let mixed = T::from_level(MIXED.into());
        match what {
            Morphology::Mean => self.mean_along::<T>(plane, step),
            Morphology::Erode => self.morph_by(plane, step, T::min),
            Morphology::Dilate => self.morph_by(plane, step, T::max),
            Morphology::Boundary => self.morph_by(plane, step, |own, other| if own == other { own } else { mixed }),
        }
    }

    /// A step is across or down, and not backwards.
    fn mean_along<T: Integer>(&self, plane: &Raster, [across, down]: [i32; 2]) -> Result<Raster> {
        let (source, across, down) = (Grid::<T>::of(plane), across as usize, down as usize);
        let mean =
            |before: T, own: T, after: T| T::from_level((before.level() + 2 * own.level() + after.level() + 2) / 4);
        let mut result = Raster::for_overwrite(plane.shape());
        self.fill_rows(&mut result, |y, row: &mut [T]| {
            let own = source.row(y);
            let [above, below] =
                [y.wrapping_sub(down), y + down].map(|y| if y < source.height { source.row(y) } else { own });
            let shift = across.min(source.width);
            let (inner, after) = (source.width - shift, [&below[shift..], &own[source.width - shift..]].concat());
            row[..shift].copy_from_slice(&own[..shift]);
            row[shift..].copy_from_slice(&above[..inner]);
            row.iter_mut().zip(own).zip(after).for_each(|((before, &own), after)| *before = mean(*before, own, after));
        })?;
        Ok(result)
    }

    fn morph_by<T: Integer>(&self, plane: &Raster, step: [i32; 2], pick: impl Fn(T, T) -> T + Sync) -> Result<Raster> {
        let source = Grid::<T>::of(plane);
        let mut result = Raster::for_overwrite(plane.shape());
        self.fill_rows(&mut result, |y, row: &mut [T]| {
            row.copy_from_slice(source.row(y));
            for [across, down] in [step, step.map(|length| -length)] {
                let y = y.wrapping_add_signed(down as isize);
                let [skip_own, skip_other] = [-across, across].map(|skip| (skip.max(0) as usize).min(source.width));
                if y < source.height {
                    let pairs = row[skip_own..].iter_mut().zip(&source.row(y)[skip_other..]);
                    pairs.for_each(|(own, &other)| *own = pick(*own, other));
                }
            }
        })?;
        Ok(result)
    }
}

fn cover_row<T: Integer>(marks: Option<&Raster>, layer: &Layer<Raster>, y: usize, row: &mut [T]) {
    row.fill(T::default());
    for (alpha, mark) in row.iter_mut().zip(marks.map_or(&[][..], |marks| marks.row::<u8>(y))) {
        *alpha = T::from_level(if mark & KEEP != 0 { T::WHITE } else { 0 });
    }
    if !layer.area.contains(layer.area.left, y as i32) {
        return;
    }
    let y = y - layer.area.top as usize;
    let row = &mut row[layer.area.left as usize..];
    for (alpha, pixel) in row.iter_mut().zip(Grid::<Pixel>::of(&layer.plane).row(y)) {
        *alpha = T::from_level(u32::from(pixel[3]) * (T::WHITE / 255));
    }
    let fine = layer.fine_alpha.as_ref().map_or(&[][..], |plane| plane.row::<T>(y));
    row.iter_mut().zip(fine).filter(|(_, fine)| fine.level() != 0).for_each(|(alpha, fine)| *alpha = *fine);
}
