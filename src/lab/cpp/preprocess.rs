//! Includes and conditionals.

use std::path::{Path, PathBuf};

use super::macros::{Macros, Runaway};
use super::parser::Parser;
use super::token::{Kind, Token, spell, tokens};
use super::{Expression, Unit};
use crate::error::{Error, Result};

/// What kernels expect of the headers that are not read.
const PRELUDE: &str = include_str!("../../../kernels/lab/prelude.cuh");
const VECTOR_MATHS: &str = include_str!("../../../kernels/lab/vector_maths.cuh");
const DEEPEST_INCLUDE: usize = 40;
const MOST_INCLUDES: usize = 5000;

/// Headers that start so are libraries' own, and are not read even where an include folder has them.
const LIBRARIES: [&str; 19] = [
    "cuda.h",
    "cuda_runtime",
    "cuda_fp",
    "cuda_bf16",
    "cuda_texture_types",
    "device_functions",
    "device_launch_",
    "device_types",
    "driver_",
    "vector_types",
    "vector_functions",
    "texture_",
    "cooperative_groups",
    "math_constants",
    "opencv2/",
    "thrust/",
    "torch/",
    "ATen/",
    "c10/",
];

/// What a compiler would be told.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    pub include_folders: Vec<PathBuf>,
    /// Each `NAME` or `NAME=VALUE`.
    pub definitions: Vec<String>,
}

pub struct File {
    pub path: PathBuf,
    pub text: String,
}

/// Only comments and strings can hold what is not ASCII, so their encoding does not matter.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).map_err(|cause| Error::open(path, cause.kind()))?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    if text.contains('\0') { Err(Error::open(path, "it is not a text file")) } else { Ok(text.into()) }
}

struct Preprocessor<'a> {
    options: &'a Options,
    macros: Macros,
    unit: Unit,
    /// Files with `#pragma once`.
    once: Vec<PathBuf>,
    includes: usize,
}

/// An open `#if`.
#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taken,
    Waiting,
    Over,
}

/// As if each file were included after the one before.
pub fn preprocess(sources: &[File], options: &Options) -> Result<Unit> {
    let (files, skipped, tokens, items, constants, type_names, template_names) = Default::default();
    let unit = Unit { files, skipped, tokens, items, constants, type_names, template_names };
    let mut preprocessor = Preprocessor { options, macros: Macros::default(), unit, once: Vec::new(), includes: 0 };
    let definition = |given: &String| {
        given
            .split_once('=')
            .map_or(format!("#define {given} 1\n"), |(name, value)| format!("#define {name} {value}\n"))
    };
    let prelude = format!("{PRELUDE}{}", options.definitions.iter().map(definition).collect::<String>());
    preprocessor.file(Path::new("__nv_diptych_prelude.cuh"), prelude, 0)?;
    sources.iter().try_for_each(|source| preprocessor.file(&source.path, source.text.clone(), 0))?;
    Ok(Unit { constants: preprocessor.macros.constants(), ..preprocessor.unit })
}

