//! The container that HEIC and AVIF share: grids of tiles, alpha, colour, cropping and turning.

mod yuv;

use heifer_isobmff::boxes::{ColorInfo, Property};
use heifer_isobmff::{HeifFile, ItemId};
use rayon::prelude::*;

use crate::codec::cause::{Coded, DAMAGED, refusal};
use crate::codec::coding::{Decoded, FIRST_FRAME, GAIN_MAP, admit};
use crate::codec::colour::{alpha, profile};
use crate::codec::{orientation::upright, source::Source};
use crate::raster::{Area, Channels, Depth, Raster};
pub use yuv::{Frame, Plane};

/// H.273's code for a colour property that is not stated.
pub const UNSPECIFIED: u16 = 2;
const ALPHA_TYPES: [&str; 2] = ["urn:mpeg:hevc:2015:auxid:1", "urn:mpeg:mpegB:cicp:systems:auxiliary:alpha"];

pub struct Codec {
    pub name: &'static str,
    pub item_types: &'static [&'static [u8; 4]],
    /// Refuses a frame of more pixels than its last argument.
    pub decode_frame: fn(&HeifFile, ItemId, u64) -> Coded<Frame>,
}

/// Whether the file's major brand, or one that it is compatible with, is among these.
pub fn has_brand(start: &[u8], wanted: &[&[u8; 4]]) -> bool {
    let [length, name, brands @ ..] = start.as_chunks::<4>().0 else { return false };
    let count = (u32::from_be_bytes(*length) as usize / 4).saturating_sub(2);
    name == b"ftyp" && brands.iter().take(count).any(|brand| wanted.contains(&brand))
}

pub fn decode(source: &mut dyn Source, codec: &Codec) -> Coded<Decoded> {
    let bytes = source.read_all()?;
    let file = HeifFile::parse(&bytes).map_err(|_| format!("the {} file is damaged or cut short", codec.name))?;
    let (container, item) = (Container { file: &file, codec }, file.primary_id);
    let Item { mut raster, colour } = container.item(item, None)?;
    let auxiliaries = file.referencing_items(item, b"auxl");
    let auxiliary = |is_wanted: &dyn Fn(&str) -> bool| {
        let is_of_type = |property: &Property| matches!(property, Property::AuxiliaryType(name) if is_wanted(name));
        auxiliaries.iter().find(|id| file.item_properties(**id).is_ok_and(|mut properties| properties.any(is_of_type)))
    };
    // Writers differ on whether alpha repeats the picture's transforms, so it is joined before any is applied.
    if let Some(alpha) = auxiliary(&|name| ALPHA_TYPES.contains(&name)) {
        raster = alpha::attached(&raster, &container.item(*alpha, None)?.raster);
        if !file.referenced_items(item, b"prem").is_empty() {
            alpha::unpremultiply(&mut raster);
        }
    }
    let mut decoded = Decoded::from(file.item_properties(item)?.fold(raster, transformed));
    decoded.take_exif_block(file.exif(item).ok().flatten().as_deref());
    // EXIF only repeats the container's own transforms.
    decoded.orientation = 1;
    decoded.metadata.take_xmp(file.xmp(item).ok().flatten().as_deref());
    profile::apply_cicp(colour, decoded.raster.shape().channels, &mut decoded.metadata);
    if let Some(profile) = file.icc_profile(item)?.filter(|_| decoded.metadata.hdr.is_none()) {
        decoded.metadata.profile = Some(profile.into());
    }
    let has_gain_map = file.items.iter().any(|item| item.item_type.0 == *b"tmap");
    decoded.notice_if(has_gain_map || auxiliary(&|name| name.ends_with("hdrgainmap")).is_some(), GAIN_MAP);
    if has_brand(&bytes, &[b"avis", b"msf1"]) {
        decoded.notices.push(FIRST_FRAME.into());
    } else if !has_gain_map && file.top_level_image_ids().len() > 1 {
        decoded.notices.push("it has several pictures, and only the main one was read".into());
    }
    Ok(decoded)
}

struct Container<'a> {
    file: &'a HeifFile<'a>,
    codec: &'a Codec,
}

/// Before its transforms.
struct Item {
    raster: Raster,
    /// H.273's codes for the primaries and the transfer function.
    colour: [u16; 2],
}

