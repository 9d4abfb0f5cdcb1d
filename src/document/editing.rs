//! The changes that the window makes to a chain.

use super::{Chain, Link};
use crate::error::Result;
use crate::ops::{Operation, Step, cutout, resize};
use crate::param::{Region, Stroke, Value};

impl Value {
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Real(number) => Some(number),
            Self::Whole(number) => Some(number as f64),
            _ => None,
        }
    }
}

impl Link {
    /// A step as it is first added, with settings that show what it does.
    pub fn new(operation: &'static Operation) -> Self {
        Self { step: Step::introduced(operation), enabled: true }
    }

    pub fn is_cutout(&self) -> bool {
        *self.step.operation == cutout::OPERATION
    }

    pub fn is_resize(&self) -> bool {
        *self.step.operation == resize::OPERATION
    }

    /// Whether this is a cutout that has not yet been told where its object is.
    pub fn is_waiting(&self) -> bool {
        !self.step.is_ready()
    }

    /// Left, top, right and bottom in pixels of an input of this size, clipped to it.
    pub fn rectangle(&self, [width, height]: [f64; 2]) -> Option<[f64; 4]> {
        let Value::Region(region) = self.step.settings.get("rect")? else { return None };
        let rect = region.in_pixels(width as usize, height as usize);
        let edges = [(rect.x, width), (rect.y, height), (rect.x + rect.width, width), (rect.y + rect.height, height)];
        Some(edges.map(|(edge, side)| (edge as f64).clamp(0.0, side)))
    }

    /// From left, top, right and bottom in pixels of an input of this size. It is kept in
    /// fractions, so that it stays on its object when an earlier resize changes.
    pub fn set_rectangle(&mut self, [left, top, right, bottom]: [f64; 4], [width, height]: [f64; 2]) -> Result<()> {
        let fractions = [left / width, top / height, (right - left) / width, (bottom - top) / height];
        // Enough digits to name a pixel, and few enough to read.
        let scale = 10f64.powf(width.max(height).log10().ceil() + 2.0);
        self.set("rect", Some(Value::Region(Region::Fractions(fractions.map(|part| (part * scale).round() / scale)))))
    }

    pub fn strokes(&self) -> &[Stroke] {
        if let Some(Value::Strokes(strokes)) = self.step.settings.get("strokes") { strokes } else { &[] }
    }

    pub fn add_stroke(&mut self, stroke: Stroke) -> Result<()> {
        if self.is_waiting() {
            self.set("rect", Some(Value::Region(Region::Fractions([0.0, 0.0, 1.0, 1.0]))))?;
        }
        let strokes = self.strokes().iter().cloned().chain([stroke]).collect();
        self.set("strokes", Some(Value::Strokes(strokes)))
    }

    /// Sets a value, and unsets those that cannot stand beside it.
    pub fn set(&mut self, name: &str, value: Option<Value>) -> Result<()> {
        self.step.set(name, value)
    }

    /// Like `set`, but a side that was not given takes over from the other, so the aspect holds.
    pub fn adjust(&mut self, name: &str, value: Value) -> Result<()> {
        if self.is_resize() && matches!(name, "width" | "height") && self.step.settings.get(name).is_none() {
            self.step.settings.set(if name == "width" { "height" } else { "width" }, None)?;
        }
        self.set(name, Some(value))
    }
}

impl Chain {
    pub fn has_strokes(&self) -> bool {
        self.links.iter().any(|link| !link.strokes().is_empty())
    }

    /// As a project stores it: `guided` are the steps that run, and only those that need a map keep one.
    pub fn with_maps_of(&self, guided: &[Step]) -> Result<Self> {
        let mut chain = self.clone();
        for (link, step) in chain.links.iter_mut().filter(|link| link.runs()).zip(guided) {
            link.step.prior = step.prior.clone().filter(|_| step.wants_prior());
        }
        Ok(chain)
    }

    /// The same steps, ready for another picture.
    pub fn without_marks(&self) -> Result<Self> {
        let mut chain = self.clone();
        chain.links.iter_mut().for_each(|link| link.step = link.step.without_picture_settings());
        Ok(chain)
    }

    /// About how much memory this holds. Strokes are all that can grow.
    pub(super) fn bytes(&self) -> usize {
        let stroke_bytes = |stroke: &Stroke| size_of::<Stroke>() + size_of_val(stroke.points.as_slice());
        self.links.iter().map(|link| 1024 + link.strokes().iter().map(stroke_bytes).sum::<usize>()).sum()
    }
}
