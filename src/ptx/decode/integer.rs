//! Integer arithmetic and bit manipulation.

use super::opcode::Opcode;
use crate::ptx::program::{Formula, scalar, vector};
use crate::ptx::types::{Type, Width};

/// The formula, and how many operands it takes.
pub fn formula(opcode: &mut Opcode, ty: Type) -> Option<(Formula, usize)> {
    let width = ty.width();
    let bits = u64::from(ty.bits());
    let Width { mask, sign } = width;
    let name = opcode.name;
    Some(match name {
        "add" if opcode.has("sat") => (scalar(move |a, b, _, _| width.saturate(width.value(a) + width.value(b))), 2),
        "sub" if opcode.has("sat") => (scalar(move |a, b, _, _| width.saturate(width.value(a) - width.value(b))), 2),
        "add" => (vector(|a, b, _, _| a.wrapping_add(b)), 2),
        "sub" => (vector(|a, b, _, _| a.wrapping_sub(b)), 2),
        "mul" | "mul24" => (multiply_add(opcode, ty, 0)?, 2),
        "mad" | "mad24" => (multiply_add(opcode, ty, u64::MAX)?, 3),
        "div" => (scalar(move |a, b, _, _| divide(width, a, b).0), 2),
        "rem" => (scalar(move |a, b, _, _| divide(width, a, b).1), 2),
        "neg" => (vector(|a, _, _, _| a.wrapping_neg()), 1),
        "abs" => (vector(move |a, _, _, _| if a & sign == 0 { a } else { a.wrapping_neg() }), 1),
        "min" => (vector(move |a, b, _, _| width.rank(a).min(width.rank(b)) ^ sign), 2),
        "max" => (vector(move |a, b, _, _| width.rank(a).max(width.rank(b)) ^ sign), 2),
        "sad" => (scalar(move |a, b, c, _| width.rank(a).abs_diff(width.rank(b)).wrapping_add(c)), 3),
        "and" => (vector(|a, b, _, _| a & b), 2),
        "or" => (vector(|a, b, _, _| a | b), 2),
        "xor" => (vector(|a, b, _, _| a ^ b), 2),
        "not" => (vector(|a, _, _, _| !a), 1),
        "cnot" => (scalar(move |a, _, _, _| u64::from(a & mask == 0)), 1),
        "lop3" => (scalar(look_up_bits), 4),
        "shl" => (vector(|a, b, _, _| if b & 0xffff_ffc0 == 0 { a << (b & 63) } else { 0 }), 2),
        "shr" => (vector(move |a, b, _, _| shift_right(width, a, b)), 2),
        "shf" => (funnel_shift(opcode.one_of(&["l", "r"])? == "l", opcode.one_of(&["clamp", "wrap"])? == "wrap"), 3),
        "popc" => (scalar(move |a, _, _, _| (a & mask).count_ones().into()), 1),
        "clz" => (scalar(move |a, _, _, _| u64::from((a & mask).leading_zeros()) + bits - 64), 1),
        "brev" => (scalar(move |a, _, _, _| a.reverse_bits() >> (64 - bits)), 1),
        "bfind" => (find_bit(ty, opcode.has("shiftamt")), 1),
        "bfe" => (scalar(move |a, start, length, _| extract(ty, a, start & 0xff, length & 0xff)), 3),
        "bfi" => (scalar(|field, base, start, length| insert(field, base, start & 0xff, length & 0xff)), 4),
        "prmt" => (vector(permute), 3),
        "dp4a" => (dot_product::<4>(ty, opcode.ty()?, 0), 3),
        "dp2a" => (dot_product::<2>(ty, opcode.ty()?, if opcode.one_of(&["lo", "hi"])? == "hi" { 16 } else { 0 }), 3),
        _ => (video(opcode, ty)?, 3),
    })
}

