use std::io::Cursor;
use std::path::Path;

use ::tiff::encoder::{TiffEncoder, colortype};
use ::tiff::tags::{ExtraSamples, Tag};
use moxcms::ColorProfile;
use proptest::prelude::*;
use proptest::sample::select;

use super::colour::to_srgb;
use super::*;
use crate::ops::testing::{assert_same, assert_within, noise, rasters, seeded};
use crate::raster::{Channels, Depth, Shape};

fn encoded(picture: &Picture, format: Format) -> (Vec<u8>, Vec<String>) {
    encode(picture, format, Some(100), Path::new("out")).unwrap()
}

fn decoded(bytes: &[u8]) -> Loaded {
    decode(bytes, Path::new("in")).unwrap()
}

fn refusal(bytes: &[u8]) -> String {
    decode(bytes, Path::new("in")).unwrap_err().to_string()
}

fn rgb_noise(width: usize, height: usize) -> Picture {
    noise(Shape { width, height, channels: Channels::Rgb, depth: Depth::U8 }, 3).into()
}

fn npy(kind: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{kind}', 'fortran_order': {fortran}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn any_kind_saves_to_any_format_and_each_loss_is_noticed(raster in rasters(20, 12), format in select(&Format::ALL)) {
        let (shape, picture) = (raster.shape(), Picture::from(raster));
        let (bytes, notices) = encoded(&picture, format);
        let back = decoded(&bytes).picture.raster;
        prop_assert_eq!((back.width(), back.height()), (shape.width, shape.height));
        prop_assert!(notices.is_empty() || !matches!(format, Format::Png | Format::Tiff));
        if notices.is_empty() && format != Format::Jpeg {
            assert_same(&back.converted(shape.channels, shape.depth), &picture.raster, format.name());
        }
    }

    #[test]
    fn a_damaged_file_is_an_error_or_a_picture(format in select(&Format::ALL), damage in prop::collection::vec((0..400usize, any::<u8>()), 1..4)) {
        let mut bytes = encoded(&rgb_noise(17, 9), format).0;
        damage.iter().for_each(|(at, byte)| bytes[at % 150] = *byte);
        match decode(&bytes, Path::new("in")) {
            Ok(loaded) => prop_assert!(loaded.picture.raster.shape().checked().is_ok()),
            Err(error) => prop_assert!(error.to_string().starts_with("cannot open in: ")),
        }
    }

    #[test]
    fn a_layout_reads_what_it_stored(raster in rasters(9, 9), blue_first: bool, floats: bool, padding in 0..9usize) {
        let shape = raster.shape();
        let layout = Layout { channels: shape.channels, blue_first: blue_first && shape.channels.has_colour(), sample_bytes: if floats { 4 } else { shape.depth.bytes() } };
        prop_assert_eq!(layout.to_string().parse::<Layout>().unwrap(), layout);
        let pitch = shape.width * layout.pixel_bytes() + padding;
        let back = layout.read(&layout.store(&raster, pitch), [shape.width, shape.height], pitch);
        assert_same(&back.converted(shape.channels, shape.depth), &raster, "raw");
    }

    #[test]
    fn any_description_of_a_dump_is_understood_or_refused(text in "[0-9]{0,22}[x×,]?[0-9]{0,12},?(rgb8|grey32f|bgra16|é)?,?[0-9]{0,12}") {
        prop_assert!(text.parse::<Dump>().map_or_else(|error| matches!(error, crate::error::Error::Invalid(_)), |_| text.contains(',')));
    }
}

#[test]
fn half_a_file_is_never_taken_silently() {
    let (picture, rgb) = (rgb_noise(120, 90), libjpeg_turbo_rs::PixelFormat::Rgb);
    let jpeg = || libjpeg_turbo_rs::Encoder::new(picture.raster.bytes(), 120, 90, rgb);
    let rarer =
        [jpeg().arithmetic(true), jpeg().progressive(true)].map(|encoder| (Format::Jpeg, encoder.encode().unwrap()));
    for (format, whole) in Format::ALL.map(|format| (format, encoded(&picture, format).0)).into_iter().chain(rarer) {
        assert!(decoded(&whole).notices.is_empty());
        for length in [whole.len() / 2, whole.len() * 19 / 20] {
            let result = decode(&whole[..length], Path::new("in"));
            assert!(result.is_err() || result.is_ok_and(|loaded| !loaded.notices.is_empty()), "{format:?} at {length}");
        }
    }
}

#[test]
fn profile_and_resolution_are_kept_or_the_colours_converted() {
    let profile = ColorProfile::new_adobe_rgb().encode().unwrap();
    let orange = Raster::from_samples(8, 8, Channels::Rgb, [[200u8, 100, 50]; 64].as_flattened());
    let picture =
        Picture { metadata: Metadata { profile: Some(profile.into()), dpi: Some([300.0, 150.0]) }, ..orange.into() };
    for format in [Format::Png, Format::Jpeg, Format::WebP, Format::Tiff, Format::Bmp] {
        let back = decoded(&encoded(&picture, format).0).picture;
        assert_eq!(back.metadata.dpi.unwrap().map(f64::round), [300.0, 150.0], "{format:?}");
        assert_eq!(back.metadata.profile.is_some(), format != Format::Bmp);
        // By Adobe RGB's published matrix and curve.
        assert_within(&to_srgb(&back), 2.0, format.name(), |_, _, channel| Some([227.0, 100.0, 42.0][channel]));
    }
    let grey =
        Picture { raster: Arc::new(picture.raster.converted(Channels::Grey, Depth::U8).into_owned()), ..picture };
    assert_eq!(decoded(&encoded(&grey, Format::Png).0).picture.metadata.profile, None);
}

