//! NumPy arrays, as kernels' test scripts save them.

use rayon::prelude::*;

use crate::codec::cause::Coded;
use crate::codec::coding::{Decoded, Reader, Samples, Writer, admit};
use crate::codec::numbers::{NumberKind, extremes, from_counts, word};
use crate::codec::{metadata::Metadata, source::Source};
use crate::raster::{Channels, Depth, FloatScale, Raster, Sample, Shape, with_sample};

const MAGIC: &[u8] = b"\x93NUMPY";
const DAMAGED_HEADER: &str = "its NumPy header is damaged";

pub const READER: Reader = Reader { extensions: &["npy"], recognises: |start| start.starts_with(MAGIC), decode };
pub const WRITER: Writer = Writer { samples: Samples::Any, ..Writer::basic("NumPy", READER.extensions, encode) };

struct Header {
    kind: NumberKind,
    is_boolean: bool,
    item_bytes: usize,
    big_endian: bool,
    fortran_order: bool,
    lengths: Vec<u64>,
}

impl Header {
    /// From a Python dictionary such as `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
    fn parse(text: &str) -> Coded<Self> {
        let text = text.replace(char::is_whitespace, "").replace('"', "'");
        let after = |key: &str| text.split_once(&format!("'{key}':")).map(|(_, rest)| rest).ok_or(DAMAGED_HEADER);
        let name = after("descr")?.strip_prefix('\'').and_then(|rest| rest.split('\'').next());
        let name = name.ok_or("the array holds records, not numbers")?;
        let unread = || format!("Diptych does not read arrays of {name:.20}; save it as uint8, uint16 or float32");
        let (letter, size) = name.trim_start_matches(['<', '>', '|', '=']).split_at_checked(1).ok_or_else(unread)?;
        let kind = match letter {
            "u" | "b" => NumberKind::Unsigned,
            "i" => NumberKind::Signed,
            "f" => NumberKind::Float,
            _ => return Err(unread().into()),
        };
        let item_bytes = size.parse::<u8>().map(usize::from).ok().filter(|bytes| kind.comes_in(8 * bytes));
        let tuple = after("shape")?.strip_prefix('(').and_then(|rest| rest.split(')').next()).ok_or(DAMAGED_HEADER)?;
        let lengths = tuple.split_terminator(',').take(32).map(|length| length.trim_end_matches('L').parse());
        Ok(Self {
            kind,
            is_boolean: letter == "b",
            item_bytes: item_bytes.ok_or_else(unread)?,
            big_endian: name.starts_with('>'),
            fortran_order: after("fortran_order")?.starts_with("True"),
            lengths: lengths.collect::<Result<_, _>>().map_err(|_| DAMAGED_HEADER)?,
        })
    }

    /// The picture's shape, and how many items apart the array has its rows, pixels and channels.
    fn arrangement(&self, depth: Depth) -> Coded<(Shape, [usize; 3])> {
        let all = &self.lengths;
        // A batch of one, as in (1, 3, height, width), is its picture.
        let leading_ones = all.iter().take(all.len().saturating_sub(3)).take_while(|length| **length == 1).count();
        let lengths = &all[leading_ones..];
        let axes = match lengths {
            [_, _] => [Some(0), Some(1), None],
            [_, _, 1..=4] => [Some(0), Some(1), Some(2)],
            [1..=4, _, _] => [Some(1), Some(2), Some(0)],
            _ => {
                let needs = "it needs (height, width), with up to 4 channels first or last";
                return Err(format!("an array of shape {all:?} is no picture: {needs}").into());
            }
        };
        let [height, width, channels] = axes.map(|axis| axis.map_or(1, |axis| lengths[axis]));
        let shape = admit([width, height], Channels::ALL[channels as usize - 1], depth, 0)?;
        let inner = |axis: usize| if self.fortran_order { &lengths[..axis] } else { &lengths[axis + 1..] };
        Ok((shape, axes.map(|axis| axis.map_or(0, |axis| inner(axis).iter().product::<u64>() as usize))))
    }
}

