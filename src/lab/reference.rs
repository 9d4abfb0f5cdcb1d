//! Finding the operation that a kernel comes closest to, from what it makes of a picture of noise.

use std::sync::Arc;

use crate::cancel::Cancel;
use crate::compare::Filter;
use crate::engine::Runner;
use crate::error::Result;
use crate::ops::Step;
use crate::raster::{Channels, Depth, Raster, Shape};

/// Mean errors in 8-bit levels. Within the first a kernel is that operation, give or take rounding.
const NEAR: f64 = 1.5;
/// A kernel that changes the size or drops the colour can be little else, so it may be further off.
const PLAUSIBLE: f64 = 16.0;
/// What a later and less usual candidate must gain.
const MARGIN: f64 = 0.15;
/// Pixels this near the edge are left to the border rule.
const FRAME: usize = 8;

/// Coarse patches with fine grain on them, so that both edges and weights show.
pub fn test_picture([width, height]: [usize; 2]) -> Raster {
    let dice = |x: usize, y: usize, channel: usize| {
        let mixed = ((x * 7919 + y * 104_729 + channel * 15_485_863 + 1) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 56) as usize
    };
    let level = |at: usize| {
        let x = at / 3 % width;
        let y = at / 3 / width;
        let channel = at % 3;
        (32 + dice(x / 11, y / 9, channel + 3) / 2 + dice(x, y, 6) / 8 + dice(x, y, channel) / 8) as u8
    };
    Raster::from_samples(width, height, Channels::Rgb, &(0..3 * width * height).map(level).collect::<Vec<_>>())
}

/// Such as `sobel smooth=none`, which `Step::from_words` reads.
pub fn words(step: &Step) -> String {
    let settings = step.settings.changed().map(|(param, value)| match value.to_string() {
        text if text == "true" => format!(" {}", param.name),
        text if text.contains(' ') => format!(" {}='{text}'", param.name),
        text => format!(" {}={text}", param.name),
    });
    [step.operation.name.to_owned()].into_iter().chain(settings).collect()
}

struct Judge<'a> {
    input: Arc<Raster>,
    output: Raster,
    unwritten: &'a [bool],
    cancel: &'a Cancel,
}

impl Judge<'_> {
    /// The mean error inside a frame. What the operation saturates is left out, as a kernel may have let it overflow.
    fn error(&self, words: &str, frame: usize) -> Option<f64> {
        let step = Step::from_words(words).ok()?;
        let expected = Runner::cpu().without_cache().run(&self.input, &[step], self.cancel).ok()?.raster;
        let shape @ Shape { width, height, channels, .. } = self.output.shape();
        let expected = Some(expected.converted(channels, shape.depth)).filter(|expected| expected.shape() == shape)?;
        let (frame, stride) = (frame.min(width.min(height) / 4), (shape.pixels() / 20_000) | 1);
        let inside = |at: &usize| {
            (frame..width - frame).contains(&(at % width))
                && (frame..height - frame).contains(&(at / width))
                && !self.unwritten[*at]
        };
        let samples = (0..shape.pixels())
            .step_by(stride)
            .filter(inside)
            .flat_map(|at| (0..channels.colours()).map(move |channel| (at % width, at / width, channel)));
        let pairs: Vec<_> = samples
            .map(|(x, y, channel)| [&*expected, &self.output].map(|raster| f64::from(raster.value(x, y, channel))))
            .collect();
        let errors: Vec<_> = pairs
            .iter()
            .filter(|[expected, _]| *expected < 255.0 || !words.starts_with("sobel"))
            .map(|[expected, found]| (expected - found).abs())
            .collect();
        (2 * errors.len() > pairs.len()).then(|| errors.iter().sum::<f64>() / errors.len() as f64)
    }

    fn best(&self, candidates: impl IntoIterator<Item = String>, frame: usize) -> Option<(f64, String)> {
        let judged = candidates.into_iter().filter_map(|words| Some((self.error(&words, frame)?, words)));
        judged.reduce(
            |best, next| if next.0 < best.0 - MARGIN * if frame == 0 { 0.01 } else { 1.0 } { next } else { best },
        )
    }

    fn threshold(&self) -> Option<String> {
        let luma = self.input.converted(Channels::Grey, Depth::U8);
        let pixels = (0..luma.shape().pixels()).map(|at| (at % luma.width(), at / luma.width()));
        let [dark, light] = [false, true].map(|is_light| {
            pixels
                .clone()
                .filter(|&(x, y)| (self.output.value(x, y, 0) > 127.0) == is_light)
                .map(|(x, y)| luma.value(x, y, 0) as u8)
                .min()
        });
        dark.zip(light).map(|(dark, light)| {
            format!("levels threshold={}{}", dark.max(light), if dark > light { " invert" } else { "" })
        })
    }

    /// Whether each pixel is one of the input's from about its own place, as by any rule for the nearest.
    fn picks_pixels(&self) -> bool {
        let ([width, height], from) = (self.output.shape().size(), self.input.shape().size());
        let around = |at: usize, length: usize, from: usize| {
            (at * from / length).saturating_sub(1)..from.min((at + 1) * from / length + 2)
        };
        (0..width * height).filter(|&at| !self.unwritten[at]).map(|at| (at % width, at / width)).all(|(x, y)| {
            let mut sources = around(y, height, from[1]).flat_map(|y| around(x, width, from[0]).map(move |x| (x, y)));
            sources.any(|(left, top)| self.input.value(left, top, 0) == self.output.value(x, y, 0))
        })
    }

    fn linear(&self) -> Vec<String> {
        let width = self.output.width();
        let Some(filter) = Filter::fit(&self.input, &self.output, |x, y| !self.unwritten[y * width + x])
            .filter(|filter| !filter.mixes)
        else {
            return Vec::new();
        };
        let sigma = filter.sigma().map(|sigma| format!("blur sigma={sigma:.1}"));
        let offset =
            if filter.offset.abs() < 1.0 { String::new() } else { format!(" offset={}", filter.offset.round()) };
        let convolve = match filter.whole() {
            Some((weights, divisor))
                if weights.len() > 1
                    && weights.iter().all(|weight| *weight == 1)
                    && divisor == weights.len() as i64 =>
            {
                format!("convolve box={}", filter.side())
            }
            _ => {
                let (matrix, divisor) = filter.matrix();
                format!("convolve matrix='{matrix}' divisor={divisor}")
            }
        };
        [convolve + &offset].into_iter().chain(sigma).collect()
    }
}

