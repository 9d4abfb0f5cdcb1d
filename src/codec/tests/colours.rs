//! Profiles and their stand-ins. Expected colours follow from the spaces' published matrices and curves.

use moxcms::ColorProfile;

use super::*;
use crate::raster::FloatScale;

const ORANGE: [u8; 3] = [200, 100, 50];
/// What `ORANGE` in Display P3 is in sRGB.
const P3_ORANGE: [u8; 3] = [215, 93, 31];

fn with_profile(raster: Raster, profile: ColorProfile) -> Picture {
    Picture {
        metadata: Metadata { profile: Some(profile.encode().unwrap().into()), ..Metadata::default() },
        ..raster.into()
    }
}

#[test]
fn profile_and_resolution_are_kept_or_the_colours_converted() {
    let orange = Raster::from_samples(8, 8, Channels::Rgb, [ORANGE; 64].as_flattened());
    let mut picture = with_profile(orange, ColorProfile::new_adobe_rgb());
    picture.metadata.dpi = Some([300.0, 150.0]);
    for format in Format::ALL.into_iter().filter(|format| ![Format::Pgm, Format::Npy].contains(format)) {
        let back = decoded(&encoded(&picture, format)).picture;
        let dpi = back.metadata.dpi.map(|dpi| dpi.map(f64::round));
        assert_eq!(dpi, picture.metadata.dpi.filter(|_| format.writer().holds_dpi), "{format:?}");
        assert_close(&shown(&back)[..3], &[227, 100, 42], 2, format.name());
    }
    picture.raster = picture.raster.converted(Channels::Grey, Depth::U8).into_owned().into();
    assert_eq!(decoded(&encoded(&picture, Format::Png)).picture.metadata.profile, None);
}

#[test]
fn a_pngs_colour_chunks_count_as_a_profile_and_stay_chunks() {
    let p3 = [31270u32, 32900, 68000, 32000, 26500, 69000, 15000, 6000].map(u32::to_be_bytes).concat();
    let [linear, usual] = [100_000u32, 45455].map(u32::to_be_bytes);
    let cases: [(&[u8; 4], &[u8], _); 4] = [
        (b"cICP", &[12, 13, 0, 1], P3_ORANGE),
        (b"cHRM", &p3, P3_ORANGE),
        (b"gAMA", &linear, [229, 168, 122]),
        (b"gAMA", &usual, ORANGE),
    ];
    for (name, body, expected) in cases {
        let picture = decoded(&png_with(ORANGE, &[(name, body)])).picture;
        assert_close(&shown(&picture), &expected, 1, "on the screen");
        for format in [Format::Tiff, Format::Bmp, Format::Png] {
            assert_close(&shown(&decoded(&encoded(&picture, format)).picture), &expected, 1, format.name());
        }
        let again = encoded(&picture, Format::Png);
        assert!(contains(&again, &[name, body].concat()) && !contains(&again, b"iCCP"));
    }
}

#[test]
fn pq_and_hlg_show_mid_grey_as_it_is_and_keep_highlights_apart() {
    // BT.2408 puts an 18% grey card at 38% of both signals, which is 26 nits, and white at 58% and 75%.
    for (transfer, white) in [(16, 148), (18, 191)] {
        let open = |level: u8| decoded(&png_with([level; 3], &[(b"cICP", &[9, transfer, 0, 1])])).picture;
        assert_close(&shown(&open(97)), &[101; 3], 2, "grey");
        assert_close(&shown(&open(white)), &[231; 3], 2, "white");
        assert!(shown(&open(white + 30))[0] > 240 && shown(&open(white + 30))[0] < 255);
        assert_close(decoded(&encoded(&open(97), Format::Tiff)).picture.raster.bytes(), &[101; 3], 2, "TIFF");
        assert!(decoded(&encoded(&open(255), Format::Exr)).picture.raster.value(0, 0, 0) > 4.9);
        let metadata = open(0).metadata;
        let typed = Raster::from_samples(1, 1, Channels::Rgb, &from_srgb(ORANGE, &metadata));
        assert_close(&shown(&Picture { metadata, ..typed.into() }), &ORANGE, 4, "typed");
    }
}

#[test]
fn a_typed_colour_is_srgb() {
    let picture = with_profile(Raster::from_samples(1, 1, Channels::Rgb, &ORANGE), ColorProfile::new_display_p3());
    assert_close(&from_srgb(P3_ORANGE, &picture.metadata), &ORANGE, 1, "Display P3");
    assert_eq!(from_srgb(ORANGE, &Metadata::default()), ORANGE);
}

#[test]
fn floats_stay_unclipped_through_a_profile_and_keep_their_primaries_in_files() {
    let red = Raster::from_samples(1, 1, Channels::Rgb, &[10f32, 0.0, 0.0]).with_scale(FloatScale::Linear);
    let picture = with_profile(red, ColorProfile::new_display_p3());
    let [tiff, exr] = [Format::Tiff, Format::Exr].map(|format| decoded(&encoded(&picture, format)).picture);
    for copy in [&picture, &tiff, &exr] {
        assert_eq!(copy.raster, picture.raster);
        let srgb = to_srgb(copy);
        let errors =
            srgb.samples::<f32>().iter().zip([12.249, -0.421, -0.196]).map(|(found, right)| (found - right).abs());
        assert!(errors.fold(0.0, f32::max) < 0.01, "{:?}", srgb.samples::<f32>());
    }
}
