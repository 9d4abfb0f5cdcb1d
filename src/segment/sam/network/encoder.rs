//! From a picture to its encoding: Hiera's four stages, each on a grid half as wide as the last.

use rayon::prelude::*;
use rten_tensor::TensorView;
use rten_tensor::prelude::*;

use super::layers::{Activation, BATCH, Linear, Norm, Perceptron, add, attend, matrix, product};
use super::weights::Weights;
use super::{CHANNELS, GRID_SIDE, MASK_SIDE, PICTURE_SIDE};
use crate::cancel::Cancel;
use crate::error::Result;

/// The side of each block's attention window, by stage. A window of `GRID_SIDE` sees everything.
const WINDOWS: [&[usize]; 4] = [&[8], &[8, 4], &[4, 14, GRID_SIDE, 14, GRID_SIDE, 14, GRID_SIDE], &[14, 7]];
const HEAD_CHANNELS: usize = 96;
const EPSILON: f32 = 1e-6;
const PATCH_SIDE: usize = 7;
/// The sides of the two learnt position grids: one is stretched over the picture, and one tiled.
const STRETCHED_SIDE: usize = 7;
const TILED_SIDE: usize = 8;
/// ImageNet's, for red, green and blue.
const MEANS: [f32; 3] = [0.485, 0.456, 0.406];
const DEVIATIONS: [f32; 3] = [0.229, 0.224, 0.225];

pub struct Encoder {
    patches: Linear,
    stretched_positions: Vec<f32>,
    tiled_positions: Vec<f32>,
    stages: Vec<Vec<Block>>,
    /// From each stage's channels to `CHANNELS`.
    necks: Vec<Linear>,
    details: [Linear; 2],
    /// What says to the decoder that there is no earlier frame and no earlier mask.
    absences: [Vec<f32>; 2],
}

impl Encoder {
    pub fn new(weights: &Weights) -> Result<Self> {
        let mut numbers = 0..;
        let mut stage = |windows: &[usize]| {
            windows.iter().zip(&mut numbers).map(|(&window, number)| Block::new(weights, number, window)).collect()
        };
        let neck = |stage: usize| weights.linear(&format!("vision_encoder.neck.convs.{}", 3 - stage));
        Ok(Self {
            patches: weights.linear("vision_encoder.backbone.patch_embed.projection")?,
            stretched_positions: weights.tokens("vision_encoder.backbone.pos_embed")?,
            tiled_positions: weights.tokens("vision_encoder.backbone.pos_embed_window")?,
            stages: WINDOWS.into_iter().map(&mut stage).collect::<Result<_>>()?,
            necks: (0..WINDOWS.len()).map(neck).collect::<Result<_>>()?,
            details: [weights.linear("mask_decoder.conv_s0")?, weights.linear("mask_decoder.conv_s1")?],
            absences: [weights.values("no_memory_embedding")?, weights.values("prompt_encoder.no_mask_embed.weight")?],
        })
    }

    /// The tokens and the details of an `Encoding`.
    pub fn encode(&self, picture: &[u8], cancel: &Cancel) -> Result<(Vec<f32>, [Vec<f32>; 2])> {
        let (mut tokens, mut levels, mut done) = (self.first_tokens(picture), Vec::new(), 0);
        for (stage, blocks) in self.stages.iter().enumerate() {
            for block in blocks {
                tokens = block.apply(&tokens, cancel)?;
                done += 1;
                cancel.set_progress(done as f32 / WINDOWS.concat().len() as f32);
            }
            let neck = &self.necks[stage];
            let narrow = |wide: Vec<f32>| self.details.get(stage).map(|detail| detail.apply(&wide)).unwrap_or(wide);
            let batches = tokens.par_chunks(BATCH * neck.inputs).map(|batch| narrow(neck.apply(batch)));
            levels.push(batches.collect::<Vec<_>>().concat());
        }
        let mut tokens = levels[2].clone();
        for (index, token) in tokens.chunks_exact_mut(CHANNELS).enumerate() {
            let above = index / GRID_SIDE / 2 * (GRID_SIDE / 2) + index % GRID_SIDE / 2;
            add(token, &levels[3][above * CHANNELS..][..CHANNELS]);
        }
        self.absences.iter().for_each(|absence| add(&mut tokens, absence));
        Ok((tokens, [nested(&levels[1], 1), nested(&levels[0], 2)]))
    }

