//! What the checks found.

use std::collections::{BTreeMap, HashMap};

use crate::ptx::memory::{Origin, UNWRITTEN};
use crate::ptx::program::{Mask, lanes};
use crate::ptx::syntax::Position;

/// Causes come before what they may lead to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Barrier,
    OutOfBounds,
    Misaligned,
    Race,
    Uninitialised,
    Uncoalesced,
    BankConflict,
    Divergence,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Barrier => "barrier",
            Self::OutOfBounds => "out-of-bounds",
            Self::Misaligned => "misaligned",
            Self::Race => "race",
            Self::Uninitialised => "uninitialised",
            Self::Uncoalesced => "uncoalesced",
            Self::BankConflict => "bank-conflict",
            Self::Divergence => "divergence",
        }
    }

    /// Slow, but not wrong.
    pub fn is_advice(self) -> bool {
        self >= Self::Uncoalesced
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub kind: Kind,
    pub text: String,
    pub position: Position,
    /// `blockIdx` and `threadIdx` of the first thread that it concerns.
    pub first: Option<([usize; 3], [usize; 3])>,
    pub threads: Threads,
}

/// A set of threads, by their numbers among all that the machine has run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Threads(BTreeMap<u32, Mask>);

impl Threads {
    pub fn insert(&mut self, thread: u32) {
        *self.0.entry(thread / 32).or_default() |= 1 << (thread % 32);
    }

    pub fn contains(&self, thread: u32) -> bool {
        self.0.get(&(thread / 32)).is_some_and(|mask| mask >> (thread % 32) & 1 == 1)
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.iter().flat_map(|(word, mask)| lanes(*mask).map(move |lane| word * 32 + lane as u32))
    }

    pub fn least(&self) -> Option<u32> {
        self.iter().next()
    }
}

/// Numbers for source lines, small enough to keep one for each byte of memory.
#[derive(Default)]
pub struct Sites {
    positions: Vec<Position>,
    numbers: HashMap<Position, Origin>,
}

impl Sites {
    pub fn number(&mut self, position: &Position) -> Origin {
        if !self.numbers.contains_key(position) && self.positions.len() < usize::from(UNWRITTEN - 1) {
            self.positions.push(position.clone());
            self.numbers.insert(position.clone(), self.positions.len() as Origin);
        }
        self.numbers.get(position).copied().unwrap_or(UNWRITTEN - 1)
    }

    pub fn position(&self, site: Origin) -> &Position {
        &self.positions[usize::from(site) - 1]
    }
}

/// One finding of a kind for each line.
#[derive(Default)]
pub struct Report(pub BTreeMap<(Kind, Origin), Finding>);

impl Report {
    /// The earlier thread tells the story, whichever worker ran it.
    pub fn merge(&mut self, other: Self) {
        for (key, mut finding) in other.0 {
            if let Some(mut known) = self.0.remove(&key) {
                if known.threads.least() <= finding.threads.least() {
                    std::mem::swap(&mut known, &mut finding);
                }
                known
                    .threads
                    .0
                    .into_iter()
                    .for_each(|(word, mask)| *finding.threads.0.entry(word).or_default() |= mask);
            }
            self.0.insert(key, finding);
        }
    }

    /// Without those that only follow from another.
    pub fn into_findings(self) -> Vec<Finding> {
        let has = |kind, site: Option<Origin>| {
            self.0.keys().any(|key| key.0 == kind && site.is_none_or(|site| site == key.1))
        };
        let follows = |kind, site| match kind {
            Kind::Race => has(Kind::Barrier, None),
            Kind::Uninitialised => {
                [Kind::Barrier, Kind::OutOfBounds, Kind::Misaligned].into_iter().any(|cause| has(cause, None))
                    || has(Kind::Race, Some(site))
            }
            _ => false,
        };
        let kept = self.0.iter().filter(|((kind, site), _)| !follows(*kind, *site));
        let mut findings: Vec<_> = kept.map(|(_, finding)| finding.clone()).collect();
        findings.sort_by(|a, b| (a.kind, &a.position).cmp(&(b.kind, &b.position)));
        findings
    }
}
