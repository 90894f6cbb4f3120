//! The lines with which test runners open a failure, end one and close a run.
//!
//! `whole` is a line with its indentation, and `line` the same without.

/// The test's name, if a runner starts its account of a failure with this line.
pub fn title<'a>(whole: &str, line: &'a str, is_numbering: bool) -> Option<&'a str> {
    let at_margin = whole.len() == line.len();
    let (first, rest) = line.split_once(' ')?;
    match first {
        "----" if at_margin => rest.strip_suffix(" stdout ----"),
        "---" if at_margin => rest.strip_prefix("FAIL: "),
        "●" if rest != "Console" => Some(rest),
        "FAIL" if rest.contains(" > ") || rest.ends_with(" ]") => Some(rest),
        "FAIL" if rest.starts_with('[') => Some(rest.split_once("] ")?.1),
        "FAIL:" | "ERROR:" if rest.contains(" (") && rest.ends_with([')', ']']) && is_unittest(rest) => Some(rest),
        "not" => rest.strip_prefix("ok ").filter(|name| !name.contains(" # TODO")),
        "✖" if rest.ends_with("ms)") => Some(rest),
        "[ERROR]" if rest.contains(" <<< ") && !rest.starts_with("Tests run") => Some(rest),
        "Failed" if !at_margin && rest.ends_with("s]") => Some(rest),
        // pytest's rule shrinks to one stroke beside a long name.
        _ if first.bytes().all(|byte| byte == b'_') && rest.ends_with('_') && at_margin => {
            Some(rest.trim_matches(['_', ' '])).filter(|name| !name.is_empty() && !name.starts_with("coverage:"))
        }
        _ if is_numbering && first.strip_suffix(')').is_some_and(is_number) => Some(rest),
        _ => None,
    }
}

fn is_number(word: &str) -> bool {
    word.parse::<u32>().is_ok()
}

fn is_unittest(name: &str) -> bool {
    ["test", "setUp", "tearDown"].iter().any(|start| name.starts_with(start))
}

fn starts_with_any(line: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| line.starts_with(start))
}

pub fn is_closing(whole: &str, line: &str) -> bool {
    const AT_MARGIN: [&str; 12] = [
        "test result: FAILED",
        "Tests: ",
        "FAILED (",
        "FAIL\t",
        "FAIL Required test coverage",
        "!!!!",
        "# pass ",
        "# fail ",
        "ℹ pass ",
        "ℹ fail ",
        "Failed!  - ",
        "Test summary: ",
    ];
    let (first, rest) = line.trim_start_matches(['=', ' ']).split_once(' ').unwrap_or_default();
    let is_pytest = whole.len() == line.len() && starts_with_any(rest, &["failed", "passed", "error"]);
    starts_with_any(whole, &AT_MARGIN)
        || starts_with_any(line, &["Tests  ", "Summary ["])
        || (whole.starts_with("Ran ") && rest.split(' ').next().is_some_and(is_number))
        || (whole.starts_with("[ERROR] Tests run: ") && !line.contains("Time elapsed"))
        || (is_number(first) && (rest == "failing" || rest.starts_with("passing (")))
        || (is_number(first) && is_pytest && rest.contains(" in "))
}

pub fn ends_failure(whole: &str) -> bool {
    const LINES: [&str; 4] = ["failures:", "FAIL", "Summary of all failing tests", "[INFO] Results:"];
    const STARTS: [&str; 6] = ["Test Suites: ", " Test Files ", "⎯⎯⎯", "test at ", "# tests ", "ℹ tests "];
    LINES.contains(&whole) || starts_with_any(whole, &STARTS) || (whole.starts_with("===") && whole.ends_with("==="))
}

/// The line of a failure that says most about why.
pub fn is_reason(line: &str, is_error: bool) -> bool {
    let is_lead_in = starts_with_any(line, &[">", "thread '", "Traceback", "--- FAIL", "test ", "raise ", "error: |"]);
    let is_message =
        starts_with_any(line, &["assertion ", "called `", "expect(", "assert."]) || line.contains("_test.go:");
    is_message || (is_error && !is_lead_in && !line.starts_with("except "))
}

/// What runners add after their counts.
pub fn is_after_thought(line: &str) -> bool {
    starts_with_any(line, &["Snapshots: ", "Time: ", "Ran all test", "Start at ", "Duration ", "running ", "# ", "ℹ "])
}
