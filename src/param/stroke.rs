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

/// Written as `BRUSH RADIUS X,Y X,Y ...`.
#[derive(Clone, Debug, PartialEq)]
pub struct Stroke {
    pub brush: Brush,
    /// A fraction of the picture's width.
    pub radius: f32,
    /// Fractions of the width and the height, with 0,0 the top left corner. Never empty.
    pub points: Vec<[f32; 2]>,
}

impl Stroke {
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
