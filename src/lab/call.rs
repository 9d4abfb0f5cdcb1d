//! Working out a launch: what each of a kernel's parameters means, and its grid.

use super::Experiment;
use super::protocol::{Argument, Call, Rows};
use super::source::{GridRule, Source};
use super::syntax::Parameter;
use crate::codec::Layout;
use crate::error::{Error, Result};
use crate::raster::{Channels, Shape};

const INPUT_WORDS: [&str; 6] = ["input", "in", "source", "src", "old", "orig"];
const OUTPUT_WORDS: [&str; 7] = ["output", "out", "dest", "dst", "target", "result", "new"];

/// 0 for the input and 1 for the output.
type Side = usize;

/// What a parameter stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quantity {
    Buffer(Side),
    Width(Side),
    Height(Side),
    Pixels(Side),
    Channels(Side),
    /// From one row to the next, in bytes.
    Pitch(Side),
    /// The same in the elements that the buffer's pointer counts.
    Stride(Side),
    Number(f64),
}

impl Quantity {
    pub fn parse(word: &str) -> Option<Self> {
        match word {
            "input" => Some(Self::Buffer(0)),
            "output" => Some(Self::Buffer(1)),
            _ => word.parse().ok().map(Self::Number).or_else(|| Self::by_name(word)),
        }
    }

    /// Knows the names that people use, such as `w`, `numCols`, `dst_height` and `inPitch`.
    fn by_name(name: &str) -> Option<Self> {
        let name = name.to_lowercase().replace('_', "");
        let sides = OUTPUT_WORDS
            .map(|word| (word, 1))
            .into_iter()
            .chain(["", "img", "image", "num"].into_iter().chain(INPUT_WORDS).map(|word| (word, 0)));
        sides.into_iter().find_map(|(word, side)| {
            Some(match name.strip_prefix(word).or_else(|| name.strip_suffix(word))? {
                "width" | "w" | "cols" | "columns" | "nx" => Self::Width(side),
                "height" | "h" | "rows" | "ny" => Self::Height(side),
                "pixels" | "n" | "count" => Self::Pixels(side),
                "channels" | "ch" | "c" => Self::Channels(side),
                "pitch" | "step" | "pitchbytes" => Self::Pitch(side),
                "stride" => Self::Stride(side),
                _ => return None,
            })
        })
    }
}

/// As stated, or else as a number's name implies.
pub fn quantity(source: &Source, parameter: &Parameter) -> Option<Quantity> {
    let stated = source.arguments.iter().find(|(name, _)| *name == parameter.name).map(|(_, quantity)| *quantity);
    stated.or_else(|| Quantity::by_name(&parameter.name).filter(|_| !is_buffer(parameter)))
}

fn is_buffer(parameter: &Parameter) -> bool {
    parameter.is_pointer || parameter.type_name == "cudaTextureObject_t"
}

/// The input and the output. With nothing to tell them apart, the input comes first.
pub fn buffers(source: &Source) -> Result<[&Parameter; 2]> {
    let found: Vec<_> = source.parameters.iter().filter(|parameter| is_buffer(parameter)).collect();
    let mut pair: [_; 2] = found.try_into().map_err(|found: Vec<_>| {
        Error::invalid(format!(
            "{} has {} pointers or textures, and the lab gives it two: an input and an output",
            source.name,
            found.len()
        ))
    })?;
    pair.sort_by_key(|parameter| {
        let stated =
            quantity(source, parameter).map_or(1, |quantity| if quantity == Quantity::Buffer(1) { 2 } else { 0 });
        let writable = parameter.is_pointer && !parameter.is_const;
        (stated, writable, OUTPUT_WORDS.iter().any(|word| parameter.name.to_lowercase().contains(word)))
    });
    Ok(pair)
}

/// A type's sample size and how many samples it holds.
fn element(type_name: &str) -> Option<(usize, usize)> {
    let vector = type_name.strip_suffix(['2', '3', '4']).filter(|scalar| ["uchar", "ushort", "float"].contains(scalar));
    let count = vector.map_or(Some(1), |scalar| type_name[scalar.len()..].parse().ok())?;
    match vector.unwrap_or(type_name) {
        "unsigned char" | "uchar" | "uint8_t" | "u8" | "char" => Some((1, count)),
        "unsigned short" | "ushort" | "uint16_t" | "u16" => Some((2, count)),
        "float" => Some((4, count)),
        _ => None,
    }
}

/// A scalar pointer means grey, unless the kernel is told the picture's `channels`.
pub fn layout_of(type_name: &str, channels: Option<Channels>) -> Option<Layout> {
    let (sample_bytes, count) = element(type_name)?;
    Some(Layout {
        channels: channels.filter(|_| count == 1).unwrap_or(Channels::ALL[count - 1]),
        blue_first: false,
        sample_bytes,
    })
}

/// No texture has three channels.
pub fn for_texture(layout: Layout) -> Layout {
    if layout.channels == Channels::Rgb { Layout { channels: Channels::Rgba, ..layout } } else { layout }
}

