//! Between a raster's samples and the floats that filters add up: colour is weighted by alpha on
//! the way in and divided by it on the way out, and may pass through linear light.

use fearless_simd::prelude::*;

use super::floats::{Floats, floats};
use super::group::GROUP;
use crate::cpu::{Level, prefetch_ahead, simd};
use crate::cuda::{Buffer, Gpu};
use crate::error::Result;
use crate::raster::{Channels, Depth, Sample, linear_to_srgb, srgb_to_linear};

/// The sRGB curve as tables, for one depth.
pub struct LinearLight {
    /// By level: its light, from 0 to 1.
    pub light: Vec<f32>,
    /// By the square root of light, which spaces the entries at most half a level apart.
    levels: Vec<u16>,
}

impl LinearLight {
    pub fn new(depth: Depth) -> Self {
        let white = f64::from(depth.white());
        let last = if depth == Depth::U8 { 4095 } else { 262_143 };
        let level = |root: u32| (linear_to_srgb((f64::from(root) / f64::from(last)).powi(2)) * white).round() as u16;
        Self {
            light: (0..=depth.white()).map(|level| srgb_to_linear(f64::from(level) / white) as f32).collect(),
            levels: (0..=last).map(level).collect(),
        }
    }

    #[inline(always)]
    fn level(&self, light: f32) -> u16 {
        self.levels[light.clamp(0.0, 1.0).sqrt().mul_add((self.levels.len() - 1) as f32, 0.5) as usize]
    }
}

/// One sample as filters take it. `alpha` is its pixel's, and `None` for alpha itself or without any.
#[inline(always)]
fn weighted<T: Sample>(colour: T, alpha: Option<T>, linear: Option<&LinearLight>) -> f32 {
    let light = linear.map_or(colour.to_f32(), |tables| tables.light[colour.level() as usize]);
    alpha.map_or(light, |alpha| light * alpha.to_f32())
}

/// Sample `index` of a run of whole pixels. `ALPHA_EVERY` is the number of channels, or 0 without alpha.
#[inline(always)]
pub fn unpack<T: Sample, const ALPHA_EVERY: usize>(samples: &[T], index: usize, linear: Option<&LinearLight>) -> f32 {
    match ALPHA_EVERY.checked_sub(1).map(|last| index | last) {
        Some(alpha) if alpha == index => samples[index].to_f32(),
        alpha => weighted(samples[index], alpha.map(|alpha| samples[alpha]), linear),
    }
}

/// `unpack` on a vector's worth of samples.
#[inline(always)]
pub fn unpack_vector<F: Floats, T: Sample, const ALPHA_EVERY: usize>(
    floats: F,
    samples: &[T],
    linear: Option<&LinearLight>,
) -> F::Vector {
    if linear.is_some() {
        return floats.gather(
            #[inline(always)]
            |lane| unpack::<T, ALPHA_EVERY>(samples, lane, linear),
        );
    }
    let values = floats.gather(
        #[inline(always)]
        |lane| samples[lane].to_f32(),
    );
    if ALPHA_EVERY == 0 { values } else { floats.weight_by_alpha::<ALPHA_EVERY>(values) }
}

/// In each lane its pixel's alpha, and which lanes are alpha themselves.
#[inline(always)]
pub fn alphas<S: Simd, const C: usize>(simd: S, values: S::f32s) -> (S::f32s, S::mask32s) {
    let bytes = S::u8s::from_fn(
        simd,
        #[inline(always)]
        |byte| ((byte % 16) | (4 * (C - 1))) as u8,
    );
    let channels = S::f32s::from_fn(
        simd,
        #[inline(always)]
        |lane| (lane % C) as f32,
    );
    (values.bitcast::<S::u8s>().swizzle_dyn_within_blocks(bytes).bitcast(), channels.simd_eq((C - 1) as f32))
}

