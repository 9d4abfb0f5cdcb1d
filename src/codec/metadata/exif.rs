//! EXIF: the orientation and resolution that Diptych acts on, and the rest, which it carries over.

use std::io::Cursor;

use super::ifd::{Directory, Header, LONG, RATIONAL};
use crate::codec::source::Source;

const ORIENTATION: u16 = 0x0112;
const X_RESOLUTION: u16 = 0x011a;
const Y_RESOLUTION: u16 = 0x011b;
const RESOLUTION_UNIT: u16 = 0x0128;
const PHOTO_POINTER: u16 = 0x8769;
const GPS_POINTER: u16 = 0x8825;
const MAKER_NOTE: u16 = 0x927c;
const INCH: u16 = 2;

/// Description, make, model, software, date, artist, rating, copyright, and Windows' title, comment and author.
fn is_public_in_main(tag: u16) -> bool {
    matches!(tag, 0x010e..=0x0110 | 0x0131 | 0x0132 | 0x013b | 0x4746 | 0x8298 | 0x9c9b..=0x9c9d)
}

/// The rest of the main directory's descriptive fields: document and page name, host, keywords, subject, serial.
fn is_private_in_main(tag: u16) -> bool {
    matches!(tag, 0x010d | 0x011d | 0x013c | 0x4749 | 0x9c9e | 0x9c9f | 0xc62f)
}

/// Exposure, dates, comment, camera settings, lens and credits. An unknown tag could hold anything, so it is private.
fn is_public_in_photo(tag: u16) -> bool {
    matches!(tag, 0x829a..=0x9214 | 0x9286..=0x9292 | 0xa000 | 0xa001 | 0xa20b..=0xa40c | 0xa432..=0xa434 | 0xa436..=0xa438)
}

/// The old size, subject position and focal plane resolution, and an offset into the old file.
fn is_stale_in_photo(tag: u16) -> bool {
    matches!(tag, 0x9214 | 0xa002 | 0xa003 | 0xa005 | 0xa20e..=0xa214)
}

/// The thumbnail's directory is never read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Exif {
    pub main: Directory,
    photo: Directory,
    gps: Directory,
    /// Maker notes and comments are opaque, and are in the byte order of the block that they came in.
    big_endian: bool,
}

impl Exif {
    pub fn parse(block: &[u8]) -> Option<Self> {
        let mut source = Cursor::new(block.strip_prefix(b"Exif\0\0").unwrap_or(block));
        let header = Header::read(&mut source).ok()?;
        let (main, _) = header.directory(&mut source, header.first_directory).ok()?;
        Some(Self::with_main(main, header, &mut source))
    }

    /// Reads the directories that `main` points to.
    pub fn with_main(main: Directory, header: Header, source: &mut dyn Source) -> Self {
        let [photo, gps] = [PHOTO_POINTER, GPS_POINTER].map(|pointer| {
            let found = main.integer(pointer).and_then(|offset| header.directory(source, offset).ok());
            found.unwrap_or_default().0
        });
        Self { main, photo, gps, big_endian: header.big_endian }
    }

    pub fn is_empty(&self) -> bool {
        self.main.is_empty() && self.photo.is_empty() && self.gps.is_empty()
    }

    pub fn orientation(&self) -> u8 {
        self.main.integer(ORIENTATION).filter(|code| (1..=8).contains(code)).unwrap_or(1) as u8
    }

    pub fn dpi(&self) -> Option<[f64; 2]> {
        let units_an_inch = match self.main.integer(RESOLUTION_UNIT) {
            None | Some(2) => 1.0,
            Some(3) => 2.54,
            Some(_) => return None,
        };
        let density = |tag| Some(self.main.reals(tag).first()? * units_an_inch);
        Some([density(X_RESOLUTION)?, density(Y_RESOLUTION)?])
    }

    /// Without what describes how the old file stored its pixels.
    pub fn descriptive(self) -> Self {
        Self {
            main: self.main.filtered(|tag| is_public_in_main(tag) || is_private_in_main(tag)),
            photo: self.photo.filtered(|tag| !is_stale_in_photo(tag)),
            ..self
        }
    }

    pub fn without_private(&self) -> Self {
        Self {
            main: self.main.filtered(is_public_in_main),
            photo: self.photo.filtered(is_public_in_photo),
            gps: Directory::default(),
            big_endian: self.big_endian,
        }
    }

    pub fn without_maker_note(&self) -> Self {
        Self { photo: self.photo.filtered(|tag| tag != MAKER_NOTE), ..self.clone() }
    }

    pub fn block(&self, dpi: Option<[f64; 2]>) -> Vec<u8> {
        let mut block = Vec::from(if self.big_endian { b"MM\0*\0\0\0\0" } else { b"II*\0\0\0\0\0" });
        self.finish_file(&mut block, Directory::default(), dpi);
        block
    }

    /// Appends the directories to a file that starts with a TIFF header. The main one also gets `fields`.
    pub fn finish_file(&self, file: &mut Vec<u8>, fields: Directory, dpi: Option<[f64; 2]>) {
        let mut main = self.main.clone();
        main.extend(fields);
        if let Some(dpi) = dpi {
            for (tag, density) in [X_RESOLUTION, Y_RESOLUTION].into_iter().zip(dpi) {
                main.set_words(tag, RATIONAL, &[(density * 100.0).round() as u32, 100]);
            }
            main.set_shorts(RESOLUTION_UNIT, &[INCH]);
        }
        for (pointer, directory) in [(PHOTO_POINTER, &self.photo), (GPS_POINTER, &self.gps)] {
            if !directory.is_empty() {
                main.set_words(pointer, LONG, &[directory.write(file)]);
            }
        }
        let offset = main.write(file);
        let offset = if file.starts_with(b"MM") { offset.to_be_bytes() } else { offset.to_le_bytes() };
        file[4..8].copy_from_slice(&offset);
    }
}
