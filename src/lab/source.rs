//! A kernel's file: its code, and the `// @name value` comments that say what the code leaves open.

use std::path::{Path, PathBuf};

use super::call::{self, Quantity};
use super::protocol::Sampler;
use super::syntax::{self, Parameter, Signature};
use crate::codec::{Layout, parse_size};
use crate::error::{Error, Result};
use crate::ops::Step;
use crate::raster::Shape;

const DIRECTIVES: &str =
    "against, tolerance, input, output, size, pitch, block, grid, shared, texture, slider, argument, kernel";

#[derive(Clone, Debug, PartialEq)]
pub struct Slider {
    pub name: String,
    pub min: f64,
    pub max: f64,
    pub default: f64,
    /// Whether the kernel's parameter is an integer.
    pub whole: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum GridRule {
    #[default]
    RoundedUp,
    RoundedDown,
    Fixed([usize; 2]),
}

#[derive(Clone, Debug, Default)]
pub struct Source {
    pub path: PathBuf,
    pub sliders: Vec<Slider>,
    /// The built-in operation that it claims to match.
    pub against: Option<Step>,
    pub(super) text: String,
    pub(super) device_code: String,
    pub(super) name: String,
    pub(super) parameters: Vec<Parameter>,
    pub(super) tolerance: Option<u32>,
    /// The input's and the output's.
    layouts: [Option<Layout>; 2],
    pub(super) size: Option<[usize; 2]>,
    pub(super) scale: Option<f64>,
    /// What rows are padded to a multiple of.
    pub(super) alignment: Option<usize>,
    pub(super) block: Option<[usize; 2]>,
    pub(super) grid: GridRule,
    pub(super) shared_bytes: usize,
    pub(super) sampler: Sampler,
    pub(super) arguments: Vec<(String, Quantity)>,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(|cause| Error::open(path, cause.kind()))?;
        // Only comments can hold what is not ASCII, so their encoding does not matter.
        Self::parse(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'), path)
    }

    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let outline = syntax::outline(text);
        let mut source =
            Self { path: path.into(), text: text.into(), device_code: outline.device_code, ..Self::default() };
        for (line, number) in text.lines().zip(1..) {
            let Some(directive) =
                line.trim().strip_prefix("//").and_then(|comment| comment.trim_start().strip_prefix('@'))
            else {
                continue;
            };
            let (name, value) = directive.split_once(char::is_whitespace).unwrap_or((directive, ""));
            source
                .apply(&name.to_lowercase(), value.trim())
                .map_err(|cause| Error::invalid(format!("{}:{number}: {cause}", path.display())))?;
        }
        source
            .choose_kernel(outline.kernels)
            .map_err(|cause| Error::invalid(format!("{}: {cause}", path.display())))?;
        Ok(source)
    }

    fn apply(&mut self, name: &str, value: &str) -> Result<()> {
        let wanted = |example: &str| {
            Error::invalid(format!("@{name} is written as \"@{name} {example}\", not with \"{value}\""))
        };
        let count = |example, most: usize| {
            value.parse::<usize>().ok().filter(|count| *count <= most).ok_or_else(|| wanted(example))
        };
        let sides = || {
            parse_size(value)
                .or_else(|| parse_size(&format!("{value}x1")))
                .filter(|sides| sides.iter().all(|side| *side < 1 << 31))
        };
        let words: Vec<_> = value.split_whitespace().collect();
        match name {
            "kernel" => self.name = value.into(),
            "against" => self.against = Some(Step::from_words(value)?),
            "tolerance" => self.tolerance = Some(count("1", 255)? as u32),
            "input" => self.layouts[0] = Some(value.parse()?),
            "output" => self.layouts[1] = Some(value.parse()?),
            "size" if parse_size(value).is_some() => self.size = parse_size(value),
            "size" => {
                self.scale = Some(
                    value
                        .parse()
                        .ok()
                        .filter(|scale| *scale > 0.0)
                        .ok_or_else(|| wanted("640x480\" or \"@size 0.5"))?,
                )
            }
            "pitch" => self.alignment = Some(count("512", 1 << 16)?.max(1)),
            "block" => {
                self.block = Some(
                    sides()
                        .filter(|[across, down]| across * down <= 1024)
                        .ok_or_else(|| wanted("16x16\", with at most 1024 threads, or \"@block 256"))?,
                )
            }
            "grid" if value == "up" => self.grid = GridRule::RoundedUp,
            "grid" if value == "down" => self.grid = GridRule::RoundedDown,
            "grid" => {
                self.grid = GridRule::Fixed(sides().ok_or_else(|| wanted("up\", \"@grid down\" or \"@grid 40x30"))?)
            }
            "shared" => self.shared_bytes = count("4096", 1 << 20)?,
            "texture" => {
                self.sampler = Sampler::from_words(&words)
                    .ok_or_else(|| wanted("[nearest|linear] [clamp|wrap] [pixels|normalised] [floats|integers]"))?
            }
            "slider" => self.sliders.push(slider(&words).ok_or_else(|| wanted("NAME MIN MAX DEFAULT"))?),
            "argument" => {
                let argument = if let [name, meaning] = words[..] {
                    Quantity::parse(meaning).map(|quantity| (name.into(), quantity))
                } else {
                    None
                };
                self.arguments.push(argument.ok_or_else(|| {
                    wanted("NAME MEANING\", where MEANING is a number, input, output or a name such as \"output_width")
                })?);
            }
            // Doxygen's.
            "brief" | "param" | "return" | "author" | "file" | "note" | "see" | "date" => {}
            _ => return Err(Error::invalid(format!("there is no @{name}; there are {DIRECTIVES}"))),
        }
        Ok(())
    }

