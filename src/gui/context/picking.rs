//! Taking objects by clicking them. A click becomes a dab of the keep brush in a cutout that finds its subject, or takes
//! dabs away. Which of the two depends on what is cut out so far, and that is worked out off the window's thread.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{DocumentId, Edit, Work};
use crate::cancel::Cancel;
use crate::codec::Picture;
use crate::document::Link;
use crate::engine::Resolver;
use crate::error::{Error, Result};
use crate::gui::messages::Outbox;
use crate::gui::toasts::Toast;
use crate::gui::tools::cutout::{self, dab, has_keep_strokes};
use crate::param::{Brush, Stroke};
use crate::preview::{DisplayImage, PixelSet, Task, Wake, drafted, in_own_pool, pixel};

/// Objects are told apart on a grid with this many cells along the picture's longer side.
const SIDE: usize = 256;
/// A piece of a subject gets a dab of its own if this many like it would make the whole.
const MOST_PIECES: usize = 10;

pub enum Pick {
    /// In fractions of the picture.
    Click([f32; 2]),
    /// The first keep stroke on a subject that was found. Alone it would choose another object.
    Keep(Stroke),
}

/// A document, and the index of a link in it.
type Target = (DocumentId, usize);

#[derive(Default)]
pub struct Picking {
    waiting: VecDeque<(Target, Pick)>,
    /// With the link that it started from.
    running: Option<(Target, Link, Task<Link>)>,
}

fn target(work: &Work) -> Option<Target> {
    Some((work.document.id, work.selected?))
}

impl Picking {
    pub fn add(&mut self, pick: Pick, work: &Work) {
        self.waiting.extend(target(work).map(|target| (target, pick)));
    }

    pub fn is_busy(&self) -> bool {
        self.running.is_some() || !self.waiting.is_empty()
    }

    pub fn receive(&mut self, work: &Work, outbox: &Outbox) {
        let Some(result) = self.running.as_ref().and_then(|(.., task)| task.finished()) else { return };
        let Some(((document, index), before, _)) = self.running.take() else { return };
        match result {
            Ok(link) if work.document.id == document && work.chain().links.get(index) == Some(&before) => {
                outbox.send(Edit::Replace(index, link));
            }
            Ok(_) | Err(Error::Cancelled) => {}
            Err(error) => outbox.send(Toast::error(error)),
        }
    }

    /// `input` is the selected step's.
    pub fn follow(&mut self, work: &Work, input: Option<Arc<DisplayImage>>, resolver: &Resolver, wake: &Wake) {
        let link = work.tuned_link().filter(|link| link.step.operation == cutout::OPERATION);
        self.waiting.retain(|(own, _)| link.is_some() && input.is_some() && Some(*own) == target(work));
        if self.running.is_none()
            && let Some((link, input)) = link.cloned().zip(input)
            && let Some((target, pick)) = self.waiting.pop_front()
        {
            let (before, resolver) = (link.clone(), resolver.clone());
            let task =
                Task::spawn(wake, move |cancel| in_own_pool(|| picked(link, pick, &input.picture, &resolver, cancel)));
            self.running = Some((target, before, task));
        }
    }
}

/// What the cutout takes as it stands.
fn taken(link: &Link, input: &Picture, resolver: &Resolver, cancel: &Cancel) -> Result<PixelSet> {
    let size = input.raster.shape().size();
    let steps = resolver.resolve(input, &[cutout::as_hard_mask(&link.step)?], cancel)?.steps;
    if let Some(prior) = steps[0].prior.as_ref().filter(|_| link.step.wants_prior()) {
        return Ok(PixelSet::sampled(size, SIDE, |place| prior.logit(place, true) > 0.0));
    }
    let mask = match drafted(&input.raster, &steps, cancel) {
        Err(Error::NothingToCut) => return Ok(PixelSet::sampled(size, SIDE, |_| false)),
        mask => mask?,
    };
    let is_object = |[x, y]: [usize; 2]| mask.value(x, y, 0) > mask.shape().depth.mid_grey();
    Ok(PixelSet::sampled(size, SIDE, |place| pixel(&mask, place.map(f64::from)).is_some_and(is_object)))
}

fn picked(mut link: Link, pick: Pick, input: &Picture, resolver: &Resolver, cancel: &Cancel) -> Result<Link> {
    let size = input.raster.shape().size();
    let place = match pick {
        Pick::Click(place) => place,
        Pick::Keep(stroke) => {
            let subject = taken(&link, input, resolver, cancel)?;
            let pins = subject.pieces(subject.count / MOST_PIECES).filter_map(|piece| piece.innermost());
            pins.map(|place| dab(Brush::Keep, place)).chain([stroke]).try_for_each(|stroke| link.add_stroke(stroke))?;
            return Ok(link);
        }
    };
    let is_first = !link.finds_subject() || !has_keep_strokes(&link);
    let chosen = if is_first { None } else { Some(taken(&link, input, resolver, cancel)?) };
    let Some(chosen) = chosen.filter(|chosen| chosen.holds(place)) else {
        link.find_subject()?;
        link.add_stroke(dab(Brush::Keep, place))?;
        return Ok(link);
    };
    // The model tells apart objects that touch.
    let object = match link.step.wants_prior() {
        true => {
            let prior = resolver.object_at(&input.raster, Some(place), cancel)?;
            PixelSet::sampled(size, SIDE, |place| prior.logit(place, false) > 0.0)
        }
        false => chosen.piece_at(place),
    };
    let lies_on_it = |stroke: &Stroke| {
        stroke.brush == Brush::Keep && stroke.in_fractions(size).points.iter().any(|point| object.holds(*point))
    };
    match link.strokes().iter().any(lies_on_it) {
        true => link.retain_strokes(|stroke| !lies_on_it(stroke))?,
        // It is only a part of what some dab took.
        false => link.add_stroke(dab(Brush::Remove, place))?,
    }
    if !has_keep_strokes(&link) {
        link.clear_rectangle()?;
    }
    Ok(link)
}
