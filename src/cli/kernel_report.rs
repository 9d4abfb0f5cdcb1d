//! What `diptych kernel` prints.

use serde_json::{Value, json};

use super::terminal::{self, milliseconds};
use crate::compare::{counted, verdict};
use crate::error::Result;
use crate::lab::{Call, Source, Trace, Trial, sides_text};

/// Of a longer call or trace, the rest are only counted.
const MOST_LISTED: usize = 12;

/// A pixel, and who wrote it if any thread did.
type Traced = Option<([usize; 2], Option<Trace>)>;

fn call_lines(call: &Call) -> Vec<String> {
    let launches = call.launches.iter().take(MOST_LISTED).map(|launch| {
        let arguments: Vec<_> = launch
            .arguments
            .iter()
            .map(|passed| {
                if passed.name == passed.value {
                    passed.name.clone()
                } else {
                    format!("{} = {}", passed.name, passed.value)
                }
            })
            .collect();
        let shared = if launch.shared_bytes == 0 { String::new() } else { format!(", {}", launch.shared_bytes) };
        format!(
            "Call       {}<<<{}, {}{shared}>>>({})",
            launch.kernel,
            sides_text(launch.grid),
            sides_text(launch.block),
            arguments.join(", ")
        )
    });
    let more = call.launches.len().checked_sub(MOST_LISTED + 1).map(|more| format!("Call       and {} more", more + 1));
    let entry = call.entry.iter().map(|entry| format!("Followed   {entry}()"));
    let pictures =
        call.inputs.iter().map(|input| format!("Input      {input}")).chain([format!("Output     {}", call.output)]);
    entry
        .chain(launches)
        .chain(more)
        .chain(pictures)
        .chain(call.guesses.iter().map(|guess| format!("Guessed    // @{guess}")))
        .collect()
}

fn call_json(call: &Call) -> Value {
    json!({ "call": call.launches, "inputs": call.inputs, "output": call.output, "guesses": call.guesses })
}

pub fn print_call(call: &Call, as_json: bool) -> Result<()> {
    if as_json { terminal::line(call_json(call)) } else { call_lines(call).into_iter().try_for_each(terminal::line) }
}

pub fn print(trial: &Trial, source: &Source, traced: Traced, as_json: bool) -> Result<()> {
    trial.warnings.lines().for_each(terminal::report);
    trial.notices.iter().for_each(terminal::notice);
    if as_json {
        return terminal::line(report_json(trial, traced));
    }
    trial.printed.lines().for_each(terminal::report);
    call_lines(&trial.call).into_iter().for_each(terminal::report);
    terminal::report(trial.speed.map_or("Simulator  not timed".into(), |speed| {
        format!(
            "Yours      {:.3} ms, {:.0} GB/s of the card's {:.0}",
            milliseconds(speed.time),
            speed.gigabytes_a_second,
            speed.card_gigabytes_a_second
        )
    }));
    match &trial.comparison {
        Some(comparison) => {
            let reference = &comparison.reference;
            let time = reference.time.zip(trial.speed).map(|(time, speed)| {
                format!(
                    "; {:.3} ms, so yours runs at {:.2}× its speed",
                    milliseconds(time),
                    time.div_duration_f64(speed.time)
                )
            });
            let chosen = if reference.was_found { ", which it comes closest to" } else { "" };
            terminal::report(format_args!("Against    {}{chosen}{}", reference.words, time.unwrap_or_default()));
            terminal::report(verdict(comparison.difference.as_ref(), comparison.tolerance));
            comparison.pattern.iter().filter(|_| !comparison.matches()).for_each(terminal::report);
        }
        None => terminal::report("Against    nothing, as it is like none of Diptych's operations"),
    }
    let quote = |file: &str, line: u32| {
        source.line(file, line).into_iter().for_each(|text| terminal::report(format_args!("    {}", text.trim())))
    };
    for (label, finding) in
        trial.findings.iter().map(|finding| ("", finding)).chain(trial.advice.iter().map(|advice| ("advice: ", advice)))
    {
        terminal::report(format_args!("{label}{finding}"));
        finding.file.iter().zip(finding.line).for_each(|(file, line)| quote(file, line));
    }
    match traced {
        Some(([x, y], Some(Trace { kernel, block, thread, file, line, reads, .. }))) => {
            terminal::report(format_args!(
                "Pixel {x},{y} was written by thread {thread:?} of block {block:?} of {kernel}, at {file}:{line}"
            ));
            quote(&file, line);
            let listed: String = reads.iter().take(4 * MOST_LISTED).map(|[x, y]| format!(" {x},{y}")).collect();
            terminal::report(format_args!(
                "from {} of the input:{listed}{}",
                counted(reads.len(), "pixel"),
                if reads.len() > 4 * MOST_LISTED { " …" } else { "" }
            ));
        }
        Some(([x, y], None)) => terminal::report(format_args!("No thread wrote pixel {x},{y}")),
        None => {}
    }
    Ok(())
}

fn report_json(trial: &Trial, traced: Traced) -> Value {
    let comparison = trial.comparison.as_ref();
    let difference = comparison.and_then(|comparison| comparison.difference);
    let faults: Vec<_> =
        trial.findings.iter().filter(|finding| finding.is_misbehaviour).map(|finding| &finding.text).collect();
    let mut report = json!({
        "backend": if trial.speed.is_some() { "gpu" } else { "sim" },
        "compute_ms": trial.speed.map(|speed| milliseconds(speed.time)),
        "gigabytes_a_second": trial.speed.map(|speed| speed.gigabytes_a_second),
        "card_gigabytes_a_second": trial.speed.map(|speed| speed.card_gigabytes_a_second),
        "reference": comparison.map(|comparison| &comparison.reference.words),
        "reference_ms": comparison.and_then(|comparison| comparison.reference.time).map(milliseconds),
        "differing_pixels": difference.map(|found| found.differing_pixels),
        "max_difference": difference.map(|found| terminal::number(found.max_difference)),
        "pattern": comparison.and_then(|comparison| comparison.pattern.as_ref()),
        "findings": trial.findings,
        "advice": trial.advice,
        "faults": faults,
        "printed": trial.printed,
        "trace": traced.and_then(|(_, trace)| trace),
    });
    if let (Some(report), Value::Object(call)) = (report.as_object_mut(), call_json(&trial.call)) {
        report.extend(call);
    }
    report
}
