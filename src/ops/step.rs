//! An operation with its settings: one link of a chain.

use std::path::Path;
use std::sync::Arc;

use super::{Drafting, Operation, Plan, Prior, Prompt, operations};
use crate::error::{Error, Result};
use crate::param::{Param, Settings, Value};
use crate::raster::{Raster, Shape};

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub operation: &'static Operation,
    pub settings: Settings,
    /// The model's answer, which a project keeps.
    pub prior: Option<Arc<Prior>>,
    /// The pictures in the files that the settings name, by parameter. `with_files` attaches them.
    pub files: Vec<(&'static str, Arc<Raster>)>,
}

impl Step {
    pub fn new(operation: &'static Operation) -> Self {
        Self { operation, settings: Settings::defaults(operation.params), prior: None, files: Vec::new() }
    }

    /// As it is first added to a chain.
    pub fn introduced(operation: &'static Operation) -> Self {
        Self::from_words(&format!("{} {}", operation.name, operation.starts_with))
            .unwrap_or_else(|_| Self::new(operation))
    }

    pub fn named(name: &str) -> Result<Self> {
        let found = operations().iter().find(|operation| operation.name.eq_ignore_ascii_case(name.trim()));
        found.map(|operation| Self::new(operation)).ok_or_else(|| {
            let known: Vec<_> = operations().iter().map(|operation| operation.name).collect();
            Error::invalid(format!("there is no operation \"{name}\"; there are {}", known.join(", ")))
        })
    }

    /// From words such as `blur sigma=2 border=wrap`. A value with spaces goes in quotes.
    pub fn from_words(text: &str) -> Result<Self> {
        let words = split_outside_quotes(text);
        let mut step = Self::named(words.first().map_or("", String::as_str))?;
        for word in words.iter().skip(1) {
            let (name, value) = word.split_once('=').unwrap_or((word, "true"));
            step.settings.set_text(name, value)?;
        }
        Ok(step)
    }

    /// Sets a value, and unsets those that cannot stand beside it.
    pub fn set(&mut self, name: &str, value: Option<Value>) -> Result<()> {
        self.settings.set(name, value.clone())?;

        if let Some(own) = self.operation.params.iter().find(|param| param.name == name && value.is_some()) {
            self.settings = self.settings.mapped(|other, value| (!own.rivals(other)).then(|| value.clone()));
        }
        Ok(())
    }

    pub fn plan(&self, input: Shape) -> Result<Box<dyn Plan>> {
        (self.operation.plan)(self, input)
    }

    /// The result's shape, or the most that it can be if its `size_varies`.
    pub fn output(&self, input: Shape) -> Result<Shape> {
        (self.operation.output)(&self.settings, input)
    }

    pub fn size_varies(&self) -> bool {
        (self.operation.size_varies)(&self.settings)
    }

    pub fn is_ready(&self) -> bool {
        (self.operation.is_ready)(&self.settings)
    }

    pub fn adds_transparency(&self) -> bool {
        (self.operation.adds_transparency)(&self.settings)
    }

    pub fn transposes(&self) -> bool {
        (self.operation.transposes)(&self.settings)
    }

    pub fn stretch(&self, input: Shape) -> Result<f64> {
        (self.operation.stretch)(&self.settings, input)
    }

    /// For a draft whose input is `input_factor` times the real `input`, and whose result is to be
    /// `output_factor` times the real one.
    pub fn drafted(&self, input: Shape, input_factor: f64, output_factor: f64) -> Result<Self> {
        let settings = (self.operation.draft)(&self.settings, Drafting { input, input_factor, output_factor })?;
        Ok(Self { settings, ..self.clone() })
    }

    /// The same step, ready for another picture.
    pub fn without_picture_settings(&self) -> Self {
        let carries_over = |param: &Param, value: &Value| !param.of_picture || matches!(value, Value::Choice(_));
        let settings = self.settings.mapped(|param, value| carries_over(param, value).then(|| value.clone()));
        Self { settings, ..Self::new(self.operation) }
    }

    /// With the result in place of any preview.
    pub fn for_export(&self) -> Self {
        let is_preview =
            |param: &Param, value: &Value| matches!(value, Value::Choice(word) if param.previews.contains(word));
        Self {
            settings: self.settings.mapped(|param, value| (!is_preview(param, value)).then(|| value.clone())),
            ..self.clone()
        }
    }

