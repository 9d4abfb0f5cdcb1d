//! The interpreter's loop: one block from its start to its end.

use std::time::Instant;

use super::printf::Printed;
use super::warp::{Group, Registers, State, Warp};
use super::{Launch, Observer, Step};
use crate::error::{Error, Result};
use crate::ptx::program::{Action, Formula, Lanes, Mask, Preset, WARP};

/// Backward branches before a group lets the others run.
const TURN: u32 = 4096;

/// A worker's state, which it uses for block after block.
pub struct Block<'a, O> {
    pub launch: Launch<'a>,
    pub observer: O,
    pub number: u64,
    pub shared: Vec<u8>,
    pub local: Vec<u8>,
    pub warps: Vec<Warp>,
    pub files: Vec<Registers>,
    pub printed: Printed,
    spare_files: Vec<usize>,
    /// Each warp's `threadIdx`.
    indices: Vec<[Lanes; 3]>,
    result: Box<Lanes>,
    turn: u32,
    clock: u64,
    started: Instant,
}

impl<'a, O: Observer> Block<'a, O> {
    pub fn new(launch: Launch<'a>, observer: O) -> Self {
        let (grid, program) = (launch.grid, launch.program);
        let warps = 0..grid.block_size().div_ceil(WARP);
        let indices =
            |warp| [0, 1, 2].map(|axis| std::array::from_fn(|lane| grid.thread(warp * WARP + lane)[axis] as u64));
        Self {
            launch,
            observer,
            number: 0,
            shared: vec![0; program.shared_bytes + grid.shared_bytes],
            local: vec![0; program.local_bytes * grid.block_size()],
            warps: warps.clone().map(|_| Warp::default()).collect(),
            files: Vec::new(),
            printed: Printed::default(),
            spare_files: Vec::new(),
            indices: warps.map(indices).collect(),
            result: Box::default(),
            turn: TURN,
            clock: 0,
            started: Instant::now(),
        }
    }

    pub fn run(&mut self, number: u64) -> Result<()> {
        self.launch.limits.cancel.check()?;
        self.number = number;
        self.turn = TURN;
        self.clock = 0;
        self.started = Instant::now();
        // So that even a kernel that reads what nothing wrote gives the same on every run.
        self.shared.fill(0);
        self.local.fill(0);
        self.observer.start_block(number);
        let mut busy = false;
        for warp in 0..self.warps.len() {
            self.start_warp(warp);
            busy |= self.run_warp(warp)?;
        }
        while std::mem::take(&mut busy) || self.release_barrier() {
            for warp in 0..self.warps.len() {
                busy |= self.run_warp(warp)?;
            }
        }
        Ok(())
    }

    fn start_warp(&mut self, warp: usize) {
        let Launch { program, grid, .. } = self.launch;
        let file = self.spare_files.pop().unwrap_or_else(|| {
            let presets = program.presets.iter().map(|preset| self.preset(*preset, warp));
            let registers = presets.chain(std::iter::repeat([0; WARP])).take(program.slots).map(Box::new).collect();
            self.files.push(Registers(registers));
            self.files.len() - 1
        });
        for (slot, preset) in program.presets.iter().enumerate() {
            if matches!(preset, Preset::Thread(_) | Preset::Block(_) | Preset::Warp) {
                *self.files[file].0[slot] = self.preset(*preset, warp);
            }
        }
        self.files[file].0[program.presets.len()..program.first_temporary].iter_mut().for_each(|lanes| lanes.fill(0));
        let alive = Mask::MAX >> ((warp + 1) * WARP).saturating_sub(grid.block_size());
        (self.warps[warp].file, self.warps[warp].alive) = (Some(file), alive);
        self.warps[warp].add(0, alive, State::Ready);
        self.observer.start_warp(file);
    }

    fn preset(&self, preset: Preset, warp: usize) -> Lanes {
        let Launch { grid, parameters, .. } = self.launch;
        let everywhere = match preset {
            Preset::Thread(axis) => return self.indices[warp][axis],
            Preset::Lane => return std::array::from_fn(|lane| lane as u64),
            Preset::LaneMask(wanted) => {
                let [below, at, above] = wanted.map(u64::from);
                return std::array::from_fn(|lane| {
                    (below * ((1 << lane) - 1)) | at << lane | (above * 0xffff_fffe) << lane
                });
            }
            Preset::Constant(value) => value,
            Preset::Parameter { offset, ty } => ty.width().extend(super::access::value(parameters, offset, ty.bytes())),
            Preset::BlockSize(axis) => grid.threads[axis] as u64,
            Preset::Block(axis) => grid.block(self.number)[axis] as u64,
            Preset::GridSize(axis) => grid.blocks[axis] as u64,
            Preset::Warp => warp as u64,
            Preset::DynamicSharedBytes => grid.shared_bytes as u64,
        };
        [everywhere; WARP]
    }

