//! How hard to compress. The fast compressor finds no repeats, which costs a photo little and a screenshot fivefold.

use png::{BitDepth, ColorType, DeflateCompression, Encoder, Filter, Info};
use rayon::prelude::*;

use crate::codec::cause::Coded;
use crate::raster::{Depth, Raster, Shape};

/// The trial is on this many bands of rows, each of about this size.
const BANDS: usize = 8;
const BAND_BYTES: usize = 48 << 10;

#[derive(Clone, Copy)]
pub struct Effort(DeflateCompression, Filter);

const FAST: Effort = Effort(DeflateCompression::FdeflateUltraFast, Filter::Adaptive);
/// Filters hide the repeats in text and flat colour, and help with gradients.
const THOROUGH: [Effort; 2] =
    [Effort(DeflateCompression::Level(5), Filter::NoFilter), Effort(DeflateCompression::Level(5), Filter::Adaptive)];

impl Effort {
    pub fn apply(self, encoder: &mut Encoder<&mut Vec<u8>>) {
        encoder.set_deflate_compression(self.0);
        encoder.set_filter(self.1);
    }

    fn size_of(self, rows: &[u8], shape: Shape) -> Coded<usize> {
        let mut file = Vec::new();
        let mut encoder =
            Encoder::with_info(&mut file, header(shape.with_size(shape.width, rows.len() / shape.row_bytes())))?;
        self.apply(&mut encoder);
        encoder.write_header()?.write_image_data(rows)?;
        Ok(file.len())
    }
}

pub fn header<'a>(Shape { width, height, channels, depth }: Shape) -> Info<'a> {
    let mut info = Info::with_size(width as u32, height as u32);
    info.color_type =
        [ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba][channels.count() - 1];
    info.bit_depth = if depth == Depth::U8 { BitDepth::Eight } else { BitDepth::Sixteen };
    info
}

/// Thorough only where a trial shows that it saves two fifths.
pub fn choose(raster: &Raster) -> Coded<Effort> {
    let shape = raster.shape();
    let bands = raster.bytes().chunks(BAND_BYTES.next_multiple_of(shape.row_bytes()));
    let step = bands.len().div_ceil(BANDS);
    let rows = bands.skip(step / 2).step_by(step).collect::<Vec<_>>().concat();
    if !looks_drawn(&rows, shape.row_bytes() / shape.width) {
        return Ok(FAST);
    }
    let sizes = THOROUGH.par_iter().map(|effort| effort.size_of(&rows, shape)).collect::<Coded<Vec<_>>>()?;
    let best = usize::from(sizes[1] < sizes[0]);
    Ok(if 5 * sizes[best] < 3 * FAST.size_of(&rows, shape)? { THOROUGH[best] } else { FAST })
}

/// Whether many pixels equal their neighbour, or the one beyond it as in a dither. This spares photos the trial.
fn looks_drawn(rows: &[u8], pixel_bytes: usize) -> bool {
    let runs = rows.windows(3 * pixel_bytes).step_by(7 * pixel_bytes);
    let count = runs.len();
    let repeats = |run: &&[u8]| run.chunks(pixel_bytes).skip(1).any(|pixel| pixel == &run[..pixel_bytes]);
    4 * runs.filter(repeats).count() > count
}
