//! The image file directory: the table of tagged fields that both TIFF and EXIF are made of.

use std::collections::BTreeMap;

use crate::codec::cause::{CUT_SHORT, Coded, DAMAGED};
use crate::codec::source::Source;

pub const BYTE: u16 = 1;
pub const ASCII: u16 = 2;
pub const SHORT: u16 = 3;
pub const LONG: u16 = 4;
pub const RATIONAL: u16 = 5;
pub const UNDEFINED: u16 = 7;
pub const FLOAT: u16 = 11;
const SIGNED_RATIONAL: u16 = 10;
const DOUBLE: u16 = 12;

/// The bytes in one value of a type.
fn value_bytes(kind: u16) -> Option<usize> {
    match kind {
        1 | 2 | 6 | 7 => Some(1),
        3 | 8 => Some(2),
        4 | 9 | 11 | 13 => Some(4),
        5 | 10 | 12 | 16..=18 => Some(8),
        _ => None,
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte))
}

/// UTF-8 if it is that, and otherwise Latin-1.
pub fn decode_text(bytes: &[u8]) -> String {
    str::from_utf8(bytes).map_or_else(|_| bytes.iter().copied().map(char::from).collect(), Into::into)
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    kind: u16,
    /// Little-endian.
    bytes: Vec<u8>,
}

impl Field {
    fn swapped_if(mut self, big_endian: bool) -> Self {
        let is_ratio = matches!(self.kind, RATIONAL | SIGNED_RATIONAL);
        if big_endian && let Some(size) = value_bytes(self.kind) {
            self.bytes.chunks_exact_mut(if is_ratio { 4 } else { size }).for_each(<[u8]>::reverse);
        }
        self
    }
}

#[derive(Clone, Copy)]
pub struct Header {
    pub big_endian: bool,
    /// 4, or 8 in a BigTIFF.
    offset_bytes: usize,
    pub first_directory: u64,
}

impl Header {
    pub fn read(source: &mut dyn Source) -> Coded<Self> {
        let start = source.read_at(0, 4)?;
        let offset_bytes = match &start[..] {
            b"II*\0" | b"MM\0*" => 4,
            b"II+\0" | b"MM\0+" => 8,
            _ => return Err(DAMAGED.into()),
        };
        let header = Self { big_endian: start[0] == b'M', offset_bytes, first_directory: 0 };
        let first_directory = header.number(&source.read_at(offset_bytes as u64, offset_bytes as u64)?);
        Ok(Self { first_directory, ..header })
    }

    fn number(self, bytes: &[u8]) -> u64 {
        let word = little_endian(bytes);
        if self.big_endian { word.swap_bytes() >> (64 - 8 * bytes.len()) } else { word }
    }

