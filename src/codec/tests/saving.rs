//! Round trips, and the sizes of files.

use std::io::Write;

use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::ops::testing::{rasters, seeded};
use crate::raster::{Area, FloatScale};

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_integers_save_to_any_format_and_each_loss_is_noticed(channels in select(&Channels::ALL), deep: bool, size in [1..20usize, 1..12usize], format in select(&Format::ALL)) {
        let shape = Shape { width: size[0], height: size[1], channels, depth: if deep { Depth::U16 } else { Depth::U8 } };
        let picture = Picture::from(noise(shape, 1));
        let (bytes, notices) = encode(&picture, format, &SaveOptions::default(), Path::new("out")).unwrap();
        let back = decoded(&bytes).picture.raster;
        prop_assert_eq!(back.shape().size(), size);
        prop_assert!(notices.is_empty() || !matches!(format, Format::Png | Format::Tiff | Format::Npy));
        // An EXR is premultiplied, so it has no colour where it is clear.
        let is_exact = format != Format::Jpeg && !(format == Format::Exr && channels.has_alpha());
        if notices.is_empty() && is_exact {
            prop_assert_eq!(&*back.converted(channels, shape.depth), &*picture.raster, "{:?}", format);
        }
    }

    #[test]
    fn a_layout_reads_what_it_stored(raster in rasters(9, 9), blue_first: bool, floats: bool, padding in 0..9usize) {
        let shape = raster.shape();
        let layout = Layout { channels: shape.channels, blue_first: blue_first && shape.channels.has_colour(), sample_bytes: if floats { 4 } else { shape.depth.bytes() } };
        prop_assert_eq!(layout.to_string().parse::<Layout>().unwrap(), layout);
        let pitch = shape.width * layout.pixel_bytes() + padding;
        let back = layout.read(&layout.store(&raster, pitch), shape.size(), pitch);
        let is_same = if shape.depth.is_float() { back.bytes() == raster.bytes() } else { *back.converted(shape.channels, shape.depth) == raster };
        prop_assert!(is_same);
    }

    #[test]
    fn any_description_of_a_dump_is_understood_or_refused(text in "[0-9]{0,22}[x×,]?[0-9]{0,12},?(rgb8|grey32f|bgra16|é)?,?[0-9]{0,12}") {
        prop_assert!(text.parse::<Dump>().map_or_else(|error| matches!(error, crate::error::Error::Invalid(_)), |_| text.contains(',')));
    }
}

const FLOATS: [f32; 6] = [-7.25, 1e30, f32::NAN, f32::NEG_INFINITY, 1e-40, 0.1];

#[test]
fn floats_come_back_bit_for_bit() {
    for (width, height, channels) in [(2, 3, Channels::Grey), (1, 2, Channels::Rgb)] {
        for scale in [FloatScale::Linear, FloatScale::Unit, FloatScale::EightBit] {
            let picture = Picture::from(Raster::from_samples(width, height, channels, &FLOATS).with_scale(scale));
            for format in [Format::Tiff, Format::Exr, Format::Pfm, Format::Npy] {
                let back = decoded(&encoded(&picture, format)).picture.raster;
                assert_eq!(back.bytes(), picture.raster.bytes(), "{format:?}");
                assert!(format != Format::Tiff || back == picture.raster, "a TIFF keeps the scale {scale:?}");
            }
            let (_, notices) = encode(&picture, Format::Png, &SaveOptions::default(), Path::new("out")).unwrap();
            assert!(notices[0].contains("clipped"));
        }
    }
}

#[test]
fn a_dumps_floats_are_not_clipped() {
    let raster = "bgr32f".parse::<Layout>().unwrap().read(bytemuck::cast_slice(&FLOATS), [2, 1], 24);
    assert_eq!(raster, Raster::from_samples(2, 1, Channels::Rgb, &[2, 1, 0, 5, 4, 3].map(|at| FLOATS[at])));
}

#[test]
fn another_reader_takes_our_tiff() {
    let raster = noise(Shape { width: 300, height: 400, channels: Channels::Rgba, depth: Depth::U16 }, 2);
    let file = encoded(&raster.clone().into(), Format::Tiff);
    let mut samples = tiff::decoder::Decoder::new(Cursor::new(file)).unwrap().read_image().unwrap();
    assert!(samples.as_buffer(0).as_bytes() == raster.bytes());
}

#[test]
fn a_cutouts_hidden_colour_does_not_glow_in_an_exr() {
    let cutout = Raster::from_samples::<u8>(2, 1, Channels::GreyAlpha, &[255, 0, 255, 51]);
    let back = decoded(&encoded(&cutout.into(), Format::Exr)).picture;
    assert_eq!(shown(&back), [0, 0, 255, 51]);
}

#[test]
fn faint_alpha_is_clear_in_a_gif() {
    let shadow = Raster::from_samples::<u8>(2, 1, Channels::Rgba, &[0, 0, 0, 5, 200, 0, 0, 250]);
    assert_eq!(shown(&decoded(&encoded(&shadow.into(), Format::Gif)).picture), [0, 0, 0, 0, 200, 0, 0, 255]);
}

#[test]
fn a_screenshot_is_no_larger_than_twice_what_zlib_makes() {
    let (glyphs, text) = (rgb_noise(64, 16).raster, rgb_noise(50, 20).raster);
    let level = |at: usize| {
        let (x, y) = (at / 3 % 400, at / 1200);
        let glyph = usize::from(text.sample(x / 8, y / 16, 0) % 8);
        if glyphs.sample(8 * glyph + x % 8, y % 16, 0) < 60 { 0 } else { 255u8 }
    };
    let levels: Vec<_> = (0..1200 * 320).map(level).collect();
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::default());
    zlib.write_all(&levels).unwrap();
    let file = encoded(&Raster::from_samples(400, 320, Channels::Rgb, &levels).into(), Format::Png);
    assert!(file.len() < 2 * zlib.finish().unwrap().len());
}

#[test]
fn a_size_limit_gets_the_best_quality_that_fits() {
    let photo =
        Picture::from(sample_photo().unwrap().raster.cropped(Area { left: 300, top: 300, right: 396, bottom: 396 }));
    let limited = |bytes| SaveOptions { max_size: Some(FileSize(bytes)), ..SaveOptions::default() };
    for format in Format::ALL.into_iter().filter(|format| format.has_quality()) {
        let at = |quality| {
            encoded_with(&photo, format, SaveOptions { quality: Some(quality), ..SaveOptions::default() }).len()
        };
        let fitted = encoded_with(&photo, format, limited(at(70))).len();
        assert!(at(60) < fitted && fitted <= at(70), "{format:?}");
        assert!(
            encode(&photo, format, &limited(20), Path::new("out")).unwrap_err().to_string().contains("no quality fits")
        );
    }
    assert!(
        encode(&photo, Format::Png, &limited(900), Path::new("out")).unwrap_err().to_string().contains("900 bytes")
    );
    let sizes =
        ["300kB", "1.5 mb", "2MiB", "77", "0", "big", "-1k"].map(|text| text.parse().ok().map(|FileSize(bytes)| bytes));
    assert_eq!(sizes, [Some(300_000), Some(1_500_000), Some(2 << 20), Some(77), None, None, None]);
}
