//! The formats that Diptych writes, and what each can hold.

use std::path::Path;

use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Png,
    Jpeg,
    WebP,
    Tiff,
    Bmp,
    Gif,
    Ppm,
    Pgm,
}

const READ_ONLY_EXTENSIONS: &[&str] = &["pbm", "pam", "pfm", "exr", "hdr", "npy"];
/// These count as pictures, so that a batch says that it cannot read them and does not skip them unseen.
const REFUSED_EXTENSIONS: &[&str] =
    &["heic", "heif", "avif", "jxl", "dng", "cr2", "cr3", "nef", "arw", "raf", "orf", "rw2"];

impl Format {
    pub const ALL: [Self; 8] =
        [Self::Png, Self::Jpeg, Self::WebP, Self::Tiff, Self::Bmp, Self::Gif, Self::Ppm, Self::Pgm];

    pub fn name(self) -> &'static str {
        ["PNG", "JPEG", "WebP", "TIFF", "BMP", "GIF", "PPM", "PGM"][self as usize]
    }

    /// The usual one first.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Png => &["png"],
            Self::Jpeg => &["jpg", "jpeg", "jpe", "jfif"],
            Self::WebP => &["webp"],
            Self::Tiff => &["tif", "tiff"],
            Self::Bmp => &["bmp"],
            Self::Gif => &["gif"],
            Self::Ppm => &["ppm", "pnm"],
            Self::Pgm => &["pgm"],
        }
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

    pub(super) fn holds_alpha(self) -> bool {
        !matches!(self, Self::Jpeg | Self::Ppm | Self::Pgm)
    }

    pub(super) fn holds_16_bits(self) -> bool {
        matches!(self, Self::Png | Self::Tiff | Self::Ppm | Self::Pgm)
    }

    pub(super) fn holds_profile(self) -> bool {
        matches!(self, Self::Png | Self::Jpeg | Self::WebP | Self::Tiff)
    }

    pub(super) fn holds_dpi(self) -> bool {
        self.holds_profile() || self == Self::Bmp
    }

    pub(super) fn longest_side(self) -> usize {
        match self {
            Self::Jpeg => 65_500,
            Self::WebP => 16_383,
            Self::Gif | Self::Bmp => 65_535,
            _ => usize::MAX,
        }
    }
}

/// By its extension alone, for picking pictures out of a folder.
pub fn looks_like_picture(path: &Path) -> bool {
    let extension = extension(path);
    let mut others = READ_ONLY_EXTENSIONS.iter().chain(REFUSED_EXTENSIONS);
    Format::from_extension(&extension).is_some() || others.any(|known| *known == extension)
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