    /// Also gives the offset of the next directory, or 0. A field that lies outside the file is left out.
    pub fn directory(self, source: &mut dyn Source, offset: u64) -> Coded<(Directory, u64)> {
        let offset_bytes = self.offset_bytes;
        let count_bytes = if offset_bytes == 4 { 2 } else { 8 };
        // A tag, a type, a count, and a value or its offset.
        let entry_bytes = 4 + 2 * offset_bytes;
        let length = self.number(&source.read_at(offset, count_bytes)?).saturating_mul(entry_bytes as u64);
        let entries = source.read_at(offset + count_bytes, length)?;
        let next =
            source.read_at(offset + count_bytes + length, offset_bytes as u64).map_or(0, |next| self.number(&next));
        // Fields may overlap, so a small file could otherwise ask for its own length thousands of times.
        source.rewind()?;
        let mut budget = source.remaining()?.saturating_mul(2);
        let mut directory = Directory::default();
        for entry in entries.chunks_exact(entry_bytes) {
            let (tag, kind) = (self.number(&entry[..2]) as u16, self.number(&entry[2..4]) as u16);
            let (count, value) = entry[4..].split_at(offset_bytes);
            let Some(size) = value_bytes(kind) else { continue };
            let bytes = match self.number(count).saturating_mul(size as u64) {
                length if length <= offset_bytes as u64 => Ok(value[..length as usize].to_vec()),
                length if length <= budget => source.read_at(self.number(value), length),
                _ => Err(CUT_SHORT.into()),
            };
            if let Ok(bytes) = bytes {
                budget = budget.saturating_sub(bytes.len() as u64);
                directory.fields.entry(tag).or_insert(Field { kind, bytes }.swapped_if(self.big_endian));
            } else {
                directory.unreadable.push(tag);
            }
        }
        Ok((directory, next))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Directory {
    fields: BTreeMap<u16, Field>,
    /// The tags of fields that lay outside the file.
    pub unreadable: Vec<u16>,
}

impl Directory {
    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    pub fn filtered(&self, is_wanted: impl Fn(u16) -> bool) -> Self {
        let wanted = self.fields.iter().filter(|(tag, _)| is_wanted(**tag));
        Self { fields: wanted.map(|(tag, field)| (*tag, field.clone())).collect(), unreadable: Vec::new() }
    }

    pub fn bytes(&self, tag: u16) -> Option<&[u8]> {
        self.fields.get(&tag).map(|field| &field.bytes[..])
    }

    pub fn integers(&self, tag: u16) -> Vec<u64> {
        let values =
            |field: &Field| Some(field.bytes.chunks_exact(value_bytes(field.kind)?).map(little_endian).collect());
        self.fields.get(&tag).and_then(values).unwrap_or_default()
    }

    pub fn integer(&self, tag: u16) -> Option<u64> {
        self.integers(tag).first().copied()
    }

    pub fn reals(&self, tag: u16) -> Vec<f64> {
        let real = |word: u64| match self.fields[&tag].kind {
            RATIONAL => f64::from(word as u32) / (word >> 32) as f64,
            SIGNED_RATIONAL => f64::from(word as i32) / f64::from((word >> 32) as i32),
            FLOAT => f32::from_bits(word as u32).into(),
            DOUBLE => f64::from_bits(word),
            _ => word as f64,
        };
        self.integers(tag).into_iter().map(real).collect()
    }

    pub fn text(&self, tag: u16) -> Option<String> {
        let text = decode_text(self.bytes(tag)?.split(|byte| *byte == 0).next()?);
        (!text.trim().is_empty()).then_some(text)
    }

    /// `bytes` are little-endian.
    pub fn set(&mut self, tag: u16, kind: u16, bytes: &[u8]) {
        self.fields.insert(tag, Field { kind, bytes: bytes.into() });
    }

    pub fn set_shorts(&mut self, tag: u16, values: &[u16]) {
        self.set(tag, SHORT, &values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>());
    }

    /// For any type that is made of 32-bit words.
    pub fn set_words(&mut self, tag: u16, kind: u16, values: &[u32]) {
        self.set(tag, kind, &values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>());
    }

    pub fn set_text(&mut self, tag: u16, text: &str) {
        self.set(tag, ASCII, &[text.as_bytes(), b"\0"].concat());
    }

    pub fn extend(&mut self, other: Self) {
        self.fields.extend(other.fields);
    }

    /// Appends the directory to a file that starts with a TIFF header, and gives its offset.
    pub fn write(&self, file: &mut Vec<u8>) -> u32 {
        let big_endian = file.starts_with(b"MM");
        let short = |value: u16| if big_endian { value.to_be_bytes() } else { value.to_le_bytes() };
        let long = |value: usize| if big_endian { (value as u32).to_be_bytes() } else { (value as u32).to_le_bytes() };
        file.resize(file.len().next_multiple_of(2), 0);
        let offset = file.len();
        let values_start = offset + 2 + 12 * self.fields.len() + 4;
        let mut values = Vec::new();
        file.extend(short(self.fields.len() as u16));
        for (tag, field) in &self.fields {
            let Field { kind, mut bytes } = field.clone().swapped_if(big_endian);
            file.extend([short(*tag), short(kind)].as_flattened());
            file.extend(long(bytes.len() / value_bytes(kind).unwrap_or(1)));
            if bytes.len() <= 4 {
                bytes.resize(4, 0);
                file.extend(bytes);
            } else {
                file.extend(long(values_start + values.len()));
                values.extend(bytes);
                values.resize(values.len().next_multiple_of(2), 0);
            }
        }
        file.extend(long(0));
        file.extend(values);
        offset as u32
    }
}
