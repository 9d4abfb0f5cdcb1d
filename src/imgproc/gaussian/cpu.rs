//! A Gaussian on the CPU, a group of rows at a time.

use super::Gaussian;
use super::narrow::NarrowRows;
use crate::cpu::{Level, Scratch, Windows};
use crate::imgproc::columns::filter_columns;
use crate::imgproc::floats::{Floats, floats, lanes_at};
use crate::imgproc::group::{GROUP, Taps, weighted_sums};
use crate::imgproc::interleave::deinterleave;
use crate::raster::{Raster, with_channels};

/// Samples finished at a time: whole pixels of any kind, whole blocks at any SIMD level, and few
/// enough to stay in the first-level cache.
pub const PIECE: usize = 384;

/// One thread's view of a blurred picture.
pub struct BlurredRows<'a> {
    gaussian: &'a Gaussian,
    source: &'a Raster,
    level: Level,
    down: Taps,
    across: Taps,
    /// The group's rows after the first pass, interleaved. They start at `margin`, with their border on both sides.
    rows: Scratch<f32>,
    margin: usize,
    interleaved_piece: Scratch<f32>,
    pieces: Scratch<f32>,
    /// Takes over both passes when a row is too short to fill the vectors.
    narrow: Option<NarrowRows<'a>>,
}

impl<'a> BlurredRows<'a> {
    pub fn new(gaussian: &'a Gaussian, source: &'a Raster, level: Level) -> Self {
        let (shape, piece) = (source.shape(), || Scratch::new(GROUP * PIECE));
        let margin = (GROUP * gaussian.radius() * shape.channels.count()).next_multiple_of(Scratch::<f32>::LINE);
        // A row's last block reads on past its end.
        let rows = Scratch::new(2 * margin + GROUP * (shape.row_samples() + PIECE));
        let [down, across] = [1, lanes_at(level) / GROUP].map(|step| Taps::sliding(&gaussian.weights, step));
        let narrow = NarrowRows::new(gaussian, source, level);
        Self {
            narrow,
            gaussian,
            source,
            level,
            down,
            across,
            rows,
            margin,
            interleaved_piece: piece(),
            pieces: piece(),
        }
    }

    /// Moves to the `GROUP` rows from `top`.
    pub fn seek(&mut self, top: usize) {
        if let Some(narrow) = &mut self.narrow {
            return narrow.fill(top, self.pieces.chunks_exact_mut(PIECE));
        }
        let (shape, radius, border) = (self.source.shape(), self.gaussian.radius(), self.gaussian.border);
        for (source, y) in self.down.sources_mut().zip(top as isize - radius as isize..) {
            *source = border.index(y, shape.height);
        }
        filter_columns(
            self.level,
            self.source,
            None,
            &self.down,
            0..shape.row_samples(),
            &mut self.rows[self.margin..],
        );
        let pixel = GROUP * shape.channels.count();
        let bordered = &mut self.rows[self.margin - radius * pixel..][..(shape.width + 2 * radius) * pixel];
        border.fill_margins(bordered, radius, pixel);
    }

    /// At most `PIECE` blurred samples from `start`, in each of the group's rows.
    pub fn pieces(&mut self, start: usize, count: usize) -> impl Iterator<Item = &mut [f32]> {
        match self.source.shape().depth.is_float() {
            _ if self.narrow.is_some() => {}
            true => self.filter_piece::<true>(start, count),
            false => self.filter_piece::<false>(start, count),
        }
        self.pieces.chunks_exact_mut(PIECE).map(move |piece| &mut piece[..count])
    }

    fn filter_piece<const SKIPS_ZEROS: bool>(&mut self, start: usize, count: usize) {
        let channels = self.source.shape().channels;
        let values = &self.rows[self.margin + GROUP * start - GROUP * self.gaussian.radius() * channels.count()..];
        let (taps, interleaved, pieces) = (&self.across, &mut self.interleaved_piece[..], &mut self.pieces[..]);
        floats!(self.level, floats => {
            with_channels!(channels, C => filter_rows::<_, C, SKIPS_ZEROS>(floats, values, taps, count, interleaved));
            deinterleave(floats, interleaved, count, pieces);
        });
    }
}

#[inline(always)]
fn filter_rows<F: Floats, const C: usize, const SKIPS_ZEROS: bool>(
    floats: F,
    values: &[f32],
    taps: &Taps,
    count: usize,
    output: &mut [f32],
) {
    // As many vectors an output as keep their sums in registers.
    match F::LANES {
        16 => filter_in_blocks::<F, C, 6, SKIPS_ZEROS>(floats, values, taps, count, output),
        _ => filter_in_blocks::<F, C, 2, SKIPS_ZEROS>(floats, values, taps, count, output),
    }
}

/// With `C` channels, interleaved vectors that lie `C` apart are a few whole pixels apart, so a group of them shares
/// most of its loads. A run is such a group, and `C` runs make up a tile.
#[inline(always)]
fn filter_in_blocks<F: Floats, const C: usize, const N: usize, const SKIPS_ZEROS: bool>(
    floats: F,
    values: &[f32],
    taps: &Taps,
    count: usize,
    output: &mut [f32],
) {
    let (lanes, pixel, step) = (F::LANES, GROUP * C, C * F::LANES);
    let (reach, mut tile, mut run) = ((taps.all().len() - 1) * pixel + lanes, 0, 0);
    let stages = taps.stages();
    for _ in 0..count.next_multiple_of(step).div_ceil(N * lanes) {
        let (mut starts, mut lines) = ([0; N], [Windows::new(values, lanes); N]);
        for (start, line) in starts.iter_mut().zip(&mut lines) {
            (*start, *line) = (tile + run, Windows::new(&values[tile + run..][..reach], lanes));
            (tile, run) = if run + lanes < step { (tile, run + lanes) } else { (tile + GROUP * step, 0) };
        }
        let sums = weighted_sums::<F, N>(
            floats,
            &stages,
            SKIPS_ZEROS,
            #[inline(always)]
            |source, loaded| {
                for (value, line) in loaded.iter_mut().zip(lines) {
                    *value = floats.load(line.at(source * pixel));
                }
            },
        );
        for (index, start) in starts.into_iter().enumerate() {
            let output = &mut output[start..][..(GROUP - 1) * step + lanes];
            for (own, sums) in sums.iter().enumerate() {
                floats.store(sums[index], &mut output[own * step..][..lanes]);
            }
        }
    }
}
