//! A warp's registers, and which of its lanes run next.

use crate::ptx::program::{Lanes, Mask, Slot, for_all_lanes, lanes};

/// Boxed, so that a result is swapped into place and not copied.
#[expect(clippy::vec_box)]
pub struct Registers(pub(super) Vec<Box<Lanes>>);

impl Registers {
    /// The last repeats, for a formula that takes fewer than four.
    #[inline(always)]
    pub fn operands(&self, from: &[Slot]) -> [&Lanes; 4] {
        let registers = &self.0[..];
        let [a, b, c, d] = match *from {
            [a] => [a; 4],
            [a, b] => [a, b, b, b],
            [a, b, c] => [a, b, c, c],
            _ => [from[0], from[1], from[2], from[3]],
        };
        [&registers[a], &registers[b], &registers[c], &registers[d]]
    }

    #[inline(always)]
    pub(super) fn truths(&self, predicate: Slot) -> Mask {
        let (values, mut mask) = (&*self.0[predicate], 0);
        for_all_lanes(
            #[inline(always)]
            |lane| mask |= (values[lane] as Mask & 1) << lane,
        );
        mask
    }

    #[inline(always)]
    pub(super) fn set(&mut self, slot: Slot, active: Mask, value: impl Fn(usize) -> u64) {
        let to = &mut *self.0[slot];
        for lane in lanes(active) {
            to[lane] = value(lane);
        }
    }
}

/// Lanes that are at the same instruction.
#[derive(Clone, Copy)]
pub struct Group {
    pub at: usize,
    pub lanes: Mask,
    pub state: State,
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Ready,
    /// It has looped for long, and perhaps waits for another's store.
    Resting,
    /// For the other lanes of a shuffle, a vote or a `__syncwarp()`.
    Expecting,
    /// It waited for lanes that will not come.
    Released,
    AtBarrier,
}

#[derive(Default)]
pub struct Warp {
    /// None before its start and after its end.
    pub file: Option<usize>,
    pub alive: Mask,
    pub groups: Vec<Group>,
}

impl Warp {
    #[inline(always)]
    pub fn add(&mut self, at: usize, lanes: Mask, state: State) {
        let joins =
            |group: &&mut Group| group.at == at && (group.state == State::AtBarrier) == (state == State::AtBarrier);
        match self.groups.iter_mut().find(joins) {
            _ if lanes == 0 => {}
            Some(group) => *group = Group { at, lanes: group.lanes | lanes, state },
            None => self.groups.push(Group { at, lanes, state }),
        }
    }

    /// The group that is furthest behind, so that it catches up, and the instruction where it meets the next.
    #[inline(always)]
    pub fn take_next(&mut self) -> Option<(Group, usize)> {
        let runs = |&index: &usize| matches!(self.groups[index].state, State::Ready | State::Released);
        let index = (0..self.groups.len()).filter(runs).min_by_key(|&index| self.groups[index].at)?;
        let group = self.groups.swap_remove(index);
        Some((group, self.groups.iter().map(|other| other.at).filter(|&at| at > group.at).min().unwrap_or(usize::MAX)))
    }

    /// Says whether there was any such group.
    pub fn change(&mut self, from: State, to: State) -> bool {
        self.groups.iter_mut().filter(|group| group.state == from).map(|group| group.state = to).count() > 0
    }
}
