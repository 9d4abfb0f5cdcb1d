//! Where a byte came from: its writer's block is run again, with every value's ancestry kept.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::memory::{Memory, Place, address};
use super::program::{Access, Action, Formula, Lanes, Mask, Program, Slot, WARP, lanes};
use super::run::{Fault, Launch, LaunchConfig, Limits, Observer, Registers, Step};
use super::syntax::Position;
use crate::error::{Error, Result};

const MOST_NODES: usize = 1 << 26;

/// A launch, with all that it takes to run it again.
pub struct Past {
    pub program: Arc<Program>,
    pub grid: LaunchConfig,
    pub parameters: Vec<u8>,
    pub before: Memory,
    pub first_thread: u32,
    /// Of the buffers in `before` that no earlier launch shares.
    pub bytes: usize,
}

impl Past {
    pub fn threads_of(&self, block: u64) -> Range<u32> {
        let size = self.grid.block_size() as u32;
        self.first_thread + block as u32 * size..self.first_thread + (block as u32 + 1) * size
    }

    /// The number of the thread's block, and its own in the block, if it ran in this launch.
    pub fn find(&self, thread: u32) -> Option<(u64, usize)> {
        let number = u64::from(thread.checked_sub(self.first_thread)?);
        let size = self.grid.block_size() as u64;
        (number / size < self.grid.block_count()).then_some((number / size, (number % size) as usize))
    }
}

#[derive(Clone, Debug)]
pub struct Trace {
    pub kernel: String,
    /// The numbers of its block's threads.
    pub block_threads: Range<u32>,
    pub block: [usize; 3],
    pub thread: [usize; 3],
    /// Of the store.
    pub position: Position,
    /// The addresses of the bytes that the value came from, and that no kernel wrote.
    pub reads: BTreeSet<u64>,
}

/// `wanted` has the writer, the offset and the buffer of each byte. None if no thread wrote the first.
pub fn trace(history: &[Past], mut wanted: BTreeSet<(u32, u32, u32)>, limits: &Limits) -> Result<Option<Trace>> {
    let mut trace = None;
    for past in history.iter().rev() {
        let mut blocks: BTreeMap<u64, Vec<(usize, u32, u32)>> = BTreeMap::new();
        for (thread, offset, buffer) in wanted.split_off(&(past.first_thread, 0, 0)) {
            past.find(thread)
                .into_iter()
                .for_each(|(block, thread)| blocks.entry(block).or_default().push((thread, offset, buffer)));
        }
        if blocks.is_empty() {
            continue;
        }
        let copies = past
            .before
            .buffers
            .iter()
            .map(|buffer| buffer.as_ref().map(|buffer| buffer.copy(false).map(Arc::new)).transpose());
        let memory = Memory { buffers: copies.collect::<Result<_>>()?, textures: past.before.textures.clone() };
        let launch =
            Launch { program: &past.program, grid: past.grid, parameters: &past.parameters, memory: &memory, limits };
        for (block, bytes) in blocks {
            let mut ran = launch.run(block..block + 1, 1, || Tracer::new(&past.program));
            let Some(tracer) = ran.error.map_or(Ok(ran.observers.pop()), Err)? else { continue };
            if tracer.nodes.len() == MOST_NODES {
                return Err(Error::invalid(format!("one block of `{}` does too much to be traced", past.program.name)));
            }
            let stores: Vec<_> = bytes.iter().filter_map(|byte| Some((byte.0, tracer.store(*byte)?))).collect();
            let Some(&(thread, (at, _))) = stores.first() else { continue };
            let trace = trace.get_or_insert_with(|| Trace {
                kernel: past.program.name.clone(),
                block_threads: past.threads_of(block),
                block: past.grid.block(block),
                thread: past.grid.thread(thread),
                position: past.program.code[at].position.clone(),
                reads: BTreeSet::new(),
            });
            for (buffer, offset) in tracer.leaves(stores.iter().map(|(_, (_, node))| *node).collect()) {
                match past
                    .before
                    .buffer(buffer as usize)
                    .map_or(0, |buffer| buffer.writers[offset as usize].load(Relaxed))
                {
                    0 => trace.reads.insert(address::of_buffer(buffer as usize) + u64::from(offset)),
                    writer => wanted.insert((writer, offset, buffer)),
                };
            }
        }
    }
    Ok(trace)
}

/// An index among the nodes. 0 stands for a value that comes from no memory.
type Ancestry = u32;

enum Node {
    /// A buffer and an offset.
    Byte(u32, u32),
    Both(Ancestry, Ancestry),
}

struct Tracer<'a> {
    program: &'a Program,
    nodes: Vec<Node>,
    /// For each file, each slot's, and in an extra last one that of the branches that the thread has taken.
    registers: Vec<Vec<[Ancestry; WARP]>>,
    /// That of the address or the coordinates of the access under way.
    addresses: [Ancestry; WARP],
    bytes: HashMap<Place, Ancestry>,
    /// By thread, offset and buffer, the instruction and the value of stores to global memory.
    stores: BTreeMap<(usize, u32, u32), (usize, Ancestry)>,
}

