//! Parameters, each declared once. Its control, its flag and its recipe key all come from that,
//! and every value passes through [`Param::parse`] or [`Param::check`] on its way in.

mod matrix;
mod region;
mod settings;
mod stroke;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

pub use matrix::Matrix;
pub use region::Region;
pub use settings::Settings;
pub use stroke::{Brush, Stroke};

use crate::error::{Error, Result};

/// The unit of lengths, which shrink with the picture in a draft.
pub const PIXELS: &str = "px";

#[derive(Debug, PartialEq)]
pub struct Param {
    /// The flag without its dashes, and the recipe key.
    pub name: &'static str,
    /// What the window calls it.
    pub label: &'static str,
    pub help: &'static str,
    pub unit: &'static str,
    pub domain: Domain,
    /// As a user would type it. With none, the parameter may stay unset.
    pub default: Option<&'static str>,
    /// Seldom changed, so the window keeps it behind "More".
    pub advanced: bool,
    /// It describes one picture, such as where the object is, and does not carry over to the next.
    pub of_picture: bool,
    /// The parameters that cannot be set beside this one.
    pub excludes: &'static [&'static str],
    /// The choices that are for looking at while working, and are not a result to keep.
    pub previews: &'static [&'static str],
    /// A word that may stand in place of a value, as a `Value::Choice`. It carries over to the next picture.
    pub word: Option<&'static str>,
    /// Its file is a picture to be seen, and not a mask, so it is brought into the colour space of the step's input.
    pub in_colour: bool,
    pub role: Option<Role>,
}

/// What a parameter means, where the window has a better control for that than a slider.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// The result's.
    Width,
    Height,
    Scale,
    /// In degrees clockwise, about the middle of the step's rectangle.
    Rotation,
    /// A choice of horizontal and vertical, in that order. It acts after the rotation.
    Mirror,
    /// In 8-bit levels of the input.
    BlackPoint,
    WhitePoint,
    Gamma,
    /// The side of a window that must have a middle.
    OddSide,
}

#[derive(Debug, PartialEq)]
pub enum Domain {
    Real {
        min: f64,
        max: f64,
    },
    Whole {
        min: i64,
        max: i64,
    },
    /// A number, or one word in its place.
    RealOr {
        min: f64,
        max: f64,
        word: &'static str,
    },
    Choice(&'static [&'static str]),
    Matrix,
    Flag,
    Region,
    Strokes,
    Colour,
    File,
}

/// Displays as the text that parses back to it.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Real(f64),
    Whole(i64),
    Choice(&'static str),
    Flag(bool),
    Region(Region),
    Strokes(Arc<[Stroke]>),
    Colour([u8; 3]),
    Matrix(Matrix),
    File(PathBuf),
}

impl Param {
    pub const fn new(name: &'static str, label: &'static str, domain: Domain, help: &'static str) -> Self {
        Self {
            name,
            label,
            help,
            unit: "",
            domain,
            default: None,
            advanced: false,
            of_picture: false,
            excludes: &[],
            previews: &[],
            word: None,
            in_colour: false,
            role: None,
        }
    }

    pub const fn unit(self, unit: &'static str) -> Self {
        Self { unit, ..self }
    }

    pub const fn default(self, text: &'static str) -> Self {
        Self { default: Some(text), ..self }
    }

    pub const fn advanced(self) -> Self {
        Self { advanced: true, ..self }
    }

    pub const fn of_picture(self) -> Self {
        Self { of_picture: true, ..self }
    }

