//! The benchmark: its cases, and timing a chain as users run it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Runner, Timings};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::ops::Step;
use crate::raster::{Channels, Raster};

const FEWEST_RUNS: usize = 3;
const MOST_RUNS: usize = 31;

/// What a case makes of the picture, untimed, to get its input.
#[derive(Clone, Copy)]
enum Input {
    Whole,
    Half,
    Grey,
}

pub struct Case {
    pub name: &'static str,
    input: Input,
    step: &'static str,
}

pub const FILTER_CASES: [Case; 11] = [
    Case { name: "resize-down", input: Input::Whole, step: "resize scale=0.25 filter=lanczos3" },
    Case { name: "resize-up", input: Input::Half, step: "resize scale=2 filter=bilinear" },
    Case { name: "blur-2", input: Input::Whole, step: "blur sigma=2" },
    Case { name: "blur-16", input: Input::Whole, step: "blur sigma=16" },
    Case { name: "sobel", input: Input::Grey, step: "sobel" },
    Case { name: "dog", input: Input::Grey, step: "dog sigma1=2 sigma2=3.2 gain=1" },
    Case { name: "median-1", input: Input::Whole, step: "median radius=1" },
    Case { name: "median-2", input: Input::Whole, step: "median radius=2" },
    Case { name: "canny", input: Input::Grey, step: "canny sigma=0" },
    Case { name: "box-15", input: Input::Whole, step: "convolve box=15" },
    Case {
        name: "matrix-5",
        input: Input::Whole,
        step: "convolve matrix='1 2 3 2 1; 2 5 6 4 2; 3 6 9 7 3; 2 4 8 5 2; 1 2 3 2 1'",
    },
];

impl Case {
    pub fn prepare(&self, picture: &Arc<Raster>) -> Result<(Arc<Raster>, Step)> {
        let input = match self.input {
            Input::Whole => picture.clone(),
            Input::Half => {
                Runner::cpu()
                    .run(picture, &[Step::from_words("resize scale=0.5 filter=area")?], &Cancel::default())?
                    .raster
            }
            Input::Grey => Arc::new(picture.converted(Channels::Grey, picture.shape().depth).into_owned()),
        };
        Ok((input, Step::from_words(self.step)?))
    }
}

/// The median of each part, after one run to warm up. It repeats for about `patience`, and every
/// run starts from nothing but the picture in host memory.
pub fn measure(
    runner: &mut Runner,
    source: &Arc<Raster>,
    steps: &[Step],
    patience: Duration,
    cancel: &Cancel,
) -> Result<Timings> {
    let mut run = || {
        runner.forget();
        let whole = runner.run(source, steps, cancel)?.timings;
        if whole.overlapped.is_none() {
            return Ok(whole);
        }
        // Parts that overlap slow each other a little, so compute and download are timed again alone.
        runner.forget_results();
        runner.run(source, steps, cancel).map(|alone| Timings { overlapped: whole.overlapped, ..alone.timings })
    };
    run()?;
    let (mut runs, start) = (Vec::new(), Instant::now());
    while runs.len() < FEWEST_RUNS || (runs.len() < MOST_RUNS && start.elapsed() < patience) {
        runs.push(run()?);
    }
    let median = |part: &dyn Fn(&Timings) -> Option<Duration>| {
        let mut times: Vec<_> = runs.iter().filter_map(part).collect();
        times.sort();
        times.get(times.len() / 2).copied()
    };
    Ok(Timings {
        upload: median(&|run| run.upload),
        steps: (0..steps.len()).filter_map(|index| median(&|run| run.steps.get(index).copied())).collect(),
        download: median(&|run| run.download),
        overlapped: median(&|run| run.overlapped),
    })
}
