//! HEIC: HEVC pictures in a HEIF container, as iPhones and cameras write.

use heifer_hevc_dec::decoder::{DecodeOptions, decode_picture};
use heifer_hevc_dec::nal::{NalUnit, split_annex_b};
use heifer_hevc_dec::params::ParameterSets;
use heifer_isobmff::{HeifFile, ItemId};

use super::heif::{self, Frame, Plane};
use crate::codec::cause::Coded;
use crate::codec::coding::Reader;

pub const READER: Reader = Reader {
    extensions: &["heic", "heif", "hif"],
    recognises: |start| {
        heif::has_brand(start, &[b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"])
    },
    decode: |source| heif::decode(source, &heif::Codec { name: "HEIC", item_types: &[b"hvc1", b"hev1"], decode_frame }),
};

fn decode_frame(file: &HeifFile, item: ItemId, max_pixels: u64) -> Coded<Frame> {
    let stream = file.hevc_bitstream(item)?;
    let frame = decode_picture(&stream, DecodeOptions { max_pixels, ..DecodeOptions::default() })?;
    let count = if frame.chroma_format == 0 { 1 } else { 3 };
    let planes = frame.planes.into_iter().take(count).enumerate().map(|(index, samples)| Plane {
        samples,
        width: frame.widths[index] as usize,
        bits: frame.bit_depth[index.min(1)],
    });
    Ok(Frame {
        planes: planes.collect(),
        colour: stated_colour(&stream).unwrap_or([heif::UNSPECIFIED; 2]),
        matrix: frame.matrix_coeffs.into(),
        is_full_range: frame.full_range,
    })
}

/// Some cameras state that a picture is HDR only in the stream's own parameters.
fn stated_colour(stream: &[u8]) -> Option<[u16; 2]> {
    let mut sets = ParameterSets::default();
    let units = split_annex_b(stream).map_while(|unit| NalUnit::parse(unit).ok());
    for unit in units.take_while(|unit| !unit.header.unit_type.is_slice()) {
        sets.add(&unit).ok()?;
    }
    let usability = sets.sps.iter().flatten().next()?.vui.as_ref()?;
    Some([usability.colour_primaries.into(), usability.transfer_characteristics.into()])
}
