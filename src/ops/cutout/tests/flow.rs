//! Both minimum cuts against a plain maximum flow, on random grids.

use std::collections::VecDeque;

use proptest::prelude::*;

use crate::cancel::Cancel;
use crate::cpu::Level;
use crate::ops::cutout::Connectivity;
use crate::ops::cutout::coarse::{Cells, DIRECTIONS, Solver};
use crate::ops::cutout::cpu::Cpu;
use crate::ops::cutout::frame::Frame;
use crate::ops::cutout::gpu::Launcher;
use crate::ops::cutout::pipeline::Processor;
use crate::ops::testing::{affordable, assert_no_faults, gpu, noise, seeded};
use crate::raster::Area;
use crate::raster::{Channels, Depth, Shape};

/// Edmonds and Karp's method on a list of arcs. Gives the cells that the source still reaches.
fn plain_cut(cells: &Cells, unaries: &[i32]) -> Vec<bool> {
    let (source, sink) = (cells.count(), cells.count() + 1);
    // Arc `a ^ 1` is the reverse of `a`.
    let (mut arcs, mut leaving) = (Vec::new(), vec![Vec::new(); sink + 1]);
    let mut join = |from: usize, to: usize, forth: i32, back: i32| {
        leaving[from].push(arcs.len());
        leaving[to].push(arcs.len() + 1);
        arcs.extend([(to, forth), (from, back)]);
    };
    for (cell, links) in cells.links.iter().enumerate() {
        join(source, cell, unaries[cell].max(0), 0);
        join(cell, sink, (-unaries[cell]).max(0), 0);
        for (&link, [across, down]) in links.iter().zip(DIRECTIONS).filter(|(link, _)| **link > 0) {
            let (x, y) = ((cell % cells.width) as i32 + across, (cell / cells.width) as i32 + down);
            assert!(cells.frame.area.contains(x, y), "a link leaves the grid");
            join(cell, y as usize * cells.width + x as usize, link.into(), link.into());
        }
    }
    loop {
        let (mut reached_by, mut queue) = (vec![None; sink + 1], VecDeque::from([source]));
        while let Some(node) = queue.pop_front() {
            for &arc in &leaving[node] {
                let (to, residual) = arcs[arc];
                if residual > 0 && to != source && reached_by[to].is_none() {
                    reached_by[to] = Some(arc);
                    queue.push_back(to);
                }
            }
        }
        let path: Vec<usize> = std::iter::successors(reached_by[sink], |&arc| reached_by[arcs[arc ^ 1].0]).collect();
        let Some(amount) = path.iter().map(|&arc| arcs[arc].1).min() else {
            return reached_by[..source].iter().map(Option::is_some).collect();
        };
        for arc in path {
            arcs[arc].1 -= amount;
            arcs[arc ^ 1].1 += amount;
        }
    }
}

/// Size, connectivity, the strongest link and unary term, and a seed. Small numbers make many cuts tie.
type Case = (usize, usize, Connectivity, i16, i32, u64);

fn cases(longest: usize) -> impl Strategy<Value = Case> {
    let connectivity = prop::sample::select(&[Connectivity::Four, Connectivity::Eight]);
    (
        1..=longest,
        1..=longest,
        connectivity,
        prop::sample::select(&[2, 20, 255]),
        prop::sample::select(&[3, 40, 127]),
        any::<u64>(),
    )
}

/// Three cuts in a row, since each starts from the flow of the last.
fn check(processor: &impl Processor, (width, height, connectivity, strongest_link, strongest_unary, seed): Case) {
    let shape = Shape { width, height, channels: Channels::Rgba, depth: Depth::U8 };
    let mut cells = Cells::new(&noise(shape, seed), Frame::around(Area::whole(shape), shape), connectivity);
    for (link, &random) in cells.links.as_flattened_mut().iter_mut().zip(noise(shape, !seed).bytes()) {
        *link = i16::from(*link > 0) * (i16::from(random) % (strongest_link + 1));
    }
    let mut solver = processor.solver(&cells).unwrap();
    for random in noise(shape, seed / 2).bytes().chunks(cells.count()).take(3) {
        let unary = |&random: &u8| i32::from(random) % (2 * strongest_unary + 1) - strongest_unary;
        let unaries: Vec<i32> = random.iter().map(unary).collect();
        assert_eq!(solver.cut(&unaries).unwrap(), plain_cut(&cells, &unaries));
    }
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn the_cpu_finds_the_smallest_minimum_cut(case in cases(20)) {
        check(&Cpu { cancel: Cancel::default(), simd: Level::best() }, case);
    }
}

proptest! {
    #![proptest_config(seeded(affordable(12, 120)))]

    #[test]
    fn the_kernels_find_the_smallest_minimum_cut(case in cases(affordable(14, 45))) {
        check(&Launcher::new(gpu(), std::iter::empty()).unwrap(), case);
        assert_no_faults();
    }
}
