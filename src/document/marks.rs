//! Marks are the settings that describe one particular picture: rectangles, strokes and masks.
//! The other settings go along from picture to picture.

use super::{Chain, Link, MOST_STEPS};
use crate::error::Result;
use crate::param::{Param, Value};

/// A chain's marks, for telling whether they have changed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks(Vec<(&'static Param, Value)>);

impl Marks {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Link {
    fn marks(&self) -> impl Iterator<Item = (&'static Param, &Value)> {
        self.step.settings.changed().filter(|(param, _)| param.of_picture)
    }

    pub fn has_marks(&self) -> bool {
        self.marks().next().is_some()
    }
}

impl Chain {
    pub fn marks(&self) -> Marks {
        Marks(self.links.iter().flat_map(Link::marks).map(|(param, value)| (param, value.clone())).collect())
    }

    /// The same steps, ready for another picture.
    pub fn without_marks(&self) -> Self {
        let unmarked = |link: &Link| Link { step: link.step.without_picture_settings(), enabled: link.enabled };
        Self { links: self.links.iter().map(unmarked).collect() }
    }

    /// The same steps with no marks but their rectangles, which may suit a picture that is framed alike.
    pub fn with_only_rectangles(&self) -> Result<Self> {
        let mut chain = self.without_marks();
        for (link, marked) in chain.links.iter_mut().zip(&self.links) {
            if let Some(param) = marked.rectangle_param() {
                link.step.settings.set(param.name, marked.step.settings.get(param.name).cloned())?;
            }
        }
        Ok(chain)
    }

    /// These steps with the marks of `marked`. The nth step of an operation takes those of the nth
    /// there. A marked step that has no counterpart here is added, switched off, so that no mark is lost.
    pub fn with_marks_of(&self, marked: &Self) -> Result<Self> {
        let mut chain = self.without_marks();
        let mut unmatched = Vec::new();
        for (index, old) in marked.links.iter().enumerate().filter(|(_, link)| link.has_marks()) {
            let is_alike = |link: &Link| link.step.operation == old.step.operation;
            let rank = marked.links[..index].iter().filter(|link| is_alike(link)).count();
            match chain.links.iter_mut().filter(|link| is_alike(link)).nth(rank) {
                Some(link) => {
                    for (param, value) in old.marks() {
                        link.step.settings.set(param.name, Some(value.clone()))?;
                    }
                    link.step.prior = old.step.prior.clone();
                }
                None => unmatched.push(Link { enabled: false, ..old.clone() }),
            }
        }
        chain.links.extend(unmatched);
        Ok(if chain.links.len() > MOST_STEPS { marked.clone() } else { chain })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::testing::step;

    fn chain(steps: &[&str]) -> Chain {
        Chain { links: steps.iter().map(|words| Link { step: step(words), enabled: true }).collect() }
    }

    #[test]
    fn marks_find_their_step_after_the_chain_has_changed() {
        let marked = chain(&["cutout", "cutout rect=1,2,30,40"]);
        let moved = chain(&["blur", "cutout rect=5,5,9,9", "cutout feather=2"]).with_marks_of(&marked).unwrap();
        assert_eq!(moved, chain(&["blur", "cutout", "cutout rect=1,2,30,40 feather=2"]));

        let removed = chain(&["blur"]).with_marks_of(&marked).unwrap();
        assert_eq!(removed.links[1], Link { step: step("cutout rect=1,2,30,40"), enabled: false });
    }
}
