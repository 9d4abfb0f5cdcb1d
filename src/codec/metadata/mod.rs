//! What a file says besides its pixels, and how much of that a saved file gets.

mod credits;
pub mod exif;
pub mod ifd;
mod xmp;

use std::sync::Arc;

pub use credits::Credit;
use exif::Exif;

/// What stays with the pixels through every operation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metadata {
    /// An ICC profile. It is ignored for a raster that it does not fit, as an RGB one for a grey result.
    /// For linear floats, PQ and HLG it has the sRGB curve and gives only the primaries.
    pub profile: Option<Arc<[u8]>>,
    /// Pixels an inch, across and down.
    pub dpi: Option<[f64; 2]>,
    pub hdr: Option<HdrTransfer>,
    /// The values that are black and white, for floats that hold signed or very large counts.
    pub display_range: Option<[f64; 2]>,
    /// The chunks that stated a PNG's colour. A PNG saved from it gets them again, in place of `profile`.
    pub png_colour: Vec<([u8; 4], Vec<u8>)>,
    /// Whether colour under an alpha of 0 is light to be added, as it is in an EXR.
    pub has_emission: bool,
    pub exif: Arc<Exif>,
    pub xmp: Option<Arc<str>>,
}

/// The two transfer functions of BT.2100.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HdrTransfer {
    Pq,
    Hlg,
}

/// How much of EXIF and XMP a saved file gets. The colour profile and the resolution are always kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MetadataPolicy {
    /// Dates, camera, author, copyright and description, but not the place, serial numbers or maker notes.
    #[default]
    Keep,
    /// Everything but the old thumbnail.
    All,
    None,
}

impl MetadataPolicy {
    pub const ALL: [Self; 3] = [Self::Keep, Self::All, Self::None];

    pub fn word(self) -> &'static str {
        ["keep", "all", "none"][self as usize]
    }
}

impl Metadata {
    pub(super) fn filtered(&self, policy: MetadataPolicy) -> Self {
        let xmp = self.xmp.as_deref();
        let (exif, xmp) = match policy {
            MetadataPolicy::Keep => (self.exif.without_private().into(), xmp.and_then(xmp::without_private)),
            MetadataPolicy::All => (self.exif.clone(), xmp.map(xmp::without_stale)),
            MetadataPolicy::None => (Arc::default(), None),
        };
        Self { exif, xmp: xmp.map(Into::into), ..self.clone() }
    }

    pub(super) fn take_xmp(&mut self, packet: Option<&[u8]>) {
        self.xmp = packet.map(|packet| String::from_utf8_lossy(packet).trim_end_matches(['\0', ' ', '\n']).into());
    }

    /// Credits that a file has outside EXIF go into it, since that is what every format with metadata holds.
    pub(super) fn take_credit(&mut self, credit: Credit, text: &str) {
        if self.credit(credit).is_none() && !text.trim().is_empty() {
            Arc::make_mut(&mut self.exif).main.set_text(credit.exif_tag, text);
        }
    }

    pub(super) fn credit(&self, credit: Credit) -> Option<String> {
        self.exif.main.text(credit.exif_tag)
    }

    /// From an IPTC record, as older photo tools write.
    pub(super) fn take_iptc(&mut self, record: Option<&[u8]>) {
        for credit in Credit::ALL {
            if let Some(text) = record.and_then(|record| credit.in_iptc(record)) {
                self.take_credit(credit, &text);
            }
        }
    }
}
