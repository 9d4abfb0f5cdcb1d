//! `diptych kernel`, and the hidden command of its child process.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::{ArgAction, ArgMatches, Command, value_parser};

use super::output::Output;
use super::{Status, kernel_report, options, terminal};
use crate::cancel::Cancel;
use crate::codec::Picture;
use crate::engine::{Backend, refuse_to_overwrite};
use crate::error::{Error, Result};
use crate::lab::{self, Against, CompilerOptions, Experiment, Lab, Options, Processor, Source};
use crate::raster::{Channels, Raster};

pub fn command() -> Command {
    let only_to_run = |argument: clap::Arg| match argument.is_required_set() {
        true => argument.required(false).required_unless_present_any(["new", "check", "fetch-compiler"]),
        false => argument,
    };
    let timeout = format!(
        "How long a run on the card, or a block on the simulator, may take [default: {}]",
        lab::DEFAULT_TIMEOUT.as_secs()
    );
    Command::new("kernel")
        .about("Run your own CUDA kernel, on a card or the simulator, and find what is wrong with it")
        .args([
            options::file("FILE.cu", "The kernel, or a whole program").required_unless_present("fetch-compiler"),
            only_to_run(options::input()),
            options::flag("new", "Write a working kernel to FILE.cu, to start from"),
            options::flag("check", "Only compile it, and print the call that was worked out"),
            options::flag("fetch-compiler", "Install NVRTC for Diptych, with your pip"),
            options::file("include", "A folder of headers; give it again for more").short('I').value_name("DIR").action(ArgAction::Append),
            options::option("define", "NAME[=VALUE]", "A macro; give it again for more").short('D').action(ArgAction::Append),
            options::option("kernel", "NAME", "The one kernel to run [default: all that the host code launches]"),
            options::option("with", "LINE", "As a // @ line in the file, such as \"argument radius 6\"; give it again for more").action(ArgAction::Append),
            options::option("against", "WHAT", "An operation such as \"sobel smooth=none\", a picture or another .cu file [default: the closest operation]"),
            options::option("set", "NAME=NUMBER", "A slider's value; give it again for more").value_parser(slider_value).action(ArgAction::Append),
            options::option("trace", "X,Y", "Tell which thread wrote this pixel, and from which of the input's").value_parser(pixel),
            options::option("timeout", "SECONDS", timeout).value_parser(value_parser!(u32).range(1..)),
            options::file("nvrtc", "")
                .help(format!("NVRTC's library or its folder [default: ${}, or it is sought]", lab::LIBRARY_VARIABLE))
                .long("nvrtc")
                .value_name("PATH"),
            options::json(),
            options::backend().help("auto is the card if there is one, with the simulator's checks besides; gpu is the card, and sim the simulator").hide_possible_values(true),
        ])
        .args(Output::arguments().map(only_to_run))
}

fn slider_value(text: &str) -> Result<(String, f64), &'static str> {
    let parsed = text.split_once('=').and_then(|(name, value)| {
        Some((name.trim().into(), value.trim().parse().ok().filter(|value: &f64| value.is_finite())?))
    });
    parsed.ok_or("write it as gain=1.5")
}

fn pixel(text: &str) -> Result<[usize; 2], &'static str> {
    text.split_once(',')
        .and_then(|(x, y)| Some([x.trim().parse().ok()?, y.trim().parse().ok()?]))
        .ok_or("write it as 48,21")
}

fn source(matches: &ArgMatches) -> Result<Source> {
    let texts = |name| matches.get_many::<String>(name).into_iter().flatten().cloned();
    let include_folders = matches.get_many::<PathBuf>("include").into_iter().flatten().cloned().collect();
    let compiler = CompilerOptions { include_folders, definitions: texts("define").collect() };
    let lines = texts("with").chain(texts("kernel").map(|name| format!("kernel {name}"))).collect();
    Source::read(options::path(matches, "FILE.cu"), &Options { compiler, lines })
}

pub fn run(matches: &ArgMatches) -> Result<Status> {
    let cancel = Cancel::default();
    if matches.get_flag("fetch-compiler") {
        terminal::report(lab::OFFER);
        terminal::report(format_args!("Installed in {}", lab::fetch_compiler(&cancel)?.display()));
        return Ok(Status::Success);
    } else if matches.get_flag("new") {
        let path = options::path(matches, "FILE.cu");
        let written = std::fs::File::create_new(path).and_then(|mut file| file.write_all(lab::TEMPLATE.as_bytes()));
        return written.map(|()| Status::Success).map_err(|cause| Error::save(path, cause.kind()));
    }
    let source = source(matches)?;
    let processor = match options::chosen_backend(matches) {
        Backend::Gpu | Backend::Both if !matches.get_flag("check") => Processor::Card,
        Backend::Cpu | Backend::Simulator | Backend::CpuAndSimulator => Processor::Simulator,
        _ => Processor::Auto,
    };
    let mut lab = Lab::new(matches.get_one::<PathBuf>("nvrtc").cloned(), processor)?;
    let picture = matches.get_one::<PathBuf>("IN").map(|path| options::load(path)).transpose()?;
    let against = matches.get_one::<String>("against").map(|text| Against::parse(text, Path::new(""))).transpose()?;
    let (sliders, traced): (Vec<_>, _) =
        (matches.get_many("set").into_iter().flatten().cloned().collect(), matches.get_one::<[usize; 2]>("trace"));
    let experiment = Experiment {
        source: &source,
        sliders: &sliders,
        against: against.as_ref(),
        picture: &picture.as_ref().map_or_else(
            || Arc::new(Raster::from_samples::<u8>(1, 1, Channels::Rgb, &[0; 3])),
            |picture| picture.raster.clone(),
        ),
        timeout: matches
            .get_one::<u32>("timeout")
            .map_or(lab::DEFAULT_TIMEOUT, |seconds| Duration::from_secs((*seconds).into())),
        wants_inspector: traced.is_some(),
    };
    let Some(picture) = picture.filter(|_| !matches.get_flag("check")) else {
        let (call, warnings) = lab.check(&experiment, &cancel)?;
        warnings.lines().for_each(terminal::report);
        return kernel_report::print_call(&call, matches.get_flag("json")).map(|()| Status::Success);
    };

    let output = Output::from_matches(matches)?;
    let reference = if let Some(Against::Picture(path) | Against::Kernel(path)) = against.as_ref().or(source.against())
    {
        Some(path)
    } else {
        None
    };
    refuse_to_overwrite(options::path(matches, "OUT"), source.files().chain(reference).map(PathBuf::as_path))?;
    let trial = lab.run(&experiment, &cancel)?;
    let trace = traced
        .zip(trial.inspector.as_ref())
        .map(|(pixel, inspector)| inspector.trace(*pixel, &cancel).map(|trace| (*pixel, trace)))
        .transpose()?;
    // An integer picture's result is saved in that picture's levels.
    let own = picture.raster.shape().depth;
    let made = trial.raster.shape();
    let raster = if made.depth.is_float() && !own.is_float() {
        Arc::new(trial.raster.converted(made.channels, own).into_owned())
    } else {
        trial.raster.clone()
    };
    output.save(&Picture { raster, metadata: picture.metadata })?;
    kernel_report::print(&trial, &source, trace, matches.get_flag("json"))?;
    Ok(if trial.is_right() { Status::Success } else { Status::PicturesDiffer })
}

pub fn worker_command() -> Command {
    Command::new(lab::worker::COMMAND).hide(true)
}

pub fn serve(_: &ArgMatches) -> Result<Status> {
    lab::worker::serve();
    Ok(Status::Success)
}
