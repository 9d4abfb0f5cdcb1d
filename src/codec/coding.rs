//! What a format's file provides: a reader, and perhaps a writer.

use super::cause::Coded;
use super::metadata::{Metadata, exif};
use super::source::Source;
use crate::raster::{Channels, Depth, Raster, Shape, ensure_memory};

pub const FIRST_FRAME: &str = "this is an animation, and only its first frame was read";
pub const PART_MISSING: &str = "the file is damaged or cut short, so part of the picture may be missing or wrong";
pub const GAIN_MAP: &str = "its HDR gain map was left out, so it looks as it does on an ordinary screen";
pub const METRES_AN_INCH: f64 = 0.0254;

pub struct Reader {
    pub extensions: &'static [&'static str],
    /// Is given the start of the file.
    pub recognises: fn(&[u8]) -> bool,
    pub decode: fn(&mut dyn Source) -> Coded<Decoded>,
}

/// `encode` gets a raster and metadata that have been fitted to what the other fields say the format holds.
pub struct Writer {
    pub name: &'static str,
    /// The usual one first.
    pub extensions: &'static [&'static str],
    /// The nearest channels that it holds.
    pub channels: fn(Channels) -> Channels,
    pub samples: Samples,
    /// Whether it holds the colour profile of a picture with these channels.
    pub holds_profile: fn(Channels) -> bool,
    pub holds_dpi: bool,
    pub holds_exif: bool,
    pub has_quality: bool,
    /// Whether it loses nothing when it is given no quality.
    pub is_lossless_by_default: bool,
    pub longest_side: usize,
    /// What it always gives up, to follow its name in a notice.
    pub caveat: Option<&'static str>,
    pub encode: Encode,
}

/// The last argument is the quality.
pub type Encode = fn(&Raster, &Metadata, Option<u8>) -> Coded<Vec<u8>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Samples {
    Bytes,
    Integers,
    Any,
    LinearFloats,
}

impl Writer {
    /// For a format that holds any 8-bit raster, and nothing besides.
    pub const fn basic(name: &'static str, extensions: &'static [&'static str], encode: Encode) -> Self {
        Self {
            name,
            extensions,
            channels: |channels| channels,
            samples: Samples::Bytes,
            holds_profile: |_| false,
            holds_dpi: false,
            holds_exif: false,
            has_quality: false,
            is_lossless_by_default: true,
            longest_side: usize::MAX,
            caveat: None,
            encode,
        }
    }
}

/// A picture as its file stores it.
pub struct Decoded {
    pub raster: Raster,
    pub metadata: Metadata,
    /// As in EXIF, where 1 is upright.
    pub orientation: u8,
    pub notices: Vec<String>,
}

impl From<Raster> for Decoded {
    fn from(raster: Raster) -> Self {
        Self { raster, metadata: Metadata::default(), orientation: 1, notices: Vec::new() }
    }
}

impl Decoded {
    pub fn notice_if(&mut self, applies: bool, notice: &str) {
        self.notices.extend(applies.then(|| notice.into()));
    }

    /// Damaged EXIF is common, and no reason to refuse the pixels.
    pub fn take_exif_block(&mut self, block: Option<&[u8]>) {
        if let Some(exif) = block.and_then(exif::Exif::parse) {
            self.take_exif(exif);
        }
    }

    pub fn take_exif(&mut self, exif: exif::Exif) {
        self.orientation = exif.orientation();
        self.metadata.dpi = self.metadata.dpi.or(exif.dpi());
        self.metadata.exif = exif.descriptive().into();
    }
}

/// Every decoder calls this with the size in the header, before it allocates. `working_bytes` is about how much
/// it needs for each pixel besides the raster.
pub fn admit(size: [u64; 2], channels: Channels, depth: Depth, working_bytes: usize) -> Coded<Shape> {
    let [width, height] = size.map(|side| usize::try_from(side).unwrap_or(usize::MAX));
    let shape = Shape { width, height, channels, depth }.checked()?;
    ensure_memory(shape.bytes().saturating_add(shape.pixels().saturating_mul(working_bytes)))?;
    Ok(shape)
}