/// `addend` masks the third operand.
fn multiply_add(opcode: &mut Opcode, ty: Type, addend: u64) -> Option<Formula> {
    let (width, high) = match (opcode.name.ends_with("24"), ty) {
        (true, Type::Signed(_)) => (Type::Signed(24).width(), 16),
        (true, _) => (Type::Unsigned(24).width(), 16),
        (false, _) => (ty.width(), ty.bits()),
    };
    Some(match opcode.one_of(&["lo", "hi", "wide"])? {
        "hi" => scalar(move |a, b, c, _| {
            ((width.value(a).wrapping_mul(width.value(b)) >> high) as u64).wrapping_add(c & addend)
        }),
        "lo" if high == 32 => {
            vector(move |a, b, c, _| ((a & 0xffff_ffff) * (b & 0xffff_ffff)).wrapping_add(c & addend))
        }
        _ => vector(move |a, b, c, _| width.extend(a).wrapping_mul(width.extend(b)).wrapping_add(c & addend)),
    })
}

/// The quotient and the remainder. Dividing by zero gives all ones, as on a card.
fn divide(width: Width, a: u64, b: u64) -> (u64, u64) {
    match (width.extend(a), width.extend(b)) {
        (_, 0) => (u64::MAX, u64::MAX),
        (a, b) if width.sign == 0 => (a / b, a % b),
        (a, b) => ((a as i64).wrapping_div(b as i64) as u64, (a as i64).wrapping_rem(b as i64) as u64),
    }
}

#[inline(always)]
fn shift_right(width: Width, a: u64, amount: u64) -> u64 {
    let fill = if a & width.sign == 0 { 0 } else { u64::MAX };
    fill ^ if amount & 0xffff_ffc0 == 0 { ((a ^ fill) & width.mask) >> (amount & 63) } else { 0 }
}

fn funnel_shift(left: bool, wrap: bool) -> Formula {
    vector(move |low, high, amount, _| {
        let amount = if wrap { amount & 31 } else { (amount & 0xffff_ffff).min(32) };
        (high << 32 | low & 0xffff_ffff) >> if left { 32 - amount } else { amount }
    })
}

fn look_up_bits(a: u64, b: u64, c: u64, table: u64) -> u64 {
    let matching = |input: u64, wanted: u64| if wanted == 0 { !input } else { input };
    let rows = (0..8).filter(|row| table >> row & 1 == 1);
    rows.fold(0, |bits, row| bits | matching(a, row & 4) & matching(b, row & 2) & matching(c, row & 1))
}

fn find_bit(ty: Type, as_shift: bool) -> Formula {
    let width = ty.width();
    scalar(move |a, _, _, _| match (if a & width.sign == 0 { a } else { !a } & width.mask).checked_ilog2() {
        Some(top) => u64::from(if as_shift { ty.bits() - 1 - top } else { top }),
        None => u64::MAX,
    })
}

fn low_bits(count: u64) -> u64 {
    !u64::MAX.unbounded_shl(count as u32)
}

fn extract(ty: Type, a: u64, start: u64, length: u64) -> u64 {
    let (width, field) = (ty.width(), low_bits(length));
    let negative = width.sign != 0 && length != 0 && shift_right(width, a, start + length - 1) & 1 == 1;
    shift_right(width, a, start) & field | if negative { !field } else { 0 }
}

fn insert(field: u64, base: u64, start: u64, length: u64) -> u64 {
    let place = low_bits(length).unbounded_shl(start as u32);
    base & !place | field.unbounded_shl(start as u32) & place
}

#[inline(always)]
fn permute(low: u64, high: u64, selectors: u64, _: u64) -> u64 {
    let (bytes, mut word) = (high << 32 | low & 0xffff_ffff, 0);
    for index in 0..4 {
        let selector = selectors >> (4 * index);
        let byte = bytes >> (8 * (selector & 7)) & 0xff;
        word |= if selector & 8 == 0 { byte } else { (byte >> 7) * 0xff } << (8 * index);
    }
    word
}

/// The width of a part of a word, signed if the word is.
fn part(word: Type, bits: u32) -> Width {
    if matches!(word, Type::Signed(_)) { Type::Signed(bits) } else { Type::Unsigned(bits) }.width()
}

