//! Numbers and names as the window writes them.

use std::fmt::Display;
use std::path::Path;
use std::time::Duration;

use crate::ops::Step;
use crate::param::{Param, Value};
use crate::preview::Mapping;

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

/// A sample's value, in the fewest digits that give the same float back.
pub fn sample(value: f32) -> String {
    if value != 0.0 && !(1e-4..1e7).contains(&value.abs()) { format!("{value:e}") } else { value.to_string() }
}

/// A sample's value to four figures, for where there is little room.
pub fn short_sample(value: f32) -> String {
    let is_level = value.fract() == 0.0 && value.abs() < 1e6;
    sample(if is_level { value } else { format!("{value:.3e}").parse().unwrap_or(value) })
}

/// What a mapping does to a picture whose white is `white`, unless it does nothing.
pub fn mapping(mapping: Mapping, white: f32) -> Option<String> {
    let [low, high] = mapping.range.map(|end| short_sample(end * white));
    let parts = [
        (mapping.exposure != 0.0).then(|| format!("exposure {:+.1}", mapping.exposure)),
        (mapping.range != Mapping::default().range).then(|| format!("range {low} to {high}")),
        mapping.diverging.then(|| "blue below zero and red above".into()),
    ];
    Some(parts.into_iter().flatten().collect::<Vec<_>>().join(", ")).filter(|words| !words.is_empty())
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

/// Such as "1 pixel" or "2,400 pixels".
pub fn counted(number: usize, thing: &str) -> String {
    format!("{} {thing}{}", count(number as u64), if number == 1 { "" } else { "s" })
}

/// Such as "blur.cu, line 18".
pub fn place(file: &str, line: u32) -> String {
    format!("{}, line {line}", file_name(file.as_ref()))
}

/// Such as "thread (0, 4) of block (2, 1)". The third index is left out where it is 0.
pub fn thread(thread: [usize; 3], block: [usize; 3]) -> String {
    let [thread, block] =
        [thread, block].map(|[x, y, z]| if z == 0 { format!("({x}, {y})") } else { format!("({x}, {y}, {z})") });
    format!("thread {thread} of block {block}")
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

/// A file's size, in the units that upload limits are given in.
pub fn file_size(bytes: u64) -> String {
    match bytes {
        ..1000 => format!("{bytes} bytes"),
        1000..999_500 => format!("{} kB", number(bytes as f64 / 1e3)),
        _ => format!("{} MB", number(bytes as f64 / 1e6)),
    }
}

fn setting(param: &Param, value: Option<&Value>) -> String {
    match value {
        None | Some(Value::Flag(false)) => format!("no {}", param.name),
        Some(Value::Region(_)) => "rectangle".into(),
        Some(Value::Strokes(strokes)) => {
            format!("{} stroke{}", strokes.len(), if strokes.len() == 1 { "" } else { "s" })
        }
        Some(Value::Flag(true) | Value::File(_)) => param.name.into(),
        Some(Value::Matrix(matrix)) if matrix.weights.len() > 9 => {
            format!("{}×{} {}", matrix.width, matrix.height, param.name)
        }
        Some(value) => format!("{} {value}", param.name),
    }
}

/// A step's settings that are not the defaults, in a few words.
pub fn summary(step: &Step) -> String {
    step.settings.changed().map(|(param, value)| setting(param, Some(value))).collect::<Vec<_>>().join(", ")
}

/// For each of two chains, what it has that the other has not.
pub fn differences(first: &[Step], second: &[Step]) -> [String; 2] {
    let same_operations = first.iter().map(|step| step.operation).eq(second.iter().map(|step| step.operation));
    [[first, second], [second, first]].map(|[own, other]| {
        if same_operations {
            let changed = own.iter().zip(other).filter(|(own, other)| own.settings != other.settings);
            return changed.map(|(own, other)| changed_settings(own, other)).collect::<Vec<_>>().join(" → ");
        }
        let only = |these: &[Step], those: &[Step]| -> Vec<Step> {
            let mut unmatched: Vec<_> = those.iter().collect();
            let mut take_match =
                |step: &Step| unmatched.iter().position(|other| *other == step).map(|at| unmatched.remove(at));
            these.iter().filter(|step| take_match(step).is_none()).cloned().collect()
        };
        match (only(own, other).as_slice(), only(other, own).as_slice()) {
            // The same steps in another order.
            ([], []) => chain_summary(own),
            ([], extra) => {
                format!("No {}", extra.iter().map(|step| step.operation.title).collect::<Vec<_>>().join(", "))
            }
            (steps, _) => chain_summary(steps),
        }
    })
}

fn changed_settings(own: &Step, other: &Step) -> String {
    let changed = own.settings.iter().filter(|(param, value)| *value != other.settings.get(param.name));
    let words: Vec<_> = changed
        .map(|(param, value)| match value {
            Some(value @ (Value::Region(_) | Value::Matrix(_))) => format!("{} {value}", param.name),
            value => setting(param, value),
        })
        .collect();
    format!("{} {}", own.operation.title, words.join(", "))
}

/// With the main settings even where they are the defaults, for a reader who has no window to look at.
pub fn chain_in_full(steps: &[Step]) -> String {
    let describe = |step: &Step| {
        let is_told = |(param, value): &(&Param, Option<&Value>)| {
            let is_on = value.is_some_and(|value| *value != Value::Flag(false));
            is_on && (!param.advanced || *value != param.default_value().as_ref())
        };
        let words: Vec<_> = step.settings.iter().filter(is_told).map(|(param, value)| setting(param, value)).collect();
        if words.is_empty() {
            step.operation.title.into()
        } else {
            format!("{} ({})", step.operation.title, words.join(", "))
        }
    };
    if steps.is_empty() { "No steps".into() } else { steps.iter().map(describe).collect::<Vec<_>>().join(" → ") }
}

pub fn chain_summary(steps: &[Step]) -> String {
    let describe = |step: &Step| format!("{} {}", step.operation.title, summary(step)).trim().to_string();
    if steps.is_empty() { "No steps".into() } else { steps.iter().map(describe).collect::<Vec<_>>().join(" → ") }
}
