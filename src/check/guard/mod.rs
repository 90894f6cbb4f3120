//! What the model may not change if a passing check is to mean anything.

pub mod assertions;
pub mod doc_examples;
pub mod jobs;
pub mod lint_steps;
pub mod markers;
mod part;
mod pattern;
pub mod rust_tests;
pub mod scripts;
mod test_files;

use serde::{Deserialize, Serialize};

pub use self::part::{Part, parse, values_at};
pub use self::pattern::{Pattern, alternatives};
pub use self::test_files::{is_code, is_test_file};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Guard {
    /// The existing files that a user's pattern matches.
    Glob(String),
    /// The existing test files, fixtures and snapshots, where there are no checkpoints to run the originals from.
    TestFiles,
    /// A part of one file. If it is missing it must stay so, since it would take the command over.
    Exact { file: String, part: Part },
    /// A part of each existing source file that the pattern matches.
    Each { pattern: String, part: Part },
    /// As `Exact`, for the file of this name in each folder that holds source files.
    Throughout { name: String, part: Part },
    /// The source files that the pattern matches may change, but git may not be told to ignore them.
    Unignored(String),
}

impl Guard {
    /// Reads a pattern as a line of `.gitignore` is read.
    pub fn glob(pattern: &str) -> Result<Self, String> {
        Pattern::parse(pattern).map(|_| Self::Glob(pattern.trim().into()))
    }
}
