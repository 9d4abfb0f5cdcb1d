//! The Gaussian that blur and DoG share.

pub mod cpu;
pub mod gpu;
mod narrow;
mod pyramid;

use super::border::Border;
use crate::param::Domain;

pub const SIGMAS: Domain = Domain::Real { min: 0.1, max: 250.0 };

#[derive(Clone)]
pub struct Gaussian {
    /// From `-radius` to `radius`, adding up to 1.
    pub weights: Vec<f32>,
    pub border: Border,
    sigma: f64,
}

impl Gaussian {
    pub fn new(sigma: f64, border: Border) -> Self {
        let radius = (3.0 * sigma).ceil() as i32;
        let bell: Vec<_> =
            (-radius..=radius).map(|offset| libm::exp(-0.5 * (f64::from(offset) / sigma).powi(2))).collect();
        let total: f64 = bell.iter().sum();
        // Weights too small to matter would make subnormal sums, which CPUs are very slow at.
        let weight = |height: &f64| if height / total < 1e-12 { 0.0 } else { (height / total) as f32 };
        Self { weights: bell.iter().map(weight).collect(), border, sigma }
    }

    pub fn radius(&self) -> usize {
        self.weights.len() / 2
    }

    /// The indices and weights that go into `centre`, on a line of `length` pixels.
    pub fn taps(&self, centre: usize, length: usize) -> impl Iterator<Item = (usize, f32)> {
        let first = centre as isize - self.radius() as isize;
        self.weights
            .iter()
            .zip(first..)
            .filter_map(move |(weight, position)| Some((self.border.stand_in(position, length)?, *weight)))
    }

    /// Roughly, for `Plan::core_seconds`.
    pub fn core_seconds(&self, samples: usize) -> f64 {
        (samples * (self.weights.len() + 4)) as f64 * 0.045e-9
    }
}
