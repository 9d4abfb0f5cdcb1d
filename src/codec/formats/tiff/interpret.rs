//! From a page's stored samples to colours, by its photometric interpretation.

use rayon::prelude::*;

use super::layout::Layout;
use super::samples;
use super::tags::{self, extra, photometric};
use crate::codec::cause::{CAMERA_RAW, Coded, DAMAGED, refusal};
use crate::codec::coding::Decoded;
use crate::codec::colour::alpha;
use crate::codec::colour::models::{LumaWeights, inks_to_srgb, lab_to_srgb, map_pixels};
use crate::codec::numbers::{NumberKind, from_counts};
use crate::codec::source::Source;
use crate::raster::{Channels, Depth, FloatScale, Raster, Sample, with_sample};

#[derive(Clone, Copy)]
struct Alpha {
    sample: usize,
    is_premultiplied: bool,
}

pub fn read(source: &mut dyn Source, layout: &Layout) -> Coded<Decoded> {
    let colours = colour_samples(layout)?;
    let alpha = find_alpha(layout, colours);
    let wanted: Vec<_> = (0..colours).chain(alpha.map(|alpha| alpha.sample)).collect();
    let mut decoded = match layout.photometric {
        photometric::INKS if colours == 4 => read_inks(source, layout, alpha)?,
        photometric::PALETTE => read_palette(source, layout, &wanted)?,
        _ => read_colours(source, layout, &wanted)?,
    };
    if alpha.is_some_and(|alpha| alpha.is_premultiplied) && colours < 4 {
        alpha::unpremultiply(&mut decoded.raster);
    }
    let (all, read) = (layout.samples, wanted.len());
    decoded
        .notice_if(all > read, &format!("it has {all} channels, and only the {read} that make the picture were read"));
    Ok(decoded)
}

fn colour_samples(layout: &Layout) -> Coded<usize> {
    use photometric::*;
    match (layout.photometric, layout.samples) {
        (COLOUR_FILTER_ARRAY | LINEAR_RAW, _) => Err(refusal(CAMERA_RAW).into()),
        (WHITE_IS_ZERO | BLACK_IS_ZERO | PALETTE | MASK, 1..) | (RGB | YCBCR | CIE_LAB | ICC_LAB, 1 | 2) => Ok(1),
        (RGB | YCBCR | CIE_LAB | ICC_LAB, 3..) => Ok(3),
        (INKS, 4..) => Ok(4),
        (_, 0) => Err(DAMAGED.into()),
        (INKS, _) => Err(refusal("spot-colour TIFF").into()),
        (32844 | 32845, _) => Err(refusal("LogLuv TIFF").into()),
        (code, _) => Err(refusal(&format!("photometric {code} TIFF")).into()),
    }
}

fn find_alpha(layout: &Layout, colours: usize) -> Option<Alpha> {
    let mut kinds = layout.fields.integers(tags::EXTRA_SAMPLES);
    if kinds.is_empty() && layout.samples == colours + 1 {
        kinds.push(extra::STRAIGHT_ALPHA.into());
    }
    let first = layout.samples.saturating_sub(kinds.len()).max(colours);
    (first..layout.samples).zip(kinds).find_map(|(sample, kind)| {
        let is_premultiplied = kind == u64::from(extra::PREMULTIPLIED_ALPHA);
        (is_premultiplied || kind == u64::from(extra::STRAIGHT_ALPHA)).then_some(Alpha { sample, is_premultiplied })
    })
}

/// The largest value that an integer sample can have.
fn top(layout: &Layout) -> f32 {
    (u64::MAX >> (64 - layout.bits) >> u8::from(layout.kind == NumberKind::Signed)) as f32
}

fn map_samples(raster: &mut Raster, channels: usize, map: impl Fn(f32) -> f32 + Sync) {
    let shape = raster.shape();
    with_sample!(shape.depth, T => raster.samples_mut::<T>().par_chunks_mut(shape.row_samples()).for_each(|row| {
        for pixel in row.chunks_exact_mut(shape.channels.count()) {
            pixel[..channels].iter_mut().for_each(|sample| *sample = T::from_f32(map(sample.to_f32())));
        }
    }));
}

/// With an integer's largest value as the raster's white.
fn read_levels(source: &mut dyn Source, layout: &Layout, wanted: &[usize]) -> Coded<Decoded> {
    let mut decoded = samples::read(source, layout, wanted)?;
    let gain = layout.plane.depth.white() / top(layout);
    if layout.kind != NumberKind::Float && gain != 1.0 {
        map_samples(&mut decoded.raster, wanted.len(), |value| value * gain);
    }
    Ok(decoded)
}