    /// A token for every fourth pixel, from the patch around it and its position.
    fn first_tokens(&self, picture: &[u8]) -> Vec<f32> {
        let (channels, stretch) = (self.patches.outputs(), bicubic_weights(STRETCHED_SIDE, MASK_SIDE));
        let stretch = matrix(&stretch, STRETCHED_SIDE);
        let position_rows = product(stretch, matrix(&self.stretched_positions, STRETCHED_SIDE * channels));
        // The pixels under a patch along one side, each with its place in the patch.
        let covered = |token: usize| {
            (0..PATCH_SIDE).filter_map(move |tap| Some((tap, (4 * token + tap).checked_sub(PATCH_SIDE / 2)?)))
        };
        let row = |(y, positions): (usize, &[f32])| {
            let mut patches = vec![[[[0.0; PATCH_SIDE]; PATCH_SIDE]; 3]; MASK_SIDE];
            for (x, patch) in patches.iter_mut().enumerate() {
                for (down, row) in covered(y) {
                    for (across, column) in covered(x) {
                        for (colour, &level) in picture[(row * PICTURE_SIDE + column) * 3..][..3].iter().enumerate() {
                            patch[colour][down][across] =
                                (f32::from(level) / 255.0 - MEANS[colour]) / DEVIATIONS[colour];
                        }
                    }
                }
            }
            let mut tokens = product(stretch, matrix(positions, channels));
            add(&mut tokens, &self.tiled_positions[y % TILED_SIDE * TILED_SIDE * channels..][..TILED_SIDE * channels]);
            self.patches.add_to(bytemuck::cast_slice(&patches), &mut tokens);
            tokens
        };
        position_rows.par_chunks(STRETCHED_SIDE * channels).enumerate().map(row).collect::<Vec<_>>().concat()
    }
}

/// A row for each of `to` samples, with the weight of each of `from`. PyTorch's cubic, with a = -0.75.
fn bicubic_weights(from: usize, to: usize) -> Vec<f32> {
    let cubic = |x: f32| if x < 1.0 { (1.25 * x - 2.25) * x * x + 1.0 } else { -0.75 * (x - 1.0) * (x - 2.0).powi(2) };
    let mut weights = vec![0.0; to * from];
    for (index, row) in weights.chunks_exact_mut(from).enumerate() {
        let centre = (index as f32 + 0.5) * from as f32 / to as f32 - 0.5;
        for tap in [-1.0, 0.0, 1.0, 2.0].map(|offset| centre.floor() + offset) {
            row[(tap as usize).min(from - 1)] += cubic((tap - centre).abs());
        }
    }
    weights
}

/// Reorders a grid of `GRID_SIDE` doubled so many times, so that every 2×2 at every scale is together.
fn nested(tokens: &[f32], doublings: usize) -> Vec<f32> {
    let side = [&[GRID_SIDE], &[2, 2][..doublings]].concat();
    let shape = [&side[..], &side, &[tokens.len() / (GRID_SIDE << doublings).pow(2)]].concat();
    let order: Vec<_> = (0..side.len()).flat_map(|scale| [scale, side.len() + scale]).chain([2 * side.len()]).collect();
    TensorView::from_data(&shape, tokens).permuted(&order).to_vec()
}

struct Block {
    window: usize,
    norms: [Norm; 2],
    /// Gives each token's query, key and value, side by side.
    questions: Linear,
    answers: Linear,
    /// A stage's first block doubles the channels with this, and halves the grid.
    widening: Option<Linear>,
    perceptron: Perceptron,
}

