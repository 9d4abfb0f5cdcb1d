//! A kernel decoded for running: flat instructions over numbered slots.

use std::sync::Arc;

use super::syntax::Position;
use super::types::{Space, Type};
use crate::cpu::{Level, simd};

pub const WARP: usize = 32;

/// One register of each thread in a warp. The bits above a value's type may hold anything.
pub type Lanes = [u64; WARP];

/// A bit for each lane.
pub type Mask = u32;

/// The index of a register, a constant or a special register.
pub type Slot = usize;

pub struct Program {
    pub name: String,
    pub code: Vec<Instruction>,
    /// What the first slots hold.
    pub presets: Vec<Preset>,
    /// From here on, slots hold values that never outlive a basic block.
    pub first_temporary: Slot,
    pub slots: usize,
    /// Of the shared, local and parameter spaces.
    pub arrays: [Vec<Array>; 3],
    pub shared_bytes: usize,
    pub local_bytes: usize,
    pub most_threads: Option<usize>,
    /// Whether it orders global memory with fences of its own.
    pub fenced: bool,
}

/// A variable in memory.
#[derive(Clone, PartialEq)]
pub struct Array {
    pub name: Arc<str>,
    pub offset: usize,
    /// None for `extern __shared__`.
    pub bytes: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Preset {
    Constant(u64),
    Parameter {
        offset: usize,
        ty: Type,
    },
    Thread(usize),
    BlockSize(usize),
    Block(usize),
    GridSize(usize),
    Lane,
    Warp,
    /// The lanes below, at and above this one, each if asked for.
    LaneMask([bool; 3]),
    DynamicSharedBytes,
}

pub struct Instruction {
    pub action: Action,
    pub to: Vec<Slot>,
    pub from: Vec<Slot>,
    /// A predicate, and the value that it must have.
    pub guard: Option<(Slot, bool)>,
    pub position: Position,
}

pub enum Action {
    Compute(Formula),
    /// From an address.
    Load(Access),
    /// From an address and the values.
    Store(Access),
    /// From an address and one or two values.
    Atomic(Access, Update),
    /// From a texture's handle and two coordinates.
    Sample {
        whole_coordinates: bool,
    },
    Branch(usize),
    Exit,
    /// From a predicate, if it has a vote. `source` tells one `__syncthreads()` from another.
    Barrier {
        vote: Option<Vote>,
        source: [u32; 4],
    },
    /// From the mask of the lanes that take part, and then its operands.
    Collective(Collective),
    ActiveMask,
    Fence,
    Clock,
    /// From the addresses of a format and of its arguments.
    Print,
    /// From the address of the failed assertion's text, if there is one.
    Trap,
}

#[derive(Clone, Copy)]
pub struct Access {
    /// None for a generic address.
    pub space: Option<Space>,
    pub ty: Type,
    /// How many values of that type.
    pub count: usize,
    pub offset: i64,
    /// The bits of the address register that count.
    pub address_mask: u64,
    /// Volatile or atomic, and so meant to meet other threads.
    pub strong: bool,
}

impl Access {
    pub fn bytes(&self) -> usize {
        self.ty.bytes() * self.count
    }
}

pub struct Update {
    /// The new value, from the old one and the operands.
    pub apply: Box<dyn Fn(u64, u64, u64) -> u64 + Send + Sync>,
    pub ignores_old: bool,
    /// Whether it is one that a lock is taken with.
    pub swaps: bool,
}

pub enum Collective {
    Sync,
    Shuffle(Shuffle),
    Vote(Vote),
    Match { all: bool, mask: u64 },
    Reduce(Update),
}

#[derive(Clone, Copy)]
pub enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}

#[derive(Clone, Copy)]
pub enum Vote {
    All,
    Any,
    Uniform,
    Ballot,
    Count,
}

/// Computes all lanes, even idle ones, so it must take any bits without a panic.
pub type Formula = Box<dyn Fn([&Lanes; 4], &mut Lanes) + Send + Sync>;

/// For a few machine instructions, which are compiled for each SIMD level.
pub fn vector(lane: impl Fn(u64, u64, u64, u64) -> u64 + Copy + Send + Sync + 'static) -> Formula {
    let level = Level::best();
    Box::new(move |from, to| simd!(level, _ => each_lane(from, to, lane)))
}

/// For what is long or rare.
pub fn scalar(lane: impl Fn(u64, u64, u64, u64) -> u64 + Send + Sync + 'static) -> Formula {
    Box::new(move |from, to| each_lane(from, to, &lane))
}

#[inline(always)]
fn each_lane([a, b, c, d]: [&Lanes; 4], to: &mut Lanes, lane: impl Fn(u64, u64, u64, u64) -> u64) {
    for_all_lanes(
        #[inline(always)]
        |index| to[index] = lane(a[index], b[index], c[index], d[index]),
    );
}

/// Test builds do not inline the standard library's iterators, which would then take most of the time.
#[inline(always)]
pub fn for_all_lanes(mut work: impl FnMut(usize)) {
    let mut lane = 0;
    while lane < WARP {
        work(lane);
        lane += 1;
    }
}

pub struct SetLanes(Mask);

impl Iterator for SetLanes {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.0 == 0 {
            return None;
        }
        let lane = self.0.trailing_zeros() as usize % WARP;
        self.0 &= self.0 - 1;
        Some(lane)
    }
}

#[inline(always)]
pub fn lanes(mask: Mask) -> SetLanes {
    SetLanes(mask)
}

impl Program {
    /// Whether each instruction can come after the one at `start`.
    pub fn reachable_from(&self, start: usize) -> Vec<bool> {
        let (mut reached, mut open) = (vec![false; self.code.len()], vec![start]);
        while let Some(at) = open.pop() {
            let Instruction { action, guard, .. } = &self.code[at];
            let falls_through = guard.is_some() || !matches!(action, Action::Branch(_) | Action::Exit);
            let target = if let Action::Branch(target) = action { Some(*target) } else { None };
            for next in target.into_iter().chain(falls_through.then_some(at + 1)) {
                if !std::mem::replace(&mut reached[next], true) {
                    open.push(next);
                }
            }
        }
        reached
    }
}
