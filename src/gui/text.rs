//! Numbers and names as the window writes them.

use std::fmt::Display;
use std::path::Path;
use std::time::Duration;

use crate::ops::Step;
use crate::param::Value;

/// To about three figures.
pub fn number(value: f64) -> String {
    format!(
        "{value:.*}",
        if value >= 99.95 {
            0
        } else if value >= 9.995 {
            1
        } else {
            2
        }
    )
}

pub fn duration(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ 1.0.. => format!("{} s", number(seconds)),
        seconds @ 0.0001.. => format!("{} ms", number(seconds * 1e3)),
        seconds => format!("{:.0} µs", seconds * 1e6),
    }
}

/// With commas between the thousands.
pub fn count(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", count(number / 1000), number % 1000) }
}

pub fn capitalised(text: impl Display) -> String {
    let text = text.to_string();
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// An error's words with a capital and a full stop.
pub fn sentence(text: impl Display) -> String {
    format!("{}.", capitalised(text).trim_end_matches('.'))
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into()
}

/// A step's settings that are not the defaults, in a few words.
pub fn summary(step: &Step) -> String {
    let words = step.settings.changed().map(|(param, value)| match value {
        Value::Region(_) => "rectangle".into(),
        Value::Strokes(strokes) => format!("{} stroke{}", strokes.len(), if strokes.len() == 1 { "" } else { "s" }),
        Value::Flag(_) | Value::File(_) => param.name.into(),
        Value::Choice(choice) => (*choice).into(),
        value => format!("{} {value}", param.name),
    });
    words.collect::<Vec<String>>().join(", ")
}

pub fn chain_summary(steps: &[Step]) -> String {
    let describe = |step: &Step| format!("{} {}", step.operation.title, summary(step)).trim().to_string();
    if steps.is_empty() { "No steps".into() } else { steps.iter().map(describe).collect::<Vec<_>>().join(" → ") }
}