impl Preprocessor<'_> {
    fn file(&mut self, path: &Path, text: String, depth: usize) -> Result<()> {
        let known = self.unit.files.iter().position(|file| file.path == path);
        let all = tokens(&text, known.unwrap_or(self.unit.files.len()));
        self.unit.files.extend(known.is_none().then(|| File { path: path.into(), text }));
        let (mut branches, mut pending) = (Vec::new(), Vec::new());
        for line in all.chunk_by(|_, next| !next.starts_line) {
            let is_live = branches.iter().all(|branch| *branch == Branch::Taken);
            let (name, rest) = match line {
                [hash, name, rest @ ..] if hash.is("#") => (name, rest),
                _ => {
                    pending.extend(line.iter().filter(|_| is_live && !line[0].is("#")).cloned());
                    continue;
                }
            };
            self.flush(&mut pending, path)?;
            let mut branch = |is_open: bool| match is_open {
                true if self.holds(name, rest) => Branch::Taken,
                true => Branch::Waiting,
                false => Branch::Over,
            };
            match &*name.text {
                "if" | "ifdef" | "ifndef" => branches.push(branch(is_live)),
                "elif" | "else" => {
                    branches.last_mut().into_iter().for_each(|last| *last = branch(*last == Branch::Waiting))
                }
                "endif" => drop(branches.pop()),
                _ if is_live => self.directive(name, rest, path, depth)?,
                _ => {}
            }
        }
        self.flush(&mut pending, path)
    }

    fn flush(&mut self, pending: &mut Vec<Token>, path: &Path) -> Result<()> {
        let expanded = self.macros.expand(std::mem::take(pending));
        self.unit.tokens.extend(expanded.map_err(|Runaway| Error::open(path, "its macros expand without end"))?);
        Ok(())
    }

    fn directive(&mut self, name: &Token, rest: &[Token], path: &Path, depth: usize) -> Result<()> {
        match (&*name.text, rest) {
            ("define", _) => self.macros.define(rest),
            ("undef", [name, ..]) => self.macros.undefine(&name.text),
            ("include", _) => return self.include(rest, path, depth),
            ("pragma", [once]) if once.is("once") => self.once.extend(path.canonicalize()),
            ("pragma", [unroll, ..]) if unroll.is("unroll") => {
                let words = spell(&self.macros.expand(rest.to_vec()).unwrap_or_default());
                self.unit.tokens.push(Token {
                    text: format!("#pragma {words}").into(),
                    kind: Kind::Pragma,
                    ..name.clone()
                });
            }
            // An `#error` is passed over: it mostly objects to a library's version, and no library is read.
            _ => {}
        }
        Ok(())
    }

    fn include(&mut self, rest: &[Token], from: &Path, depth: usize) -> Result<()> {
        let is_macro = rest.first().is_some_and(|first| first.kind == Kind::Name);
        let written =
            if is_macro { spell(&self.macros.expand(rest.to_vec()).unwrap_or_default()) } else { spell(rest) };
        let (name, is_quoted) =
            (written.trim_matches(['"', '<', '>', ';']).replace('\\', "/"), written.starts_with('"'));
        let own_folder = from.parent().filter(|_| is_quoted);
        let folders = own_folder.into_iter().chain(self.options.include_folders.iter().map(PathBuf::as_path));
        let is_library = LIBRARIES
            .iter()
            .any(|library| name.starts_with(library) && (library.ends_with('/') || name.ends_with(".h")));
        let Some(path) = folders.map(|folder| folder.join(&name)).find(|path| !is_library && path.is_file()) else {
            if matches!(name.rsplit('/').next(), Some("helper_math.h" | "cutil_math.h"))
                && !self.macros.is_defined("EACH_2")
            {
                return self.file(Path::new("__nv_diptych_vector_maths.cuh"), VECTOR_MATHS.into(), depth + 1);
            }
            self.unit.skipped.push((name, is_quoted && !is_library));
            return Ok(());
        };
        self.includes += 1;
        if depth > DEEPEST_INCLUDE || self.includes > MOST_INCLUDES {
            return Err(Error::open(&path, "it includes itself without end, so give it a guard"));
        } else if path.canonicalize().is_ok_and(|path| self.once.contains(&path)) {
            return Ok(());
        }
        self.file(&path, read_text(&path)?, depth + 1)
    }

    fn holds(&mut self, directive: &Token, rest: &[Token]) -> bool {
        let is_defined = |name: Option<&Token>| name.is_some_and(|name| self.macros.is_defined(&name.text));
        match &*directive.text {
            "else" => return true,
            "ifdef" => return is_defined(rest.first()),
            "ifndef" => return !is_defined(rest.first()),
            _ => {}
        }
        let (mut line, mut rest) = (Vec::new(), rest.iter());
        while let Some(token) = rest.next() {
            if token.is("defined") {
                let name = rest
                    .next()
                    .and_then(|next| if next.is("(") { rest.next().inspect(|_| _ = rest.next()) } else { Some(next) });
                line.push(Token {
                    text: if is_defined(name) { "1" } else { "0" }.into(),
                    kind: Kind::Number,
                    ..token.clone()
                });
            } else {
                line.push(token.clone());
            }
        }
        let line = self.macros.expand(line).unwrap_or_default();
        Parser::new(&line, Default::default(), Default::default())
            .expression()
            .is_some_and(|condition| value(&condition) != 0.0)
    }
}

/// A name that is no macro counts as 0.
fn value(expression: &Expression) -> f64 {
    match expression {
        Expression::Number(value, _) => *value,
        Expression::Unary("!", operand) => f64::from(value(operand) == 0.0),
        Expression::Unary("-", operand) => -value(operand),
        Expression::Binary(sign, a, b) => super::operate(sign, value(a), value(b), true).unwrap_or(0.0),
        Expression::Choice(parts) => value(&parts[if value(&parts[0]) == 0.0 { 2 } else { 1 }]),
        _ => 0.0,
    }
}
