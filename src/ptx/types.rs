//! PTX's types and state spaces.

use super::float::Format;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    Predicate,
    Bits(u32),
    Unsigned(u32),
    Signed(u32),
    Float(Format),
    /// Two 16-bit floats in a word.
    Pair(Format),
}

impl Type {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "pred" => Self::Predicate,
            "f16" => Self::Float(Format::HALF),
            "bf16" => Self::Float(Format::BRAIN),
            "f32" => Self::Float(Format::SINGLE),
            "f64" => Self::Float(Format::DOUBLE),
            "f16x2" => Self::Pair(Format::HALF),
            "bf16x2" => Self::Pair(Format::BRAIN),
            _ => {
                let (kind, bits) = name.split_at_checked(1)?;
                let bits = bits.parse().ok().filter(|bits| matches!(bits, 8 | 16 | 32 | 64))?;
                match kind {
                    "b" => Self::Bits(bits),
                    "u" => Self::Unsigned(bits),
                    "s" => Self::Signed(bits),
                    _ => return None,
                }
            }
        })
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Predicate => 1,
            Self::Bits(bits) | Self::Unsigned(bits) | Self::Signed(bits) => bits,
            Self::Float(format) => format.bits(),
            Self::Pair(_) => 32,
        }
    }

    pub fn bytes(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_) | Self::Pair(_))
    }

    pub fn width(self) -> Width {
        let sign = if matches!(self, Self::Signed(_)) { 1 << (self.bits() - 1) } else { 0 };
        Width { mask: u64::MAX >> (64 - self.bits()), sign }
    }
}

/// How to read a value out of a register, whose bits above its type may hold anything.
#[derive(Clone, Copy, Debug)]
pub struct Width {
    pub mask: u64,
    /// The sign bit, or 0 if there is none.
    pub sign: u64,
}

impl Width {
    #[inline(always)]
    pub fn extend(self, register: u64) -> u64 {
        self.rank(register).wrapping_sub(self.sign)
    }

    /// Orders as the values do.
    #[inline(always)]
    pub fn rank(self, register: u64) -> u64 {
        (register & self.mask) ^ self.sign
    }

    #[inline(always)]
    pub fn value(self, register: u64) -> i128 {
        i128::from(self.rank(register)) - i128::from(self.sign)
    }

    pub fn saturate(self, value: i128) -> u64 {
        value.clamp(-i128::from(self.sign), i128::from(self.mask - self.sign)) as u64
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Space {
    Shared,
    Local,
    Parameter,
    Global,
    Constant,
}

impl Space {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "shared" | "shared::cta" => Self::Shared,
            "local" => Self::Local,
            "param" | "param::entry" | "param::func" => Self::Parameter,
            "global" => Self::Global,
            "const" => Self::Constant,
            _ => return None,
        })
    }
}
