//! A chain as commands for a shell.

use std::path::Path;

use super::Shell;
use crate::error::Result;
use crate::ops::Step;
use crate::param::Value;

/// One command a step, joined by pipes, or else each going on from the output file.
pub fn command_line(steps: &[Step], input: &Path, output: &Path, shell: Shell) -> Result<String> {
    let (input, output) = (path_word(input)?, path_word(output)?);
    let between = if shell.pipes_bytes() { "-" } else { &output };
    let mut commands = Vec::new();
    for index in 0..steps.len().max(1) {
        let step = steps.get(index);
        let from = if index == 0 { &input } else { between };
        let to = if index + 1 >= steps.len() { &output } else { between };
        let name = step.map_or("convert", |step| step.operation.name);
        let mut words = ["diptych", name, from, "-o", to].map(String::from).to_vec();
        let changed = step.iter().flat_map(|step| step.settings.changed());
        for (param, value) in changed {
            words.push(format!("--{}", param.name));
            match value {
                Value::Flag(_) => {}
                Value::File(path) => words.push(path_word(path)?),
                value => words.push(value.to_string()),
            }
        }
        commands.push(words.iter().map(|word| shell.quote(word)).collect::<Result<Vec<_>>>()?.join(" "));
    }
    Ok(shell.join(&commands))
}

/// A name that starts with a dash must not pass for a flag.
fn path_word(path: &Path) -> Result<String> {
    let text = super::writing::as_text(path)?;
    Ok(if text.starts_with('-') { format!("./{text}") } else { text.into() })
}
