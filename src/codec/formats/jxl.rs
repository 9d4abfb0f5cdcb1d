//! JPEG XL, through jxl-oxide.

use jxl_oxide::image::BitDepth;
use jxl_oxide::{AllocTracker, AuxBoxData, JxlImage};

use crate::codec::cause::{CUT_SHORT, Coded};
use crate::codec::coding::{Decoded, FIRST_FRAME, Reader, admit};
use crate::codec::colour::{alpha, models::inks_to_srgb, profile};
use crate::codec::source::Source;
use crate::raster::{Channels, Depth, FloatScale, Raster, Sample, Shape, with_sample};

pub const READER: Reader = Reader {
    extensions: &["jxl"],
    recognises: |start| start.starts_with(b"\xff\x0a") || start.starts_with(b"\0\0\0\x0cJXL "),
    decode,
};

/// The decoder holds several planes of floats for each channel.
const WORKING_BYTES_A_SAMPLE: usize = 12;
/// What it may allocate besides, before and after the size is known.
const SPARE_BYTES: usize = 256 << 20;

fn decode(source: &mut dyn Source) -> Coded<Decoded> {
    let budget = AllocTracker::with_limit(SPARE_BYTES + 2 * source.remaining()? as usize);
    let image = JxlImage::builder().alloc_tracker(budget.clone()).read(source)?;
    let (header, format) = (&image.image_header().metadata, image.pixel_format());
    let depth = match header.bit_depth {
        BitDepth::IntegerSample { bits_per_sample: ..=8 } => Depth::U8,
        BitDepth::IntegerSample { bits_per_sample: ..=16 } => Depth::U16,
        _ => Depth::F32(FloatScale::Unit),
    };
    let working_bytes = WORKING_BYTES_A_SAMPLE * (3 + header.ec_info.len());
    let channels = Channels::ALL[format.channels().min(4) - 1];
    let shape = admit([image.width().into(), image.height().into()], channels, depth, working_bytes)?;
    budget.expand_limit(4 * working_bytes * shape.pixels());
    if image.num_loaded_keyframes() == 0 {
        return Err(CUT_SHORT.into());
    }
    // The decoder applies the orientation.
    let render = image.render_frame(0)?;
    let mut stream = render.stream();
    let mut decoded = Decoded::from(with_sample!(depth, T => if format.has_black() {
        let mut samples = vec![T::default(); shape.pixels() * format.channels()];
        stream.write_to_buffer(&mut samples);
        from_inks(&samples, shape, format.has_alpha(), image.original_icc())
    } else {
        let mut raster = Raster::zeroed(shape);
        stream.write_to_buffer(raster.samples_mut::<T>());
        raster
    }));
    if header.ec_info.iter().find_map(|channel| channel.alpha_associated()) == Some(true) {
        alpha::unpremultiply(&mut decoded.raster);
    }
    if let Ok(AuxBoxData::Data(exif)) = image.aux_boxes().first_exif() {
        decoded.take_exif_block(exif.payload().get(exif.tiff_header_offset() as usize..));
        decoded.orientation = 1;
    }
    if let AuxBoxData::Data(packet) = image.aux_boxes().first_xml() {
        decoded.metadata.take_xmp(Some(packet));
    }
    match image.rendered_cicp() {
        _ if format.has_black() => {}
        Some([primaries, transfer, ..]) => {
            profile::apply_cicp([primaries.into(), transfer.into()], channels, &mut decoded.metadata);
        }
        None => decoded.metadata.profile = Some(image.rendered_icc().into()),
    }
    decoded.notice_if(image.num_loaded_keyframes() > 1, FIRST_FRAME);
    Ok(decoded)
}

/// JPEG XL stores inks inverted.
fn from_inks<T: Sample>(samples: &[T], shape: Shape, has_alpha: bool, profile: Option<&[u8]>) -> Raster {
    let pixels = || samples.chunks_exact(4 + usize::from(has_alpha));
    let inverted = |ink: &T| T::from_f32(shape.depth.white() - ink.to_f32());
    let inks: Vec<_> = pixels().flat_map(|pixel| pixel[..4].iter().map(inverted)).collect();
    let colour = inks_to_srgb(&Raster::from_samples(shape.width, shape.height, Channels::Rgba, &inks), profile);
    if !has_alpha {
        return colour;
    }
    let alpha: Vec<_> = pixels().map(|pixel| pixel[4]).collect();
    alpha::attached(&colour, &Raster::from_samples(shape.width, shape.height, Channels::Grey, &alpha))
}
