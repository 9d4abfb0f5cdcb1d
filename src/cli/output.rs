//! The arguments that say where and how a result is saved.

use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgMatches, value_parser};

use super::options::{STANDARD_STREAM, file, option, path};
use super::terminal;
use crate::codec::{self, FileSize, Format, MetadataPolicy, Picture, SaveOptions};
use crate::error::Result;

/// Where and how a result is saved.
pub struct Output {
    path: PathBuf,
    format: Format,
    options: SaveOptions,
}

impl Output {
    pub fn arguments() -> [Arg; 5] {
        let extensions = Format::ALL.iter().flat_map(|format| format.extensions());
        [
            file("OUT", "The file to write, or - for standard output").short('o').long("output").required(true),
            option("format", "EXTENSION", "The format to write [default: by OUT's extension, and png for -]")
                .value_parser(PossibleValuesParser::new(extensions))
                .ignore_case(true),
            option("quality", "N", "JPEG or WebP quality, from 1 to 100 [default: 90, and lossless for WebP]")
                .value_parser(value_parser!(u8).range(1..=100)),
            option("max-size", "SIZE", "Use the best quality that fits, such as 300kB")
                .value_parser(value_parser!(FileSize)),
            option("metadata", "WORD", "keep carries dates, camera and credits; all adds the place and serial numbers")
                .value_parser(PossibleValuesParser::new(MetadataPolicy::ALL.map(MetadataPolicy::word)))
                .ignore_case(true)
                .default_value(MetadataPolicy::default().word()),
        ]
    }

    /// Refuses an unknown extension before any work is done.
    pub fn from_matches(matches: &ArgMatches) -> Result<Self> {
        let path = path(matches, "OUT");
        let format = match matches.get_one::<String>("format").and_then(|word| Format::from_extension(word)) {
            Some(format) => format,
            None if path == Path::new(STANDARD_STREAM) => Format::Png,
            None => Format::for_saving(path)?,
        };
        Ok(Self { path: path.into(), format, options: Self::options(matches) })
    }

    pub fn options(matches: &ArgMatches) -> SaveOptions {
        let word = matches.get_one::<String>("metadata").map_or("", String::as_str);
        let policy = MetadataPolicy::ALL.into_iter().find(|policy| policy.word().eq_ignore_ascii_case(word));
        SaveOptions {
            quality: matches.get_one("quality").copied(),
            max_size: matches.get_one("max-size").copied(),
            metadata: policy.unwrap_or_default(),
        }
    }

    pub fn save(&self, picture: &Picture) -> Result<()> {
        let (bytes, notices) = codec::encode(picture, self.format, &self.options, &self.path)?;
        if self.path == Path::new(STANDARD_STREAM) {
            terminal::write(&bytes)?;
        } else {
            codec::write_atomically(&self.path, &bytes)?;
        }
        notices.iter().for_each(terminal::notice);
        Ok(())
    }
}
