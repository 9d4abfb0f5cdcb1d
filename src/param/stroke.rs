//! Brush strokes, measured in fractions of the picture so that they stay on their object at any size.

use std::fmt;
use std::sync::Arc;

use super::{Choice, choices};

choices! {
    pub enum Brush {
        Keep = "keep",
        Remove = "remove",
        /// Marks hair or fur, whose alpha is to be solved.
        Hair = "hair",
        /// Takes back what earlier strokes marked.
        Erase = "erase",
    }
}

/// Written as `BRUSH RADIUS X,Y X,Y ...`. One that was typed in pixels stays so until `in_fractions`.
#[derive(Clone, Debug, PartialEq)]
pub struct Stroke {
    pub brush: Brush,
    /// A fraction of the picture's width.
    pub radius: f32,
    /// Fractions of the width and the height, with 0,0 the top left corner. Never empty.
    pub points: Vec<[f32; 2]>,
}

impl Stroke {
    /// Whether its numbers only make sense as pixels. A drawn stroke may stray off the picture too, but not in whole numbers.
    fn is_in_pixels(&self) -> bool {
        let coordinates = self.points.as_flattened();
        let are_whole = coordinates.iter().all(|number| number.fract() == 0.0);
        let touches = self.points.iter().any(|point| point.iter().all(|number| (0.0..=1.0).contains(number)));
        coordinates.iter().any(|number| *number > 1.0) && (are_whole || (self.radius >= 1.0 && !touches))
    }

    /// The same stroke in fractions of a picture of this size.
    pub fn in_fractions(&self, size: [usize; 2]) -> Self {
        if !self.is_in_pixels() {
            return self.clone();
        }
        let [width, height] = size.map(|side| side as f32);
        let points = self.points.iter().map(|[x, y]| [(x + 0.5) / width, (y + 0.5) / height]).collect();
        Self { brush: self.brush, radius: if self.radius < 1.0 { self.radius } else { self.radius / width }, points }
    }

    /// Strokes are parted by semicolons or line breaks.
    pub(super) fn parse_list(text: &str) -> Option<Arc<[Self]>> {
        text.split([';', '\n']).filter(|stroke| !stroke.trim().is_empty()).map(Self::parse).collect()
    }

    fn parse(text: &str) -> Option<Self> {
        let number = |word: &str| word.parse::<f32>().ok().filter(|number| number.abs() <= 1e6);
        let point = |word: &str| word.split_once(',').and_then(|(x, y)| Some([number(x)?, number(y)?]));
        let mut words = text.split_whitespace();
        let brush = Brush::from_word(words.next()?)?;
        let radius = number(words.next()?).filter(|radius| *radius > 0.0)?;
        let points = words.map(point).collect::<Option<Vec<_>>>().filter(|points| !points.is_empty())?;
        Some(Self { brush, radius, points })
    }
}

impl fmt::Display for Stroke {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", self.brush.word(), self.radius)?;
        self.points.iter().try_for_each(|[x, y]| write!(formatter, " {x},{y}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pixels_become_fractions_and_fractions_stay() {
        let read = |text| Stroke::parse(text).unwrap().in_fractions([100, 50]).to_string();
        assert_eq!(read("remove 3 29,12 0,0"), "remove 0.03 0.295,0.25 0.005,0.01");
        assert_eq!(read("keep 2.5 29.5,12"), "keep 0.025 0.3,0.25");
        for drawn in ["keep 0.02 0.4,0.5 2.5,1.25", "keep 0.1 1,1 0,0", "keep 2 0.5,0.5", "keep 0.01 1.2,0.4"] {
            assert_eq!(read(drawn), drawn);
        }
    }
}
