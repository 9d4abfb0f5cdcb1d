//! Pixels as a kernel sees them: no header, a stated layout, and rows a pitch apart.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use super::{Loaded, Picture, load::plain_cause};
use crate::error::{Error, Result};
use crate::raster::{Channels, Depth, Raster, Sample, Shape, with_sample};

/// Written as channels and sample type together: `grey8`, `bgra8`, `rgb16`, `grey32f`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    pub channels: Channels,
    pub blue_first: bool,
    /// 1 or 2 for integers in the machine's own byte order, or 4 for floats from 0 to 1.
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
        if self.sample_bytes == 1 { Depth::U8 } else { Depth::U16 }
    }

    /// Where a raster's channel is stored.
    fn place(self, channel: usize) -> usize {
        if self.blue_first && channel < 3 { 2 - channel } else { channel }
    }

    /// `raster` has this layout's channels. The padding is zeros.
    pub fn store(self, raster: &Raster, pitch: usize) -> Vec<u8> {
        let (raster, count) = (raster.converted(self.channels, self.depth()), self.channels.count());
        let mut bytes = vec![0; pitch * raster.height()];
        for (y, row) in bytes.chunks_exact_mut(pitch).enumerate() {
            for (at, stored) in row.chunks_exact_mut(self.sample_bytes).take(raster.shape().row_samples()).enumerate() {
                let level = raster.value(at / count, y, self.place(at % count)) as u16;
                match self.sample_bytes {
                    1 => stored[0] = level as u8,
                    2 => stored.copy_from_slice(&level.to_ne_bytes()),
                    _ => stored.copy_from_slice(&(f32::from(level) / 65535.0).to_ne_bytes()),
                }
            }
        }
        bytes
    }

    /// `bytes` has `height` rows, though the last needs no padding.
    pub fn read(self, bytes: &[u8], [width, height]: [usize; 2], pitch: usize) -> Raster {
        let (shape, count) =
            (Shape { width, height, channels: self.channels, depth: self.depth() }, self.channels.count());
        let mut raster = Raster::for_overwrite(shape);
        with_sample!(shape.depth, T => for (row, stored) in raster.samples_mut::<T>().chunks_exact_mut(shape.row_samples()).zip(bytes.chunks(pitch)) {
            for (at, sample) in row.iter_mut().enumerate() {
                let stored = &stored[(at - at % count + self.place(at % count)) * self.sample_bytes..][..self.sample_bytes];
                *sample = match self.sample_bytes {
                    1 => T::from_f32(stored[0].into()),
                    2 => T::from_f32(bytemuck::pod_read_unaligned::<u16>(stored).into()),
                    _ => T::from_f32(bytemuck::pod_read_unaligned::<f32>(stored) * 65535.0),
                };
            }
        });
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
        let raster = layout.read(&std::fs::read(path).map_err(unreadable)?, self.size, pitch);
        Ok(Loaded { picture: Picture::from(raster), notices: Vec::new() })
    }
}
