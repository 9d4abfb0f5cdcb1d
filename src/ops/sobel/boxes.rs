//! The usual case on the CPU, `l1` at size 3 on bytes, from sums of neighbouring pairs. A vector of
//! pairs serves the even pixels and the next one the odd, so no byte ever changes lanes.

use fearless_simd::prelude::*;

use super::Sobel;
use super::view::View;
use crate::cpu::{Level, Scratch, Windows, fill_bands, prefetch_ahead, simd};
use crate::error::Result;
use crate::imgproc::border::Border;
use crate::ops::Job;
use crate::raster::Raster;

/// The widest vector's bytes, and a pixel to either side.
pub const NARROWEST: usize = 66;
const BAND: usize = 64;
/// A row of the window starts here, on a cache line and after its border.
const START: usize = Scratch::<u8>::LINE;

pub fn run(&Sobel { smooth, border, view, .. }: &Sobel, grey: &Raster, job: &Job) -> Result<Raster> {
    let (mut output, width, level) = (Raster::for_overwrite(grey.shape()), grey.width(), job.simd);
    let push = |window: &mut [Scratch<u8>; 3], y: isize| {
        window.rotate_left(1);
        let (centre, row) = (border.index(y, grey.height()), &mut window[2][START - 1..]);
        match smooth {
            true => smooth_row(level, grey, centre, border, &mut row[1..=width]),
            false => row[1..=width].copy_from_slice(grey.row(centre)),
        }
        border.fill_margins(row, 1, 1);
    };
    let scratch = || [(); 3].map(|()| Scratch::new(START + width + 1));
    fill_bands(&mut output, BAND, &job.cancel, scratch, |window, top, band: &mut [u8]| {
        (top as isize - 1..=top as isize).for_each(|y| push(window, y));
        for (row, y) in band.chunks_exact_mut(width).zip(top as isize..) {
            push(window, y + 1);
            let rows = window.each_ref().map(|row| &row[START - 1..]);
            simd!(level, simd => l1_row(simd, rows, view, row));
        }
    })?;
    Ok(output)
}

fn smooth_row(level: Level, grey: &Raster, y: usize, border: Border, output: &mut [u8]) {
    let near = |at: usize, length: usize| [-1, 0, 1].map(|offset| border.index(at as isize + offset, length));
    let (rows, last) = (near(y, grey.height()).map(|y| grey.row::<u8>(y)), grey.width() - 1);
    let binomial = |[first, middle, last]: [u32; 3]| first + 2 * middle + last;
    for x in [0, last] {
        let sum = binomial(rows.map(|row| binomial(near(x, grey.width()).map(|x| row[x].into()))));
        output[x] = ((sum + 8) >> 4) as u8;
    }
    simd!(level, simd => smooth_inside(simd, rows, &mut output[1..last]));
}

#[inline(always)]
fn smooth_inside<S: Simd>(simd: S, rows: [&[u8]; 3], output: &mut [u8]) {
    let (row_bytes, rows) = (rows[2].len(), windows::<S>(rows, output.len()));
    for x in blocks::<S>(output.len()) {
        prefetch_ahead(rows[2].at(x), 2 * row_bytes);
        let [upper, lower] = boxes(simd, rows, x);
        let middle = upper[1] + lower[1] + 8;
        let (even, odd) = (upper[0] + lower[0] + middle, upper[2] + lower[2] + middle);
        ((even >> 4) | (odd >> 4 << 8)).bitcast::<S::u8s>().store_slice(&mut output[x..][..S::u8s::LEN]);
    }
}

#[inline(always)]
fn l1_row<S: Simd>(simd: S, rows: [&[u8]; 3], view: View, output: &mut [u8]) {
    let gain = 2.0 * view.factor;
    if view.has_whole_gain() {
        let gain = gain.min(255.0) as u16;
        return l1_row_by(
            simd,
            rows,
            output,
            #[inline(always)]
            |halves| (halves.min(255) * gain).min(255),
        );
    }
    l1_row_by(
        simd,
        rows,
        output,
        #[inline(always)]
        |halves| {
            let (pairs, mut levels) = (halves.bitcast::<S::i32s>(), S::i32s::splat(simd, 0));
            for (half, shift) in [(pairs & 0xffff, 0), (pairs >> 16, 16)] {
                levels |= (half.to_float::<S::f32s>() * gain).min(255.0).to_int::<S::i32s>() << shift;
            }
            levels.bitcast()
        },
    );
}

/// `levels` gets halves of |gx| + |gy|.
#[inline(always)]
fn l1_row_by<S: Simd>(simd: S, rows: [&[u8]; 3], output: &mut [u8], levels: impl Fn(S::u16s) -> S::u16s) {
    let rows = windows::<S>(rows, output.len());
    for x in blocks::<S>(output.len()) {
        prefetch_ahead(output, output.len() + x);
        let ([upper, lower], mut bytes) = (boxes(simd, rows, x), S::u16s::splat(simd, 0));
        for odd in 0..2 {
            // These are (gx + gy) / 2 and (gx - gy) / 2, and the larger in size is half of |gx| + |gy|.
            let falling = (lower[odd + 1] - upper[odd]).bitcast::<S::i16s>();
            let rising = (upper[odd + 1] - lower[odd]).bitcast::<S::i16s>();
            bytes |= levels(falling.abs().max(rising.abs()).bitcast()) << (8 * odd as u32);
        }
        bytes.bitcast::<S::u8s>().store_slice(&mut output[x..][..S::u8s::LEN]);
    }
}

/// Where each vector starts. The last steps back to end with the row.
#[inline(always)]
fn blocks<S: Simd>(length: usize) -> impl Iterator<Item = usize> {
    (0..length.div_ceil(S::u8s::LEN)).map(move |index| (index * S::u8s::LEN).min(length - S::u8s::LEN))
}

/// What each vector of a row of `length` outputs draws on. Cut to one length, the rows share one bounds check.
#[inline(always)]
fn windows<S: Simd>([above, middle, below]: [&[u8]; 3], length: usize) -> [Windows<'_, u8>; 3] {
    let (row, window) = (..length + 2, S::u8s::LEN + 2);
    [Windows::new(&above[row], window), Windows::new(&middle[row], window), Windows::new(&below[row], window)]
}

/// The sums of 2×2 boxes in the upper two rows and in the lower two: of every second box from `x`,
/// from the next pixel, and from the one after.
#[inline(always)]
fn boxes<S: Simd>(simd: S, rows: [Windows<u8>; 3], x: usize) -> [[S::u16s; 3]; 2] {
    let mut pairs = [[S::u16s::splat(simd, 0); 3]; 3];
    for (pairs, row) in pairs.iter_mut().zip(rows) {
        for (pairs, bytes) in pairs.iter_mut().zip(row.at(x).windows(S::u8s::LEN)) {
            *pairs = S::u8s::from_slice(simd, bytes).pairwise_widening_add();
        }
    }
    let [mut upper, middle, mut lower] = pairs;
    for start in 0..3 {
        upper[start] += middle[start];
        lower[start] += middle[start];
    }
    [upper, lower]
}
