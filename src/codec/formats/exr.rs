//! OpenEXR: linear light, with premultiplied alpha.

use std::io::Cursor;
use std::sync::{Mutex, PoisonError};

use exr::block::UncompressedBlock;
use exr::meta::attribute::{Chromaticities, SampleType};
use exr::meta::header::Header;
use exr::meta::{BlockDescription, MetaData};
use exr::prelude::{AnyChannel, AnyChannels, Encoding, FlatSamples, Image, Vec2, WritableImage, f16};
use rayon::prelude::*;

use crate::codec::cause::{CUT_SHORT, Coded, refusal};
use crate::codec::coding::{Decoded, Reader, Samples, Writer, admit};
use crate::codec::colour::{alpha, profile};
use crate::codec::{metadata::Metadata, source::Source};
use crate::raster::{Channels, Depth, FloatScale, Raster};

pub const READER: Reader = Reader { extensions: &["exr"], recognises: |start| start.starts_with(b"v/1\x01"), decode };
pub const WRITER: Writer = Writer {
    samples: Samples::LinearFloats,
    holds_profile: Channels::has_colour,
    ..Writer::basic("EXR", READER.extensions, encode)
};

const LINEAR: Depth = Depth::F32(FloatScale::Linear);

/// Which of a file's many channels are the picture.
struct Selection {
    part: usize,
    channels: Channels,
    /// For each of the raster's channels, the file's. A missing one is black.
    sources: Vec<Option<usize>>,
}

impl Selection {
    /// The first part's unnamed layer if there is one, and else the first layer with colour.
    fn new(headers: &[Header]) -> Coded<Self> {
        let part = headers.iter().position(|header| !header.deep).ok_or_else(|| refusal("deep EXR"))?;
        let names: Vec<_> = headers[part].channels.list.iter().map(|channel| channel.name.to_string()).collect();
        let names: Vec<_> = names.iter().map(|name| name.rsplit_once('.').unwrap_or(("", name))).collect();
        let find = |layer: &str, wanted: &str| {
            names.iter().position(|(own, name)| *own == layer && name.eq_ignore_ascii_case(wanted))
        };
        let layers = || [""].into_iter().chain(names.iter().map(|(layer, _)| *layer).take(1000));
        let is_picture = |layer: &&str| ["R", "G", "B", "Y"].iter().any(|name| find(layer, name).is_some());
        let layer = layers().find(is_picture).unwrap_or("");
        if find(layer, "RY").is_some() {
            return Err(refusal("luminance-chroma EXR").into());
        }
        let [colours, axes] = [["R", "G", "B"], ["X", "Y", "Z"]].map(|three| three.map(|name| find(layer, name)));
        let mut sources = match colours.iter().flatten().count() {
            2 | 3 => colours.to_vec(),
            0 if axes.iter().all(Option::is_some) => axes.to_vec(),
            _ => vec![colours.into_iter().flatten().next().or(axes[1]).or(Some(0))],
        };
        let alpha = find(layer, "A").filter(|alpha| sources != [Some(*alpha)]);
        sources.extend(alpha.map(Some));
        Ok(Self { part, channels: Channels::ALL[sources.len() - 1], sources })
    }
}

fn decode(source: &mut dyn Source) -> Coded<Decoded> {
    let length = source.remaining()?;
    let reader = exr::block::read(source, false)?;
    let meta = reader.meta_data().clone();
    let selection = Selection::new(&meta.headers)?;
    for header in &meta.headers {
        admit_blocks(header, length)?;
    }
    let header = &meta.headers[selection.part];
    let window = header.shared_attributes.display_window.size;
    let shape = admit([window.x() as u64, window.y() as u64], selection.channels, LINEAR, 0)?;
    let canvas = Mutex::new(Raster::zeroed(shape));
    let chunks =
        reader.filter_chunks(false, |_, _, block| block.layer == selection.part && block.level == Vec2(0, 0))?;
    let placed = chunks.par_bridge().map(|chunk| {
        let block = UncompressedBlock::decompress_chunk(chunk?, &meta, false)?;
        place(&block, &meta, &selection, &mut canvas.lock().unwrap_or_else(PoisonError::into_inner))
    });
    if placed.try_reduce(|| 0, |a, b| Ok(a + b))? < header.layer_size.area() {
        return Err(CUT_SHORT.into());
    }

    let mut decoded = Decoded::from(canvas.into_inner().unwrap_or_else(PoisonError::into_inner));
    alpha::unpremultiply(&mut decoded.raster);
    let mut pixels = decoded.raster.samples::<f32>().chunks_exact(shape.channels.count());
    let emits = |pixel: &[f32]| pixel[shape.channels.colours()] == 0.0 && pixel.iter().any(|value| *value != 0.0);
    decoded.metadata.has_emission = shape.channels.has_alpha() && pixels.any(emits);
    let primaries = header.shared_attributes.chromaticities.map(|Chromaticities { white, red, green, blue }| {
        [white, red, green, blue].map(|point| [point.x(), point.y()])
    });
    decoded.metadata.profile = profile::synthesise(primaries, None, shape.channels);
    let read: Vec<_> =
        selection.sources.iter().flatten().map(|at| header.channels.list[*at].name.to_string()).collect();
    let has_more = meta.headers.len() > 1 || header.channels.list.len() > read.len();
    decoded.notice_if(has_more, &format!("it has more channels or parts, and only {} were read", read.join(", ")));
    Ok(decoded)
}

