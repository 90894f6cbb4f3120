//! Reads test counts, failing tests and named files from one command's output, line by line and in constant memory.

mod failing;
mod files;
mod summary;

use std::path::Path;

use self::summary::Summary;
use crate::engine::checks::{Counts, MOST_NAMES, Report};
use crate::text::one_line;

const LONGEST_NAME_UNITS: usize = 120;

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
        if is_pytest_surplus(line) {
            self.note_surplus();
        }
        if let Some(name) = failing::name_in(line) {
            self.note_failing(name);
        } else if let Some(name) = self.mocha.read(line) {
            if name.contains("\"after all\" hook") || name.contains("\"after each\" hook") {
                self.note_surplus();
            }
            self.note_failing(&name);
        }
    }

    fn note_surplus(&mut self) {
        self.report.surplus_failures = self.report.surplus_failures.saturating_add(1);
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

    /// For a `command` that failed in `folder`. `first_failure` is the part of its output that tells of that.
    pub fn failed(self, command: &str, first_failure: &str, folder: &Path) -> Report {
        let mut report = self.report;
        report.passes_unknown = self.summary.passes_unknown();
        report.partial |= self.summary.is_unfinished();
        let no_test_failed = report.failed().unwrap_or(0) == 0 && report.failing.is_empty();
        report.coverage_only = self.missed_coverage && no_test_failed && !report.partial;
        report.files = files::named(first_failure, command, folder);
        // Only a linter's or compiler's files are worth a search.
        if report.files.is_empty() && report.counts.is_none() {
            report.files = files::named_from_any_folder(first_failure, folder);
        }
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

/// A failure that pytest counts beside the test that it belongs to.
fn is_pytest_surplus(line: &str) -> bool {
    line.starts_with("SUBFAILED") || (line.starts_with('_') && line.contains("_ ERROR at teardown of "))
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

#[cfg(test)]
mod tests;
