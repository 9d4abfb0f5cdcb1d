//! PNG, through the `png` crate.

mod chunks;
mod effort;

use std::borrow::Cow;

use png::{BitDepth, Decoder, Encoder, Limits, PixelDimensions, Transformations, Unit, chunk::ChunkType};

use crate::codec::cause::Coded;
use crate::codec::coding::{Decoded, FIRST_FRAME, METRES_AN_INCH, Reader, Samples, Writer, admit};
use crate::codec::{metadata::Metadata, source::Source};
use crate::raster::{Channels, Depth, Raster};

pub const READER: Reader = Reader { extensions: &["png"], recognises: |start| start.starts_with(b"\x89PNG"), decode };
pub const WRITER: Writer = Writer {
    samples: Samples::Integers,
    holds_profile: |_| true,
    holds_dpi: true,
    holds_exif: true,
    ..Writer::basic("PNG", READER.extensions, encode)
};

/// For the decoder's own rows and metadata: the longest row that the limits allow.
const DECODER_BYTES: usize = 1 << 30;

fn decode(source: &mut dyn Source) -> Coded<Decoded> {
    let mut decoder = Decoder::new_with_limits(&mut *source, Limits { bytes: DECODER_BYTES });
    decoder.set_transformations(Transformations::EXPAND);
    // The crate would refuse the picture for a fault in its text.
    decoder.set_ignore_text_chunk(true);
    let size = <[u32; 2]>::from(decoder.read_header_info()?.size()).map(u64::from);
    admit(size, Channels::Grey, Depth::U8, 0)?;
    let mut reader = decoder.read_info()?;
    let (kind, bits) = reader.output_color_type();
    let depth = if bits == BitDepth::Sixteen { Depth::U16 } else { Depth::U8 };
    let mut decoded = Decoded::from(Raster::zeroed(admit(size, Channels::ALL[kind.samples() - 1], depth, 0)?));
    reader.next_frame(decoded.raster.bytes_mut())?;
    swap_to_or_from_big_endian(&mut decoded.raster);
    // EXIF may follow the pixels.
    decoded.notice_if(reader.finish().is_err(), "the file is damaged or cut short after its pixels");

    let info = reader.info();
    let density = info.pixel_dims.filter(|density| density.unit == Unit::Meter);
    decoded.metadata.dpi =
        density.map(|density| [density.xppu, density.yppu].map(|pixels| f64::from(pixels) * METRES_AN_INCH));
    chunks::read_colour(info, &mut decoded);
    decoded.take_exif_block(info.exif_metadata.as_deref());
    decoded.notice_if(info.animation_control.is_some_and(|control| control.num_frames > 1), FIRST_FRAME);
    drop(reader);
    chunks::read_text(source, &mut decoded.metadata);
    Ok(decoded)
}

fn encode(raster: &Raster, metadata: &Metadata, _: Option<u8>) -> Coded<Vec<u8>> {
    let mut stored = Cow::Borrowed(raster);
    if raster.shape().depth == Depth::U16 {
        swap_to_or_from_big_endian(stored.to_mut());
    }
    let mut info = effort::header(raster.shape());
    info.icc_profile = metadata.profile.as_deref().filter(|_| metadata.png_colour.is_empty()).map(Cow::Borrowed);
    info.exif_metadata = (!metadata.exif.is_empty()).then(|| metadata.exif.block(None).into());
    info.utf8_text = chunks::text(metadata);
    info.pixel_dims = metadata.dpi.map(|dpi| {
        let [xppu, yppu] = dpi.map(|dpi| (dpi / METRES_AN_INCH).round() as u32);
        PixelDimensions { xppu, yppu, unit: Unit::Meter }
    });
    let mut file = Vec::new();
    let mut encoder = Encoder::with_info(&mut file, info)?;
    effort::choose(&stored)?.apply(&mut encoder);
    let mut writer = encoder.write_header()?;
    for (name, body) in &metadata.png_colour {
        writer.write_chunk(ChunkType(*name), body)?;
    }
    writer.write_image_data(stored.bytes())?;
    writer.finish()?;
    Ok(file)
}

fn swap_to_or_from_big_endian(raster: &mut Raster) {
    if raster.shape().depth == Depth::U16 {
        raster.samples_mut::<u16>().iter_mut().for_each(|sample| *sample = sample.to_be());
    }
}
