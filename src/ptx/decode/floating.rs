//! Floating-point arithmetic.

use super::opcode::Opcode;
use crate::ptx::float::{Format, Rounding};
use crate::ptx::program::{Formula, scalar, vector};
use crate::ptx::types::Type;

/// What happens to operands and results on their way.
#[derive(Clone, Copy)]
pub struct Mode {
    pub format: Format,
    pub flush: bool,
    /// From `.sat` or `.relu`.
    pub ceiling: Option<f64>,
}

impl Mode {
    pub fn of(opcode: &mut Opcode, format: Format) -> Self {
        let ceiling = opcode.one_of(&["sat", "relu"]).map(|word| if word == "sat" { 1.0 } else { f64::INFINITY });
        Self { format, flush: opcode.has("ftz"), ceiling }
    }

    #[inline(always)]
    pub fn operand(self, bits: u64) -> f64 {
        self.format.widen(if self.flush { self.format.flush(bits) } else { bits })
    }

    #[inline(always)]
    pub fn result(self, bits: u64) -> u64 {
        let bits = if self.flush { self.format.flush(bits) } else { bits };
        let Some(ceiling) = self.ceiling else { return bits };
        match self.format.widen(bits) {
            value if value <= 0.0 || value.is_nan() && ceiling == 1.0 => 0,
            value if value > ceiling => self.format.narrow(ceiling, Rounding::Nearest),
            _ => bits,
        }
    }
}

