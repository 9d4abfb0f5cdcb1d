//! Choosing what to carry over from an XMP packet. Properties are copied as text, under their usual prefixes.

use std::ops::Range;

/// The prefix and namespace of each schema, and the properties that tell nothing private.
const PUBLIC: [(&str, &str, &[&str]); 6] = [
    ("dc", "http://purl.org/dc/elements/1.1/", &["creator", "rights", "description", "title", "date"]),
    ("xmp", "http://ns.adobe.com/xap/1.0/", &["CreateDate", "ModifyDate", "Rating"]),
    ("xmpRights", "http://ns.adobe.com/xap/1.0/rights/", &["Marked", "UsageTerms", "WebStatement"]),
    ("photoshop", "http://ns.adobe.com/photoshop/1.0/", &["DateCreated", "Credit", "Headline"]),
    ("exif", "http://ns.adobe.com/exif/1.0/", &["DateTimeOriginal"]),
    ("tiff", "http://ns.adobe.com/tiff/1.0/", &["Make", "Model", "Artist", "Copyright"]),
];

/// These describe the old file: its pixels, or parts of it that are not carried over.
const STALE: [&str; 12] = [
    "tiff:Orientation",
    "tiff:ImageWidth",
    "tiff:ImageLength",
    "exif:PixelXDimension",
    "exif:PixelYDimension",
    "xmp:Thumbnails",
    "xmpNote:HasExtendedXMP",
    "hdrgm:Version",
    "Container:Directory",
    "GCamera:MotionPhoto",
    "GCamera:MicroVideo",
    "GImage:Data",
];

/// A new packet, unless there is nothing to put in it.
pub fn without_private(packet: &str) -> Option<String> {
    let (mut attributes, mut elements) = (String::new(), String::new());
    for (prefix, namespace, properties) in PUBLIC {
        let find = |name: &&str| property(packet, &format!("{prefix}:{name}")).map(|range| &packet[range]);
        let found: Vec<_> = properties.iter().filter_map(find).collect();
        if !found.is_empty() {
            attributes += &format!(" xmlns:{prefix}=\"{namespace}\"");
        }
        for text in found {
            *(if text.starts_with('<') { &mut elements } else { &mut attributes }) += &format!(" {text}");
        }
    }
    (!attributes.is_empty()).then(|| {
        format!(
            "<x:xmpmeta xmlns:x=\"adobe:ns:meta/\"><rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">\
             <rdf:Description rdf:about=\"\"{attributes}>{elements}</rdf:Description></rdf:RDF></x:xmpmeta>"
        )
    })
}

pub fn without_stale(packet: &str) -> String {
    let mut packet = packet.to_owned();
    for name in STALE {
        if let Some(range) = property(&packet, name) {
            packet.replace_range(range, "");
        }
    }
    packet
}

/// Where a property is, whether it is written as an element or as an attribute.
fn property(packet: &str, name: &str) -> Option<Range<usize>> {
    let between = |opening: String, closing: String| {
        let start = packet.find(&opening)?;
        let inside = start + opening.len();
        Some(start..inside + packet[inside..].find(&closing)? + closing.len())
    };
    let element = |next: char| between(format!("<{name}{next}"), format!("</{name}>"));
    let attribute = |quote: char| between(format!("{name}={quote}"), quote.into());
    element('>').or_else(|| element(' ')).or_else(|| attribute('"')).or_else(|| attribute('\''))
}
