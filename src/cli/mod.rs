//! The command line: one file a command, and one for all the operations.

mod bench;
mod compare;
mod convert;
mod devices;
mod kernel;
mod kernel_report;
mod manual;
mod model;
mod operation;
mod options;
mod output;
mod run;
mod terminal;
#[cfg(windows)]
mod windows;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, Command};

use crate::error::{Result, catch_panic};
use crate::ops::operations;

/// How a command ended, short of an error.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Status {
    Success = 0,
    PicturesDiffer = 1,
}

const ERROR_STATUS: u8 = 2;

type Subcommand = (fn() -> Command, fn(&ArgMatches) -> Result<Status>);

const SUBCOMMANDS: &[Subcommand] = &[
    (convert::command, convert::run),
    (run::command, run::run),
    (compare::command, compare::run),
    (kernel::command, kernel::run),
    (kernel::worker_command, kernel::serve),
    (bench::command, bench::run),
    (devices::command, devices::run),
    (model::command, model::run),
    (manual::completions_command, manual::completions),
    (manual::man_command, manual::man),
];

fn command() -> Command {
    Command::new("diptych")
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .after_help("Exit status is 0 for success, 1 when pictures differ, and 2 for any error.")
        .arg(
            options::file("path", "What to open in the window; a sample photo by default")
                .value_name("IMAGE | PROJECT"),
        )
        .args(options::machine())
        .subcommands(operations().iter().map(|operation| operation::command(operation)))
        .subcommands(SUBCOMMANDS.iter().map(|(command, _)| command()))
}

/// Runs Diptych with the process's arguments, and gives its exit status.
pub fn main() -> ExitCode {
    let matches = command().get_matches();
    // A panic reaches the user as one failed job, so the default report would say it twice.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| ()));
    }
    crate::codec::clean_up_on_interrupt();
    match catch_panic(|| dispatch(&matches)) {
        Ok(status) => ExitCode::from(status as u8),
        Err(error) => {
            terminal::notice(error);
            ExitCode::from(ERROR_STATUS)
        }
    }
}

/// Runs a command in this process, for the window's tests to compare with.
#[cfg(all(test, feature = "gui"))]
pub fn run_words(words: impl IntoIterator<Item = impl Into<std::ffi::OsString> + Clone>) -> Result<()> {
    dispatch(&command().try_get_matches_from(words).map_err(|cause| crate::error::Error::invalid(cause.to_string()))?)
        .map(drop)
}

fn dispatch(matches: &ArgMatches) -> Result<Status> {
    options::apply_machine(matches)?;
    let Some((name, matches)) = matches.subcommand() else {
        return open_window(matches.get_one::<PathBuf>("path").cloned(), options::model_folder(matches));
    };
    match SUBCOMMANDS.iter().find(|(command, _)| command().get_name() == name) {
        Some((_, run)) => run(matches),
        None => operation::run(name, matches),
    }
}

#[cfg(feature = "gui")]
fn open_window(path: Option<PathBuf>, model_folder: Option<PathBuf>) -> Result<Status> {
    #[cfg(windows)]
    windows::console::leave_if_alone();
    let outcome = crate::gui::run(path, model_folder);
    #[cfg(windows)]
    outcome.as_ref().err().into_iter().for_each(windows::console::alert_if_absent);
    outcome.map(|()| Status::Success)
}

#[cfg(not(feature = "gui"))]
fn open_window(_path: Option<PathBuf>, _model_folder: Option<PathBuf>) -> Result<Status> {
    Err(crate::error::Error::invalid("this build has no window to display; see diptych --help for its commands"))
}
