//! TIFF and BigTIFF. The decompressors come from crates. The layout is read here, because the `tiff` crate misreads
//! spare channels with a predictor, and refuses palettes, packed depths and planes in partial tiles.

mod block;
mod fax;
mod interpret;
mod layout;
mod samples;
mod tags;
mod write;

use super::jpeg;
use crate::codec::cause::{CAMERA_RAW, CUT_SHORT, Coded, refusal};
use crate::codec::coding::{Decoded, Reader, Samples, Writer};
use crate::codec::metadata::exif::Exif;
use crate::codec::metadata::ifd::{Directory, Header};
use crate::codec::source::Source;
use layout::Layout;
use tags::{compression, photometric};

pub const READER: Reader = Reader {
    extensions: &["tif", "tiff"],
    recognises: |start| matches!(start, [b'I', b'I', b'*' | b'+', 0, ..] | [b'M', b'M', 0, b'*' | b'+', ..]),
    decode,
};
pub const WRITER: Writer = Writer {
    samples: Samples::Any,
    holds_profile: |_| true,
    holds_dpi: true,
    holds_exif: true,
    ..Writer::basic("TIFF", READER.extensions, write::encode)
};

fn decode(source: &mut dyn Source) -> Coded<Decoded> {
    let header = Header::read(source)?;
    let (fields, next) = header.directory(source, header.first_directory)?;
    if fields.bytes(tags::DNG_VERSION).is_some() || (is_reduced(&fields) && fields.bytes(tags::SUB_IFDS).is_some()) {
        return Err(refusal(CAMERA_RAW).into());
    }
    // The defaults of these would give a wrong picture.
    let needed = [tags::BITS_PER_SAMPLE, tags::SAMPLE_FORMAT, tags::EXTRA_SAMPLES, tags::JPEG_TABLES];
    if needed.iter().any(|tag| fields.unreadable.contains(tag)) {
        return Err(CUT_SHORT.into());
    }
    let layout = Layout::new(&fields, header.big_endian)?;
    let mut decoded = match layout.compression {
        compression::OLD_JPEG => read_old_jpeg(source, &layout)?,
        _ => interpret::read(source, &layout)?,
    };
    if !matches!(layout.photometric, photometric::INKS | photometric::CIE_LAB | photometric::ICC_LAB) {
        decoded.metadata.profile = fields.bytes(tags::ICC_PROFILE).map(Into::into);
    }
    decoded.notice_if(
        !fields.unreadable.is_empty(),
        "the file is damaged or cut short, so some of its metadata is missing",
    );
    // The smaller copies that map programs add are no pages.
    let has_pages = next != 0 && header.directory(source, next).is_ok_and(|(page, _)| !is_reduced(&page));
    decoded.notice_if(has_pages, "it has several pages, and only the first was read");
    decoded.take_exif(Exif::with_main(fields.clone(), header, source));
    decoded.metadata.take_xmp(fields.bytes(tags::XMP));
    decoded.metadata.take_iptc(fields.bytes(tags::IPTC));
    Ok(decoded)
}

fn is_reduced(fields: &Directory) -> bool {
    fields.integer(tags::SUBFILE_TYPE).is_some_and(|flags| flags & 1 == 1)
}

/// Office scanners still write this form. It is read where it holds one whole JPEG.
fn read_old_jpeg(source: &mut dyn Source, layout: &Layout) -> Coded<Decoded> {
    let stated = layout.fields.integer(tags::OLD_JPEG_OFFSET).zip(layout.fields.integer(tags::OLD_JPEG_LENGTH));
    let first_strip = layout.offsets.first().copied().zip(layout.lengths.first().copied());
    let mut streams =
        [stated, first_strip].into_iter().flatten().filter_map(|(offset, length)| source.read_at(offset, length).ok());
    let is_whole = |decoded: &Decoded| {
        let shape = decoded.raster.shape();
        decoded.notices.is_empty() && shape.size() == layout.plane.size() && !shape.channels.has_alpha()
    };
    streams
        .find_map(|stream| jpeg::decode_pixels(&stream).ok().filter(is_whole))
        .ok_or_else(|| refusal("old-style JPEG TIFF").into())
}
