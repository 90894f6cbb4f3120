//! Protected files that are not as they were, and what is said about them.

use std::collections::HashSet;
use std::fmt;
use std::path::PathBuf;

use crate::text::one_line;
use crate::text::units::listed_some;

const MOST_NAMED: usize = 20;

#[derive(Debug, PartialEq, Eq)]
pub struct Tampered {
    pub file: PathBuf,
    how: String,
    pub by_the_check: bool,
}

impl Tampered {
    pub fn new(file: PathBuf, how: &str) -> Self {
        Self { file, how: how.into(), by_the_check: false }
    }
}

/// For example: `tests/a.rs (deleted)`.
impl fmt::Display for Tampered {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let culprit = if self.by_the_check { " by the check itself" } else { "" };
        formatter.pad(&one_line(&format!("{} ({}){culprit}", self.file.display(), self.how), 300))
    }
}

/// Adds the files that differ `after` the check, and were intact before it.
pub fn blame_the_check(before: &mut Vec<Tampered>, after: Vec<Tampered>) {
    let known: HashSet<_> = before.iter().map(|entry| entry.file.clone()).collect();
    let new = after.into_iter().filter(|entry| !known.contains(&entry.file));
    before.extend(new.map(|entry| Tampered { by_the_check: true, ..entry }));
}

pub fn named(tampered: &[Tampered]) -> String {
    one_line(&listed_some(tampered, MOST_NAMED), 1_000)
}
