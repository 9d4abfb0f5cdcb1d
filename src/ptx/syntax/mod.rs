//! A PTX module as it is written.

mod lexer;
mod parser;

use std::fmt;
use std::sync::Arc;

use super::types::{Space, Type};

#[derive(Default)]
pub struct Module {
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
}

pub struct Function {
    pub name: String,
    pub is_kernel: bool,
    pub results: Vec<Variable>,
    pub parameters: Vec<Variable>,
    /// From `__launch_bounds__`.
    pub most_threads: Option<usize>,
    pub body: Vec<Statement>,
}

pub enum Statement {
    /// With a count, `%r<3>` stands for `%r0` to `%r2`.
    Registers {
        name: String,
        count: Option<u64>,
        ty: Type,
    },
    Variable(Variable),
    Label(String),
    Scope(Vec<Statement>),
    Instruction(Instruction),
}

pub struct Variable {
    pub name: String,
    pub space: Space,
    pub ty: Type,
    pub alignment: usize,
    /// 0 for `extern __shared__`, which the launch sizes.
    pub bytes: usize,
    pub initial: Vec<Operand>,
}

pub struct Instruction {
    /// A predicate, and the value that it must have.
    pub guard: Option<(String, bool)>,
    /// The opcode and its modifiers.
    pub words: Vec<String>,
    pub operands: Vec<Operand>,
    pub position: Position,
    /// The same for copies that the compiler made of one piece of source.
    pub source: [u32; 4],
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    /// A register, variable, label or function, and what is added to it.
    Name(String, i64),
    Integer(u64),
    Single(u32),
    Double(u64),
    Not(Box<Operand>),
    /// `{a, b}`, `(a, b)` or `a|b`.
    List(Vec<Operand>),
    /// `[a]`, or `[texture, {x, y}]`.
    Address(Vec<Operand>),
}

/// A line of the CUDA source if the PTX was compiled with line information, and of the PTX otherwise.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub file: Arc<str>,
    pub line: u32,
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "line {} of {}", self.line, self.file)
    }
}

/// The last part of a mangled name, which is what the source calls it: `tile` in `_ZZ5sobelPKhE4tile`.
pub fn plain_name(mangled: &str) -> &str {
    if !mangled.starts_with("_Z") {
        return mangled;
    }
    let (mut rest, mut parts) = (mangled, Vec::new());
    while let Some(start) = rest.find(|character: char| character.is_ascii_digit()) {
        let name = rest[start..].trim_start_matches(|character: char| character.is_ascii_digit());
        let length = rest[start..rest.len() - name.len()].parse().unwrap_or(0);
        // Digits before these are mostly a template's number or a reference to an earlier part.
        let is_name = !name.starts_with(['E', '_']) || parts.is_empty() || name.len() == length;
        let (part, after) = name.split_at_checked(length).filter(|_| is_name).unwrap_or(("", name));
        parts.extend(Some(part).filter(|part| !part.is_empty()));
        rest = after;
    }
    // A function's own name comes before its parameters' types, and a variable in it comes last.
    let part = if mangled.starts_with("_ZZ") || mangled.starts_with("_ZN") { parts.last() } else { parts.first() };
    part.copied().unwrap_or(mangled)
}
