//! IEEE 754 arithmetic in every format and rounding mode, done in integers.
//!
//! Operands come as `f64`, which holds any of them exactly, and results go as the format's bits.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Format {
    fraction: u32,
    exponent: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rounding {
    Nearest,
    Zero,
    Down,
    Up,
}

impl Rounding {
    #[inline(always)]
    pub fn to_integer(self, value: f64) -> f64 {
        match self {
            Self::Nearest => value.round_ties_even(),
            Self::Zero => value.trunc(),
            Self::Down => value.floor(),
            Self::Up => value.ceil(),
        }
    }
}

/// ±mantissa × 2^exponent. Where bits were cut off, the lowest is set, far below any that rounding keeps.
#[derive(Clone, Copy)]
struct Exact {
    negative: bool,
    mantissa: u128,
    exponent: i32,
}

impl Exact {
    #[inline(always)]
    fn of(finite: f64) -> Self {
        let biased = (finite.to_bits() >> 52 & 0x7ff) as i32;
        let fraction = finite.to_bits() & ((1 << 52) - 1);
        let mantissa = u128::from(fraction | u64::from(biased != 0) << 52);
        Self { negative: finite.is_sign_negative(), mantissa, exponent: biased.max(1) - 1075 }
    }

    /// With the mantissa's top bit at `bit`.
    #[inline(always)]
    fn raised(self, bit: u32) -> Self {
        let shift = self.mantissa.leading_zeros() - (127 - bit);
        Self { mantissa: self.mantissa << shift, exponent: self.exponent - shift as i32, ..self }
    }

    #[inline(always)]
    fn plus(self, other: Self, rounding: Rounding) -> Self {
        let cancelled = Self { negative: rounding == Rounding::Down, mantissa: 0, exponent: 0 };
        match (self.mantissa, other.mantissa) {
            (0, 0) if self.negative != other.negative => return cancelled,
            (_, 0) => return self,
            (0, _) => return other,
            _ => {}
        }
        let a = self.raised(125);
        let b = other.raised(125);
        let (large, small) = if (a.exponent, a.mantissa) >= (b.exponent, b.mantissa) { (a, b) } else { (b, a) };
        let gap = (large.exponent - small.exponent).min(127) as u32;
        let aligned = small.mantissa >> gap | u128::from(small.mantissa.trailing_zeros() < gap);
        match large.negative == small.negative {
            true => Self { mantissa: large.mantissa + aligned, ..large },
            false if large.mantissa == aligned => cancelled,
            false => Self { mantissa: large.mantissa - aligned, ..large },
        }
    }
}

impl Format {
    pub const HALF: Self = Self { fraction: 10, exponent: 5 };
    /// `bfloat16`.
    pub const BRAIN: Self = Self { fraction: 7, exponent: 8 };
    pub const SINGLE: Self = Self { fraction: 23, exponent: 8 };
    pub const DOUBLE: Self = Self { fraction: 52, exponent: 11 };

    pub const fn bits(self) -> u32 {
        1 + self.exponent + self.fraction
    }

    pub const fn sign(self) -> u64 {
        1 << (self.exponent + self.fraction)
    }

    const fn infinity(self) -> u64 {
        self.sign() - (1 << self.fraction)
    }

    /// The one that a card computes.
    pub const fn nan(self) -> u64 {
        if self.fraction == 52 { 0xfff8 << 48 } else { self.sign() - 1 }
    }

    const fn least_normal_exponent(self) -> i32 {
        2 - (1 << (self.exponent - 1))
    }

    /// A subnormal becomes the zero of its sign.
    #[inline(always)]
    pub fn flush(self, bits: u64) -> u64 {
        if bits & self.infinity() == 0 { bits & self.sign() } else { bits }
    }

    #[inline(always)]
    pub fn widen(self, bits: u64) -> f64 {
        match self {
            Self::DOUBLE => f64::from_bits(bits),
            Self::SINGLE => f64::from(f32::from_bits(bits as u32)),
            Self::BRAIN => f64::from(f32::from_bits((bits as u32) << 16)),
            _ => half::f16::from_bits(bits as u16).to_f64_const(),
        }
    }

    #[inline(always)]
    pub fn narrow(self, value: f64, rounding: Rounding) -> u64 {
        match value {
            _ if value.is_nan() => self.nan(),
            f64::INFINITY => self.infinity(),
            f64::NEG_INFINITY => self.infinity() | self.sign(),
            _ => self.round(Exact::of(value), rounding),
        }
    }

    pub fn of_integer(self, value: i128, rounding: Rounding) -> u64 {
        self.round(Exact { negative: value < 0, mantissa: value.unsigned_abs(), exponent: 0 }, rounding)
    }