    /// Whether the model is switched on, so that the step cannot run without a prior.
    pub fn wants_prior(&self) -> bool {
        let switch = self.operation.guidance.as_ref().map(|guidance| guidance.switch);
        self.settings.changed().any(|(param, _)| Some(param.name) == switch)
    }

    /// What to ask the model, if the step wants a prior. Its files must be attached.
    pub fn prompt(&self, input: Shape) -> Result<Option<Prompt>> {
        let guidance = self.operation.guidance.as_ref().filter(|_| self.wants_prior());
        guidance.map(|guidance| (guidance.prompt)(self, input)).transpose()
    }

    /// The same step without the model.
    pub fn unguided(&self) -> Self {
        let switch = self.operation.guidance.as_ref().map(|guidance| guidance.switch);
        let settings = self.settings.mapped(|param, value| (Some(param.name) != switch).then(|| value.clone()));
        Self { settings, ..self.clone() }
    }

    pub fn with_files(&self, load: impl Fn(&Path) -> Result<Arc<Raster>>) -> Result<Self> {
        let files = self.settings.files().map(|(param, path)| Ok((param.name, load(path)?))).collect::<Result<_>>()?;
        Ok(Self { files, ..self.clone() })
    }

    /// The picture in the file that a parameter names, or `None` if it names none.
    pub(super) fn file(&self, param: &Param) -> Result<Option<&Arc<Raster>>> {
        let attached = || self.files.iter().find(|(name, _)| *name == param.name).map(|(_, raster)| raster);
        let unread = || Error::invalid(format!("{} cannot name a file here", param.name));
        self.settings.file(param).map(|_| attached().ok_or_else(unread)).transpose()
    }
}

/// Unlike a shell, this leaves backslashes and `#` alone, for Windows paths and colours.
fn split_outside_quotes(text: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut open_quote = None;
    for letter in text.chars() {
        match (letter, open_quote) {
            ('"' | '\'', None) if words.last().is_some_and(|word| word.ends_with('=')) => open_quote = Some(letter),
            (_, Some(quote)) if letter == quote => open_quote = None,
            (_, None) if letter.is_whitespace() => words.push(String::new()),
            _ => words.last_mut().into_iter().for_each(|word| word.push(letter)),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::testing::{noise, on_cpu, step};
    use crate::raster::{Channels, Depth, FloatScale};

    #[test]
    fn every_operation_gives_the_shape_that_it_announces() {
        for operation in operations() {
            let introduced = Step::from_words(&format!("{} {}", operation.name, operation.starts_with)).unwrap();
            for (channels, depth) in
                Channels::ALL.into_iter().zip([Depth::U8, Depth::U16, Depth::F32(FloatScale::Unit), Depth::U8])
            {
                let input = noise(Shape { width: 23, height: 14, channels, depth }, 1);
                if introduced.is_ready() {
                    assert_eq!(
                        on_cpu(&introduced, &input).shape(),
                        introduced.output(input.shape()).unwrap(),
                        "{}",
                        operation.name
                    );
                }
            }
        }
    }

    #[test]
    fn a_setting_unsets_its_rivals_both_ways() {
        let mut resize = step("resize width=4 height=3");
        resize.set("scale", Some(Value::Real(2.0))).unwrap();
        assert_eq!(resize, step("resize scale=2"));
        resize.set("height", Some(Value::Whole(5))).unwrap();
        assert_eq!(resize, step("resize height=5"));
    }

    #[test]
    fn a_step_sheds_what_belongs_to_its_picture_its_preview_or_its_model() {
        let cutout = step("cutout rect=1,2,3,4 strokes='keep 0.1 0.5,0.5' show=tint guide=model");
        assert_eq!(cutout.without_picture_settings(), step("cutout show=tint guide=model"));
        assert!(cutout.is_ready() && !cutout.without_picture_settings().is_ready());
        assert_eq!(cutout.without_picture_settings().for_export().unguided(), step("cutout"));
        assert_eq!(
            step("cutout rect=Auto strokes='keep 0.1 0.5,0.5'").without_picture_settings(),
            step("cutout rect=auto")
        );
        assert_eq!(step("cutout show=mask").for_export(), step("cutout show=mask"));
    }
}
