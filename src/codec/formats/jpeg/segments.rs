//! What a JPEG's segments tell that the decoder does not: a broken download, and a gain map.

const BASELINE: u8 = 0xc0;
const PROGRESSIVE: u8 = 0xc2;
const HUFFMAN_TABLES: u8 = 0xc4;
const END_OF_IMAGE: u8 = 0xd9;
const START_OF_SCAN: u8 = 0xda;
const APP_2: u8 = 0xe2;
const END_OF_BLOCK: u8 = 0;
/// In bytes. It finds any lost disk sector, however that is aligned.
const ZERO_STRETCH: usize = 128;

struct Segment<'a> {
    marker: u8,
    body: &'a [u8],
    /// Up to the next marker. After the start of a scan, this is the coded data.
    following: &'a [u8],
    /// The offset of the next marker.
    end: usize,
}

/// Up to the end of the first picture, since a video or another picture may follow it.
fn segments(stream: &[u8]) -> impl Iterator<Item = Segment<'_>> {
    let to_marker = |bytes: &[u8]| {
        let is_marker = |pair: &[u8]| pair[0] == 0xff && !matches!(pair[1], 0 | 1 | 0xd0..=0xd8 | 0xff);
        bytes.windows(2).position(is_marker).unwrap_or(bytes.len())
    };
    let mut rest = &stream[to_marker(stream)..];
    std::iter::from_fn(move || {
        let ([_, marker], after) = std::mem::take(&mut rest).split_first_chunk()?;
        if *marker == END_OF_IMAGE {
            return Some(Segment { marker: END_OF_IMAGE, body: &[], following: &[], end: stream.len() });
        }
        let (body, after) = after.split_at_checked(u16::from_be_bytes(*after.first_chunk()?).into())?;
        let (following, later) = after.split_at(to_marker(after));
        rest = later;
        Some(Segment { marker: *marker, body: body.get(2..)?, following, end: stream.len() - later.len() })
    })
}

pub enum Integrity {
    Whole,
    /// It has no end, or a stretch of zeros that no encoder would write.
    Broken,
    /// A scan has zeros that may be a flat area. This is where that scan ends.
    Doubtful(usize),
}

/// A broken download leaves zeros, which decode as valid data.
pub fn integrity(stream: &[u8]) -> Integrity {
    let mut frame = None;
    let mut zeros_code_detail = false;
    let mut verdict = Integrity::Whole;
    for Segment { marker, body, following, end } in segments(stream) {
        match marker {
            END_OF_IMAGE => return verdict,
            BASELINE..=PROGRESSIVE => frame = Some(marker),
            // Optimised tables code a flat area as zeros. With others, zeros are blocks with every coefficient set.
            HUFFMAN_TABLES => zeros_code_detail |= first_ac_symbols(body).any(|symbol| symbol != END_OF_BLOCK),
            START_OF_SCAN if frame.is_some() && following.as_chunks().0.contains(&[0; ZERO_STRETCH]) => {
                // A progressive scan of AC coefficients counts its empty blocks, so it has no use for zeros.
                let is_ac_scan = matches!(body, [.., first_coefficient, _, _] if *first_coefficient > 0);
                let cannot_be_flat = if frame == Some(PROGRESSIVE) { is_ac_scan } else { zeros_code_detail };
                if cannot_be_flat {
                    return Integrity::Broken;
                }
                verdict = Integrity::Doubtful(end);
            }
            _ => {}
        }
    }
    Integrity::Broken
}

/// For each AC table, the symbol whose code is all zeros.
fn first_ac_symbols(mut tables: &[u8]) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let ([class, counts @ ..], rest) = tables.split_first_chunk::<17>()?;
        let (symbols, later) = rest.split_at_checked(counts.iter().map(|count| usize::from(*count)).sum())?;
        tables = later;
        Some(symbols.first().copied().filter(|_| class >> 4 == 1))
    })
    .flatten()
}

/// A gain map is a second picture in the file, marked in Adobe's, Apple's or ISO's way.
pub fn has_gain_map(file: &[u8]) -> bool {
    let mut header = segments(file).take_while(|segment| segment.marker != START_OF_SCAN);
    let mentions = |name: &[u8]| file.windows(name.len()).any(|window| window[0] == name[0] && window == name);
    header.any(|segment| segment.marker == APP_2 && segment.body.starts_with(b"MPF\0"))
        && [&b"hdrgm:"[..], b"HDRGainMap", b"urn:iso:std:iso:ts:21496"].into_iter().any(mentions)
}
