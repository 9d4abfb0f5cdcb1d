//! Kinds of file that people will try, and that Diptych has no decoder for.

use crate::codec::cause::{CAMERA_RAW, refusal};

/// These count as pictures, so that a batch says that it cannot read them and does not skip them unseen.
/// The first line is for a build without those formats' features.
#[rustfmt::skip]
pub const EXTENSIONS: &[&str] = &[
    "heic", "heif", "hif", "avif", "jxl",
    "jp2", "j2k", "jpf", "jpx", "jxr", "jls", "psd", "tga", "qoi",
    "dng", "cr2", "cr3", "crw", "nef", "nrw", "arw", "sr2", "raf", "orf", "rw2", "pef", "srw", "x3f", "3fr", "iiq",
];

/// Where the signature lies, what it is, and whose.
type Signatures = &'static [(usize, &'static [u8], &'static str)];

const NEVER_READ: Signatures = &[
    (4, b"jP  ", "JPEG 2000"),
    (0, b"\xff\x4f\xff\x51", "JPEG 2000"),
    (0, b"II\xbc", "JPEG XR"),
    (0, b"\xff\xd8\xff\xf7", "JPEG-LS"),
    (4, b"ftypcrx ", CAMERA_RAW),
    (0, b"II*\0\x10\0\0\0CR", CAMERA_RAW),
    (6, b"HEAPCCDR", CAMERA_RAW),
    (0, b"FUJIFILM", CAMERA_RAW),
    (0, b"FOVb", CAMERA_RAW),
    (0, b"IIRO", CAMERA_RAW),
    (0, b"IIU\0", CAMERA_RAW),
    (0, b"8BPS", "Photoshop"),
    (0, b"%PDF", "PDF"),
];

const BEHIND_FEATURES: Signatures = &[
    (4, b"ftypavi", "avif"),
    (4, b"ftyphe", "heic"),
    (4, b"ftypmif1", "heic"),
    (4, b"ftypmsf1", "heic"),
    (0, b"\xff\x0a", "jxl"),
    (4, b"JXL ", "jxl"),
];

fn find(signatures: Signatures, start: &[u8]) -> Option<&'static str> {
    let signed = |at: usize, signature| start.get(at..).is_some_and(|rest| rest.starts_with(signature));
    signatures.iter().find(|(at, signature, _)| signed(*at, signature)).map(|(_, _, kind)| *kind)
}

/// Some of these start as a format that is read does, so this is asked first.
pub fn kind(start: &[u8]) -> Option<&'static str> {
    find(NEVER_READ, start)
}

/// The cause, for a file that no reader took.
pub fn unrecognised(start: &[u8]) -> String {
    if start.is_empty() {
        "the file is empty".into()
    } else if let Some(feature) = find(BEHIND_FEATURES, start) {
        format!("this Diptych was built without its {feature} feature, which reads {} files", feature.to_uppercase())
    } else if let Ok(format) = image::guess_format(start) {
        refusal(&format!("{format:?}").to_uppercase())
    } else {
        "it is not a picture of any kind that Diptych reads".into()
    }
}
