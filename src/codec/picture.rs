//! Pixels together with what their file said about them.

use std::sync::Arc;

use super::metadata::Metadata;
use crate::raster::Raster;

#[derive(Clone, Debug)]
pub struct Picture {
    pub raster: Arc<Raster>,
    pub metadata: Metadata,
}

impl From<Raster> for Picture {
    fn from(raster: Raster) -> Self {
        Self { raster: Arc::new(raster), metadata: Metadata::default() }
    }
}
