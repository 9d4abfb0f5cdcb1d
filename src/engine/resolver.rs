//! Gives steps what their settings only name, once for both processors: their colours in the picture's own space,
//! the pictures in their files, and the model's prior.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant, SystemTime};

use flate2::Crc;

use super::Runner;
use super::forecast::check_sizes;
use crate::cancel::Cancel;
use crate::codec::{self, Metadata, Picture};
use crate::cpu::lock;
use crate::error::{Error, Result, catch_panic};
use crate::ops::{Job, Prior, Prompt, Step};
use crate::param::Value;
use crate::raster::{Area, Depth, Raster};
use crate::segment::{self, Model};

/// So many steps back, undo needs no model.
const MOST_PRIORS: usize = 64;
/// A cutout can name five.
const MOST_FILES: usize = 8;

/// A time that came from a cache is the one that it took when it ran.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ModelTimes {
    pub encoding: Duration,
    pub prompts: Duration,
}

pub struct Resolved {
    /// Ready for a `Runner`.
    pub steps: Vec<Step>,
    /// `None` if the model was not needed.
    pub times: Option<ModelTimes>,
}

/// Clones share the model and all that has been read and worked out.
#[derive(Clone)]
pub struct Resolver(Arc<Shared>);

struct Shared {
    model: Box<dyn Model>,
    /// For the steps before one that is guided.
    earlier: Mutex<Runner>,
    last_checksum: LastChecksum,
    /// By the picture that the same steps give in integers.
    last_checksum_in_floats: LastChecksum,
    priors: Mutex<VecDeque<(Arc<Prior>, ModelTimes)>>,
    files: Mutex<VecDeque<DecodedFile>>,
}

#[derive(Default)]
struct LastChecksum(Mutex<(Weak<Raster>, u32)>);

impl LastChecksum {
    fn of(&self, picture: &Arc<Raster>, work_out: impl FnOnce() -> Result<u32>) -> Result<u32> {
        let mut last = lock(&self.0);
        if last.0.as_ptr() != Arc::as_ptr(picture) {
            *last = (Arc::downgrade(picture), work_out()?);
        }
        Ok(last.1)
    }
}

struct DecodedFile {
    path: PathBuf,
    /// Its length and when it was changed. `None` for a pipe, which can be read only once.
    stamp: Option<(u64, SystemTime)>,
    /// For a picture in colour, that of the picture whose colour space it was brought into.
    space: Option<Metadata>,
    raster: Arc<Raster>,
}

