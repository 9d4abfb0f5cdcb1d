//! Pixels as a kernel sees them: no header, a stated layout, and rows a pitch apart.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use super::cause::plain_cause;
use super::load::Loaded;
use super::picture::Picture;
use crate::error::{Error, Result};
use crate::raster::{Channels, Depth, FloatScale, Raster, Shape, ensure_memory};

/// Written as channels and sample type together: `grey8`, `bgra8`, `rgb16`, `grey32f`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    pub channels: Channels,
    pub blue_first: bool,
    /// 1 or 2 for integers in the machine's own byte order, or 4 for floats, whose white is 1.
    pub sample_bytes: usize,
}

const ORDERS: [(&str, Channels, bool); 6] = [
    ("grey", Channels::Grey, false),
    ("greya", Channels::GreyAlpha, false),
    ("rgb", Channels::Rgb, false),
    ("rgba", Channels::Rgba, false),
    ("bgr", Channels::Rgb, true),
    ("bgra", Channels::Rgba, true),
];
const SAMPLES: [(&str, usize); 3] = [("8", 1), ("16", 2), ("32f", 4)];

impl Layout {
    pub fn pixel_bytes(self) -> usize {
        self.channels.count() * self.sample_bytes
    }

    pub fn depth(self) -> Depth {
        match self.sample_bytes {
            1 => Depth::U8,
            2 => Depth::U16,
            _ => Depth::F32(FloatScale::Unit),
        }
    }

    /// Copies a row to or from storage, which is the same exchange either way.
    fn copy_row(self, from: &[u8], to: &mut [u8]) {
        to.copy_from_slice(from);
        if self.blue_first {
            for pixel in to.chunks_exact_mut(self.pixel_bytes()) {
                let (first, rest) = pixel.split_at_mut(self.sample_bytes);
                first.swap_with_slice(&mut rest[self.sample_bytes..][..self.sample_bytes]);
            }
        }
    }

    /// Floats that are stored as floats keep their values, whatever their scale. The padding is zeros.
    #[cfg(test)]
    pub fn store(self, raster: &Raster, pitch: usize) -> Vec<u8> {
        let own = raster.shape().depth;
        let raster = raster.converted(self.channels, if own.bytes() == self.sample_bytes { own } else { self.depth() });
        let (row_bytes, mut bytes) = (raster.shape().row_bytes(), vec![0; pitch * raster.height()]);
        for (row, stored) in raster.bytes().chunks_exact(row_bytes).zip(bytes.chunks_exact_mut(pitch)) {
            self.copy_row(row, &mut stored[..row_bytes]);
        }
        bytes
    }

    /// `bytes` has `height` rows, though the last needs no padding.
    pub fn read(self, bytes: &[u8], [width, height]: [usize; 2], pitch: usize) -> Raster {
        let shape = Shape { width, height, channels: self.channels, depth: self.depth() };
        let mut raster = Raster::for_overwrite(shape);
        for (row, stored) in raster.bytes_mut().chunks_exact_mut(shape.row_bytes()).zip(bytes.chunks(pitch)) {
            self.copy_row(&stored[..row.len()], row);
        }
        raster
    }
}

impl FromStr for Layout {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let word = text.trim().to_lowercase().replace("gray", "grey");
        let layouts = ORDERS.iter().flat_map(|&(_, channels, blue_first)| {
            SAMPLES.map(|(_, sample_bytes)| Self { channels, blue_first, sample_bytes })
        });
        layouts.into_iter().find(|layout| layout.to_string() == word).ok_or_else(|| {
            Error::invalid(format!(
                "a layout is grey, greya, rgb, rgba, bgr or bgra followed by 8, 16 or 32f, not \"{text}\""
            ))
        })
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let order = ORDERS
            .iter()
            .find(|order| (order.1, order.2) == (self.channels, self.blue_first))
            .map_or("", |order| order.0);
        let sample = SAMPLES.iter().find(|sample| sample.1 == self.sample_bytes).map_or("", |sample| sample.0);
        write!(formatter, "{order}{sample}")
    }
}

/// Such as `640x480`.
pub fn parse_size(text: &str) -> Option<[usize; 2]> {
    let (width, height) = text.split_once(['x', 'X', '×'])?;
    Some([width.trim().parse().ok()?, height.trim().parse().ok()?]).filter(|sides| !sides.contains(&0))
}

/// What a raw dump does not say about itself. Written as `640x480,rgb8`, and `,2048` after that for a pitch in bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dump {
    size: [usize; 2],
    layout: Layout,
    pitch: usize,
}

impl FromStr for Dump {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let misspelt = || {
            Error::invalid(format!(
                "a raw dump is described as 640x480,rgb8 or, with a pitch in bytes, 640x480,rgb8,2048, not \"{text}\""
            ))
        };
        let (size, layout, pitch) = match text.split(',').collect::<Vec<_>>()[..] {
            [size, layout] => (size, layout, None),
            [size, layout, pitch] => {
                (size, layout, Some(pitch.trim().parse::<u32>().map_err(|_| misspelt())? as usize))
            }
            _ => return Err(misspelt()),
        };
        let (size @ [width, height], layout) = (parse_size(size).ok_or_else(misspelt)?, layout.parse::<Layout>()?);
        Shape { width, height, channels: layout.channels, depth: layout.depth() }.checked()?;
        let row_bytes = width * layout.pixel_bytes();
        match pitch.unwrap_or(row_bytes) {
            pitch if pitch < row_bytes => {
                Err(Error::invalid(format!("a pitch of {pitch} bytes is less than a row's {row_bytes}")))
            }
            pitch => Ok(Self { size, layout, pitch }),
        }
    }
}

impl Dump {
    #[cfg(feature = "gui")]
    pub fn is_named_like_one(path: &Path) -> bool {
        path.extension().is_some_and(|extension| {
            ["raw", "bin", "dat", "dump"].iter().any(|known| extension.eq_ignore_ascii_case(known))
        })
    }

    pub fn load(self, path: &Path) -> Result<Loaded> {
        let (Self { size: [width, height], layout, pitch }, unreadable) =
            (self, |cause| Error::open(path, plain_cause(&cause)));
        let (length, whole) = (std::fs::metadata(path).map_err(unreadable)?.len() as usize, pitch * height);
        if !(whole - pitch + width * layout.pixel_bytes()..=whole).contains(&length) {
            let hint = if length % height == 0 && length > whole {
                format!("; a pitch of {} would fit", length / height)
            } else {
                String::new()
            };
            return Err(Error::open(
                path,
                format!(
                    "it has {length} bytes, and {width}×{height} of {layout} with a pitch of {pitch} takes {whole}{hint}"
                ),
            ));
        }
        ensure_memory(2 * length).map_err(|cause| Error::open(path, cause))?;
        let raster = layout.read(&std::fs::read(path).map_err(unreadable)?, self.size, pitch);
        Ok(Loaded { picture: Picture::from(raster), notices: Vec::new() })
    }
}