fn read_colours(source: &mut dyn Source, layout: &Layout, wanted: &[usize]) -> Coded<Decoded> {
    let channels = Channels::ALL[wanted.len() - 1];
    let is_plain = matches!(layout.photometric, photometric::BLACK_IS_ZERO | photometric::RGB);
    if is_plain && layout.kind != NumberKind::Float && layout.plane.depth.is_float() && !channels.has_alpha() {
        let Decoded { raster, notices, .. } = samples::read(source, layout, wanted)?;
        let mut counts = from_counts(raster);
        counts.notices.extend(notices);
        return Ok(counts);
    }
    let mut decoded = read_levels(source, layout, wanted)?;
    let (raster, white) = (&mut decoded.raster, layout.plane.depth.white());
    match layout.photometric {
        photometric::WHITE_IS_ZERO => map_samples(raster, 1, |value| white - value),
        photometric::CIE_LAB | photometric::ICC_LAB => convert_lab(raster, layout),
        photometric::YCBCR if channels.has_colour() && (layout.is_planar || !layout.has_embedded_pictures()) => {
            convert_ycbcr(raster, layout);
        }
        _ => {}
    }
    if layout.kind == NumberKind::Float {
        decoded.raster = decoded.raster.with_scale(match layout.fields.reals(tags::MAX_SAMPLE_VALUE).first() {
            Some(255.0) => FloatScale::EightBit,
            Some(65535.0) => FloatScale::SixteenBit,
            _ => FloatScale::Unit,
        });
    }
    Ok(decoded)
}

fn convert_lab(raster: &mut Raster, layout: &Layout) {
    let (shape, is_float) = (raster.shape(), layout.kind == NumberKind::Float);
    let white = shape.depth.white();
    let lightness = |value: f32| if is_float { value } else { value / white * 100.0 };
    // The two colour axes run from -128 to 127, in two's complement or else offset.
    let axis = |value: f32| match value / (white + 1.0) * 256.0 {
        _ if is_float => value,
        level if layout.photometric == photometric::ICC_LAB => level - 128.0,
        level => (level + 128.0) % 256.0 - 128.0,
    };
    if shape.channels.has_colour() {
        map_pixels(raster, |[l, a, b]| lab_to_srgb([lightness(l), axis(a), axis(b)]).map(|value| value * white));
    } else {
        map_samples(raster, 1, |l| lab_to_srgb([lightness(l), 0.0, 0.0])[1] * white);
    }
}

fn convert_ycbcr(raster: &mut Raster, layout: &Layout) {
    let weights = match layout.fields.reals(tags::YCBCR_COEFFICIENTS)[..] {
        [red, _, blue] => LumaWeights { red: red as f32, blue: blue as f32 },
        _ => LumaWeights::BT_601,
    };
    let (matrix, depth) = (weights.to_rgb_matrix(), raster.shape().depth);
    let (white, middle) = (depth.white(), depth.mid_grey());
    let stated =
        <[f64; 6]>::try_from(layout.fields.reals(tags::REFERENCE_BLACK_WHITE)).ok().filter(|_| layout.bits == 8);
    // For each sample, the levels of zero and of its largest value.
    let references =
        stated.map_or([0.0, white, middle, white, middle, white], |levels| levels.map(|level| level as f32));
    map_pixels(raster, |stored| {
        let [luma, blue, red] = [0, 1, 2].map(|index| {
            let (zero, most) = (references[2 * index], references[2 * index + 1]);
            (stored[index] - zero) / (most - zero) * if index == 0 { white } else { white - middle }
        });
        matrix.map(|row| row[0] * luma + row[1] * blue + row[2] * red)
    });
}

/// Four inks fill a raster, so their alpha is read apart.
fn read_inks(source: &mut dyn Source, layout: &Layout, alpha: Option<Alpha>) -> Coded<Decoded> {
    let (mut inks, profile) = (read_levels(source, layout, &[0, 1, 2, 3])?, layout.fields.bytes(tags::ICC_PROFILE));
    let Some(alpha) = alpha else { return Ok(Decoded { raster: inks_to_srgb(&inks.raster, profile), ..inks }) };
    let (opacities, depth) = (read_levels(source, layout, &[alpha.sample])?.raster, layout.plane.depth);
    if alpha.is_premultiplied {
        with_sample!(depth, T => for (pixel, opacity) in inks.raster.samples_mut::<T>().chunks_exact_mut(4).zip(opacities.samples::<T>()) {
            alpha::divide(pixel, opacity.to_f32() / depth.white());
        });
    }
    Ok(Decoded { raster: alpha::attached(&inks_to_srgb(&inks.raster, profile), &opacities), ..inks })
}

fn read_palette(source: &mut dyn Source, layout: &Layout, wanted: &[usize]) -> Coded<Decoded> {
    let palette = layout.fields.integers(tags::COLOUR_MAP);
    let entries = palette.len() / 3;
    if entries == 0 || layout.plane.depth.is_float() {
        return Err("its palette is damaged".into());
    }
    // Entries have 16 bits, but some writers put 8 in them.
    let shift = if palette.iter().all(|level| *level < 256) { 0 } else { 8 };
    let indices = samples::read(source, layout, wanted)?;
    let shape = layout.plane.with_channels(Channels::new(true, wanted.len() > 1)).with_depth(Depth::U8);
    let mut raster = Raster::for_overwrite(shape);
    raster.bytes_mut().par_chunks_mut(shape.row_bytes()).enumerate().for_each(|(y, row)| {
        for (x, pixel) in row.chunks_exact_mut(shape.channels.count()).enumerate() {
            let index = (indices.raster.value(x, y, 0) as usize).min(entries - 1);
            for (channel, sample) in pixel.iter_mut().enumerate() {
                *sample = match channel {
                    0..3 => (palette[channel * entries + index] >> shift) as u8,
                    _ => u8::from_f32(indices.raster.value(x, y, 1) / top(layout) * 255.0),
                };
            }
        }
    });
    Ok(Decoded { raster, ..indices })
}
