//! Turning and mirroring a step's result, as it is seen.

use super::Link;
use crate::error::Result;
use crate::param::{Domain, Role, Value};

impl Link {
    pub fn can_turn(&self) -> bool {
        self.step.operation.param_for(Role::Rotation).is_some()
    }

    /// In degrees clockwise.
    pub fn rotation(&self) -> f64 {
        self.step.number_for(Role::Rotation).unwrap_or(0.0)
    }

    /// The right angle that is nearest to the rotation.
    pub fn right_angle(&self) -> f64 {
        (self.rotation() / 90.0).round_ties_even() * 90.0
    }

    /// Kept to a hundredth of a degree, above -180 and up to 180.
    pub fn set_rotation(&mut self, degrees: f64) -> Result<()> {
        let hundredths = 18_000 - (18_000 - (degrees * 100.0).round() as i64).rem_euclid(36_000);
        self.step.set_for(Role::Rotation, Some(Value::Real(hundredths as f64 / 100.0)))
    }

    /// Turns the result clockwise. Behind a mirror, that takes a rotation the other way.
    pub fn turn(&mut self, degrees: f64) -> Result<()> {
        let is_mirrored = self.step.value_for(Role::Mirror).is_some();
        self.set_rotation(self.rotation() + if is_mirrored { -degrees } else { degrees })
    }

    /// Reverses the result along its rows (axis 0) or its columns (axis 1).
    pub fn mirror(&mut self, axis: usize) -> Result<()> {
        let Some(Domain::Choice(words)) = self.step.operation.param_for(Role::Mirror).map(|param| &param.domain) else {
            return Ok(());
        };
        let wanted = Value::Choice(words[axis]);
        match self.step.value_for(Role::Mirror) {
            None => return self.step.set_for(Role::Mirror, Some(wanted)),
            // One flip across and one down make a half turn.
            Some(present) if *present != wanted => self.turn(180.0)?,
            Some(_) => {}
        }
        self.step.set_for(Role::Mirror, None)
    }
}
