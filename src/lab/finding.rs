//! What is said of a kernel, whether the simulator, the card or the comparison found it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{compare, ptx};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: String,
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub block: Option<[usize; 3]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thread: Option<[usize; 3]>,
    /// Those at fault, if it was found on the picture that is shown.
    #[serde(skip)]
    pub(super) threads: Option<ptx::Threads>,
    /// Whether it was found only on a picture of an awkward size.
    #[serde(skip)]
    pub(super) is_at_another_size: bool,
    /// Whether it comes from how the kernel ran, as against from comparing pictures.
    #[serde(skip)]
    pub is_misbehaviour: bool,
}

impl Finding {
    pub(super) fn misbehaviour(kind: &str, text: String) -> Self {
        Self { kind: kind.into(), text, is_misbehaviour: true, ..Self::default() }
    }

    /// The same fault, whatever the words.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.kind == other.kind && (self.line == other.line || self.line.is_none() || other.line.is_none())
    }
}

/// The compiler makes every path absolute.
pub(super) fn as_given(file: &str) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    std::path::Path::new(file).strip_prefix(here).map_or(file.into(), |relative| relative.display().to_string())
}

impl From<compare::Finding> for Finding {
    fn from(compare::Finding { kind, text }: compare::Finding) -> Self {
        Self { kind: kind.into(), text, ..Self::default() }
    }
}

impl From<ptx::Finding> for Finding {
    fn from(ptx::Finding { kind, text, position, first, threads }: ptx::Finding) -> Self {
        let (block, thread) = first.filter(|_| !kind.is_advice()).unzip();
        let file = Some(as_given(&position.file));
        let line = Some(position.line);
        Self { file, line, block, thread, threads: Some(threads), ..Self::misbehaviour(kind.name(), text) }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let (Some(file), Some(line)) = (&self.file, self.line) {
            write!(formatter, "{file}:{line}: ")?;
        }
        write!(formatter, "{}: {}", self.kind, self.text)?;
        self.block
            .zip(self.thread)
            .map_or(Ok(()), |(block, thread)| write!(formatter, " First in block {block:?}, thread {thread:?}."))
    }
}