    #[inline(always)]
    fn round(self, exact: Exact, rounding: Rounding) -> u64 {
        let sign = if exact.negative { self.sign() } else { 0 };
        if exact.mantissa == 0 {
            return sign;
        }
        let Exact { negative, mantissa, exponent } = exact.raised(127);
        let (top, mantissa) = (exponent + 127, (mantissa >> 64) as u64 | u64::from(mantissa as u64 != 0));
        let least = self.least_normal_exponent();
        let cut = (63 - self.fraction as i32 + (least - top).max(0)).min(65) as u32;
        let split = u128::from(mantissa) << 63 >> (cut - 1);
        let kept = (split >> 64) as u64;
        let rest = split as u64;
        let outwards = rounding == if negative { Rounding::Down } else { Rounding::Up };
        let nearest = rounding == Rounding::Nearest;
        let up = if nearest { rest | kept & 1 > 1 << 63 } else { outwards && rest != 0 };
        // The leading 1 of `kept` carries into the exponent, and so does rounding up to a power of two.
        let biased = (top - least).clamp(0, 1 << self.exponent) as u64;
        let bits = (biased << self.fraction) + kept + u64::from(up);
        sign | bits.min(self.infinity() - u64::from(!nearest && !outwards))
    }

    #[inline(always)]
    pub fn fma(self, a: f64, b: f64, c: f64, rounding: Rounding) -> u64 {
        if !(a.is_finite() && b.is_finite()) {
            return self.narrow(a * b + c, rounding);
        } else if !c.is_finite() {
            return self.narrow(c, rounding);
        }
        let (a, b) = (Exact::of(a), Exact::of(b));
        let negative = a.negative != b.negative;
        let mantissa = a.mantissa * b.mantissa;
        let exponent = a.exponent + b.exponent;
        self.round(Exact { negative, mantissa, exponent }.plus(Exact::of(c), rounding), rounding)
    }

    #[inline(always)]
    pub fn multiply(self, a: f64, b: f64, rounding: Rounding) -> u64 {
        self.fma(a, b, if a.is_sign_negative() == b.is_sign_negative() { 0.0 } else { -0.0 }, rounding)
    }

    pub fn divide(self, a: f64, b: f64, rounding: Rounding) -> u64 {
        if !(a.is_finite() && b.is_finite()) || a == 0.0 || b == 0.0 {
            return self.narrow(a / b, rounding);
        }
        let a = Exact::of(a).raised(126);
        let b = Exact::of(b).raised(52);
        let mantissa = (a.mantissa / b.mantissa) | u128::from(!a.mantissa.is_multiple_of(b.mantissa));
        self.round(Exact { negative: a.negative != b.negative, mantissa, exponent: a.exponent - b.exponent }, rounding)
    }

    pub fn square_root(self, a: f64, rounding: Rounding) -> u64 {
        if !a.is_finite() || a <= 0.0 {
            return self.narrow(a.sqrt(), rounding);
        }
        let a = Exact::of(a).raised(125);
        let a = if a.exponent % 2 == 0 { a } else { a.raised(126) };
        let root = a.mantissa.isqrt();
        self.round(
            Exact { mantissa: root | u128::from(root * root != a.mantissa), exponent: a.exponent / 2, ..a },
            rounding,
        )
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Rounding::{Down, Nearest, Up, Zero};
    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn rounding_to_nearest_is_the_processors(a in prop::num::f64::ANY, b in prop::num::f64::ANY, c in prop::num::f64::ANY) {
            let bits = |value: f64| if value.is_nan() { Format::DOUBLE.nan() } else { value.to_bits() };
            for c in [c, -a * b] {
                prop_assert_eq!(Format::DOUBLE.fma(a, b, c, Nearest), bits(a.mul_add(b, c)));
            }
            prop_assert_eq!(Format::DOUBLE.multiply(a, b, Nearest), bits(a * b));
            prop_assert_eq!(Format::DOUBLE.divide(a, b, Nearest), bits(a / b));
            prop_assert_eq!(Format::DOUBLE.square_root(a, Nearest), bits(a.sqrt()));
        }

        #[test]
        fn directed_rounding_gives_the_neighbours(a in prop::num::f32::ANY, b in prop::num::f32::ANY) {
            let exact = f64::from(a) * f64::from(b);
            if exact.is_nan() {
                return Ok(());
            }
            let product = |rounding| f32::from_bits(Format::SINGLE.multiply(a.into(), b.into(), rounding) as u32);
            let (below, above) = (product(Down), product(Up));
            prop_assert!(f64::from(below) <= exact && exact <= f64::from(above));
            prop_assert_eq!(above, if f64::from(below) == exact { below } else { below.next_up() });
            prop_assert_eq!(product(Zero), if exact < 0.0 { above } else { below });
            prop_assert_eq!(product(Nearest), a * b);
        }
    }
}
