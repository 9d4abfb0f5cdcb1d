//! One allocation. Blocks run on several threads and a kernel may race, so its words are atomic.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

use crate::error::{Error, Result};

/// Why a byte is undefined: [`DEFINED`], [`UNWRITTEN`], or the site that read an unwritten value on its way here.
pub type Origin = u16;
pub const DEFINED: Origin = 0;
pub const UNWRITTEN: Origin = Origin::MAX;

pub struct Buffer {
    pub bytes: usize,
    words: Vec<AtomicU64>,
    /// What findings call it.
    pub name: OnceLock<String>,
    /// For each byte, if there are checks.
    pub origins: Vec<AtomicU16>,
    /// For each byte, if there are checks, the number of the thread that wrote it. 0 is the host.
    pub writers: Vec<AtomicU32>,
    /// Since it was last copied for a snapshot.
    pub changed: AtomicBool,
}

pub fn filled<T>(length: usize, item: impl FnMut() -> T) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(length).map_err(|_| Error::OutOfMemory { bytes: length.saturating_mul(size_of::<T>()) })?;
    items.resize_with(length, item);
    Ok(items)
}

impl Buffer {
    pub fn new(bytes: usize, checked: bool) -> Result<Self> {
        let shadowed = if checked { bytes } else { 0 };
        Ok(Self {
            bytes,
            words: filled(bytes.div_ceil(8), AtomicU64::default)?,
            name: OnceLock::new(),
            origins: filled(shadowed, || AtomicU16::new(UNWRITTEN))?,
            writers: filled(shadowed, AtomicU32::default)?,
            changed: AtomicBool::new(true),
        })
    }

    pub fn copy(&self, checked: bool) -> Result<Self> {
        Self::new(self.bytes, checked).inspect(|copy| copy.restore(self))
    }

    pub fn restore(&self, from: &Self) {
        self.words.iter().zip(&from.words).for_each(|(to, from)| to.store(from.load(Relaxed), Relaxed));
        self.copy_shadows(0, from, 0..from.bytes);
    }

    pub fn copy_shadows(&self, offset: usize, from: &Self, range: Range<usize>) {
        if !self.origins.is_empty() {
            for (to, at) in (offset..).zip(range) {
                self.origins[to].store(from.origins[at].load(Relaxed), Relaxed);
                self.writers[to].store(from.writers[at].load(Relaxed), Relaxed);
            }
        }
    }

    /// An aligned value, under bits that may hold anything.
    #[inline(always)]
    pub fn load(&self, offset: usize) -> u64 {
        self.words[offset / 8].load(Relaxed) >> (offset % 8 * 8)
    }

    /// Replaces the aligned value whose bits `mask` covers, and gives the old one.
    #[inline(always)]
    pub fn update(&self, offset: usize, mask: u64, new: impl Fn(u64) -> u64) -> u64 {
        let shift = offset % 8 * 8;
        let replace = |word: u64| Some(word & !(mask << shift) | (new(word >> shift & mask) & mask) << shift);
        let (Ok(word) | Err(word)) = self.words[offset / 8].fetch_update(Relaxed, Relaxed, replace);
        word >> shift & mask
    }

    pub fn read(&self, offset: usize, to: &mut [u8]) {
        let (head, rest) = to.split_at_mut((offset.wrapping_neg() % 8).min(to.len()));
        for (at, part) in
            [(offset, head)].into_iter().chain((offset.next_multiple_of(8)..).step_by(8).zip(rest.chunks_mut(8)))
        {
            if !part.is_empty() {
                part.copy_from_slice(&self.load(at).to_le_bytes()[..part.len()]);
            }
        }
    }

    /// As the host does, and so with no writer.
    pub fn write(&self, offset: usize, from: &[u8]) {
        let (head, rest) = from.split_at((offset.wrapping_neg() % 8).min(from.len()));
        let (words, tail) = rest.as_chunks::<8>();
        let ends = (offset..).zip(head).chain((offset + from.len() - tail.len()..).zip(tail));
        ends.for_each(|(at, &byte)| _ = self.update(at, 0xff, |_| byte.into()));
        for (to, word) in self.words[offset.div_ceil(8)..].iter().zip(words) {
            to.store(u64::from_le_bytes(*word), Relaxed);
        }
        let range = offset..offset + from.len();
        self.origins.get(range.clone()).unwrap_or_default().iter().for_each(|at| at.store(DEFINED, Relaxed));
        self.writers.get(range).unwrap_or_default().iter().for_each(|at| at.store(0, Relaxed));
        self.changed.store(true, Relaxed);
    }
}
