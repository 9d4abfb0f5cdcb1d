//! Conversions by way of linear light, for what an ICC transform would clip: floats, PQ and HLG.

use libm::{exp, log, pow};
use moxcms::{ColorProfile, ToneCurveEvaluator};
use rayon::prelude::*;

use super::icc;
use super::profile::{Matrix, curves, multiply, to_srgb_matrix};
use crate::cancel::Cancel;
use crate::codec::metadata::HdrTransfer;
use crate::raster::{Depth, FloatScale, Raster, Sample, linear_to_srgb, srgb_to_linear, with_sample};

/// Diffuse white in nits, by BT.2408.
const REFERENCE_WHITE: f64 = 203.0;
/// Light below this, with diffuse white at 1, is shown as it is. The rest is compressed into what is left.
const KNEE: f64 = 0.6;
// The constants of BT.2100.
const PQ_PEAK: f64 = 10_000.0;
const PQ_M: [f64; 2] = [2610.0 / 16384.0, 2523.0 / 32.0];
const PQ_C: [f64; 3] = [3424.0 / 4096.0, 2413.0 / 128.0, 2392.0 / 128.0];
const HLG_PEAK: f64 = 1000.0;
const HLG_GAMMA: f64 = 1.2;
const HLG_ABC: [f64; 3] = [0.178_832_77, 0.284_668_92, 0.559_910_73];

/// How a picture's values become linear light in sRGB's primaries.
struct Linearisation {
    is_linear: bool,
    hdr: Option<HdrTransfer>,
    curves: Option<Vec<Box<dyn ToneCurveEvaluator + Send + Sync>>>,
    matrix: Option<Matrix>,
}

impl Linearisation {
    fn new(depth: Depth, profile: Option<&ColorProfile>, hdr: Option<HdrTransfer>) -> Self {
        let evaluators = |profile| curves(profile)?.iter().map(|curve| curve.make_linear_evaluator().ok()).collect();
        Self {
            is_linear: depth.is_linear(),
            hdr,
            curves: profile.and_then(evaluators),
            matrix: profile.map(to_srgb_matrix),
        }
    }

    fn apply(&self, values: [f64; 3]) -> [f64; 3] {
        let light = match self.hdr {
            _ if self.is_linear => values,
            Some(HdrTransfer::Pq) => values.map(pq_to_light),
            Some(HdrTransfer::Hlg) => hlg_to_light(values),
            None => std::array::from_fn(|channel| match (&self.curves, values[channel]) {
                // A profile's curve is defined only from 0 to 1.
                (Some(curves), value @ 0.0..=1.0) => curves[channel].evaluate_value(value as f32).into(),
                (_, value) => srgb_to_linear(value),
            }),
        };
        self.matrix.map_or(light, |matrix| multiply(&matrix, light))
    }
}

/// In the same kind.
pub fn to_srgb(raster: &Raster, profile: Option<&ColorProfile>, hdr: Option<HdrTransfer>, cancel: &Cancel) -> Raster {
    let depth = raster.shape().depth;
    if let Some(profile) = profile.filter(|profile| depth.is_float() && curves(profile).is_none()) {
        return through_tables(raster, profile, cancel);
    }
    let linearisation = Linearisation::new(depth, profile, hdr);
    map_colours(raster, depth, cancel, |values| {
        let light = linearisation.apply(values);
        let shown = if hdr.is_some() { tone_mapped(light) } else { light };
        if depth.is_linear() { shown } else { shown.map(linear_to_srgb) }
    })
}

/// With sRGB's primaries and diffuse white at 1. Highlights keep their brightness.
pub fn to_linear_light(raster: &Raster, profile: Option<&[u8]>, hdr: Option<HdrTransfer>) -> Raster {
    let (profile, cancel) = (profile.and_then(|profile| ColorProfile::new_from_slice(profile).ok()), Cancel::default());
    if let Some(profile) = profile.as_ref().filter(|profile| curves(profile).is_none()) {
        let floats = raster.converted(raster.shape().channels, Depth::F32(FloatScale::Unit));
        return to_linear_light(&through_tables(&floats, profile, &cancel), None, None);
    }
    let linearisation = Linearisation::new(raster.shape().depth, profile.as_ref(), hdr);
    map_colours(raster, Depth::F32(FloatScale::Linear), &cancel, |values| linearisation.apply(values))
}

