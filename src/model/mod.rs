//! Recognising objects: SAM 2.1 turns a rectangle and strokes into the map that guides a cutout.
//!
//! `absent.rs` takes this module's place in a build without the `model` feature.

mod boxes;
mod dabs;
mod download;
mod encodings;
mod plane;
mod sam;
mod sight;
mod store;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use self::download::Hub;
use self::encodings::{Encodings, Key};
use self::sam::Sam;
pub use self::sight::Sight;
use self::store::WEIGHTS;
use crate::cancel::Cancel;
use crate::cpu::lock;
use crate::error::Result;
use crate::ops::cutout::Area;
use crate::raster::Raster;

/// Reads nothing until it is first asked to look.
pub struct Model {
    file: PathBuf,
    loaded: Arc<Mutex<Option<Arc<Sam>>>>,
    encodings: Encodings,
}

impl Model {
    /// With no `folder`, the weights are in Hugging Face's cache.
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { file: store::weights_file(folder.as_deref()), loaded: Arc::default(), encodings: Encodings::default() }
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    /// A quick look. The checksum is verified when the weights are read.
    pub fn is_downloaded(&self) -> bool {
        self.file.metadata().is_ok_and(|found| found.len() == WEIGHTS.bytes)
    }

    pub fn fetch(&self, cancel: &Cancel) -> Result<()> {
        Hub::from_environment().fetch(&self.file, WEIGHTS, cancel)
    }

    /// Encodes the part of `picture` that suits an object in `rect`, unless that is done already.
    /// `meanwhile` runs if there is anything to wait for. Cancelling ends the wait, not the encoding.
    pub fn look(
        &self,
        (picture, checksum): (&Arc<Raster>, u32),
        rect: Area,
        cancel: &Cancel,
        meanwhile: impl FnOnce(),
    ) -> Result<Arc<Sight>> {
        let key = Key { checksum, window: sight::window(rect, picture.shape()) };
        let (file, loaded, picture) = (self.file.clone(), self.loaded.clone(), picture.clone());
        let encode = move |cancel: &Cancel| {
            let sam = match &mut *lock(&loaded) {
                Some(sam) => sam.clone(),
                empty => empty.insert(Arc::new(Sam::new(&store::read(&file, WEIGHTS)?)?)).clone(),
            };
            Sight::new(sam, &picture, key.window, cancel)
        };
        self.encodings.get(key, encode, cancel, meanwhile)
    }

    pub fn is_encoding(&self) -> bool {
        self.encodings.is_busy()
    }

    pub fn stop(&self) {
        self.encodings.stop();
    }
}
