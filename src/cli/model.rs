//! `diptych model fetch`.

use std::time::Duration;

use clap::{ArgMatches, Command};
use indicatif::{ProgressBar, ProgressStyle};

use super::{Status, options, terminal};
use crate::cancel::Cancel;
use crate::engine::MODEL_MEGABYTES;
use crate::error::{Error, Result};

pub fn command() -> Command {
    let about =
        format!("Download SAM 2.1 tiny ({MODEL_MEGABYTES} MB, from Hugging Face, Apache-2.0), and print its path");
    Command::new("model")
        .about("Get the model for --guide model")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommand(Command::new("fetch").about(about))
}

pub fn run(matches: &ArgMatches) -> Result<Status> {
    let (resolver, cancel) = (options::resolver(matches), Cancel::default());
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} MB, {eta} left");
    let bar = ProgressBar::new(MODEL_MEGABYTES).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let fetched = std::thread::scope(|scope| {
        let fetching = scope.spawn(|| resolver.model().fetch(&cancel));
        while !fetching.is_finished() {
            std::thread::sleep(Duration::from_millis(50));
            bar.set_position((cancel.progress() * MODEL_MEGABYTES as f32) as u64);
        }
        fetching.join()
    });
    bar.finish_and_clear();
    fetched.map_err(|_| Error::Internal("the download stopped unexpectedly".into()))??;
    terminal::line(resolver.model().file().display()).map(|()| Status::Success)
}
