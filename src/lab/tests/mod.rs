mod reading;
mod running;

use std::path::Path;

use super::*;

fn parsed(text: &str) -> Result<Source> {
    Source::parse(text, Path::new("mine.cu"), &Options::default())
}
