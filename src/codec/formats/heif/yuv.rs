//! From a video codec's planes to a raster.

use rayon::prelude::*;

use crate::codec::cause::{Coded, DAMAGED, refusal};
use crate::codec::colour::models::LumaWeights;
use crate::raster::{Channels, Depth, Raster, Sample, Shape, with_sample};

pub struct Plane {
    pub samples: Vec<u16>,
    pub width: usize,
    pub bits: u8,
}

pub struct Frame {
    /// Luma, and two of chroma unless the picture is grey.
    pub planes: Vec<Plane>,
    /// H.273's codes for the primaries and the transfer function.
    pub colour: [u16; 2],
    /// H.273's code for how the planes become red, green and blue.
    pub matrix: u16,
    pub is_full_range: bool,
}

/// The matrix whose planes are green, blue and red, as in a lossless file.
const IDENTITY: u16 = 0;

impl Plane {
    fn height(&self) -> usize {
        self.samples.len() / self.width
    }

    fn row(&self, y: usize) -> &[u16] {
        &self.samples[y.min(self.height() - 1) * self.width..][..self.width]
    }

    /// Row `y` at the size of `luma`. Subsampled chroma lies midway between the pixels that it covers.
    fn upsample_row(&self, y: usize, luma: &Plane, scratch: &mut Vec<f32>, output: &mut [f32]) {
        let (near, far) = match self.height() < luma.height() {
            true => (self.row(y / 2), self.row(if y % 2 == 1 { y / 2 + 1 } else { (y / 2).saturating_sub(1) })),
            false => (self.row(y), self.row(y)),
        };
        let blended = near.iter().zip(far).map(|(near, far)| 0.75 * f32::from(*near) + 0.25 * f32::from(*far));
        if self.width == luma.width {
            return output.iter_mut().zip(blended).for_each(|(output, value)| *output = value);
        }
        scratch.clear();
        scratch.push(0.0);
        scratch.extend(blended);
        scratch[0] = scratch[1];
        scratch.push(scratch[self.width]);
        for (pair, three) in output.as_chunks_mut::<2>().0.iter_mut().zip(scratch.windows(3)) {
            *pair = [three[0], three[2]].map(|beside| 0.75 * three[1] + 0.25 * beside);
        }
    }
}

impl Frame {
    /// `size` is the container's, which may leave out padding.
    pub fn to_raster(&self, size: [usize; 2]) -> Coded<Raster> {
        if self.planes.iter().any(|plane| plane.samples.is_empty() || !(8..=16).contains(&plane.bits)) {
            return Err(DAMAGED.into());
        }
        let luma = &self.planes[0];
        // Old versions of libheif state the size after turning, which the frame does not cover.
        let fits = size[0] <= luma.width && size[1] <= luma.height();
        let [width, height] = if fits { size } else { [luma.width, luma.height()] };
        let depth = if luma.bits == 8 { Depth::U8 } else { Depth::U16 };
        let mut raster = Raster::for_overwrite(Shape {
            width,
            height,
            channels: Channels::new(self.planes.len() > 1, false),
            depth,
        });
        if self.planes.len() == 1 {
            with_sample!(depth, T => self.fill_grey::<T>(&mut raster));
        } else {
            with_sample!(depth, T => self.fill_colour::<T>(self.to_rgb_matrix()?, &mut raster));
        }
        Ok(raster)
    }

    /// The level that stands for zero in a plane, and how far above it one is.
    fn range(&self, index: usize) -> (f32, f32) {
        let (step, is_chroma) =
            (f32::from(1u16 << (self.planes[index].bits - 8)), index > 0 && self.matrix != IDENTITY);
        match (self.is_full_range, is_chroma) {
            (true, false) => (0.0, 256.0 * step - 1.0),
            (true, true) => (128.0 * step, 256.0 * step - 1.0),
            (false, false) => (16.0 * step, 219.0 * step),
            (false, true) => (128.0 * step, 224.0 * step),
        }
    }

    fn to_rgb_matrix(&self) -> Coded<[[f32; 3]; 3]> {
        const BT_2020_PRIMARIES: u16 = 9;
        let weights = match self.matrix {
            IDENTITY => return Ok([[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]),
            // YCgCo.
            8 => return Ok([[1.0, -1.0, 1.0], [1.0, 1.0, 0.0], [1.0, -1.0, -1.0]]),
            2 | 3 | 5 | 6 => LumaWeights::BT_601,
            4 => LumaWeights { red: 0.3, blue: 0.11 },
            7 => LumaWeights { red: 0.212, blue: 0.087 },
            // Code 12 takes its weights from the primaries.
            9 | 12 if self.matrix == 9 || self.colour[0] == BT_2020_PRIMARIES => {
                LumaWeights { red: 0.2627, blue: 0.0593 }
            }
            12 if self.colour[0] == 12 => LumaWeights { red: 0.229, blue: 0.0793 },
            1 | 12 => LumaWeights { red: 0.2126, blue: 0.0722 },
            code => return Err(refusal(&format!("colour matrix {code} HEIF")).into()),
        };
        Ok(weights.to_rgb_matrix())
    }

    fn fill_grey<T: Sample>(&self, raster: &mut Raster) {
        let (shape, (zero, span)) = (raster.shape(), self.range(0));
        let gain = shape.depth.white() / span;
        raster.samples_mut::<T>().par_chunks_mut(shape.width).enumerate().for_each(|(y, row)| {
            for (sample, level) in row.iter_mut().zip(self.planes[0].row(y)) {
                *sample = T::from_f32((f32::from(*level) - zero) * gain);
            }
        });
    }

    fn fill_colour<T: Sample>(&self, matrix: [[f32; 3]; 3], raster: &mut Raster) {
        let (shape, luma, ranges) = (raster.shape(), &self.planes[0], [0, 1, 2].map(|index| self.range(index)));
        let gains = matrix.map(|row| [0, 1, 2].map(|index| row[index] * shape.depth.white() / ranges[index].1));
        let rows = raster.samples_mut::<T>().par_chunks_mut(shape.row_samples()).with_min_len(32).enumerate();
        let buffers = || [Vec::new(), vec![0.0; luma.width + 1], vec![0.0; luma.width + 1]];
        rows.for_each_init(buffers, |[scratch, blues, reds], (y, row)| {
            self.planes[1].upsample_row(y, luma, scratch, blues);
            self.planes[2].upsample_row(y, luma, scratch, reds);
            let levels = luma.row(y).iter().zip(blues.iter().zip(reds.iter()));
            for (pixel, (luma, (blue, red))) in row.as_chunks_mut::<3>().0.iter_mut().zip(levels) {
                let [luma, blue, red] = [f32::from(*luma) - ranges[0].0, blue - ranges[1].0, red - ranges[2].0];
                for (sample, gain) in pixel.iter_mut().zip(&gains) {
                    *sample = T::from_f32(gain[0] * luma + gain[1] * blue + gain[2] * red);
                }
            }
        });
    }
}
