//! The model's answer to a prompt: logits of where the object is, as a step takes them and a project stores them.

use std::fmt;
use std::io::{Read, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;

use crate::imgproc::components::bounds_of;

/// The side of a prior's planes.
pub const PRIOR_SIDE: usize = 256;
const PLANE_BYTES: usize = PRIOR_SIDE * PRIOR_SIDE;
/// A fingerprint and four edges.
const HEADER_BYTES: usize = 20;
const STEPS_A_LOGIT: f32 = 4.0;
/// Past this the model is simply sure, and the flat areas make the text short.
const SUREST_LOGIT: f32 = 8.0;

/// Written as Base64 of a zlib stream: the fingerprint and the window, little-endian, the planes, and one more byte
/// if it is doubtful.
#[derive(Clone, PartialEq)]
pub struct Prior {
    /// Of the picture, the rectangle and the marks that it was made for.
    pub fingerprint: u32,
    /// What the planes cover: left, top, right and bottom, as fractions of the picture.
    window: [f32; 4],
    /// The answer to the rectangle alone, and then, if they change it, to the strokes as well.
    planes: Vec<i8>,
    /// Whether the model chose a subject, and was unsure of it.
    pub is_doubtful: bool,
}

impl Prior {
    /// Each plane has `PRIOR_SIDE` rows of logits, which are positive on the object.
    pub fn new(fingerprint: u32, window: [f32; 4], unstroked: &[f32], stroked: Option<&[f32]>) -> Self {
        let step = |logit: &f32| (logit.clamp(-SUREST_LOGIT, SUREST_LOGIT) * STEPS_A_LOGIT).round() as i8;
        let planes = unstroked.iter().chain(stroked.unwrap_or_default()).map(step).collect();
        Self { fingerprint, window, planes, is_doubtful: false }
    }

    /// The left, top, right and bottom of the object, with strokes or without, in fractions of the picture.
    pub fn bounds(&self) -> Option<[f32; 4]> {
        let cells = (0..self.planes.len()).filter(|&index| self.planes[index] > 0);
        let [left, top, right, bottom] = bounds_of(cells.map(|index| index % PLANE_BYTES), PRIOR_SIDE)?;
        let along = |axis: usize, edge: usize| {
            self.window[axis] + (self.window[axis + 2] - self.window[axis]) * edge as f32 / PRIOR_SIDE as f32
        };
        Some([along(0, left), along(1, top), along(0, right), along(1, bottom)])
    }

    /// The logit at a place given in fractions of the picture.
    pub fn logit(&self, place: [f32; 2], with_strokes: bool) -> f32 {
        let plane = &self.planes[if with_strokes { self.planes.len() - PLANE_BYTES } else { 0 }..];
        let [(x, across), (y, down)] = [0, 1].map(|axis| {
            let share = (place[axis] - self.window[axis]) / (self.window[axis + 2] - self.window[axis]);
            let position = (share * PRIOR_SIDE as f32 - 0.5).clamp(0.0, (PRIOR_SIDE - 1) as f32);
            let before = (position as usize).min(PRIOR_SIDE - 2);
            (before, position - before as f32)
        });
        let mix = |first: f32, second: f32, share: f32| first + (second - first) * share;
        let row = |y: usize| mix(plane[y * PRIOR_SIDE + x].into(), plane[y * PRIOR_SIDE + x + 1].into(), across);
        mix(row(y), row(y + 1), down) / STEPS_A_LOGIT
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (packed, mut bytes) = (BASE64_STANDARD.decode(text).ok()?, Vec::new());
        let too_many = HEADER_BYTES + 2 * PLANE_BYTES + 2;
        ZlibDecoder::new(&packed[..]).take(too_many as u64).read_to_end(&mut bytes).ok()?;
        let (header, planes) = bytes.split_at_checked(HEADER_BYTES)?;
        let [fingerprint, window @ ..]: [[u8; 4]; 5] = header.as_chunks().0.try_into().ok()?;
        let window @ [left, top, right, bottom] = window.map(f32::from_le_bytes);
        let (planes, doubt) = planes.split_at(planes.len() - planes.len() % 2);
        let is_whole = [PLANE_BYTES, 2 * PLANE_BYTES].contains(&planes.len());
        let is_inside = window.iter().all(|edge| (0.0..=1.0).contains(edge)) && left < right && top < bottom;
        let (fingerprint, planes) = (u32::from_le_bytes(fingerprint), bytemuck::cast_slice(planes).to_vec());
        (is_whole && is_inside).then_some(Self { fingerprint, window, planes, is_doubtful: !doubt.is_empty() })
    }
}

impl fmt::Display for Prior {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let window = self.window.map(f32::to_le_bytes);
        let doubt: &[u8] = if self.is_doubtful { &[1] } else { &[] };
        let bytes = [&self.fingerprint.to_le_bytes(), window.as_flattened(), bytemuck::cast_slice(&self.planes), doubt];
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
        let packed = encoder.write_all(&bytes.concat()).and_then(|()| encoder.finish()).map_err(|_| fmt::Error)?;
        formatter.write_str(&BASE64_STANDARD.encode(packed))
    }
}

impl fmt::Debug for Prior {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Prior({:08x}, {:?})", self.fingerprint, self.window)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Rises to the right from the middle of its window, and with strokes falls instead.
    fn ramp() -> Prior {
        let rising: Vec<f32> = (0..PLANE_BYTES).map(|index| ((index % PRIOR_SIDE) as f32 - 127.0) / 4.0).collect();
        let falling: Vec<f32> = rising.iter().map(|logit| -logit).collect();
        Prior::new(7, [0.5, 0.0, 1.0, 0.25], &rising, Some(&falling))
    }

    #[test]
    fn logits_lie_in_the_window_and_mix_linearly() {
        assert_eq!([false, true].map(|with_strokes| ramp().logit([0.75, 0.1], with_strokes)), [0.125, -0.125]);
        assert_eq!([0.0, 1.0].map(|x| ramp().logit([x, 0.9], false)), [-SUREST_LOGIT, SUREST_LOGIT]);
    }

    #[test]
    fn the_text_reads_back_whole_or_not_at_all() {
        let text = ramp().to_string();
        assert_eq!(Prior::parse(&text), Some(ramp()));
        let doubtful = Prior { is_doubtful: true, ..ramp() };
        assert_eq!(Prior::parse(&doubtful.to_string()), Some(doubtful));
        assert_eq!(Prior::parse(&text[..text.len() - 8]), None);
        assert_eq!(Prior::parse(&Prior { window: [0.5; 4], ..ramp() }.to_string()), None);
    }
}
