//! As much of C++ as it takes to part a program's device code from its host code, and to read the latter.
//!
//! System headers are never read, so most library names stay unknown, and what cannot be parsed is passed over.
//! Errors in device code are left for NVRTC to report.

mod declarations;
mod expressions;
mod items;
mod linking;
mod macros;
mod parser;
mod preprocess;
mod statements;
mod syntax;
mod token;

use std::collections::HashSet;
use std::ops::Range;
use std::path::PathBuf;

pub use self::preprocess::{File, Options, read_text};
pub use self::syntax::*;
pub use self::token::{Kind, Token};
use crate::error::Result;

/// A file with its headers, and the other files that it is linked with.
pub struct Unit {
    /// The first is Diptych's prelude, and the second the program's own file.
    pub files: Vec<File>,
    /// Includes that were not read, and whether each was in quotes.
    pub skipped: Vec<(String, bool)>,
    pub tokens: Vec<Token>,
    pub items: Vec<Item>,
    /// Macros that stand for a number.
    pub constants: Vec<(String, f64)>,
    type_names: HashSet<Name>,
    template_names: HashSet<Name>,
}

impl Unit {
    pub fn read(path: &std::path::Path, text: &str, options: &Options) -> Result<Self> {
        linking::linked(File { path: path.into(), text: text.into() }, options)
    }

    fn of_files(files: &[File], options: &Options) -> Result<Self> {
        let mut unit = preprocess::preprocess(files, options)?;
        let mut parser = parser::Parser::new(&unit.tokens, Default::default(), Default::default());
        unit.items = parser.items();
        unit.type_names = parser.type_names.into_owned();
        unit.template_names = parser.template_names.into_owned();
        if files.len() > 1 {
            unit.drop_repeated_items();
        }
        Ok(unit)
    }

    /// Bodies are parsed only when they are called.
    pub fn body(&self, range: Range<usize>) -> Statement {
        use std::borrow::Cow::Borrowed;
        let mut parser =
            parser::Parser::new(&self.tokens[..range.end], Borrowed(&self.type_names), Borrowed(&self.template_names));
        parser.at = range.start;
        parser.statement()
    }

    pub fn functions(&self) -> impl Iterator<Item = (&Item, &Function)> {
        self.items.iter().flat_map(Item::with_members).filter_map(|item| match &item.kind {
            ItemKind::Function(function) if function.body.is_some() => Some((item, function)),
            _ => None,
        })
    }

    pub fn kernels(&self) -> impl Iterator<Item = (&Item, &Function)> {
        self.functions().filter(|(_, function)| function.side == Side::Kernel)
    }

    pub fn text(&self, range: Range<usize>) -> String {
        token::spell(&self.tokens[range])
    }

    pub fn is_prelude(&self, item: &Item) -> bool {
        self.tokens[item.range.start].file == 0
    }

    /// Such as `blur.cu:12`.
    pub fn place(&self, token: usize) -> String {
        format!("{}:{}", self.files[self.tokens[token].file].path.display(), self.tokens[token].line)
    }

    /// The program's own files.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().map(|file| &file.path).filter(|path| !path.to_string_lossy().starts_with("__nv_diptych"))
    }
}
