//! What a kernel's runs left in its output and the guard bands around it, and the faults that this shows.

use super::protocol::Rows;
use crate::compare::counted;

/// The first is what unwritten pixels show. As floats, both are ordinary numbers.
pub const FILLS: [u8; 2] = [0x00, 0x3e];

pub struct Traces {
    rows: Rows,
    /// The bytes before the picture, and after it.
    guard: usize,
    /// The whole buffer after a run on each fill.
    results: [Vec<u8>; 2],
    /// For each byte, whether any run changed it. Repeats count too, since among the millions of bytes that a race
    /// makes random, a few equal both fills by chance.
    touched: Vec<bool>,
    /// The most pixels that a repeat changed.
    varying: usize,
}

impl Traces {
    pub fn new(rows: Rows, guard: usize, results: [Vec<u8>; 2]) -> Self {
        let touched = results[0].iter().zip(&results[1]).map(|(first, second)| [*first, *second] != FILLS).collect();
        Self { rows, guard, results, touched, varying: 0 }
    }

    /// Another run on the first fill.
    pub fn add_repeat(&mut self, again: &[u8]) {
        self.touched.iter_mut().zip(again).for_each(|(touched, byte)| *touched |= *byte != FILLS[0]);
        let changed = self.pixels(again).zip(self.pixels(&self.results[0])).filter(|(again, first)| again != first);
        self.varying = self.varying.max(changed.count());
    }

    pub fn picture(&self) -> &[u8] {
        &self.results[0][self.guard..self.results[0].len() - self.guard]
    }

    /// A sentence each.
    pub fn faults(&self) -> Vec<String> {
        [self.stray_writes(), self.unwritten(), self.unsteady()].into_iter().flatten().collect()
    }

    fn pixels<'a, T>(&self, bytes: &'a [T]) -> impl Iterator<Item = &'a [T]> + use<'a, T> {
        let Rows { size: [width, height], pitch, pixel_bytes, .. } = self.rows;
        bytes[self.guard..].chunks(pitch).take(height).flat_map(move |row| row.chunks(pixel_bytes).take(width))
    }

    fn written_pixels(&self) -> impl Iterator<Item = bool> {
        self.pixels(&self.touched).map(|bytes| !bytes.contains(&false))
    }

    fn stray_writes(&self) -> Option<String> {
        let Self { rows, guard, .. } = *self;
        let (end, row_bytes) = (self.touched.len() - guard, rows.size[0] * rows.pixel_bytes);
        let touched = |at: &usize| self.touched[*at];
        let padding = (guard..end).step_by(rows.pitch).flat_map(|row| row + row_bytes..row + rows.pitch);
        let counts = [
            ((0..guard).filter(touched).count(), "before its start"),
            (padding.filter(touched).count(), "in the padding of its rows"),
            ((end..end + guard).filter(touched).count(), "past its end"),
        ];
        let parts: Vec<_> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, place)| format!("{} {place}", counted(*count, "byte")))
            .collect();
        (!parts.is_empty()).then(|| {
            format!("The kernel wrote outside the picture, {}: check its bounds and its pitch.", parts.join(" and "))
        })
    }

    fn unwritten(&self) -> Option<String> {
        let (width, mut count, mut low, mut high) = (self.rows.size[0], 0, [usize::MAX; 2], [0; 2]);
        for (at, _) in self.written_pixels().enumerate().filter(|(_, is_written)| !is_written) {
            let (x, y) = (at % width, at / width);
            (count, low, high) = (count + 1, [low[0].min(x), low[1].min(y)], [high[0].max(x), high[1].max(y)]);
        }
        let ([left, top], [right, bottom]) = (low, high);
        (count > 0).then(|| {
            format!(
                "The kernel left {} unwritten, wholly or in part, between {left},{top} and {right},{bottom}.",
                counted(count, "pixel")
            )
        })
    }

    fn unsteady(&self) -> Option<String> {
        if self.varying > 0 {
            return Some(format!(
                "From one run to the next {} changed: look for a missing __syncthreads(), or two threads that write one pixel.",
                counted(self.varying, "pixel")
            ));
        }
        let pairs = self.pixels(&self.results[0]).zip(self.pixels(&self.results[1])).zip(self.written_pixels());
        let swayed = pairs.filter(|((first, second), is_written)| *is_written && first != second).count();
        (swayed > 0).then(|| {
            format!(
                "What lies outside the input, or lay in the output before, decides {}: check the bounds of the kernel's reads.",
                counted(swayed, "pixel")
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of a 2×1 grey picture with a byte of padding, between guards of one byte. `None` is a byte left as it was.
    fn faults(first: [Option<u8>; 5], second: [Option<u8>; 5], repeat: [Option<u8>; 5]) -> Vec<String> {
        let over = |fill: u8, run: [Option<u8>; 5]| run.map(|byte| byte.unwrap_or(fill)).to_vec();
        let rows = Rows { size: [2, 1], channels: 1, pixel_bytes: 1, pitch: 3 };
        let mut traces = Traces::new(rows, 1, [over(FILLS[0], first), over(FILLS[1], second)]);
        traces.add_repeat(&over(FILLS[0], repeat));
        traces.faults()
    }

    fn writing(level: u8) -> [Option<u8>; 5] {
        [None, Some(9), Some(level), None, None]
    }

    #[track_caller]
    fn assert_only(faults: Vec<String>, words: &str) {
        assert!(faults.len() == 1 && faults[0].contains(words), "{faults:?}");
    }

    #[test]
    fn a_level_that_equals_a_fill_is_no_fault() {
        for run in FILLS.map(writing) {
            assert_eq!(faults(run, run, run), [""; 0]);
        }
    }

    #[test]
    fn a_race_that_hits_both_fills_is_only_a_race() {
        assert_only(faults(writing(FILLS[0]), writing(FILLS[1]), writing(7)), "to the next 1 pixel changed");
    }

    #[test]
    fn each_steady_fault_is_named_alone() {
        let (short, wide) = ([None, Some(9), None, None, None], [None, Some(9), Some(9), Some(0), Some(0)]);
        assert_only(faults(short, short, short), "left 1 pixel unwritten, wholly or in part, between 1,0 and 1,0");
        assert_only(faults(wide, wide, wide), "1 byte in the padding of its rows and 1 byte past its end");
        assert_only(faults(writing(1), writing(63), writing(1)), "decides 1 pixel");
    }
}
