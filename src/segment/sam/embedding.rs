//! One encoded part of a picture, and the priors that come of it.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::boxes;
use super::dabs::{Object, stroke_points};
use super::network::{DecoderPrompt, Encoding, MASK_SIDE, Mask, PICTURE_SIDE, Sam};
use super::subject::{Expectation, Found};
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
/// Each takes a quarter of a megabyte.
const MOST_FOUND: usize = 64;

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
    expectation: Expectation,
    /// With no rectangle: what each of the last keep strokes lay on, by its cells. With no cells, the subject.
    found: Mutex<Vec<(Vec<usize>, Found)>>,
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
        let expectation = Expectation::new(&thumbnail)?;
        Ok(Self {
            sam,
            encoding,
            encoding_time,
            picture,
            window,
            thumbnail,
            last_object: Mutex::default(),
            expectation,
            found: Mutex::default(),
        })
    }

    fn ask(&self, prompt: &DecoderPrompt, cancel: &Cancel) -> Result<[Mask; 4]> {
        cancel.check().map(|()| self.sam.masks(&self.encoding, prompt))
    }

    /// The object under the `cells` of one stroke, or with no cells the subject.
    fn find(&self, cells: &[usize], cancel: &Cancel) -> Result<Found> {
        if let Some((_, found)) = lock(&self.found).iter().find(|(known, _)| known == cells) {
            return Ok(found.clone());
        }
        let ask = |prompt: &DecoderPrompt| self.ask(prompt, cancel);
        let found = match cells {
            [] => self.expectation.subject(ask)?,
            _ => Found { logits: self.expectation.object_under(ask, cells)?, is_doubtful: false },
        };
        let mut known = lock(&self.found);
        // The subject sorts first, and so is never the one to go.
        known.insert(0, (cells.to_vec(), found.clone()));
        known.sort_by_key(|(cells, _)| !cells.is_empty());
        known.truncate(MOST_FOUND);
        Ok(found)
    }

    /// The objects under the keep strokes, or with none the subject.
    fn find_all(&self, strokes: &[Option<bool>], cancel: &Cancel) -> Result<Found> {
        let dabs = stroke_points(|cell| strokes.get(cell) == Some(&Some(true)));
        let objects: Vec<_> = dabs.par_iter().map(|cells| self.find(cells, cancel)).collect::<Result<_>>()?;
        let joined = objects.into_iter().reduce(|mut all, object| {
            all.logits.iter_mut().zip(object.logits).for_each(|(all, own)| *all = all.max(own));
            all
        });
        joined.map_or_else(|| self.find(&[], cancel), Ok)
    }

    fn prior_of(&self, fingerprint: u32, unstroked: &[f32], stroked: Option<&[f32]>, is_doubtful: bool) -> Prior {
        let mut prior = Prior::new(fingerprint, fractions(self.window, Area::whole(self.picture)), unstroked, stroked);
        prior.is_doubtful = is_doubtful;
        prior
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
        let ask = |prompt: &DecoderPrompt| self.ask(prompt, cancel);
        let strokes = prompt.strokes(self.window, MASK_SIDE);
        if prompt.finds_subject {
            let Found { logits, is_doubtful } = self.find_all(&strokes, cancel)?;
            let mut object = Object::new(fractions(prompt.rect, self.window), logits);
            let stroked = object.corrected(ask, &strokes)?;
            return Ok(self.prior_of(fingerprint, &object.logits, stroked.as_deref(), is_doubtful));
        }
        let mut last_object = lock(&self.last_object);
        let (_, object) = match &mut *last_object {
            Some(last) if last.0 == prompt.rect => last,
            other => {
                let rect = fractions(prompt.rect, self.window);
                let logits = boxes::search(ask, rect, &self.by_colour(rect, cancel)?)?;
                other.insert((prompt.rect, Object::new(rect, logits)))
            }
        };
        let stroked = object.corrected(ask, &strokes)?;
        Ok(self.prior_of(fingerprint, &object.logits, stroked.as_deref(), false))
    }

    fn object_at(&self, place: Option<[f32; 2]>, cancel: &Cancel) -> Result<Prior> {
        let cell = place.map(|place| {
            let [x, y] = place.map(|at| ((at * MASK_SIDE as f32) as usize).min(MASK_SIDE - 1));
            y * MASK_SIDE + x
        });
        let Found { logits, is_doubtful } = self.find(cell.as_slice(), cancel)?;
        Ok(self.prior_of(0, &logits, None, is_doubtful))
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
