//! Floating-point files, which become 16-bit.

use std::io::Cursor;

use rayon::prelude::*;
use zune_ppm::PPMDecoder;
use zune_ppm::zune_core::options::DecoderOptions;
use zune_ppm::zune_core::result::DecodingResult;

use super::{Coded, Decoded, Source};
use crate::raster::{Channels, Depth, Raster, Sample, Shape, linear_to_srgb};

#[derive(Clone, Copy, PartialEq)]
pub enum Light {
    /// Proportional to light, as EXR, HDR and PFM are by definition.
    Linear,
    /// Ready for the screen, or described by a profile.
    Encoded,
}

pub fn to_16_bits(shape: Shape, values: &[f32], light: Light, premultiplied: bool) -> Decoded {
    let (count, has_alpha) = (shape.channels.count(), shape.channels.has_alpha());
    let colours = count - usize::from(has_alpha);
    let all = || values.chunks_exact(count).flat_map(|pixel| &pixel[..colours]).filter(|value| value.is_finite());
    let bright = all().filter(|value| **value > 1.0).count();
    // A file mostly above 1 holds measurements or 8-bit levels, which clipping would turn to white.
    let measured = bright > all().filter(|value| **value > 0.0).count() / 2;
    let top = if measured { all().fold(1.0, |top, value| value.max(top)) } else { 1.0 };

    let mut raster = Raster::for_overwrite(shape);
    raster.samples_mut::<u16>().par_chunks_mut(count).zip(values.par_chunks(count)).for_each(|(pixel, values)| {
        let alpha = if has_alpha { values[colours] } else { 1.0 };
        let divisor = if premultiplied && alpha > 0.0 { top * alpha.min(1.0) } else { top };
        pixel[count - 1] = u16::from_f32(alpha * 65535.0);
        for (sample, value) in pixel[..colours].iter_mut().zip(values) {
            let fraction = f64::from(value / divisor);
            let encoded = if light == Light::Linear { linear_to_srgb(fraction) } else { fraction };
            *sample = u16::from_f32(encoded as f32 * 65535.0);
        }
    });
    let range = match (measured, bright) {
        (true, _) => format!(", with {top} as white"),
        (false, 0) => String::new(),
        (false, _) => ", and those above 1 were clipped".into(),
    };
    Decoded { notices: vec![format!("its floating-point values became 16-bit{range}")], ..raster.into() }
}

pub fn decode_pfm(source: &mut dyn Source) -> Coded<Decoded> {
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes)?;
    let unlimited = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = PPMDecoder::new_with_options(Cursor::new(&bytes), unlimited);
    let damaged = |_| "the PFM is damaged or cut short";
    decoder.decode_headers().map_err(damaged)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let shape =
        Shape { width, height, channels: Channels::new(bytes[1] == b'F', false), depth: Depth::U16 }.checked()?;
    match decoder.decode().map_err(damaged)? {
        DecodingResult::F32(values) => Ok(to_16_bits(shape, &values, Light::Linear, false)),
        _ => Err("the PFM holds no floating-point values".into()),
    }
}
