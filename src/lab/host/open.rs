//! Numbers and types that a file leaves open. Each is stated, known by its name, or guessed.

use super::Reader;
use super::types::{Scalar, Type};
use super::value::{Number, Value};
use crate::lab::cpp::Path;
use crate::lab::directives::{Directives, Meaning};
use crate::lab::quantity::{Quantity, last_part};

/// Where a guess leads to a fault, the others are tried.
pub const GUESSES: usize = 4;
pub const BLOCK_SIDES: [usize; GUESSES] = [16, 32, 8, 4];
pub const BLOCK_LENGTHS: [usize; GUESSES] = [256, 1024, 64, 128];
const RADII: [usize; GUESSES] = [1, 2, 3, 1];
/// For a number whose name says nothing.
const BLIND: [usize; GUESSES] = [1, 2, 4, 8];
const TYPES: [&str; GUESSES] = ["unsigned char", "uchar3", "float", "uchar4"];

/// What a number is called once it has turned up as a side of a block, or as the length of one.
pub const AS_BLOCK_SIDE: &str = "block side";
pub const AS_BLOCK_LENGTH: &str = "block length";

/// What the host code is told.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub directives: &'a Directives,
    /// The input's and the output's.
    pub pictures: [Extent; 2],
    /// Which of the guesses.
    pub guess: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    pub size: [usize; 2],
    pub channels: usize,
    pub pitch: usize,
    /// Of what its pointer points to.
    pub element_bytes: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Open {
    pub name: String,
    pub value: f64,
    /// In place of the value, for a template's type.
    pub spelling: Option<String>,
    pub quantity: Option<Quantity>,
    pub is_guess: bool,
    /// Guessed with nothing to go by.
    pub is_blind: bool,
}

impl Setting<'_> {
    fn measure(&self, quantity: Quantity) -> f64 {
        (match quantity {
            Quantity::Width(side) => self.pictures[side].size[0],
            Quantity::Height(side) => self.pictures[side].size[1],
            Quantity::Pixels(side) => self.pictures[side].size.iter().product(),
            Quantity::Channels(side) => self.pictures[side].channels,
            Quantity::Pitch(side) => self.pictures[side].pitch,
            Quantity::Stride(side) => self.pictures[side].pitch / self.pictures[side].element_bytes,
        }) as f64
    }

    /// Something mild, and in keeping with the weights if there are any. None if the name says nothing.
    fn guess(&self, name: &str, scalar: Scalar) -> Option<f64> {
        let last = last_part(name).to_lowercase();
        let name = name.to_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        let weights = self.directives.fills.first().map(|(_, weights)| weights);
        let side =
            weights.map(Vec::len).map(|count| Some(count.isqrt()).filter(|side| side * side == count).unwrap_or(count));
        let side = side.unwrap_or(2 * RADII[self.guess] + 1);
        Some(
            (match () {
                () if scalar == Scalar::Bool || has(&["offset", "bias", "beta", "angle", "mode"]) => 0,
                () if has(&["thresh"]) => 100,
                () if has(&["divisor", "weight"]) => {
                    return weights.map(|all| all.iter().sum()).filter(|sum| *sum > 0.0).or(Some(1.0));
                }
                () if has(&["sigma", "scale", "gain", "factor", "alpha", "gamma", "iter", "pass", "batch"])
                    || last == "z" =>
                {
                    1
                }
                () if scalar.is_float() => return None,
                () if name == AS_BLOCK_LENGTH => BLOCK_LENGTHS[self.guess],
                () if has(&["block", "tile", "thread"]) => BLOCK_SIDES[self.guess],
                () if has(&["rad", "half"]) || last == "r" => side / 2,
                () if has(&["size", "width", "height", "dim", "len", "window", "rows", "cols"]) || last == "k" => side,
                () => return None,
            }) as f64,
        )
    }
}

