//! The values of one operation's parameters.

use std::path::Path;
use std::sync::Arc;

use super::{Choice, Domain, Matrix, PIXELS, Param, Region, Stroke, Value};
use crate::error::{Error, Result};

/// Every value held is within its parameter's domain.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings(Vec<(&'static Param, Option<Value>)>);

/// Defines a getter that gives `None` for an unset parameter.
macro_rules! getter {
    ($name:ident -> $type:ty, $pattern:pat => $value:expr) => {
        pub fn $name(&self, param: &Param) -> Option<$type> {
            if let $pattern = self.get(param.name)? { Some($value) } else { None }
        }
    };
}

impl Settings {
    pub fn defaults(params: &'static [Param]) -> Self {
        Self(params.iter().map(|param| (param, param.default_value())).collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'static Param, Option<&Value>)> {
        self.0.iter().map(|(param, value)| (*param, value.as_ref()))
    }

    /// The values that are not their parameters' defaults.
    pub fn changed(&self) -> impl Iterator<Item = (&'static Param, &Value)> {
        self.iter()
            .filter_map(|(param, value)| Some((param, value?)))
            .filter(|(param, value)| param.default_value().as_ref() != Some(value))
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.iter().find(|(param, _)| param.name == name)?.1
    }

    /// The files that these settings name, each with its parameter.
    pub fn files(&self) -> impl Iterator<Item = (&'static Param, &Path)> {
        self.iter().filter_map(|(param, value)| match value {
            Some(Value::File(path)) => Some((param, path.as_path())),
            _ => None,
        })
    }

    /// `None` goes back to the default.
    pub fn set(&mut self, name: &str, value: Option<Value>) -> Result<()> {
        let (param, slot) = self.slot(name)?;
        *slot = value.map(|value| param.check(value)).transpose()?.or_else(|| param.default_value());
        Ok(())
    }

    pub fn set_text(&mut self, name: &str, text: &str) -> Result<()> {
        let (param, slot) = self.slot(name)?;
        *slot = Some(param.parse(text)?);
        Ok(())
    }

    fn slot(&mut self, name: &str) -> Result<&mut (&'static Param, Option<Value>)> {
        match self.0.iter().position(|(param, _)| param.name == name) {
            Some(index) => Ok(&mut self.0[index]),
            None => {
                let known: Vec<_> = self.0.iter().map(|(param, _)| param.name).collect();
                Err(Error::invalid(format!("there is no setting \"{name}\"; there are {}", known.join(", "))))
            }
        }
    }

    /// The settings that give the same look on a picture `factor` times the size.
    pub fn scaled(&self, factor: f64) -> Self {
        let scale = |param: &Param, value: &Value| match (&param.domain, value) {
            (_, Value::Region(region)) => Value::Region(region.scaled(factor)),
            _ if param.unit != PIXELS => value.clone(),
            (&Domain::Real { min, max }, Value::Real(length)) => Value::Real((length * factor).clamp(min, max)),
            (&Domain::Whole { min, max }, &Value::Whole(length)) => {
                Value::Whole(((length as f64 * factor).round() as i64).clamp(min, max))
            }
            _ => value.clone(),
        };
        self.mapped(|param, value| Some(scale(param, value)))
    }

    /// Replaces each value by what `change` makes of it, where `None` is the default.
    pub fn mapped(&self, change: impl Fn(&Param, &Value) -> Option<Value>) -> Self {
        let changed = |param: &Param, value: Option<&Value>| {
            change(param, value?).and_then(|value| param.check(value).ok()).or_else(|| param.default_value())
        };
        Self(self.iter().map(|(param, value)| (param, changed(param, value))).collect())
    }

    getter!(real -> f64, Value::Real(number) => *number);
    getter!(whole -> i64, Value::Whole(number) => *number);
    getter!(region -> Region, Value::Region(region) => *region);
    getter!(strokes -> &Arc<[Stroke]>, Value::Strokes(strokes) => strokes);
    getter!(colour -> [u8; 3], Value::Colour(colour) => *colour);
    getter!(matrix -> &Matrix, Value::Matrix(matrix) => matrix);
    getter!(file -> &Path, Value::File(path) => path);

    pub fn flag(&self, param: &Param) -> bool {
        self.get(param.name) == Some(&Value::Flag(true))
    }

    pub fn choice<C: Choice>(&self, param: &Param) -> Result<C> {
        self.required(param, |settings, param| match settings.get(param.name)? {
            Value::Choice(word) => C::from_word(word),
            _ => None,
        })
    }

    /// A value that the operation cannot do without: `settings.required(&SIGMA, Settings::real)`.
    pub fn required<T>(&self, param: &Param, getter: impl Fn(&Self, &Param) -> Option<T>) -> Result<T> {
        getter(self, param).ok_or_else(|| Error::invalid(format!("{} is missing: give {}", param.name, param.domain)))
    }
}
