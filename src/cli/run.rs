//! `diptych run`: a recipe on one picture or on many, or a project on its own picture.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use clap::{ArgMatches, Command};
use indicatif::{ProgressBar, ProgressStyle};

use super::options::{self, Output};
use super::{Status, operation, terminal};
use crate::cancel::Cancel;
use crate::document::Recipe;
use crate::engine::batch::{Batch, Item, refuse_to_overwrite};
use crate::error::{Error, Result};
use crate::io::Format;
use crate::ops::Step;

pub fn command() -> Command {
    Command::new("run")
        .about("Apply a recipe to pictures, or run a project")
        .arg(options::file("RECIPE", "A recipe or a project").required(true))
        .arg(options::file("IN", "Pictures and folders of pictures [default: the project's picture]").num_args(1..))
        .args(Output::arguments())
        .mut_arg("OUT", |out| out.help("The file to write, or the folder when IN is a folder or several files"))
        .arg(options::backend())
}

pub fn run(matches: &ArgMatches) -> Result<Status> {
    let (path, output) = (options::path(matches, "RECIPE"), options::path(matches, "OUT"));
    let recipe = Recipe::load(path)?;
    let inputs: Vec<PathBuf> = match (matches.get_many("IN"), recipe.image) {
        (Some(inputs), _) => inputs.cloned().collect(),
        (None, Some(image)) if image.exists() => vec![image],
        (None, Some(image)) => {
            return Err(Error::open(&image, "the project's picture has moved, so name it after the project"));
        }
        (None, None) => return Err(Error::invalid(format!("{} names no image, so name one after it", path.display()))),
    };
    let (steps, names_folder) =
        (recipe.chain.steps(), output.is_dir() || output.to_string_lossy().ends_with(std::path::is_separator));
    match inputs.as_slice() {
        [input] if !input.is_dir() && !names_folder => {
            refuse_to_overwrite(output, &[input, path], &steps)?;
            let output = Output::from_matches(matches)?;
            operation::apply(&steps, options::load(input)?, &output, matches)
        }
        _ => run_batch(&inputs, output, &steps, matches),
    }
}

fn run_batch(inputs: &[PathBuf], folder: &Path, steps: &[Step], matches: &ArgMatches) -> Result<Status> {
    let (mut processors, cancel) = (options::processors(matches)?, Cancel::default());
    let format = matches.get_one::<String>("format").and_then(|word| Format::from_extension(word));
    let batch =
        Batch { quality: matches.get_one("quality").copied(), ..Batch::into_folder(inputs, folder, format, steps)? };

    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let (bar, failed, mut status) =
        (ProgressBar::new(batch.items.len() as u64).with_style(style), AtomicUsize::new(0), Status::Success);
    let compute = |item: &Item, raster: &_| {
        let report = processors.run(raster, steps, &cancel)?;
        bar.suspend(|| {
            if report.against_gpu.is_some() {
                terminal::report(item.input.display());
            }
            if operation::print_report(&report) == Status::PicturesDiffer {
                status = Status::PicturesDiffer;
            }
        });
        Ok(report.outcome.raster)
    };
    let report = |_: &Item, outcome: Result<Vec<String>>| {
        failed.fetch_add(outcome.is_err().into(), Relaxed);
        outcome
            .unwrap_or_else(|error| vec![error.to_string()])
            .iter()
            .for_each(|line| bar.suspend(|| terminal::notice(line)));
        bar.inc(1);
    };
    batch.run(compute, report, &cancel)?;
    bar.finish_and_clear();
    match failed.into_inner() {
        0 => Ok(status),
        failed => Err(Error::invalid(format!("{failed} of {} pictures failed", batch.items.len()))),
    }
}
