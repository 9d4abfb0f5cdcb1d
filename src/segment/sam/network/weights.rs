//! The layers' numbers, by their names in the safetensors file.

use rten_tensor::Tensor;
use rten_tensor::prelude::*;
use safetensors::SafeTensors;

use super::layers::{Activation, Linear, Norm, Perceptron};
use crate::error::{Error, Result};

pub struct Weights<'a>(SafeTensors<'a>);

impl<'a> Weights<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        SafeTensors::deserialize(bytes).map(Self).map_err(|cause| Error::Internal(cause.to_string()))
    }

    fn tensor(&self, name: &str) -> Result<Tensor> {
        let stored = self.0.tensor(name).map_err(|cause| Error::Internal(cause.to_string()))?;
        let values: Vec<_> = stored.data().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
        Ok(Tensor::from_data(stored.shape(), values))
    }

    pub fn values(&self, name: &str) -> Result<Vec<f32>> {
        Ok(self.tensor(name)?.into_data())
    }

    /// A picture that is stored a channel at a time, as tokens.
    pub fn tokens(&self, name: &str) -> Result<Vec<f32>> {
        Ok(self.tensor(name)?.permuted(&[0, 2, 3, 1]).to_vec())
    }

    /// Also a convolution, whose input is then a patch, one channel after another.
    pub fn linear(&self, name: &str) -> Result<Linear> {
        Ok(Linear::new(&self.values(&format!("{name}.weight"))?, self.values(&format!("{name}.bias"))?))
    }

    /// A transposed convolution that makes 2×2 tokens of each, as a layer that gives the four in a row.
    pub fn doubling(&self, name: &str) -> Result<Linear> {
        let weights = self.tensor(&format!("{name}.weight"))?.permuted(&[2, 3, 1, 0]).to_vec();
        Ok(Linear::new(&weights, self.values(&format!("{name}.bias"))?.repeat(4)))
    }

    pub fn norm(&self, name: &str, epsilon: f32) -> Result<Norm> {
        Ok(Norm {
            scale: self.values(&format!("{name}.weight"))?,
            bias: self.values(&format!("{name}.bias"))?,
            epsilon,
        })
    }

    pub fn perceptron(&self, name: &str, activation: Activation) -> Result<Perceptron> {
        let has = |layer: &String| self.0.tensor(&format!("{layer}.bias")).is_ok();
        let hidden = ["proj_in", "layers.0"].map(|layer| format!("{name}.{layer}")).into_iter().filter(has);
        let hidden = hidden.map(|layer| self.linear(&layer)).collect::<Result<_>>()?;
        Ok(Perceptron { hidden, activation, last: self.linear(&format!("{name}.proj_out"))? })
    }
}
