//! A filter on the CPU. A thread takes a band of rows and walks down it in strips. For each piece of a strip it
//! filters a block of source rows into a ring, and finishes the output rows that this completes.

mod across;
#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "x86_64")]
mod bilinear;
mod block;
mod down;
#[cfg(target_arch = "aarch64")]
mod neon;
mod pairs;
mod vectors;
#[cfg(target_arch = "x86_64")]
mod words;

use std::ops::Range;

use self::across::Taps;
use self::block::{Block, Upcoming, rows_from};
use self::down::{Rings, Target};
use self::pairs::Pairs;
use self::vectors::{Scalar, Vectors};
use super::Filter;
use super::axis::hull;
use crate::cpu::{Job, Scratch, fill_bands};
use crate::error::Result;
use crate::raster::Raster;

/// Output samples made at a time: whole pixels, and whole runs of vectors at any SIMD level.
const PIECE: usize = 192;
/// A piece of two neighbouring rows between the passes, interleaved.
type Line = [i32; PIECE];
/// A strip is as wide as keeps its rings in the second-level cache.
const STRIP_RING_BYTES: usize = 192 << 10;
const BANDS_A_THREAD: usize = 4;

impl Filter {
    pub fn run_cpu(&self, input: &Raster, job: &Job) -> Result<Raster> {
        assert_eq!(input.shape(), self.input);
        #[cfg(target_arch = "x86_64")]
        match (job.simd.portable.as_avx512(), job.simd.avx512bw, job.simd.portable.as_avx2()) {
            (Some(vectors), ..) => return self.run_on_x86::<_, 16>(vectors, input, job),
            (_, Some(vectors), _) => return self.run_on_x86::<_, 16>(vectors, input, job),
            (.., Some(vectors)) => return self.run_on_x86::<_, 8>(vectors, input, job),
            _ => {}
        }
        #[cfg(target_arch = "aarch64")]
        if let Some(vectors) = job.simd.portable.as_neon() {
            return run(vectors, self, input, job);
        }
        run(Scalar, self, input, job)
    }

    #[cfg(target_arch = "x86_64")]
    fn run_on_x86<V: words::Words<L> + Send + Sync, const L: usize>(
        &self,
        vectors: V,
        input: &Raster,
        job: &Job,
    ) -> Result<Raster> {
        match self.as_bilinear() {
            Some(filter) => bilinear::run(vectors, filter, input, job),
            None => run(vectors, self, input, job),
        }
    }
}

/// What all threads share.
struct Layout<'a> {
    filter: &'a Filter,
    /// One for each term.
    across: Vec<Pairs>,
    down: Vec<Pairs>,
    /// Each piece's output pixels, and the pairs of source pixels that it draws on.
    pieces: Vec<(usize, Range<isize>)>,
    pieces_a_strip: usize,
    ring_length: usize,
}

impl<'a> Layout<'a> {
    fn new(filter: &'a Filter, lanes: usize) -> Self {
        let shape = filter.output();
        let pixels = PIECE / shape.channels.count();
        let across: Vec<_> = filter.terms.iter().map(|term| Pairs::new(&term.across, pixels)).collect();
        let down: Vec<_> = filter.terms.iter().map(|term| Pairs::new(&term.down, 1)).collect();
        let pieces: Vec<_> =
            (0..shape.width).step_by(pixels).map(|left| (left, sources(&across, left..left + pixels))).collect();
        let tallest = (0..shape.height).map(|y| sources(&down, y..y + 1).len()).max().unwrap_or(1);
        let ring_length = (tallest - 1 + lanes).next_power_of_two();
        let fitting = (STRIP_RING_BYTES / (down.len() * ring_length * size_of::<Line>())).max(1);
        let pieces_a_strip = pieces.len().div_ceil(pieces.len().div_ceil(fitting));
        Self { filter, across, down, pieces, pieces_a_strip, ring_length }
    }