/// None if the kernel is like none.
pub fn closest(input: &Arc<Raster>, output: &Raster, unwritten: &[bool], cancel: &Cancel) -> Result<Option<Step>> {
    let in_levels = |raster: &Raster| raster.converted(raster.shape().channels, Depth::U8).into_owned();
    let judge = Judge { input: Arc::new(in_levels(input)), output: in_levels(output), unwritten, cancel };
    let ([width, height], each) =
        (output.shape().size(), |all: &[&str]| all.iter().map(|words| (*words).to_owned()).collect::<Vec<_>>());
    let mut candidates = each(&["crop rotate=90", "crop rotate=-90", "crop rotate=90 flip=horizontal"]);
    let mut plausible = Vec::new();
    if input.shape().size() != [width, height] {
        let filters =
            ["bilinear no-antialias", "nearest", "bicubic no-antialias", "area", "bilinear", "bicubic", "lanczos3"];
        plausible.extend(filters.map(|filter| format!("resize width={width} height={height} filter={filter}")));
    } else {
        let loses_colour = input.shape().channels.has_colour() && !output.shape().channels.has_colour();
        let greys = each(&["grey", "grey weights=709", "grey weights=mean"]);
        if loses_colour {
            plausible.extend(greys)
        } else {
            candidates.extend(each(&["convolve box=1"]).into_iter().chain(greys))
        }
        candidates.extend(each(&[
            "levels invert",
            "crop flip=horizontal",
            "crop flip=vertical",
            "crop rotate=180",
            "median radius=1",
            "median radius=2",
            "median radius=3",
            "median radius=4",
            "median radius=5",
        ]));
        candidates.extend(["l1", "l2"].into_iter().flat_map(|show| {
            [1.0, 2.0, 0.5, 0.25, 4.0].map(|gain| format!("sobel smooth=none show={show} gain={gain}"))
        }));
        candidates.extend(each(&["sobel"]).into_iter().chain(judge.threshold()));
    }
    let is_near = |(error, _): &(f64, String)| *error <= NEAR;
    let found = judge.best(plausible.iter().cloned().chain(candidates), FRAME).filter(is_near);
    let found = found.or_else(|| judge.best(judge.linear(), FRAME).filter(is_near));
    // What is shifted looks most like whatever blurs most, so the usual filter is taken.
    let found = found.or_else(|| {
        let usual = if judge.picks_pixels() { "nearest" } else { "bilinear no-" };
        let usual = plausible.into_iter().filter(|words| !words.starts_with("resize") || words.contains(usual));
        judge.best(usual, FRAME).filter(|(error, _)| *error <= PLAUSIBLE)
    });
    cancel.check()?;
    let Some((_, words)) = found else { return Ok(None) };
    let bordered = judge.best(["clamp", "mirror", "zero", "wrap"].map(|border| format!("{words} border={border}")), 0);
    Step::from_words(&bordered.map_or(words, |(_, words)| words)).map(Some)
}
