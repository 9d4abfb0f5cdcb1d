//! What threads do together: barriers, shuffles and votes.

use super::block::Block;
use super::warp::State;
use super::{Observer, Step};
use crate::error::{Error, Result};
use crate::ptx::program::{Action, Collective, Mask, Shuffle, Vote, WARP, lanes};

impl Vote {
    /// `ballot` is not used of a whole block.
    fn result(self, ayes: u32, voters: u32, ballot: Mask) -> u64 {
        match self {
            Self::All => (ayes == voters).into(),
            Self::Any => (ayes > 0).into(),
            Self::Uniform => (ayes == 0 || ayes == voters).into(),
            Self::Ballot => ballot.into(),
            Self::Count => ayes.into(),
        }
    }
}

impl Shuffle {
    /// None if the source would lie outside the lane's segment.
    fn source(self, lane: usize, operand: u64, bounds: u64) -> Option<usize> {
        let operand = operand as usize % WARP;
        let clamp = bounds as usize % WARP;
        let segment = (bounds >> 8) as usize % WARP;
        let limit = lane & segment | clamp & !segment;
        match self {
            Self::Up => return lane.checked_sub(operand).filter(|source| *source >= limit),
            Self::Down => Some(lane + operand),
            Self::Butterfly => Some(lane ^ operand),
            Self::Index => Some(lane & segment | operand & !segment),
        }
        .filter(|source| *source <= limit)
    }
}

impl<'a, O: Observer> Block<'a, O> {
    fn steps(&self, warp: usize, state: State) -> impl Iterator<Item = Step<'a>> {
        let code = &self.launch.program.code;
        let file = self.warps[warp].file.unwrap_or_default();
        let groups = self.warps[warp].groups.iter().filter(move |group| group.state == state);
        groups.map(move |group| Step { at: group.at, instruction: &code[group.at], warp, file, active: group.lanes })
    }

    /// For when no thread can run. Says whether any was waiting.
    pub fn release_barrier(&mut self) -> bool {
        let waiting: Vec<_> = (0..self.warps.len()).flat_map(|warp| self.steps(warp, State::AtBarrier)).collect();
        if waiting.is_empty() {
            return false;
        }
        self.observer.barrier(&waiting);
        let ayes =
            |step: &Step| step.instruction.from.first().map_or(0, |&by| self.files[step.file].truths(by) & step.active);
        let ayes = waiting.iter().map(|step| ayes(step).count_ones()).sum();
        let voters = waiting.iter().map(|step| step.active.count_ones()).sum();
        self.warps.iter_mut().for_each(|warp| warp.groups.clear());
        for step in &waiting {
            if let Action::Barrier { vote: Some(vote), .. } = step.instruction.action {
                self.define(step, vote.result(ayes, voters, 0));
            }
            self.warps[step.warp].add(step.at + 1, step.active, State::Ready);
        }
        true
    }

    /// The lanes that a collective instruction names, and that have yet to reach it.
    pub fn absent(&self, step: &Step) -> Mask {
        let members = &self.files[step.file].0[step.instruction.from[0]];
        lanes(step.active).fold(0, |all, lane| all | members[lane] as Mask) & self.warps[step.warp].alive & !step.active
    }

    /// For when no lane of the warp can run. Says whether any was expecting others.
    pub fn release_collective(&mut self, warp: usize) -> Result<bool> {
        let expecting: Vec<_> = self.steps(warp, State::Expecting).collect();
        let all = expecting.iter().fold(0, |all, step| all | step.active);
        let is_sync = |step: &Step| matches!(step.instruction.action, Action::Collective(Collective::Sync));
        if let Some(step) = expecting.iter().find(|step| self.absent(step) & all == 0) {
            let groups = self.warps[warp].groups.iter_mut();
            groups.filter(|group| group.lanes == step.active).for_each(|group| group.state = State::Released);
            return Ok(true);
        } else if let Some(step) = expecting.iter().find(|step| !is_sync(step)) {
            let position = &step.instruction.position;
            return Err(Error::invalid(format!(
                "the simulator lacks shuffles and votes whose lanes are on different lines ({position})"
            )));
        }
        if all != 0 {
            self.observer.warp_barrier(warp, all);
        }
        Ok(self.warps[warp].change(State::Expecting, State::Released))
    }

    pub fn collect(&mut self, step: &Step, collective: &Collective) {
        let registers = &self.files[step.file];
        let from = &step.instruction.from;
        let [members, values, operands, bounds] = registers.operands(from);
        let (mut sources, mut results, mut flags) = ([0; WARP], [0; WARP], 0);
        let truths = if matches!(collective, Collective::Vote(_)) { registers.truths(from[1]) } else { 0 };
        for lane in lanes(step.active).filter(|&lane| members[lane] >> lane & 1 == 0) {
            self.observer.outside_mask(step, lane);
        }
        for lane in lanes(step.active) {
            let present = members[lane] as Mask & step.active;
            let (source, result, flag) = match collective {
                Collective::Sync => return self.observer.warp_barrier(step.warp, step.active),
                Collective::Shuffle(shuffle) => {
                    let found = shuffle.source(lane, operands[lane], bounds[lane]);
                    let source = step.active & 1 << found.unwrap_or(lane);
                    (source, lanes(source).next().map_or(0, |source| values[source]), found.is_some())
                }
                Collective::Vote(vote) => {
                    let ballot = truths & present;
                    (present, vote.result(ballot.count_ones(), present.count_ones(), ballot), true)
                }
                Collective::Match { all, mask } => {
                    let alike = lanes(present).filter(|&other| (values[other] ^ values[lane]) & mask == 0);
                    let alike = alike.fold(0, |alike, other| alike | 1 << other);
                    (present, if *all && alike != present { 0 } else { alike.into() }, alike == present)
                }
                Collective::Reduce(update) => {
                    let total = lanes(present).map(|other| values[other]).reduce(|a, b| (update.apply)(a, b, 0));
                    (present, total.unwrap_or(0), true)
                }
            };
            (sources[lane], results[lane]) = (source, result);
            flags |= Mask::from(flag) << lane;
        }
        self.observer.exchange(step, from[1], &sources);
        self.files[step.file].set(step.instruction.to[0], step.active, |lane| results[lane]);
        if let Some(&flag) = step.instruction.to.get(1) {
            self.files[step.file].set(flag, step.active, |lane| u64::from(flags >> lane & 1));
        }
    }
}