fn decode(source: &mut dyn Source) -> Coded<Decoded> {
    let length_bytes = if source.read_at(6, 1)? == [1] { 2 } else { 4 };
    let length = word(&source.read_at(8, length_bytes)?, false);
    let header = Header::parse(&String::from_utf8_lossy(&source.read_at(8 + length_bytes, length)?))?;
    let Header { kind, item_bytes, big_endian, .. } = header;
    let depth = match (kind, item_bytes) {
        (NumberKind::Unsigned, 1) => Depth::U8,
        (NumberKind::Unsigned, 2) => Depth::U16,
        _ => Depth::F32(FloatScale::Unit),
    };
    let (shape, strides) = header.arrangement(depth)?;
    let items = source.read_at(8 + length_bytes + length, (shape.row_samples() * shape.height * item_bytes) as u64)?;
    let mut raster = Raster::for_overwrite(shape);
    with_sample!(depth, T => raster.samples_mut::<T>().par_chunks_mut(shape.row_samples()).enumerate().for_each(|(y, row)| {
        for (x, pixel) in row.chunks_exact_mut(shape.channels.count()).enumerate() {
            for (channel, sample) in pixel.iter_mut().enumerate() {
                let item = &items[(y * strides[0] + x * strides[1] + channel * strides[2]) * item_bytes..][..item_bytes];
                let value = kind.value(word(item, big_endian), 8 * item_bytes);
                *sample = T::from_f32(if header.is_boolean { 255.0 * value } else { value });
            }
        }
    }));
    drop(items);
    Ok(match kind {
        _ if !depth.is_float() => raster.into(),
        NumberKind::Float => with_guessed_white(raster),
        _ => from_integers(raster),
    })
}

/// An array of floats does not say what white is. Up to a twentieth of the positive values may overshoot a range;
/// more mean the next one. The 8-bit range has room for sums of sixteen levels, as an unscaled 3×3 filter leaves them.
fn with_guessed_white(values: Raster) -> Decoded {
    let above = |limit: f32| values.samples::<f32>().par_iter().filter(|value| **value > limit).count();
    let scale = match above(0.0) / 20 {
        few if above(1.1) <= few => return values.into(),
        few if above(16.0 * 255.0 * 1.1) <= few => FloatScale::EightBit,
        _ => FloatScale::SixteenBit,
    };
    let mut decoded = Decoded::from(values.with_scale(scale));
    decoded.notices.push(format!("its values were taken to have white at {}", Depth::F32(scale).white()));
    decoded
}

/// NumPy's arithmetic leaves 8-bit levels in wide types, and a filter's overshoot with them.
fn from_integers(values: Raster) -> Decoded {
    let ([least, greatest], channels) = (extremes(&values), values.shape().channels);
    let levels = values.with_scale(FloatScale::EightBit);
    if least >= 0.0 && greatest <= 255.0 {
        levels.converted(channels, Depth::U8).into_owned().into()
    } else if least >= -25.0 && (230.0..=280.0).contains(&greatest) {
        Decoded { notices: vec!["its values were taken to have white at 255".into()], ..levels.into() }
    } else {
        from_counts(levels)
    }
}

fn encode(raster: &Raster, _: &Metadata, _: Option<u8>) -> Coded<Vec<u8>> {
    /// NumPy aligns the data to this many bytes.
    const ALIGNMENT: usize = 64;
    let Shape { width, height, channels, depth } = raster.shape();
    let order = if cfg!(target_endian = "little") { '<' } else { '>' };
    let name = format!("{order}{}{}", if depth.is_float() { 'f' } else { 'u' }, depth.bytes());
    let last = if channels == Channels::Grey { String::new() } else { format!(", {}", channels.count()) };
    let header = format!("{{'descr': '{name}', 'fortran_order': False, 'shape': ({height}, {width}{last}), }}");
    let before = MAGIC.len() + 4;
    let length = (before + header.len() + 1).next_multiple_of(ALIGNMENT) - before;
    let header = format!("{header:0$}\n", length - 1);
    Ok([MAGIC, &[1, 0], &(length as u16).to_le_bytes(), header.as_bytes(), raster.bytes()].concat())
}
