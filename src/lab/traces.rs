//! What a kernel's runs left in its output and the guard bands around it, and the faults that this shows.

use super::finding::Finding;
use super::port::Port;
use crate::compare::counted;

/// The first is what unwritten pixels show. As floats, both are ordinary numbers.
pub const FILLS: [u8; 2] = [0x00, 0x3e];

pub struct Traces {
    port: Port,
    /// The bytes before the buffer, and after it.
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
    pub fn new(port: Port, guard: usize, results: [Vec<u8>; 2]) -> Self {
        let touched = results[0].iter().zip(&results[1]).map(|(first, second)| [*first, *second] != FILLS).collect();
        Self { port, guard, results, touched, varying: 0 }
    }

    /// The simulator needs one run, since it knows what was written.
    pub fn simulated(port: Port, result: Vec<u8>, touched: Vec<bool>) -> Self {
        Self { port, guard: 0, results: [result, Vec::new()], touched, varying: 0 }
    }

    /// Another run on the first fill.
    pub fn add_repeat(&mut self, again: &[u8]) {
        self.touched.iter_mut().zip(again).for_each(|(touched, byte)| *touched |= *byte != FILLS[0]);
        self.varying = self.varying.max(self.port.pixels().filter(|&pixel| self.differs(again, pixel)).count());
    }

    pub fn picture(&self) -> &[u8] {
        &self.results[0][self.guard..self.results[0].len() - self.guard]
    }

    fn differs(&self, other: &[u8], pixel: [usize; 2]) -> bool {
        self.port
            .pixel(pixel)
            .any(|at| other.get(self.guard + at).is_some_and(|byte| *byte != self.results[0][self.guard + at]))
    }

    fn is_written(&self, pixel: [usize; 2]) -> bool {
        self.port.pixel(pixel).all(|at| self.touched.get(self.guard + at) == Some(&true))
    }

    /// For each pixel, whether any of it was left as it was.
    pub fn unwritten(&self) -> Vec<bool> {
        self.port.pixels().map(|pixel| !self.is_written(pixel)).collect()
    }

    /// The padding counts as outside unless the host has written there too.
    pub fn faults(&self, minds_padding: bool) -> Vec<Finding> {
        [self.stray_writes(minds_padding), self.left_out(), self.unsteady()].into_iter().flatten().collect()
    }

    fn stray_writes(&self, minds_padding: bool) -> Option<Finding> {
        let Self { port, guard, .. } = *self;
        let (end, touched) = (self.touched.len() - guard, |at: &usize| self.touched[*at]);
        let rows = (guard..end.min(guard + port.bytes())).step_by(port.pitch).filter(|_| minds_padding);
        let padding = rows.flat_map(|row| row + port.row_bytes()..end.min(row + port.pitch));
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
        let text =
            format!("The kernel wrote outside the picture, {}: check its bounds and its pitch.", parts.join(" and "));
        (!parts.is_empty()).then(|| Finding::misbehaviour("out-of-bounds", text))
    }

    fn left_out(&self) -> Option<Finding> {
        let (mut count, mut low, mut high) = (0, [usize::MAX; 2], [0; 2]);
        for [x, y] in self.port.pixels().filter(|&pixel| !self.is_written(pixel)) {
            count += 1;
            low = [low[0].min(x), low[1].min(y)];
            high = [high[0].max(x), high[1].max(y)];
        }
        let ([left, top], [right, bottom]) = (low, high);
        let text = format!(
            "The kernel left {} unwritten, wholly or in part, between {left},{top} and {right},{bottom}.",
            counted(count, "pixel")
        );
        (count > 0).then(|| Finding::misbehaviour("unwritten", text))
    }

    fn unsteady(&self) -> Option<Finding> {
        if self.varying > 0 {
            let pixels = counted(self.varying, "pixel");
            let text = format!(
                "From one run to the next {pixels} changed: look for a missing __syncthreads(), or two threads that write one pixel."
            );
            return Some(Finding::misbehaviour("race", text));
        }
        let swayed = self
            .port
            .pixels()
            .filter(|&pixel| {
                !self.results[1].is_empty() && self.is_written(pixel) && self.differs(&self.results[1], pixel)
            })
            .count();
        let text = format!(
            "What lies outside the input, or lay in memory before, decides {}: check the bounds of the kernel's reads.",
            counted(swayed, "pixel")
        );
        (swayed > 0).then(|| Finding::misbehaviour("uninitialised", text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codec::Layout;

    /// Of a 2×1 grey picture with a byte of padding, between guards of one byte. `None` is a byte left as it was.
    fn faults(first: [Option<u8>; 5], second: [Option<u8>; 5], repeat: [Option<u8>; 5]) -> Vec<String> {
        let over = |fill: u8, run: [Option<u8>; 5]| run.map(|byte| byte.unwrap_or(fill)).to_vec();
        let port = Port { buffer: 0, format: "grey8".parse::<Layout>().unwrap().into(), size: [2, 1], pitch: 3 };
        let mut traces = Traces::new(port, 1, [over(FILLS[0], first), over(FILLS[1], second)]);
        traces.add_repeat(&over(FILLS[0], repeat));
        traces.faults(true).into_iter().map(|fault| fault.text).collect()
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
        let short = [None, Some(9), None, None, None];
        let wide = [None, Some(9), Some(9), Some(0), Some(0)];
        assert_only(faults(short, short, short), "left 1 pixel unwritten, wholly or in part, between 1,0 and 1,0");
        assert_only(faults(wide, wide, wide), "1 byte in the padding of its rows and 1 byte past its end");
        assert_only(faults(writing(1), writing(63), writing(1)), "decides 1 pixel");
    }
}
