//! A picture made ready to be looked at, at any zoom.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::Mapping;
use super::histogram::Extremes;
use super::measure::pixel;
use super::pyramid::Pyramid;
use super::viewport::{self, Viewport};
use crate::cancel::Cancel;
use crate::codec::Picture;
use crate::cpu::lock;
use crate::error::Result;
use crate::raster::Raster;

pub struct DisplayImage {
    /// No two images have the same.
    pub id: u64,
    pub picture: Picture,
    /// For a draft, the full-size result's sides over its own.
    reduction: Option<f64>,
    /// Only floats have any worth knowing.
    pub extremes: Option<Extremes>,
    /// With the default mapping.
    pyramid: Arc<Pyramid>,
    /// With the last other mapping that was asked for.
    mapped: Mutex<Option<(Mapping, Arc<Pyramid>)>>,
}

impl DisplayImage {
    pub fn new(picture: Picture, cancel: &Cancel) -> Result<Arc<Self>> {
        Self::reduced(picture, None, cancel)
    }

    pub(super) fn reduced(picture: Picture, reduction: Option<f64>, cancel: &Cancel) -> Result<Arc<Self>> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let pyramid = Arc::new(Pyramid::new(Mapping::default().apply(&picture, cancel)?, cancel)?);
        let extremes = picture.raster.shape().depth.is_float().then(|| Extremes::of(&picture.raster));
        let id = COUNT.fetch_add(1, Relaxed);
        Ok(Arc::new(Self { id, picture, reduction, extremes, pyramid, mapped: Mutex::default() }))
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

    /// Whether it is a single channel that goes well below zero, as a gradient does and a filter's ringing does not.
    pub fn is_signed(&self) -> bool {
        let is_grey = !self.raster().shape().channels.has_colour();
        is_grey && self.extremes.is_some_and(|Extremes { range: [low, high], .. }| low < 0.0 && -low >= high / 4.0)
    }

    /// Premultiplied sRGB with alpha, one for each of the viewport's pixels.
    pub fn render(&self, viewport: Viewport, mapping: Mapping) -> Result<Vec<[u8; 4]>> {
        if mapping == Mapping::default() {
            return Ok(viewport::render(&self.pyramid, viewport));
        }
        let known = lock(&self.mapped).clone().filter(|(known, _)| *known == mapping);
        // It is not cancelled, or nothing would show for as long as the exposure is being dragged.
        let never = Cancel::default();
        let pyramid = match known {
            Some((_, pyramid)) => pyramid,
            None => Arc::new(Pyramid::new(mapping.apply(&self.picture, &never)?, &never)?),
        };
        *lock(&self.mapped) = Some((mapping, pyramid.clone()));
        Ok(viewport::render(&pyramid, viewport))
    }

    /// The sRGB colour at a position given in fractions of the picture, if that lies on it.
    pub fn colour_at(&self, position: [f64; 2]) -> Option<[u8; 3]> {
        let [x, y] = pixel(self.raster(), position)?;
        let srgb = self.pyramid.base();
        let shape = srgb.shape();
        let level =
            |channel: usize| srgb.value(x, y, channel % shape.channels.colours()) / shape.depth.per_8_bit_level();
        Some([0, 1, 2].map(|channel| level(channel).round() as u8))
    }
}
