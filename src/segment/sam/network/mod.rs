//! SAM 2.1 with the tiny Hiera backbone, on RTen's matrix and vector kernels.
//!
//! A grid of tokens is a flat `Vec<f32>`: row by row, with each token's channels together.

mod decoder;
mod encoder;
mod layers;
#[cfg(test)]
mod tests;
mod weights;

use self::decoder::Decoder;
pub use self::decoder::{DecoderPrompt, Mask};
use self::encoder::Encoder;
use self::weights::Weights;
use crate::cancel::Cancel;
use crate::error::Result;

/// The side of the RGB picture that the model takes.
pub const PICTURE_SIDE: usize = 1024;
/// The side of the masks that it gives.
pub const MASK_SIDE: usize = 256;
/// The side of the grid that prompts attend to, and its channels.
const GRID_SIDE: usize = 64;
const CHANNELS: usize = 256;

pub struct Sam {
    encoder: Encoder,
    decoder: Decoder,
}

/// All that the model needs of a picture to answer any prompt.
pub struct Encoding {
    tokens: Vec<f32>,
    /// Detail at twice and at four times the grid's side, ordered so that what lies within one
    /// token is together.
    details: [Vec<f32>; 2],
    first_projections: [Vec<f32>; 3],
}

impl Sam {
    pub fn new(safetensors: &[u8]) -> Result<Self> {
        let weights = Weights::new(safetensors)?;
        Ok(Self { encoder: Encoder::new(&weights)?, decoder: Decoder::new(&weights)? })
    }

    /// `picture` is 8-bit RGB, `PICTURE_SIDE` pixels each way.
    pub fn encode(&self, picture: &[u8], cancel: &Cancel) -> Result<Encoding> {
        let (tokens, details) = self.encoder.encode(picture, cancel)?;
        Ok(self.decoder.prepared(tokens, details))
    }

    /// The model's one answer, and then three for a prompt that could mean a part or a whole.
    pub fn masks(&self, encoding: &Encoding, prompt: &DecoderPrompt) -> [Mask; 4] {
        self.decoder.masks(encoding, prompt)
    }
}
