//! `diptych kernel`, and the hidden command of its child process.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgAction, ArgMatches, Command, value_parser};
use serde_json::json;

use super::Status;
use super::options;
use super::output::Output;
use super::terminal::{self, milliseconds};
use crate::cancel::Cancel;
use crate::codec::Picture;
use crate::compare::verdict;
use crate::engine::refuse_to_overwrite;
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::lab::{self, Experiment, Lab, Source, Trial};
use crate::ops::Step;

pub fn command() -> Command {
    let only_to_run = |argument: clap::Arg| {
        if argument.is_required_set() {
            argument.required(false).required_unless_present_any(["new", "check"])
        } else {
            argument
        }
    };
    Command::new("kernel")
        .about("Run your own CUDA kernel, check it, and compare it with ours")
        .args([
            options::file("FILE.cu", "The kernel").required(true),
            only_to_run(options::input()),
            options::flag("new", "Write a working kernel to FILE.cu, to start from"),
            options::flag("check", "Only compile it, which needs no GPU"),
            options::option(
                "against",
                "WORDS",
                "The operation to compare with, such as \"sobel smooth=none\" [default: its @against line]",
            ),
            options::option("set", "NAME=NUMBER", "A slider's value; give it again for more")
                .value_parser(slider_value)
                .action(ArgAction::Append),
            options::option(
                "timeout",
                "SECONDS",
                format!("How long one launch may take [default: {}]", lab::DEFAULT_TIMEOUT.as_secs()),
            )
            .value_parser(value_parser!(u32).range(1..)),
            options::file("nvrtc", "")
                .help(format!("NVRTC's library or its folder [default: ${}, or the system's]", lab::LIBRARY_VARIABLE))
                .long("nvrtc")
                .value_name("PATH"),
            options::json(),
            options::backend().hide(true),
        ])
        .args(Output::arguments().map(only_to_run))
}

fn slider_value(text: &str) -> Result<(String, f64), &'static str> {
    let parsed = text.split_once('=').and_then(|(name, value)| {
        Some((name.trim().into(), value.trim().parse().ok().filter(|value: &f64| value.is_finite())?))
    });
    parsed.ok_or("write it as gain=1.5")
}

pub fn run(matches: &ArgMatches) -> Result<Status> {
    let path = options::path(matches, "FILE.cu");
    if matches.get_flag("new") {
        let written = std::fs::File::create_new(path).and_then(|mut file| file.write_all(lab::TEMPLATE.as_bytes()));
        return written.map(|()| Status::Success).map_err(|cause| Error::save(path, cause.kind()));
    }
    let (source, gpu) = (Source::read(path)?, Gpu::start());
    let mut lab = Lab::new(matches.get_one::<PathBuf>("nvrtc").cloned())?;
    let warnings = lab.compile(&source, gpu.as_ref().ok())?;
    warnings.lines().for_each(terminal::report);
    if matches.get_flag("check") {
        return Ok(Status::Success);
    }
    let gpu = gpu.map_err(|cause| Error::Gpu(format!("{} compiles, but cannot run: {cause}", path.display())))?;

    let output = Output::from_matches(matches)?;
    refuse_to_overwrite(options::path(matches, "OUT"), [path])?;
    let picture = options::load(options::path(matches, "IN"))?;
    let against = matches.get_one::<String>("against").map(|words| Step::from_words(words)).transpose()?;
    let sliders: Vec<_> = matches.get_many("set").into_iter().flatten().cloned().collect();
    let timeout = matches
        .get_one::<u32>("timeout")
        .map_or(lab::DEFAULT_TIMEOUT, |seconds| Duration::from_secs((*seconds).into()));
    let experiment =
        Experiment { source: &source, sliders: &sliders, against: against.as_ref(), picture: &picture.raster, timeout };
    let trial = lab.run(&experiment, &gpu, &Cancel::default())?;
    output.save(&Picture { raster: trial.raster.clone(), metadata: picture.metadata })?;
    if matches.get_flag("json") {
        print_json(&trial)?
    } else {
        print(&trial)
    }
    let is_right = trial.faults.is_empty() && trial.comparison.as_ref().is_none_or(lab::Comparison::matches);
    Ok(if is_right { Status::Success } else { Status::PicturesDiffer })
}

fn print(trial: &Trial) {
    let (time, bandwidth, most) = (milliseconds(trial.time), trial.gigabytes_a_second, trial.card_gigabytes_a_second);
    terminal::report(format_args!("Yours  {time:.3} ms, {bandwidth:.0} GB/s of the card's {most:.0}"));
    if let Some(comparison) = &trial.comparison {
        let ours = milliseconds(comparison.gpu_time);
        terminal::report(format_args!("Ours   {ours:.3} ms, so yours runs at {:.2}× its speed", ours / time));
        terminal::report(verdict(comparison.difference.as_ref(), comparison.tolerance));
        comparison.findings.iter().for_each(terminal::report);
    }
    trial.faults.iter().for_each(terminal::report);
}

fn print_json(trial: &Trial) -> Result<()> {
    let comparison = trial.comparison.as_ref();
    let difference = comparison.and_then(|comparison| comparison.difference);
    terminal::line(json!({
        "compute_ms": milliseconds(trial.time),
        "gigabytes_a_second": trial.gigabytes_a_second,
        "card_gigabytes_a_second": trial.card_gigabytes_a_second,
        "reference_ms": comparison.map(|comparison| milliseconds(comparison.gpu_time)),
        "differing_pixels": difference.map(|found| found.differing_pixels),
        "max_difference": difference.map(|found| terminal::number(found.max_difference)),
        "findings": comparison.map_or(&[][..], |comparison| &comparison.findings),
        "faults": trial.faults,
    }))
}

pub fn worker_command() -> Command {
    Command::new(lab::worker::COMMAND).hide(true)
}

pub fn serve(_: &ArgMatches) -> Result<Status> {
    lab::worker::serve();
    Ok(Status::Success)
}