#[inline(always)]
pub fn single(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

#[inline(always)]
pub fn single_bits(value: f32) -> u64 {
    if value.is_nan() { Format::SINGLE.nan() } else { value.to_bits().into() }
}

/// The formula, and how many operands it takes.
pub fn formula(opcode: &mut Opcode, ty: Type) -> Option<(Formula, usize)> {
    let (Type::Float(format) | Type::Pair(format)) = ty else { return None };
    let operands = match opcode.name {
        "fma" | "mad" => 3,
        "add" | "sub" | "mul" | "div" | "min" | "max" | "copysign" => 2,
        _ => 1,
    };
    let mode = Mode::of(opcode, format);
    let rounding = opcode.rounding("").unwrap_or(Rounding::Nearest);
    // The exact result lies within the bounds that the approximate forms promise.
    let approximate = opcode.one_of(&["approx", "full"]);
    let is_plain =
        !mode.flush && mode.ceiling.is_none() && rounding == Rounding::Nearest && approximate != Some("approx");
    let quick = if is_plain { native(opcode.name, ty) } else { None };
    if let Some(formula) = quick.or_else(|| quick_forms(opcode.name, ty, mode, rounding)) {
        return Some((formula, operands));
    }
    let nearly =
        move |function: fn(f64) -> f64| each(ty, mode, move |a, _, _| format.narrow(function(a), Rounding::Nearest));
    let formula = match opcode.name {
        "add" => each(ty, mode, move |a, b, _| format.fma(a, 1.0, b, rounding)),
        "sub" => each(ty, mode, move |a, b, _| format.fma(a, 1.0, -b, rounding)),
        "mul" => each(ty, mode, move |a, b, _| format.multiply(a, b, rounding)),
        "fma" | "mad" => each(ty, mode, move |a, b, c| format.fma(a, b, c, rounding)),
        "div" => each(ty, mode, move |a, b, _| format.divide(a, b, rounding)),
        "rcp" => each(ty, mode, move |a, _, _| format.divide(1.0, a, rounding)),
        "sqrt" => each(ty, mode, move |a, _, _| format.square_root(a, rounding)),
        "min" | "max" => {
            let least = opcode.name == "min";
            let keeps_nan = opcode.has("NaN");
            each(ty, mode, move |a, b, _| match keeps_nan && (a.is_nan() || b.is_nan()) {
                true => format.nan(),
                false => format.narrow(extreme(a, b, least), rounding),
            })
        }
        "abs" => nearly(f64::abs),
        "neg" => nearly(|a| -a),
        "rsqrt" => nearly(|a| 1.0 / a.sqrt()),
        "sin" => nearly(libm::sin),
        "cos" => nearly(libm::cos),
        "lg2" => nearly(libm::log2),
        "ex2" => nearly(libm::exp2),
        "tanh" => nearly(libm::tanh),
        _ => return None,
    };
    Some((formula, operands))
}

/// A NaN loses, and −0 is less than +0.
#[inline(always)]
fn extreme(a: f64, b: f64, least: bool) -> f64 {
    let a_is_less = a < b || a == b && a.is_sign_negative();
    if b.is_nan() || !a.is_nan() && a_is_less == least { a } else { b }
}

/// What the processor does itself.
fn native(name: &str, ty: Type) -> Option<Formula> {
    let (Type::Float(format) | Type::Pair(format)) = ty else { return None };
    let sign = if ty == Type::Pair(format) { 0x8000_8000 } else { format.sign() };
    let double = f64::from_bits;
    Some(match (name, format) {
        ("abs", _) => vector(move |a, _, _, _| a & !sign),
        ("neg", _) => vector(move |a, _, _, _| a ^ sign),
        ("copysign", _) => scalar(move |a, b, _, _| a & sign | b & !sign),
        ("add", Format::SINGLE) => vector(|a, b, _, _| single_bits(single(a) + single(b))),
        ("sub", Format::SINGLE) => vector(|a, b, _, _| single_bits(single(a) - single(b))),
        ("mul", Format::SINGLE) => vector(|a, b, _, _| single_bits(single(a) * single(b))),
        ("div", Format::SINGLE) => vector(|a, b, _, _| single_bits(single(a) / single(b))),
        ("rcp", Format::SINGLE) => vector(|a, _, _, _| single_bits(1.0 / single(a))),
        ("sqrt", Format::SINGLE) => vector(|a, _, _, _| single_bits(single(a).sqrt())),
        ("fma" | "mad", Format::SINGLE) => vector(|a, b, c, _| single_bits(single(a).mul_add(single(b), single(c)))),
        ("add", Format::DOUBLE) => scalar(move |a, b, _, _| (double(a) + double(b)).to_bits()),
        ("sub", Format::DOUBLE) => scalar(move |a, b, _, _| (double(a) - double(b)).to_bits()),
        ("mul", Format::DOUBLE) => scalar(move |a, b, _, _| (double(a) * double(b)).to_bits()),
        ("div", Format::DOUBLE) => scalar(move |a, b, _, _| (double(a) / double(b)).to_bits()),
        ("sqrt", Format::DOUBLE) => scalar(move |a, _, _, _| double(a).sqrt().to_bits()),
        ("fma" | "mad", Format::DOUBLE) => vector(move |a, b, c, _| double(a).mul_add(double(b), double(c)).to_bits()),
        _ => return None,
    })
}

/// Shortcuts for what image kernels do to every pixel.
fn quick_forms(name: &str, ty: Type, mode: Mode, rounding: Rounding) -> Option<Formula> {
    let halves = Mode { format: Format::HALF, ..mode };
    let nearest = |value| Format::HALF.narrow(value, Rounding::Nearest);
    Some(match (name, ty, rounding) {
        // A double has so many more bits than a half that rounding twice changes nothing.
        ("add", Type::Pair(Format::HALF), Rounding::Nearest) => each(ty, halves, move |a, b, _| nearest(a + b)),
        ("sub", Type::Pair(Format::HALF), Rounding::Nearest) => each(ty, halves, move |a, b, _| nearest(a - b)),
        ("fma", Type::Pair(Format::HALF), Rounding::Nearest) => each(ty, halves, move |a, b, c| nearest(a * b + c)),
        ("add", Type::Float(Format::SINGLE), Rounding::Zero) if !mode.flush && mode.ceiling.is_none() => {
            vector(|a, b, _, _| add_towards_zero(single(a), single(b)))
        }
        _ => return None,
    })
}

#[inline(always)]
fn add_towards_zero(a: f32, b: f32) -> u64 {
    let sum = a + b;
    let (large, small) = if a.abs() >= b.abs() { (a, b) } else { (b, a) };
    let error = small - (sum - large);
    single_bits(sum).wrapping_sub(u64::from(sum > 0.0 && error < 0.0 || sum < 0.0 && error > 0.0))
}

/// Applies `operation` to a float, or to both of a pair.
fn each(ty: Type, mode: Mode, operation: impl Fn(f64, f64, f64) -> u64 + Send + Sync + 'static) -> Formula {
    let parts = if ty == Type::Pair(mode.format) { 2 } else { 1 };
    scalar(move |a, b, c, _| {
        (0..parts).fold(0, |word, part| {
            let operand = |bits: u64| mode.operand(bits >> (16 * part));
            word | mode.result(operation(operand(a), operand(b), operand(c))) << (16 * part)
        })
    })
}
