//! From an encoding and a prompt to masks: a few tokens and the picture's grid attend to each other.

use std::f32::consts::TAU;

use rayon::prelude::*;
use rten_tensor::TensorView;
use rten_tensor::prelude::*;

use super::layers::{Activation, Linear, Norm, Perceptron, attend, matrix, product, sum};
use super::weights::Weights;
use super::{CHANNELS, Encoding, GRID_SIDE, MASK_SIDE, PICTURE_SIDE};
use crate::error::Result;

const HEADS: usize = 8;
const EPSILON: f32 = 1e-5;
const MASKS: usize = 4;
/// Among the tokens that the decoder answers in, which start with one that only video needs.
const CONFIDENCE_TOKEN: usize = 1;
const FIRST_MASK_TOKEN: usize = 2;

/// Places are fractions of the encoded picture's width and height.
#[derive(Clone, Debug, Default)]
pub struct DecoderPrompt {
    /// Left, top, right and bottom.
    pub bounds: Option<[f32; 4]>,
    /// Each with whether it is on the object.
    pub points: Vec<([f32; 2], bool)>,
}

#[derive(Clone)]
pub struct Mask {
    /// `MASK_SIDE` each way, and positive on the object.
    pub logits: Vec<f32>,
    /// The model's own estimate of this mask's IoU.
    pub confidence: f32,
}

pub struct Decoder {
    /// A row of frequencies for x, and one for y.
    frequencies: Vec<f32>,
    grid_positions: Vec<f32>,
    /// A point off the object, one on it, and a box's two corners.
    point_kinds: Vec<f32>,
    padding_point: Vec<f32>,
    output_tokens: Vec<f32>,
    layers: [Layer; 2],
    final_attention: Attention,
    doublings: [Linear; 2],
    doubling_norm: Norm,
    mask_heads: Vec<Perceptron>,
    confidence_head: Perceptron,
}

impl Decoder {
    pub fn new(weights: &Weights) -> Result<Self> {
        let name = |part: &str| format!("mask_decoder.{part}");
        let frequencies = weights.values("shared_image_embedding.positional_embedding")?;
        let centre =
            |token: usize| [token % GRID_SIDE, token / GRID_SIDE].map(|at| (at as f32 + 0.5) / GRID_SIDE as f32);
        let tokens = |part: &str| weights.values(&name(&format!("{part}.weight")));
        let head = |part: &str| weights.perceptron(&name(part), Activation::Relu);
        Ok(Self {
            grid_positions: (0..GRID_SIDE.pow(2)).flat_map(|token| position(&frequencies, centre(token))).collect(),
            frequencies,
            point_kinds: weights.values("prompt_encoder.point_embed.weight")?,
            padding_point: weights.values("prompt_encoder.not_a_point_embed.weight")?,
            output_tokens: [tokens("obj_score_token")?, tokens("iou_token")?, tokens("mask_tokens")?].concat(),
            layers: [Layer::new(weights, 0)?, Layer::new(weights, 1)?],
            final_attention: Attention::new(
                weights,
                &name("transformer"),
                "final_attn_token_to_image",
                "layer_norm_final_attn",
            )?,
            doublings: [weights.doubling(&name("upscale_conv1"))?, weights.doubling(&name("upscale_conv2"))?],
            doubling_norm: weights.norm(&name("upscale_layer_norm"), 1e-6)?,
            mask_heads: (0..MASKS)
                .map(|mask| head(&format!("output_hypernetworks_mlps.{mask}")))
                .collect::<Result<_>>()?,
            confidence_head: head("iou_prediction_head")?,
        })
    }

    /// Adds what the first layer makes of the grid, which is the same for every prompt.
    pub fn prepared(&self, tokens: Vec<f32>, details: [Vec<f32>; 2]) -> Encoding {
        Encoding { first_projections: self.layers[0].projections(&tokens, &self.grid_positions), tokens, details }
    }

    pub fn masks(&self, encoding: &Encoding, prompt: &DecoderPrompt) -> [Mask; MASKS] {
        let prompt_tokens = self.tokens_of(prompt);
        let (mut tokens, mut grid) = (prompt_tokens.clone(), encoding.tokens.clone());
        for (index, layer) in self.layers.iter().enumerate() {
            // The first layer's tokens are their own positions, and it replaces them outright.
            let placed = if index == 0 { tokens.clone() } else { sum(&tokens, &prompt_tokens) };
            let residual = if index == 0 { vec![0.0; tokens.len()] } else { tokens.clone() };
            tokens = layer.among_tokens.apply(residual, [&placed, &placed, &tokens]);
            let own = (index > 0).then(|| layer.projections(&grid, &self.grid_positions));
            let [queries, keys, values] = own.as_ref().unwrap_or(&encoding.first_projections);
            let asking = layer.tokens_to_grid.project(0, &sum(&tokens, &prompt_tokens));
            tokens = layer.tokens_to_grid.apply_projected(tokens, [&asking, keys, values]);
            tokens = layer.perceptron_norm.apply(sum(&tokens, &layer.perceptron.apply(tokens.clone())));
            let keys = layer.grid_to_tokens.project(1, &sum(&tokens, &prompt_tokens));
            let values = layer.grid_to_tokens.project(2, &tokens);
            grid = layer.grid_to_tokens.apply_projected(grid, [queries, &keys, &values]);
        }
        tokens = self
            .final_attention
            .apply(tokens.clone(), [&sum(&tokens, &prompt_tokens), &sum(&grid, &self.grid_positions), &grid]);

        let token = |index: usize| tokens[index * CHANNELS..][..CHANNELS].to_vec();
        let filters = self.mask_heads.iter().zip(FIRST_MASK_TOKEN..).flat_map(|(head, index)| head.apply(token(index)));
        let logits = self.logits(&grid, encoding, &filters.collect::<Vec<_>>());
        let confidences = self.confidence_head.apply(token(CONFIDENCE_TOKEN));
        std::array::from_fn(|mask| Mask {
            logits: logits[mask * MASK_SIDE.pow(2)..][..MASK_SIDE.pow(2)].to_vec(),
            confidence: (1.0 + (-confidences[mask]).exp()).recip(),
        })
    }

