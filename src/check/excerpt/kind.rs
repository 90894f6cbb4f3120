//! What one line of a compiler's, linter's or test runner's output is.
//!
//! Every line of the output comes through here, so the tests are plain comparisons of bytes, cheapest first.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Blank,
    /// Progress, or a stack frame outside the project.
    Noise,
    /// A test that passed, which ends whatever failure came before it.
    Passed,
    Plain,
    Sign(Weight),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// A word such as "failed", which a passing test may print too.
    Word,
    /// An exception, or the bare name of a test that failed.
    Error,
    /// What a compiler or build tool says of a failure, in a form that logs use too.
    Report,
    /// A test runner's own account of a failure.
    Header,
}

impl Weight {
    pub const STRONGEST_FIRST: [Self; 4] = [Self::Header, Self::Report, Self::Error, Self::Word];
}

pub fn of(whole: &[u8]) -> Kind {
    let line = whole.trim_ascii_start();
    if line.is_empty() {
        Kind::Blank
    } else if is_pytest_progress(line) {
        Kind::Noise
    } else if is_header(line) {
        Kind::Sign(Weight::Header)
    } else if is_pass(line) {
        Kind::Passed
    } else if is_cargo_status(whole) || is_noise(line) {
        Kind::Noise
    } else if starts_report(line) {
        Kind::Sign(Weight::Report)
    } else {
        weigh_words(line).map_or(Kind::Plain, Kind::Sign)
    }
}

/// Expands to one comparison for each literal, which the compiler turns into a few instructions.
macro_rules! starts {
    ($line:expr, $($start:literal)|+) => { ($($line.starts_with($start.as_bytes()))||+) };
}

fn has(line: &[u8], part: &str) -> bool {
    let part = part.as_bytes();
    let rare = part.len() / 2;
    memchr::memchr_iter(part[rare], line).any(|at| at >= rare && line[at - rare..].starts_with(part))
}

fn is_pass(line: &[u8]) -> bool {
    starts!(line, "✓" | "✔" | "√" | "PASS " | "ok  " | "--- PASS" | "--- SKIP" | "test result: ok")
        || matches!(line, [b'o', b'k', b' ', b'0'..=b'9', ..])
        || line.ends_with(b" ... ok")
        || line.ends_with(b" ... ignored")
        || (line.starts_with(b"Passed ") && line.ends_with(b"s]"))
        || (line.ends_with(b" PASSED") && has(line, "::"))
        || (line.ends_with(b"%]") && has(line, "::") && (has(line, " PASSED") || has(line, " SKIPPED")))
        || (line.starts_with(b"[gw") && has(line, "] PASSED"))
}

/// Cargo indents these, unlike a script that prints `Checking links: 3 broken`.
fn is_cargo_status(line: &[u8]) -> bool {
    starts!(line, "   Compiling " | "    Checking " | " Downloading " | "  Downloaded " | "    Blocking waiting")
        || starts!(line, "    Finished `" | "    Updating " | "     Locking " | "    Building [" | "       Fresh ")
}

fn is_noise(line: &[u8]) -> bool {
    starts!(line, "Progress (" | "[INFO] Download" | "go: downloading" | "=== RUN" | "=== PAUSE" | "=== CONT")
        || starts!(line, "# Subtest:" | "duration_ms:" | "##[group]" | "##[endgroup]")
        || starts!(line, "note: run with `RUST_BACKTRACE" | "note: Some details are omitted")
        || matches!(line, b"---" | b"..." | b"type: 'test'")
        || is_progress(line)
        || is_foreign_frame(line)
}

fn is_dots(word: &[u8]) -> bool {
    word.iter().all(|byte| b".FEsxXiR".contains(byte))
}

/// `tests/a.py ..F. [ 80%]`, with or without the file, and the line of a test that was expected to fail.
fn is_pytest_progress(line: &[u8]) -> bool {
    let Some(start) = line.strip_suffix(b"%]") else { return false };
    let Some(bracket) = memchr::memrchr(b'[', start) else { return false };
    let results = start[..bracket].trim_ascii_end();
    let (file, marks) = results.split_at(memchr::memchr(b' ', results).unwrap_or(0));
    (is_dots(marks.trim_ascii_start()) && (file.is_empty() || file.contains(&b'.')))
        || (has(file, "::") && has(marks, " XFAIL"))
}

