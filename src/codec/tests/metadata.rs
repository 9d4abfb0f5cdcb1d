//! What is carried over. The `exif` crate writes the input and reads the output.

use exif::{Field, In, Tag, Value};
use libjpeg_turbo_rs::{Encoder, PixelFormat};

use super::*;

const PUBLIC: [Tag; 4] = [Tag::Copyright, Tag::Artist, Tag::Model, Tag::DateTimeOriginal];
const PRIVATE: [Tag; 3] = [Tag::GPSMapDatum, Tag::BodySerialNumber, Tag::MakerNote];
const XMP: &str = "<x:xmpmeta><rdf:Description xmp:CreateDate='2020' exif:GPSLatitude=\"51,30N\" tiff:Orientation=\"6\">\
    <dc:rights><rdf:Alt><rdf:li>Mine</rdf:li></rdf:Alt></dc:rights></rdf:Description></x:xmpmeta>";

/// From a JPEG that lies on its side.
pub fn described() -> Picture {
    let field = |tag, value| Field { tag, ifd_num: In::PRIMARY, value };
    let texts = PUBLIC.iter().chain(&PRIVATE).map(|tag| field(*tag, Value::Ascii(vec![tag.to_string().into()])));
    let numbers =
        [field(Tag::Orientation, Value::Short(vec![6])), field(Tag::FNumber, Value::Rational(vec![(28, 10).into()]))];
    let fields: Vec<_> = texts.chain(numbers).collect();
    let (mut writer, mut block) = (exif::experimental::Writer::new(), Cursor::new(Vec::new()));
    fields.iter().for_each(|field| writer.push_field(field));
    writer.set_jpeg(b"thumbnail", In::THUMBNAIL);
    writer.write(&mut block, false).unwrap();
    let encoder =
        Encoder::new(&[0; 2], 2, 1, PixelFormat::Grayscale).exif_data(block.get_ref()).xmp_data(XMP.as_bytes());
    decoded(&encoder.encode().unwrap()).picture
}

#[test]
fn each_policy_carries_what_it_says_in_every_format() {
    for format in [Format::Jpeg, Format::Png, Format::WebP, Format::Tiff] {
        for metadata in MetadataPolicy::ALL {
            let save =
                |picture: &Picture| encoded_with(picture, format, SaveOptions { metadata, ..SaveOptions::default() });
            // Twice, so that each format is read as well as written.
            let file = save(&decoded(&save(&described())).picture);
            let fields = exif::Reader::new().read_from_container(&mut Cursor::new(&file)).ok();
            let text = |tag| Some(fields.as_ref()?.get_field(tag, In::PRIMARY)?.display_value().to_string());
            let (has_public, has_private) = (metadata != MetadataPolicy::None, metadata == MetadataPolicy::All);
            let what = format!("{format:?} {metadata:?}");
            assert_eq!(
                PUBLIC.map(|tag| text(tag).is_some_and(|text| text.contains(&tag.to_string()))),
                [has_public; 4],
                "{what}"
            );
            assert_eq!(text(Tag::FNumber).as_deref(), has_public.then_some("2.8"), "{what}");
            assert_eq!(PRIVATE.map(|tag| text(tag).is_some()), [has_private; 3], "{what}");
            assert_eq!(text(Tag::Orientation), None);
            let parts = ["<rdf:li>Mine</rdf:li>", "CreateDate='2020'", "51,30N", "tiff:Orientation", "thumbnail"];
            let expected = [has_public, has_public, has_private, false, false];
            assert_eq!(parts.map(|part| contains(&file, part.as_bytes())), expected, "{what}");
        }
    }
}

#[test]
fn credits_in_png_text_and_iptc_survive() {
    let png = png_with([0; 3], &[(b"tEXt", b"Copyright\0\xa9 Somebody")]);
    let iptc = b"\x1c\x02\0\0\x02\0\x04\x1c\x02\x74\0\x0a\xa9 Somebody";
    let jpeg = Encoder::new(&[0], 1, 1, PixelFormat::Grayscale).iptc_data(iptc).encode().unwrap();
    for file in [png, jpeg] {
        let picture = decoded(&file).picture;
        assert!(contains(&encoded(&picture, Format::Jpeg), "© Somebody".as_bytes()));
        assert!(contains(&encoded(&picture, Format::Png), b"iTXtCopyright"));
    }
}
