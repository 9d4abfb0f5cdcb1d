//! Tests of the cutout, and the painted scenes that they share.

mod agreement;
mod flow;
mod guided;
mod hair;
mod shapes;
mod strokes;
mod subject;
mod views;

use crate::cancel::Cancel;
use crate::error::Result;
use crate::ops::testing::{noise, step};
use crate::ops::{Job, Step};
use crate::raster::{Channels, Depth, Raster, Shape};

const RED: [f64; 3] = [220.0, 30.0, 30.0];
const BLUE: [f64; 3] = [30.0, 60.0, 200.0];

/// An RGB picture of `colour` at each place, with a few levels of grain.
fn painted(width: usize, height: usize, colour: impl Fn(usize, usize) -> [f64; 3]) -> Raster {
    let mut picture = noise(Shape { width, height, channels: Channels::Rgb, depth: Depth::U8 }, 7);
    for (index, pixel) in picture.bytes_mut().as_chunks_mut::<3>().0.iter_mut().enumerate() {
        let colour = colour(index % width, index / width);
        *pixel = std::array::from_fn(|channel| (colour[channel] + f64::from(pixel[channel] % 9) - 4.0).round() as u8);
    }
    picture
}

/// A red object of this opacity over blue.
fn blended(width: usize, height: usize, alpha: impl Fn(usize, usize) -> f64) -> Raster {
    painted(width, height, |x, y| {
        std::array::from_fn(|channel| BLUE[channel] + alpha(x, y) * (RED[channel] - BLUE[channel]))
    })
}

fn scene(width: usize, height: usize, object: impl Fn(usize, usize) -> bool) -> Raster {
    blended(width, height, |x, y| f64::from(object(x, y)))
}

/// An object whose colours overlap its mottled background's, so that every stage has choices to make.
fn mottled(width: usize, height: usize) -> Raster {
    painted(width, height, |x, y| {
        let (across, down) = (x as f64 / width as f64, y as f64 / height as f64);
        let wave = |rate: f64| 45.0 * (rate * across + 3.0 * (rate * down).sin()).sin();
        let radius = (across - 0.5).hypot(down - 0.5) + 0.03 * (40.0 * across).sin();
        let inside = ((0.3 - radius) * 60.0).clamp(0.0, 1.0).max(f64::from(x == width / 2 && down < 0.5));
        [100.0 + wave(9.0) + 90.0 * inside, 120.0 + wave(14.0), 130.0 + wave(23.0) - 50.0 * inside]
    })
}

fn block(left: usize, top: usize, width: usize, height: usize) -> impl Fn(usize, usize) -> bool + Copy {
    move |x, y| (left..left + width).contains(&x) && (top..top + height).contains(&y)
}

fn from_middle(side: usize, x: usize, y: usize) -> f64 {
    (x as f64 - side as f64 / 2.0).hypot(y as f64 - side as f64 / 2.0)
}

fn cutout(words: &str, strokes: &str) -> Step {
    let mut step = step(&format!("cutout {words}"));
    step.settings.set_text("strokes", strokes).unwrap();
    step
}

/// A step whose parameter `name` is a grey file of `level` at each place.
fn with_file(
    words: &str,
    name: &str,
    [width, height]: [usize; 2],
    level: impl Fn(usize, usize) -> u8,
) -> (Step, tempfile::TempDir) {
    let (mut step, folder) = (cutout(words, ""), tempfile::tempdir().unwrap());
    let (path, mut bytes) = (folder.path().join("mask.pgm"), format!("P5\n{width} {height}\n255\n").into_bytes());
    bytes.extend((0..width * height).map(|index| level(index % width, index / width)));
    std::fs::write(&path, bytes).unwrap();
    step.settings.set_text(name, path.to_str().unwrap()).unwrap();
    (step, folder)
}

fn attempt(step: &Step, picture: &Raster) -> Result<Raster> {
    step.with_files(|path| Ok(crate::codec::load(path)?.picture.raster))?
        .plan(picture.shape())?
        .run_cpu(picture, &mut Job::new(&Cancel::default()))
}

fn cut(words: &str, picture: &Raster) -> Raster {
    attempt(&cutout(words, ""), picture).unwrap()
}

fn hard_mask(words: &str, strokes: &str, picture: &Raster) -> Raster {
    attempt(&cutout(&format!("edge=hard show=mask {words}"), strokes), picture).unwrap()
}

fn places(raster: &Raster) -> impl Iterator<Item = (usize, usize)> + use<> {
    let width = raster.width();
    (0..raster.shape().pixels()).map(move |index| (index % width, index / width))
}

fn wrong_pixels(mask: &Raster, object: impl Fn(usize, usize) -> bool) -> usize {
    places(mask)
        .filter(|&(x, y)| {
            u32::from(mask.sample(x, y, 0)) != mask.shape().depth.white() as u32 * u32::from(object(x, y))
        })
        .count()
}
