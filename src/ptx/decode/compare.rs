//! Comparisons, and what is chosen by them.

use super::floating::{Mode, single};
use super::opcode::Opcode;
use super::{Decoder, Lacking};
use crate::ptx::float::{Format, Rounding};
use crate::ptx::program::{Formula, scalar, vector};
use crate::ptx::syntax::Operand;
use crate::ptx::types::Type;

/// For operands that are less, equal, greater and unordered, 1 if the comparison holds.
fn outcomes(name: &str) -> Option<[u64; 4]> {
    let (ordered, unordered) = match name.strip_suffix('u') {
        Some(ordered) => (ordered, 1),
        None => (name, 0),
    };
    Some(match ordered {
        "eq" => [0, 1, 0, unordered],
        "ne" => [1, 0, 1, unordered],
        "lt" | "lo" => [1, 0, 0, unordered],
        "le" | "ls" => [1, 1, 0, unordered],
        "gt" | "hi" => [0, 0, 1, unordered],
        "ge" | "hs" => [0, 1, 1, unordered],
        "num" => [1, 1, 1, 0],
        "nan" => [0, 0, 0, 1],
        _ => return None,
    })
}

#[inline(always)]
fn outcome<T: PartialOrd>([less, equal, greater, unordered]: [u64; 4], a: T, b: T) -> u64 {
    match () {
        () if a < b => less,
        () if a == b => equal,
        () if a > b => greater,
        () => unordered,
    }
}

/// `shift` picks one float of a pair.
fn comparison(ty: Type, outcomes: [u64; 4], flush: bool, shift: u32) -> Formula {
    match ty {
        Type::Float(Format::SINGLE) if !flush => vector(move |a, b, _, _| outcome(outcomes, single(a), single(b))),
        Type::Float(format) | Type::Pair(format) => {
            let mode = Mode { format, flush, ceiling: None };
            scalar(move |a, b, _, _| outcome(outcomes, mode.operand(a >> shift), mode.operand(b >> shift)))
        }
        _ => {
            let width = ty.width();
            vector(move |a, b, _, _| outcome(outcomes, width.rank(a), width.rank(b)))
        }
    }
}

impl Decoder<'_> {
    /// `setp` and `set`.
    pub(super) fn compare(&mut self, opcode: &mut Opcode, operands: &[Operand]) -> Result<(), Lacking> {
        let result = if opcode.name == "set" { opcode.ty().ok_or(Lacking::Form)? } else { Type::Predicate };
        let (ty, outcomes) = opcode.ty().zip(opcode.take(outcomes)).ok_or(Lacking::Form)?;
        let flush = opcode.has("ftz");
        let joint = opcode.one_of(&["and", "or", "xor"]);
        let [to, a, b, rest @ ..] = operands else { return Err(Lacking::Form) };
        let to = self.destinations(to)?;
        let from = [self.source(a, ty)?, self.source(b, ty)?];
        if let (Type::Predicate, None, &[to], []) = (result, joint, &to[..], rest) {
            self.compute(to, &from, comparison(ty, outcomes, flush, 0));
            return Ok(());
        }
        let is_pair = matches!(ty, Type::Pair(_));
        let second = if is_pair { (outcomes, 16) } else { (outcomes.map(|holds| holds ^ 1), 0) };
        let mut truths = [(outcomes, 0), second]
            .map(|(outcomes, shift)| self.temporary(&from, comparison(ty, outcomes, flush, shift)));
        match (joint, rest) {
            (Some(joint), [other]) => {
                let other = self.source(other, Type::Predicate)?;
                truths = truths.map(|truth| {
                    let formula = match joint {
                        "and" => scalar(|a, b, _, _| a & b),
                        "or" => scalar(|a, b, _, _| a | b),
                        _ => scalar(|a, b, _, _| a ^ b),
                    };
                    self.temporary(&[truth, other], formula)
                });
            }
            (None, []) => {}
            _ => return Err(Lacking::Form),
        }
        let yes = match result {
            Type::Float(format) | Type::Pair(format) => format.narrow(1.0, Rounding::Nearest),
            _ if is_pair => 0xffff,
            _ => result.width().mask,
        };
        match to[..] {
            [to] if is_pair && result != Type::Predicate => {
                self.compute(to, &truths, scalar(move |low, high, _, _| (((high & 1) << 16) | low & 1) * yes));
            }
            _ => (to.into_iter().zip(truths))
                .for_each(|(to, truth)| self.compute(to, &[truth], scalar(move |a, _, _, _| (a & 1) * yes))),
        }
        Ok(())
    }
}

/// `selp`, `slct` and `testp`: the formula, and the types of its operands.
pub fn choice(opcode: &mut Opcode, ty: Type) -> Option<(Formula, Vec<Type>)> {
    Some(match (opcode.name, ty) {
        ("selp", _) => (vector(|a, b, c, _| if c & 1 == 1 { a } else { b }), vec![ty, ty, Type::Predicate]),
        ("slct", _) => {
            let by = opcode.ty()?;
            let mode = Mode::of(opcode, Format::SINGLE);
            let first = move |c| if by.is_float() { mode.operand(c) >= 0.0 } else { c as i32 >= 0 };
            (scalar(move |a, b, c, _| if first(c) { a } else { b }), vec![ty, ty, by])
        }
        (_, Type::Float(format)) => {
            let test: fn(f64, bool) -> bool = match opcode.take(Some)? {
                "finite" => |value, _| value.is_finite(),
                "infinite" => |value, _| value.is_infinite(),
                "number" => |value, _| !value.is_nan(),
                "notanumber" => |value, _| value.is_nan(),
                "normal" => |value, subnormal| value.is_finite() && !subnormal,
                "subnormal" => |_, subnormal| subnormal,
                _ => return None,
            };
            let is_subnormal = move |a| format.widen(a) != 0.0 && format.widen(format.flush(a)) == 0.0;
            (scalar(move |a, _, _, _| test(format.widen(a), is_subnormal(a)).into()), vec![ty])
        }
        _ => return None,
    })
}
