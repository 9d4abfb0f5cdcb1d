//! What the operations' tests share: seeded pictures, and running a step on either processor.

pub mod reference;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Job, Step};
use crate::cancel::Cancel;
use crate::cpu::simd_levels;
use crate::cuda::Gpu;
use crate::raster::{Channels, Depth, Raster, Shape};

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 64, ..Config::default() }
}

pub fn noise(shape: Shape, seed: u64) -> Raster {
    let mut state = seed;
    let mut raster = Raster::for_overwrite(shape);
    raster.bytes_mut().fill_with(|| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 56) as u8
    });
    raster
}

/// Noise of any of the eight kinds, from 1×1 up, with tiny sides well represented.
pub fn rasters(widest: usize, tallest: usize) -> impl Strategy<Value = Raster> {
    let side = |longest: usize| prop_oneof![1 => 1..=4usize, 4 => 1..=longest];
    let kind = (prop::sample::select(&Channels::ALL), prop::sample::select(&[Depth::U8, Depth::U16]));
    (side(widest), side(tallest), kind, any::<u64>())
        .prop_map(|(width, height, (channels, depth), seed)| noise(Shape { width, height, channels, depth }, seed))
}

pub fn borders() -> impl Strategy<Value = &'static str> {
    prop::sample::select(&["mirror", "clamp", "wrap"])
}

pub fn step(words: &str) -> Step {
    Step::from_words(words).unwrap()
}

/// The CPU's result, having checked that every SIMD level gives the same one.
pub fn on_cpu(step: &Step, input: &Raster) -> Raster {
    let plan = step.plan(input.shape()).unwrap();
    let run = |simd| plan.run_cpu(input, &mut Job { simd, ..Job::new(&Cancel::default()) }).unwrap();
    let mut results: Vec<_> = simd_levels().into_iter().map(|(name, level)| (name, run(level))).collect();
    let (_, best) = results.pop().unwrap();
    for (name, result) in results {
        assert_same(&result, &best, name);
    }
    best
}

/// For tests marked `#[ignore = "needs a GPU"]`.
pub fn gpu() -> &'static Gpu {
    static GPU: std::sync::OnceLock<Gpu> = std::sync::OnceLock::new();
    GPU.get_or_init(|| Gpu::start().unwrap())
}

pub fn on_gpu(step: &Step, input: &Raster) -> Raster {
    let run = step.plan(input.shape()).unwrap().prepare_gpu(gpu()).unwrap();
    let result = run(&gpu().upload(input).unwrap(), &mut Job::new(&Cancel::default())).unwrap();
    gpu().download(&result).unwrap()
}

pub fn assert_same(found: &Raster, expected: &Raster, what: &str) {
    assert_eq!(found.shape(), expected.shape(), "{what}");
    assert_within(found, 0.0, what, |x, y, channel| Some(expected.sample(x, y, channel).into()));
}

/// `expected` gives a sample's unrounded value, or `None` to leave it unchecked.
pub fn assert_within(found: &Raster, allowed: f64, what: &str, expected: impl Fn(usize, usize, usize) -> Option<f64>) {
    let shape = found.shape();
    for y in 0..shape.height {
        for x in 0..shape.width {
            for channel in 0..shape.channels.count() {
                let Some(wanted) = expected(x, y, channel) else { continue };
                let (got, wanted) =
                    (f64::from(found.sample(x, y, channel)), wanted.clamp(0.0, shape.depth.white().into()));
                assert!(
                    (got - wanted).abs() <= allowed,
                    "{what}, {shape}: {got} for {wanted} at {x},{y} channel {channel}"
                );
            }
        }
    }
}
