//! TIFF, through the `tiff` crate, which hands over samples as they are stored.

use std::io::Cursor;
use std::ops::Range;

use tiff::decoder::{BufferLayoutPreference, Decoder, DecodingResult, Limits, ifd::Value};
use tiff::encoder::colortype::{Gray8, Gray16, RGB8, RGB16};
use tiff::encoder::{Compression, DeflateLevel, Predictor, Rational, TiffEncoder, TiffValue};
use tiff::tags::{ByteOrder, ExtraSamples, ResolutionUnit, Tag, Type};

use super::float::{self, Light};
use super::{Coded, Decoded, Metadata, Source, colour, exif, load};
use crate::raster::{Channels, Depth, Raster, Sample, Shape, with_sample};

// Values of the photometric interpretation.
const WHITE_IS_ZERO: u16 = 0;
const BLACK_IS_ZERO: u16 = 1;
const RGB: u16 = 2;
const PALETTE: u16 = 3;
const INKS: u16 = 5;
const Y_CB_CR: u16 = 6;

const DNG_VERSION: Tag = Tag::Unknown(50706);

fn open(source: &mut dyn Source) -> Coded<Decoder<&mut dyn Source>> {
    // The pixel limit bounds the pixels, and the crate's own limit still bounds the tags.
    let mut limits = Limits::default();
    (limits.decoding_buffer_size, limits.intermediate_buffer_size) = (usize::MAX, usize::MAX);
    Ok(Decoder::new(source)?.with_limits(limits))
}

pub fn decode(source: &mut dyn Source) -> Coded<Decoded> {
    let mut decoder = open(source)?;
    let is_preview = decoder.find_tag_unsigned::<u32>(Tag::NewSubfileType)?.is_some_and(|flags| flags & 1 == 1);
    if decoder.find_tag(DNG_VERSION)?.is_some() || (is_preview && decoder.find_tag(Tag::SubIfd)?.is_some()) {
        return Err(load::refusal(load::CAMERA_RAW).into());
    }
    let mut profile = decoder.get_tag_u8_vec(Tag::IccProfile).ok();
    let model = decoder.get_tag_unsigned(Tag::PhotometricInterpretation)?;
    let mut decoded = match model {
        WHITE_IS_ZERO | BLACK_IS_ZERO => read_samples(&mut decoder, 1)?,
        RGB | Y_CB_CR => read_samples(&mut decoder, 3)?,
        INKS => read_inks(&mut decoder, profile.take().as_deref())?,
        PALETTE => read_palette(&mut decoder)?.into(),
        _ => return Err(load::refusal("Lab or LogLuv TIFF").into()),
    };
    if model == Y_CB_CR {
        with_sample!(decoded.raster.shape().depth, T => colour::y_cb_cr_to_rgb(decoded.raster.samples_mut::<T>()));
    }

    let [across, down] = [Tag::XResolution, Tag::YResolution].map(|tag| match decoder.get_tag(tag) {
        Ok(Value::Rational(numerator, denominator)) => Some(f64::from(numerator) / f64::from(denominator)),
        _ => None,
    });
    let dpi = exif::dpi(decoder.get_tag_u32(Tag::ResolutionUnit).ok(), across, down);
    decoded.metadata = Metadata { profile: profile.map(Into::into), dpi };
    decoded.orientation = decoder.get_tag_unsigned(Tag::Orientation).unwrap_or(1);
    decoded.notices.extend(decoder.more_images().then(|| "it has several pages, and only the first was read".into()));
    Ok(decoded)
}

#[derive(Clone, Copy, PartialEq)]
enum Alpha {
    Straight,
    Premultiplied,
}

/// What follows the first `colours` samples of each pixel.
fn alpha_after(decoder: &mut Decoder<&mut dyn Source>, colours: usize) -> Coded<Option<Alpha>> {
    let has_more = usize::from(decoder.colortype()?.num_samples()) > colours;
    let kinds = decoder.get_tag_u16_vec(Tag::ExtraSamples).unwrap_or_default();
    Ok(match kinds.first().copied().and_then(ExtraSamples::from_u16) {
        Some(ExtraSamples::Unspecified) => None,
        Some(ExtraSamples::AssociatedAlpha) => has_more.then_some(Alpha::Premultiplied),
        _ => has_more.then_some(Alpha::Straight),
    })
}

/// Reads the first `colours` samples of each pixel, and alpha.
fn read_samples(decoder: &mut Decoder<&mut dyn Source>, colours: usize) -> Coded<Decoded> {
    let alpha = alpha_after(decoder, colours)?;
    Stored::read(decoder)?.pick(0..colours + usize::from(alpha.is_some()), alpha == Some(Alpha::Premultiplied))
}

