//! Instructions that touch memory.

use super::floating::{Mode, single, single_bits};
use super::opcode::Opcode;
use super::{Decoder, Lacking, Symbol};
use crate::ptx::float::{Format, Rounding};
use crate::ptx::memory::address;
use crate::ptx::program::{Access, Action, Preset, Slot, Update, scalar};
use crate::ptx::syntax::Operand;
use crate::ptx::types::{Space, Type};

/// Hints to caches, and scopes.
fn changes_nothing(word: &str) -> bool {
    matches!(word, "ca" | "cg" | "cs" | "lu" | "cv" | "wb" | "wt" | "nc" | "weak" | "cta" | "gpu" | "sys")
        || word.starts_with("L1::")
        || word.starts_with("L2::") && word != "L2::cache_hint"
}

impl Decoder<'_> {
    pub(super) fn load(&mut self, opcode: &mut Opcode, operands: &[Operand]) -> Result<(), Lacking> {
        let [to, from] = operands else { return Err(Lacking::Form) };
        let to = self.destinations(to)?;
        let (access, base) = self.access(opcode, from, to.len())?;
        match self.parameter_offset(&access, base) {
            Some(start) => {
                for (index, to) in to.into_iter().enumerate() {
                    let from =
                        self.preset(Preset::Parameter { offset: start + index * access.ty.bytes(), ty: access.ty });
                    self.copy(to, from);
                }
            }
            None => self.emit(Action::Load(access), to, vec![base]),
        }
        Ok(())
    }

    /// Where the access lies among the kernel's parameters, if that is known already.
    fn parameter_offset(&self, access: &Access, base: Slot) -> Option<usize> {
        let Some(Preset::Constant(base)) = self.registers[base] else { return None };
        let (space, index, offset) = address::in_array(base.wrapping_add_signed(access.offset))?;
        let array = self.arrays[space as usize].get(index).filter(|_| space == Space::Parameter)?;
        usize::try_from(offset).ok().filter(|at| Some(at + access.bytes()) <= array.bytes).map(|at| array.offset + at)
    }

    pub(super) fn store(&mut self, opcode: &mut Opcode, operands: &[Operand]) -> Result<(), Lacking> {
        let [to, from] = operands else { return Err(Lacking::Form) };
        let (access, base) = self.access(opcode, to, from.items().len())?;
        let values = self.sources(from.items(), access.ty)?;
        self.emit(Action::Store(access), Vec::new(), [vec![base], values].concat());
        Ok(())
    }

    /// `atom`, and `red`, which returns nothing.
    pub(super) fn atomic(&mut self, opcode: &mut Opcode, operands: &[Operand]) -> Result<(), Lacking> {
        let (to, at, values) = match (opcode.name, operands) {
            ("atom", [to, at, values @ ..]) => (self.destination(to)?, at, values),
            ("red", [at, values @ ..]) => (self.register(), at, values),
            _ => return Err(Lacking::Form),
        };
        let (access, base) = self.access(opcode, at, 1)?;
        opcode.has("noftz");
        let name = opcode.take(Some).filter(|name| values.len() == 1 + usize::from(*name == "cas"));
        let update = name.and_then(|name| update(name, access.ty, access.space)).ok_or(Lacking::Form)?;
        let values = self.sources(values, access.ty)?;
        self.emit(Action::Atomic(Access { strong: true, ..access }, update), vec![to], [vec![base], values].concat());
        Ok(())
    }

    pub(super) fn access(
        &mut self,
        opcode: &mut Opcode,
        at: &Operand,
        count: usize,
    ) -> Result<(Access, Slot), Lacking> {
        opcode.ignore(changes_nothing);
        let order = opcode.one_of(&["volatile", "relaxed", "acquire", "release", "acq_rel"]);
        self.fenced |= matches!(order, Some("acquire" | "release" | "acq_rel"));
        let mut space = opcode.take(Space::named);
        let ty = opcode.ty().ok_or(Lacking::Form)?;
        let Operand::Address(at) = at else { return Err(Lacking::Form) };
        if count != opcode.one_of(&["v2", "v4"]).map_or(1, |word| if word == "v2" { 2 } else { 4 }) {
            return Err(Lacking::Form);
        }
        let (base, offset, address_mask) = match &at[..] {
            [Operand::Name(name, offset)] => match self.symbol(name)? {
                Symbol::Register(slot, ty) => (slot, *offset, ty.width().mask),
                Symbol::Address(address) => (self.preset(Preset::Constant(address)), *offset, u64::MAX),
                Symbol::Label(_) => return Err(Lacking::Form),
            },
            [Operand::Integer(address)] => (self.preset(Preset::Constant(*address)), 0, u64::MAX),
            _ => return Err(Lacking::Form),
        };
        // A function's parameters are local memory here, and the address tells.
        space = space.filter(|space| *space != Space::Parameter);
        Ok((Access { space, ty, count, offset, address_mask, strong: order.is_some() }, base))
    }

    pub(super) fn sample(&mut self, opcode: &mut Opcode, operands: &[Operand]) -> Result<(), Lacking> {
        let shape = opcode.one_of(&["1d", "2d"]).filter(|_| opcode.has("v4"));
        let (Some(shape), Some(texel), Some(coordinate)) = (shape, opcode.ty(), opcode.ty()) else {
            return Err(Lacking::Form);
        };
        let [to, Operand::Address(from)] = operands else { return Err(Lacking::Form) };
        let ([texture, at], to) = (&from[..], self.destinations(to)?) else { return Err(Lacking::Form) };
        let middle_of_row =
            if coordinate.is_float() { Operand::Single(0.5_f32.to_bits()) } else { Operand::Integer(0) };
        let (x, y) = match (shape, at.items()) {
            ("1d", [x, ..]) => (x, &middle_of_row),
            ("2d", [x, y, ..]) => (x, y),
            _ => return Err(Lacking::Form),
        };
        if to.len() != 4 || texel.bits() != 32 {
            return Err(Lacking::Form);
        }
        let from =
            vec![self.source(texture, Type::Bits(64))?, self.source(x, coordinate)?, self.source(y, coordinate)?];
        self.emit(Action::Sample { whole_coordinates: !coordinate.is_float() }, to, from);
        Ok(())
    }

    /// `cvta` and `isspacep`. An address is the same number in its own space and in the generic one.
    pub(super) fn address_space(&mut self, opcode: &mut Opcode, operands: &[Operand]) -> Result<(), Lacking> {
        let (space, [to, from]) = (opcode.take(Space::named).ok_or(Lacking::Form)?, operands) else {
            return Err(Lacking::Form);
        };
        opcode.ignore(|word| matches!(word, "to" | "u64"));
        let to = self.destination(to)?;
        let from = self.source(from, Type::Bits(64))?;
        let space_of = |address| address::in_array(address).map_or(Space::Global, |(space, ..)| space);
        match opcode.name {
            "cvta" => self.copy(to, from),
            _ => self.compute(to, &[from], scalar(move |address, _, _, _| (space_of(address) == space).into())),
        }
        Ok(())
    }
}

