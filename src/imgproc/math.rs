//! Powers and the sRGB curve on floats, in IEEE operations alone. A library's `powf` differs from one processor
//! to the next; `kernels/include/math.cuh` does what this does, operation for operation.

/// For `base` of at least zero and a positive `exponent`. Good to a few parts in a million.
#[inline(always)]
pub fn pow(base: f32, exponent: f32) -> f32 {
    if base > 0.0 && base < f32::INFINITY { exp2(exponent * log2(base)) } else { base }
}

#[inline(always)]
fn log2(value: f32) -> f32 {
    /// Of 2·atanh(t) / (t·ln 2) in t², the highest power first.
    const SERIES: [f32; 5] = [0.320_598_9, 0.412_198_6, 0.577_078, 0.961_796_7, 2.885_39];
    const ROOT_HALF_BITS: i32 = 0x3f35_04f3;
    let is_subnormal = value < f32::MIN_POSITIVE;
    let bits = if is_subnormal { value * 16_777_216.0 } else { value }.to_bits() as i32;
    // The mantissa is taken between √½ and √2, where the series converges quickly.
    let exponent = (bits - ROOT_HALF_BITS) >> 23;
    let mantissa = f32::from_bits((bits - (exponent << 23)) as u32);
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let sum = SERIES.iter().fold(0.0f32, |sum, term| sum.mul_add(ratio * ratio, *term));
    ratio.mul_add(sum, (exponent - if is_subnormal { 24 } else { 0 }) as f32)
}

#[inline(always)]
fn exp2(power: f32) -> f32 {
    /// Taylor's, the highest power first.
    const SERIES: [f32; 8] = [
        1.525_273e-5,
        1.540_353e-4,
        1.333_356e-3,
        9.618_129e-3,
        5.550_411e-2,
        0.240_226_5,
        std::f32::consts::LN_2,
        1.0,
    ];
    let power = power.clamp(-200.0, 200.0);
    let whole = power.round_ties_even();
    let sum = SERIES.iter().fold(0.0f32, |sum, term| sum.mul_add(power - whole, *term));
    // In two factors, since one cannot hold every exponent.
    let two_to = |exponent: i32| f32::from_bits(((exponent + 127) << 23) as u32);
    let half = whole as i32 >> 1;
    sum * two_to(half) * two_to(whole as i32 - half)
}

/// With 1 as white, and no limit at either end.
#[inline(always)]
pub fn srgb_to_linear(level: f32) -> f32 {
    if level > 0.040_45 { pow((level + 0.055) / 1.055, 2.4) } else { level / 12.92 }
}

#[inline(always)]
pub fn linear_to_srgb(light: f32) -> f32 {
    if light > 0.003_130_8 { pow(light, 0.416_666_66).mul_add(1.055, -0.055) } else { light * 12.92 }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::ops::testing::seeded;

    proptest! {
        #![proptest_config(seeded(5000))]

        #[test]
        fn a_power_is_close_to_the_librarys(log in -20.0..20.0f32, exponent in 0.1..3.0f32) {
            let (found, exact) = (pow(log.exp2(), exponent), f64::from(log.exp2()).powf(exponent.into()));
            prop_assert!((f64::from(found) / exact - 1.0).abs() < 5e-6, "{found} for {exact}");
        }
    }

    #[test]
    fn the_ends_of_the_range_hold() {
        let squares = [0.0, 1.0, 1e30, f32::INFINITY].map(|base| pow(base, 2.0));
        assert_eq!(squares, [0.0, 1.0, f32::INFINITY, f32::INFINITY]);
        assert_eq!(pow(f32::from_bits(2), 0.5), 2f32.powi(-74));
        assert!(srgb_to_linear(f32::NAN).is_nan() && linear_to_srgb(f32::NAN).is_nan());
    }
}
