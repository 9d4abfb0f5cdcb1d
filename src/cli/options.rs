//! The arguments that several commands share.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, value_parser};

use super::terminal;
use crate::codec::{self, Picture};
use crate::engine::{Backend, Processors, Resolver};
use crate::error::{Error, Result};
use crate::gpu::choose_device;
use crate::param::Choice;
use crate::raster::{DEFAULT_PIXEL_LIMIT, set_pixel_limit};

/// As a file name, standard input or output.
pub const STANDARD_STREAM: &str = "-";

pub fn option(name: &'static str, value_name: &'static str, help: impl Into<String>) -> Arg {
    Arg::new(name).long(name).value_name(value_name).help(help.into())
}

pub fn flag(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).action(ArgAction::SetTrue).help(help)
}

pub fn file(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).value_parser(value_parser!(PathBuf)).help(help)
}

/// An argument declared with `file` and required.
pub fn path<'a>(matches: &'a ArgMatches, name: &str) -> &'a Path {
    matches.get_one::<PathBuf>(name).map_or(Path::new(""), PathBuf::as_path)
}

pub fn json() -> Arg {
    flag("json", "Print JSON")
}

/// What every command takes.
pub fn machine() -> [Arg; 4] {
    let limit_help = format!("Refuse larger pictures and results [default: {}]", DEFAULT_PIXEL_LIMIT / 1_000_000);
    [
        option("threads", "N", "CPU threads [default: one a core]").value_parser(value_parser!(u16).range(1..=1024)),
        option("gpu", "N", "Which GPU, as `diptych devices` numbers them [default: 0]")
            .value_parser(value_parser!(usize)),
        option("max-megapixels", "N", limit_help).value_parser(value_parser!(u32).range(1..)),
        file("model", "The folder with model.safetensors [default: DIPTYCH_MODEL, or Hugging Face's cache]")
            .long("model")
            .value_name("FOLDER"),
    ]
    .map(|argument| argument.global(true).help_heading("Machine"))
}

pub fn apply_machine(matches: &ArgMatches) -> Result<()> {
    crate::cpu::simd_cap()?;
    if let Some(&threads) = matches.get_one::<u16>("threads") {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global();
        pool.map_err(|cause| Error::invalid(format!("cannot start {threads} threads: {cause}")))?;
    }
    if let Some(&index) = matches.get_one("gpu") {
        choose_device(index);
    }
    if let Some(&megapixels) = matches.get_one::<u32>("max-megapixels") {
        set_pixel_limit(u64::from(megapixels) * 1_000_000);
    }
    Ok(())
}

pub fn model_folder(matches: &ArgMatches) -> Option<PathBuf> {
    let variable = std::env::var_os("DIPTYCH_MODEL").filter(|folder| !folder.is_empty());
    matches.get_one("model").cloned().or(variable.map(PathBuf::from))
}

pub fn resolver(matches: &ArgMatches) -> Resolver {
    Resolver::new(model_folder(matches))
}

pub fn processors(matches: &ArgMatches) -> Result<Processors> {
    Processors::new(chosen_backend(matches), resolver(matches))
}

pub fn backend() -> Arg {
    option(
        "backend",
        "B",
        "The processor to use; sim is the GPU's kernels on a simulator, and both and cpu,sim compare two",
    )
    .value_parser(PossibleValuesParser::new(Backend::WORDS))
    .ignore_case(true)
    .default_value(Backend::Auto.word())
    .help_heading("Machine")
}

pub fn chosen_backend(matches: &ArgMatches) -> Backend {
    matches.get_one::<String>("backend").and_then(|word| Backend::from_word(word)).unwrap_or(Backend::Auto)
}

pub fn input() -> Arg {
    file("IN", "The picture to read, or - for standard input").required(true)
}

/// Prints the file's notices.
pub fn load(path: &Path) -> Result<Picture> {
    let loaded = if path == Path::new(STANDARD_STREAM) {
        let (mut bytes, name) = (Vec::new(), Path::new("standard input"));
        std::io::stdin().read_to_end(&mut bytes).map_err(|cause| Error::open(name, cause))?;
        codec::decode(&bytes, name)?
    } else {
        codec::load(path)?
    };
    loaded.notices.iter().for_each(terminal::notice);
    Ok(loaded.picture)
}
