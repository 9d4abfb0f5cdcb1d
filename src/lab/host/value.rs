//! What host code's variables hold while it is read.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::types::{Scalar, Type};
use crate::lab::cpp::{Function, Name};

#[derive(Clone)]
pub enum Value {
    Number(Number),
    Thing(Rc<Thing>),
    Pointer(Pointer),
    /// `&variable`.
    Address(Cell),
    /// In braces, until it is known what it initialises.
    List(Vec<(Option<Name>, Value)>),
    Lambda(Arc<Function>),
    /// An index among the script's.
    Texture(usize),
    /// What depends on a file, a clock or a picture's contents. It is never guessed.
    Data,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    pub value: f64,
    pub scalar: Scalar,
    /// A bit for each open number that it depends on.
    pub marks: u64,
}

impl Number {
    pub fn to(self, scalar: Scalar) -> Self {
        Self { value: scalar.convert(self.value), scalar, ..self }
    }
}

impl Value {
    pub fn whole(value: usize) -> Self {
        Self::Number(Number { value: value as f64, scalar: Scalar::INT, marks: 0 })
    }

    pub fn thing(name: &str, ty: Type) -> Self {
        Self::Thing(Rc::new(Thing { name: name.into(), ty, fields: RefCell::default(), region: OnceCell::new() }))
    }
}

/// An object, or something of which only the name is known. Use decides what it is: it gets a field when one is
/// asked for, is a number in a sum, and is a buffer when a kernel takes it.
pub struct Thing {
    pub name: String,
    pub ty: Type,
    pub fields: RefCell<HashMap<Name, Cell>>,
    pub region: OnceCell<usize>,
}

#[derive(Clone)]
pub struct Pointer {
    pub region: usize,
    /// In bytes.
    pub offset: i64,
    pub element: Type,
}

/// A variable, a field or an array's element.
#[derive(Clone)]
pub struct Cell(pub Rc<Variable>);

pub struct Variable {
    /// Empty for an element or a temporary.
    pub name: String,
    pub ty: Type,
    /// The region of an element.
    pub within: Option<usize>,
    pub value: RefCell<Value>,
}

impl Cell {
    pub fn new(name: &str, ty: Type, value: Value) -> Self {
        Self(Rc::new(Variable { name: name.into(), ty, within: None, value: RefCell::new(value) }))
    }

    pub fn temporary(value: Value) -> Self {
        Self::new("", Type::unknown(), value)
    }

    pub fn get(&self) -> Value {
        self.0.value.borrow().clone()
    }

    /// As it is, with no conversion.
    pub fn put(&self, value: Value) {
        self.0.value.replace(value);
    }
}
