//! Between a raster's samples and the floats that filters add up: colour is premultiplied by alpha on
//! the way in and divided by it on the way out, and may pass through linear light.

use fearless_simd::prelude::*;

use super::floats::{Floats, floats};
use super::group::GROUP;
use super::linear_light::LinearLight;
use crate::cpu::{Level, prefetch_ahead, simd};
use crate::raster::{Channels, Depth, Sample};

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

/// One sample as filters take it. `alpha` is its pixel's, and `None` for alpha itself or without any.
#[inline(always)]
fn premultiplied<T: Sample>(colour: T, alpha: Option<T>, linear: Option<&LinearLight>) -> f32 {
    let light = linear.map_or(colour.to_f32(), |linear| linear.decode(colour));
    alpha.map_or(light, |alpha| light * alpha.to_f32())
}

/// Sample `index` of a run of whole pixels. `ALPHA_EVERY` is the number of channels, or 0 without alpha.
#[inline(always)]
pub fn unpack<T: Sample, const ALPHA_EVERY: usize>(samples: &[T], index: usize, linear: Option<&LinearLight>) -> f32 {
    match ALPHA_EVERY.checked_sub(1).map(|last| index | last) {
        Some(alpha) if alpha == index => samples[index].to_f32(),
        alpha => premultiplied(samples[index], alpha.map(|alpha| samples[alpha]), linear),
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
    if ALPHA_EVERY == 0 { values } else { floats.premultiply::<ALPHA_EVERY>(values) }
}

/// `unpack` on a row, which has alpha only if `channels` says so.
pub fn unpack_row<T: Sample>(level: Level, samples: &[T], channels: Channels, values: &mut [f32]) {
    #[inline(always)]
    fn in_vectors<F: Floats, T: Sample, const ALPHA_EVERY: usize>(floats: F, samples: &[T], values: &mut [f32]) {
        for (samples, values) in samples.chunks_exact(F::LANES).zip(values.chunks_exact_mut(F::LANES)) {
            floats.store(unpack_vector::<F, T, ALPHA_EVERY>(floats, samples, None), values);
        }
        for (index, value) in values[..samples.len()].iter_mut().enumerate().skip(samples.len() / F::LANES * F::LANES) {
            *value = unpack::<T, ALPHA_EVERY>(samples, index, None);
        }
    }
    with_alpha_stride!(channels, A => floats!(level, floats => in_vectors::<_, T, A>(floats, samples, values)));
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

/// Turns filtered values back into samples. It uses `values` as scratch.
pub fn pack<T: Sample>(
    level: Level,
    values: &mut [f32],
    channels: Channels,
    linear: Option<&LinearLight>,
    samples: &mut [T],
) {
    match channels {
        Channels::GreyAlpha => simd!(level, simd => unpremultiply::<_, T, 2>(simd, values)),
        Channels::Rgba => simd!(level, simd => unpremultiply::<_, T, 4>(simd, values)),
        _ => {}
    }
    if let Some(linear) = linear {
        simd!(level, _simd => for pixel in values.chunks_exact_mut(channels.count()) {
            for colour in &mut pixel[..channels.colours()] {
                *colour = linear.encode::<T>(*colour);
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
fn unpremultiply<S: Simd, T: Sample, const C: usize>(simd: S, values: &mut [f32]) {
    let (zero, one) = (S::f32s::splat(simd, 0.0), S::f32s::splat(simd, 1.0));
    let mut vectors = values.chunks_exact_mut(S::f32s::LEN);
    for vector in &mut vectors {
        let values = S::f32s::from_slice(simd, vector);
        let (alphas, is_alpha) = alphas::<S, C>(simd, values);
        let scales = alphas.simd_gt(FAINTEST_ALPHA).select(one / alphas, zero);
        // A faint alpha can make a colour too large for `store_bytes`.
        let colours = if T::IS_FLOAT { values * scales } else { (values * scales).max(zero).min(f32::from(u16::MAX)) };
        is_alpha.select(values, colours).store_slice(vector);
    }
    for pixel in vectors.into_remainder().as_chunks_mut::<C>().0 {
        let alpha = pixel[C - 1];
        let scale = if alpha > FAINTEST_ALPHA { 1.0 / alpha } else { 0.0 };
        for colour in &mut pixel[..C - 1] {
            *colour = if T::IS_FLOAT { *colour * scale } else { (*colour * scale).clamp(0.0, u16::MAX.into()) };
        }
    }
}

/// Below this, which is far below one level, a pixel has no colour.
const FAINTEST_ALPHA: f32 = 1e-6;
