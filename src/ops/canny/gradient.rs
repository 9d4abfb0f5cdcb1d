//! The numbers that a gradient is worked out in. Floats are the definition, and for bytes 16 bits decide the same.

use std::ops::{Add, Sub};

/// tan 22.5°, in OpenCV's 15 bits.
const TANGENT: u16 = 13573;

pub trait Gradient:
    bytemuck::Pod + Default + Send + Sync + PartialOrd + Add<Output = Self> + Sub<Output = Self>
{
    /// What a magnitude is above if it is above `level`.
    fn threshold(level: f32) -> Self;
    fn abs(self) -> Self;
    /// Whether a gradient with sides of these lengths lies within 22.5° of a row. For one of zero, either will do.
    fn is_shallow(across: Self, down: Self) -> bool;
    /// Or of a column.
    fn is_steep(across: Self, down: Self) -> bool;

    #[inline(always)]
    fn doubled(self) -> Self {
        self + self
    }
}

impl Gradient for f32 {
    fn threshold(level: f32) -> Self {
        level
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn is_shallow(across: Self, down: Self) -> bool {
        down < f32::from(TANGENT) / 32768.0 * across
    }

    #[inline(always)]
    fn is_steep(across: Self, down: Self) -> bool {
        down - across.doubled() > f32::from(TANGENT) / 32768.0 * across
    }
}

/// A side times the tangent is never whole, so its floor tells as much.
impl Gradient for i16 {
    fn threshold(level: f32) -> Self {
        level as i16
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self.wrapping_abs()
    }

    #[inline(always)]
    fn is_shallow(across: Self, down: Self) -> bool {
        down <= times_tangent(across)
    }

    #[inline(always)]
    fn is_steep(across: Self, down: Self) -> bool {
        down - across.doubled() > times_tangent(across)
    }
}

/// As the high half of a product, which is one instruction.
#[inline(always)]
fn times_tangent(side: i16) -> i16 {
    ((i32::from(side) * i32::from(2 * TANGENT)) >> 16) as i16
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sixteen_bits_decide_as_floats_do_for_every_gradient_of_bytes() {
        for (across, down) in (0..=1020).flat_map(|across| (0..=1020).map(move |down| (across, down))).skip(1) {
            let (x, y) = (f32::from(across), f32::from(down));
            assert_eq!(
                [i16::is_shallow(across, down), i16::is_steep(across, down)],
                [f32::is_shallow(x, y), f32::is_steep(x, y)]
            );
        }
    }
}