    /// Until it ends or waits at a barrier, or else until its turn is over, which it then says.
    fn run_warp(&mut self, warp: usize) -> Result<bool> {
        let Some(file) = self.warps[warp].file else { return Ok(false) };
        loop {
            while let Some((group, meeting)) = self.warps[warp].take_next() {
                self.run_group(warp, file, group, meeting)?;
            }
            if self.warps[warp].change(State::Resting, State::Ready) {
                return Ok(true);
            } else if !self.release_collective(warp)? {
                break;
            }
        }
        if self.warps[warp].alive == 0 {
            self.spare_files.extend(self.warps[warp].file.take());
        }
        Ok(false)
    }

    /// Until its lanes part, wait or reach `meeting`.
    fn run_group(&mut self, warp: usize, file: usize, group: Group, meeting: usize) -> Result<()> {
        let code = &self.launch.program.code;
        let Group { mut at, lanes, state } = group;
        while at != meeting {
            let instruction = &code[at];
            let mut step = Step { at, instruction, warp, file, active: lanes };
            if let Some((predicate, wanted)) = instruction.guard {
                let truths = self.files[file].truths(predicate);
                step.active &= if wanted { truths } else { !truths };
                self.observer.guard(&step, predicate, lanes);
            }
            let leaves = match &instruction.action {
                _ if step.active == 0 => false,
                Action::Compute(formula) => {
                    self.compute(&step, formula);
                    false
                }
                _ => self.act(&step, state == State::Released && at == group.at)?,
            };
            at += 1;
            if leaves {
                self.warps[warp].add(at, lanes & !step.active, State::Ready);
                return Ok(());
            }
        }
        self.warps[warp].add(at, lanes, State::Ready);
        Ok(())
    }

    #[inline(always)]
    fn compute(&mut self, step: &Step, formula: &Formula) {
        let registers = &mut self.files[step.file];
        let to = step.instruction.to[0];
        self.observer.compute(step, formula, registers);
        formula(registers.operands(&step.instruction.from), &mut self.result);
        let is_fresh = to >= self.launch.program.first_temporary && step.instruction.guard.is_none();
        if is_fresh || step.active == self.warps[step.warp].alive {
            std::mem::swap(&mut registers.0[to], &mut self.result);
        } else {
            registers.set(to, step.active, |lane| self.result[lane]);
        }
    }

    /// Says whether the active lanes have left their group.
    fn act(&mut self, step: &Step, released: bool) -> Result<bool> {
        let Step { at, warp, active, instruction, .. } = *step;
        match &instruction.action {
            Action::Compute(formula) => self.compute(step, formula),
            Action::Load(access) => self.load(step, access)?,
            Action::Store(access) => self.store(step, access)?,
            Action::Atomic(access, update) => self.atomic(step, access, update)?,
            Action::Sample { whole_coordinates } => self.sample(step, *whole_coordinates)?,
            Action::Print => self.print(step),
            Action::Fence => std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst),
            Action::ActiveMask => self.define(step, active.into()),
            Action::Clock => {
                self.clock += 1024;
                self.define(step, self.clock);
            }
            Action::Trap => return Err(self.trap(step)),
            Action::Collective(collective) if released || self.absent(step) == 0 => self.collect(step, collective),
            Action::Collective(_) => self.warps[warp].add(at, active, State::Expecting),
            Action::Barrier { .. } => self.warps[warp].add(at, active, State::AtBarrier),
            Action::Exit => self.warps[warp].alive &= !active,
            Action::Branch(target) => {
                let state = if *target <= at { self.loop_once(step)? } else { State::Ready };
                self.warps[warp].add(*target, active, state);
            }
        }
        Ok(matches!(instruction.action, Action::Branch(_) | Action::Exit)
            || self.warps[warp].groups.iter().any(|group| group.lanes & active != 0))
    }

    pub fn define(&mut self, step: &Step, value: u64) {
        self.files[step.file].set(step.instruction.to[0], step.active, |_| value);
        self.observer.define(step);
    }

    fn loop_once(&mut self, step: &Step) -> Result<State> {
        self.turn -= 1;
        if self.turn > 0 {
            return Ok(State::Ready);
        }
        self.turn = TURN;
        self.launch.limits.cancel.check()?;
        match self.launch.limits.timeout.filter(|timeout| self.started.elapsed() > *timeout) {
            Some(timeout) => Err(Error::invalid(format!(
                "one block of `{}` was still in the loop at {} after {} seconds",
                self.launch.program.name,
                step.instruction.position,
                timeout.as_secs_f64()
            ))),
            None => Ok(State::Resting),
        }
    }
}