    fn tokens_of(&self, DecoderPrompt { bounds, points }: &DecoderPrompt) -> Vec<f32> {
        let corners = bounds.iter().flat_map(|&[left, top, right, bottom]| [([left, top], 2), ([right, bottom], 3)]);
        let mut tokens = self.output_tokens.clone();
        for (place, kind) in corners.chain(points.iter().map(|&(place, is_on)| (place, usize::from(is_on)))) {
            let position = position(&self.frequencies, place.map(|at| at + 0.5 / PICTURE_SIDE as f32));
            tokens.extend(sum(&position, &self.point_kinds[kind * CHANNELS..]));
        }
        tokens.extend(&self.padding_point);
        tokens
    }

    /// Doubles the grid twice, and applies each mask's filter to it. The masks follow one another.
    fn logits(&self, grid: &[f32], Encoding { details, .. }: &Encoding, filters: &[f32]) -> Vec<f32> {
        let channels = filters.len() / MASKS;
        let row = |y: usize| {
            let of_row = |all: &[f32]| all[y * all.len() / GRID_SIDE..][..all.len() / GRID_SIDE].to_vec();
            let (mut doubled, mut finest) = (of_row(&details[0]), of_row(&details[1]));
            self.doublings[0].add_to(&of_row(grid), &mut doubled);
            self.doublings[1].add_to(&Activation::Gelu.apply(self.doubling_norm.apply(doubled)), &mut finest);
            product(matrix(&Activation::Gelu.apply(finest), channels), matrix(filters, channels).transposed())
        };
        let nested = (0..GRID_SIDE).into_par_iter().map(row).collect::<Vec<_>>().concat();
        let nested = TensorView::from_data(&[GRID_SIDE, GRID_SIDE, 2, 2, 2, 2, MASKS], &nested[..]);
        nested.permuted(&[6, 0, 2, 4, 1, 3, 5]).to_vec()
    }
}

/// Sines and then cosines.
fn position(frequencies: &[f32], place: [f32; 2]) -> Vec<f32> {
    let ((across, down), [x, y]) = (frequencies.split_at(CHANNELS / 2), place.map(|at| 2.0 * at - 1.0));
    let angles = across.iter().zip(down).map(|(across, down)| TAU * (x * across + y * down));
    angles.clone().map(f32::sin).chain(angles.map(f32::cos)).collect()
}

struct Layer {
    among_tokens: Attention,
    tokens_to_grid: Attention,
    perceptron: Perceptron,
    perceptron_norm: Norm,
    grid_to_tokens: Attention,
}

impl Layer {
    fn new(weights: &Weights, number: usize) -> Result<Self> {
        let name = format!("mask_decoder.transformer.layers.{number}");
        Ok(Self {
            among_tokens: Attention::new(weights, &name, "self_attn", "layer_norm1")?,
            tokens_to_grid: Attention::new(weights, &name, "cross_attn_token_to_image", "layer_norm2")?,
            perceptron: weights.perceptron(&format!("{name}.mlp"), Activation::Relu)?,
            perceptron_norm: weights.norm(&format!("{name}.layer_norm3"), EPSILON)?,
            grid_to_tokens: Attention::new(weights, &name, "cross_attn_image_to_token", "layer_norm4")?,
        })
    }

    /// The grid's queries, keys and values.
    fn projections(&self, grid: &[f32], positions: &[f32]) -> [Vec<f32>; 3] {
        let placed = sum(grid, positions);
        [
            self.grid_to_tokens.project(0, &placed),
            self.tokens_to_grid.project(1, &placed),
            self.tokens_to_grid.project(2, grid),
        ]
    }
}

struct Attention {
    /// To queries, keys and values.
    projections: [Linear; 3],
    output: Linear,
    norm: Norm,
}

impl Attention {
    fn new(weights: &Weights, parent: &str, name: &str, norm: &str) -> Result<Self> {
        let linear = |letter: char| weights.linear(&format!("{parent}.{name}.{letter}_proj"));
        let norm = weights.norm(&format!("{parent}.{norm}"), EPSILON)?;
        Ok(Self { projections: [linear('q')?, linear('k')?, linear('v')?], output: linear('o')?, norm })
    }

    fn project(&self, index: usize, input: &[f32]) -> Vec<f32> {
        self.projections[index].apply(input)
    }

    /// Adds the attention over `inputs`, which give the queries, keys and values, to `residual`, and normalises.
    fn apply(&self, residual: Vec<f32>, inputs: [&[f32]; 3]) -> Vec<f32> {
        let [queries, keys, values] = [0, 1, 2].map(|index| self.project(index, inputs[index]));
        self.apply_projected(residual, [&queries, &keys, &values])
    }

    fn apply_projected(&self, mut residual: Vec<f32>, projected: [&[f32]; 3]) -> Vec<f32> {
        let [queries, keys, values] = projected.map(|tokens| matrix(tokens, self.output.inputs));
        self.output.add_to(&attend(queries, keys, values, HEADS), &mut residual);
        self.norm.apply(residual)
    }
}
