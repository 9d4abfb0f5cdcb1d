//! What a person builds: the chain of steps, its history, and the file that keeps it.

mod chain;
#[cfg(feature = "gui")]
mod command_line;
#[cfg(feature = "gui")]
mod comments;
#[cfg(feature = "gui")]
mod editing;
#[cfg(feature = "gui")]
mod history;
#[cfg(feature = "gui")]
mod marks;
#[cfg(feature = "gui")]
mod presets;
mod recipe;
#[cfg(feature = "gui")]
mod shell;
#[cfg(test)]
mod tests;
#[cfg(feature = "gui")]
mod turning;
#[cfg(feature = "gui")]
mod writing;

pub use chain::{Chain, Link, MOST_STEPS};
pub use recipe::Recipe;
#[cfg(feature = "gui")]
pub use {
    command_line::command_line,
    history::History,
    marks::Marks,
    presets::{MATRICES, PRESETS},
    shell::Shell,
    writing::PROJECT_EXTENSION,
};
