//! From a file of any kind to an upright picture.

use std::fs::File;
use std::io::{BufReader, Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use super::cause::{DAMAGED, plain_cause};
use super::coding::Decoded;
use super::picture::Picture;
use super::source::Source;
use super::{colour, formats, orientation};
use crate::error::{Error, Result, catch_panic};

#[derive(Debug)]
pub struct Loaded {
    /// Upright.
    pub picture: Picture,
    /// What the user should know, such as that only the first frame was read.
    pub notices: Vec<String>,
}

pub fn load(path: &Path) -> Result<Loaded> {
    let unreadable = |cause| Error::open(path, plain_cause(&cause));
    let mut file = File::open(path).map_err(unreadable)?;
    if file.metadata().map_err(unreadable)?.is_file() {
        return read(&mut BufReader::new(file), path);
    }
    // Decoders seek, which a pipe cannot.
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(unreadable)?;
    decode(&bytes, path)
}

/// The photo that Diptych carries with it.
pub fn sample_photo() -> Result<Picture> {
    decode(include_bytes!("../../assets/sample.jpg"), Path::new("sample.jpg")).map(|loaded| loaded.picture)
}

/// `name` is only for messages.
pub fn decode(bytes: &[u8], name: &Path) -> Result<Loaded> {
    read(&mut Cursor::new(bytes), name)
}

fn read(source: &mut dyn Source, name: &Path) -> Result<Loaded> {
    let attempt = catch_panic(|| {
        let decoded = formats::decode(source).map_err(|cause| Error::open(name, plain_cause(&*cause)))?;
        Ok(finished(decoded, name))
    });
    attempt.map_err(|error| match error {
        Error::Open { .. } => error,
        Error::Internal(_) => Error::open(name, DAMAGED),
        _ => Error::open(name, error),
    })
}

fn finished(decoded: Decoded, name: &Path) -> Loaded {
    let Decoded { raster, mut metadata, orientation, notices } = decoded;
    let raster = colour::interpret_profile(orientation::upright(raster, orientation), &mut metadata);
    metadata.dpi = metadata
        .dpi
        .map(|[across, down]| if orientation > 4 { [down, across] } else { [across, down] })
        .filter(|dpi| dpi.iter().all(|density| (1.0..=65_535.0).contains(density)));
    let notices = notices.iter().map(|notice| format!("{}: {notice}", name.display())).collect();
    Loaded { picture: Picture { raster: Arc::new(raster), metadata }, notices }
}
