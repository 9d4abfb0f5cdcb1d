//! Quoting for the user's shell.

use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(clippy::enum_variant_names, reason = "PowerShell is its name")]
pub enum Shell {
    Posix,
    Cmd,
    PowerShell,
}

impl Shell {
    /// On Windows, the one that started Diptych, or else the system's usual one.
    pub fn of_user() -> Self {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        // Git Bash sets the first, and cmd the second.
        if !cfg!(windows) || is_set("SHELL") {
            Self::Posix
        } else if is_set("PROMPT") {
            Self::Cmd
        } else {
            Self::PowerShell
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Posix => "a POSIX shell",
            Self::Cmd => "cmd",
            Self::PowerShell => "PowerShell",
        }
    }

    /// PowerShell before 7.4 decodes what goes through a pipe as text.
    pub(super) fn pipes_bytes(self) -> bool {
        self != Self::PowerShell
    }

    /// A line on which each command goes on from the one before it.
    pub(super) fn join(self, commands: &[String]) -> String {
        match commands {
            [first, rest @ ..] if !self.pipes_bytes() && !rest.is_empty() => {
                format!("{first}; if ($?) {{ {} }}", self.join(rest))
            }
            _ => commands.join(" | "),
        }
    }

    pub(super) fn quote(self, word: &str) -> Result<String> {
        // PowerShell would part `-a.b` at its point.
        let marks = if word.starts_with('-') { "-" } else { "-_." };
        let is_plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c));
        Ok(match self {
            Self::Posix => shlex::try_quote(word).map_err(|cause| Error::invalid(cause.to_string()))?.into(),
            _ if is_plain => word.into(),
            // cmd expands `%NAME%` even in quotes, but knows no variable that has quotes in its name.
            Self::Cmd => word.split('%').map(in_double_quotes).collect::<Vec<_>>().join("%"),
            Self::PowerShell => in_single_quotes(word),
        })
    }
}

/// A backslash before the closing quote would escape it. No name on Windows holds a quote.
fn in_double_quotes(text: &str) -> String {
    format!("\"{text}{}\"", &text[text.trim_end_matches('\\').len()..])
}

/// PowerShell takes the typographic quotes for the plain one.
fn in_single_quotes(text: &str) -> String {
    let doubled = |c| std::iter::repeat_n(c, if "'‘’‚‛".contains(c) { 2 } else { 1 });
    format!("'{}'", text.chars().flat_map(doubled).collect::<String>())
}