impl Block {
    fn new(weights: &Weights, number: usize, window: usize) -> Result<Self> {
        let name = |part: &str| format!("vision_encoder.backbone.blocks.{number}.{part}");
        let (questions, answers) = (weights.linear(&name("attn.qkv"))?, weights.linear(&name("attn.proj"))?);
        Ok(Self {
            window,
            norms: [weights.norm(&name("layer_norm1"), EPSILON)?, weights.norm(&name("layer_norm2"), EPSILON)?],
            widening: (questions.inputs != answers.inputs).then(|| weights.linear(&name("proj"))).transpose()?,
            questions,
            answers,
            perceptron: weights.perceptron(&name("mlp"), Activation::Gelu)?,
        })
    }

    fn stride(&self) -> usize {
        if self.widening.is_some() { 2 } else { 1 }
    }

    fn apply(&self, input: &[f32], cancel: &Cancel) -> Result<Vec<f32>> {
        let side = (input.len() / self.questions.inputs).isqrt();
        let (band, channels) = (self.window * side * self.questions.inputs, self.answers.outputs());
        // A quarter of the tokens, with twice the channels.
        let mut output = vec![0.0; input.len() / self.stride()];
        output.par_chunks_mut(band / self.stride()).zip(input.par_chunks(band)).try_for_each(|(output, input)| {
            self.attend_in_band(input, side, output);
            cancel.check()
        })?;
        output.par_chunks_mut(BATCH * channels).try_for_each(|batch| {
            add(batch, &self.perceptron.apply(self.norms[1].apply(batch.to_vec())));
            cancel.check()
        })?;
        Ok(output)
    }

    /// A band is one row of windows, in a grid `side` tokens wide.
    fn attend_in_band(&self, input: &[f32], side: usize, output: &mut [f32]) {
        let (normed, channels, stride) = (self.norms[0].apply(input.to_vec()), self.answers.inputs, self.stride());
        let projected = self.questions.apply(&normed);
        let pooled = self.widening.as_ref().map(|widening| {
            output.copy_from_slice(&pooled(&widening.apply(&normed), side, channels, channels));
            pooled(&projected, side, 3 * channels, channels)
        });
        if pooled.is_none() {
            output.copy_from_slice(input);
        }
        let (queries, query_step) = pooled.as_ref().map_or((&projected, 3 * channels), |pooled| (pooled, channels));
        let (rows, mut mixed) = (input.len() / self.questions.inputs / side, vec![0.0; output.len()]);
        for left in (0..side).step_by(self.window) {
            let members = |stride: usize| {
                let columns = left / stride..side.min(left + self.window) / stride;
                (0..rows / stride).flat_map(move |y| columns.clone().map(move |x| y * side / stride + x))
            };
            let asking: Vec<_> = members(stride).map(|token| &queries[token * query_step..][..channels]).collect();
            let mut asked: Vec<_> =
                members(1).map(|token| &projected[token * 3 * channels..][channels..3 * channels]).collect();
            // A window that overhangs the grid was filled with zeros in training, and they do count.
            asked.resize(self.window.pow(2), &self.questions.bias[channels..]);
            let (asking, asked) = (asking.concat(), asked.concat());
            let [keys, values] =
                [0, channels].map(|start| matrix(&asked, 2 * channels).slice((.., start..start + channels)));
            let answers = attend(matrix(&asking, channels), keys, values, channels / HEAD_CHANNELS);
            for (token, answer) in members(stride).zip(answers.chunks_exact(channels)) {
                mixed[token * channels..][..channels].copy_from_slice(answer);
            }
        }
        self.answers.add_to(&mixed, output);
    }
}

/// The greatest of every 2×2 tokens, in the first `kept` of their `channels`.
fn pooled(tokens: &[f32], side: usize, channels: usize, kept: usize) -> Vec<f32> {
    let mut greatest = Vec::with_capacity(tokens.len() / channels / 4 * kept);
    for rows in tokens.chunks_exact(2 * side * channels) {
        for x in (0..side).step_by(2) {
            let [a, b, c, d] = [x, x + 1, side + x, side + x + 1].map(|token| &rows[token * channels..][..kept]);
            greatest.extend((0..kept).map(|channel| a[channel].max(b[channel]).max(c[channel].max(d[channel]))));
        }
    }
    greatest
}