pub fn dot_product<const PARTS: u32>(first: Type, second: Type, skipped: u32) -> Formula {
    let first = part(first, 32 / PARTS);
    let second = part(second, 8);
    vector(move |a, b, sum, _| {
        let product = |index: u32| match index < PARTS {
            true => {
                (first.extend(a >> (32 / PARTS * index)) & 0xffff_ffff)
                    * (second.extend(b >> (skipped + 8 * index)) & 0xffff_ffff)
            }
            false => 0,
        };
        sum.wrapping_add(product(0)).wrapping_add(product(1)).wrapping_add(product(2)).wrapping_add(product(3))
    })
}

/// The SIMD video instructions behind `__vaddus4` and its like, on whole words.
fn video(opcode: &mut Opcode, ty: Type) -> Option<Formula> {
    let (name, bits) = match opcode.name.split_at_checked(opcode.name.len() - 1)? {
        (name, "2") => (name, 16),
        (name, "4") => (name, 8),
        _ => return None,
    };
    let first = if name == "vset" { ty } else { opcode.ty()? };
    let to = part(ty, bits);
    let first = part(first, bits);
    let second = part(opcode.ty()?, bits);
    let combine: fn(i128, i128) -> i128 = match (name, opcode.one_of(&["eq", "ne", "lt", "le", "gt", "ge"])) {
        ("vadd", None) => |a, b| a + b,
        ("vsub", None) => |a, b| a - b,
        ("vavrg", None) => |a, b| (a + b + i128::from(a + b >= 0)) >> 1,
        ("vabsdiff", None) => |a, b| (a - b).abs(),
        ("vmin", None) => i128::min,
        ("vmax", None) => i128::max,
        ("vset", Some("eq")) => |a, b| (a == b).into(),
        ("vset", Some("ne")) => |a, b| (a != b).into(),
        ("vset", Some("lt")) => |a, b| (a < b).into(),
        ("vset", Some("le")) => |a, b| (a <= b).into(),
        ("vset", Some("gt")) => |a, b| (a > b).into(),
        ("vset", Some("ge")) => |a, b| (a >= b).into(),
        _ => return None,
    };
    let saturates = opcode.has("sat");
    let sums = opcode.has("add");
    Some(scalar(move |a, b, c, _| {
        (0..32).step_by(bits as usize).fold(if sums { c } else { 0 }, |word, shift| {
            let exact = combine(first.value(a >> shift), second.value(b >> shift));
            let result = if saturates { to.saturate(exact) } else { exact as u64 };
            word.wrapping_add(if sums { result } else { (result & to.mask) << shift })
        })
    }))
}

/// For `add.cc`, `subc`, `madc` and their like: from the operands and the carry, the result and the new carry.
pub fn with_carry(opcode: &mut Opcode, ty: Type) -> Option<([Formula; 2], usize)> {
    let (width, bits) = (ty.width(), ty.bits());
    let carry_in = u64::from(opcode.name.len() == 4);
    let shift = if opcode.one_of(&["lo", "hi"]) == Some("hi") { bits } else { 0 };
    let (operands, subtracts) = match opcode.name.trim_end_matches('c') {
        "add" => (2, false),
        "sub" => (2, true),
        "mad" => (3, false),
        _ => return None,
    };
    let sum = move |a: u64, b: u64, c: u64, d: u64| {
        let product = (width.value(a).wrapping_mul(width.value(b)) >> shift) as u64;
        let (a, b, carry) = if operands == 3 { (product, c, d) } else { (a, b, c) };
        let second = i128::from(b & width.mask) + i128::from(carry & carry_in);
        i128::from(a & width.mask) + if subtracts { -second } else { second }
    };
    let carry = scalar(move |a, b, c, d| (sum(a, b, c, d) >> bits) as u64 & 1);
    Some(([scalar(move |a, b, c, d| sum(a, b, c, d) as u64), carry], operands))
}
