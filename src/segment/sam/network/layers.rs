//! The kinds of layer that the encoder and the decoder are made of.

use rayon::prelude::*;
use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::Matrix;
use rten_tensor::prelude::*;
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};

/// Tokens go through several layers this many at a time, so that they stay in the cache.
pub const BATCH: usize = 256;
/// Bounds the attention scores that are held at a time, for the same reason.
const MOST_SCORES: usize = 1 << 18;

type Gemm = GemmExecutor<f32, f32, f32>;

pub fn matrix(values: &[f32], columns: usize) -> Matrix<'_> {
    Matrix::from_data([values.len() / columns, columns], values)
}

fn multiply(left: Matrix, right: GemmInputB<f32>, options: GemmOptions<f32, f32, f32>, output: &mut [f32]) {
    Gemm::new().gemm(output, GemmInputA::Unpacked(left), right, options).expect("the network's shapes are fixed");
}

pub fn product(left: Matrix, right: Matrix) -> Vec<f32> {
    let mut output = vec![0.0; left.size(0) * right.size(1)];
    multiply(left, GemmInputB::Unpacked(right), GemmOptions::default(), &mut output);
    output
}

/// Adds `terms` to `values`, over and over if they are fewer.
pub fn add(values: &mut [f32], terms: &[f32]) {
    for values in values.chunks_exact_mut(terms.len()) {
        values.iter_mut().zip(terms).for_each(|(value, term)| *value += term);
    }
}

pub fn sum(first: &[f32], second: &[f32]) -> Vec<f32> {
    first.iter().zip(second).map(|(first, second)| first + second).collect()
}

pub struct Linear {
    weights: PackedBMatrix<f32>,
    pub bias: Vec<f32>,
    pub inputs: usize,
}

impl Linear {
    /// `weights` has a row for each output.
    pub fn new(weights: &[f32], bias: Vec<f32>) -> Self {
        let inputs = weights.len() / bias.len();
        Self { weights: Gemm::new().prepack_b(matrix(weights, inputs).transposed()), bias, inputs }
    }

    pub fn outputs(&self) -> usize {
        self.bias.len()
    }

    pub fn apply(&self, tokens: &[f32]) -> Vec<f32> {
        let mut output = vec![0.0; tokens.len() / self.inputs * self.outputs()];
        self.mix(tokens, 0.0, &mut output);
        output
    }

    pub fn add_to(&self, tokens: &[f32], output: &mut [f32]) {
        self.mix(tokens, 1.0, output);
    }

    fn mix(&self, tokens: &[f32], kept: f32, output: &mut [f32]) {
        let options = GemmOptions { beta: kept, bias: Some(BiasVector::Row(&self.bias)), ..Default::default() };
        multiply(matrix(tokens, self.inputs), GemmInputB::Packed(&self.weights), options, output);
    }
}

pub struct Norm {
    pub scale: Vec<f32>,
    pub bias: Vec<f32>,
    pub epsilon: f32,
}

impl Norm {
    pub fn apply(&self, mut tokens: Vec<f32>) -> Vec<f32> {
        let channels = self.scale.len();
        for token in tokens.chunks_exact_mut(channels) {
            let mean = Sum::new(token).dispatch() / channels as f32;
            let variance = SumSquareSub::new(token, mean).dispatch() / channels as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.scale),
                bias: 0.0,
                element_bias: Some(&self.bias),
            };
            Normalize::new_mut(token, options).dispatch();
        }
        tokens
    }
}

#[derive(Clone, Copy)]
pub enum Activation {
    Gelu,
    Relu,
}

impl Activation {
    pub fn apply(self, mut values: Vec<f32>) -> Vec<f32> {
        match self {
            Self::Gelu => Gelu {}.map_mut(&mut values),
            Self::Relu => values.iter_mut().for_each(|value| *value = value.max(0.0)),
        }
        values
    }
}

pub struct Perceptron {
    pub hidden: Vec<Linear>,
    pub activation: Activation,
    pub last: Linear,
}

impl Perceptron {
    pub fn apply(&self, tokens: Vec<f32>) -> Vec<f32> {
        self.last.apply(&self.hidden.iter().fold(tokens, |tokens, layer| self.activation.apply(layer.apply(&tokens))))
    }
}

/// Scaled dot-product attention. Each matrix has a row for each token, with its heads side by side.
pub fn attend(queries: Matrix, keys: Matrix, values: Matrix, heads: usize) -> Vec<f32> {
    let ([count, channels], key_count) = (queries.shape(), keys.size(0));
    let (depth, rows) = (channels / heads, MOST_SCORES / key_count);
    let mut output = vec![0.0; count * channels];
    for own in (0..heads).map(|head| head * depth..(head + 1) * depth) {
        let keys = Gemm::new().prepack_b(keys.slice((.., own.clone())).transposed());
        let values = Gemm::new().prepack_b(values.slice((.., own.clone())));
        output.par_chunks_mut(rows * channels).enumerate().for_each(|(index, output)| {
            let taken = output.len() / channels;
            let (mut scores, mut mixed) = (vec![0.0; taken * key_count], vec![0.0; taken * depth]);
            let scaled = GemmOptions { alpha: (depth as f32).sqrt().recip(), ..Default::default() };
            let queries = queries.slice((index * rows..index * rows + taken, own.clone()));
            multiply(queries, GemmInputB::Packed(&keys), scaled, &mut scores);
            for scores in scores.chunks_exact_mut(key_count) {
                Softmax::new_mut(scores).dispatch();
            }
            multiply(matrix(&scores, key_count), GemmInputB::Packed(&values), GemmOptions::default(), &mut mixed);
            for (token, mixed) in output.chunks_exact_mut(channels).zip(mixed.chunks_exact(depth)) {
                token[own.clone()].copy_from_slice(mixed);
            }
        });
    }
    output
}