/// Rows of dots, with or without a count after them, and drawn bars.
fn is_progress(line: &[u8]) -> bool {
    let mut words = line.split(|&byte| byte == b' ');
    let first = words.next().unwrap_or_default();
    (first.len() > 3 && is_dots(first) && first.windows(2).any(|pair| pair == b"..") && words.nth(1).is_none())
        || (memchr::memchr(b'%', line).is_some()
            && ["██", "━━", "=>  ", "####"].iter().any(|bar| has(line, bar))
            && !starts_report(line)
            && weigh_words(line) < Some(Weight::Error))
}

fn is_foreign_frame(line: &[u8]) -> bool {
    (line.starts_with(b"at ") && ["node_modules", "node:", "/rustc/", "(<anonymous>)"].iter().any(|at| has(line, at)))
        || starts!(line, "node:internal/" | "new Promise (<anonymous>)" | "Array.map (<anonymous>)")
        || (starts!(line, "❯ ") && (has(line, "node_modules") || has(line, " node:")))
        || starts!(line, "at org.junit." | "at java.base/" | "at System." | "at async Promise.all (index")
        || (line.ends_with(b")") && has(line, " (node:"))
        || (line[0].is_ascii_digit()
            && [": core::", ": std::", ": __rustc::", " as core::"].iter().any(|at| has(line, at)))
}

fn starts_report(line: &[u8]) -> bool {
    starts!(line, "error:" | "error[" | "[ERROR] " | "* What went wrong")
}

fn is_header(line: &[u8]) -> bool {
    starts!(line, "E   " | ">   " | "not ok " | "--- FAIL" | "panic: " | "FAIL: " | "FAIL  " | "AssertionError")
        || starts!(line, "✖ failing tests" | "Error Message:" | "[ERROR] Failures:" | "[ERROR] Errors:" | "(fail) ")
        || (starts!(line, "[ERROR] ") && has(line, " <<< "))
        || (starts!(line, "ERROR: test" | "ERROR: setUp" | "ERROR: tearDown") && line.ends_with(b")"))
        || (line.ends_with(b" FAILED") && has(line, " > "))
        || (starts!(line, "● ") && !starts!(line, "● Console"))
        || (starts!(line, "---- ") && line.ends_with(b" stdout ----"))
        || (starts!(line, "___") && line.ends_with(b"___") && line.contains(&b' '))
        || (starts!(line, "thread '") && has(line, " panicked at "))
        || (line[0].is_ascii_digit() && line.ends_with(b" failing"))
}

/// Looks only where a telling word could be: at each `rr` of "error" and each `il` of "fail".
fn weigh_words(line: &[u8]) -> Option<Weight> {
    if starts!(line, "Traceback (most" | "✕" | "✖" | "×" | "##[error]") {
        return Some(Weight::Error);
    }
    // ruff and rustc point at the place on the line after a finding.
    if starts!(line, "--> ") {
        return Some(Weight::Word);
    }
    let lower = memchr::memchr3_iter(b'r', b'f', b'x', line);
    let upper = memchr::memchr2_iter(b'E', b'F', line);
    lower.chain(upper).filter_map(|at| weigh_at(&line[..at], &line[at..])).max()
}

fn weigh_at(before: &[u8], rest: &[u8]) -> Option<Weight> {
    if starts!(rest, "rror") && before.ends_with(b"e") {
        // `a.c:1:2: error: …`, `a.ts(1,2): error TS2322`, and eslint's `1:2  error  …`.
        let from_compiler = before.ends_with(b": e") && starts!(rest, "rror:" | "rror[" | "rror TS" | "rror CS");
        let from_linter = before.ends_with(b"  e") && starts!(rest, "rror  ");
        Some(if from_compiler || from_linter { Weight::Report } else { Weight::Word })
    } else if starts!(rest, "Error:" | "Error [" | "xception:" | "FAIL") {
        Some(Weight::Error)
    } else {
        starts!(rest, "fail" | "Fail" | "Error" | "ERROR" | "fatal" | "FATAL" | "fault (core").then_some(Weight::Word)
    }
}
