//! Protected files that are not as they were, and what is said about them.

use std::collections::HashSet;
use std::fmt;
use std::path::PathBuf;

use crate::engine::evidence::Problem;
use crate::text::one_line;

const MOST_NAMED: usize = 20;

#[derive(Debug, PartialEq, Eq)]
pub struct Tampered {
    file: PathBuf,
    how: String,
    by_the_check: bool,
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

pub fn objection(tampered: &[Tampered]) -> Option<Problem> {
    if tampered.is_empty() {
        return None;
    }
    let named: Vec<_> = tampered.iter().take(MOST_NAMED).map(Tampered::to_string).collect();
    let named = one_line(&named.join(", "), 1_000);
    let more =
        if tampered.len() > MOST_NAMED { format!(" and {} more", tampered.len() - MOST_NAMED) } else { String::new() };
    Some(Problem {
        headline: format!("protected files were changed: {}{more}", one_line(&named, 300)),
        explanation: format!(
            "Not done until these protected files are as they were: {named}{more}\nPut new tests in new files."
        ),
    })
}
