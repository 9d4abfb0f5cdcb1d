//! The steps in order, each of which can be switched off.

use crate::ops::Step;

pub const MOST_STEPS: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub step: Step,
    pub enabled: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chain {
    pub links: Vec<Link>,
}

impl Link {
    pub fn runs(&self) -> bool {
        self.enabled && self.step.is_ready()
    }
}

impl Chain {
    /// What runs of the first `count` links: a step that waits for the user is passed over.
    pub fn ready_steps(&self, count: usize) -> Vec<Step> {
        self.links.iter().take(count).filter(|link| link.runs()).map(|link| link.step.clone()).collect()
    }

    /// The steps that are switched on.
    pub fn steps(&self) -> Vec<Step> {
        self.links.iter().filter(|link| link.enabled).map(|link| link.step.clone()).collect()
    }
}
