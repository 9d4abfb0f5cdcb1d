//! Files whose every byte is written out here.

use super::*;
use crate::raster::FloatScale;

#[test]
fn every_orientation_comes_out_upright() {
    let stored: [&[u8]; 8] = [b"abcdef", b"cbafed", b"fedcba", b"defabc", b"adbecf", b"cfbead", b"fcebda", b"daebfc"];
    for (levels, orientation) in stored.into_iter().zip(1..) {
        let file = grey_tiff(if orientation > 4 { 2 } else { 3 }, levels, &[(Tag::Orientation, &[orientation])]);
        let raster = decoded(&file).picture.raster;
        assert_eq!((raster.width(), raster.bytes()), (3, &b"abcdef"[..]), "orientation {orientation}");
    }
}

#[test]
fn a_tiffs_subsampled_chroma_is_spread_over_its_pixels() {
    let tags: [(Tag, &[u16]); 4] = [
        (Tag::ImageWidth, &[2]),
        (Tag::SamplesPerPixel, &[3]),
        (Tag::PhotometricInterpretation, &[6]),
        (Tag::Unknown(530), &[2, 1]),
    ];
    // Red is Y + 1.402 Cr, and green Y - 0.714 Cr.
    assert_eq!(
        decoded(&grey_tiff(4, &[100, 150, 128, 178], &tags)).picture.raster.bytes(),
        [170, 64, 100, 220, 114, 150]
    );
}

#[test]
fn wide_integers_keep_their_counts_and_their_order() {
    for counts in [[0, 1, 60_000], [-1000, 0, 1000], [0, 70_000, 16_000_001], [0, 1 << 30, i32::MAX]] {
        let bytes = bytemuck::cast_slice::<i32, u8>(&counts);
        let mut tiff = Cursor::new(Vec::new());
        TiffEncoder::new(&mut tiff).unwrap().write_image::<colortype::GrayI32>(3, 1, &counts).unwrap();
        for file in [tiff.into_inner(), npy("<i4", "False", "1, 3", bytes)] {
            let picture = decoded(&file).picture;
            assert_eq!([0, 1, 2].map(|x| picture.raster.value(x, 0, 0) as i32), counts);
            let levels = decoded(&encoded(&picture, Format::Png)).picture.raster;
            assert!(levels.samples::<u16>().is_sorted_by(|a, b| a < b), "{counts:?}");
            assert!(counts[2] < i32::MAX || levels.sample(2, 0, 0) == 65535);
        }
    }
}

#[test]
fn a_pfm_is_read_from_the_bottom_in_either_byte_order() {
    // The first value's bytes look like a line feed and a space.
    let values = [f32::from_bits(0x0a20_200a), -2.0, 1e9];
    let [little, big] = [f32::to_le_bytes, f32::to_be_bytes].map(|bytes| values.map(bytes).concat());
    for (header, body) in [("Pf\n1 3\n-1.0\n", &little), ("Pf\n1 3\n1.0\n", &big), ("Pf\r\n1 3\r\n-2\r\n", &little)] {
        let raster = decoded(&[header.as_bytes(), body].concat()).picture.raster;
        assert_eq!(raster.samples::<f32>(), [values[2], values[1], values[0]]);
        assert!(raster.shape().depth.is_linear());
    }
}

#[test]
fn radiance_opens_under_any_programs_name() {
    let raster = decoded(b"#?RGBE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x40\x80\x8a").picture.raster;
    assert_eq!(raster.samples::<f32>(), [512.0, 256.0, 512.0]);
}

#[test]
fn arrays_are_read_in_any_order() {
    let bytes = |file: Vec<u8>| decoded(&file).picture.raster.bytes().to_vec();
    assert_eq!(bytes(npy("|u1", "False", "2, 3", b"abcdef")), b"abcdef");
    assert_eq!(bytes(npy("|u1", "True", "2, 3", b"adbecf")), b"abcdef");
    assert_eq!(bytes(npy("|u1", "False", "1, 2, 1, 5", b"abcdeABCDE")), b"aAbBcCdDeE");
    assert_eq!(bytes(npy(">i2", "False", "1, 2", b"\0a\0b")), b"ab");
    assert_eq!(bytes(npy("|b1", "False", "1, 2", b"\0\x01")), [0, 255]);
    assert!(refusal(&npy("|u1", "False", "6,", b"abcdef")).contains("shape"));
    assert!(refusal(&npy("<c8", "False", "1, 1", b"abcdefgh")).contains("<c8"));
}

#[test]
fn an_arrays_white_is_guessed_and_its_values_are_left_alone() {
    for (values, scale) in
        [([-3.0, 1.05], FloatScale::Unit), ([3.2, 270.0], FloatScale::EightBit), ([9.0, 1e6], FloatScale::SixteenBit)]
    {
        let raster = decoded(&npy("<f4", "False", "1, 2", bytemuck::cast_slice::<f32, u8>(&values))).picture.raster;
        assert_eq!((raster.samples::<f32>(), raster.shape().depth), (&values[..], Depth::F32(scale)));
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    assert!(refusal(b"").contains("empty"));
    assert!(refusal(b"\0\0\0\x18ftypheic\0\0\0\0").contains("HEIC"));
    assert!(refusal(b"\0\0\0\x0cjP  \r\n").contains("JPEG 2000"));
    assert!(refusal(&grey_tiff(1, &[0], &[(Tag::Unknown(50706), &[1])])).contains("camera raw"));
    assert!(refusal(&grey_tiff(1, &[0], &[(Tag::Compression, &[34925])])).contains("LZMA"));
    assert!(["a.JP2", "a.nef", "a.heic", "a.npy"].iter().all(|name| looks_like_picture(Path::new(name))));
}
