//! `diptych compare`.

use std::path::PathBuf;

use clap::{ArgMatches, Command, value_parser};
use serde_json::json;

use super::{Status, options, terminal};
use crate::cancel::Cancel;
use crate::compare::{diagnose, difference, difference_map, ssim, verdict};
use crate::error::Result;
use crate::io;

pub fn command() -> Command {
    Command::new("compare").about("Measure how two pictures differ, and name the likely fault").args([
        options::file("REFERENCE", "The picture that is right").required(true),
        options::file("OTHER", "The picture to judge").required(true),
        options::file("diff", "Save a map of the differences, brightest at the largest")
            .long("diff")
            .value_name("FILE"),
        options::option("tolerance", "N", "Count differences of up to N 8-bit levels as a match")
            .value_parser(value_parser!(u32))
            .default_value("0"),
        options::option(
            "raw",
            "WxH,LAYOUT[,PITCH]",
            "Read a file with no picture's extension as a raw dump, such as 640x480,bgr8,2048",
        )
        .value_parser(value_parser!(io::Dump)),
        options::json(),
        options::backend().hide(true),
    ])
}

pub fn run(matches: &ArgMatches) -> Result<Status> {
    let load = |name| {
        let path = options::path(matches, name);
        match matches.get_one::<io::Dump>("raw").filter(|_| !io::looks_like_picture(path)) {
            Some(dump) => dump.load(path).map(|loaded| loaded.picture.raster),
            None => options::load(path).map(|picture| picture.raster),
        }
    };
    let (reference, other) = (load("REFERENCE")?, load("OTHER")?);
    let tolerance = matches.get_one("tolerance").copied().unwrap_or_default();
    let (found, similarity) = (difference(&reference, &other, tolerance), ssim(&reference, &other, &Cancel::default()));
    let differ = found.is_none_or(|found| found.differing_pixels > 0);
    let findings = if differ { diagnose(&reference, &other) } else { Vec::new() };

    if let Some(path) = matches.get_one::<PathBuf>("diff") {
        let white = reference.shape().depth.white().max(other.shape().depth.white());
        match found
            .and_then(|found| difference_map(&reference, &other, white as f32 / found.max_difference.max(1) as f32))
        {
            Some(map) => io::save(path, &map.into(), None)?.iter().for_each(terminal::notice),
            None => terminal::notice("pictures of different sizes have no difference map"),
        }
    }
    let (worst, psnr) = (found.and_then(|found| found.worst), found.and_then(|found| found.psnr));
    if matches.get_flag("json") {
        terminal::line(json!({
            "differing_pixels": found.map(|found| found.differing_pixels),
            "max_difference": found.map(|found| found.max_difference),
            "worst": worst.map(|(x, y)| json!({ "x": x, "y": y })),
            "psnr": psnr,
            "ssim": similarity,
            "findings": findings,
        }))?;
    } else {
        let lines = [
            Some(verdict(found.as_ref(), tolerance)),
            (reference.shape() != other.shape()).then(|| format!("{} against {}", reference.shape(), other.shape())),
            found.zip(worst).map(|(found, (x, y))| format!("largest difference {}, at {x},{y}", found.max_difference)),
            psnr.map(|psnr| format!("PSNR {psnr:.2} dB")),
            similarity.filter(|_| psnr.is_some()).map(|ssim| format!("SSIM {ssim:.5}")),
        ];
        lines.into_iter().flatten().chain(findings.iter().map(ToString::to_string)).try_for_each(terminal::line)?;
    }
    Ok(if differ { Status::PicturesDiffer } else { Status::Success })
}
