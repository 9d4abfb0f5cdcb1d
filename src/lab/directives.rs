//! The `// @name value` lines, which say what the code leaves open and win over what it says.

use std::path::{Path, PathBuf};

use super::quantity::{Quantity, Side};
use crate::codec::{Layout, parse_size};
use crate::error::{Error, Result};
use crate::gpu::{Addressing, Sampler};
use crate::ops::Step;

const NAMES: [&str; 14] = [
    "against",
    "tolerance",
    "input",
    "output",
    "size",
    "pitch",
    "block",
    "grid",
    "shared",
    "texture",
    "slider",
    "argument",
    "fill",
    "kernel",
];
const WIDEST_SIGMA: f64 = 100.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Slider {
    pub name: String,
    pub min: f64,
    pub max: f64,
    pub default: f64,
    /// Whether the kernel's parameter is an integer.
    pub whole: bool,
}

/// What a kernel's picture is compared with.
#[derive(Clone, Debug, PartialEq)]
pub enum Against {
    Operation(Step),
    Picture(PathBuf),
    Kernel(PathBuf),
}

impl Against {
    /// A file's name is relative to `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Self> {
        let path = folder.join(text.trim_matches('"'));
        let is_operation = Step::named(text.split_whitespace().next().unwrap_or_default()).is_ok();
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("cu") => Ok(Self::Kernel(path)),
            Some(_) if path.is_file() || !is_operation && !text.contains('=') => Ok(Self::Picture(path)),
            _ => Step::from_words(text).map(Self::Operation),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GridRule {
    RoundedUp,
    RoundedDown,
    Fixed([usize; 3]),
}

/// What `@argument` says that something is.
#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    Number(f64),
    Quantity(Quantity),
    Buffer(Side),
    /// For a template's parameter.
    Type(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Directives {
    pub kernel: Option<String>,
    pub against: Option<Against>,
    pub tolerance: Option<u32>,
    /// The input's and the output's.
    pub layouts: [Option<Layout>; 2],
    pub size: Option<[usize; 2]>,
    pub scale: Option<f64>,
    /// What rows are padded to a multiple of.
    pub alignment: Option<usize>,
    pub block: Option<[usize; 3]>,
    pub grid: Option<GridRule>,
    pub shared_bytes: Option<usize>,
    pub sampler: Option<Sampler>,
    pub sliders: Vec<Slider>,
    /// The last for a name counts.
    pub arguments: Vec<(String, Meaning)>,
    pub fills: Vec<(String, Vec<f64>)>,
}

impl Directives {
    /// `more` are lines without their `// @`, which come after the file's.
    pub fn read(text: &str, path: &Path, more: &[String]) -> Result<Self> {
        let mut directives = Self::default();
        let folder = path.parent().unwrap_or(path);
        for (line, number) in text.lines().zip(1..) {
            let comment = line.trim().strip_prefix("//").and_then(|comment| comment.trim_start().strip_prefix('@'));
            let Some(line) = comment else { continue };
            if let Err(cause) = directives.apply(line, folder)
                && !is_documentation(line)
            {
                return Err(Error::invalid(format!("{}:{number}: {cause}", path.display())));
            }
        }
        more.iter().try_for_each(|line| directives.apply(line.trim_start_matches(['/', ' ', '@']), Path::new("")))?;
        Ok(directives)
    }

    pub fn meaning(&self, name: &str) -> Option<&Meaning> {
        self.arguments.iter().rfind(|(known, _)| known == name).map(|(_, meaning)| meaning)
    }

    fn apply(&mut self, line: &str, folder: &Path) -> Result<()> {
        let (name, value) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let name = name.to_lowercase();
        let value = value.trim();
        let wanted = |example: &str| {
            Error::invalid(format!("@{name} is written as \"@{name} {example}\", not with \"{value}\""))
        };
        let count = |example, most: usize| {
            value.parse::<usize>().ok().filter(|count| *count <= most).ok_or_else(|| wanted(example))
        };
        let words: Vec<_> = value.split_whitespace().collect();
        match name.as_str() {
            "kernel" if words.len() == 1 => self.kernel = Some(value.into()),
            "kernel" => return Err(wanted("NAME")),
            "against" => self.against = Some(Against::parse(value, folder)?),
            "tolerance" => self.tolerance = Some(count("1", 255)? as u32),
            "input" => self.layouts[0] = Some(value.parse()?),
            "output" => self.layouts[1] = Some(value.parse()?),
            "size" if parse_size(value).is_some() => (self.size, self.scale) = (parse_size(value), None),
            "size" => {
                let scale =
                    number(value).filter(|scale| *scale > 0.0).ok_or_else(|| wanted("640x480\" or \"@size 0.5"))?;
                (self.size, self.scale) = (None, Some(scale));
            }
            "pitch" => self.alignment = Some(count("512", 1 << 16)?.max(1)),
            "block" => {
                let block = sides(value).filter(|sides| {
                    sides.iter().try_fold(1024, |left, side| Some(left / side).filter(|left| *left > 0)).is_some()
                });
                self.block = Some(block.ok_or_else(|| wanted("16x16\", with at most 1024 threads, or \"@block 256"))?);
            }
            "grid" if value == "up" => self.grid = Some(GridRule::RoundedUp),
            "grid" if value == "down" => self.grid = Some(GridRule::RoundedDown),
            "grid" => {
                self.grid =
                    Some(GridRule::Fixed(sides(value).ok_or_else(|| wanted("up\", \"@grid down\" or \"@grid 40x30"))?))
            }
            "shared" => self.shared_bytes = Some(count("4096", 1 << 20)?),
            "texture" => {
                let forms = "[nearest|linear] [clamp|wrap|mirror|border] [pixels|normalised] [floats|integers]";
                self.sampler = Some(sampler(&words).ok_or_else(|| wanted(forms))?);
            }
            "slider" => self.sliders.push(slider(&words).ok_or_else(|| wanted("NAME MIN MAX DEFAULT"))?),
            "argument" => {
                let forms = "NAME MEANING\", where MEANING is a number, input, output, a type, or a name such as \"output_width";
                self.arguments.push(argument(&words).ok_or_else(|| wanted(forms))?);
            }
            "fill" => self.fills.push(fill(value).ok_or_else(|| wanted("NAME 1 2 1\" or \"@fill NAME gaussian 2"))?),
            _ => return Err(Error::invalid(format!("there is no @{name}; there are {}", NAMES.join(", ")))),
        }
        Ok(())
    }
}

/// Doxygen's `@param` and its like, or prose after a word that is also ours, as against a slip of the keys.
fn is_documentation(line: &str) -> bool {
    let name = line.split_whitespace().next().unwrap_or_default().to_lowercase();
    let words = line.split_whitespace().count() - usize::from(!line.trim().is_empty());
    match name.as_str() {
        "input" | "output" | "size" | "kernel" | "block" | "grid" | "pitch" | "shared" => {
            words > 1 && !line.contains(|next: char| next.is_ascii_digit())
        }
        "file" | "sa" | "see" | "since" | "in" | "out" => true,
        _ => NAMES.iter().all(|known| strsim::damerau_levenshtein(known, &name) > 1 + known.len() / 6),
    }
}

fn number(word: &str) -> Option<f64> {
    let plain = |word: &str| word.trim_end_matches('f').parse::<f64>().ok();
    word.split_once('/')
        .map_or_else(|| plain(word), |(above, below)| Some(plain(above)? / plain(below)?))
        .filter(|number| number.is_finite())
}

/// Such as `256`, `16x16` or `8x8x3`.
fn sides(text: &str) -> Option<[usize; 3]> {
    let mut parts =
        text.split(['x', 'X', '×']).map(|side| side.trim().parse().ok().filter(|side| (1..1 << 31).contains(side)));
    let sides = [parts.next()??, parts.next().unwrap_or(Some(1))?, parts.next().unwrap_or(Some(1))?];
    parts.next().is_none().then_some(sides)
}

fn sampler(words: &[&str]) -> Option<Sampler> {
    words.iter().try_fold(Sampler::default(), |sampler, word| {
        Some(match *word {
            "nearest" => Sampler { nearest: true, ..sampler },
            // The unit cannot filter integers.
            "integers" => Sampler { nearest: true, integers: true, ..sampler },
            "pixels" => Sampler { in_pixels: true, ..sampler },
            "wrap" => Sampler { addressing: Addressing::Wrap, ..sampler },
            "mirror" => Sampler { addressing: Addressing::Mirror, ..sampler },
            "border" => Sampler { addressing: Addressing::Border, ..sampler },
            "linear" | "clamp" | "normalised" | "normalized" | "floats" => sampler,
            _ => return None,
        })
    })
}

fn slider(words: &[&str]) -> Option<Slider> {
    let [name, min, max, default] = words else { return None };
    let min = number(min)?;
    let max = number(max)?;
    let default = number(default)?;
    (min..=max).contains(&default).then(|| Slider { name: (*name).into(), min, max, default, whole: false })
}

fn argument(words: &[&str]) -> Option<(String, Meaning)> {
    let meaning = match *words.get(1..)? {
        ["input"] => Meaning::Buffer(0),
        ["output"] => Meaning::Buffer(1),
        [truth @ ("true" | "false")] => Meaning::Number((truth == "true").into()),
        [word] if let Some(number) = number(word) => Meaning::Number(number),
        [word] if let Some(quantity) = Quantity::by_name(word) => Meaning::Quantity(quantity),
        [first, ..] if first.starts_with(char::is_alphabetic) => Meaning::Type(words[1..].join(" ")),
        _ => return None,
    };
    Some((words[0].into(), meaning))
}

fn fill(text: &str) -> Option<(String, Vec<f64>)> {
    let words: Vec<_> = text.split([' ', '\t', ',', ';', '{', '}']).filter(|word| !word.is_empty()).collect();
    let values = match *words.get(1..)? {
        [] => return None,
        [shape @ ("gaussian" | "gaussian2d"), sigma] => {
            let sigma = number(sigma).filter(|sigma| *sigma > 0.0 && *sigma <= WIDEST_SIGMA)?;
            let radius = (3.0 * sigma).ceil() as i32;
            let bell: Vec<_> = (-radius..=radius).map(|at| libm::exp(-0.5 * (f64::from(at) / sigma).powi(2))).collect();
            let row: Vec<_> = bell.iter().map(|weight| weight / bell.iter().sum::<f64>()).collect();
            if shape == "gaussian" { row } else { row.iter().flat_map(|a| row.iter().map(move |b| a * b)).collect() }
        }
        ref numbers => numbers.iter().map(|word| number(word)).collect::<Option<_>>()?,
    };
    Some((words[0].into(), values))
}
