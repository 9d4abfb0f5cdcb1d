//! The pixels whose alpha is to be solved: a list of them, and a way back from a place to the list.

use rayon::prelude::*;

use super::planes::{Grid, Pixel};
use crate::ops::cutout::marks::{HAIR, certainty};
use crate::ops::cutout::pipeline::is_mixed;

/// Thirty-two pixels of a row.
#[derive(Clone, Copy, Default)]
struct Word {
    members: u32,
    first_slot: u32,
}

pub struct Band {
    pub places: Vec<[i32; 2]>,
    words: Vec<Word>,
    words_per_row: usize,
}

#[inline(always)]
fn is_unknown(mark: u8, nearby: u8) -> bool {
    (mark & HAIR != 0) | (is_mixed(nearby) & certainty(mark).is_none())
}

impl Band {
    pub fn new(pixels: Grid<Pixel>, nearby: Grid<u8>) -> Self {
        let words_per_row = pixels.width.div_ceil(32);
        let mut words = vec![Word::default(); words_per_row * pixels.height];
        words.par_chunks_mut(words_per_row).enumerate().for_each(|(y, words)| {
            for ((word, pixels), nearby) in words.iter_mut().zip(pixels.row(y).chunks(32)).zip(nearby.row(y).chunks(32))
            {
                let unknown = pixels.iter().zip(nearby).map(|(pixel, &nearby)| is_unknown(pixel[3], nearby));
                if unknown.clone().fold(false, |any, unknown| any | unknown) {
                    word.members = unknown.rfold(0, |bits, unknown| bits << 1 | u32::from(unknown));
                }
            }
        });
        let mut places = Vec::new();
        for (index, word) in words.iter_mut().enumerate().filter(|(_, word)| word.members != 0) {
            word.first_slot = places.len() as u32;
            let (left, y) = ((index % words_per_row * 32) as i32, (index / words_per_row) as i32);
            places.extend((0..32).filter(|bit| word.members >> bit & 1 != 0).map(|bit| [left + bit, y]));
        }
        Self { places, words, words_per_row }
    }

    #[inline(always)]
    pub fn holds(&self, x: i32, y: i32) -> bool {
        self.word(x, y).members >> (x % 32) & 1 != 0
    }

    /// Where a pixel of the frame is in `places`.
    #[inline(always)]
    pub fn slot(&self, x: i32, y: i32) -> Option<usize> {
        let Word { members, first_slot } = self.word(x, y);
        self.holds(x, y).then(|| (first_slot + (members & ((1 << (x % 32)) - 1)).count_ones()) as usize)
    }

    #[inline(always)]
    fn word(&self, x: i32, y: i32) -> Word {
        self.words[y as usize * self.words_per_row + x as usize / 32]
    }
}