impl Resolver {
    /// With no `folder`, the model is looked for in its usual place.
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self(Arc::new(Shared {
            model: segment::model(folder),
            earlier: Mutex::new(Runner::cpu()),
            last_checksum: LastChecksum::default(),
            last_checksum_in_floats: LastChecksum::default(),
            priors: Mutex::default(),
            files: Mutex::default(),
        }))
    }

    pub fn model(&self) -> &dyn Model {
        &*self.0.model
    }

    pub fn resolve(&self, picture: &Picture, steps: &[Step], cancel: &Cancel) -> Result<Resolved> {
        self.resolve_while(picture, steps, cancel, || ())
    }

    /// A step keeps the prior that it has if that was made for the same picture and marks.
    /// `meanwhile` runs before each wait for an encoding.
    pub fn resolve_while(
        &self,
        picture: &Picture,
        steps: &[Step],
        cancel: &Cancel,
        mut meanwhile: impl FnMut(),
    ) -> Result<Resolved> {
        check_sizes(picture.raster.shape(), steps)?;
        let attached = |step: &Step| {
            let is_in_colour =
                |path: &Path| step.settings.files().any(|(param, named)| param.in_colour && named == path);
            in_colours_of(picture, step)
                .with_files(|path| self.decoded(path, is_in_colour(path).then_some(&picture.metadata)))
        };
        let mut steps = steps.iter().map(attached).collect::<Result<Vec<_>>>()?;
        let mut total: Option<ModelTimes> = None;
        for index in 0..steps.len() {
            if !steps[index].wants_prior() {
                continue;
            }
            let input = lock(&self.0.earlier).run(&picture.raster, &steps[..index], cancel)?.raster;
            let fresh = catch_panic(|| {
                let Some(prompt) = steps[index].prompt(input.shape())? else { return Ok(None) };
                if self.keeps_its_prior(&picture.raster, &steps[..=index], &input, &prompt, cancel)? {
                    return Ok(None);
                }
                self.fresh_prior(&input, &steps[index], &prompt, cancel, &mut meanwhile).map(Some)
            });
            if let Some((prior, times)) = fresh? {
                let total = total.get_or_insert_default();
                total.encoding += times.encoding;
                total.prompts += times.prompts;
                steps[index].prior = Some(prior);
            }
        }
        Ok(Resolved { steps, times: total })
    }

    /// Encodes a whole picture ahead of its first rectangle.
    pub fn prepare(&self, picture: &Arc<Raster>, cancel: &Cancel) -> Result<()> {
        self.model().embed(picture, self.checksum(picture)?, Area::whole(picture.shape()), cancel, &mut || ()).map(drop)
    }

    /// The object that a keep dab at `place` would take with `rect=auto`, or with no `place` the subject. A place
    /// is in fractions of the picture.
    pub fn object_at(&self, picture: &Arc<Raster>, place: Option<[f32; 2]>, cancel: &Cancel) -> Result<Prior> {
        let whole = Area::whole(picture.shape());
        self.model().embed(picture, self.checksum(picture)?, whole, cancel, &mut || ())?.object_at(place, cancel)
    }

    fn decoded(&self, path: &Path, space: Option<&Metadata>) -> Result<Arc<Raster>> {
        let stamp = path
            .metadata()
            .ok()
            .filter(|found| found.is_file())
            .and_then(|found| Some((found.len(), found.modified().ok()?)));
        let mut files = lock(&self.0.files);
        files.retain(|known| known.path != path || known.stamp == stamp);
        if let Some(known) = files.iter().find(|known| known.path == path && known.space.as_ref() == space) {
            return Ok(known.raster.clone());
        }
        let picture = codec::load(path)?.picture;
        let raster = space.map_or(picture.raster.clone(), |space| codec::in_space_of(&picture, space).into());
        files.push_front(DecodedFile { path: path.into(), stamp, space: space.cloned(), raster: raster.clone() });
        files.truncate(MOST_FILES);
        Ok(raster)
    }

    /// Whether the last of `steps` has a prior that was made for `input`, which the others make of `source`.
    ///
    /// Version 0.1 added every filter up in floats, which now and then gives another level. So a prior from one of its
    /// projects bears the checksum of that result.
    fn keeps_its_prior(
        &self,
        source: &Raster,
        steps: &[Step],
        input: &Arc<Raster>,
        prompt: &Prompt,
        cancel: &Cancel,
    ) -> Result<bool> {
        let [earlier @ .., Step { prior: Some(prior), .. }] = steps else { return Ok(false) };
        let in_floats = || {
            let result = earlier.iter().try_fold(Cow::Borrowed(source), |picture, step| {
                let mut job = Job { sums_in_floats: true, ..Job::new(cancel) };
                step.plan(picture.shape())?.run_cpu(&picture, &mut job).map(Cow::Owned)
            });
            result.map(|picture| checksum(&picture))
        };
        let is_for = |checksum| prior.fingerprint == prompt.fingerprint(checksum);
        Ok(is_for(self.checksum(input)?)
            || !earlier.is_empty() && is_for(self.0.last_checksum_in_floats.of(input, in_floats)?))
    }

    fn fresh_prior(
        &self,
        input: &Arc<Raster>,
        step: &Step,
        prompt: &Prompt,
        cancel: &Cancel,
        meanwhile: &mut dyn FnMut(),
    ) -> Result<(Arc<Prior>, ModelTimes)> {
        let checksum = self.checksum(input)?;
        let fingerprint = prompt.fingerprint(checksum);
        let known = |priors: &VecDeque<(Arc<Prior>, _)>| {
            priors.iter().find(|(prior, _)| prior.fingerprint == fingerprint).cloned()
        };
        if let Some(known) = known(&lock(&self.0.priors)) {
            return Ok(known);
        }
        let embedding =
            self.model().embed(input, checksum, prompt.rect, cancel, meanwhile).map_err(|error| match error {
                Error::Model(cause) if step.prior.is_some() => {
                    Error::Model(format!("the stored map is for another picture or other marks; {cause}"))
                }
                error => error,
            })?;
        // Held throughout, so that the other processor waits for this prior and does not make its own.
        let mut priors = lock(&self.0.priors);
        if let Some(known) = known(&priors) {
            return Ok(known);
        }
        let start = Instant::now();
        let prior = Arc::new(embedding.prior(prompt, fingerprint, cancel)?);
        let made = (prior, ModelTimes { encoding: embedding.encoding_time(), prompts: start.elapsed() });
        priors.push_front(made.clone());
        priors.truncate(MOST_PRIORS);
        Ok(made)
    }

    fn checksum(&self, picture: &Arc<Raster>) -> Result<u32> {
        self.0.last_checksum.of(picture, || Ok(checksum(picture)))
    }
}