fn grey_tiff(width: u32, levels: &[u8], tags: &[(Tag, &[u16])]) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    let mut image = encoder.new_image::<colortype::Gray8>(width, levels.len() as u32 / width).unwrap();
    tags.iter().for_each(|(tag, values)| image.encoder().write_tag(*tag, *values).unwrap());
    image.write_data(levels).unwrap();
    file.into_inner()
}

#[test]
fn every_orientation_comes_out_upright() {
    let stored: [&[u8]; 8] = [b"abcdef", b"cbafed", b"fedcba", b"defabc", b"adbecf", b"cfbead", b"fcebda", b"daebfc"];
    for (levels, orientation) in stored.into_iter().zip(1..) {
        let raster =
            decoded(&grey_tiff(if orientation > 4 { 2 } else { 3 }, levels, &[(Tag::Orientation, &[orientation])]))
                .picture
                .raster;
        assert_eq!((raster.width(), raster.bytes()), (3, &b"abcdef"[..]), "orientation {orientation}");
    }
}

#[test]
fn a_tiffs_palette_and_associated_alpha_are_undone() {
    let palette: Vec<u16> = (0..768).map(|entry| (entry % 256 + entry / 256) % 256 * 257).collect();
    let paletted = grey_tiff(2, &[7, 200], &[(Tag::PhotometricInterpretation, &[3]), (Tag::ColorMap, &palette)]);
    assert_eq!(decoded(&paletted).picture.raster.bytes(), [7, 8, 9, 200, 201, 202]);

    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    let mut image = encoder.new_image::<colortype::RGB8>(1, 1).unwrap();
    image.extra_samples(&[ExtraSamples::AssociatedAlpha]).unwrap();
    image.write_data(&[40, 20, 0, 51]).unwrap();
    assert_eq!(decoded(file.get_ref()).picture.raster.bytes(), [200, 100, 0, 51]);
}

#[test]
fn inks_keep_their_alpha() {
    let cyan_and_black = |kind: ExtraSamples, inks: [u8; 10]| {
        let mut file = Cursor::new(Vec::new());
        let mut encoder = TiffEncoder::new(&mut file).unwrap();
        let mut image = encoder.new_image::<colortype::CMYK8>(2, 1).unwrap();
        image.extra_samples(&[kind]).unwrap();
        image.write_data(&inks).unwrap();
        decoded(file.get_ref()).picture.raster.bytes().to_vec()
    };
    let (straight, premultiplied) = ([255, 0, 0, 0, 51, 0, 0, 0, 255, 255], [51, 0, 0, 0, 51, 0, 0, 0, 255, 255]);
    assert_eq!(cyan_and_black(ExtraSamples::UnassociatedAlpha, straight), [0, 255, 255, 51, 0, 0, 0, 255]);
    assert_eq!(cyan_and_black(ExtraSamples::AssociatedAlpha, premultiplied), [0, 255, 255, 51, 0, 0, 0, 255]);
    assert_eq!(cyan_and_black(ExtraSamples::Unspecified, straight), [0, 255, 255, 0, 0, 0]);
}

#[test]
fn floats_become_16_bit_with_a_notice() {
    let loaded =
        decoded(&[b"Pf\n1 2\n-1.0\n".as_slice(), &0.214_041_14f32.to_le_bytes(), &1f32.to_le_bytes()].concat());
    assert_within(&loaded.picture.raster, 1.0, "PFM", |_, y, _| Some([65535.0, 32767.5][y]));
    assert!(loaded.notices[0].contains("16-bit"));
}

#[test]
fn arrays_are_read_in_any_order() {
    let bytes = |file: Vec<u8>| decoded(&file).picture.raster.bytes().to_vec();
    assert_eq!(bytes(npy("|u1", "False", "2, 3", b"abcdef")), b"abcdef");
    assert_eq!(bytes(npy("|u1", "True", "2, 3", b"adbecf")), b"abcdef");
    assert_eq!(bytes(npy("|u1", "False", "1, 2, 1, 5", b"abcdeABCDE")), b"aAbBcCdDeE");
    assert_eq!(bytes(npy("<f4", "False", "1, 2", bytemuck::cast_slice(&[3.2f32, 270.0]))), [3, 255]);
    assert!(refusal(&npy("|u1", "False", "6,", b"abcdef")).contains("shape"));
}

#[test]
fn what_cannot_be_read_is_named() {
    assert!(refusal(b"").contains("empty"));
    assert!(refusal(b"\0\0\0\x18ftypheic\0\0\0\0").contains("HEIC"));
    assert!(refusal(b"P6\n100000 100000\n255\n").contains("limit"));
    assert!(refusal(&grey_tiff(1, &[0], &[(Tag::Unknown(50706), &[1])])).contains("camera raw"));
}

#[cfg(unix)]
#[test]
fn saving_follows_a_link_and_keeps_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (real, link) = (folder.path().join("real"), folder.path().join("link"));
    symlink("real", &link).unwrap();
    write_atomically(&link, b"old").unwrap();
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    write_atomically(&link, b"new").unwrap();
    assert_eq!(
        (std::fs::read(&real).unwrap(), real.metadata().unwrap().permissions().mode() & 0o777),
        (b"new".to_vec(), 0o640)
    );
    assert!(link.is_symlink() && folder.path().read_dir().unwrap().count() == 2);
}