/// Evaluates an expression with the named constant as `unpack`'s `ALPHA_EVERY`.
macro_rules! with_alpha_stride {
    ($channels:expr, $A:ident => $body:expr) => {
        match $channels {
            $crate::raster::Channels::GreyAlpha => {
                const $A: usize = 2;
                $body
            }
            $crate::raster::Channels::Rgba => {
                const $A: usize = 4;
                $body
            }
            _ => {
                const $A: usize = 0;
                $body
            }
        }
    };
}
pub(crate) use with_alpha_stride;

/// Turns filtered values back into samples. It uses `values` as scratch.
pub fn pack<T: Sample>(
    level: Level,
    values: &mut [f32],
    channels: Channels,
    linear: Option<&LinearLight>,
    samples: &mut [T],
) {
    match channels {
        Channels::GreyAlpha => simd!(level, simd => divide_by_alpha::<_, 2>(simd, values)),
        Channels::Rgba => simd!(level, simd => divide_by_alpha::<_, 4>(simd, values)),
        _ => {}
    }
    if let Some(tables) = linear {
        simd!(level, _simd => for pixel in values.chunks_exact_mut(channels.count()) {
            for colour in &mut pixel[..channels.count() - usize::from(channels.has_alpha())] {
                *colour = tables.level(*colour).into();
            }
        });
    }
    floats!(level, floats => round(floats, values, samples));
}

#[inline(always)]
fn round<F: Floats, T: Sample>(floats: F, values: &[f32], samples: &mut [T]) {
    let (block, mut done) = (GROUP * F::LANES, 0);
    if T::DEPTH == Depth::U8 {
        done = samples.len() / block * block;
        for (bytes, values) in bytemuck::cast_slice_mut(samples).chunks_exact_mut(block).zip(values.chunks_exact(block))
        {
            // The row's next piece.
            prefetch_ahead(bytes, done);
            floats.store_bytes(floats.load_group(values), bytes);
        }
    }
    for (sample, value) in samples[done..].iter_mut().zip(&values[done..]) {
        *sample = T::from_f32(*value);
    }
}

#[inline(always)]
fn divide_by_alpha<S: Simd, const C: usize>(simd: S, values: &mut [f32]) {
    let (mut vectors, [zero, one]) =
        (values.chunks_exact_mut(S::f32s::LEN), [S::f32s::splat(simd, 0.0), S::f32s::splat(simd, 1.0)]);
    for vector in &mut vectors {
        let values = S::f32s::from_slice(simd, vector);
        let (alphas, is_alpha) = alphas::<S, C>(simd, values);
        let scales = alphas.simd_gt(FAINTEST_ALPHA).select(one / alphas, zero);
        is_alpha.select(values, (values * scales).max(zero).min(f32::from(u16::MAX))).store_slice(vector);
    }
    for pixel in vectors.into_remainder().as_chunks_mut::<C>().0 {
        let alpha = pixel[C - 1];
        let scale = if alpha > FAINTEST_ALPHA { 1.0 / alpha } else { 0.0 };
        for colour in &mut pixel[..C - 1] {
            *colour = (*colour * scale).clamp(0.0, u16::MAX.into());
        }
    }
}

/// Below this, which is far below one level, a pixel has no colour.
const FAINTEST_ALPHA: f32 = 1e-6;

/// The tables on the card, or none.
pub struct DeviceLight(Option<(Buffer<f32>, Buffer<u16>, usize)>);

/// `Light` in `kernels/light.cuh`.
#[derive(Clone, Copy, Default, bytemuck::NoUninit)]
#[repr(C)]
pub struct LightArgument {
    light: u64,
    levels: u64,
    last_level: u64,
}

impl DeviceLight {
    pub fn new(gpu: &Gpu, linear: Option<&LinearLight>) -> Result<Self> {
        let Some(LinearLight { light, levels }) = linear else { return Ok(Self(None)) };
        Ok(Self(Some((gpu.buffer_from(light)?, gpu.buffer_from(levels)?, levels.len() - 1))))
    }

    pub fn argument(&self) -> LightArgument {
        self.0.as_ref().map_or_else(LightArgument::default, |(light, levels, last)| LightArgument {
            light: light.address(),
            levels: levels.address(),
            last_level: *last as u64,
        })
    }
}
