//! The command of each operation, made from its parameters.

use std::ffi::OsStr;
use std::path::PathBuf;

use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};
use clap::{Arg, ArgMatches, Command};

use super::Status;
use super::options;
use super::output::Output;
use super::terminal::{self, milliseconds};
use crate::cancel::Cancel;
use crate::codec::Picture;
use crate::compare::verdict;
use crate::engine::{ModelTimes, Report, files_read_by, refuse_to_overwrite};
use crate::error::Result;
use crate::ops::{Operation, Step};
use crate::param::{Domain, Param, Value};

pub fn command(operation: &Operation) -> Command {
    Command::new(operation.name)
        .about(operation.about)
        .arg(options::input())
        .args(Output::arguments())
        .args(operation.params.iter().map(argument))
        .arg(options::backend())
}

fn argument(param: &'static Param) -> Arg {
    let valued = |value_name| {
        let default = param.default.map(|text| format!(" [default: {text}]")).unwrap_or_default();
        options::option(param.name, value_name, format!("{}{default}", param.help)).allow_hyphen_values(true)
    };
    match param.domain {
        Domain::Flag => options::flag(param.name, param.help),
        Domain::File => options::file(param.name, param.help).long(param.name).value_name("FILE"),
        Domain::Choice(words) => valued("WORD").value_parser(Suggested(words)),
        Domain::Matrix => valued("ROWS"),
        Domain::Real { .. } | Domain::RealOr { .. } => valued("F"),
        Domain::Whole { .. } => valued("N"),
        Domain::Region => valued("X,Y,W,H"),
        Domain::Strokes => valued("STROKES"),
        Domain::Colour => valued("COLOUR"),
    }
}

/// Lists a choice's words in the help and in completions, and leaves checking them to the parameter.
#[derive(Clone)]
struct Suggested(&'static [&'static str]);

impl TypedValueParser for Suggested {
    type Value = String;

    fn parse_ref(&self, command: &Command, argument: Option<&Arg>, value: &OsStr) -> Result<String, clap::Error> {
        StringValueParser::new().parse_ref(command, argument, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.0.iter().map(PossibleValue::new)))
    }
}

fn step(name: &str, matches: &ArgMatches) -> Result<Step> {
    let mut step = Step::named(name)?;
    for param in step.operation.params {
        let value = match param.domain {
            Domain::Flag => Some(Value::Flag(matches.get_flag(param.name))),
            Domain::File => matches.get_one::<PathBuf>(param.name).cloned().map(Value::File),

            _ => matches.get_one::<String>(param.name).map(|text| param.parse(text)).transpose()?,
        };
        step.settings.set(param.name, value)?;
    }
    Ok(step)
}

pub fn run(name: &str, matches: &ArgMatches) -> Result<Status> {
    let steps = [step(name, matches)?];
    let output = Output::from_matches(matches)?;
    refuse_to_overwrite(options::path(matches, "OUT"), files_read_by(&steps))?;
    let picture = options::load(options::path(matches, "IN"))?;
    apply(&steps, picture, &output, matches)
}

/// Runs a chain on one picture with the chosen backend, and saves the result.
pub fn apply(steps: &[Step], picture: Picture, output: &Output, matches: &ArgMatches) -> Result<Status> {
    let report = options::processors(matches)?.run(&picture, steps, &Cancel::default())?;
    drop(picture);
    output.save(&report.picture)?;
    report.outcome.doubt.iter().for_each(|doubt| terminal::notice(format_args!("check the result: {doubt}")));
    Ok(print_report(&report))
}

pub fn print_model_times(times: ModelTimes) {
    let [encoding, prompts] = [times.encoding, times.prompts].map(milliseconds);
    terminal::report(format_args!("Model  encoding {encoding:.0} ms, prompts {prompts:.0} ms"));
}

/// With `--backend both`: the times and the verdict.
pub fn print_report(report: &Report) -> Status {
    report.notice.iter().for_each(terminal::notice);
    if let Some((gpu, difference)) = &report.against_gpu {
        let [cpu, compute, total] =
            [report.outcome.timings.compute(), gpu.timings.compute(), gpu.timings.total()].map(milliseconds);
        let [upload, download] =
            [gpu.timings.upload, gpu.timings.download].map(|time| milliseconds(time.unwrap_or_default()));
        report.model.into_iter().for_each(print_model_times);
        terminal::report(format_args!("CPU  {cpu:.3} ms"));
        if gpu.timings.upload.is_some() {
            terminal::report(format_args!("GPU  {compute:.3} ms, upload {upload:.3} ms, download {download:.3} ms"));
            terminal::report(format_args!("Speed-up  {:.1}×, and {:.1}× with transfers", cpu / compute, cpu / total));
        } else {
            terminal::report("Simulator  not timed");
        }
        terminal::report(verdict(difference.as_ref(), gpu.tolerance));
    }
    if report.processors_differ() { Status::PicturesDiffer } else { Status::Success }
}