    pub const fn excludes(self, excludes: &'static [&'static str]) -> Self {
        Self { excludes, ..self }
    }

    pub const fn previews(self, previews: &'static [&'static str]) -> Self {
        Self { previews, ..self }
    }

    pub const fn role(self, role: Role) -> Self {
        Self { role: Some(role), ..self }
    }

    /// Whether the two cannot be set together.
    pub fn rivals(&self, other: &Self) -> bool {
        self.excludes.contains(&other.name) || other.excludes.contains(&self.name)
    }

    pub const fn or_word(self, word: &'static str) -> Self {
        Self { word: Some(word), ..self }
    }

    pub const fn in_colour(self) -> Self {
        Self { in_colour: true, ..self }
    }

    pub fn default_value(&self) -> Option<Value> {
        match self.domain {
            Domain::Flag => Some(Value::Flag(false)),
            _ => self.parse(self.default?).ok(),
        }
    }

    pub fn parse(&self, text: &str) -> Result<Value> {
        let word = text.trim();
        if let Some(own) = self.word.filter(|own| own.eq_ignore_ascii_case(word)) {
            return Ok(Value::Choice(own));
        }
        let value = match self.domain {
            Domain::Real { .. } => word.parse().ok().map(Value::Real),
            Domain::Whole { .. } => whole_number(word).map(Value::Whole),
            Domain::Choice(choices) => {
                choices.iter().find(|choice| choice.eq_ignore_ascii_case(word)).map(|choice| Value::Choice(choice))
            }
            Domain::RealOr { word: own, .. } if own.eq_ignore_ascii_case(word) => Some(Value::Choice(own)),
            Domain::RealOr { .. } => word.parse().ok().map(Value::Real),
            Domain::Matrix => Matrix::parse(word).map(Value::Matrix),
            Domain::Flag => word.to_ascii_lowercase().parse().ok().map(Value::Flag),
            Domain::Region => Region::parse(word).map(Value::Region),
            Domain::Strokes => Stroke::parse_list(word).map(Value::Strokes),
            Domain::Colour => colour(word).map(Value::Colour),
            Domain::File => Some(Value::File(text.into())),
        };
        value.filter(|value| self.admits(value)).ok_or_else(|| self.refusal(text))
    }

    pub fn check(&self, value: Value) -> Result<Value> {
        if self.admits(&value) { Ok(value) } else { Err(self.refusal(&value.to_string())) }
    }

    fn admits(&self, value: &Value) -> bool {
        match (&self.domain, value) {
            (Domain::Real { min, max } | Domain::RealOr { min, max, .. }, Value::Real(number)) => {
                (min..=max).contains(&number)
            }
            (Domain::Whole { min, max }, Value::Whole(number)) => (min..=max).contains(&number),
            (Domain::Choice(choices), Value::Choice(choice)) => choices.contains(choice),
            (Domain::RealOr { word, .. }, Value::Choice(choice)) => word == choice,
            (Domain::Matrix, Value::Matrix(matrix)) => matrix.is_valid(),
            (Domain::Flag, Value::Flag(_))
            | (Domain::Region, Value::Region(_))
            | (Domain::Strokes, Value::Strokes(_))
            | (Domain::Colour, Value::Colour(_))
            | (Domain::File, Value::File(_)) => true,
            (_, Value::Choice(choice)) => self.word == Some(choice),
            _ => false,
        }
    }

    fn refusal(&self, text: &str) -> Error {
        let or_word = self.word.map(|word| format!(", or {word}")).unwrap_or_default();
        Error::invalid(format!("{} must be {}{or_word}, not \"{text:.60}\"", self.name, self.domain))
    }
}

/// Takes `2.0` for `2`, as people and spreadsheets write it.
fn whole_number(text: &str) -> Option<i64> {
    text.parse::<f64>().ok().filter(|number| number.fract() == 0.0).map(|number| number as i64)
}

fn colour(text: &str) -> Option<[u8; 3]> {
    let digits = match text.to_ascii_lowercase().as_str() {
        "white" => return Some([255; 3]),
        "black" => return Some([0; 3]),
        _ => text.strip_prefix('#').unwrap_or(text),
    };
    let six_digits = digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    let [_, red, green, blue] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    six_digits.then_some([red, green, blue])
}

impl fmt::Display for Domain {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Real { min, max } => write!(formatter, "a number from {min} to {max}"),
            Self::Whole { min, max } => write!(formatter, "a whole number from {min} to {max}"),
            Self::Choice(choices) => write!(formatter, "one of {}", choices.join(", ")),
            Self::RealOr { min, max, word } => write!(formatter, "a number from {min} to {max}, or {word}"),
            Self::Matrix => write!(
                formatter,
                "rows of numbers such as \"1 2 1; 2 4 2; 1 2 1\", with odd sides of at most {}",
                Matrix::LONGEST_SIDE
            ),
            Self::Flag => formatter.write_str("true or false"),
            Self::Region => formatter.write_str("X,Y,W,H in whole pixels, or in fractions such as 0.1,0.1,0.8,0.8"),
            Self::Strokes => formatter.write_str("strokes such as \"keep 0.02 0.4,0.5 0.45,0.5; remove 0.01 0.2,0.2\""),
            Self::Colour => formatter.write_str("white, black or a colour such as #ff8800"),
            Self::File => formatter.write_str("a file name"),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Real(number) => number.fmt(formatter),
            Self::Whole(number) => number.fmt(formatter),
            Self::Choice(choice) => choice.fmt(formatter),
            Self::Matrix(matrix) => matrix.fmt(formatter),
            Self::Flag(on) => on.fmt(formatter),
            Self::Region(region) => region.fmt(formatter),
            Self::Strokes(strokes) => {
                strokes.iter().map(Stroke::to_string).collect::<Vec<_>>().join("; ").fmt(formatter)
            }
            Self::Colour([red, green, blue]) => write!(formatter, "#{red:02x}{green:02x}{blue:02x}"),
            Self::File(path) => path.display().fmt(formatter),
        }
    }
}

/// Declares an enum together with the words that choose its variants. Kernels receive a variant
/// as its position in the list.
macro_rules! choices {
    ($(#[$doc:meta])* $visibility:vis enum $Name:ident { $($(#[$variant_doc:meta])* $Variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $visibility enum $Name { $($(#[$variant_doc])* $Variant),+ }

        impl $crate::param::Choice for $Name {
            const ALL: &[Self] = &[$(Self::$Variant),+];
            const WORDS: &[&str] = &[$($word),+];

            fn word(self) -> &'static str {
                Self::WORDS[self as usize]
            }
        }
    };
}
pub(crate) use choices;

/// An enum declared with `choices!`.
pub trait Choice: Copy + 'static {
    const ALL: &[Self];
    const WORDS: &[&str];
    const DOMAIN: Domain = Domain::Choice(Self::WORDS);

    fn word(self) -> &'static str;

    fn from_word(word: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|choice| choice.word().eq_ignore_ascii_case(word))
    }
}
