//! One encoded part of a picture, and the priors that come of it.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::boxes;
use super::dabs::Object;
use super::network::{DecoderPrompt, Encoding, MASK_SIDE, Mask, PICTURE_SIDE, Sam};
use crate::cancel::Cancel;
use crate::cpu::lock;
use crate::error::{Error, Result};
use crate::ops::cutout::mask_by_colour;
use crate::ops::resize::rescaled;
use crate::ops::{PRIOR_SIDE, Prior, Prompt};
use crate::raster::{Area, Channels, Depth, Raster, Shape};
use crate::segment::Embedding;

/// In pixels. A smaller crop would only be enlarged into a blur.
const SMALLEST_CROP: usize = 320;

const _: () = assert!(PRIOR_SIDE == MASK_SIDE);

/// The part of a picture to encode for an object in `rect`: all of it, or a square at least twice
/// the object's size. The squares lie on a grid, so that most changes to a rectangle keep theirs.
pub fn window(rect: Area, picture: Shape) -> Area {
    let (longest, least) = (picture.width.max(picture.height), 2 * rect.width().max(rect.height()));
    let Some(side) =
        (1..).map(|halvings| longest >> halvings).take_while(|&side| side >= least.max(SMALLEST_CROP)).last()
    else {
        return Area::whole(picture);
    };
    let span = |low: i32, high: i32, length: usize| {
        let (side, step, length) = (side as i32, side as i32 / 4, length as i32);
        let start = ((low.midpoint(high) - side / 2 + step / 2) / step * step).min(length - side).max(0);
        (start, length.min(start + side))
    };
    let ((left, right), (top, bottom)) =
        (span(rect.left, rect.right, picture.width), span(rect.top, rect.bottom, picture.height));
    Area { left, top, right, bottom }
}

pub struct SamEmbedding {
    sam: Arc<Sam>,
    encoding: Encoding,
    encoding_time: Duration,
    picture: Shape,
    window: Area,
    /// The window at the masks' size.
    thumbnail: Raster,
    /// The last rectangle's object, from which every stroke starts.
    last_object: Mutex<Option<(Area, Object)>>,
}

impl SamEmbedding {
    pub(super) fn new(sam: Arc<Sam>, picture: &Raster, window: Area, cancel: &Cancel) -> Result<Self> {
        let start = Instant::now();
        let square = |raster: &Raster, side: usize| {
            let square = rescaled(raster, [side; 2], &Cancel::default())?;
            Ok::<_, Error>(square.converted(Channels::Rgb, Depth::U8).into_owned())
        };
        let crop = (window != Area::whole(picture.shape())).then(|| picture.cropped(window));
        let seen = square(crop.as_ref().unwrap_or(picture), PICTURE_SIDE)?;
        let (thumbnail, encoding) = (square(&seen, MASK_SIDE)?, sam.encode(seen.bytes(), cancel)?);
        let (encoding_time, picture) = (start.elapsed(), picture.shape());
        Ok(Self { sam, encoding, encoding_time, picture, window, thumbnail, last_object: Mutex::default() })
    }

    /// The thumbnail's pixels that the plain cutout takes.
    fn by_colour(&self, rect: [f32; 4], cancel: &Cancel) -> Result<Vec<bool>> {
        let [left, top] = [rect[0], rect[1]].map(|edge| (edge * MASK_SIDE as f32).floor() as i32);
        let [right, bottom] = [rect[2], rect[3]].map(|edge| (edge * MASK_SIDE as f32).ceil() as i32);
        let rect = Area { left, top, right, bottom }
            .intersection(Area::whole(self.thumbnail.shape()))
            .ok_or(Error::NothingToCut)?;
        match mask_by_colour(&self.thumbnail, rect, cancel) {
            Err(Error::NothingToCut) => Ok(vec![false; MASK_SIDE * MASK_SIDE]),
            mask => Ok(mask?.bytes().iter().map(|&level| level != 0).collect()),
        }
    }
}

impl Embedding for SamEmbedding {
    fn encoding_time(&self) -> Duration {
        self.encoding_time
    }

    fn prior(&self, prompt: &Prompt, fingerprint: u32, cancel: &Cancel) -> Result<Prior> {
        let ask = |prompt: &DecoderPrompt| -> Result<[Mask; 4]> {
            cancel.check().map(|()| self.sam.masks(&self.encoding, prompt))
        };
        let mut last_object = lock(&self.last_object);
        let (_, object) = match &mut *last_object {
            Some(last) if last.0 == prompt.rect => last,
            other => {
                let rect = fractions(prompt.rect, self.window);
                let logits = boxes::search(ask, rect, &self.by_colour(rect, cancel)?)?;
                other.insert((prompt.rect, Object::new(rect, logits)))
            }
        };
        let stroked = object.corrected(ask, &prompt.strokes(self.window, MASK_SIDE))?;
        Ok(Prior::new(
            fingerprint,
            fractions(self.window, Area::whole(self.picture)),
            &object.logits,
            stroked.as_deref(),
        ))
    }
}

/// The left, top, right and bottom of `part`, as fractions of `whole`.
fn fractions(part: Area, whole: Area) -> [f32; 4] {
    let across = |x: i32| (x - whole.left) as f32 / whole.width() as f32;
    let down = |y: i32| (y - whole.top) as f32 / whole.height() as f32;
    [across(part.left), down(part.top), across(part.right), down(part.bottom)]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::ops::testing::seeded;

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn a_window_holds_its_object_and_is_not_far_larger(
            [width, height] in [1..9000, 1..9000],
            [x, y, wide, tall] in [0.0..1.0, 0.0..1.0, 0.0..1.0f64, 0.0..1.0],
        ) {
            let span = |start: f64, share: f64, side: i32| {
                let low = (start * f64::from(side)) as i32;
                (low, low + 1 + (share.powi(3) * f64::from(side - low)) as i32)
            };
            let ((left, right), (top, bottom)) = (span(x, wide, width), span(y, tall, height));
            let picture = Shape { width: width as usize, height: height as usize, channels: Channels::Rgb, depth: Depth::U8 };
            let (rect, whole) = (Area { left, top, right, bottom }, Area::whole(picture));
            let window = window(rect, picture);
            prop_assert_eq!((window.intersection(rect), window.intersection(whole)), (Some(rect), Some(window)));
            let longest = |area: Area| area.width().max(area.height());
            prop_assert!(longest(window) < (4 * longest(rect)).max(2 * SMALLEST_CROP));
        }
    }
}