/// The PQ or HLG levels that show as this colour.
pub fn from_srgb(colour: [u8; 3], profile: Option<&ColorProfile>, transfer: HdrTransfer) -> [u8; 3] {
    let shown = colour.map(|level| srgb_to_linear(f64::from(level) / 255.0));
    let peak = shown.into_iter().fold(0.0, f64::max).min(0.999);
    let gain = if peak > KNEE { (KNEE + (1.0 - KNEE) * (peak - KNEE) / (1.0 - peak)) / peak } else { 1.0 };
    let light = shown.map(|light| light * gain);
    let light = profile.map_or(light, |own| multiply(&ColorProfile::new_srgb().transform_matrix(own).v, light));
    let light = light.map(|light| light.max(0.0));
    let signal = if transfer == HdrTransfer::Pq { light.map(light_to_pq) } else { light_to_hlg(light) };
    signal.map(|signal| (signal * 255.0).round() as u8)
}

/// A profile of look-up tables covers only black to white, so what lies outside that is added back afterwards.
fn through_tables(floats: &Raster, profile: &ColorProfile, cancel: &Cancel) -> Raster {
    let shape = floats.shape();
    let Some(srgb) = icc::to_srgb(&floats.converted(shape.channels, Depth::U16), profile, cancel) else {
        return floats.clone();
    };
    let mut result = srgb.converted(shape.channels, shape.depth).into_owned();
    for (converted, value) in result.samples_mut::<f32>().iter_mut().zip(floats.samples::<f32>()) {
        *converted += value - value.clamp(0.0, shape.depth.white());
    }
    result
}

/// `map` takes and gives red, green and blue with white at 1.
fn map_colours(source: &Raster, depth: Depth, cancel: &Cancel, map: impl Fn([f64; 3]) -> [f64; 3] + Sync) -> Raster {
    let shape = source.shape();
    let (count, colours) = (shape.channels.count(), shape.channels.colours());
    let (from_white, to_white) = (f64::from(shape.depth.white()), f64::from(depth.white()));
    let mut result = Raster::for_overwrite(shape.with_depth(depth));
    with_sample!(depth, T => {
        let rows = result.samples_mut::<T>().par_chunks_mut(shape.row_samples()).enumerate();
        rows.filter(|_| cancel.check().is_ok()).for_each(|(y, row)| {
            for (x, pixel) in row.chunks_exact_mut(count).enumerate() {
                let value = |channel: usize| f64::from(source.value(x, y, channel)) / from_white;
                let mapped = map([0, 1, 2].map(|channel| value(channel % colours)));
                for (channel, sample) in pixel.iter_mut().enumerate() {
                    let value = if channel < colours { mapped[channel] } else { value(channel) };
                    *sample = T::from_f32((value * to_white) as f32);
                }
            }
        });
    });
    result
}

/// Reinhard's curve above the knee. All three channels get the brightest one's gain, which keeps the hue.
fn tone_mapped(light: [f64; 3]) -> [f64; 3] {
    let peak = light.into_iter().fold(0.0, f64::max);
    if peak <= KNEE {
        return light;
    }
    let excess = (peak - KNEE) / (1.0 - KNEE);
    light.map(|light| light / peak * (KNEE + (1.0 - KNEE) * excess / (1.0 + excess)))
}

fn pq_to_light(signal: f64) -> f64 {
    let power = pow(signal.clamp(0.0, 1.0), PQ_M[1].recip());
    pow((power - PQ_C[0]).max(0.0) / (PQ_C[1] - PQ_C[2] * power), PQ_M[0].recip()) * PQ_PEAK / REFERENCE_WHITE
}

fn light_to_pq(light: f64) -> f64 {
    let power = pow(light * REFERENCE_WHITE / PQ_PEAK, PQ_M[0]);
    pow((PQ_C[0] + PQ_C[1] * power) / (1.0 + PQ_C[2] * power), PQ_M[1])
}

fn luminance([red, green, blue]: [f64; 3]) -> f64 {
    0.2627 * red + 0.678 * green + 0.0593 * blue
}

fn hlg_to_light(signal: [f64; 3]) -> [f64; 3] {
    let [a, b, c] = HLG_ABC;
    let scene = signal.map(|value| if value <= 0.5 { value * value / 3.0 } else { (exp((value - c) / a) + b) / 12.0 });
    let gain = pow(luminance(scene), HLG_GAMMA - 1.0) * HLG_PEAK / REFERENCE_WHITE;
    scene.map(|light| light * gain)
}

fn light_to_hlg(light: [f64; 3]) -> [f64; 3] {
    let [a, b, c] = HLG_ABC;
    let display = light.map(|light| light * REFERENCE_WHITE / HLG_PEAK);
    let gain = pow(luminance(display).max(f64::MIN_POSITIVE), HLG_GAMMA.recip() - 1.0);
    let scene = display.map(|light| light * gain);
    scene.map(|light| if light <= 1.0 / 12.0 { (3.0 * light).sqrt() } else { a * log(12.0 * light - b) + c })
}