    fn choose_kernel(&mut self, kernels: Vec<Signature>) -> Result<()> {
        let names = kernels.iter().map(|kernel| kernel.name.as_str()).collect::<Vec<_>>().join(", ");
        let mut named = kernels.into_iter().filter(|kernel| self.name.is_empty() || kernel.name == self.name);
        let Signature { name, parameters } = match (named.next(), named.next()) {
            (Some(kernel), None) => kernel,
            _ if names.is_empty() => {
                return Err(Error::invalid("it has no whole __global__ function; check its braces"));
            }
            _ => {
                return Err(Error::invalid(format!(
                    "say which of its kernels ({names}) to run, with \"// @kernel NAME\""
                )));
            }
        };
        let mut mentioned =
            self.sliders.iter().map(|slider| &slider.name).chain(self.arguments.iter().map(|(name, _)| name));
        if let Some(unknown) =
            mentioned.find(|mentioned| parameters.iter().all(|parameter| parameter.name != **mentioned))
        {
            return Err(Error::invalid(format!("{name} has no parameter called {unknown}")));
        }
        for slider in &mut self.sliders {
            slider.whole = parameters.iter().any(|parameter| {
                parameter.name == slider.name && !["float", "double"].contains(&parameter.type_name.as_str())
            });
        }
        (self.name, self.parameters) = (name, parameters);
        Ok(())
    }

    /// The input's and the output's: as stated, or else as the pointers' types imply.
    pub(super) fn layouts(&self, picture: Shape) -> Result<[Layout; 2]> {
        let [input, output] = call::buffers(self)?;
        let has_channels = self
            .parameters
            .iter()
            .any(|parameter| matches!(call::quantity(self, parameter), Some(Quantity::Channels(_))));
        let implied = |parameter: &Parameter, directive: &str| {
            call::layout_of(&parameter.type_name, has_channels.then_some(picture.channels)).ok_or_else(|| {
                Error::invalid(format!(
                    "say what {} points to, with a line such as \"// @{directive} rgb8\"",
                    parameter.name
                ))
            })
        };
        let like_input = self.layouts[0].filter(|_| input.type_name == output.type_name);
        let output_layout = self.layouts[1].or(like_input).map_or_else(|| implied(output, "output"), Ok)?;
        let input_layout = match self.layouts[0] {
            Some(stated) => stated,
            None if input.is_pointer => implied(input, "input")?,
            None => output_layout,
        };
        Ok([if input.is_pointer { input_layout } else { call::for_texture(input_layout) }, output_layout])
    }
}

fn slider(words: &[&str]) -> Option<Slider> {
    let [name, numbers @ ..] = words else { return None };
    let numbers: Option<Vec<f64>> =
        numbers.iter().map(|word| word.parse().ok().filter(|number: &f64| number.is_finite())).collect();
    let [min, max, default] = numbers?.try_into().ok()?;
    (min..=max).contains(&default).then(|| Slider { name: (*name).into(), min, max, default, whole: false })
}