/// `usual` is the output's shape unless the source states a size.
pub fn build(experiment: &Experiment, entry: String, layouts: [Layout; 2], usual: Shape) -> Result<Call> {
    let (source, picture) = (experiment.source, experiment.picture.shape());
    let scaled = source
        .scale
        .map(|scale| [picture.width, picture.height].map(|side| ((side as f64 * scale).round() as usize).max(1)));
    let [width, height] = source.size.or(scaled).unwrap_or([usual.width, usual.height]);
    usual.with_size(width, height).checked()?;

    let buffers = buffers(source)?;
    let is_pitched =
        source.parameters.iter().any(|parameter| matches!(quantity(source, parameter), Some(Quantity::Pitch(_))));
    // As `cudaMallocPitch` would, where the kernel takes a pitch.
    let alignment = source.alignment.unwrap_or(if is_pitched { 512 } else { 1 });
    let rows = [0, 1].map(|side| {
        let (size, pixel_bytes) =
            ([[picture.width, picture.height], [width, height]][side], layouts[side].pixel_bytes());
        let alignment = if buffers[side].is_pointer { alignment } else { 512 };
        Rows {
            size,
            channels: layouts[side].channels.count(),
            pixel_bytes,
            pitch: (size[0] * pixel_bytes).next_multiple_of(alignment),
        }
    });
    if let Some((unknown, _)) =
        experiment.sliders.iter().find(|(name, _)| source.sliders.iter().all(|slider| slider.name != *name))
    {
        return Err(Error::invalid(format!("{} has no slider called {unknown}", source.name)));
    }

    let argument = |parameter: &Parameter| {
        if is_buffer(parameter) {
            return Ok(if parameter == buffers[1] {
                Argument::Output
            } else if parameter.is_pointer {
                Argument::Input
            } else {
                Argument::Texture(source.sampler)
            });
        }
        let slider = source.sliders.iter().find(|slider| slider.name == parameter.name).map(|slider| {
            let chosen = experiment.sliders.iter().rfind(|(name, _)| *name == slider.name);
            Quantity::Number(chosen.map_or(slider.default, |(_, value)| value.clamp(slider.min, slider.max)))
        });
        let value = match slider.or_else(|| quantity(source, parameter)) {
            Some(Quantity::Number(number)) => number,
            Some(Quantity::Width(side)) => rows[side].size[0] as f64,
            Some(Quantity::Height(side)) => rows[side].size[1] as f64,
            Some(Quantity::Pixels(side)) => (rows[side].size[0] * rows[side].size[1]) as f64,
            Some(Quantity::Channels(side)) => rows[side].channels as f64,
            Some(Quantity::Pitch(side)) => rows[side].pitch as f64,
            Some(Quantity::Stride(side)) => {
                (rows[side].pitch / element(&buffers[side].type_name).map_or(1, |(bytes, count)| bytes * count)) as f64
            }
            Some(Quantity::Buffer(_)) | None => {
                let name = &parameter.name;
                return Err(Error::invalid(format!(
                    "say what {name} is, with a line such as \"// @slider {name} 0 10 1\" or \"// @argument {name} width\""
                )));
            }
        };
        scalar(parameter, value)
    };
    let arguments = source.parameters.iter().map(argument).collect::<Result<_>>()?;
    let (block, grid) = block_and_grid(source, [width, height]);
    Ok(Call {
        entry,
        arguments,
        block,
        grid,
        shared_bytes: source.shared_bytes,
        input: rows[0],
        output: rows[1],
        timeout: experiment.timeout,
    })
}

fn scalar(parameter: &Parameter, value: f64) -> Result<Argument> {
    const INTEGERS: [&str; 10] = ["int", "unsigned", "long", "short", "char", "bool", "size_t", "uint", "uchar", "u32"];
    let is_integer = |word: &str| INTEGERS.contains(&word) || (word.ends_with("_t") && word.contains("int"));
    Ok(Argument::Bits(match parameter.type_name.as_str() {
        "float" => (value as f32).to_bits().into(),
        "double" => value.to_bits(),
        name if name.split(' ').all(is_integer) => value.round() as i64 as u64,
        name => {
            return Err(Error::invalid(format!(
                "{} is of type {name}, and the lab passes only integers, floats and doubles",
                parameter.name
            )));
        }
    }))
}

/// A thread a pixel. A kernel that never looks at `blockIdx.y` gets a row of blocks.
fn block_and_grid(source: &Source, [width, height]: [usize; 2]) -> ([usize; 2], [usize; 2]) {
    let is_flat = !source.device_code.contains("blockIdx.y");
    let block = source.block.unwrap_or(if is_flat { [256, 1] } else { [16, 16] });
    let work = if is_flat { [width * height, 1] } else { [width, height] };
    let grid = match source.grid {
        GridRule::RoundedUp => [0, 1].map(|axis| work[axis].div_ceil(block[axis])),
        GridRule::RoundedDown => [0, 1].map(|axis| (work[axis] / block[axis]).max(1)),
        GridRule::Fixed(grid) => grid,
    };
    (block, grid)
}
