//! The file that an export would write, encoded in the background so that it can be judged first.

use std::path::Path;
use std::sync::Arc;

use crate::codec::{self, FileSize, Format, MetadataPolicy, SaveOptions};
use crate::error::Error;
use crate::gui::tools::cutout::Contents;
use crate::preview::{AsyncCache, DisplayImage, Wake};

#[derive(Clone, Copy, PartialEq)]
pub struct ExportSettings {
    pub contents: Contents,
    pub format: Format,
    pub encoding: Encoding,
}

/// How a file is written, as the controls have it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Encoding {
    /// `None` asks for no loss, where the format has that choice.
    pub quality: Option<u8>,
    pub max_size: Option<FileSize>,
    pub metadata: MetadataPolicy,
}

impl Encoding {
    /// Without what does not apply to the format, if that is known. A size to stay under decides the quality.
    pub fn options(&self, format: Option<Format>) -> SaveOptions {
        let quality = self.quality.filter(|_| format.is_none_or(Format::has_quality) && self.max_size.is_none());
        SaveOptions { quality, max_size: self.max_size, metadata: self.metadata }
    }
}

impl ExportSettings {
    pub fn options(&self) -> SaveOptions {
        self.encoding.options(Some(self.format))
    }
}

pub struct Encoded {
    pub bytes: usize,
    /// The file, decoded again.
    pub image: Arc<DisplayImage>,
    /// What the format cannot hold.
    pub notices: Vec<String>,
}

pub struct Export {
    pub settings: ExportSettings,
    /// The id of the result that is to be encoded, once that is finished.
    result: Option<u64>,
    encoded: AsyncCache<(u64, ExportSettings), Encoded>,
}

impl Export {
    pub fn new(settings: ExportSettings) -> Self {
        Self { settings, result: None, encoded: AsyncCache::default() }
    }

    pub(super) fn follow(&mut self, result: Option<&Arc<DisplayImage>>, wake: &Wake) {
        self.result = result.map(|result| result.id);
        let Some(result) = result.cloned() else { return };
        let settings = self.settings;
        self.encoded.request((result.id, settings), wake, move |cancel| {
            let name = Path::new("it");
            let (file, notices) = codec::encode(&result.picture, settings.format, &settings.options(), name)?;
            let image = DisplayImage::new(codec::decode(&file, name)?.picture, cancel)?;
            let notices = notices.iter().map(|notice| notice.trim_start_matches("it: ").into()).collect();
            Ok(Encoded { bytes: file.len(), image, notices })
        });
    }

    /// The file for the present result and settings, or why there is none. `None` while it is being made.
    pub fn outcome(&self) -> Option<Result<&Encoded, &Error>> {
        let key = (self.result?, self.settings);
        self.encoded.get(&key).map(Ok).or(self.encoded.error(&key).map(Err))
    }

    /// The latest file, which may be for earlier settings.
    pub fn latest(&self) -> Option<&Encoded> {
        self.encoded.latest().map(|(_, encoded)| encoded)
    }

    pub fn is_busy(&self) -> bool {
        self.encoded.is_running()
    }
}
