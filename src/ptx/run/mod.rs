//! Running a launch: its blocks on every core, and each warp's lanes together.

mod access;
mod block;
mod collective;
mod observer;
mod printf;
mod warp;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use rayon::prelude::*;

use self::block::Block;
pub use self::observer::{Fault, Observer, Step};
pub use self::warp::Registers;
use super::memory::Memory;
use super::program::Program;
use crate::cancel::Cancel;
use crate::error::{Error, Result};

/// The most shared memory that a block can have.
pub const SHARED_BYTES: usize = 48 << 10;
/// Of what one launch prints.
const MOST_PRINTED: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct LaunchConfig {
    /// At most 65535 in the second and third directions, so pictures of any height number their tiles in the first.
    pub blocks: [usize; 3],
    pub threads: [usize; 3],
    pub shared_bytes: usize,
}

impl LaunchConfig {
    pub fn new(blocks: usize, threads: usize) -> Self {
        Self { blocks: [blocks, 1, 1], threads: [threads, 1, 1], shared_bytes: 0 }
    }

    /// At least one thread for each of `items`; a kernel finds its own with `thread_index()`.
    pub fn for_each(items: usize) -> Self {
        Self::new(items.div_ceil(256), 256)
    }

    pub fn with_shared(self, shared_bytes: usize) -> Self {
        Self { shared_bytes, ..self }
    }

    pub fn block_count(&self) -> u64 {
        self.blocks.iter().map(|&count| count as u64).product()
    }

    pub fn block_size(&self) -> usize {
        self.threads.iter().product()
    }

    /// `blockIdx` of the block with this number.
    pub fn block(&self, number: u64) -> [usize; 3] {
        unravel(number as usize, self.blocks)
    }

    /// `threadIdx` of the thread with this number in its block.
    pub fn thread(&self, number: usize) -> [usize; 3] {
        unravel(number, self.threads)
    }
}

fn unravel(number: usize, [width, height, _]: [usize; 3]) -> [usize; 3] {
    [number % width, number / width % height, number / width / height]
}

#[derive(Clone, Default)]
pub struct Limits {
    pub cancel: Cancel,
    /// For one block, so that a large picture is not taken for an endless loop.
    pub timeout: Option<Duration>,
}

#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub program: &'a Program,
    pub grid: LaunchConfig,
    pub parameters: &'a [u8],
    pub memory: &'a Memory,
    pub limits: &'a Limits,
}

pub struct Ran<O> {
    pub observers: Vec<O>,
    pub printed: String,
    /// That of the first block that failed.
    pub error: Option<Error>,
}

impl Launch<'_> {
    /// Refuses what a card would.
    pub fn check(&self) -> Result<()> {
        let LaunchConfig { blocks, threads, shared_bytes } = self.grid;
        let within = |counts: [usize; 3], most: [usize; 3]| {
            counts.iter().zip(most).all(|(count, most)| (1..=most).contains(count))
        };
        let most_threads = self.program.most_threads.unwrap_or(1024).min(1024);
        let problem = if !within(threads, [1024, 1024, 64]) || self.grid.block_size() > most_threads {
            format!("a block of {threads:?} threads, and it can have from 1 to {most_threads}")
        } else if !within(blocks, [i32::MAX as usize, 65535, 65535]) {
            format!("a grid of {blocks:?} blocks, which is empty or too large")
        } else if shared_bytes.saturating_add(self.program.shared_bytes) > SHARED_BYTES {
            format!("more than the {} KiB of shared memory that a block can have", SHARED_BYTES >> 10)
        } else {
            return Ok(());
        };
        Err(Error::invalid(format!("`{}` is launched with {problem}", self.program.name)))
    }

    /// Each of `workers` takes its blocks in rising order, with an observer of its own.
    pub fn run<O: Observer + Send>(
        &self,
        blocks: Range<u64>,
        workers: usize,
        observer: impl Fn() -> O + Sync,
    ) -> Ran<O> {
        // Neighbours write to the same cache lines, so they go to one worker.
        let share = ((blocks.end - blocks.start) / (16 * workers as u64)).clamp(1, 64);
        let next = AtomicU64::new(blocks.start);
        let end = AtomicU64::new(blocks.end);
        let work = |_| {
            let mut block = Block::new(*self, observer());
            let numbers =
                std::iter::repeat_with(|| next.fetch_add(share, Relaxed)).flat_map(|first| first..first + share);
            let failure = numbers
                .take_while(|&number| number < end.load(Relaxed))
                .find_map(|number| block.run(number).err().map(|error| (number, error)));
            failure.iter().for_each(|(number, _)| _ = end.fetch_min(*number, Relaxed));
            (block.observer, (block.printed, failure))
        };
        let workers = workers.min((blocks.end - blocks.start) as usize);
        let (observers, (printed, failures)): (_, (Vec<_>, Vec<_>)) = (0..workers).into_par_iter().map(work).unzip();
        let mut pieces: Vec<_> = printed.into_iter().flat_map(|printed| printed.pieces).collect();
        pieces.sort_by_key(|(block, _)| *block);
        let mut printed: String =
            pieces.into_iter().filter(|(block, _)| *block <= end.load(Relaxed)).map(|(_, text)| text).collect();
        printed.truncate(printed.floor_char_boundary(MOST_PRINTED));
        let error = failures.into_iter().flatten().min_by_key(|(number, _)| *number).map(|(_, error)| error);
        Ran { observers, printed, error }
    }
}
