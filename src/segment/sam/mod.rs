//! SAM 2.1 tiny, on the CPU.

mod boxes;
mod dabs;
mod download;
mod embedding;
mod encodings;
mod network;
mod plane;
mod store;
mod subject;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use self::download::Hub;
use self::embedding::SamEmbedding;
use self::encodings::{Encodings, Key};
use self::network::Sam;
use self::store::WEIGHTS;
use super::{Embedding, Model};
use crate::cancel::Cancel;
use crate::cpu::lock;
use crate::error::Result;
use crate::raster::{Area, Raster};

pub struct SamModel {
    file: PathBuf,
    loaded: Arc<Mutex<Option<Arc<Sam>>>>,
    encodings: Encodings,
}

impl SamModel {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { file: store::weights_file(folder.as_deref()), loaded: Arc::default(), encodings: Encodings::default() }
    }
}

impl Model for SamModel {
    fn file(&self) -> &Path {
        &self.file
    }

    fn is_downloaded(&self) -> bool {
        self.file.metadata().is_ok_and(|found| found.len() == WEIGHTS.bytes)
    }

    fn fetch(&self, cancel: &Cancel) -> Result<()> {
        Hub::from_environment()?.fetch(&self.file, WEIGHTS, cancel)
    }

    fn embed(
        &self,
        picture: &Arc<Raster>,
        checksum: u32,
        rect: Area,
        cancel: &Cancel,
        meanwhile: &mut dyn FnMut(),
    ) -> Result<Arc<dyn Embedding>> {
        let key = Key { checksum, window: embedding::window(rect, picture.shape()) };
        let file = self.file.clone();
        let loaded = self.loaded.clone();
        let picture = picture.clone();
        let encode = move |cancel: &Cancel| {
            let sam = match &mut *lock(&loaded) {
                Some(sam) => sam.clone(),
                empty => empty.insert(Arc::new(Sam::new(&store::read(&file, WEIGHTS)?)?)).clone(),
            };
            SamEmbedding::new(sam, &picture, key.window, cancel)
        };
        Ok(self.encodings.get(key, encode, cancel, meanwhile)?)
    }

    fn is_encoding(&self) -> bool {
        self.encodings.is_busy()
    }

    fn stop(&self) {
        self.encodings.stop();
    }
}
