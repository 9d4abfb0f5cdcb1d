//! How two pictures differ, and why.

mod diagnosis;
mod difference;
mod ssim;

use std::borrow::Cow;

pub use diagnosis::{Finding, counted, diagnose};
pub use difference::{Difference, difference, difference_map, heat, verdict};
pub use ssim::ssim;

use crate::raster::{Channels, Depth, Raster};

/// Both pictures in the least kind that holds either, or `None` if their sizes differ.
fn alike<'a>(first: &'a Raster, second: &'a Raster) -> Option<[Cow<'a, Raster>; 2]> {
    let (a, b) = (first.shape(), second.shape());
    let either = |has: fn(Channels) -> bool| has(a.channels) || has(b.channels);
    let channels = Channels::new(either(Channels::has_colour), either(Channels::has_alpha));
    let depth = if a.depth == b.depth { a.depth } else { Depth::U16 };
    ((a.width, a.height) == (b.width, b.height))
        .then(|| [first, second].map(|raster| raster.converted(channels, depth)))
}
