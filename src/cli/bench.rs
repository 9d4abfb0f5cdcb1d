//! `diptych bench`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::builder::PossibleValuesParser;
use clap::{ArgAction, ArgMatches, Command};
use serde::Serialize;

use super::operation::print_model_times;
use super::terminal::{self, milliseconds};
use super::{Status, options};
use crate::cancel::Cancel;
use crate::document::Recipe;
use crate::engine::bench::{FILTER_CASES, measure};
use crate::engine::{Backend, Resolved, Runner, Timings};
use crate::error::Result;
use crate::gpu::{Gpu, RoundTrip};
use crate::ops::Step;
use crate::raster::Raster;
use crate::{codec, cpu};

const CUTOUT: &str = "cutout";
const TRANSFER: &str = "transfer";
const PATIENCE: Duration = Duration::from_millis(600);

pub fn command() -> Command {
    let names = FILTER_CASES.iter().map(|case| case.name).chain([CUTOUT, TRANSFER]);
    Command::new("bench").about("Time the operations on every processor").args([
        options::file("IMAGE", "The picture to time them on [default: the sample photo at 24 megapixels]"),
        options::option("case", "NAME", "A case to time; give it again for more [default: all]")
            .value_parser(PossibleValuesParser::new(names))
            .action(ArgAction::Append),
        options::option("step", "WORDS", "A step to time, such as \"blur sigma=23\"; give it again for more")
            .action(ArgAction::Append),
        options::file("recipe", "A recipe to time; give it again for more")
            .long("recipe")
            .value_name("FILE")
            .action(ArgAction::Append),
        options::option("rect", "X,Y,W,H", "The cutout's rectangle")
            .default_value("0.1,0.1,0.8,0.8")
            .allow_hyphen_values(true),
        options::json(),
        options::backend(),
    ])
}

#[derive(Serialize)]
struct Row {
    case: String,
    backend: &'static str,
    /// None for the simulator.
    compute_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    upload_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    download_ms: Option<f64>,
    /// From host to host.
    #[serde(skip_serializing_if = "Option::is_none")]
    round_trip_ms: Option<f64>,
}

impl Row {
    fn new(case: &str, timings: &Timings) -> Self {
        Self {
            case: case.into(),
            backend: if timings.upload.is_some() { "gpu" } else { "cpu" },
            compute_ms: Some(milliseconds(timings.compute())),
            upload_ms: timings.upload.map(milliseconds),
            download_ms: timings.download.map(milliseconds),
            round_trip_ms: timings.upload.map(|_| milliseconds(timings.total())),
        }
    }

    fn simulated(case: &str) -> Self {
        Self { backend: "sim", compute_ms: None, ..Self::new(case, &Timings::default()) }
    }

    /// The copy on the card stands as the compute time.
    fn of_transfer(trip: &RoundTrip) -> Self {
        let timings = Timings {
            upload: Some(trip.upload),
            steps: vec![trip.copy],
            download: Some(trip.download),
            overlapped: None,
        };
        Self::new(&format!("{TRANSFER}-{}", trip.memory), &timings)
    }
}

