//! `cvt`, between integers and floats of any size.

use super::floating::{Mode, single, single_bits};
use super::opcode::Opcode;
use crate::ptx::float::{Format, Rounding};
use crate::ptx::program::{Formula, scalar, vector};
use crate::ptx::types::Type;

/// The formula, and how many operands it takes.
pub fn formula(opcode: &mut Opcode, to: Type, from: Type) -> Option<(Formula, usize)> {
    let formula = match (to, from) {
        (Type::Pair(to), Type::Float(from)) => {
            let convert = between_floats(opcode, to, from);
            return Some((scalar(move |high, low, _, _| convert(high) << 16 | convert(low)), 2));
        }
        (_, Type::Pair(_)) | (Type::Pair(_), _) => return None,
        (Type::Float(to), Type::Float(from)) => {
            let convert = between_floats(opcode, to, from);
            scalar(move |a, _, _, _| convert(a))
        }
        (Type::Float(to), _) => to_float(Mode::of(opcode, to), from, opcode.rounding("")?),
        (_, Type::Float(from)) => to_integer(to, Mode::of(opcode, from), opcode.rounding("i")?),
        _ => match (to.width(), from.width()) {
            (to, from) if opcode.has("sat") => scalar(move |a, _, _, _| to.saturate(from.value(a))),
            (to, from) => vector(move |a, _, _, _| to.extend(from.extend(a))),
        },
    };
    Some((formula, 1))
}

fn between_floats(opcode: &mut Opcode, to: Format, from: Format) -> impl Fn(u64) -> u64 + use<> {
    let whole = opcode.rounding("i");
    let rounding = opcode.rounding("").unwrap_or(Rounding::Nearest);
    let mode = Mode::of(opcode, to);
    let side = |format| Mode { format, flush: mode.flush && format == Format::SINGLE, ..mode };
    let (to, from) = (side(to), side(from));
    move |a| {
        let value = whole.map_or(from.operand(a), |whole| whole.to_integer(from.operand(a)));
        to.result(match (to.format, rounding) {
            (Format::SINGLE, Rounding::Nearest) => single_bits(value as f32),
            (format, _) => format.narrow(value, rounding),
        })
    }
}

fn to_float(to: Mode, from: Type, rounding: Rounding) -> Formula {
    let width = from.width();
    match (to.format, to.ceiling, rounding, from) {
        (Format::SINGLE, None, Rounding::Nearest, Type::Signed(..=32) | Type::Unsigned(..=16)) => {
            vector(move |a, _, _, _| (width.extend(a) as i32 as f32).to_bits().into())
        }
        (Format::SINGLE, None, Rounding::Nearest, Type::Unsigned(32)) => {
            vector(|a, _, _, _| (a as u32 as f32).to_bits().into())
        }
        _ => scalar(move |a, _, _, _| to.result(to.format.of_integer(width.value(a), rounding))),
    }
}

/// It always saturates.
fn to_integer(to: Type, from: Mode, rounding: Rounding) -> Formula {
    let width = to.width();
    if from.format == Format::SINGLE && !from.flush && to.bits() <= 32 {
        let least = width.saturate(i128::MIN) as i64;
        let most = width.saturate(i128::MAX) as i64;
        return vector(move |a, _, _, _| (rounding.to_integer(single(a).into()) as i64).max(least).min(most) as u64);
    }
    let nan = if from.format == Format::DOUBLE || to.bits() == 64 { width.extend(1 << (to.bits() - 1)) } else { 0 };
    scalar(move |a, _, _, _| match from.operand(a) {
        value if value.is_nan() => nan,
        value => width.saturate(rounding.to_integer(value) as i128),
    })
}
