//! No file ends the process, and none that has lost part of its picture opens without a word.

use std::sync::LazyLock;

use libjpeg_turbo_rs::{Encoder, PixelFormat};
use proptest::prelude::*;
use proptest::sample::Index;

use super::*;
use crate::ops::testing::seeded;

static WHOLE: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let described = Picture { metadata: metadata::described().metadata, ..rgb_noise(17, 9) };
    let own = Format::ALL.map(|format| encoded(&described, format));
    let text = [&b"P2\n2 2\n255\n1 2 3 4\n"[..], b"#?RGBE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x80\x80\x7f"];
    samples::all().into_iter().map(|(_, file)| file).chain(own).chain(text.map(Vec::from)).collect()
});

fn cases() -> u32 {
    std::env::var("DIPTYCH_FUZZ_CASES").map_or(1500, |cases| cases.parse().unwrap())
}

proptest! {
    #![proptest_config(seeded(cases()))]

    #[test]
    fn a_damaged_file_is_an_error_or_a_picture(
        which: Index,
        splice in prop::option::weighted(0.2, (any::<Index>(), any::<Index>())),
        damage in prop::collection::vec((any::<Index>(), any::<bool>(), prop_oneof![any::<u8>(), Just(0), Just(255)]), 1..5),
    ) {
        let mut file = which.get(&WHOLE).clone();
        for (place, in_header, byte) in damage {
            let at = place.index(if in_header { file.len().min(300) } else { file.len() });
            file[at] = byte;
        }
        if let Some((from, to)) = splice {
            file = [&file[..from.index(file.len())], &file[to.index(file.len())..]].concat();
        }
        // Without the guard that turns a panic into an error. The AV1 decoder, which is not ours, needs that guard.
if !file.windows(4).any(|tag| tag == b"av01") {
_ = crate::codec::formats::decode(&mut std::io::Cursor::new(&file));
}
        match decode(&file, Path::new("in")) {
            Ok(loaded) => prop_assert!(loaded.picture.raster.shape().checked().is_ok()),
            Err(error) => prop_assert!(error.to_string().starts_with("cannot open in: ")),
        }
    }
}

#[test]
fn part_of_a_file_is_never_taken_silently() {
    let picture = rgb_noise(120, 90);
    let jpeg = || Encoder::new(picture.raster.bytes(), 120, 90, PixelFormat::Rgb);
    let rarer = [jpeg().arithmetic(true), jpeg().progressive(true)].map(|encoder| encoder.encode().unwrap());
    let own = Format::ALL.map(|format| encoded(&picture, format)).into_iter().chain(rarer);
    for (name, whole) in own.map(|file| (String::new(), file)).chain(samples::all()) {
        assert!(!is_told(&whole) || name.contains("spare"), "{name}");
        for length in [whole.len() / 2, whole.len() * 18 / 20] {
            assert!(is_told(&whole[..length]), "{name} {:?} at {length}", &whole[..4]);
        }
    }
    assert!(refusal(b"P2\n3 2\n255\n1 2 3\n4").contains("cut short"));
    assert!(refusal(b"P3\n1 1\n255\n1 2\n").contains("cut short"));
    assert!(
        is_told(b"P2\n2 1\n255\n200 20") && !is_told(b"P2\n2 1\n255\n200 200") && !is_told(b"P2\n2 1\n255\n200 20\n")
    );
    assert!(is_told(b"P1\n2 2\n0 1 1"));
}

#[test]
fn a_jpeg_with_a_zeroed_stretch_is_told() {
    let photo =
        sample_photo().unwrap().raster.cropped(crate::raster::Area { left: 200, top: 200, right: 456, bottom: 456 });
    for (quality, optimised, progressive) in
        [(90, false, false), (90, true, false), (30, true, false), (90, true, true)]
    {
        let whole = Encoder::new(photo.bytes(), 256, 256, PixelFormat::Rgb)
            .quality(quality)
            .optimize_huffman(optimised)
            .progressive(progressive)
            .encode()
            .unwrap();
        assert!(!is_told(&whole));
        for start in (3..9).map(|tenth| whole.len() * tenth / 10) {
            for end in [(start + 256).min(whole.len() - 2), whole.len() - 2, whole.len()] {
                let mut broken = whole.clone();
                broken[start..end].fill(0);
                assert!(is_told(&broken), "{start}..{end} of {}, {optimised} {progressive}", whole.len());
            }
        }
    }
    // Optimised tables code a flat picture as zeros.
    let flat =
        Encoder::new(&[128; 512 * 512], 512, 512, PixelFormat::Grayscale).optimize_huffman(true).encode().unwrap();
    assert!(contains(&flat, &[0; 200]) && !is_told(&flat));
}

#[test]
fn a_cut_jpeg_in_a_tiff_is_told() {
    let mut strip = Encoder::new(rgb_noise(64, 64).raster.bytes(), 64, 64, PixelFormat::Grayscale).encode().unwrap();
    let tags: [(Tag, &[u16]); 3] = [(Tag::ImageWidth, &[64]), (Tag::ImageLength, &[64]), (Tag::RowsPerStrip, &[64])];
    let tiff = |strip: &[u8]| grey_tiff(strip.len() as u32, strip, &[&tags[..], &[(Tag::Compression, &[7])]].concat());
    assert!(!is_told(&tiff(&strip)));
    strip.iter_mut().rev().take(200).for_each(|byte| *byte = 0);
    assert!(is_told(&tiff(&strip)));
}

#[test]
fn vast_claims_are_refused_from_the_header() {
    let gif = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\xff\xff\xff\xff\0\x02\x02D\x01\0;";
    let vast: [(Tag, &[u16]); 2] = [(Tag::ImageWidth, &[65535]), (Tag::ImageLength, &[65535])];
    let tiles: [(Tag, &[u16]); 2] = [(Tag::TileWidth, &[65535]), (Tag::TileLength, &[65535])];
    let tiffs = [vast, tiles].map(|tags| grey_tiff(1, &[0], &tags));
    let array = npy("<f4", "False", "99999999999, 99999999999", b"");
    for file in [&b"P6\n100000 100000\n255\n"[..], b"PF\n100000 100000\n-1\n", gif, &tiffs[0], &tiffs[1], &array] {
        assert!(refusal(file).contains("limit"), "{}", refusal(file));
    }
    let nested = format!("{{'descr': {}}}", "[".repeat(60_000));
    assert!(
        refusal(&[b"\x93NUMPY\x01\0", &(nested.len() as u16).to_le_bytes()[..], nested.as_bytes()].concat())
            .contains("records")
    );
}
