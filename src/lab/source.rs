//! A user's program: its files, and the lines that say how to run it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::cpp::{self, Unit, read_text};
use super::directives::{Against, Directives, Slider};
use crate::error::{Error, Result};

/// What is said of a program outside its file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    pub compiler: cpp::Options,
    /// As if they were `// @` lines at its end.
    pub lines: Vec<String>,
}

#[derive(Clone)]
pub struct Source {
    pub path: PathBuf,
    pub options: Options,
    pub(super) directives: Directives,
    pub(super) unit: Arc<Unit>,
}

impl Source {
    pub fn read(path: &Path, options: &Options) -> Result<Self> {
        Self::parse(&read_text(path)?, path, options)
    }

    pub fn parse(text: &str, path: &Path, options: &Options) -> Result<Self> {
        let mut directives = Directives::read(text, path, &options.lines)?;
        let unit = Unit::read(path, text, &options.compiler)?;
        for slider in &mut directives.sliders {
            let mut parameters = unit.functions().flat_map(|(_, function)| &function.parameters);
            let declared = parameters.find(|(_, declarator)| *declarator.name == slider.name);
            slider.whole = declared.is_some_and(|(ty, _)| !matches!(&*ty.path.name, "float" | "double"));
        }
        let source = Self { path: path.into(), options: options.clone(), directives, unit: Arc::new(unit) };
        source.check().map_err(|cause| Error::invalid(format!("{}: {cause}", path.display())))?;
        Ok(source)
    }

    fn check(&self) -> Result<(), String> {
        let Directives { kernel, sliders, arguments, fills, .. } = &self.directives;
        let kernels = self.kernels();
        if kernels.is_empty() {
            return Err(format!("it has no whole __global__ function{}", self.missing_headers()));
        } else if let Some(name) = kernel.as_ref().filter(|name| !kernels.contains(&name.as_str())) {
            return Err(format!("it has no kernel called {name}, only {}", kernels.join(", ")));
        }
        let names = sliders
            .iter()
            .map(|slider| &slider.name)
            .chain(arguments.iter().map(|pair| &pair.0))
            .chain(fills.iter().map(|pair| &pair.0));
        let is_there = |name: &&String| self.unit.tokens.iter().any(|token| token.is(super::quantity::last_part(name)));
        names
            .into_iter()
            .find(|name| !is_there(name))
            .map_or(Ok(()), |name| Err(format!("nothing in it is called {name}")))
    }

    /// To follow a sentence, if any header in quotes was not found.
    pub(super) fn missing_headers(&self) -> String {
        let mut missing: Vec<_> =
            self.unit.skipped.iter().filter(|(_, is_own)| *is_own).map(|(name, _)| name.as_str()).collect();
        missing.sort_unstable();
        missing.dedup();
        if missing.is_empty() {
            String::new()
        } else {
            format!(" (not found: {}; add its folder with -I)", missing.join(", "))
        }
    }

    pub fn kernels(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.unit.kernels().map(|(_, kernel)| &*kernel.name).collect();
        names.dedup();
        names
    }

    pub fn sliders(&self) -> &[Slider] {
        &self.directives.sliders
    }

    pub fn against(&self) -> Option<&Against> {
        self.directives.against.as_ref()
    }

    /// Its own file and its headers. A change to any of them is a change to the program.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.unit.paths()
    }

    /// The text of a line that a finding names.
    pub fn line(&self, file: &str, line: u32) -> Option<&str> {
        let file = self
            .unit
            .files
            .iter()
            .find(|known| std::path::absolute(&known.path).ok() == std::path::absolute(file).ok())?;
        file.text.lines().nth((line as usize).checked_sub(1)?)
    }
}
