//! The table of formats. Each has a file with its `READER`, and a `Writer` for each form that it is saved in.

#[cfg(feature = "avif")]
mod avif;
mod bmp;
mod exr;
mod gif;
mod hdr;
#[cfg(feature = "heic")]
mod heic;
#[cfg(any(feature = "heic", feature = "avif"))]
mod heif;
mod image_crate;
mod jpeg;
#[cfg(feature = "jxl")]
mod jxl;
mod npy;
mod pfm;
mod png;
mod pnm;
mod refused;
mod tiff;
mod webp;

use std::path::Path;

use super::cause::{Coded, refusal};
use super::coding::{Decoded, Reader, Writer};
use super::source::Source;
use crate::error::{Error, Result};
pub use jpeg::DEFAULT_QUALITY;

macro_rules! formats {
    ($($(#[$condition:meta])* $module:ident $(, $variant:ident = $writer:ident)*;)*) => {
        const READERS: &[&Reader] = &[$($(#[$condition])* &$module::READER),*];

        /// A format that Diptych writes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Format { $($($variant,)*)* }

        impl Format {
            pub const ALL: [Self; [$($(Format::$variant,)*)*].len()] = [$($(Self::$variant,)*)*];

            pub(super) fn writer(self) -> &'static Writer {
                match self { $($(Self::$variant => &$module::$writer,)*)* }
            }
        }
    };
}

formats! {
    png, Png = WRITER;
    jpeg, Jpeg = WRITER;
    webp, WebP = WRITER;
    tiff, Tiff = WRITER;
    bmp, Bmp = WRITER;
    gif, Gif = WRITER;
    pnm, Ppm = PPM_WRITER, Pgm = PGM_WRITER;
    exr, Exr = WRITER;
    pfm, Pfm = WRITER;
    npy, Npy = WRITER;
    hdr;
    #[cfg(feature = "avif")] avif;
    #[cfg(feature = "heic")] heic;
    #[cfg(feature = "jxl")] jxl;
}

pub fn decode(source: &mut dyn Source) -> Coded<Decoded> {
    let start = source.fill_buf()?;
    if let Some(kind) = refused::kind(start) {
        return Err(refusal(kind).into());
    }
    match READERS.iter().find(|reader| (reader.recognises)(start)) {
        Some(reader) => (reader.decode)(source),
        None => Err(refused::unrecognised(start).into()),
    }
}

impl Format {
    pub fn name(self) -> &'static str {
        self.writer().name
    }

    /// The usual one first.
    pub fn extensions(self) -> &'static [&'static str] {
        self.writer().extensions
    }

    /// Whether `SaveOptions::quality` applies.
    pub fn has_quality(self) -> bool {
        self.writer().has_quality
    }

    pub fn from_extension(extension: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|format| format.extensions().iter().any(|known| known.eq_ignore_ascii_case(extension)))
    }

    /// The format that a file of this name is saved in.
    pub fn for_saving(path: &Path) -> Result<Self> {
        let extension = extension(path);
        Self::from_extension(&extension).ok_or_else(|| {
            let known = Self::ALL.map(|format| format.extensions()[0]).join(", .");
            let fault = if extension.is_empty() {
                "it has no extension".into()
            } else {
                format!("Diptych does not write .{extension}")
            };
            Error::save(path, format!("{fault}; use one of .{known}"))
        })
    }
}

/// By its extension alone, for picking pictures out of a folder.
pub fn looks_like_picture(path: &Path) -> bool {
    let extension = extension(path);
    READERS.iter().flat_map(|reader| reader.extensions).chain(refused::EXTENSIONS).any(|known| *known == extension)
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
