use proptest::prelude::*;
use proptest::sample::select;

use super::{Axis, DeviceFilter, FINE_BITS, Filter, Finish, LEVEL, Term, WEIGHT_BITS, half};
use crate::cancel::Cancel;
use crate::cpu::{Job, simd_levels};
use crate::imgproc::border::Border;
use crate::ops::testing::{affordable, assert_no_faults, assert_same, gpu, noise, seeded};
use crate::raster::{Channels, Depth, Raster, Shape};

/// The definition.
fn plain(filter: &Filter, input: &Raster) -> Raster {
    let (shape, shift) = (filter.output(), filter.first_shift());
    let sample = |x: isize, y: isize, channel: usize| {
        let place = filter.border.stand_in(x, input.width()).zip(filter.border.stand_in(y, input.height()));
        place.map_or(0, |(x, y)| i32::from(input.sample(x, y, channel)))
    };
    let sum = |x: usize, y: usize, channel: usize| -> i32 {
        let of_term = |Term { across, down }: &Term| -> i32 {
            let fine = |row| {
                let products =
                    across.taps_of(x).map(|(column, weight)| i32::from(weight) * sample(column, row, channel));
                (products.sum::<i32>() + half(shift)) >> shift
            };
            down.taps_of(y).map(|(row, weight)| i32::from(weight) * fine(row)).sum()
        };
        filter.terms.iter().map(of_term).sum()
    };
    let channels = shape.channels.count();
    let sums = (0..shape.height * shape.row_samples())
        .map(|index| sum(index / channels % shape.width, index / shape.row_samples(), index % channels));
    let rounded = |sum: i32, shift: i32| ((sum + half(shift)) >> shift).max(0);
    let bytes = |samples: Vec<u8>| Raster::from_samples(shape.width, shape.height, shape.channels, &samples);
    match filter.finish {
        Finish::Byte => bytes(sums.map(|sum| rounded(sum, WEIGHT_BITS + FINE_BITS).min(255) as u8).collect()),
        Finish::Scaled { scale, offset, is_absolute } => {
            let values = sums.map(|sum| (sum as f32).mul_add(scale, offset));
            bytes(values.map(|value| if is_absolute { value.abs() } else { value }.round_ties_even() as u8).collect())
        }
        Finish::Fine => {
            let samples: Vec<_> = sums.map(|sum| rounded(sum, WEIGHT_BITS) as u16).collect();
            Raster::from_samples(shape.width, shape.height, shape.channels, &samples)
        }
    }
}

/// Uneven weights of both signs, on sources that run from before a line's start to past its end.
fn axis(length: usize, outputs: usize, taps: usize, seed: usize) -> Axis {
    let weight = |index: usize| ((index * index + seed) % 23) as f32 - 4.0;
    let weights: Vec<_> = (0..outputs * taps).map(|index| weight(index) / 12.0 / taps as f32).collect();
    let firsts = (0..outputs).map(|output| (output * (length + 3) / outputs) as i32 - taps as i32 / 2 - 2);
    Axis::new(taps, firsts.zip(weights.chunks_exact(taps)))
}

fn filters(widest: usize, tallest: usize) -> impl Strategy<Value = (Filter, Raster)> {
    let scaled = |scale: f32, is_absolute| Finish::Scaled { scale: scale / LEVEL, offset: -40.5, is_absolute };
    let ends = vec![
        (Depth::U8, Finish::Byte),
        (Depth::U8, Finish::Fine),
        (Depth::U8, scaled(1.7, true)),
        (Depth::U8, scaled(-1e9, false)),
        (Depth::U16, Finish::Byte),
        (Depth::U16, Finish::Fine),
    ];
    let borders = select(&[Border::Mirror, Border::Clamp, Border::Wrap, Border::Zero]);
    let sizes = [(); 2].map(|()| [1..widest, 1..tallest]);
    let taps = prop::collection::vec([1..20usize, 1..20], 1..=2);
    (sizes, taps, select(&[Channels::Grey, Channels::Rgb]), select(ends), borders, 0..1000usize).prop_map(
        |([[width, height], outputs], taps, channels, (depth, finish), border, seed)| {
            let mut input = noise(Shape { width, height, channels, depth }, seed as u64);
            if depth == Depth::U16 {
                input.samples_mut::<u16>().iter_mut().for_each(|sample| *sample >>= 8 - FINE_BITS);
            }
            let term = |[across, down]: [usize; 2]| Term {
                across: axis(width, outputs[0], across, seed),
                down: axis(height, outputs[1], down, seed + 1),
            };
            (Filter { input: input.shape(), terms: taps.into_iter().map(term).collect(), border, finish }, input)
        },
    )
}

proptest! {
    #![proptest_config(seeded(affordable(40, 300)))]

    #[test]
    fn every_simd_level_gives_the_definition(
        (filter, input) in prop_oneof![filters(420, 8), filters(12, 200), filters(70, 40)],
    ) {
        let expected = plain(&filter, &input);
        for (name, simd) in simd_levels() {
            assert_same(&filter.run_cpu(&input, &Job { simd, ..Job::new(&Cancel::default()) }).unwrap(), &expected, name);
        }
    }

    #[test]
    fn the_kernels_agree((filter, input) in filters(affordable(70, 1500), affordable(20, 700))) {
        let expected = filter.run_cpu(&input, &Job::new(&Cancel::default())).unwrap();
        for gpu in [gpu().with_tensor_cores_if_possible(), gpu().without_tensor_cores()] {
            let found = DeviceFilter::new(&filter, &gpu).unwrap().run(&gpu.upload(&input).unwrap()).unwrap();
            assert_same(&gpu.download(&found).unwrap(), &expected, &format!("tensor cores: {}", gpu.has_tensor_cores()));
        }
        assert_no_faults();
    }
}

#[test]
fn rounded_weights_keep_their_total() {
    let total: i16 = Axis::strided(&[1.0 / 301.0; 301], 0, 1, 1).taps_of(0).map(|(_, weight)| weight).sum();
    assert_eq!(total, 1 << WEIGHT_BITS);
}
