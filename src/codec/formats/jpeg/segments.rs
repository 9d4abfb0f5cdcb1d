//! What a JPEG's segments tell that the decoder does not: a broken download, and a gain map.

const SEQUENTIAL_FRAMES: [u8; 2] = [0xc0, 0xc1];
const HUFFMAN_TABLES: u8 = 0xc4;
const END_OF_IMAGE: u8 = 0xd9;
const START_OF_SCAN: u8 = 0xda;
const APP_2: u8 = 0xe2;
const END_OF_BLOCK: u8 = 0;

struct Segment<'a> {
    marker: u8,
    body: &'a [u8],
    /// Up to the next marker. After the start of a scan, this is the coded data.
    following: &'a [u8],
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
            return Some(Segment { marker: END_OF_IMAGE, body: &[], following: &[] });
        }
        let (body, after) = after.split_at_checked(u16::from_be_bytes(*after.first_chunk()?).into())?;
        let (following, later) = after.split_at(to_marker(after));
        rest = later;
        Some(Segment { marker: *marker, body: body.get(2..)?, following })
    })
}

/// Whether the stream has no end, or a stretch of zeros that no encoder would write. Zeros decode as valid data.
pub fn is_broken(stream: &[u8]) -> bool {
    let (mut is_sequential, mut zeros_are_flat) = (false, None);
    for Segment { marker, body, following } in segments(stream) {
        match marker {
            END_OF_IMAGE => return false,
            HUFFMAN_TABLES => {
                zeros_are_flat = first_ac_symbols(body).map(|symbol| symbol == END_OF_BLOCK).chain(zeros_are_flat).min()
            }
            START_OF_SCAN if has_zeros(following, is_sequential && zeros_are_flat != Some(true)) => return true,
            _ => is_sequential |= SEQUENTIAL_FRAMES.contains(&marker),
        }
    }
    true
}

/// Optimised tables code a flat area as zeros. With any other, zeros are blocks with every coefficient equal.
fn has_zeros(scan: &[u8], cannot_be_flat: bool) -> bool {
    const STRETCH: usize = 64;
    cannot_be_flat && scan.as_chunks::<STRETCH>().0.contains(&[0; STRETCH])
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
