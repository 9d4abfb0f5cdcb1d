//! Deciding which pixels' alpha is solved, and what it is where their colours cannot tell.

use rayon::prelude::*;

use super::Cpu;
use super::planes::{Grid, Pixel};
use crate::error::Result;
use crate::ops::cutout::key::{Key, Pull, between};
use crate::ops::cutout::marks::{HAIR, certainty};
use crate::ops::cutout::pipeline::{HOLD_STEPS, MIXED, Outline};
use crate::raster::{Raster, Sample};

impl Cpu {
    pub(super) fn mark_unknown(
        &self,
        labels: &mut Raster,
        nearby: &mut Raster,
        outline: &Outline<Raster>,
    ) -> Result<()> {
        let (pixels, blurred) = (Grid::<Pixel>::of(outline.pixels), Grid::<u8>::of(outline.blurred));
        let rows = labels.bytes_mut().par_chunks_mut(pixels.width).zip(nearby.bytes_mut().par_chunks_mut(pixels.width));
        rows.enumerate().try_for_each(|(y, (labels, nearby))| {
            let keys = outline.keys.map_or(Vec::new(), |keys| keys_of_row(keys, y, outline.key_scale[1]));
            let has_hair = keys.iter().any(Key::has_say);
            for (x, ((label, nearby), &pixel)) in labels.iter_mut().zip(nearby).zip(pixels.row(y)).enumerate() {
                if !(has_hair || *nearby == MIXED) || pixel[3] & HAIR != 0 || certainty(pixel[3]).is_some() {
                    continue;
                }
                let key = has_hair
                    .then(|| between(x, outline.key_scale[0], keys.len()))
                    .filter(|&(left, right, _)| keys[left].has_say() || keys[right].has_say())
                    .map(|(left, right, share)| keys[left].towards(keys[right], share));
                if let Some(key) = key.filter(|key| key.weight > 0.5) {
                    [*label, *nearby] = keyed(&key, pixel, *label != 0, *nearby == MIXED);
                } else if *nearby == MIXED {
                    *label = u8::from_f32((f32::from(blurred.row(y)[x]) - 127.5) * outline.steepness + 127.5);
                    if let Some(pulls) = &outline.pulls {
                        let hold = Pull::at(pulls.plane, x, y, pulls.scale).hold(outline.least_hold);
                        *nearby += (hold * f32::from(HOLD_STEPS)) as u8;
                    }
                } else if key.is_some_and(|key| key.busy > 0.5) {
                    *nearby = MIXED;
                }
            }
            self.cancel.check()
        })
    }
}

fn keys_of_row(keys: &Raster, y: usize, scale: f32) -> Vec<Key> {
    let (top, bottom, share) = between(y, scale, keys.height());
    let [above, below] = [top, bottom].map(|y| bytemuck::cast_slice::<f32, Key>(keys.row(y)));
    above.iter().zip(below).map(|(above, &below)| above.towards(below, share)).collect()
}

/// A pixel's label, and whether it is `MIXED`.
#[inline(always)]
fn keyed(key: &Key, pixel: Pixel, is_object: bool, is_near_edge: bool) -> [u8; 2] {
    let (share, is_like_backdrop) = key.measure(pixel);
    if share < key.clear {
        // A third colour within the object is no gap in it.
        if is_object && !is_like_backdrop { [255, MIXED] } else { [0, 0] }
    } else if is_object && !is_near_edge && share > key.opaque {
        [255, 255]
    } else {
        [u8::from_f32(255.0 * share / key.opaque), MIXED]
    }
}
