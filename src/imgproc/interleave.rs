//! A group's rows interleaved together: sample `i` of row `r` is at `GROUP * i + r`. A vector then holds few pixels,
//! which suits the pass along the rows.

use super::floats::Floats;
use super::group::GROUP;

#[inline(always)]
pub fn interleave<F: Floats>(floats: F, rows: [F::Vector; GROUP], output: &mut [f32]) {
    for (vector, output) in floats.interleaved(rows).iter().zip(output.chunks_exact_mut(F::LANES)) {
        floats.store(*vector, output);
    }
}

/// Parts interleaved values into a row for each output, in whole vectors: both slices have some to spare.
#[inline(always)]
pub fn deinterleave<F: Floats>(floats: F, interleaved: &[f32], count: usize, rows: &mut [f32]) {
    let (lanes, mut rows) = (F::LANES, rows.chunks_exact_mut(rows.len() / GROUP));
    let mut row = || rows.next().unwrap_or_default().chunks_exact_mut(lanes);
    let interleaved = interleaved[..GROUP * count.next_multiple_of(lanes)].chunks_exact(GROUP * lanes);
    for ((((interleaved, a), b), c), d) in interleaved.zip(row()).zip(row()).zip(row()).zip(row()) {
        for (vector, output) in floats.deinterleaved(floats.load_group(interleaved)).iter().zip([a, b, c, d]) {
            floats.store(*vector, output);
        }
    }
}
