//! The fixtures are real output. The text written out below follows the tools' documentation and source.

use std::fs;

use super::*;
use crate::check::excerpt::Excerpt;

macro_rules! real {
    ($name:literal) => {
        include_str!(concat!("fixtures/", $name, ".txt"))
    };
}

fn read_in(output: &str, folder: &Path) -> (Report, String) {
    let mut excerpt = Excerpt::default();
    let mut reader = Reader::default();
    for line in output.lines() {
        excerpt.push_line_and(line.as_bytes(), |clean| reader.push_line(clean));
    }
    (reader.failed("", &excerpt.first_failure(), folder), excerpt.finish().0)
}

fn read(output: &str) -> Report {
    read_in(output, Path::new("/no/such/project")).0
}

const SUREFIRE: &str =
    "[ERROR] Tests run: 4, Failures: 1, Errors: 0, Skipped: 1, Time elapsed: 0.1 s <<< FAILURE! -- in a.T
[ERROR] a.T.adds -- Time elapsed: 0.01 s <<< FAILURE!\n[ERROR] Tests run: 4, Failures: 1, Errors: 0, Skipped: 1";
const DOTNET: &str = "  Failed A.Adds [3 ms]\nFailed!  - Failed:     1, Passed:     2, Skipped:     1, Total:     4, Duration: 5 ms - a.dll";

#[test]
fn each_runner_gives_its_counts_and_its_first_failing_test() {
    for (output, [passed, failed, skipped], partial, name) in [
        (real!("cargo"), [2, 2, 1], true, "adds"),
        (real!("cargo-all"), [3, 2, 1], false, "adds"),
        (real!("nextest"), [2, 2, 1], false, "shop::cart adds"),
        (real!("nextest-stop"), [1, 1, 1], true, "shop::cart adds"),
        (real!("pytest"), [2, 3, 1], false, "test_shop.py::test_load"),
        (real!("pytest-colour"), [2, 3, 1], false, "test_shop.py::test_load"),
        (real!("pytest-x"), [2, 1, 0], true, "test_shop.py::test_same[3-4]"),
        (real!("pytest-collect"), [0, 1, 0], true, "test_bad.py"),
        (real!("unittest"), [1, 2, 1], false, "test_a (unit.T.test_a)"),
        (real!("jest"), [1, 2, 1], false, "cart › adds"),
        (real!("vitest"), [2, 3, 1], false, "v.test.mjs > cart > adds"),
        (real!("vitest-colour"), [2, 3, 1], false, "v.test.mjs > cart > adds"),
        (real!("mocha"), [1, 2, 1], false, "cart adds"),
        (real!("node-tap"), [1, 2, 1], false, "adds"),
        (real!("node-spec"), [1, 2, 1], false, "adds"),
        (real!("go"), [0, 1, 0], false, "TestAdd"),
        (real!("go-v"), [1, 1, 1], false, "TestAdd"),
        (SUREFIRE, [2, 1, 1], false, "a.T.adds"),
        (DOTNET, [2, 1, 1], false, "A.Adds"),
    ] {
        let report = read(output);
        assert_eq!(report.counts, Some(Counts { passed, failed, skipped }), "{output}");
        assert_eq!((report.partial, report.failing[0].as_str()), (partial, name), "{output}");
        assert_eq!(serde_json::from_str::<Report>(&serde_json::to_string(&report).unwrap()).unwrap(), report);
    }
}

#[test]
fn only_a_whole_count_can_be_compared() {
    assert_eq!(read(real!("go-v")).ran(), Some(2));
    for output in [real!("go"), real!("cargo"), real!("cargo-compile"), real!("ruff")] {
        assert_eq!(read(output).ran(), None, "{output}");
    }
    assert!(read(real!("cargo-compile")).partial);
}

#[test]
fn a_missed_threshold_is_told_from_a_failed_test() {
    assert!(read(real!("pytest-cov")).coverage_only && read(real!("jest-cov")).coverage_only);
    assert!(!read(&[real!("pytest"), real!("pytest-cov")].concat()).coverage_only);
}

#[test]
fn the_first_failure_names_files_of_the_project() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["src/lib.rs", "tests/cart.rs", "shop.py", "test_shop.py", "v.test.mjs", "my src/a.ts"] {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "").unwrap();
    }
    for (output, files) in [
        (real!("cargo"), &["tests/cart.rs"][..]),
        (real!("cargo-compile"), &["src/lib.rs"]),
        (real!("pytest"), &["test_shop.py", "shop.py"]),
        (real!("vitest"), &["v.test.mjs"]),
        (real!("ruff"), &["shop.py"]),
        ("my src/a.ts(1,2): error TS2322: no\nshop.py(1,2): error TS1: no", &["my src/a.ts"]),
        ("[warn] ./shop.py", &["shop.py"]),
    ] {
        assert_eq!(read_in(output, folder.path()).0.files, files, "{output}");
    }
}

#[test]
fn an_excerpt_is_the_first_failure_then_a_line_for_each_other_then_the_summary() {
    for (output, needed, unwanted) in [
        (real!("pytest"), ["shop.py:3", "E           json", "test_same[5-6]: assert 5 == 6", "3 failed"], "lib/python"),
        (real!("pytest-rows"), ["a = 3, b = 4", "E       assert 3 == 4", "test_shop.py:11", "2 failed"], "(1, 1)"),
        (real!("unittest"), ["shop.py", "JSONDecodeError", "test_b): AssertionError", "Ran 4"], "raw_decode"),
        (real!("vitest"), ["v.test.mjs:3:29", "+ 3", "same 2: AssertionError", "3 failed"], "[1, 1]"),
        (real!("jest"), ["a.test.js:3:29", "Received", "parses: SyntaxError", "2 failed"], "a.test.js:4"),
        (real!("mocha"), ["a.test.js:3:29", "3 !== 4", "cart parses: SyntaxError", "2 failing"], "a.test.js:4"),
        (real!("go-v"), ["a_test.go:3", "got 3", "TestAdd/one", "shop"], "=== RUN"),
        (real!("node-tap"), ["n.js:3:29", "3 !== 4", "parses", "# fail 2"], "node:internal"),
        (real!("cargo"), ["tests/cart.rs:1", "left: 3", "more: assertion failed", "2 failed"], "cart.rs:3"),
    ] {
        let text = read_in(output, Path::new("/no/such/project")).1;
        assert!(needed.iter().all(|part| text.contains(part)) && !text.contains(unwanted), "{text}");
        assert!(text.lines().count() <= 20, "{text}");
    }
}

#[test]
fn fewer_tests_are_not_seen_where_failures_outnumber_tests_or_the_first_run_stopped_early() {
    use crate::check::objections::fewer_tests;
    let passed = |passed| Report { counts: Some(Counts { passed, ..Counts::default() }), ..Report::default() };
    for before in [
        "Ran 2 tests in 0.001s\n\nFAILED (failures=3)",
        "____ ERROR at teardown of test_a ____\n2 passed, 1 error in 0.01s",
        "SUBFAILED(i=1) t.py::test_a - assert 0\n2 failed, 1 passed in 0.01s",
        "  2 passing (2ms)\n  1 failing\n\n  1) \"after all\" hook in \"{root}\":",
        // mocha --bail, vitest --bail 1
        "  1 passing (2ms)\n  1 failing",
        "      Tests  1 failed | 1 passed (9)",
    ] {
        let objects = |now| fewer_tests(&read(before), &passed(now), false).is_some();
        assert_eq!([1, 2, 9].map(objects), [true, false, false], "{before}");
    }
}
