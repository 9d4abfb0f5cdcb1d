//! How a TIFF page stores its samples. A block is a strip or a tile.

use super::tags::{self, compression, photometric};
use crate::codec::cause::{CUT_SHORT, Coded, DAMAGED, refusal};
use crate::codec::coding::admit;
use crate::codec::metadata::ifd::Directory;
use crate::codec::numbers::NumberKind;
use crate::raster::{Channels, Depth, FloatScale, Shape};

pub struct Layout<'a> {
    pub fields: &'a Directory,
    pub big_endian: bool,
    /// Of one channel.
    pub plane: Shape,
    pub samples: usize,
    pub bits: usize,
    pub kind: NumberKind,
    pub photometric: u16,
    pub compression: u16,
    pub is_planar: bool,
    pub block_width: usize,
    pub block_height: usize,
    pub offsets: Vec<u64>,
    pub lengths: Vec<u64>,
}

impl<'a> Layout<'a> {
    pub fn new(fields: &'a Directory, big_endian: bool) -> Coded<Self> {
        let short = |tag| fields.integer(tag).map(|value| value as u16);
        let (samples, all_bits) = (short(tags::SAMPLES_PER_PIXEL).unwrap_or(1), fields.integers(tags::BITS_PER_SAMPLE));
        let bits = usize::from(short(tags::BITS_PER_SAMPLE).unwrap_or(1));
        let kind = match short(tags::SAMPLE_FORMAT) {
            Some(2) => NumberKind::Signed,
            Some(3) => NumberKind::Float,
            Some(5 | 6) => return Err(refusal("complex TIFF").into()),
            _ => NumberKind::Unsigned,
        };
        if all_bits.iter().take(samples.into()).any(|other| *other != all_bits[0]) {
            return Err(refusal("mixed-depth TIFF").into());
        } else if !kind.comes_in(bits) {
            return Err(refusal(&format!("{bits}-bit TIFF")).into());
        }
        let depth = match (kind, bits) {
            (NumberKind::Unsigned, ..=8) => Depth::U8,
            (NumberKind::Unsigned, ..=16) => Depth::U16,
            _ => Depth::F32(FloatScale::Unit),
        };
        let size = [fields.integer(tags::WIDTH).ok_or(DAMAGED)?, fields.integer(tags::HEIGHT).ok_or(DAMAGED)?];
        let plane = admit(size, Channels::Grey, depth, 0)?;
        let block = match fields.integer(tags::TILE_WIDTH).zip(fields.integer(tags::TILE_HEIGHT)) {
            Some(tile) => tile.into(),
            None => {
                [size[0], fields.integer(tags::ROWS_PER_STRIP).filter(|rows| *rows > 0).unwrap_or(size[1]).min(size[1])]
            }
        };
        let block = admit(block, Channels::Grey, Depth::U8, 0)?;
        let either = |tiles, strips| fields.integers(if fields.bytes(tiles).is_some() { tiles } else { strips });
        let compression = short(tags::COMPRESSION).unwrap_or(compression::NONE);
        let usual_photometric = match (samples, compression) {
            (3.., _) => photometric::RGB,
            (_, compression::FAX_RLE..=compression::FAX_4) => photometric::WHITE_IS_ZERO,
            _ => photometric::BLACK_IS_ZERO,
        };
        Ok(Self {
            fields,
            big_endian,
            plane,
            samples: samples.into(),
            bits,
            kind,
            photometric: short(tags::PHOTOMETRIC).unwrap_or(usual_photometric),
            compression,
            is_planar: samples > 1 && short(tags::PLANAR_CONFIGURATION) == Some(2),
            block_width: block.width,
            block_height: block.height,
            offsets: either(tags::TILE_OFFSETS, tags::STRIP_OFFSETS),
            lengths: either(tags::TILE_BYTE_COUNTS, tags::STRIP_BYTE_COUNTS),
        })
    }

    /// The samples that a block has for each pixel.
    pub fn block_samples(&self) -> usize {
        if self.is_planar { 1 } else { self.samples }
    }

    pub fn block_row_bytes(&self) -> usize {
        (self.block_width * self.block_samples() * self.bits).div_ceil(8)
    }

    pub fn blocks_across(&self) -> usize {
        self.plane.width.div_ceil(self.block_width)
    }

    pub fn blocks_down(&self) -> usize {
        self.plane.height.div_ceil(self.block_height)
    }

    /// The block's offset, and its length if the file states one.
    pub fn block(&self, plane: usize, row: usize, column: usize) -> Coded<(u64, Option<u64>)> {
        let index = (plane * self.blocks_down() + row) * self.blocks_across() + column;
        Ok((*self.offsets.get(index).ok_or(CUT_SHORT)?, self.lengths.get(index).copied()))
    }

    /// Whether the blocks are pictures in another format, whose decoder gives RGB and whole samples.
    pub fn has_embedded_pictures(&self) -> bool {
        matches!(self.compression, compression::JPEG | compression::WEBP)
    }

    /// How many pixels across and down share their chroma in the stored samples.
    pub fn subsampling(&self) -> Coded<[usize; 2]> {
        if self.photometric != photometric::YCBCR
            || self.samples < 3
            || (self.has_embedded_pictures() && !self.is_planar)
        {
            return Ok([1, 1]);
        }
        let factors = self.fields.integers(tags::YCBCR_SUBSAMPLING).try_into().unwrap_or([2, 2]);
        let is_usual = !self.is_planar && self.bits == 8 && self.samples == 3;
        match factors {
            [1, 1] => Ok([1, 1]),
            [1..=4, 1..=4] if is_usual => Ok(factors.map(|factor| factor as usize)),
            _ => Err(refusal("planar or deep subsampled TIFF").into()),
        }
    }
}
