//! Following edges from their strong pixels through the weak ones that touch them.

use crate::cancel::Cancel;
use crate::cpu::fill_bands;
use crate::error::Result;
use crate::raster::Raster;

pub const WEAK: u8 = 1;
pub const STRONG: u8 = 2;
/// Strong, or joined to a pixel that is.
pub const EDGE: u8 = 4;

const BAND: usize = 128;
/// So many states are looked at together, since most are 0.
const RUN: usize = 32;

/// Each band is followed on its own, and then what crosses from one to the next.
pub fn follow(states: &mut Raster, cancel: &Cancel) -> Result<()> {
    let width = states.width();
    fill_bands(states, BAND, cancel, Vec::new, |pending, _, band: &mut [u8]| {
        for start in (0..band.len()).step_by(RUN) {
            let run = start..band.len().min(start + RUN);
            if band[run.clone()].iter().fold(0, |any, state| any | state) & STRONG != 0 {
                for index in run {
                    if band[index] == STRONG {
                        flood(band, width, index, pending);
                    }
                }
            }
        }
    })?;
    let states = states.bytes_mut();
    let mut pending = Vec::new();
    for seam in (BAND * width..states.len()).step_by(BAND * width) {
        for index in seam - width..seam + width {
            if states[index] == EDGE {
                flood(states, width, index, &mut pending);
            }
        }
        cancel.check()?;
    }
    Ok(())
}

fn flood(states: &mut [u8], width: usize, seed: usize, pending: &mut Vec<[usize; 2]>) {
    let height = states.len() / width;
    states[seed] = EDGE;
    pending.push([seed % width, seed / width]);
    while let Some([x, y]) = pending.pop() {
        for y in y.saturating_sub(1)..height.min(y + 2) {
            for x in x.saturating_sub(1)..width.min(x + 2) {
                if states[y * width + x] & (WEAK | STRONG) != 0 {
                    states[y * width + x] = EDGE;
                    pending.push([x, y]);
                }
            }
        }
    }
}
