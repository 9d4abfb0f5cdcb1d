//! Gives each cutout that recognises objects its map, once for both processors.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use flate2::Crc;

use super::Runner;
use crate::cancel::Cancel;
use crate::cpu::lock;
use crate::error::{Error, Result, catch_panic};
use crate::model::Model;
use crate::ops::Step;
use crate::ops::cutout::{Area, Question};
use crate::param::Map;
use crate::raster::Raster;

/// The size of the model's download.
pub const MODEL_MEGABYTES: u64 = 156;
/// So many steps back, undo needs no model.
const MOST_MAPS: usize = 64;

/// A time that came from a cache is the one that it took when it ran.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ModelTimes {
    pub encoding: Duration,
    pub prompts: Duration,
}

pub struct Guided {
    /// Ready for a `Runner`, on this picture at any size.
    pub steps: Vec<Step>,
    /// `None` if the model was not needed.
    pub times: Option<ModelTimes>,
}

/// Clones share the model and all that it has worked out.
#[derive(Clone)]
pub struct Recogniser(Arc<Shared>);

struct Shared {
    model: Model,
    /// For the steps before a cutout.
    earlier: Mutex<Runner>,
    last_checksum: Mutex<(Weak<Raster>, u32)>,
    maps: Mutex<VecDeque<(Arc<Map>, ModelTimes)>>,
}

impl Recogniser {
    /// With no `folder`, the model is looked for in its usual place.
    pub fn new(folder: Option<PathBuf>) -> Self {
        let (model, earlier) = (Model::new(folder), Mutex::new(Runner::cpu()));
        Self(Arc::new(Shared { model, earlier, last_checksum: Mutex::default(), maps: Mutex::default() }))
    }

    pub fn model(&self) -> &Model {
        &self.0.model
    }

    pub fn guided(&self, source: &Arc<Raster>, steps: &[Step], cancel: &Cancel) -> Result<Guided> {
        self.guided_while(source, steps, cancel, || ())
    }

    /// A step keeps the map that it has if that was made for the same picture and marks.
    /// `meanwhile` runs before each wait for an encoding.
    pub fn guided_while(
        &self,
        source: &Arc<Raster>,
        steps: &[Step],
        cancel: &Cancel,
        mut meanwhile: impl FnMut(),
    ) -> Result<Guided> {
        let mut guided = Guided { steps: steps.to_vec(), times: None };
        for index in (0..steps.len()).filter(|&index| steps[index].is_guided()) {
            let input = match &guided.steps[..index] {
                [] => source.clone(),
                earlier => lock(&self.0.earlier).run(source, earlier, cancel)?.raster,
            };
            if let Some((map, times)) = catch_panic(|| self.fresh_map(&input, &steps[index], cancel, &mut meanwhile))? {
                let sum = guided.times.get_or_insert_default();
                (sum.encoding, sum.prompts) = (sum.encoding + times.encoding, sum.prompts + times.prompts);
                guided.steps[index].set_map(Some(map))?;
            }
        }
        Ok(guided)
    }

    /// Encodes a whole picture ahead of its first rectangle.
    pub fn prepare(&self, picture: &Arc<Raster>, cancel: &Cancel) -> Result<()> {
        self.model().look((picture, self.checksum(picture)), Area::whole(picture.shape()), cancel, || ()).map(drop)
    }

    fn fresh_map(
        &self,
        input: &Arc<Raster>,
        step: &Step,
        cancel: &Cancel,
        meanwhile: impl FnOnce(),
    ) -> Result<Option<(Arc<Map>, ModelTimes)>> {
        let (question, checksum) = (Question::new(step, input.shape())?, self.checksum(input));
        let fingerprint = question.fingerprint(checksum);
        if step.map().is_some_and(|map| map.fingerprint == fingerprint) {
            return Ok(None);
        }
        let known =
            |maps: &VecDeque<(Arc<Map>, _)>| maps.iter().find(|(map, _)| map.fingerprint == fingerprint).cloned();
        if let Some(known) = known(&lock(&self.0.maps)) {
            return Ok(Some(known));
        }
        let sight =
            self.model().look((input, checksum), question.rect, cancel, meanwhile).map_err(|error| match error {
                Error::Model(cause) if step.map().is_some() => {
                    Error::Model(format!("the stored map is for another picture or other marks; {cause}"))
                }
                error => error,
            })?;
        // Held throughout, so that the other processor waits for this map and does not make its own.
        let (mut maps, start) = (lock(&self.0.maps), Instant::now());
        if known(&maps).is_none() {
            let map = Arc::new(sight.map(&question, fingerprint, cancel)?);
            maps.push_front((map, ModelTimes { encoding: sight.encoding_time(), prompts: start.elapsed() }));
            maps.truncate(MOST_MAPS);
        }
        Ok(known(&maps))
    }

    /// Stored in projects as part of a fingerprint, so it can never change.
    fn checksum(&self, picture: &Arc<Raster>) -> u32 {
        let mut last = lock(&self.0.last_checksum);
        if last.0.as_ptr() != Arc::as_ptr(picture) {
            let mut crc = Crc::new();
            crc.update([picture.width(), picture.height()].map(|side| (side as u32).to_le_bytes()).as_flattened());
            crc.update(picture.bytes());
            *last = (Arc::downgrade(picture), crc.sum());
        }
        last.1
    }
}
