//! GIF.

use gif::{ColorOutput, DecodeOptions, Encoder, Frame, MemoryLimit};

use crate::codec::cause::{CUT_SHORT, Coded};
use crate::codec::coding::{Decoded, FIRST_FRAME, Reader, Writer, admit};
use crate::codec::{metadata::Metadata, source::Source};
use crate::raster::{Channels, Depth, Raster};

pub const READER: Reader = Reader { extensions: &["gif"], recognises: |start| start.starts_with(b"GIF8"), decode };
pub const WRITER: Writer = Writer {
    channels: |_| Channels::Rgba,
    longest_side: 65_535,
    caveat: Some("holds only 256 colours, and no partial transparency"),
    ..Writer::basic("GIF", READER.extensions, encode)
};

fn decode(source: &mut dyn Source) -> Coded<Decoded> {
    let mut options = DecodeOptions::new();
    options.set_color_output(ColorOutput::RGBA);
    options.set_memory_limit(MemoryLimit::Unlimited);
    let mut decoder = options.read_info(source)?;
    let frame = decoder.next_frame_info()?.ok_or(CUT_SHORT)?;
    let [left, top, width, height] = [frame.left, frame.top, frame.width, frame.height].map(usize::from);
    // A frame may reach past the stated size, and browsers then show all of it.
    let size = [(left + width).max(decoder.width().into()), (top + height).max(decoder.height().into())];
    let mut canvas = Raster::zeroed(admit(size.map(|side| side as u64), Channels::Rgba, Depth::U8, 5)?);
    let mut pixels = vec![0; decoder.buffer_size()];
    decoder.read_into_buffer(&mut pixels)?;
    for (row, from) in canvas.bytes_mut().chunks_exact_mut(4 * size[0]).skip(top).zip(pixels.chunks(4 * width.max(1))) {
        row[4 * left..][..from.len()].copy_from_slice(from);
    }
    drop(pixels);
    let opaque = (!canvas.has_transparency()).then(|| canvas.converted(Channels::Rgb, Depth::U8).into_owned());
    let mut decoded = Decoded::from(opaque.unwrap_or(canvas));
    decoded.notice_if(matches!(decoder.next_frame_info(), Ok(Some(_))), FIRST_FRAME);
    decoded.metadata.profile = decoder.icc_profile().map(Into::into);
    Ok(decoded)
}

fn encode(raster: &Raster, _: &Metadata, _: Option<u8>) -> Coded<Vec<u8>> {
    /// The palette is learnt from one pixel in this many.
    const SAMPLING: i32 = 10;
    let (width, height) = (raster.width() as u16, raster.height() as u16);
    // The crate would make any alpha above 0 solid. Clear pixels get one colour, so as to take one palette entry.
    let on_or_off = |&[red, green, blue, alpha]: &[u8; 4]| if alpha < 128 { [0; 4] } else { [red, green, blue, 255] };
    let mut pixels: Vec<u8> = raster.bytes().as_chunks().0.iter().flat_map(on_or_off).collect();
    let mut encoder = Encoder::new(Vec::new(), width, height, &[])?;
    encoder.write_frame(&Frame::from_rgba_speed(width, height, &mut pixels, SAMPLING))?;
    Ok(encoder.into_inner()?)
}
