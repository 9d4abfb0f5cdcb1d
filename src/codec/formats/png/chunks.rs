//! The chunks that state a PNG's colour, and its text.

use std::io::Read;

use flate2::read::ZlibDecoder;
use png::text_metadata::ITXtChunk;
use png::{Info, SourceChromaticities};

use crate::codec::coding::Decoded;
use crate::codec::colour::profile;
use crate::codec::metadata::{Credit, Metadata, ifd::decode_text};
use crate::codec::{numbers::word, source::Source};
use crate::raster::{Raster, Sample, with_sample};

const XMP_KEYWORD: &str = "XML:com.adobe.xmp";
const LONGEST_TEXT: u64 = 4 << 20;

/// In the standard's order of precedence: `cICP`, `iCCP`, `sRGB`, and then `gAMA` and `cHRM`.
pub fn read_colour(info: &Info, Decoded { raster, metadata, .. }: &mut Decoded) {
    let channels = raster.shape().channels;
    if let Some(codes) = info.coding_independent_code_points {
        profile::apply_cicp([codes.color_primaries.into(), codes.transfer_function.into()], channels, metadata);
        metadata.png_colour.push((*b"cICP", vec![codes.color_primaries, codes.transfer_function, 0, 1]));
        if !codes.is_video_full_range_image {
            expand_video_range(raster);
        }
    } else if let Some(profile) = &info.icc_profile {
        metadata.profile = Some(profile.as_ref().into());
    } else if info.srgb.is_none() {
        let points = info
            .chrm_chunk
            .map(|SourceChromaticities { white, red, green, blue }| [white, red, green, blue].map(<[_; 2]>::from));
        if let Some(gamma) = info.gama_chunk {
            metadata.png_colour.push((*b"gAMA", gamma.into_scaled().to_be_bytes().into()));
        }
        if let Some(points) = points {
            let body = points.as_flattened().iter().flat_map(|value| value.into_scaled().to_be_bytes());
            metadata.png_colour.push((*b"cHRM", body.collect()));
        }
        // Programs write a gamma of 2.2 to mean sRGB, and browsers take it so.
        let gamma = info.gama_chunk.map(|gamma| gamma.into_value().recip());
        let gamma = gamma.filter(|gamma| (0.1..10.0).contains(gamma) && (gamma - 2.2).abs() > 0.03);
        let points = points.map(|points| points.map(|point| point.map(|value| value.into_value())));
        metadata.profile = profile::synthesise(points, gamma, channels);
    }
}

/// Black is 16 and white 235, shifted left for 16 bits.
fn expand_video_range(raster: &mut Raster) {
    let (channels, depth) = (raster.shape().channels, raster.shape().depth);
    let step = (depth.white() + 1.0) / 256.0;
    with_sample!(depth, T => for pixel in raster.samples_mut::<T>().chunks_exact_mut(channels.count()) {
        for sample in &mut pixel[..channels.colours()] {
            *sample = T::from_f32((sample.to_f32() / step - 16.0) / 219.0 * depth.white());
        }
    });
}

pub fn read_text(source: &mut dyn Source, metadata: &mut Metadata) {
    let mut offset = 8;
    while let Ok(header) = source.read_at(offset, 8) {
        let (length, name) = (word(&header[..4], true), &header[4..]);
        if matches!(name, b"tEXt" | b"zTXt" | b"iTXt")
            && let Ok(body) = source.read_at(offset + 8, length)
            && let Some(end) = body.iter().position(|byte| *byte == 0)
        {
            let is_called = |keyword: &str| body[..end].eq_ignore_ascii_case(keyword.as_bytes());
            let text = || text_after_keyword(name, &body[end + 1..]);
            if is_called(XMP_KEYWORD) {
                metadata.take_xmp(text().as_deref());
            } else if let Some(credit) = Credit::ALL.into_iter().find(|credit| is_called(credit.png_keyword)) {
                metadata.take_credit(credit, &decode_text(&text().unwrap_or_default()));
            }
        }
        offset += length + 12;
    }
}

fn text_after_keyword(name: &[u8], rest: &[u8]) -> Option<Vec<u8>> {
    let (is_compressed, stored) = match name {
        b"tEXt" => (false, rest),
        b"zTXt" => (true, rest.get(1..)?),
        // A language and a translated keyword come first.
        _ => (*rest.first()? != 0, rest.get(2..)?.splitn(3, |byte| *byte == 0).nth(2)?),
    };
    if !is_compressed {
        return Some(stored.into());
    }
    let mut text = Vec::new();
    ZlibDecoder::new(stored).take(LONGEST_TEXT).read_to_end(&mut text).ok()?;
    Some(text)
}

/// Many programs read a PNG's credits only from its text.
pub fn text(metadata: &Metadata) -> Vec<ITXtChunk> {
    let credits =
        Credit::ALL.into_iter().filter_map(|credit| Some(ITXtChunk::new(credit.png_keyword, metadata.credit(credit)?)));
    credits.chain(metadata.xmp.as_deref().map(|packet| ITXtChunk::new(XMP_KEYWORD, packet))).collect()
}
