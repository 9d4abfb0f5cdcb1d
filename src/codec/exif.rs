//! The two things that Diptych takes from EXIF: orientation and resolution.

use std::io::Cursor;

use exif::{Field, In, Rational, Reader, Tag, Value};

use super::{Coded, Decoded};

/// Damaged EXIF is common, and no reason to refuse the pixels.
pub fn apply(block: Option<&[u8]>, decoded: &mut Decoded) {
    let Some(block) = block.map(|block| block.strip_prefix(b"Exif\0\0").unwrap_or(block)) else { return };
    let parsed = Reader::new().continue_on_error(true).read_raw(block.to_vec());
    let Ok(fields) = parsed.or_else(|error| error.distill_partial_result(|_| ())) else { return };
    let value = |tag| fields.get_field(tag, In::PRIMARY).map(|field| &field.value);
    let whole = |tag| value(tag)?.get_uint(0);
    let real = |tag| if let Value::Rational(ratios) = value(tag)? { Some(ratios.first()?.to_f64()) } else { None };
    decoded.orientation = whole(Tag::Orientation).and_then(|code| code.try_into().ok()).unwrap_or(1);
    let dpi = dpi(whole(Tag::ResolutionUnit), real(Tag::XResolution), real(Tag::YResolution));
    decoded.metadata.dpi = decoded.metadata.dpi.or(dpi);
}

/// From the resolution fields that EXIF and TIFF share.
pub fn dpi(unit: Option<u32>, across: Option<f64>, down: Option<f64>) -> Option<[f64; 2]> {
    let units_an_inch = match unit {
        None | Some(2) => 1.0,
        Some(3) => 2.54,
        Some(_) => return None,
    };
    Some([across? * units_an_inch, down? * units_an_inch])
}

/// A block that holds a resolution and nothing else.
pub fn with_dpi(dpi: [f64; 2]) -> Coded<Vec<u8>> {
    let [across, down] =
        dpi.map(|dpi| Value::Rational(vec![Rational { num: (dpi * 100.0).round() as u32, denom: 100 }]));
    let fields = [(Tag::XResolution, across), (Tag::YResolution, down), (Tag::ResolutionUnit, Value::Short(vec![2]))]
        .map(|(tag, value)| Field { tag, ifd_num: In::PRIMARY, value });
    let (mut writer, mut block) = (exif::experimental::Writer::new(), Cursor::new(Vec::new()));
    fields.iter().for_each(|field| writer.push_field(field));
    writer.write(&mut block, true)?;
    Ok(block.into_inner())
}
