//! The changes that the window makes to a chain.

use super::{Chain, Link};
use crate::error::Result;
use crate::ops::{Operation, Step, cutout, resize};
use crate::param::{Region, Settings, Stroke, Value};

/// The cutout's parameters that describe one particular picture.
const MARKS: [&str; 7] = ["rect", "strokes", "trimap", "keep", "remove", "hair", "map"];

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
        let step = Step::new(operation);
        let halving = || Step::from_words("resize scale=0.5").ok().filter(|halving| halving.operation == operation);
        Self { step: halving().unwrap_or(step), enabled: true }
    }

    pub fn is_cutout(&self) -> bool {
        *self.step.operation == cutout::OPERATION
    }

    pub fn is_resize(&self) -> bool {
        *self.step.operation == resize::OPERATION
    }

    /// Whether this is a cutout that has not yet been told where its object is.
    pub fn is_waiting(&self) -> bool {
        self.is_cutout() && ["rect", "trimap"].iter().all(|name| self.step.settings.get(name).is_none())
    }

    pub fn runs(&self) -> bool {
        self.enabled && !self.is_waiting()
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
        let rivals: &[&str] = match name {
            "scale" if self.is_resize() => &["width", "height"],
            "width" | "height" if self.is_resize() => &["scale"],
            _ => &[],
        };
        for rival in rivals.iter().filter(|_| value.is_some()) {
            self.step.settings.set(rival, None)?;
        }
        self.step.settings.set(name, value)
    }

    /// Like `set`, but a side that was not given takes over from the other, so the aspect holds.
    pub fn adjust(&mut self, name: &str, value: Value) -> Result<()> {
        if self.is_resize() && matches!(name, "width" | "height") && self.step.settings.get(name).is_none() {
            self.step.settings.set(if name == "width" { "height" } else { "width" }, None)?;
        }
        self.set(name, Some(value))
    }
}

/// What a resize with these settings makes of a size, unrounded.
pub fn size_after_resize(settings: &Settings, [width, height]: [f64; 2]) -> [f64; 2] {
    let number = |name| settings.get(name).and_then(Value::number);
    match (number("width"), number("height")) {
        (Some(new_width), Some(new_height)) => [new_width, new_height],
        (Some(new_width), None) => [new_width, height * new_width / width],
        (None, Some(new_height)) => [width * new_height / height, new_height],
        (None, None) => [width, height].map(|side| side * number("scale").unwrap_or(1.0)),
    }
}

impl Chain {
    /// What the window runs of the first `count` links: a waiting cutout is passed over.
    pub fn ready_steps(&self, count: usize) -> Vec<Step> {
        self.links.iter().take(count).filter(|link| link.runs()).map(|link| link.step.clone()).collect()
    }

    pub fn has_strokes(&self) -> bool {
        self.links.iter().any(|link| !link.strokes().is_empty())
    }

    /// As a project stores it: `guided` are the steps that run, and only those that need a map keep one.
    pub fn with_maps_of(&self, guided: &[Step]) -> Result<Self> {
        let mut chain = self.clone();
        for (link, step) in chain.links.iter_mut().filter(|link| link.runs()).zip(guided) {
            if link.is_cutout() {
                link.step.set_map(step.map().filter(|_| step.is_guided()).cloned())?;
            }
        }
        Ok(chain)
    }

    /// The same steps, ready for another picture.
    pub fn without_marks(&self) -> Result<Self> {
        let mut chain = self.clone();
        for link in chain.links.iter_mut().filter(|link| link.is_cutout()) {
            MARKS.iter().try_for_each(|name| link.set(name, None))?;
        }
        Ok(chain)
    }

    /// About how much memory this holds. Strokes are all that can grow.
    pub(super) fn bytes(&self) -> usize {
        let stroke_bytes = |stroke: &Stroke| size_of::<Stroke>() + size_of_val(stroke.points.as_slice());
        self.links.iter().map(|link| 1024 + link.strokes().iter().map(stroke_bytes).sum::<usize>()).sum()
    }
}
