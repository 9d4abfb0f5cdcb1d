//! Names and literals to slots.

use super::{Decoder, Lacking, Symbol};
use crate::ptx::float::{Format, Rounding};
use crate::ptx::program::{Action, Preset, Slot, WARP, scalar};
use crate::ptx::syntax::Operand;
use crate::ptx::types::Type;

impl Operand {
    /// The items of a list, or else itself.
    pub(super) fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { std::slice::from_ref(self) }
    }

    /// A literal's bits as a value of that type.
    pub fn bits_as(&self, ty: Type) -> Option<u64> {
        let rounded = |format: Format, value| format.narrow(value, Rounding::Nearest);
        Some(match (self, ty) {
            (&Self::Single(bits), Type::Float(Format::DOUBLE)) => f64::from(f32::from_bits(bits)).to_bits(),
            (&Self::Single(bits), _) => bits.into(),
            (&Self::Double(bits), Type::Float(format)) if format != Format::DOUBLE => {
                rounded(format, f64::from_bits(bits))
            }
            (&Self::Integer(value), Type::Predicate) => (value != 0).into(),
            (&Self::Double(bits) | &Self::Integer(bits), _) => bits,
            _ => return None,
        })
    }
}

fn special(name: &str) -> Option<Preset> {
    if let Some((name, axis)) = name.split_once('.') {
        let axis = ["x", "y", "z"].iter().position(|known| *known == axis)?;
        return match name {
            "%tid" => Some(Preset::Thread(axis)),
            "%ntid" => Some(Preset::BlockSize(axis)),
            "%ctaid" => Some(Preset::Block(axis)),
            "%nctaid" => Some(Preset::GridSize(axis)),
            _ => None,
        };
    }
    Some(match name {
        "%laneid" => Preset::Lane,
        "%warpid" => Preset::Warp,
        "%lanemask_lt" => Preset::LaneMask([true, false, false]),
        "%lanemask_le" => Preset::LaneMask([true, true, false]),
        "%lanemask_eq" => Preset::LaneMask([false, true, false]),
        "%lanemask_ge" => Preset::LaneMask([false, true, true]),
        "%lanemask_gt" => Preset::LaneMask([false, false, true]),
        "%dynamic_smem_size" => Preset::DynamicSharedBytes,
        "WARP_SZ" => Preset::Constant(WARP as u64),
        "%nsmid" => Preset::Constant(1),
        "%smid" => Preset::Constant(0),
        _ => return None,
    })
}

impl Decoder<'_> {
    pub(super) fn register(&mut self) -> Slot {
        self.registers.push(None);
        self.registers.len() - 1
    }

    pub(super) fn preset(&mut self, preset: Preset) -> Slot {
        if let Some(&slot) = self.presets.iter().find(|&&slot| self.registers[slot] == Some(preset)) {
            return slot;
        }
        self.presets.push(self.registers.len());
        self.registers.push(Some(preset));
        self.registers.len() - 1
    }

    pub(super) fn symbol(&mut self, name: &str) -> Result<Symbol, Lacking> {
        let family = name.trim_end_matches(|character: char| character.is_ascii_digit());
        let number = name[family.len()..].parse().unwrap_or(u64::MAX);
        for depth in (0..self.scopes.len()).rev() {
            if let Some(symbol) = self.scopes[depth].symbols.get(name) {
                return Ok(*symbol);
            }
            if let Some(&(_, ty)) = self.scopes[depth].families.get(family).filter(|(count, _)| number < *count) {
                let symbol = Symbol::Register(self.register(), ty);
                self.scopes[depth].symbols.insert(name.into(), symbol);
                return Ok(symbol);
            }
        }
        if let Some(address) = self.globals.get(name) {
            return Ok(Symbol::Address(*address));
        }
        // Shared variables of the module take room only in the kernels that use them.
        let variable = self.module.variables.iter().find(|variable| variable.name == name);
        self.declare(variable.ok_or_else(|| Lacking::Feature(format!("`{name}`")))?).map(Symbol::Address)
    }

    pub(super) fn source(&mut self, operand: &Operand, ty: Type) -> Result<Slot, Lacking> {
        match operand {
            Operand::Name(name, 0) if matches!(name.as_str(), "%clock" | "%clock64" | "%globaltimer") => {
                let clock = self.register();
                self.emit(Action::Clock, vec![clock], Vec::new());
                Ok(clock)
            }
            Operand::Name(name, offset) => match special(name) {
                Some(preset) => Ok(self.preset(preset)),
                None => match self.symbol(name)? {
                    Symbol::Register(slot, _) if *offset == 0 => Ok(slot),
                    Symbol::Address(address) => Ok(self.preset(Preset::Constant(address.wrapping_add_signed(*offset)))),
                    _ => Err(Lacking::Form),
                },
            },
            Operand::Not(predicate) => {
                let predicate = self.source(predicate, Type::Predicate)?;
                Ok(self.temporary(&[predicate], scalar(|a, _, _, _| !a)))
            }
            literal => Ok(self.preset(Preset::Constant(literal.bits_as(ty).ok_or(Lacking::Form)?))),
        }
    }

    pub(super) fn sources(&mut self, operands: &[Operand], ty: Type) -> Result<Vec<Slot>, Lacking> {
        operands.iter().map(|operand| self.source(operand, ty)).collect()
    }

    pub(super) fn destination(&mut self, operand: &Operand) -> Result<Slot, Lacking> {
        match operand {
            Operand::Name(name, 0) if name == "_" => Ok(self.register()),
            Operand::Name(name, 0) => match self.symbol(name)? {
                Symbol::Register(slot, _) => Ok(slot),
                _ => Err(Lacking::Form),
            },
            _ => Err(Lacking::Form),
        }
    }

    /// One to four.
    pub(super) fn destinations(&mut self, operand: &Operand) -> Result<Vec<Slot>, Lacking> {
        let items = Some(operand.items()).filter(|items| (1..=4).contains(&items.len())).ok_or(Lacking::Form)?;
        items.iter().map(|item| self.destination(item)).collect()
    }
}
