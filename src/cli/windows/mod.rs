//! What the program must do for itself on Windows.

#[cfg(feature = "gui")]
pub mod console;
#[cfg(target_env = "gnu")]
mod mingw;
pub mod wildcards;
