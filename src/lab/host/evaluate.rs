//! Expressions.

use super::Reader;
use super::types::{Scalar, Type};
use super::value::{Cell, Number, Pointer, Value};
use crate::lab::cpp::{Expression, TemplateArgument, operate};

impl Reader<'_> {
    pub fn value(&mut self, expression: &Expression) -> Value {
        self.place(expression).get()
    }

    /// As a length or a size.
    pub fn count(&mut self, expression: &Expression) -> Option<usize> {
        let value = self.value(expression);
        self.amount(&value)
    }

    pub fn amount(&mut self, value: &Value) -> Option<usize> {
        self.number(value).filter(|number| (0.0..1e12).contains(&number.value)).map(|number| number.value as usize)
    }

    /// What the expression names, or else a temporary with its value.
    pub fn place(&mut self, expression: &Expression) -> Cell {
        Cell::temporary(match expression {
            Expression::Name(path) => return self.variable(path),
            Expression::Member(object, field) => {
                let object = self.value(object);
                return self.member(&object, &field.name);
            }
            Expression::Index(array, index) => return self.index(array, index),
            Expression::Unary("*", pointer) => {
                let pointer = self.value(pointer);
                return self.dereference(&pointer, 0);
            }
            Expression::Unary("&", operand) => self.address(operand),
            Expression::Unary(sign, operand) => self.unary(sign, operand),
            Expression::Assign(sign, left, right) => {
                let right = self.value(right);
                let left = self.place(left);
                let value = sign.map_or(right.clone(), |sign| self.binary(sign, left.get(), right));
                self.assign(&left, value);
                return left;
            }
            Expression::Binary(sign @ ("&&" | "||"), a, b) => self.logical(*sign == "||", a, b),
            Expression::Binary(sign, a, b) => {
                let (a, b) = (self.value(a), self.place(b));
                // `file >> width`.
                if *sign == ">>"
                    && matches!(&a, Value::Thing(stream) if matches!(stream.ty, Type::Opaque(_)))
                    && !b.0.name.is_empty()
                {
                    self.forget(&b);
                    return Cell::temporary(a);
                }
                self.binary(sign, a, b.get())
            }
            Expression::Choice(parts) => {
                let condition = self.value(&parts[0]);
                match self.truth(&condition).map(|truth| truth.value != 0.0) {
                    Some(holds) => return self.place(&parts[if holds { 1 } else { 2 }]),
                    None => match self.value(&parts[1]) {
                        known @ (Value::Number(_) | Value::Pointer(_)) => known,
                        _ => self.value(&parts[2]),
                    },
                }
            }
            Expression::Number(value, ty) => {
                let scalar = Scalar::named(ty).unwrap_or(Scalar::INT);
                Value::Number(Number { value: *value, scalar, marks: 0 }.to(scalar))
            }
            Expression::Call(callee, arguments) => self.call(callee, arguments),
            Expression::Launch { kernel, configuration, arguments, at } => {
                self.launch_written(kernel, configuration, arguments, *at);
                Value::Data
            }
            Expression::Cast(ty, operand) => {
                let ty = self.type_of(ty);
                let operand = self.value(operand);
                self.cast(operand, &ty)
            }
            Expression::SizeOf(operand) => self.size_of(operand).map_or(Value::Data, |bytes| {
                Value::Number(Number { value: bytes as f64, scalar: Scalar::SIZE, marks: 0 })
            }),
            Expression::New(ty, count) => {
                let element = self.type_of(ty);
                let count = count.as_ref().map_or(Some(1), |count| self.count(count));
                let bytes = count.and_then(|count| count.checked_mul(element.bytes()));
                Value::Pointer(self.new_array("", element, bytes, false))
            }
            Expression::List(items) => {
                Value::List(items.iter().map(|(field, item)| (field.clone(), self.value(item))).collect())
            }
            Expression::Lambda(function) => Value::Lambda(function.clone()),
            Expression::Other => Value::Data,
        })
    }

    fn index(&mut self, array: &Expression, index: &Expression) -> Cell {
        let array = self.value(array);
        let index = self.value(index);
        match (self.number(&index), &array) {
            // The first few may be settings, as in `shape[1]` or `addressMode[0]`. Further on they are pixels.
            (Some(index), Value::Thing(thing)) if matches!(thing.ty, Type::Opaque(_)) => {
                if (0.0..8.0).contains(&index.value) {
                    self.member(&array, &index.value.to_string().into())
                } else {
                    Cell::temporary(Value::Data)
                }
            }
            (Some(index), _) => self.dereference(&array, index.value as i64),
            (None, _) => Cell::temporary(Value::Data),
        }
    }

    fn address(&mut self, operand: &Expression) -> Value {
        if let Expression::Index(array, index) = operand {
            let array = self.value(array);
            let index = self.value(index);
            if !matches!(&array, Value::Pointer(at) if matches!(at.element, Type::Pointer(_) | Type::Texture)) {
                return self.binary("+", array, index);
            }
        }
        let cell = self.place(operand);
        match cell.get() {
            Value::Pointer(at)
                if matches!(cell.0.ty, Type::Array(..)) || self.script.regions[at.region].symbol.is_some() =>
            {
                Value::Pointer(at)
            }
            _ => Value::Address(cell),
        }
    }

    fn unary(&mut self, sign: &str, operand: &Expression) -> Value {
        let cell = self.place(operand);
        let before = cell.get();
        match sign {
            "+" => before,
            "-" => self.binary("-", Value::whole(0), before),
            "~" => {
                let ones = self.binary("-", Value::whole(0), Value::whole(1));
                self.binary("^", ones, before)
            }
            "!" => self
                .truth(&before)
                .map_or(Value::Data, |truth| Value::Number(Number { value: (truth.value == 0.0).into(), ..truth })),
            _ => {
                let after = self.binary(&sign[..1], before.clone(), Value::whole(1));
                self.assign(&cell, after.clone());
                if sign.ends_with('.') { before } else { after }
            }
        }
    }

    /// None if it cannot be told.
    pub fn truth(&mut self, value: &Value) -> Option<Number> {
        match value {
            Value::Pointer(_) | Value::Address(_) | Value::Texture(_) => {
                Some(Number { value: 1.0, scalar: Scalar::Bool, marks: 0 })
            }
            Value::Thing(thing) if !matches!(thing.ty, Type::Scalar(_)) => None,
            _ => self.number(value).map(|number| number.to(Scalar::Bool)),
        }
    }

    /// `decisive` is the value of one operand that settles it.
    fn logical(&mut self, decisive: bool, a: &Expression, b: &Expression) -> Value {
        let (mut marks, mut is_known) = (0, true);
        for operand in [a, b] {
            let value = self.value(operand);
            match self.truth(&value) {
                Some(truth) if (truth.value != 0.0) == decisive => return Value::Number(truth),
                Some(truth) => marks |= truth.marks,
                None => is_known = false,
            }
        }
        if is_known {
            Value::Number(Number { value: (!decisive).into(), scalar: Scalar::Bool, marks })
        } else {
            Value::Data
        }
    }

    pub fn binary(&mut self, sign: &str, a: Value, b: Value) -> Value {
        let is_pointer = |value: &Value| {
            matches!(value, Value::Pointer(_)) || matches!(value, Value::Thing(thing) if thing.ty.element().is_some())
        };
        match sign {
            "," => return b,
            "+" | "-" if is_pointer(&a) => {
                let elements = self.number(&b).map(|number| if sign == "+" { number.value } else { -number.value });
                return self
                    .pointer(&a)
                    .zip(elements)
                    .map_or(Value::Data, |(at, elements)| Value::Pointer(at.plus(elements as i64)));
            }
            "==" | "!=" if matches!((&a, &b), (Value::Pointer(_), Value::Number(_))) => {
                return Value::whole((sign == "!=").into());
            }
            "<<" if matches!(&a, Value::Thing(stream) if matches!(stream.ty, Type::Opaque(_))) => return Value::Data,
            _ => {}
        }
        let (Some(a), Some(b)) = (self.number(&a), self.number(&b)) else { return Value::Data };
        let scalar = match (a.scalar, b.scalar) {
            (Scalar::Float(a), Scalar::Float(b)) => Scalar::Float(a.max(b)),
            (float @ Scalar::Float(_), _) | (_, float @ Scalar::Float(_)) => float,
            (a, b) if a.bytes().max(b.bytes()) == 8 => Scalar::Signed(8),
            (Scalar::Unsigned(4), _) | (_, Scalar::Unsigned(4)) => Scalar::Unsigned(4),
            _ => Scalar::INT,
        };
        let result = operate(sign, scalar.convert(a.value), scalar.convert(b.value), !scalar.is_float());
        result.map_or(Value::Data, |value| Value::Number(Number { value, scalar, marks: a.marks | b.marks }.to(scalar)))
    }

    pub fn cast(&mut self, value: Value, ty: &Type) -> Value {
        match (ty, &value) {
            (Type::Scalar(scalar), _) => self.number(&value).map_or(value, |number| Value::Number(number.to(*scalar))),
            (Type::Pointer(element), Value::Pointer(_) | Value::Thing(_)) if element.scalar().is_some() => {
                self.pointer(&value).map_or(value, |at| Value::Pointer(Pointer { element: (**element).clone(), ..at }))
            }
            _ => value,
        }
    }

    fn size_of(&mut self, operand: &TemplateArgument) -> Option<usize> {
        let cell = match operand {
            TemplateArgument::Type(name) if name.pointers > 0 => return Some(8),
            TemplateArgument::Type(name) => match self.type_named(&name.path) {
                Some(ty) => return Some(ty.bytes()),
                None => self.variable(&name.path),
            },
            TemplateArgument::Value(expression) => self.place(expression),
        };
        match (&cell.0.ty, cell.get()) {
            (Type::Array(_, 0) | Type::Opaque(_), Value::Pointer(at)) => self.script.regions[at.region].bytes,
            (Type::Opaque(_), _) => None,
            (ty, _) => Some(ty.bytes()),
        }
    }
}
