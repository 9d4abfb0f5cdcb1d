//! Opening and saving pictures, and their colour. A file's kind is told by its contents when it
//! is read, and by its extension when it is written.

mod atomic;
mod colour;
mod common;
mod exif;
mod float;
mod format;
mod jpeg;
mod load;
mod npy;
mod png;
mod raw;
mod save;
#[cfg(test)]
mod tests;
mod tiff;

use std::io::{BufRead, Seek};
use std::sync::Arc;

pub use atomic::write_atomically;
#[cfg(feature = "gui")]
pub use colour::{to_srgb, to_srgb_unless_cancelled};
pub use format::{Format, looks_like_picture};
#[cfg(feature = "gui")]
pub use jpeg::DEFAULT_QUALITY;
pub use load::{decode, load, plain_cause, sample_photo};
pub use raw::{Dump, Layout, parse_size};
pub use save::{encode, save};

use crate::raster::Raster;

/// What stays with the pixels through every operation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metadata {
    /// An ICC profile. It is ignored for a raster that it does not fit, as an RGB one for a grey result.
    pub profile: Option<Arc<[u8]>>,
    /// Pixels an inch, across and down.
    pub dpi: Option<[f64; 2]>,
}

#[derive(Clone, Debug)]
pub struct Picture {
    pub raster: Arc<Raster>,
    pub metadata: Metadata,
}

impl From<Raster> for Picture {
    fn from(raster: Raster) -> Self {
        Self { raster: Arc::new(raster), metadata: Metadata::default() }
    }
}

#[derive(Debug)]
pub struct Loaded {
    /// Upright.
    pub picture: Picture,
    /// What the user should know, such as that only the first frame was read.
    pub notices: Vec<String>,
}

/// A picture as its file stores it.
struct Decoded {
    raster: Raster,
    metadata: Metadata,
    /// As in EXIF, where 1 is upright.
    orientation: u8,
    notices: Vec<String>,
}

impl From<Raster> for Decoded {
    fn from(raster: Raster) -> Self {
        Self { raster, metadata: Metadata::default(), orientation: 1, notices: Vec::new() }
    }
}

trait Source: BufRead + Seek {}
impl<T: BufRead + Seek> Source for T {}

/// A codec's result. Its error becomes the cause in a sentence that names the file.
type Coded<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

const FIRST_FRAME: &str = "this is an animation, and only its first frame was read";
const METRES_AN_INCH: f64 = 0.0254;
