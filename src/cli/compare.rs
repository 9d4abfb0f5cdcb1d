//! `diptych compare`.

use std::path::PathBuf;

use clap::{ArgMatches, Command, value_parser};
use serde_json::json;

use super::{Status, options, terminal};
use crate::cancel::Cancel;
use crate::codec;
use crate::compare::{Tolerance, diagnose, difference, difference_map, pattern, ssim, verdict};
use crate::engine::refuse_to_overwrite;
use crate::error::Result;

pub fn command() -> Command {
    Command::new("compare").about("Measure how two pictures differ, and name the likely fault").args([
        options::file("REFERENCE", "The picture that is right").required(true),
        options::file("OTHER", "The picture to judge").required(true),
        options::file("diff", "Save a map of the differences, brightest at the largest")
            .long("diff")
            .value_name("FILE"),
        options::file("input", "What both were made from, which lets more faults be named")
            .long("input")
            .value_name("IN"),
        options::option("tolerance", "N", "Count differences of up to N 8-bit levels as a match")
            .value_parser(value_parser!(u32))
            .default_value("0"),
        options::option("rtol", "R", "Accept differences of up to A + R times the reference's value")
            .value_parser(not_negative)
            .default_value("0"),
        options::option("atol", "A", "See --rtol. It is in the pictures' own values")
            .value_parser(not_negative)
            .default_value("0"),
        options::option(
            "raw",
            "WxH,LAYOUT[,PITCH]",
            "Read a file with no picture's extension as a raw dump, such as 640x480,bgr8,2048",
        )
        .value_parser(value_parser!(codec::Dump)),
        options::json(),
        options::backend().hide(true),
    ])
}

fn not_negative(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number: &f64| *number >= 0.0).ok_or("it must be a number from 0 up, such as 1e-5")
}

pub fn run(matches: &ArgMatches) -> Result<Status> {
    if let Some(path) = matches.get_one::<PathBuf>("diff") {
        refuse_to_overwrite(
            path,
            ["REFERENCE", "OTHER", "input"]
                .into_iter()
                .filter_map(|name| matches.get_one::<PathBuf>(name))
                .map(PathBuf::as_path),
        )?;
    }
    let load = |name| {
        let path = options::path(matches, name);
        match matches.get_one::<codec::Dump>("raw").filter(|_| !codec::looks_like_picture(path)) {
            Some(dump) => dump.load(path).map(|loaded| loaded.picture),
            None => options::load(path),
        }
    };
    let pictures = [load("REFERENCE")?, load("OTHER")?];
    if pictures[0].metadata.profile != pictures[1].metadata.profile {
        terminal::notice("the pictures' colour profiles differ, so equal values may be different colours");
    }
    let [reference, other] = pictures.map(|picture| picture.raster);
    let tolerance = Tolerance {
        levels: matches.get_one("tolerance").copied().unwrap_or_default(),
        relative: matches.get_one("rtol").copied().unwrap_or_default(),
        absolute: matches.get_one("atol").copied().unwrap_or_default(),
    };
    let found = difference(&reference, &other, tolerance);
    let similarity = ssim(&reference, &other, &Cancel::default());
    let differ = found.is_none_or(|found| found.differing_pixels > 0);
    let input = matches.get_one::<PathBuf>("input").map(|_| load("input")).transpose()?.map(|picture| picture.raster);
    let pattern = pattern(&reference, &other, tolerance);
    let findings = if differ { diagnose(&reference, &other, input.as_deref()) } else { Vec::new() };

    if let Some(path) = matches.get_one::<PathBuf>("diff") {
        match found.and_then(|found| difference_map(&reference, &other, found.gain_to_fill())) {
            Some(map) => {
                codec::save(path, &map.into(), &codec::SaveOptions::default())?.iter().for_each(terminal::notice)
            }
            None => terminal::notice("pictures of different sizes have no difference map"),
        }
    }
    let (worst, psnr) = (found.and_then(|found| found.worst), found.and_then(|found| found.psnr));
    if matches.get_flag("json") {
        terminal::line(json!({
            "differing_pixels": found.map(|found| found.differing_pixels),
            "max_difference": found.map(|found| terminal::number(found.max_difference)),
            "worst": worst.map(|(x, y)| json!({ "x": x, "y": y })),
            "psnr": psnr,
            "ssim": similarity,
            "findings": findings,
        "pattern": pattern,
        }))?;
    } else {
        let lines = [
            Some(verdict(found.as_ref(), tolerance)),
            (reference.shape() != other.shape()).then(|| format!("{} against {}", reference.shape(), other.shape())),
            found
                .zip(worst)
                .map(|(found, (x, y))| format!("largest difference {}, at {x},{y}", found.max_difference as f32)),
            psnr.map(|psnr| format!("PSNR {psnr:.2} dB")),
            similarity.filter(|_| psnr.is_some()).map(|ssim| format!("SSIM {ssim:.5}")),
            pattern,
        ];
        lines.into_iter().flatten().chain(findings.iter().map(ToString::to_string)).try_for_each(terminal::line)?;
    }
    Ok(if differ { Status::PicturesDiffer } else { Status::Success })
}
