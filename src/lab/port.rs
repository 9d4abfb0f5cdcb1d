//! How a picture lies in a kernel's buffer.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::host::Scalar;
use crate::codec::Layout;
use crate::raster::{Channels, Depth, FloatScale, Raster, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Format {
    pub channels: usize,
    pub scalar: Scalar,
    pub blue_first: bool,
    /// Each channel is a picture of its own, one after the other.
    pub is_planar: bool,
    /// White is 255 and not 1, for samples that are not bytes or unsigned shorts.
    pub in_levels: bool,
}

impl From<Layout> for Format {
    fn from(Layout { channels, blue_first, sample_bytes }: Layout) -> Self {
        let scalar = if sample_bytes == 4 { Scalar::Float(4) } else { Scalar::Unsigned(sample_bytes) };
        Self { channels: channels.count(), scalar, blue_first, is_planar: false, in_levels: false }
    }
}

impl Format {
    pub fn depth(self) -> Depth {
        match self.scalar {
            Scalar::Unsigned(1) => Depth::U8,
            Scalar::Unsigned(2) => Depth::U16,
            _ => Depth::F32(if self.in_levels { FloatScale::EightBit } else { FloatScale::Unit }),
        }
    }

    pub fn row_bytes(self, width: usize) -> usize {
        width * self.scalar.bytes() * if self.is_planar { 1 } else { self.channels }
    }

    /// What the kernel gets. Floats that go to floats keep their values.
    pub fn convert(self, picture: &Raster) -> Raster {
        let own = picture.shape().depth;
        picture
            .converted(
                Channels::ALL[self.channels - 1],
                if own.is_float() && self.scalar.is_float() { own } else { self.depth() },
            )
            .into_owned()
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let order = if self.blue_first { ["grey", "greya", "bgr", "bgra"] } else { ["grey", "greya", "rgb", "rgba"] };
        let kind = match self.scalar {
            Scalar::Float(_) => "f",
            Scalar::Signed(_) => "i",
            _ => "",
        };
        write!(formatter, "{}{}{kind}", order[self.channels - 1], 8 * self.scalar.bytes())?;
        formatter.write_str(if self.is_planar { " in planes" } else { "" })?;
        formatter.write_str(if self.in_levels { " from 0 to 255" } else { "" })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Port {
    /// Its index in the plan.
    pub buffer: usize,
    pub format: Format,
    pub size: [usize; 2],
    pub pitch: usize,
}

impl Port {
    pub fn row_bytes(&self) -> usize {
        self.format.row_bytes(self.size[0])
    }

    pub fn rows(&self) -> usize {
        self.size[1] * if self.format.is_planar { self.format.channels } else { 1 }
    }

    pub fn bytes(&self) -> usize {
        self.pitch * self.rows()
    }

    /// Where the sample of a raster's channel starts.
    fn sample(&self, x: usize, y: usize, channel: usize) -> usize {
        let Format { channels, scalar, blue_first, is_planar, .. } = self.format;
        let channel = if blue_first && channels > 2 && channel < 3 { 2 - channel } else { channel };
        match is_planar {
            true => (channel * self.size[1] + y) * self.pitch + x * scalar.bytes(),
            false => y * self.pitch + (x * channels + channel) * scalar.bytes(),
        }
    }

    /// In a raster's order.
    fn samples(&self) -> impl Iterator<Item = usize> {
        self.pixels().flat_map(move |[x, y]| (0..self.format.channels).map(move |channel| self.sample(x, y, channel)))
    }

    pub fn pixels(&self) -> impl Iterator<Item = [usize; 2]> + use<> {
        let [width, height] = self.size;
        (0..height).flat_map(move |y| (0..width).map(move |x| [x, y]))
    }

    /// The offsets of all its bytes.
    pub fn pixel(&self, [x, y]: [usize; 2]) -> impl Iterator<Item = usize> {
        (0..self.format.channels)
            .map(move |channel| self.sample(x, y, channel))
            .flat_map(|start| start..start + self.format.scalar.bytes())
    }

    pub fn pixel_at(&self, offset: usize) -> Option<[usize; 2]> {
        (offset < self.bytes() && offset % self.pitch < self.row_bytes())
            .then(|| [offset % self.pitch / self.format.row_bytes(1), offset / self.pitch % self.size[1]])
    }

    /// As tight rows. The raster is one that `Format::convert` gave.
    pub fn store(&self, raster: &Raster) -> Vec<u8> {
        let tight = Self { pitch: self.row_bytes(), ..*self };
        let scalar = self.format.scalar;
        let mut bytes = vec![0; tight.bytes()];
        for (at, sample) in tight.samples().zip(raster.bytes().chunks(raster.shape().depth.bytes())) {
            match scalar {
                Scalar::Unsigned(1 | 2) | Scalar::Float(4) => bytes[at..][..sample.len()].copy_from_slice(sample),
                _ => {
                    let value = Scalar::Float(4).decode(sample);
                    bytes[at..]
                        .iter_mut()
                        .zip(scalar.encode(if scalar.is_float() { value } else { value.round() }))
                        .for_each(|(to, byte)| *to = byte);
                }
            }
        }
        bytes
    }

    /// What lies past the end of `bytes` is black.
    pub fn read(&self, bytes: &[u8]) -> Raster {
        let ([width, height], scalar) = (self.size, self.format.scalar);
        let mut raster = Raster::zeroed(Shape {
            width,
            height,
            channels: Channels::ALL[self.format.channels - 1],
            depth: self.format.depth(),
        });
        for (at, sample) in self.samples().zip(raster.bytes_mut().chunks_mut(self.format.depth().bytes())) {
            match (scalar, bytes.get(at..at + scalar.bytes())) {
                (Scalar::Unsigned(1 | 2) | Scalar::Float(4), Some(stored)) => sample.copy_from_slice(stored),
                (_, Some(stored)) => sample.copy_from_slice(&(scalar.decode(stored) as f32).to_ne_bytes()),
                (_, None) => {}
            }
        }
        raster
    }
}

impl fmt::Display for Port {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}×{} {}", self.size[0], self.size[1], self.format)?;
        if self.pitch == self.row_bytes() { Ok(()) } else { write!(formatter, ", pitch {}", self.pitch) }
    }
}
