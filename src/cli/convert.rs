//! `diptych convert`.

use clap::{ArgMatches, Command};

use super::Status;
use super::options;
use super::output::Output;
use crate::error::Result;

pub fn command() -> Command {
    // It computes nothing, but scripts pass the same flags to every command.
    let backend = options::backend().hide(true);
    Command::new("convert")
        .about("Save a picture, upright, in another format")
        .arg(options::input())
        .args(Output::arguments())
        .arg(backend)
}

pub fn run(matches: &ArgMatches) -> Result<Status> {
    Output::from_matches(matches)?.save(&options::load(options::path(matches, "IN"))?)?;
    Ok(Status::Success)
}
