//! How far apart two samples may be, and still match.

use crate::raster::Depth;

/// The three parts add up. By default all are 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    /// In 8-bit levels.
    pub levels: u32,
    /// In the pictures' own values.
    pub absolute: f64,
    /// A share of the reference's value.
    pub relative: f64,
}

impl Tolerance {
    /// For a chain whose steps have each been found to match, so that what differs at its end is no fault.
    pub const STEP_BY_STEP: Self = Self { levels: 0, absolute: f64::INFINITY, relative: 0.0 };

    pub fn levels(levels: u32) -> Self {
        Self { levels, ..Self::default() }
    }

    /// Whether a distance from a reference's value is too much.
    pub(super) fn at(self, depth: Depth) -> impl Fn(f64, f32) -> bool + Copy + Sync {
        // The nudge is for a float that is a whole level off, but for its own rounding.
        let nudge = if depth.is_float() { 1.0001 } else { 1.0 };
        let fixed = self.absolute + f64::from(self.levels) * f64::from(depth.white()) / 255.0 * nudge;
        move |distance, reference| {
            let magnitude = if reference.is_finite() { f64::from(reference.abs()) } else { 0.0 };
            distance > fixed + self.relative * magnitude
        }
    }

    /// Such as "one level". `None` if nothing is allowed.
    pub(super) fn in_words(self) -> Option<String> {
        match self.levels {
            _ if self.absolute > 0.0 || self.relative > 0.0 => Some("the tolerance".into()),
            0 => None,
            1 => Some("one level".into()),
            levels => Some(format!("{levels} levels")),
        }
    }
}