/// Four inks fill a raster, so their alpha is picked apart.
fn read_inks(decoder: &mut Decoder<&mut dyn Source>, profile: Option<&[u8]>) -> Coded<Decoded> {
    let kind = alpha_after(decoder, 4)?;
    // The block frees the stored samples before the conversion allocates.
    let (mut decoded, alpha) = {
        let stored = Stored::read(decoder)?;
        (stored.pick(0..4, false)?, kind.map(|_| stored.pick(4..5, false)).transpose()?)
    };
    let Some(Decoded { raster: alpha, .. }) = alpha else {
        return Ok(Decoded { raster: colour::inks_to_srgb(&decoded.raster, profile), ..decoded });
    };
    let (inks, depth) = (&mut decoded.raster, alpha.shape().depth);
    with_sample!(depth, T => {
        if kind == Some(Alpha::Premultiplied) {
            inks.samples_mut::<T>().chunks_exact_mut(4).zip(alpha.samples()).for_each(|(inks, alpha)| divide(inks, *alpha));
        }
        let mut raster = colour::inks_to_srgb(inks, profile).converted(Channels::Rgba, depth).into_owned();
        raster.samples_mut::<T>().chunks_exact_mut(4).zip(alpha.samples()).for_each(|(pixel, alpha)| pixel[3] = *alpha);
        Ok(Decoded { raster, ..decoded })
    }, floats => Err("Diptych does not read CMYK in floats".into()))
}

/// Every sample of the picture, decompressed.
struct Stored {
    samples: DecodingResult,
    layout: BufferLayoutPreference,
    /// Of one channel.
    plane: Shape,
    channels: usize,
    bits: u8,
}

impl Stored {
    fn read(decoder: &mut Decoder<&mut dyn Source>) -> Coded<Self> {
        let ((width, height), kind) = (decoder.dimensions()?, decoder.colortype()?);
        let (channels, bits) = (usize::from(kind.num_samples()), kind.bit_depth());
        let depth = if bits > 8 { Depth::U16 } else { Depth::U8 };
        let plane =
            Shape { width: width as usize, height: height as usize, channels: Channels::Grey, depth }.checked()?;
        if channels > 8 {
            return Err(format!("it has {channels} samples a pixel, which is more than a picture has").into());
        }
        let mut samples = DecodingResult::U8(Vec::new());
        let layout = decoder.read_image_to_buffer(&mut samples)?;
        Ok(Self { samples, layout, plane, channels, bits })
    }

    /// Up to four samples of each pixel. If they are `premultiplied`, the last is alpha.
    fn pick(&self, wanted: Range<usize>, premultiplied: bool) -> Coded<Decoded> {
        let (shape, bits) = (self.plane.with_channels(Channels::ALL[wanted.len() - 1]), self.bits);
        let place = Placement::new(&self.layout, shape, bits.into(), self.channels, wanted.start);
        let floats = |values: Vec<f32>| float::to_16_bits(shape, &values, Light::Encoded, premultiplied);
        let narrowed =
            |raster: Raster| Decoded { notices: vec![format!("its {bits}-bit values became 16-bit")], ..raster.into() };
        let mut decoded = match (&self.samples, bits) {
            (DecodingResult::U8(bytes), 1 | 2 | 4 | 8) => {
                let top = u8::MAX >> (8 - bits);
                place.raster(|bit| (bytes[bit / 8] >> (8 - usize::from(bits) - bit % 8) & top) * (u8::MAX / top)).into()
            }
            (DecodingResult::U16(words), 16) => place.raster(|bit| words[bit / 16]).into(),
            (DecodingResult::I16(words), 16) => place.raster(|bit| words[bit / 16].cast_unsigned() ^ 0x8000).into(),
            (DecodingResult::U32(words), 32) => narrowed(place.raster(|bit| (words[bit / 32] >> 16) as u16)),
            (DecodingResult::F16(values), _) => return Ok(floats(place.gather(|bit| values[bit / 16].to_f32()))),
            (DecodingResult::F32(values), _) => return Ok(floats(place.gather(|bit| values[bit / 32]))),
            (DecodingResult::F64(values), _) => return Ok(floats(place.gather(|bit| values[bit / 64] as f32))),
            _ => return Err(load::refusal(&format!("{bits}-bit TIFF")).into()),
        };
        if premultiplied {
            with_sample!(shape.depth, T => divide_by_alpha(decoded.raster.samples_mut::<T>(), wanted.len()), floats => ());
        }
        Ok(decoded)
    }
}

/// In bits: where the decoder's buffer has the first sample, and how far apart its rows, pixels and channels.
struct Placement {
    shape: Shape,
    first: usize,
    row: usize,
    pixel: usize,
    channel: usize,
}

impl Placement {
    fn new(layout: &BufferLayoutPreference, shape: Shape, bits: usize, channels: usize, skipped: usize) -> Self {
        let [row, plane] = [layout.row_stride, layout.plane_stride].map(|bytes| 8 * bytes.map_or(0, usize::from));
        let (pixel, channel) = if layout.planes > 1 { (bits, plane) } else { (bits * channels, bits) };
        Self { shape, first: skipped * channel, row, pixel, channel }
    }

    fn gather<T>(&self, at_bit: impl Fn(usize) -> T) -> Vec<T> {
        let mut samples = Vec::with_capacity(self.shape.row_samples() * self.shape.height);
        for y in 0..self.shape.height {
            for start in (0..self.shape.width).map(|x| self.first + y * self.row + x * self.pixel) {
                samples.extend((0..self.shape.channels.count()).map(|channel| at_bit(start + channel * self.channel)));
            }
        }
        samples
    }

