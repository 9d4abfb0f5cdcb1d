//! A picture made ready to be looked at, at any zoom.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::pyramid::Pyramid;
use super::viewport::{self, Viewport};
use crate::cancel::Cancel;
use crate::codec::{self, Picture};
use crate::error::Result;
use crate::raster::Raster;

pub struct Exhibit {
    /// No two exhibits have the same.
    pub id: u64,
    pub picture: Picture,
    /// For a draft, the full-size result's sides over its own.
    reduction: Option<f64>,
    pyramid: Pyramid,
}

impl Exhibit {
    pub fn new(picture: Picture, cancel: &Cancel) -> Result<Arc<Self>> {
        Self::reduced(picture, None, cancel)
    }

    pub(super) fn reduced(picture: Picture, reduction: Option<f64>, cancel: &Cancel) -> Result<Arc<Self>> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let for_screen = match codec::to_srgb_unless_cancelled(&picture, cancel) {
            Cow::Borrowed(_) => picture.raster.clone(),
            Cow::Owned(converted) => Arc::new(converted),
        };
        cancel.check()?;
        let pyramid = Pyramid::new(for_screen, cancel)?;
        Ok(Arc::new(Self { id: COUNT.fetch_add(1, Relaxed), picture, reduction, pyramid }))
    }

    pub fn raster(&self) -> &Arc<Raster> {
        &self.picture.raster
    }

    pub fn is_draft(&self) -> bool {
        self.reduction.is_some()
    }

    /// The size of the picture that this is, or that it is a draft of.
    pub fn full_size(&self) -> [f64; 2] {
        [self.raster().width(), self.raster().height()].map(|side| side as f64 * self.reduction.unwrap_or(1.0))
    }

    /// Premultiplied sRGB with alpha, one for each of the viewport's pixels.
    pub fn render(&self, viewport: Viewport) -> Vec<[u8; 4]> {
        viewport::render(&self.pyramid, viewport)
    }
}
