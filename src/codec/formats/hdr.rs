//! Radiance's RGBE, which is linear light.

use std::io::Read;

use image::codecs::hdr::HdrDecoder;

use super::image_crate;
use crate::codec::cause::Coded;
use crate::codec::coding::{Decoded, Reader};
use crate::codec::source::Source;

pub const READER: Reader = Reader { extensions: &["hdr"], recognises: |start| start.starts_with(b"#?"), decode };

fn decode(source: &mut dyn Source) -> Coded<Decoded> {
    // The first line names whichever program wrote the file, and the crate knows only one.
    source.skip_until(b'\n')?;
    Ok(image_crate::read(HdrDecoder::new(b"#?RADIANCE\n".chain(source))?)?.into())
}