/// What an atomic instruction or a reduction does.
pub fn update(name: &str, ty: Type, space: Option<Space>) -> Option<Update> {
    let width = ty.width();
    let apply: Box<dyn Fn(u64, u64, u64) -> u64 + Send + Sync> = match (name, ty) {
        ("add", Type::Float(Format::SINGLE)) => {
            // The adder at global memory has no subnormals.
            let flush = move |bits| if space == Some(Space::Shared) { bits } else { Format::SINGLE.flush(bits) };
            Box::new(move |old, b, _| flush(single_bits(single(flush(old)) + single(flush(b)))))
        }
        ("add", Type::Float(format) | Type::Pair(format)) => {
            let mode = Mode { format, flush: false, ceiling: None };
            let add = move |a, b| format.fma(mode.operand(a), 1.0, mode.operand(b), Rounding::Nearest);
            let high = u64::from(ty == Type::Pair(format));
            Box::new(move |old, b, _| add(old, b) | (high * add(old >> 16, b >> 16)) << 16)
        }
        _ if ty.is_float() => return None,
        ("add", _) => Box::new(|old, b, _| old.wrapping_add(b)),
        ("and", _) => Box::new(|old, b, _| old & b),
        ("or", _) => Box::new(|old, b, _| old | b),
        ("xor", _) => Box::new(|old, b, _| old ^ b),
        ("exch", _) => Box::new(|_, b, _| b),
        ("min", _) => Box::new(move |old, b, _| if width.rank(b) < width.rank(old) { b } else { old }),
        ("max", _) => Box::new(move |old, b, _| if width.rank(b) > width.rank(old) { b } else { old }),
        ("cas", _) => Box::new(move |old, b, c| if width.rank(old) == width.rank(b) { c } else { old }),
        ("inc", _) => Box::new(move |old, b, _| if old >= b & width.mask { 0 } else { old + 1 }),
        ("dec", _) => Box::new(move |old, b, _| if old == 0 || old > b & width.mask { b } else { old - 1 }),
        _ => return None,
    };
    Some(Update { apply, ignores_old: name == "exch", swaps: matches!(name, "exch" | "cas") })
}
