//! Masks and trimaps as people save them.

use crate::error::{Error, Result};
use crate::ops::Step;
use crate::param::Param;
use crate::raster::{Channels, Depth, Raster, Shape};

/// In a trimap, what is this close to black or white is certain. Soft brushes and JPEG leave such levels.
const CERTAIN_WITHIN: u8 = 15;

/// The picture in the file that `param` names, which must be of the input's size.
pub fn attached<'a>(step: &'a Step, param: &Param, input: Shape) -> Result<Option<&'a Raster>> {
    match (step.file(param)?, step.settings.file(param)) {
        (Some(file), Some(path)) if file.shape().size() != input.size() => Err(Error::invalid(format!(
            "{} must have the picture's size, {}×{}, but {} is {}×{}",
            param.name,
            input.width,
            input.height,
            path.display(),
            file.width(),
            file.height()
        ))),
        (file, _) => Ok(file.map(|file| &**file)),
    }
}

/// 8-bit grey, and not zero where the mask marks: on what is painted if it is a clear layer, on what is not black
/// if it has only two levels, and otherwise on its lighter half.
pub fn marked(mask: &Raster) -> Raster {
    let pairs = mask.converted(Channels::GreyAlpha, Depth::U16);
    let pairs = pairs.samples::<u16>().as_chunks::<2>().0;
    let is_painted = |&[_, alpha]: &[u16; 2]| alpha > u16::MAX / 2;
    let is_layer = !pairs.iter().all(is_painted);
    let lightest = pairs.iter().map(|[grey, _]| *grey).max().unwrap_or(0);
    let has_two_levels = pairs.iter().all(|[grey, _]| *grey == 0 || *grey == lightest);
    let darkest_marked = if has_two_levels { 1 } else { u16::MAX / 2 + 1 };
    let is_marked = |pair: &[u16; 2]| if is_layer { is_painted(pair) } else { pair[0] >= darkest_marked };
    let levels: Vec<u8> = pairs.iter().map(|pair| u8::from(is_marked(pair))).collect();
    Raster::from_samples(mask.width(), mask.height(), Channels::Grey, &levels)
}

/// 8-bit grey: 0 on certain background, 255 on certain object, and between them where it is unknown.
pub struct Trimap(pub Raster);

impl Trimap {
    /// What is transparent counts as black.
    pub fn of(file: &Raster) -> Self {
        let level = |&[grey, alpha]: &[u8; 2]| match (u32::from(grey) * u32::from(alpha) / 255) as u8 {
            ..=CERTAIN_WITHIN => 0,
            level if level >= 255 - CERTAIN_WITHIN => 255,
            level => level,
        };
        let levels: Vec<u8> =
            file.converted(Channels::GreyAlpha, Depth::U8).bytes().as_chunks().0.iter().map(level).collect();
        Self(Raster::from_samples(file.width(), file.height(), Channels::Grey, &levels))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_marks_what_its_maker_meant() {
        let masks = [
            Raster::from_samples::<u8>(3, 1, Channels::Grey, &[0, 1, 0]),
            Raster::from_samples::<u16>(3, 1, Channels::Grey, &[0, 1, 0]),
            Raster::from_samples::<u8>(3, 1, Channels::Grey, &[3, 200, 127]),
            Raster::from_samples::<u8>(3, 1, Channels::GreyAlpha, &[255, 0, 0, 255, 9, 20]),
            Raster::from_samples::<u8>(3, 1, Channels::Rgb, &[0, 0, 0, 255, 0, 0, 0, 0, 0]),
        ];
        for mask in masks {
            assert_eq!(marked(&mask).bytes(), [0, 1, 0], "{:?}", mask.bytes());
        }
    }

    #[test]
    fn nearly_black_and_nearly_white_are_certain() {
        let Trimap(levels) = Trimap::of(&Raster::from_samples::<u8>(4, 1, Channels::Grey, &[1, 64, 128, 254]));
        assert_eq!(levels.bytes(), [0, 64, 128, 255]);
    }
}