    fn raster<T: Sample>(&self, at_bit: impl Fn(usize) -> T) -> Raster {
        Raster::from_samples(self.shape.width, self.shape.height, self.shape.channels, &self.gather(at_bit))
    }
}

fn divide_by_alpha<T: crate::raster::Integer>(samples: &mut [T], channels: usize) {
    for pixel in samples.chunks_exact_mut(channels) {
        let (colours, alpha) = pixel.split_at_mut(channels - 1);
        divide(colours, alpha[0]);
    }
}

fn divide<T: crate::raster::Integer>(colours: &mut [T], alpha: T) {
    let alpha = alpha.level().max(1);
    for sample in colours {
        *sample = T::from_level(((sample.level() * T::WHITE + alpha / 2) / alpha).min(T::WHITE));
    }
}

fn read_palette(decoder: &mut Decoder<&mut dyn Source>) -> Coded<Raster> {
    let palette = decoder.get_tag_u16_vec(Tag::ColorMap)?;
    let indices = read_samples(&mut open(&mut Cursor::new(relabelled_as_grey(decoder)?))?, 1)?.raster;
    let (shape, entries) = (indices.shape(), palette.len() / 3);
    let channels = Channels::new(true, shape.channels.has_alpha());
    let mut raster = Raster::for_overwrite(Shape { depth: Depth::U8, channels, ..shape });
    for (at, pixel) in raster.bytes_mut().chunks_exact_mut(channels.count()).enumerate() {
        let level = |channel| usize::from(indices.sample(at % shape.width, at / shape.width, channel));
        let index = level(0) * (entries - 1) / shape.depth.white() as usize;
        for (channel, sample) in pixel.iter_mut().enumerate() {
            *sample = if channel < 3 { (palette[channel * entries + index] >> 8) as u8 } else { level(1) as u8 };
        }
    }
    Ok(raster)
}

/// The crate refuses palettes, so it is given a copy of the file that calls the indices grey.
fn relabelled_as_grey(decoder: &mut Decoder<&mut dyn Source>) -> Coded<Vec<u8>> {
    let (order, directory) = (decoder.byte_order(), decoder.ifd_pointer().map_or(0, |pointer| pointer.0 as usize));
    let word = |value: u16| if order == ByteOrder::LittleEndian { value.to_le_bytes() } else { value.to_be_bytes() };
    let mut file = Vec::new();
    decoder.inner().rewind()?;
    decoder.inner().read_to_end(&mut file)?;
    let entry = [word(Tag::PhotometricInterpretation.to_u16()), word(Type::SHORT.to_u16())];
    let words = file[directory..].as_chunks_mut::<2>().0;
    let entry_start = words.windows(2).position(|pair| pair == entry).unwrap_or(words.len());
    let value = words[entry_start..].iter_mut().skip(entry.len()).find(|value| **value == word(PALETTE));
    *value.ok_or("its palette is damaged")? = word(BLACK_IS_ZERO);
    Ok(file)
}

pub fn encode(raster: &Raster, metadata: &Metadata, file: &mut Vec<u8>) -> Coded<()> {
    match (raster.shape().channels.has_colour(), raster.shape().depth) {
        (false, Depth::U8) => encode_as::<Gray8>(raster, metadata, file),
        (false, _) => encode_as::<Gray16>(raster, metadata, file),
        (true, Depth::U8) => encode_as::<RGB8>(raster, metadata, file),
        (true, _) => encode_as::<RGB16>(raster, metadata, file),
    }
}

fn encode_as<Kind>(raster: &Raster, metadata: &Metadata, file: &mut Vec<u8>) -> Coded<()>
where
    Kind: tiff::encoder::colortype::ColorType<Inner: Sample>,
    [Kind::Inner]: TiffValue,
{
    let has_alpha = raster.shape().channels.has_alpha();
    // The crate's predictor does not know about extra samples.
    let predictor = if has_alpha { Predictor::None } else { Predictor::Horizontal };
    let mut encoder = TiffEncoder::new(Cursor::new(file))?
        .with_compression(Compression::Deflate(DeflateLevel::Fast))
        .with_predictor(predictor);
    let mut image = encoder.new_image::<Kind>(raster.width() as u32, raster.height() as u32)?;
    if has_alpha {
        image.extra_samples(&[ExtraSamples::UnassociatedAlpha])?;
    }
    if let Some(profile) = &metadata.profile {
        let entry = image.encoder().write_entry_bytes(Type::UNDEFINED, profile)?;
        image.encoder().extend_from(&[(Tag::IccProfile, entry)].into_iter().collect());
    }
    if let Some(dpi) = metadata.dpi {
        let [across, down] = dpi.map(|dpi| Rational { n: (dpi * 100.0).round() as u32, d: 100 });
        image.resolution(ResolutionUnit::Inch, across);
        image.y_resolution(down);
    }
    Ok(image.write_data(raster.samples())?)
}
