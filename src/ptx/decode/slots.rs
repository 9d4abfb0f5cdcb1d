//! Packs a kernel's thousands of virtual registers into slots that fit the processor's cache.

use crate::ptx::program::{Action, Instruction, Preset, Slot};

pub struct Packed {
    pub presets: Vec<Preset>,
    pub first_temporary: Slot,
    pub slots: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Life {
    Unused,
    /// Written and then read in one basic block, last by this instruction.
    Within {
        block: usize,
        last: usize,
    },
    Lasting,
}

/// `registers` says what each virtual register is preset to. Lanes run a basic block to its end together, so the
/// registers that live within one can share slots.
pub fn pack(code: &mut [Instruction], registers: &[Option<Preset>]) -> Packed {
    let lives = lives(code, registers.len());
    let (mut slot_of, mut presets) = (vec![Slot::MAX; registers.len()], Vec::new());
    for (register, preset) in registers.iter().enumerate() {
        if let Some(preset) = preset.filter(|_| lives[register] != Life::Unused) {
            slot_of[register] = presets.len();
            presets.push(preset);
        }
    }
    let mut slots = presets.len();
    let mut fresh = || {
        slots += 1;
        slots - 1
    };
    for register in (0..registers.len()).filter(|&at| lives[at] == Life::Lasting && registers[at].is_none()) {
        slot_of[register] = fresh();
    }
    let mut free = vec![fresh()];
    let first_temporary = free[0];
    for (at, Instruction { to, from, guard, .. }) in code.iter_mut().enumerate() {
        let mut dead = Vec::new();
        for register in to.iter_mut().chain(from).chain(guard.as_mut().map(|(register, _)| register)) {
            if slot_of[*register] == Slot::MAX {
                slot_of[*register] = free.pop().unwrap_or_else(&mut fresh);
            }
            if matches!(lives[*register], Life::Within { last, .. } if last == at)
                && !dead.contains(&slot_of[*register])
            {
                dead.push(slot_of[*register]);
            }
            *register = slot_of[*register];
        }
        free.extend(dead);
    }
    Packed { presets, first_temporary, slots }
}

fn lives(code: &[Instruction], registers: usize) -> Vec<Life> {
    let mut starts_block = vec![false; code.len() + 1];
    for (at, instruction) in code.iter().enumerate() {
        match instruction.action {
            Action::Branch(target) => (starts_block[target], starts_block[at + 1]) = (true, true),
            // Other lanes run while these wait.
            Action::Barrier { .. } | Action::Collective(_) => starts_block[at..=at + 1].fill(true),
            _ => {}
        }
    }
    let (mut lives, mut block) = (vec![Life::Unused; registers], 0);
    for (at, Instruction { to, from, guard, action, .. }) in code.iter().enumerate() {
        block += usize::from(starts_block[at]);
        let overwrites = guard.is_none() && !matches!(action, Action::Barrier { .. });
        let reads = from.iter().chain(guard.as_ref().map(|(register, _)| register)).map(|register| (register, false));
        for (&register, born) in reads.chain(to.iter().map(|register| (register, overwrites))) {
            lives[register] = match lives[register] {
                Life::Unused if born => Life::Within { block, last: at },
                Life::Within { block: own, .. } if own == block => Life::Within { block, last: at },
                _ => Life::Lasting,
            };
        }
    }
    lives
}
