//! The closing lines of test runners.

use super::add;
use crate::engine::checks::{Counts, Report};

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "one command can run several runners, each with its own state")]
pub struct Summary {
    /// A cargo test binary has started and not given its result.
    in_binary: bool,
    /// cargo named a binary that failed, and has not closed as `--no-fail-fast` does.
    cargo_stopped: bool,
    /// From unittest's `Ran 4 tests`, until its verdict.
    unittest_total: Option<u32>,
    /// After node's `# tests 4`.
    node_is_closing: bool,
    /// After mocha's `4 passing (2ms)`.
    mocha_is_closing: bool,
    go_package_seen: bool,
    go_is_verbose: bool,
}

impl Summary {
    pub fn is_unfinished(&self) -> bool {
        self.in_binary || self.cargo_stopped
    }

    pub fn passes_unknown(&self) -> bool {
        self.go_package_seen && !self.go_is_verbose
    }

    pub fn read(&mut self, whole: &str, report: &mut Report) {
        let line = whole.trim_ascii_start();
        let at_margin = line.len() == whole.len();
        let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
        let counts = match first {
            "running" | "test" | "error:" if at_margin => self.cargo(line),
            "Summary" if rest.starts_with('[') => rest.split_once(" run: ").and_then(|(total, counts)| {
                report.partial |= total.contains('/');
                numbers_first(counts)
            }),
            // jest, vitest
            "Tests:" | "Tests" if !rest.starts_with("run:") => numbers_first(rest),
            "Ran" | "OK" | "FAILED" if at_margin => self.unittest(first, rest, report),
            "#" | "ℹ" if at_margin => self.node(rest),
            "---" | "ok" if at_margin => self.go(line),
            "[INFO]" | "[WARNING]" | "[ERROR]" => surefire(rest),
            "Tests" => surefire(line),
            "Passed!" | "Failed!" | "Skipped!" => labels_first(rest.trim_start_matches([' ', '-']), ':'),
            "Test" => rest.strip_prefix("summary: ").and_then(|counts| labels_first(counts, ':')),
            _ if whole.starts_with("FAIL\t") || whole.starts_with("=== RUN ") => self.go(line),
            _ if at_margin => pytest(line),
            _ => self.mocha(first, rest),
        };
        if let Some(counts) = counts {
            add(report, counts);
        }
    }

    fn cargo(&mut self, line: &str) -> Option<Counts> {
        if let Some(result) = line.strip_prefix("test result: ") {
            self.in_binary = false;
            return numbers_first(result.split_once(". ")?.1);
        }
        if let Some(rest) = line.strip_prefix("running ") {
            self.in_binary |= rest.split_once(" test").is_some_and(|(count, _)| count.parse::<u32>().is_ok());
        } else if line.starts_with("error: test failed, to rerun") {
            self.cargo_stopped = true;
        } else if line.ends_with(" target failed:") || line.ends_with(" targets failed:") {
            self.cargo_stopped = false;
        }
        None
    }

    fn unittest(&mut self, first: &str, rest: &str, report: &mut Report) -> Option<Counts> {
        if first == "Ran" {
            self.unittest_total = rest.split_once(" test").and_then(|(count, _)| count.parse().ok());
            // No verdict need follow.
            return (self.unittest_total == Some(0)).then(Counts::default);
        }
        let total = self.unittest_total.take()?;
        let counts = labels_first(rest.trim_matches(['(', ')']), '=').unwrap_or_default();
        // Each subtest that fails is counted, though its test ran only once.
        let surplus = counts.failed.saturating_sub(total.saturating_sub(counts.skipped));
        report.surplus_failures = report.surplus_failures.saturating_add(surplus);
        Some(Counts { passed: total.saturating_sub(counts.failed).saturating_sub(counts.skipped), ..counts })
    }

    fn node(&mut self, rest: &str) -> Option<Counts> {
        let (label, count) = rest.split_once(' ')?;
        match label {
            "tests" => self.node_is_closing = true,
            "duration_ms" => self.node_is_closing = false,
            _ if self.node_is_closing => return labelled(label, count),
            _ => {}
        }
        None
    }

    /// Subtests are indented and so not counted, which keeps a failure from counting twice.
    fn go(&mut self, line: &str) -> Option<Counts> {
        if line.starts_with("=== RUN ") {
            self.go_is_verbose = true;
            return None;
        }
        if line.starts_with("ok  \t") || line.starts_with("FAIL\t") {
            self.go_package_seen = true;
            return Some(Counts::default());
        }
        match line.strip_prefix("--- ")?.split_once(": ")?.0 {
            "PASS" => labelled("passed", "1"),
            "FAIL" => labelled("failed", "1"),
            "SKIP" => labelled("skipped", "1"),
            _ => None,
        }
    }

    fn mocha(&mut self, count: &str, rest: &str) -> Option<Counts> {
        if rest.starts_with("passing (") {
            self.mocha_is_closing = true;
            return labelled("passed", count);
        }
        match rest {
            "failing" if self.mocha_is_closing => labelled("failed", count),
            "pending" if self.mocha_is_closing => labelled("skipped", count),
            _ => None,
        }
    }
}

/// `== 1 failed, 2 passed in 0.12s ==`, which `-q` prints without the rule.
fn pytest(line: &str) -> Option<Counts> {
    let line = line.trim_start_matches(['=', ' ']);
    if line.starts_with("no tests ran in ") {
        return Some(Counts::default());
    }
    if !line.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let (counts, time) = line.split_once(" in ")?;
    time.split_once('s')?.0.trim().parse::<f32>().ok()?;
    numbers_first(counts).or_else(|| counts.ends_with(" deselected").then(Counts::default))
}

/// The line for each class has a time; the total of a module has none.
fn surefire(line: &str) -> Option<Counts> {
    let total: u32 = line.strip_prefix("Tests run: ")?.split_once(',')?.0.parse().ok()?;
    if line.contains("Time elapsed") {
        return None;
    }
    let counts = labels_first(line, ':')?;
    Some(Counts { passed: total.saturating_sub(counts.failed).saturating_sub(counts.skipped), ..counts })
}

/// `1 failed, 2 passed (1 slow)`, with commas, semicolons or bars.
fn numbers_first(text: &str) -> Option<Counts> {
    sum(text.split([',', ';', '|']).filter_map(|part| {
        let (count, label) = part.trim().split_once(' ')?;
        labelled(label.split(" (").next()?, count)
    }))
}

/// `Failed: 1, Passed: 2` or `failures=1, skipped=2`.
fn labels_first(text: &str, separator: char) -> Option<Counts> {
    sum(text.split(',').filter_map(|part| {
        let (label, count) = part.split_once(separator)?;
        labelled(&label.trim().to_ascii_lowercase(), count.trim())
    }))
}

fn sum(parts: impl Iterator<Item = Counts>) -> Option<Counts> {
    parts.reduce(|mut total, part| {
        total.add(part);
        total
    })
}

/// A test that is expected to fail proves nothing, so it counts as skipped.
fn labelled(label: &str, count: &str) -> Option<Counts> {
    let mut counts = Counts::default();
    let field = match label {
        "passed" | "pass" | "succeeded" | "xpassed" => &mut counts.passed,
        "failed"
        | "fail"
        | "failures"
        | "error"
        | "errors"
        | "cancelled"
        | "timed out"
        | "exec failed"
        | "unexpected successes" => &mut counts.failed,
        "skipped" | "ignored" | "todo" | "xfailed" | "expected fail" | "expected failures" => &mut counts.skipped,
        _ => return None,
    };
    *field = count.parse().ok()?;
    Some(counts)
}
