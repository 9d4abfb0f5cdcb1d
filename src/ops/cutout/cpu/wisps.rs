//! Wires, whiskers and stray hairs, which are too thin for the coarse grid to see.

use std::sync::Mutex;

use super::Cpu;
use super::planes::{Grid, Pixel, distance_squared};
use super::solver::colour_evidence;
use crate::cpu::lock;
use crate::error::Result;
use crate::ops::cutout::coarse::{DIRECTIONS, NAT, REMOVED};
use crate::ops::cutout::marks::certainty;
use crate::ops::cutout::pipeline::Wisps;
use crate::raster::Raster;

/// The label of a pixel that may be part of a wisp.
const CANDIDATE: u8 = 128;
/// A candidate's squared difference from the mean around it, and its colour's evidence, exceed these.
const LEAST_CONTRAST: i32 = 100;
const LEAST_EVIDENCE: i32 = 3 * NAT;

impl Cpu {
    pub(super) fn add_wisps(&self, labels: &mut Raster, wisps: &Wisps<Raster>) -> Result<()> {
        let (pixels, means, rough) =
            (Grid::<Pixel>::of(wisps.pixels), Grid::of(wisps.means), Grid::<u8>::of(wisps.rough));
        let candidates = Mutex::new(Vec::new());
        self.fill_rows(labels, |y, labels: &mut [u8]| {
            let (means, rough) = (means.row(y >> wisps.means_shift), rough.row(y >> wisps.rough_shift));
            let mut found = Vec::new();
            for (x, (label, &pixel)) in labels.iter_mut().zip(pixels.row(y)).enumerate() {
                if *label == 0
                    && certainty(pixel[3]).is_none()
                    && distance_squared(pixel, means[x >> wisps.means_shift]) > LEAST_CONTRAST
                    && rough[x >> wisps.rough_shift] != REMOVED
                    && colour_evidence(pixel, wisps.models) > LEAST_EVIDENCE
                {
                    *label = CANDIDATE;
                    found.push([x as i32, y as i32]);
                }
            }
            lock(&candidates).append(&mut found);
        })?;
        let mut component = Vec::new();
        for seeds in lock(&candidates).chunks(1 << 12) {
            seeds.iter().for_each(|&seed| settle_component(labels, seed, wisps.least_pixels as usize, &mut component));
            self.cancel.check()?;
        }
        Ok(())
    }
}

/// The candidates joined to `seed` become object if they are enough and touch it, and else background.
fn settle_component(labels: &mut Raster, seed: [i32; 2], least_pixels: usize, component: &mut Vec<[i32; 2]>) {
    let (width, height, labels) = (labels.width(), labels.height(), labels.bytes_mut());
    let index =
        |[x, y]: [i32; 2]| ((x as usize) < width && (y as usize) < height).then(|| y as usize * width + x as usize);
    let (mut touches, mut visited) = (false, 0);
    component.clear();
    component.extend(index(seed).filter(|&seed| labels[seed] == CANDIDATE).map(|_| seed));
    while let Some(&[x, y]) = component.get(visited) {
        for [across, down] in [[0, 0]].into_iter().chain(DIRECTIONS) {
            let Some(next) = index([x + across, y + down]) else { continue };
            touches |= labels[next] == 255;
            if labels[next] == CANDIDATE {
                labels[next] = 0;
                component.extend((across != 0 || down != 0).then_some([x + across, y + down]));
            }
        }
        visited += 1;
    }
    if touches && component.len() >= least_pixels {
        component.iter().filter_map(|&place| index(place)).for_each(|place| labels[place] = 255);
    }
}
