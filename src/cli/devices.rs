//! `diptych devices`.

use clap::{ArgMatches, Command};
use serde_json::json;

use super::{Status, options, terminal};
use crate::error::Result;
use crate::{cpu, gpu};

pub fn command() -> Command {
    Command::new("devices").about("List the processors, and say why if there is no GPU").arg(options::json())
}

pub fn run(matches: &ArgMatches) -> Result<Status> {
    let (gpus, no_gpu) = gpu::devices().map_or_else(|cause| (Vec::new(), Some(cause.to_string())), |gpus| (gpus, None));
    if matches.get_flag("json") {
        terminal::line(json!({ "cpu": cpu::description(), "gpus": gpus, "no_gpu": no_gpu }))?;
        return Ok(Status::Success);
    }
    terminal::line(format_args!("CPU    {}", cpu::description()))?;
    for gpu in gpus {
        let ((major, minor), gibibytes) = (gpu.compute_capability, gpu.memory_bytes as f64 / f64::from(1 << 30));
        terminal::line(format_args!(
            "GPU {}  {}, {gibibytes:.0} GiB, compute capability {major}.{minor}",
            gpu.index, gpu.name
        ))?;
    }
    if let Some(cause) = no_gpu {
        terminal::line(format_args!("GPU    none: {cause}"))?;
    }
    Ok(Status::Success)
}