impl Container<'_> {
    /// `parent` is the derived picture that this one is a part of.
    fn item(&self, id: ItemId, parent: Option<ItemId>) -> Coded<Item> {
        let item_type = self.file.item(id)?.item_type;
        match (&item_type.0, self.file.referenced_items(id, b"dimg")) {
            (coded, _) if self.codec.item_types.contains(&coded) => self.coded(id, parent),
            (b"grid", tiles) if parent.is_none() => self.grid(id, tiles),
            (b"iden", &[original]) if parent.is_none() => {
                let Item { raster, colour } = self.item(original, Some(id))?;
                Ok(Item { raster: self.file.item_properties(original)?.fold(raster, transformed), colour })
            }
            _ => Err(refusal(&format!("\"{item_type}\" {}", self.codec.name)).into()),
        }
    }

    fn coded(&self, id: ItemId, parent: Option<ItemId>) -> Coded<Item> {
        /// A frame is coded in whole blocks, so it may be this much larger than the picture.
        const PADDING: u64 = 128;
        let size = <[u32; 2]>::from(self.file.image_size(id)?.ok_or(DAMAGED)?).map(u64::from);
        let shape = admit(size, Channels::Rgb, Depth::U16, 12)?;
        let mut frame = (self.codec.decode_frame)(self.file, id, (size[0] + PADDING) * (size[1] + PADDING))?;
        let mut properties = [id].into_iter().chain(parent).flat_map(|id| self.file.item_properties(id)).flatten();
        // The container overrules the stream.
        if let Some(&Property::Color(ColorInfo::Nclx { primaries, transfer, matrix, full_range })) =
            properties.find(|property| matches!(property, Property::Color(ColorInfo::Nclx { .. })))
        {
            let stated = |code: u16, in_stream: u16| if code == UNSPECIFIED { in_stream } else { code };
            frame.colour = [stated(primaries, frame.colour[0]), stated(transfer, frame.colour[1])];
            frame.matrix = stated(matrix, frame.matrix);
            frame.is_full_range = full_range;
        }
        Ok(Item { raster: frame.to_raster(shape.size())?, colour: frame.colour })
    }

    fn grid(&self, id: ItemId, tiles: &[ItemId]) -> Coded<Item> {
        let grid = self.file.grid(id)?;
        let size = [grid.output_width, grid.output_height].map(u64::from);
        let shape = admit(size, Channels::Rgb, Depth::U8, 0)?;
        let (width, height) = self.file.image_size(*tiles.first().ok_or(DAMAGED)?)?.ok_or(DAMAGED)?;
        let (columns, rows) = (u64::from(grid.columns), u64::from(grid.rows));
        let covered = [columns * u64::from(width), rows * u64::from(height)];
        let is_alike = |tile: &ItemId| self.file.image_size(*tile).is_ok_and(|size| size == Some((width, height)));
        if tiles.len() as u64 != columns * rows
            || covered[0] < size[0]
            || covered[1] < size[1]
            || !tiles.iter().all(is_alike)
        {
            return Err(DAMAGED.into());
        }
        admit(covered, Channels::Rgb, Depth::U16, 0)?;
        let tiles = tiles.par_iter().map(|tile| self.item(*tile, Some(id))).collect::<Coded<Vec<_>>>()?;
        let tile = tiles[0].raster.shape();
        if tile.size() != [width as usize, height as usize] || tiles.iter().any(|other| other.raster.shape() != tile) {
            return Err(DAMAGED.into());
        }
        let shape = tile.with_size(shape.width, shape.height);
        let mut raster = Raster::for_overwrite(shape);
        raster.bytes_mut().par_chunks_mut(shape.row_bytes()).enumerate().for_each(|(y, row)| {
            for (part, from) in row.chunks_mut(tile.row_bytes()).zip(&tiles[y / tile.height * columns as usize..]) {
                part.copy_from_slice(&from.raster.bytes()[y % tile.height * tile.row_bytes()..][..part.len()]);
            }
        });
        Ok(Item { raster, colour: tiles[0].colour })
    }
}

fn transformed(raster: Raster, property: &Property) -> Raster {
    match *property {
        // Quarter turns anticlockwise, and mirrors, as EXIF orientations.
        Property::Rotation(turns) => upright(raster, [1, 8, 3, 6][usize::from(turns % 4)]),
        Property::Mirror(top_to_bottom) => upright(raster, if top_to_bottom { 4 } else { 2 }),
        Property::CleanAperture { width, height, horiz_offset, vert_offset } => {
            let across = clean_span(raster.width(), width, horiz_offset);
            match across.zip(clean_span(raster.height(), height, vert_offset)) {
                Some(([left, right], [top, bottom])) => raster.cropped(Area { left, top, right, bottom }),
                None => raster,
            }
        }
        _ => raster,
    }
}

/// A clean aperture has its length, and its offset from the middle, as fractions. One that misses is ignored.
fn clean_span(side: usize, length: (u32, u32), offset: (i32, u32)) -> Option<[i32; 2]> {
    let length = (f64::from(length.0) / f64::from(length.1)).round();
    let start = (f64::from(offset.0) / f64::from(offset.1) + (side as f64 - length) / 2.0).floor();
    let span = [start, start + length].map(|edge| edge.clamp(0.0, side as f64) as i32);
    (span[0] < span[1]).then_some(span)
}
