//! Addresses. Each buffer and array lies in the middle of a window of its own, so that an index that runs off it
//! lands on nothing and still tells whose it was.

use crate::ptx::types::Space;

const BUFFER_WINDOW: u32 = 40;
/// Addresses of shared memory must fit 32 bits: two for the space, ten for the array and twenty for the window.
const ARRAY_WINDOW: u32 = 20;
const MOST_ARRAYS: usize = 1 << 10;

pub fn of_buffer(index: usize) -> u64 {
    (index as u64 + 1) << BUFFER_WINDOW | 1 << (BUFFER_WINDOW - 1)
}

/// The buffer's index, and the offset from its start.
#[inline(always)]
pub fn in_buffer(address: u64) -> Option<(usize, i64)> {
    let index = (address >> BUFFER_WINDOW).checked_sub(1)? as usize;
    Some((index, (address % (1 << BUFFER_WINDOW)) as i64 - (1 << (BUFFER_WINDOW - 1))))
}

/// None if there are too many, or if the array would end too far into its space.
pub fn of_array(space: Space, index: usize, end: usize) -> Option<u64> {
    let window = (space as usize + 1) * MOST_ARRAYS + index;
    (index < MOST_ARRAYS && end <= 1 << (ARRAY_WINDOW - 1))
        .then_some((window as u64) << ARRAY_WINDOW | 1 << (ARRAY_WINDOW - 1))
}

/// The space, the array's index in it, and the offset from its start.
#[inline(always)]
pub fn in_array(address: u64) -> Option<(Space, usize, i64)> {
    let window = (address >> ARRAY_WINDOW) as usize;
    let space = match window / MOST_ARRAYS {
        1 => Space::Shared,
        2 => Space::Local,
        3 => Space::Parameter,
        _ => return None,
    };
    Some((space, window % MOST_ARRAYS, (address % (1 << ARRAY_WINDOW)) as i64 - (1 << (ARRAY_WINDOW - 1))))
}
