//! The arguments that say where and how a result is saved.

use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgMatches, value_parser};

use super::options::{STANDARD_STREAM, file, option, path};
use super::terminal;
use crate::codec::{self, Format, Picture};
use crate::error::Result;

/// Where and how a result is saved.
pub struct Output {
    path: PathBuf,
    format: Format,
    quality: Option<u8>,
}

impl Output {
    pub fn arguments() -> [Arg; 3] {
        let extensions = Format::ALL.iter().flat_map(|format| format.extensions());
        [
            file("OUT", "The file to write, or - for standard output").short('o').long("output").required(true),
            option("format", "EXTENSION", "The format to write [default: by OUT's extension, and png for -]")
                .value_parser(PossibleValuesParser::new(extensions))
                .ignore_case(true),
            option("quality", "N", "JPEG quality, from 1 to 100 [default: 90]")
                .value_parser(value_parser!(u8).range(1..=100)),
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
        Ok(Self { path: path.into(), format, quality: matches.get_one("quality").copied() })
    }

    pub fn save(&self, picture: &Picture) -> Result<()> {
        let (bytes, notices) = codec::encode(picture, self.format, self.quality, &self.path)?;
        if self.path == Path::new(STANDARD_STREAM) {
            terminal::write(&bytes)?;
        } else {
            codec::write_atomically(&self.path, &bytes)?;
        }
        notices.iter().for_each(terminal::notice);
        Ok(())
    }
}
