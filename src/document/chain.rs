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

impl Chain {
    /// The steps that are switched on.
    pub fn steps(&self) -> Vec<Step> {
        self.links.iter().filter(|link| link.enabled).map(|link| link.step.clone()).collect()
    }
}
