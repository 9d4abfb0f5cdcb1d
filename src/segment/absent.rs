//! The model in a build without the `model` feature. A project that stores its prior still opens.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Embedding, Model};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::raster::{Area, Raster};

pub struct Absent(pub PathBuf);

fn refusal<T>() -> Result<T> {
    Err(Error::invalid("this build cannot recognise objects, for it was made without the model feature"))
}

impl Model for Absent {
    fn file(&self) -> &Path {
        &self.0
    }

    /// There is nothing to download.
    fn is_downloaded(&self) -> bool {
        true
    }

    fn fetch(&self, _: &Cancel) -> Result<()> {
        refusal()
    }

    fn embed(&self, _: &Arc<Raster>, _: u32, _: Area, _: &Cancel, _: &mut dyn FnMut()) -> Result<Arc<dyn Embedding>> {
        refusal()
    }

    fn is_encoding(&self) -> bool {
        false
    }

    fn stop(&self) {}
}
