//! `diptych run`: a recipe on one picture or on many, or a project on its own picture.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use clap::{ArgMatches, Command};
use indicatif::{ProgressBar, ProgressStyle};

use super::options;
use super::output::Output;
use super::{Status, operation, terminal};
use crate::cancel::Cancel;
use crate::codec::{Format, Picture};
use crate::compare::counted;
use crate::document::{MOST_STEPS, Recipe};
use crate::engine::batch::{Batch, Destination, Item};
use crate::engine::{Existing, files_read_by, refuse_to_overwrite};
use crate::error::{Error, Result};
use crate::ops::Step;
use crate::param::Choice;
use clap::builder::PossibleValuesParser;

pub fn command() -> Command {
    Command::new("run")
        .about("Apply a recipe to pictures, or run a project")
        .arg(options::file("RECIPE", "A recipe or a project").required(true))
        .arg(options::file("IN", "Pictures and folders of pictures [default: the project's picture]").num_args(1..))
        .args(Output::arguments())
        .mut_arg("OUT", |out| out.help("The file to write, or the folder when IN is a folder or several files"))
        .arg(options::option("existing", "WORD", "What to do where a result's name is taken [default: replace, but rename in a folder that holds an input]").value_parser(PossibleValuesParser::new(Existing::WORDS)).ignore_case(true))
.arg(options::backend())
}

pub fn run(matches: &ArgMatches) -> Result<Status> {
    let path = options::path(matches, "RECIPE");
    let output = options::path(matches, "OUT");
    let recipe = Recipe::load(path)?;
    let inputs: Vec<PathBuf> = match (matches.get_many::<PathBuf>("IN"), recipe.image.clone()) {
        #[cfg(windows)]
        (Some(inputs), _) => inputs.flat_map(|input| super::windows::wildcards::expand(input)).collect(),
        #[cfg(not(windows))]
        (Some(inputs), _) => inputs.cloned().collect(),
        (None, Some(image)) if image.exists() => vec![image],
        (None, Some(image)) => {
            return Err(Error::open(&image, "the project's picture has moved, so name it after the project"));
        }
        (None, None) => return Err(Error::invalid(format!("{} names no image, so name one after it", path.display()))),
    };
    // The window saves a project whose cutout still waits for its rectangle, and passes over that step.
    let steps = if recipe.image.is_some() { recipe.chain.ready_steps(MOST_STEPS) } else { recipe.chain.steps() };
    let all_steps: Vec<_> = recipe.chain.links.iter().map(|link| link.step.clone()).collect();
    let protected: Vec<_> = files_read_by(&all_steps).chain([path]).chain(recipe.image.as_deref()).collect();
    let existing = matches.get_one::<String>("existing").and_then(|word| Existing::from_word(word));
    let is_stream = output == Path::new(options::STANDARD_STREAM);
    let names_folder = !is_stream && (output.is_dir() || output.to_string_lossy().ends_with(std::path::is_separator));
    match inputs.as_slice() {
        [input] if !input.is_dir() && !names_folder => {
            refuse_to_overwrite(output, protected.iter().copied().chain([input.as_path()]))?;
            match existing.filter(|_| !is_stream && output.exists()) {
                Some(Existing::Skip) => Ok(Status::Success),
                Some(Existing::Rename) => {
                    Err(Error::save(output, "it exists, and only a folder's results are renamed"))
                }
                _ => operation::apply(&steps, options::load(input)?, &Output::from_matches(matches)?, matches),
            }
        }
        _ if is_stream => Err(Error::invalid("standard output takes one picture, so name a folder for these")),
        _ => {
            let format = matches.get_one::<String>("format").and_then(|word| Format::from_extension(word));
            run_batch(&inputs, Destination { folder: output, format, existing, protected: &protected }, &steps, matches)
        }
    }
}

fn run_batch(inputs: &[PathBuf], destination: Destination, steps: &[Step], matches: &ArgMatches) -> Result<Status> {
    let mut processors = options::processors(matches)?;
    let cancel = Cancel::default();
    let batch = Batch { options: Output::options(matches), ..Batch::new(inputs, destination, steps)? };
    if !batch.skipped.is_empty() {
        terminal::notice(format_args!("skipped {} already there", counted(batch.skipped.len(), "result")));
    }

    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(batch.items.len() as u64).with_style(style);
    let failed = AtomicUsize::new(0);
    let mut status = Status::Success;
    let mut doubtful = Vec::new();
    let compute = |item: &Item, picture: &Picture| {
        let report = processors.run(picture, steps, &cancel)?;
        bar.suspend(|| {
            if report.against_gpu.is_some() {
                terminal::report(item.input.display());
            }
            if operation::print_report(&report) == Status::PicturesDiffer {
                status = Status::PicturesDiffer;
            }
        });
        doubtful.extend(report.outcome.doubt.map(|doubt| format!("check {}: {doubt}", item.output.display())));
        Ok(report.picture)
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
    doubtful.sort();
    doubtful.iter().for_each(terminal::notice);
    match failed.into_inner() {
        0 => Ok(status),
        failed => Err(Error::invalid(format!("{failed} of {} pictures failed", batch.items.len()))),
    }
}