pub fn run(matches: &ArgMatches) -> Result<Status> {
    let [named, steps] =
        ["case", "step"].map(|name| matches.get_many::<String>(name).into_iter().flatten().collect::<Vec<_>>());
    let recipes: Vec<&PathBuf> = matches.get_many("recipe").into_iter().flatten().collect();
    let wanted = |case: &str| named.len() + steps.len() + recipes.len() == 0 || named.iter().any(|name| *name == case);
    let backend = options::chosen_backend(matches);
    let gpu = match backend {
        Backend::Auto if named != [TRANSFER] => Gpu::start().inspect_err(|cause| terminal::notice(cause)).ok(),
        Backend::Auto => Some(Gpu::start()?),
        _ => backend.start()?,
    };
    let picture = match matches.get_one::<PathBuf>("IMAGE") {
        Some(path) => options::load(path)?.raster,
        None => {
            Runner::cpu()
                .run(
                    &codec::sample_photo()?.raster,
                    &[Step::from_words("resize width=6000 height=4000")?],
                    &Cancel::default(),
                )?
                .raster
        }
    };

    let mut runners: Vec<_> = (!matches!(backend, Backend::Gpu | Backend::Simulator))
        .then(Runner::cpu)
        .into_iter()
        .chain(gpu.clone().map(Runner::gpu))
        .collect();
    let mut rows = Vec::new();
    let resolver = options::resolver(matches);
    let mut time = |name: &str, input: &Arc<Raster>, steps: &[Step]| {
        let whole = codec::Picture { raster: input.clone(), metadata: Default::default() };
        let Resolved { ref steps, times } = resolver.resolve(&whole, steps, &Cancel::default())?;
        times.into_iter().for_each(print_model_times);
        runners.iter_mut().try_for_each(|runner| {
            let row = match runner.is_simulator() {
                true => runner.run(input, steps, &Cancel::default()).map(|_| Row::simulated(name)),
                false => {
                    measure(runner, input, steps, PATIENCE, &Cancel::default()).map(|timings| Row::new(name, &timings))
                }
            };
            row.map(|row| rows.push(row))
        })
    };
    for case in FILTER_CASES.iter().filter(|case| wanted(case.name)) {
        let (input, step) = case.prepare(&picture)?;
        time(case.name, &input, &[step])?;
    }
    if wanted(CUTOUT) {
        let mut step = Step::named(CUTOUT)?;
        step.settings.set_text("rect", matches.get_one::<String>("rect").map_or("", String::as_str))?;
        time(CUTOUT, &picture, &[step])?;
    }
    for words in &steps {
        time(words, &picture, &[Step::from_words(words)?])?;
    }
    for path in &recipes {
        time(&path.display().to_string(), &picture, &Recipe::load(path)?.chain.steps())?;
    }
    let gpu = gpu.filter(|gpu| !gpu.is_simulator());
    if let Some(gpu) = gpu.as_ref().filter(|_| wanted(TRANSFER)) {
        rows.extend(gpu.round_trips(&picture)?.iter().map(Row::of_transfer));
    }

    let gpu_name = gpu.as_ref().map(|gpu| &gpu.device().name);
    if matches.get_flag("json") {
        let picture = picture.shape().to_string();
        terminal::line(
            serde_json::json!({ "picture": picture, "cpu": cpu::description(), "gpu": gpu_name, "results": rows }),
        )?;
    } else {
        let gpu_name = gpu_name.map_or("none", String::as_str);
        terminal::line(format_args!(
            "{}; CPU: {}; GPU: {gpu_name}; median milliseconds\n",
            picture.shape(),
            cpu::description()
        ))?;
        print_table(&rows)?;
    }
    Ok(Status::Success)
}

fn print_table(rows: &[Row]) -> Result<()> {
    let width = rows.iter().map(|row| row.case.len()).max().unwrap_or_default().max("case".len());
    let line = |case: &str, backend: &str, times: [String; 4], speed_up: &str| {
        terminal::line(
            format!("{case:width$}  {backend:3}{}  {speed_up}", times.map(|time| format!("{time:>11}")).concat())
                .trim_end(),
        )
    };
    line("case", "on", ["compute", "upload", "download", "round trip"].map(String::from), "speed-up (with transfers)")?;
    for row in rows {
        let times = [row.compute_ms, row.upload_ms, row.download_ms, row.round_trip_ms];
        let on_cpu =
            rows.iter().find(|other| other.case == row.case && other.backend == "cpu").and_then(|cpu| cpu.compute_ms);
        let speed_up = on_cpu
            .zip(row.compute_ms.zip(row.round_trip_ms))
            .map(|(cpu, (compute, round_trip))| format!("{:.1}× ({:.1}×)", cpu / compute, cpu / round_trip));
        line(
            &row.case,
            row.backend,
            times.map(|time| time.map(|time| format!("{time:.3}")).unwrap_or_default()),
            &speed_up.unwrap_or_default(),
        )?;
    }
    Ok(())
}