impl Reader<'_> {
    /// The value that a `// @` line gives to this name.
    pub fn stated(&mut self, name: &str, scalar: Scalar) -> Option<Number> {
        let directives = self.setting.directives;
        let quantity = match directives.meaning(name).or_else(|| directives.meaning(last_part(name)))? {
            Meaning::Number(value) => {
                return Some(
                    Number { value: if scalar.is_float() { *value } else { value.round() }, scalar, marks: 0 }
                        .to(scalar),
                );
            }
            Meaning::Quantity(quantity) => *quantity,
            Meaning::Buffer(_) | Meaning::Type(_) => return None,
        };
        Some(self.mark(name, Some(quantity), Some(self.setting.measure(quantity)), scalar))
    }

    pub fn open(&mut self, name: &str, scalar: Scalar) -> Number {
        let called = self.renames.get(name).cloned().unwrap_or_else(|| name.into());
        self.stated(name, scalar).or_else(|| self.stated(&called, scalar)).unwrap_or_else(|| {
            let quantity = Quantity::by_name(&called);
            let value = quantity
                .map_or_else(|| self.setting.guess(&called, scalar), |quantity| Some(self.setting.measure(quantity)));
            self.mark(name, quantity, value, scalar)
        })
    }

    fn mark(&mut self, name: &str, quantity: Option<Quantity>, value: Option<f64>, scalar: Scalar) -> Number {
        let is_blind = value.is_none();
        let value = value.unwrap_or(BLIND[self.setting.guess] as f64);
        let marks = self.remember(Open {
            name: name.into(),
            value,
            spelling: None,
            quantity,
            is_blind,
            is_guess: quantity.is_none(),
        });
        Number { value, scalar, marks }.to(scalar)
    }

    fn remember(&mut self, open: Open) -> u64 {
        let known = self.script.open.iter().position(|known| *known == open);
        let index = known.unwrap_or(self.script.open.len());
        self.script.open.extend(known.is_none().then_some(open));
        1 << index.min(63)
    }

    pub fn open_type(&mut self, name: &str) -> Type {
        let stated = self
            .setting
            .directives
            .meaning(name)
            .and_then(|meaning| if let Meaning::Type(ty) = meaning { Some(ty) } else { None });
        let spelling = stated.map_or(TYPES[self.setting.guess], String::as_str);
        self.script.used |= self.remember(Open {
            name: name.into(),
            value: 0.0,
            spelling: Some(spelling.into()),
            quantity: None,
            is_blind: false,
            is_guess: stated.is_none(),
        });
        self.type_named(&Path { name: spelling.into(), ..Path::default() })
            .unwrap_or_else(|| Type::Opaque(spelling.into()))
    }

    pub fn is_guessed(&self, number: Number) -> bool {
        self.script.behind(number.marks).any(|open| open.is_guess)
    }

    /// A guessed number has reached a place that says more about it than its own name does. The next reading uses that.
    pub fn rename(&mut self, number: Number, role: &str) {
        if let Some(open) = self.alone_behind(number).filter(|open| open.is_guess) {
            self.learnt.entry(open.name.clone()).or_insert_with(|| role.into());
        }
    }

    /// The open number that this one is, with nothing done to it.
    pub fn alone_behind(&self, number: Number) -> Option<&Open> {
        self.script
            .behind(number.marks)
            .next()
            .filter(|open| number.marks.is_power_of_two() && open.value == number.value)
    }

    /// None for what is no number, and for what has no name to go by.
    pub fn number(&mut self, value: &Value) -> Option<Number> {
        match value {
            Value::Number(number) => Some(*number),
            Value::Thing(thing) if !thing.name.is_empty() => match thing.ty {
                Type::Scalar(scalar) => Some(self.open(&thing.name, scalar)),
                Type::Opaque(_) => Some(self.open(&thing.name, Scalar::INT)),
                _ => None,
            },
            _ => None,
        }
    }
}
