//! The model in a build without the `model` feature. A project that stores its map still opens.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::ops::cutout::{Area, Question};
use crate::param::Map;
use crate::raster::Raster;

pub struct Model;

pub enum Sight {}

fn absent<T>() -> Result<T> {
    Err(Error::invalid("this build cannot recognise objects, for it was made without the model feature"))
}

impl Model {
    pub fn new(_folder: Option<PathBuf>) -> Self {
        Self
    }

    pub fn file(&self) -> &Path {
        Path::new("")
    }

    /// There is nothing to download.
    pub fn is_downloaded(&self) -> bool {
        true
    }

    pub fn fetch(&self, _: &Cancel) -> Result<()> {
        absent()
    }

    pub fn look(&self, _: (&Arc<Raster>, u32), _: Area, _: &Cancel, _: impl FnOnce()) -> Result<Arc<Sight>> {
        absent()
    }

    pub fn is_encoding(&self) -> bool {
        false
    }

    pub fn stop(&self) {}
}

impl Sight {
    pub fn encoding_time(&self) -> Duration {
        match *self {}
    }

    pub fn map(&self, _: &Question, _fingerprint: u32, _: &Cancel) -> Result<Map> {
        match *self {}
    }
}
