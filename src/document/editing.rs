//! The changes that the window makes to a chain.

use super::{Chain, Link};
use crate::error::Result;
use crate::ops::{Operation, Step};
use crate::param::{Domain, Param, Region, Role, Stroke, Value};

impl Value {
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Real(number) => Some(number),
            Self::Whole(number) => Some(number as f64),
            _ => None,
        }
    }
}

impl Operation {
    pub fn param_for(&self, role: Role) -> Option<&'static Param> {
        self.params.iter().find(|param| param.role == Some(role))
    }
}

impl Step {
    pub fn value_for(&self, role: Role) -> Option<&Value> {
        self.settings.get(self.operation.param_for(role)?.name)
    }

    pub fn number_for(&self, role: Role) -> Option<f64> {
        self.value_for(role)?.number()
    }

    /// Does nothing to a step that has no parameter in this role.
    pub fn set_for(&mut self, role: Role, value: Option<Value>) -> Result<()> {
        self.operation.param_for(role).map_or(Ok(()), |param| self.set(param.name, value))
    }
}

impl Link {
    /// A step as it is first added, with settings that show what it does.
    pub fn new(operation: &'static Operation) -> Self {
        Self { step: Step::introduced(operation), enabled: true }
    }

    /// The parameter that holds this step's rectangle, if it takes one.
    pub fn rectangle_param(&self) -> Option<&'static Param> {
        self.param_of(Domain::Region)
    }

    /// The parameter that holds this step's strokes, if it can be painted.
    pub fn strokes_param(&self) -> Option<&'static Param> {
        self.param_of(Domain::Strokes)
    }

    fn param_of(&self, domain: Domain) -> Option<&'static Param> {
        self.step.operation.params.iter().find(|param| param.domain == domain)
    }

    /// Left, top, right and bottom in pixels of an input of this size, clipped to it.
    pub fn rectangle(&self, [width, height]: [f64; 2]) -> Option<[f64; 4]> {
        let rect = self.step.settings.region(self.rectangle_param()?)?.in_pixels(width as usize, height as usize);
        let edges = [(rect.x, width), (rect.y, height), (rect.x + rect.width, width), (rect.y + rect.height, height)];
        Some(edges.map(|(edge, side)| (edge as f64).clamp(0.0, side)))
    }

    /// From left, top, right and bottom in pixels of an input of this size. It is kept in
    /// fractions, so that it stays on its object when an earlier resize changes.
    pub fn set_rectangle(&mut self, [left, top, right, bottom]: [f64; 4], [width, height]: [f64; 2]) -> Result<()> {
        let fractions = [left / width, top / height, (right - left) / width, (bottom - top) / height];
        // Enough digits to name a pixel, and few enough to read.
        let scale = 10f64.powf(width.max(height).log10().ceil() + 2.0);
        let region = Region::Fractions(fractions.map(|part| (part * scale).round() / scale));
        self.set(self.rectangle_param(), Some(Value::Region(region)))
    }

    pub fn clear_rectangle(&mut self) -> Result<()> {
        self.set(self.rectangle_param(), None)
    }

    /// Whether it has the word that leaves its rectangle to be found.
    pub fn finds_subject(&self) -> bool {
        self.rectangle_param().is_some_and(|param| matches!(self.step.settings.get(param.name), Some(Value::Choice(_))))
    }

    /// Does nothing to a step whose rectangle has to be given.
    pub fn find_subject(&mut self) -> Result<()> {
        let word = self.rectangle_param().and_then(|param| param.word);
        word.map_or(Ok(()), |word| self.set(self.rectangle_param(), Some(Value::Choice(word))))
    }

    pub fn strokes(&self) -> &[Stroke] {
        self.strokes_param().and_then(|param| self.step.settings.strokes(param)).map_or(&[], |strokes| strokes)
    }

    /// A step that is still waiting for its rectangle gets the whole picture.
    pub fn add_stroke(&mut self, stroke: Stroke) -> Result<()> {
        if !self.step.is_ready() {
            self.set_rectangle([0.0, 0.0, 1.0, 1.0], [1.0; 2])?;
        }
        let strokes = self.strokes().iter().cloned().chain([stroke]).collect();
        self.set(self.strokes_param(), Some(Value::Strokes(strokes)))
    }

    pub fn retain_strokes(&mut self, is_kept: impl Fn(&Stroke) -> bool) -> Result<()> {
        let strokes: Vec<_> = self.strokes().iter().filter(|stroke| is_kept(stroke)).cloned().collect();
        self.set(self.strokes_param(), (!strokes.is_empty()).then(|| Value::Strokes(strokes.into())))
    }

    pub fn clear_strokes(&mut self) -> Result<()> {
        self.set(self.strokes_param(), None)
    }

    fn set(&mut self, param: Option<&Param>, value: Option<Value>) -> Result<()> {
        param.map_or(Ok(()), |param| self.step.set(param.name, value))
    }
}

impl Chain {
    pub fn has_strokes(&self) -> bool {
        self.links.iter().any(|link| !link.strokes().is_empty())
    }

    /// As a project stores it. `resolved` are the steps that run, and only those that want a prior keep one.
    pub fn with_priors_of(&self, resolved: &[Step]) -> Self {
        let mut chain = self.clone();
        for (link, step) in chain.links.iter_mut().filter(|link| link.runs()).zip(resolved) {
            link.step.prior = step.prior.clone().filter(|_| step.wants_prior());
        }
        chain
    }

    /// About how much memory this holds. Strokes are all that can grow.
    pub(super) fn bytes(&self) -> usize {
        let stroke_bytes = |stroke: &Stroke| size_of::<Stroke>() + size_of_val(stroke.points.as_slice());
        self.links.iter().map(|link| 1024 + link.strokes().iter().map(stroke_bytes).sum::<usize>()).sum()
    }
}
