//! What the operations' tests share: seeded pictures, and running a step on either processor.

pub mod reference;

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Job, Step};
use crate::cancel::Cancel;
use crate::cpu::simd_levels;
use crate::gpu::Gpu;
use crate::ptx::Machine;
use crate::raster::{Channels, Depth, FloatScale, Raster, Shape};

const DEPTHS: &[Depth] =
    &[Depth::U8, Depth::U16, Depth::U8, Depth::U16, Depth::F32(FloatScale::Linear), Depth::F32(FloatScale::EightBit)];

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 64, ..Config::default() }
}

pub fn noise(shape: Shape, seed: u64) -> Raster {
    let mut state = seed;
    let mut next = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        state
    };
    let mut raster = Raster::for_overwrite(shape);
    if !shape.depth.is_float() {
        raster.bytes_mut().fill_with(|| (next() >> 56) as u8);
        return raster;
    }
    // Colour reaches past black and white, and alpha does not.
    for (index, sample) in raster.samples_mut::<f32>().iter_mut().enumerate() {
        let fraction = (next() >> 40) as f32 / (1 << 24) as f32;
        let is_alpha = index % shape.channels.count() == shape.channels.colours();
        *sample = shape.depth.white() * if is_alpha { fraction } else { 2.0 * fraction - 0.5 };
    }
    raster
}

/// Like `rasters`, but half of the floats hold a few NaNs, infinities, zeros and tiny and huge values.
pub fn wild_rasters(widest: usize, tallest: usize) -> impl Strategy<Value = Raster> {
    const ODD: [f32; 7] = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 0.0, -0.0, 1e-40, -3e38];
    (rasters(widest, tallest), prop::option::of(any::<[usize; ODD.len()]>())).prop_map(|(mut raster, places)| {
        if let Some(places) = places.filter(|_| raster.shape().depth.is_float()) {
            let samples = raster.samples_mut::<f32>();
            places.into_iter().zip(ODD).for_each(|(place, value)| samples[place % samples.len()] = value);
        }
        raster
    })
}

/// Noise of any kind, from 1×1 up, with tiny sides well represented.
pub fn rasters(widest: usize, tallest: usize) -> impl Strategy<Value = Raster> {
    let side = |longest: usize| prop_oneof![1 => 1..=4usize, 4 => 1..=longest];
    let kind = (prop::sample::select(&Channels::ALL), prop::sample::select(DEPTHS));
    (side(widest), side(tallest), kind, any::<u64>())
        .prop_map(|(width, height, (channels, depth), seed)| noise(Shape { width, height, channels, depth }, seed))
}

pub fn borders() -> impl Strategy<Value = &'static str> {
    prop::sample::select(&["mirror", "clamp", "wrap", "zero"])
}

pub fn step(words: &str) -> Step {
    Step::from_words(words).unwrap()
}

/// With the files that it names read.
pub fn attached(step: &Step) -> Step {
    step.with_files(|path| Ok(crate::codec::load(path)?.picture.raster)).unwrap()
}

/// The CPU's result, having checked that every SIMD level gives the same one.
pub fn on_cpu(step: &Step, input: &Raster) -> Raster {
    let plan = attached(step).plan(input.shape()).unwrap();
    let run = |simd| plan.run_cpu(input, &mut Job { simd, ..Job::new(&Cancel::default()) }).unwrap();
    let mut results: Vec<_> = simd_levels().into_iter().map(|(name, level)| (name, run(level))).collect();
    let (_, best) = results.pop().unwrap();
    for (name, result) in results {
        assert_same(&result, &best, name);
    }
    best
}

pub fn is_on_card() -> bool {
    std::env::var_os("DIPTYCH_TEST_CARD").is_some()
}

/// A size or a count that the simulator can afford, or the one for a card.
pub fn affordable<T>(simulated: T, on_card: T) -> T {
    if is_on_card() { on_card } else { simulated }
}

/// The simulator with its checks on, or with `DIPTYCH_TEST_CARD` set, the card.
pub fn gpu() -> &'static Gpu {
    static CARD: LazyLock<Gpu> = LazyLock::new(|| Gpu::start().unwrap());
    thread_local!(static SIMULATOR: &'static Gpu = Box::leak(Box::new(Gpu::simulator(Machine::with_checks()))));
    if is_on_card() { &CARD } else { SIMULATOR.with(|simulator| *simulator) }
}

/// Of what this test has run on the simulator so far.
pub fn assert_no_faults() {
    let findings = gpu().machine().map(|mut machine| machine.take_findings()).unwrap_or_default();
    let faults = findings.iter().filter(|finding| !finding.kind.is_advice());
    let faults: Vec<_> = faults.map(|fault| format!("{}: {}", fault.position, fault.text)).collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

/// The kernels' result, having checked that tensor cores, if there are any, give what the older kernels do.
pub fn on_gpu(step: &Step, input: &Raster) -> Raster {
    let plan = attached(step).plan(input.shape()).unwrap();
    let run = |gpu: &Gpu| {
        let result = plan.prepare_gpu(gpu).unwrap().run(&gpu.upload(input).unwrap(), &mut Job::new(&Cancel::default()));
        gpu.download(&result.unwrap()).inspect(|_| assert_no_faults()).unwrap()
    };
    let result = run(gpu());
    if gpu().has_tensor_cores() {
        assert_same(&run(&gpu().without_tensor_cores()), &result, "without tensor cores");
    }
    result
}

pub fn assert_same(found: &Raster, expected: &Raster, what: &str) {
    assert_eq!(found.shape(), expected.shape(), "{what}");
    let size = found.shape().depth.bytes();
    if let Some(at) = found.bytes().chunks(size).zip(expected.bytes().chunks(size)).position(|(a, b)| a != b) {
        let channels = found.shape().channels.count();
        let (x, y, channel) = (at / channels % found.width(), at / channels / found.width(), at % channels);
        panic!(
            "{what}, {}: {} for {} at {x},{y} channel {channel}",
            found.shape(),
            found.value(x, y, channel),
            expected.value(x, y, channel)
        );
    }
}

/// `expected` gives a sample's unrounded value, or `None` to leave it unchecked. `allowed` is in an integer's
/// levels. A float is neither clipped nor rounded, and is held to a 5,000th of white.
pub fn assert_within(found: &Raster, allowed: f64, what: &str, expected: impl Fn(usize, usize, usize) -> Option<f64>) {
    let shape = found.shape();
    for y in 0..shape.height {
        for x in 0..shape.width {
            for channel in 0..shape.channels.count() {
                let Some(wanted) = expected(x, y, channel) else { continue };
                let got = f64::from(found.value(x, y, channel));
                let white = f64::from(shape.depth.white());
                let (wanted, allowed) = match shape.depth.is_float() {
                    true => (wanted, (white + wanted.abs()) / 5000.0),
                    false => (wanted.clamp(0.0, white), allowed),
                };
                assert!(
                    (got - wanted).abs() <= allowed,
                    "{what}, {shape}: {got} for {wanted} at {x},{y} channel {channel}"
                );
            }
        }
    }
}
