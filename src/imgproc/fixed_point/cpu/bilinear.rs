//! A bilinear enlargement in 16-bit lanes. A blend is one source plus a share of its difference from the other, and
//! the high half of that product is all that the rounding keeps.

use bytemuck::{cast_slice, cast_slice_mut, pod_read_unaligned};

use super::words::Words;
use crate::cpu::{Job, Scratch, Windows, fill_bands, prefetch_ahead};
use crate::error::Result;
use crate::imgproc::fixed_point::bilinear::WINDOW;
use crate::imgproc::fixed_point::{Bilinear, FINE_BITS, half};
use crate::raster::Raster;

const BAND: usize = 64;
const PREFETCH_BYTES: usize = 2048;
/// The samples that are picked from one window.
const GROUP: usize = WINDOW / 2;
/// A shuffle puts zero in a byte whose pick has this bit, which makes a word of the byte before.
const ZEROED: i16 = i16::MIN;

/// How each run comes from a source row. A run is two vectors of words, which pack into one of bytes. Packing takes a
/// group from each vector in turn.
struct Tables<const L: usize> {
    /// For each vector: each sample's left source within its window, and then the weights of the right sources.
    vectors: Scratch<i32>,
    /// Where each group's window starts.
    windows: Vec<u32>,
    channels: usize,
    row_bytes: usize,
}

impl<const L: usize> Tables<L> {
    const RUN: usize = 4 * L;
    const GROUPS_A_RUN: usize = Self::RUN / GROUP;

    fn new(bilinear: Bilinear) -> Self {
        let row_bytes = bilinear.output.row_bytes();
        let groups = row_bytes.next_multiple_of(Self::RUN) / GROUP;
        let (mut vectors, mut windows) = (Scratch::new(groups * GROUP), Vec::with_capacity(groups));
        for group in 0..groups {
            let samples: [_; GROUP] = std::array::from_fn(|own| bilinear.sample(group * GROUP + own));
            let start = samples.iter().map(|(left, _)| *left).fold(bilinear.input.row_bytes() - WINDOW, usize::min);
            windows.push(start as u32);
            let (run, turn) = (group / Self::GROUPS_A_RUN, group % Self::GROUPS_A_RUN);
            let [picks, weights] = &mut vectors.as_chunks_mut::<L>().0.as_chunks_mut().0[2 * run + turn % 2];
            for (lane, (left, [_, right_weight])) in (turn / 2 * GROUP..).zip(samples) {
                cast_slice_mut(picks)[lane] = ZEROED | (left - start) as i16;
                cast_slice_mut(weights)[lane] = right_weight;
            }
        }
        Self { vectors, windows, channels: bilinear.input.channels.count(), row_bytes }
    }
}

pub fn run<V: Words<L> + Send + Sync, const L: usize>(
    vectors: V,
    bilinear: Bilinear,
    input: &Raster,
    job: &Job,
) -> Result<Raster> {
    let (tables, mut output) = (Tables::new(bilinear), Raster::for_overwrite(bilinear.output));
    let scratch = || (Scratch::new(tables.vectors.len() / 2), Vec::new());
    let row_bytes = tables.row_bytes;

    fill_bands(&mut output, BAND, &job.cancel, scratch, |(upper, weights), top, band: &mut [u8]| {
        let (mut y, bottom) = (top, top + band.len() / row_bytes);
        for source in bilinear.row(top).0..=bilinear.row(bottom - 1).0 + 1 {
            let between = (y..bottom).map(|y| bilinear.row(y)).take_while(|(upper, _)| upper + 1 == source);
            weights.clear();
            weights.extend(between.map(|(_, [_, below])| twice(below.wrapping_mul(-2))));
            let rows = &mut band[(y - top) * row_bytes..][..weights.len() * row_bytes];
            vectors.vectorise(
                #[inline(always)]
                || fill_rows(vectors, &tables, input.row(source), upper, weights, rows),
            );
            y += weights.len();
        }
    })?;
    Ok(output)
}

/// Filters along a source row, and fills the rows between it and `upper`, which it then replaces. `weights` are those
/// of the source row, times -2, since twice a whole weight would not fit.
#[inline(always)]
fn fill_rows<V: Words<L>, const L: usize>(
    vectors: V,
    tables: &Tables<L>,
    source: &[u8],
    upper: &mut [i32],
    weights: &[i32],
    rows: &mut [u8],
) {
    let (bytes, row_bytes) = (Windows::new(source, WINDOW), tables.row_bytes);
    let (next_pixel, rounding) = (twice(tables.channels as i16), twice(half(FINE_BITS) as i16));
    let runs = tables.vectors.as_chunks::<L>().0.as_chunks::<2>().0.as_chunks::<2>().0;
    let runs = runs.iter().zip(tables.windows.chunks_exact(Tables::<L>::GROUPS_A_RUN));
    let uppers = upper.as_chunks_mut::<L>().0.as_chunks_mut::<2>().0;
    for (index, ((run, windows), upper)) in runs.zip(uppers).enumerate() {
        prefetch_ahead(source, windows[0] as usize + PREFETCH_BYTES);
        let mut blends = [[vectors.splat(0); 2]; 2];
        for (vector, (blend, [picks, across])) in blends.iter_mut().zip(run).enumerate() {
            let bytes = vectors.gathered(
                #[inline(always)]
                |turn| pod_read_unaligned(bytes.at(windows[2 * turn + vector] as usize)),
            );
            let left = vectors.picked(bytes, vectors.load(*picks));
            let right = vectors.picked(bytes, vectors.add(vectors.load(*picks), vectors.splat(next_pixel)));
            let share = vectors.rounded_products(vectors.raised(vectors.sub(right, left), 7), vectors.load(*across));
            // With the half that rounds the second pass.
            let lower = vectors.add(vectors.raised(left, FINE_BITS), vectors.add(share, vectors.splat(rounding)));
            let upper = vectors.load(std::mem::replace(&mut upper[vector], vectors.lanes(lower)));
            *blend = [upper, vectors.raised(vectors.sub(upper, lower), 1)];
        }
        let start = index * Tables::<L>::RUN;
        for (row, &weight) in weights.iter().enumerate() {
            let mut levels = [vectors.splat(0); 2];
            for (level, [upper, difference]) in levels.iter_mut().zip(blends) {
                let share = vectors.high_halves(difference, vectors.splat(weight));
                *level = vectors.lowered(vectors.add(upper, share), FINE_BITS);
            }
            let lanes = vectors.lanes(vectors.packed(levels[0], levels[1]));
            let target = &mut rows[row * row_bytes + start..];
            prefetch_ahead(target, PREFETCH_BYTES);
            match row_bytes - start {
                rest if rest < Tables::<L>::RUN => copy_last(lanes, &mut target[..rest]),
                _ => target[..Tables::<L>::RUN].copy_from_slice(cast_slice(&lanes)),
            }
        }
    }
}

/// A lane with this word in both halves.
#[inline(always)]
fn twice(word: i16) -> i32 {
    bytemuck::cast([word; 2])
}

#[cold]
fn copy_last<const L: usize>(lanes: [i32; L], target: &mut [u8]) {
    target.copy_from_slice(&cast_slice(&lanes)[..target.len()]);
}
