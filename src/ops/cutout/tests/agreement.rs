//! The same bytes from every SIMD level, thread count and processor.

use proptest::prelude::*;

use super::{attempt, cutout, mottled};
use crate::cancel::Cancel;
use crate::ops::testing::{affordable, assert_no_faults, assert_same, gpu, on_cpu, on_gpu, rasters, seeded};
use crate::ops::{Job, Step};
use crate::raster::Raster;

const STROKES: &str = "keep 0.01 0.2,0.2 0.3,0.25; remove 0.02 0.6,0.6; hair 0.05 0.3,0.7 0.5,0.8; keep 0.01 1,1";

/// Any settings, on noise or on a scene of the same size and kind.
fn cases(widest: usize) -> impl Strategy<Value = (Step, Raster)> {
    let any_of = |words: &'static [&'static str]| prop::sample::select(words);
    let words = [
        any_of(&["rect=0,0,999,999", "rect=-1,-1,4,4", "rect=0.1,0.1,0.8,0.8", "rect=auto"]),
        any_of(&["edge=soft", "edge=hard", "connectivity=4", "rounds=1"]),
        any_of(&[
            "",
            "background=#80ff20",
            "show=mask",
            "show=tint",
            "show=outline",
            "background-blur=2 shadow=0.5",
            "shadow=1",
        ]),
        any_of(&["", "grow=3", "grow=-1 crop", "feather=2.5 crop"]),
    ];
    (words, any_of(&["", STROKES]), rasters(widest, widest / 2 + 2), any::<bool>()).prop_map(
        |(words, strokes, noise, is_noise)| {
            let (shape, scene) = (noise.shape(), mottled(noise.width(), noise.height()));
            let picture = if is_noise { noise } else { scene.converted(shape.channels, shape.depth).into_owned() };
            (cutout(&words.join(" "), strokes), picture)
        },
    )
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn any_picture_gives_one_result_or_a_plain_refusal((step, picture) in cases(131)) {
        match attempt(&step, &picture) {
            Ok(result) => assert_same(&on_cpu(&step, &picture), &result, "again"),
            Err(error) => prop_assert!(["nothing to cut out", "rect"].iter().any(|cause| error.to_string().starts_with(cause))),
        }
    }
}

proptest! {
    #![proptest_config(seeded(affordable(12, 64)))]

    #[test]
    fn the_kernels_give_the_same_bytes_or_the_same_refusal((step, picture) in cases(affordable(25, 131))) {
        let found = step.plan(picture.shape()).and_then(|plan| {
            let result = plan.prepare_gpu(gpu())?.run(&gpu().upload(&picture)?, &mut Job::new(&Cancel::default()))?;
            gpu().download(&result)
        });
        prop_assert_eq!(found, attempt(&step, &picture));
        assert_no_faults();
    }
}

#[test]
fn the_thread_count_changes_nothing() {
    let (step, picture) = (cutout("rect=0.1,0.1,0.8,0.8", STROKES), mottled(601, 457));
    let [one, five] = [1, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| attempt(&step, &picture).unwrap())
    });
    assert_same(&five, &one, "five threads");
}

#[test]
#[ignore = "needs a GPU"]
fn the_kernels_agree_through_several_levels() {
    let picture = mottled(1203, 911);
    for (words, strokes) in [("edge=soft", ""), ("edge=soft", STROKES), ("edge=hard connectivity=4", STROKES)] {
        let step = cutout(&format!("rect=0.1,0.1,0.8,0.8 {words}"), strokes);
        assert_same(&on_gpu(&step, &picture), &attempt(&step, &picture).unwrap(), words);
    }
}
