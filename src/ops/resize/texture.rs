//! Where the `texture` filter samples, and the CPU's imitation of the texture unit.

use crate::cpu::fill_bands;
use crate::error::Result;
use crate::imgproc::border::Border;
use crate::imgproc::linear_light::LinearLight;
use crate::imgproc::premultiply::{pack, unpack, with_alpha_stride};
use crate::ops::Job;
use crate::raster::{Raster, Shape, with_sample};

/// The unit places a sample to this fraction of a pixel.
pub const FRACTIONS: i64 = 256;
const BAND: usize = 8;

pub struct Sampling {
    /// For each output column, and each row: its place among the source's pixel centres, in fractions.
    pub places: [Vec<i64>; 2],
    pub border: Border,
}

impl Sampling {
    pub fn new(input: Shape, output: Shape, border: Border) -> Self {
        let places = [(input.width, output.width), (input.height, output.height)].map(|(source, target)| {
            let (source, target) = (source as i128, target as i128);
            (0..target)
                .map(|index| {
                    (((2 * index + 1) * source * i128::from(FRACTIONS) + target) / (2 * target)) as i64 - FRACTIONS / 2
                })
                .collect()
        });
        Self { places, border }
    }

    /// The two pixels either side of a place, and the second's share in fractions.
    fn neighbours(&self, place: i64, length: usize) -> ([usize; 2], i64) {
        let before = place.div_euclid(FRACTIONS) as isize;
        ([before, before + 1].map(|at| self.border.index(at, length)), place.rem_euclid(FRACTIONS))
    }
}

pub fn imitate(sampling: &Sampling, linear: Option<&LinearLight>, input: &Raster, job: &Job) -> Result<Raster> {
    let [across, down] = &sampling.places;
    let (shape, level) = (input.shape().with_size(across.len(), down.len()), job.simd);
    let columns: Vec<_> = across.iter().map(|place| sampling.neighbours(*place, input.width())).collect();
    let (channels, mut output) = (shape.channels.count(), Raster::for_overwrite(shape));
    let scratch = || vec![0.0; shape.row_samples()];
    with_sample!(shape.depth, T => with_alpha_stride!(shape.channels, A => {
        fill_bands(&mut output, BAND, &job.cancel, scratch, |values, top, band: &mut [T]| {
            for (row, place) in band.chunks_exact_mut(shape.row_samples()).zip(&down[top..]) {
                let (rows, below) = sampling.neighbours(*place, input.height());
                let [upper, lower] = rows.map(|y| input.row::<T>(y));
                for (pixel, &([left, right], beside)) in values.chunks_exact_mut(channels).zip(&columns) {
                    let corners = [(upper, left), (upper, right), (lower, left), (lower, right)];
                    let weights = corner_weights(beside, below);
                    for (channel, value) in pixel.iter_mut().enumerate() {
                        let terms = corners.iter().zip(weights).map(|((row, x), weight)| weight * unpack::<T, A>(row, x * channels + channel, linear));
                        *value = terms.sum();
                    }
                }
                pack(level, values, shape.channels, linear, row);
            }
        })
    }))?;
    Ok(output)
}

/// The unit keeps each of the four weights in 8 bits too.
fn corner_weights(beside: i64, below: i64) -> [f32; 4] {
    let both = (beside * below + FRACTIONS / 2) / FRACTIONS;
    [FRACTIONS - beside - below + both, beside - both, below - both, both]
        .map(|weight| weight as f32 / FRACTIONS as f32)
}
