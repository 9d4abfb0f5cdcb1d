//! Finding objects: a model turns a prompt, which is a rectangle and strokes, into the prior that guides a cutout.

#[cfg(not(feature = "model"))]
mod absent;
#[cfg(feature = "model")]
mod sam;
#[cfg(feature = "model")]
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::cancel::Cancel;
use crate::error::Result;
use crate::ops::{Prior, Prompt};
use crate::raster::{Area, Raster};

/// The size of the model's download.
pub const MODEL_MEGABYTES: u64 = 156;

pub trait Model: Send + Sync {
    /// Where its weights are, or would be.
    fn file(&self) -> &Path;

    /// A quick look. The checksum is verified when the weights are read.
    fn is_downloaded(&self) -> bool;

    fn fetch(&self, cancel: &Cancel) -> Result<()>;

    /// Encodes the part of `picture` that suits an object in `rect`, unless that is done already for this
    /// `checksum`. `meanwhile` runs if there is anything to wait for. Cancelling ends the wait, not the encoding.
    fn embed(
        &self,
        picture: &Arc<Raster>,
        checksum: u32,
        rect: Area,
        cancel: &Cancel,
        meanwhile: &mut dyn FnMut(),
    ) -> Result<Arc<dyn Embedding>>;

    fn is_encoding(&self) -> bool;

    /// Gives up every encoding that is under way.
    fn stop(&self);
}

/// An encoded picture, which answers prompts quickly.
pub trait Embedding {
    fn encoding_time(&self) -> Duration;

    fn prior(&self, prompt: &Prompt, fingerprint: u32, cancel: &Cancel) -> Result<Prior>;

    /// The whole object under `place`, in fractions of what was encoded, or with none the subject.
    fn object_at(&self, place: Option<[f32; 2]>, cancel: &Cancel) -> Result<Prior>;
}

/// This build's model, which reads nothing until it is first asked. With no `folder`, its weights are in Hugging
/// Face's cache.
pub fn model(folder: Option<PathBuf>) -> Box<dyn Model> {
    #[cfg(feature = "model")]
    return Box::new(sam::SamModel::new(folder));
    #[cfg(not(feature = "model"))]
    return Box::new(absent::Absent(folder.unwrap_or_default()));
}
