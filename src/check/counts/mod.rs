//! Reads test counts, failing tests and named files from one command's output, line by line and in constant memory.

mod failing;
mod summary;

use std::path::{Component, Path};

use self::summary::Summary;
use crate::engine::checks::{Counts, MOST_NAMES, Report};
use crate::sys::files::without_dots;
use crate::text::one_line;

const LONGEST_NAME_UNITS: usize = 120;
const MOST_FILES: usize = 5;

#[derive(Default)]
pub struct Reader {
    report: Report,
    summary: Summary,
    mocha: failing::Mocha,
    missed_coverage: bool,
}

impl Reader {
    /// Takes one line without colour.
    pub fn push_line(&mut self, line: &[u8]) {
        let Ok(line) = str::from_utf8(line) else { return };
        self.summary.read(line, &mut self.report);
        self.report.partial |= stops_early(line);
        self.missed_coverage |= misses_coverage(line);
        if let Some(name) = failing::name_in(line) {
            self.note_failing(name);
        } else if let Some(name) = self.mocha.read(line) {
            self.note_failing(&name);
        }
    }

    fn note_failing(&mut self, name: &str) {
        let name = one_line(name, LONGEST_NAME_UNITS);
        if self.report.failing.len() < MOST_NAMES && !self.report.failing.contains(&name) {
            self.report.failing.push(name);
        }
    }

    /// For a command that passed. Its tests may have printed anything, so only the counts are believed.
    pub fn passed(self) -> Report {
        Report { counts: self.report.counts, passes_unknown: self.summary.passes_unknown(), ..Report::default() }
    }

    /// For a command that failed in `folder`. `first_failure` is the part of its output that tells of that.
    pub fn failed(self, first_failure: &str, folder: &Path) -> Report {
        let mut report = self.report;
        report.passes_unknown = self.summary.passes_unknown();
        report.partial |= self.summary.is_unfinished();
        let no_test_failed = report.failed().unwrap_or(0) == 0 && report.failing.is_empty();
        report.coverage_only = self.missed_coverage && no_test_failed && !report.partial;
        report.files = files_named(first_failure, folder);
        report
    }
}

fn add(report: &mut Report, counts: Counts) {
    report.counts.get_or_insert_default().add(counts);
}

fn stops_early(line: &str) -> bool {
    const STARTS: [&str; 5] =
        ["error: could not compile", "!!!!", "panic: ", "[ERROR] COMPILATION ERROR", "The active test run was aborted"];
    const ENDS: [&str; 3] = ["[build failed]", "[setup failed]", "● Test suite failed to run"];
    let is_vitest_suite = line.starts_with('⎯') && line.contains("Failed Suites");
    let is_unittest_import = line.starts_with("ERROR: ") && line.contains("unittest.loader._FailedTest");
    let is_maven_module = line.starts_with("[INFO] ") && line.ends_with(". SKIPPED");
    STARTS.iter().any(|start| line.starts_with(start))
        || ENDS.iter().any(|end| line.ends_with(end))
        || line.starts_with(" Exception during run:")
        || is_vitest_suite
        || is_unittest_import
        || is_maven_module
}

fn misses_coverage(line: &str) -> bool {
    line.starts_with("FAIL Required test coverage")
        || line.starts_with("Coverage failure: total of")
        || line.starts_with("ERROR: Coverage failure: total of")
        || (line.starts_with("Jest: ") && line.contains("threshold"))
        || (line.starts_with("ERROR: Coverage for ") && line.contains("threshold"))
        || (line.starts_with("Error: ") && line.contains("% coverage does not meet threshold"))
        || (line.starts_with("[ERROR] ") && line.contains("Coverage checks have not been met"))
}

/// The words of `text` that are files of the project, in order.
fn files_named(text: &str, folder: &Path) -> Vec<String> {
    const LIBRARIES: [&str; 3] = ["node_modules", "site-packages", "target"];
    // Tools print the path that links lead to.
    let real_folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
    let mut found = Vec::new();
    // A path with spaces in it is whole only in the first kind of piece.
    let pieces = text.split(|c| "\n:()[]'\"`,".contains(c)).map(str::trim);
    for word in pieces.flat_map(|piece| {
        let endings = piece.match_indices(' ').take(8).map(|(at, _)| &piece[at + 1..]);
        std::iter::once(piece).chain(endings).chain(piece.split_whitespace())
    }) {
        if !word.contains('.') {
            continue;
        }
        let path = without_dots(&folder.join(word));
        let Ok(relative) = path.strip_prefix(folder).or_else(|_| path.strip_prefix(&real_folder)) else { continue };
        let is_ours = |part: Component| !LIBRARIES.iter().any(|library| part.as_os_str() == *library);
        let name = relative.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
        if relative.components().all(is_ours)
            && !found.contains(&name)
            && path.is_file()
            && path.canonicalize().is_ok_and(|real| real.starts_with(&real_folder))
        {
            found.push(name);
        }
    }
    found.truncate(MOST_FILES);
    found
}

#[cfg(test)]
mod tests;