    /// Neighbouring bands both filter the source rows between them, so there are only enough to keep the threads even.
    fn band_rows(&self) -> usize {
        let height = self.filter.output().height;
        let most = (self.filter.source_rows(0..height).len() / (2 * self.ring_length)).max(1);
        height.div_ceil(most.min(BANDS_A_THREAD * rayon::current_num_threads()))
    }
}

/// A thread's own memory.
struct Buffers<const L: usize> {
    block: Block<L>,
    transposed: Scratch<i32>,
    /// For each piece of a strip, a ring of lines for each term.
    rings: Scratch<i32>,
}

fn sources(terms: &[Pairs], outputs: Range<usize>) -> Range<isize> {
    hull(terms.iter().map(|term| term.sources(outputs.clone())))
}

fn run<V: Vectors<L> + Send + Sync, const L: usize>(
    vectors: V,
    filter: &Filter,
    input: &Raster,
    job: &Job,
) -> Result<Raster> {
    let (layout, cancel) = (Layout::new(filter, L), &job.cancel);
    let most_pairs = layout.pieces.iter().map(|(_, pairs)| pairs.len()).max().unwrap_or(0);
    let lines = layout.pieces_a_strip * filter.terms.len() * layout.ring_length;
    let buffers = || Buffers {
        block: Block::new(input.shape(), filter.border, most_pairs),
        transposed: Scratch::new(L * PIECE),
        rings: Scratch::new(lines * PIECE),
    };
    let mut output = Raster::for_overwrite(filter.output());
    fill_bands(&mut output, layout.band_rows(), cancel, buffers, |buffers, top, band: &mut [u8]| {
        for strip in layout.pieces.chunks(layout.pieces_a_strip).take_while(|_| cancel.check().is_ok()) {
            fill_strip(vectors, &layout, strip, input, buffers, top, band);
        }
    })?;
    Ok(output)
}

fn fill_strip<V: Vectors<L>, const L: usize>(
    vectors: V,
    Layout { filter, across, down, ring_length, .. }: &Layout,
    strip: &[(usize, Range<isize>)],
    input: &Raster,
    Buffers { block, transposed, rings }: &mut Buffers<L>,
    top: usize,
    band: &mut [u8],
) {
    let shape = filter.output();
    let (row_bytes, pixel) = (shape.row_bytes(), shape.with_size(1, 1).row_bytes());
    let bottom = top + band.len() / row_bytes;
    let pairs = sources(down, top..bottom);
    let mut finished = top;
    for first in pairs.clone().step_by(L) {
        let [rows, next_rows] = [first, first + L as isize].map(|first| rows_from(input, filter.border, first));
        let is_complete = |y: &usize| sources(down, *y..y + 1).end <= first + L as isize;
        let complete = finished..finished + (finished..bottom).take_while(is_complete).count();
        let slot = (first - pairs.start) as usize & (ring_length - 1);
        let rings = rings.as_chunks_mut().0.chunks_exact_mut(across.len() * ring_length);
        for (index, ((left, columns), lines)) in strip.iter().zip(rings).enumerate() {
            let mut upcoming = match strip.get(index + 1) {
                Some((_, next)) => Upcoming::new(filter.input, &rows, columns.end..next.end),
                None => Upcoming::new(filter.input, &next_rows, strip[0].1.clone()),
            };
            let samples = block.load(vectors, &rows, columns.clone());
            for (pairs, ring) in across.iter().zip(lines.chunks_exact_mut(*ring_length)) {
                let taps = Taps { pairs, left: *left, origin: columns.start, shift: filter.first_shift() };
                across::filter(
                    vectors,
                    samples,
                    shape.channels.count(),
                    taps,
                    transposed,
                    &mut ring[slot..],
                    &mut upcoming,
                );
            }
            let rings = Rings { lines, length: *ring_length, origin: pairs.start };
            let bytes = left * pixel..row_bytes.min(left * pixel + PIECE * shape.depth.bytes());
            let target = Target { band: &mut band[(finished - top) * row_bytes..], row_bytes, bytes };
            down::filter(vectors, rings, down, filter.finish, complete.clone(), target);
        }
        finished = complete.end;
    }
}
