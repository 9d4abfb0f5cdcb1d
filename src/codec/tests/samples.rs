//! Files from other programs' encoders, which `tests/data/formats/make.py` writes. A name starts with which picture
//! the file holds.

use super::*;

const SIZE: [usize; 2] = [37, 21];

/// The name and contents of each that this build reads.
pub fn all() -> Vec<(String, Vec<u8>)> {
    let features = [
        (".py", false),
        (".heic", cfg!(feature = "heic")),
        (".avif", cfg!(feature = "avif")),
        (".jxl", cfg!(feature = "jxl")),
        ("zstd.tif", cfg!(feature = "zstd")),
    ];
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/formats");
    let mut names: Vec<_> =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.retain(|name| features.iter().all(|(ending, is_read)| *is_read || !name.ends_with(ending)));
    names.sort();
    names.into_iter().map(|name| (name.clone(), std::fs::read(folder.join(name)).unwrap())).collect()
}

fn expected(name: &str) -> Vec<u8> {
    let pixel = |at: usize| {
        let (x, y) = (at % SIZE[0], at / SIZE[0]);
        let rgba = [60 + 4 * x, 30 + 9 * y, 220 - 3 * x - 2 * y, 255 - 4 * x].map(|level| level as u8);
        match name.split('-').next().unwrap() {
            "rgba" => rgba.to_vec(),
            "rgb" => rgba[..3].to_vec(),
            "ramp" => vec![rgba[2], 0, rgba[2] / 2],
            "grey" => vec![rgba[2]],
            _ => vec![255 * u8::from((x * x / 7 + y) % 5 < 2)],
        }
    };
    (0..SIZE[0] * SIZE[1]).flat_map(pixel).collect()
}

#[test]
fn every_sample_opens_as_the_picture_that_it_was_made_from() {
    assert!(all().len() > 20);
    for (name, file) in all() {
        let Loaded { picture, notices } = decode(&file, Path::new(&name)).unwrap();
        assert_eq!(picture.raster.shape().size(), SIZE, "{name}");
        assert_eq!(notices.is_empty(), !name.contains("spare"), "{notices:?}");
        let (found, expected) = (shown(&picture), expected(&name));
        let is_lossy = name.contains("lossy");
        assert_close(&found, &expected, if is_lossy { 12 } else { u8::from(name.ends_with("exr")) }, &name);
        let error: usize = found.iter().zip(&expected).map(|(a, b)| usize::from(a.abs_diff(*b))).sum();
        assert!(error < 2 * found.len(), "{name}: {error}");
        assert!(!name.contains("-bits") || picture.raster.shape().depth == Depth::U16, "{name}");
    }
}
