//! A rectangle as the user gives it.

use std::fmt;

use crate::raster::{Area, Shape};

/// Whole pixels. It may reach outside the picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    pub x: i64,
    pub y: i64,
    pub width: i64,
    pub height: i64,
}

impl Rect {
    /// `None` if no pixel of the picture is in it.
    pub fn clipped_to(self, picture: Shape) -> Option<Area> {
        let [left, right] = [self.x, self.x + self.width].map(|edge| edge.clamp(0, picture.width as i64) as i32);
        let [top, bottom] = [self.y, self.y + self.height].map(|edge| edge.clamp(0, picture.height as i64) as i32);
        Area { left, top, right, bottom }.if_not_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Region {
    Pixels(Rect),
    /// X, Y, width and height as fractions of the picture, so that it stays on its object at any size.
    Fractions([f64; 4]),
}

/// Far past any picture, and small enough that no sum of two overflows.
const FARTHEST: f64 = 1e12;

impl Region {
    /// Numbers with a decimal point are fractions when all lie within ±1, and percentages always are.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let words: Vec<_> = text.split(',').map(str::trim).collect();
        let percent = words.iter().all(|word| word.ends_with('%'));
        let number = |word: &&str| {
            let digits = if percent { word.strip_suffix('%')?.trim() } else { word };
            digits.parse::<f64>().ok().filter(|number| number.abs() < FARTHEST)
        };
        let numbers: [f64; 4] = words.iter().map(number).collect::<Option<Vec<_>>>()?.try_into().ok()?;
        if numbers[2] < 0.0 || numbers[3] < 0.0 {
            None
        } else if percent {
            Some(Self::Fractions(numbers.map(|number| number / 100.0)).within_unit_range())
        } else if text.contains('.') && numbers.iter().all(|number| number.abs() <= 1.0) {
            Some(Self::Fractions(numbers))
        } else {
            let [x, y, width, height] = numbers.map(|number| number as i64);
            numbers.iter().all(|number| number.fract() == 0.0).then_some(Self::Pixels(Rect { x, y, width, height }))
        }
    }

    /// Fractions outside ±1 would read back as pixels, so they are clipped to the picture.
    fn within_unit_range(self) -> Self {
        match self {
            Self::Fractions([x, y, width, height]) if [x, y, width, height].iter().any(|number| number.abs() > 1.0) => {
                let [left, top, right, bottom] = [x, y, x + width, y + height].map(|edge| edge.clamp(0.0, 1.0));
                Self::Fractions([left, top, right - left, bottom - top])
            }
            _ => self,
        }
    }

    /// On a picture of this size; not clipped to it.
    pub fn in_pixels(self, width: usize, height: usize) -> Rect {
        match self {
            Self::Pixels(rect) => rect,
            Self::Fractions(fractions) => rounded(fractions, width as f64, height as f64),
        }
    }

    pub(super) fn scaled(self, factor: f64) -> Self {
        match self {
            Self::Pixels(Rect { x, y, width, height }) => {
                Self::Pixels(rounded([x, y, width, height].map(|length| length as f64), factor, factor))
            }
            Self::Fractions(_) => self,
        }
    }
}

/// Rounds the edges, not the lengths, so that neighbouring rectangles stay neighbours.
fn rounded([x, y, width, height]: [f64; 4], across: f64, down: f64) -> Rect {
    let [left, top, right, bottom] =
        [x * across, y * down, (x + width) * across, (y + height) * down].map(|edge| edge.round() as i64);
    Rect { x: left, y: top, width: right - left, height: bottom - top }
}

impl fmt::Display for Region {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.within_unit_range() {
            Self::Pixels(Rect { x, y, width, height }) => write!(formatter, "{x},{y},{width},{height}"),
            // Plain `{}` would drop the point from 0.0 and 1.0, which marks them as fractions.
            Self::Fractions(fractions) => {
                let words = fractions
                    .map(|number| if number.fract() == 0.0 { format!("{number:.1}") } else { number.to_string() });
                formatter.write_str(&words.join(","))
            }
        }
    }
}