/// The crate allocates by the data window, the size of a block and the number of blocks, as the header has them.
fn admit_blocks(header: &Header, file_length: u64) -> Coded<()> {
    const OFFSET_BYTES: u64 = 8;
    let size = |size: Vec2<usize>| [size.x() as u64, size.y() as u64];
    admit(size(header.layer_size), Channels::Grey, Depth::U8, 0)?;
    let block = match header.blocks {
        BlockDescription::Tiles(tiles) => tiles.tile_size,
        BlockDescription::ScanLines => header.max_block_pixel_size(),
    };
    let copies = 4 * rayon::current_num_threads().min(header.chunk_count);
    admit(size(block), Channels::Grey, Depth::U8, copies * header.channels.bytes_per_pixel)?;
    if header.chunk_count as u64 > file_length / OFFSET_BYTES { Err(CUT_SHORT.into()) } else { Ok(()) }
}

/// Copies what lies in the display window, and gives the block's area.
fn place(
    block: &UncompressedBlock,
    meta: &MetaData,
    selection: &Selection,
    canvas: &mut Raster,
) -> exr::error::Result<usize> {
    let (header, shape) = (&meta.headers[selection.part], canvas.shape());
    let (data, display) = (header.own_attributes.layer_position, header.shared_attributes.display_window.position);
    let on_canvas = |at: usize, from: i32, to: i32, side: usize| {
        usize::try_from(at as i64 + i64::from(from) - i64::from(to)).ok().filter(|at| *at < side)
    };
    for line in block.lines(&header.channels) {
        let Vec2(left, y) = line.location.position;
        let channel = selection.sources.iter().position(|source| *source == Some(line.location.channel));
        let Some((channel, y)) = channel.zip(on_canvas(y, data.y(), display.y(), shape.height)) else { continue };
        let values: exr::error::Result<Vec<f32>> = match header.channels.list[line.location.channel].sample_type {
            SampleType::F16 => line.read_samples::<f16>().map(|value| Ok(value?.to_f32())).collect(),
            SampleType::F32 => line.read_samples::<f32>().collect(),
            SampleType::U32 => line.read_samples::<u32>().map(|value| Ok(value? as f32)).collect(),
        };
        let row = &mut canvas.samples_mut::<f32>()[y * shape.row_samples()..];
        for (x, value) in (left..).zip(values?) {
            if let Some(x) = on_canvas(x, data.x(), display.x(), shape.width) {
                row[x * shape.channels.count() + channel] = value;
            }
        }
    }
    Ok(block.index.pixel_size.area())
}

fn encode(raster: &Raster, metadata: &Metadata, _: Option<u8>) -> Coded<Vec<u8>> {
    let channels = raster.shape().channels;
    let names: &[&str] = if channels.has_colour() { &["R", "G", "B", "A"] } else { &["Y", "A"] };
    let plane = |channel: usize| {
        let stored = |pixel: &[f32]| match pixel.get(channels.colours()).filter(|_| channel < channels.colours()) {
            Some(0.0) if !metadata.has_emission => 0.0,
            Some(&alpha) if alpha > 0.0 && alpha < 1.0 => pixel[channel] * alpha,
            _ => pixel[channel],
        };
        let values = raster.samples::<f32>().par_chunks_exact(channels.count()).map(stored).collect();
        AnyChannel::new(names[channel], FlatSamples::F32(values))
    };
    let planes = AnyChannels::sort((0..channels.count()).map(plane).collect());
    let mut image = Image::from_encoded_channels((raster.width(), raster.height()), Encoding::SMALL_LOSSLESS, planes);
    image.attributes.chromaticities = metadata.profile.as_deref().and_then(profile::chromaticities).map(|points| {
        let [white, red, green, blue] = points.map(|[x, y]| Vec2(x, y));
        Chromaticities { white, red, green, blue }
    });
    let mut file = Vec::new();
    image.write().to_buffered(Cursor::new(&mut file))?;
    Ok(file)
}
