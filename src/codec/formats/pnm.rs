//! PBM, PGM, PPM and PAM, as text or binary.

use image::codecs::pnm::{PnmDecoder, PnmSubtype, SampleEncoding};

use super::image_crate;
use crate::codec::cause::Coded;
use crate::codec::coding::{Decoded, Reader, Samples, Writer};
use crate::codec::{metadata::Metadata, source::Source};
use crate::raster::{Channels, Depth, Raster, Shape};

pub const READER: Reader = Reader {
    extensions: &["ppm", "pnm", "pgm", "pbm", "pam"],
    recognises: |start| matches!(start, [b'P', b'1'..=b'7', ..]),
    decode,
};
pub const PPM_WRITER: Writer =
    Writer { channels: |_| Channels::Rgb, samples: Samples::Integers, ..Writer::basic("PPM", &["ppm", "pnm"], encode) };
pub const PGM_WRITER: Writer =
    Writer { channels: |_| Channels::Grey, samples: Samples::Integers, ..Writer::basic("PGM", &["pgm"], encode) };

fn decode(source: &mut dyn Source) -> Coded<Decoded> {
    let decoder = PnmDecoder::new(&mut *source)?;
    let (subtype, white) = (decoder.subtype(), decoder.header().maximal_sample());
    let mut decoded = Decoded::from(image_crate::read(decoder)?);
    // The crate takes a last number that has lost digits. Only the space after it shows that it is whole.
    if subtype.sample_encoding() == SampleEncoding::Ascii && !matches!(subtype, PnmSubtype::Bitmap(_)) {
        let start = source.stream_position()?.saturating_sub(6);
        let end = source.read_at(start, 6)?;
        let digits = end.rsplit(|byte| !byte.is_ascii_digit()).next().unwrap_or_default();
        let last = String::from_utf8_lossy(digits).parse::<u32>();
        decoded.notice_if(
            last.is_ok_and(|last| last > 0 && 10 * last <= white),
            "the file may be cut short in its last number",
        );
    }
    Ok(decoded)
}

/// Binary. The crate's encoder refuses a 16-bit PPM.
fn encode(raster: &Raster, _: &Metadata, _: Option<u8>) -> Coded<Vec<u8>> {
    let Shape { width, height, channels, depth } = raster.shape();
    let mut file =
        format!("P{}\n{width} {height}\n{}\n", if channels.has_colour() { 6 } else { 5 }, depth.white()).into_bytes();
    if depth == Depth::U8 {
        file.extend_from_slice(raster.bytes());
    } else {
        file.extend(raster.samples::<u16>().iter().flat_map(|sample| sample.to_be_bytes()));
    }
    Ok(file)
}