/// Stored in projects as part of a fingerprint, so it can never change. Floats count by their 16-bit levels.
fn checksum(picture: &Raster) -> u32 {
    let (shape, mut crc) = (picture.shape(), Crc::new());
    crc.update(shape.size().map(|side| (side as u32).to_le_bytes()).as_flattened());
    crc.update(
        picture.converted(shape.channels, if shape.depth.is_float() { Depth::U16 } else { shape.depth }).bytes(),
    );
    crc.sum()
}

/// A typed colour is sRGB, and a step paints in the picture's own colour space.
fn in_colours_of(picture: &Picture, step: &Step) -> Step {
    let settings = step.settings.mapped(|_, value| match value {
        Value::Colour(colour) => Some(Value::Colour(codec::from_srgb(*colour, &picture.metadata))),
        other => Some(other.clone()),
    });
    Step { settings, ..step.clone() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::testing::{noise, step};
    use crate::raster::{Channels, Shape};

    #[test]
    fn a_typed_colour_is_srgb_whatever_the_pictures_profile() {
        let mut picture = Picture::from(Raster::from_samples::<u8>(1, 1, Channels::Rgb, &[0; 3]));
        picture.metadata.profile = Some(moxcms::ColorProfile::new_display_p3().encode().unwrap().into());
        let steps = [step("canvas width=3 height=1 background=#ff0000")];
        let resolved = Resolver::new(None).resolve(&picture, &steps, &Cancel::default()).unwrap();
        // sRGB's red is (0.9175, 0.2003, 0.1386) in Display P3, by CSS Color 4.
        assert_eq!(resolved.steps[0].settings.get("background"), Some(&Value::Colour([234, 51, 35])));
    }

    #[test]
    fn a_picture_behind_is_brought_into_the_photos_colours() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), "P3 1 1 255 255 0 0\n").unwrap();
        let profile = Some(moxcms::ColorProfile::new_display_p3().encode().unwrap().into());
        let (resolver, space) = (Resolver::new(None), Metadata { profile, ..Metadata::default() });
        assert_eq!(resolver.decoded(file.path(), Some(&space)).unwrap().bytes(), [234, 51, 35]);
        assert_eq!(resolver.decoded(file.path(), None).unwrap().bytes(), [255, 0, 0]);
    }

    #[test]
    fn a_prior_that_version_0_1_stored_after_other_steps_needs_no_model() {
        /// What that version gives these steps on the first picture.
        const FINGERPRINT: u32 = 0xdb75_fcb1;
        let picture = |seed| {
            Picture::from(noise(Shape { width: 64, height: 48, channels: Channels::Rgb, depth: Depth::U8 }, seed))
        };
        let mut steps = [
            "resize scale=1.5 filter=bilinear",
            "blur sigma=7",
            "resize scale=0.75",
            "dog",
            "cutout rect=8,8,40,40 guide=model",
        ]
        .map(step);
        steps[4].prior = Some(Arc::new(Prior::new(FINGERPRINT, [0.0, 0.0, 1.0, 1.0], &[1.0; 1 << 16], None)));
        let (resolver, cancel) = (Resolver::new(Some("nowhere".into())), Cancel::default());

        let in_integers = Runner::cpu().run(&picture(1).raster, &steps[..4], &cancel).unwrap().raster;
        let prompt = steps[4].prompt(in_integers.shape()).unwrap().unwrap();
        assert_ne!(prompt.fingerprint(checksum(&in_integers)), FINGERPRINT);
        assert_eq!(resolver.resolve(&picture(1), &steps, &cancel).unwrap().steps[4].prior, steps[4].prior);
        let refusal = resolver.resolve(&picture(2), &steps, &cancel).err().unwrap();
        assert!(refusal.to_string().contains("model"));
        assert_eq!(matches!(refusal, Error::Model(_)), cfg!(feature = "model"));
    }

    #[test]
    fn a_mask_is_decoded_once_and_again_when_it_changes() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut cutout = step("cutout rect=0,0,1,1");
        cutout.set("keep", Some(Value::File(file.path().into()))).unwrap();
        let resolver = Resolver::new(None);
        let picture = Picture::from(Raster::from_samples::<u8>(1, 1, Channels::Grey, &[0]));
        let mask = || {
            resolver.resolve(&picture, std::slice::from_ref(&cutout), &Cancel::default()).unwrap().steps[0].files[0]
                .1
                .clone()
        };

        std::fs::write(&file, "P2 1 1 255 7\n").unwrap();
        assert!(Arc::ptr_eq(&mask(), &mask()));
        std::fs::write(&file, "P2 1 1 255 200\n").unwrap();
        assert_eq!(mask().bytes(), [200]);
    }
}