impl<'a> Tracer<'a> {
    fn new(program: &'a Program) -> Self {
        let (bytes, stores) = Default::default();
        Self { program, nodes: vec![Node::Both(0, 0)], registers: Vec::new(), addresses: [0; WARP], bytes, stores }
    }

    /// In another buffer if need be, since the host may have copied it.
    fn store(&self, byte @ (thread, offset, _): (usize, u32, u32)) -> Option<(usize, Ancestry)> {
        let mut anywhere = self.stores.range((thread, offset, 0)..=(thread, offset, u32::MAX)).map(|(_, store)| store);
        self.stores.get(&byte).or(anywhere.next()).copied()
    }

    fn add(&mut self, node: Node) -> Ancestry {
        if self.nodes.len() < MOST_NODES {
            self.nodes.push(node);
        }
        self.nodes.len() as Ancestry - 1
    }

    fn join(&mut self, a: Ancestry, b: Ancestry) -> Ancestry {
        if a == 0 || b == 0 || a == b { a.max(b) } else { self.add(Node::Both(a, b)) }
    }

    fn of_slots(&mut self, step: &Step, lane: usize, slots: &[Slot]) -> Ancestry {
        slots.iter().fold(0, |all, &slot| self.join(all, self.registers[step.file][slot][lane]))
    }

    fn leaves(&self, mut open: Vec<Ancestry>) -> Vec<(u32, u32)> {
        let (mut seen, mut leaves) = (HashSet::new(), Vec::new());
        while let Some(node) = open.pop() {
            match self.nodes[node as usize] {
                _ if !seen.insert(node) => {}
                Node::Byte(buffer, offset) => leaves.push((buffer, offset)),
                Node::Both(a, b) => open.extend([a, b]),
            }
        }
        leaves
    }
}

impl Observer for Tracer<'_> {
    fn start_warp(&mut self, file: usize) {
        self.registers.resize(self.registers.len().max(file + 1), Vec::new());
        self.registers[file] = vec![[0; WARP]; self.program.slots + 1];
    }

    fn guard(&mut self, step: &Step, predicate: Slot, arrived: Mask) {
        let branches = self.program.slots;
        for lane in lanes(arrived) {
            self.registers[step.file][branches][lane] = self.of_slots(step, lane, &[branches, predicate]);
        }
    }

    fn compute(&mut self, step: &Step, _: &Formula, _: &Registers) {
        for lane in lanes(step.active) {
            self.registers[step.file][step.instruction.to[0]][lane] = self.of_slots(step, lane, &step.instruction.from);
        }
    }

    fn define(&mut self, step: &Step) {
        for &slot in &step.instruction.to {
            lanes(step.active).for_each(|lane| self.registers[step.file][slot][lane] = 0);
        }
    }

    fn exchange(&mut self, step: &Step, value: Slot, sources: &[Mask; WARP]) {
        let values = self.registers[step.file][value];
        self.define(step);
        for lane in lanes(step.active) {
            let ancestry = lanes(sources[lane]).fold(0, |all, source| self.join(all, values[source]));
            self.registers[step.file][step.instruction.to[0]][lane] = ancestry;
        }
    }

    fn address(&mut self, step: &Step, _: &Access, _: &Lanes, _: &[Place; WARP]) {
        self.addresses = self.registers[step.file][step.instruction.from[0]];
    }

    fn read(&mut self, step: &Step, lane: usize, places: &[Place], bytes: usize, to: Slot) {
        // What comes out of a table depends on the index too.
        let mut ancestry = match step.instruction.action {
            Action::Sample { .. } => self.of_slots(step, lane, &step.instruction.from),
            _ => self.addresses[lane],
        };
        for place in places.iter().flat_map(|place| (0..bytes).map(|byte| place.plus(byte))) {
            let byte = match (self.bytes.get(&place), place) {
                (Some(&known), _) => known,
                (None, Place::Global(buffer, offset)) => self.add(Node::Byte(buffer, offset)),
                (None, _) => 0,
            };
            self.bytes.insert(place, byte);
            ancestry = self.join(ancestry, byte);
        }
        self.registers[step.file][to][lane] = ancestry;
    }

    fn wrote(&mut self, step: &Step, lane: usize, place: Place, bytes: usize, from: Slot, _: bool) {
        let mut ancestry = self.of_slots(step, lane, &[from, self.program.slots]);
        if let Some(&old) = step.instruction.to.first() {
            ancestry = self.join(ancestry, self.registers[step.file][old][lane]);
        }
        for place in (0..bytes).map(|byte| place.plus(byte)) {
            self.bytes.insert(place, ancestry);
            if let Place::Global(buffer, offset) = place {
                self.stores.insert((step.thread(lane), offset, buffer), (step.at, ancestry));
            }
        }
    }

    fn fault(&mut self, _: &Step, _: usize, _: Fault, _: &dyn Fn() -> String) -> Result<()> {
        Ok(())
    }
}
