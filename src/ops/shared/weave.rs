//! A group's rows woven together: sample `i` of row `r` is at `GROUP * i + r`. A vector then holds few pixels,
//! which suits the pass along the rows.

use super::floats::Floats;
use super::group::GROUP;

#[inline(always)]
pub fn weave<F: Floats>(floats: F, rows: [F::Vector; GROUP], output: &mut [f32]) {
    for (vector, output) in floats.woven(rows).iter().zip(output.chunks_exact_mut(F::LANES)) {
        floats.store(*vector, output);
    }
}

/// Parts woven values into a row for each output, in whole vectors: both slices have some to spare.
#[inline(always)]
pub fn unweave<F: Floats>(floats: F, woven: &[f32], count: usize, rows: &mut [f32]) {
    let (lanes, mut rows) = (F::LANES, rows.chunks_exact_mut(rows.len() / GROUP));
    let mut row = || rows.next().unwrap_or_default().chunks_exact_mut(lanes);
    let woven = woven[..GROUP * count.next_multiple_of(lanes)].chunks_exact(GROUP * lanes);
    for ((((woven, a), b), c), d) in woven.zip(row()).zip(row()).zip(row()).zip(row()) {
        for (vector, output) in floats.unwoven(floats.load_group(woven)).iter().zip([a, b, c, d]) {
            floats.store(*vector, output);
        }
    }
}
