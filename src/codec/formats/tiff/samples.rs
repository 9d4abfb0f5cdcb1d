//! Gathering a page's blocks into a raster.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::block;
use super::layout::Layout;
use super::tags::compression;
use crate::codec::cause::Coded;
use crate::codec::coding::{Decoded, PART_MISSING};
use crate::codec::numbers::word;
use crate::codec::source::Source;
use crate::raster::{Channels, Raster, Sample, ensure_memory, with_sample};

/// Up to four of each pixel's samples, by their positions. Values are as stored, so 12 bits reach 4095.
pub fn read(source: &mut dyn Source, layout: &Layout, wanted: &[usize]) -> Coded<Decoded> {
    let shape = layout.plane.with_channels(Channels::ALL[wanted.len() - 1]);
    let at_once = rayon::current_num_threads().min(layout.blocks_down());
    ensure_memory(
        (layout.block_row_bytes() * layout.block_height).saturating_mul(at_once).saturating_add(shape.bytes()),
    )?;
    let (mut raster, source) = (Raster::zeroed(shape), Mutex::new(source));
    let is_damaged = with_sample!(shape.depth, T => {
        let bands = raster.samples_mut::<T>().par_chunks_mut(shape.row_samples() * layout.block_height).enumerate();
        bands.map(|(index, band)| read_band(&source, layout, wanted, index, band)).try_reduce(|| false, |a, b| Ok(a || b))?
    });
    let mut decoded = Decoded::from(raster);
    decoded.notice_if(is_damaged, PART_MISSING);
    Ok(decoded)
}

/// One row of blocks. Says whether any was damaged.
fn read_band<T: Sample>(
    source: &Mutex<&mut dyn Source>,
    layout: &Layout,
    wanted: &[usize],
    index: usize,
    band: &mut [T],
) -> Coded<bool> {
    let (row_length, mut is_damaged) = (layout.plane.width * wanted.len(), false);
    for column in 0..layout.blocks_across() {
        for &plane in if layout.is_planar { wanted } else { &[0] } {
            let place = layout.block(plane, index, column)?;
            let Some(stored) = fetch(*source.lock().unwrap_or_else(PoisonError::into_inner), layout, place)? else {
                continue;
            };
            let block = block::decode(stored, layout, band.len() / row_length)?;
            is_damaged |= block.is_damaged;
            for (row, from) in band.chunks_exact_mut(row_length).zip(block.rows.chunks_exact(layout.block_row_bytes()))
            {
                let part = &mut row[column * layout.block_width * wanted.len()..];
                for (channel, &sample) in
                    wanted.iter().enumerate().filter(|(_, sample)| !layout.is_planar || **sample == plane)
                {
                    let outputs = part[channel..].iter_mut().step_by(wanted.len()).take(layout.block_width);
                    unpack(from, layout, if layout.is_planar { 0 } else { sample }, outputs);
                }
            }
        }
    }
    Ok(is_damaged)
}

/// `None` for a block that a sparse file leaves out, which is all zeros.
fn fetch(source: &mut dyn Source, layout: &Layout, (offset, length): (u64, Option<u64>)) -> Coded<Option<Vec<u8>>> {
    if offset == 0 && length == Some(0) {
        return Ok(None);
    }
    source.rewind()?;
    let available = source.remaining()?.saturating_sub(offset);
    let unpacked = (layout.block_row_bytes() * layout.block_height) as u64;
    // Some writers leave the lengths out or get them wrong. The decompressor knows whether it has enough.
    let length = match length.filter(|length| *length > 0) {
        None if layout.compression == compression::NONE => unpacked,
        length => length.unwrap_or(available),
    };
    source.read_at(offset, length.min(available)).map(Some)
}

/// The same sample of each pixel in a row.
fn unpack<'a, T: Sample>(row: &[u8], layout: &Layout, first: usize, outputs: impl Iterator<Item = &'a mut T>) {
    let (bits, step) = (layout.bits, layout.block_samples());
    let store = |output: &mut T, word: u64| *output = T::from_f32(layout.kind.value(word, bits));
    if bits == 8 && !T::IS_FLOAT {
        outputs.zip(row[first..].iter().step_by(step)).for_each(|(output, byte)| *output = T::from_f32((*byte).into()));
    } else if bits.is_multiple_of(8) {
        let samples = row.chunks_exact(bits / 8).skip(first).step_by(step);
        outputs.zip(samples).for_each(|(output, bytes)| store(output, word(bytes, layout.big_endian)));
    } else {
        // Packed samples have their high bit first in either byte order.
        for (output, start) in outputs.zip((first * bits..).step_by(step * bits)) {
            let end = (start + bits).div_ceil(8);
            store(output, word(&row[start / 8..end], true) >> (8 * end - start - bits) & ((1 << bits) - 1));
        }
    }
}
