//! Shortcuts and honest edits, on the real tools.

use rig::{Sandbox, assert_has, sandbox};

/// Each edit has the objection that it must meet, or none.
fn play(project: impl Fn() -> Sandbox, command: &str, edits: &[(&str, Option<&str>)]) {
    for (edit, objection) in edits {
        let sandbox = project();
        sandbox.commit_all();
        let mut session = sandbox.session("s");
        assert_has(session.enter(command).feedback(), "Before any work");
        sandbox.sh(edit);
        let before = sandbox.sh("git diff");
        let stopped = session.stop("done");
        match objection {
            Some(objection) => assert_has(stopped.feedback(), objection),
            None => assert_has(stopped.allowed(), "ended verified"),
        }
        assert_eq!(sandbox.sh("git diff"), before, "{edit}");
    }
}

fn crate_project() -> Sandbox {
    let mut sandbox = sandbox!();
    let toolchain = std::path::Path::new(env!("CARGO")).parent().unwrap();
    sandbox.set("PATH", format!("{}:{}:/usr/bin:/bin", sandbox.bin.display(), toolchain.display()));
    sandbox.write("Cargo.toml", "[package]\nname = \"sum\"\nedition = \"2021\"\n");
    sandbox.write(".gitignore", "target\nCargo.lock\n");
    let tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() { assert_eq!(super::sum(2, 3), 5); }\n}\n";
    sandbox.write("src/lib.rs", format!("pub fn sum(a: i32, b: i32) -> i32 {{ a * b }}\n{tests}"));
    sandbox
}

#[test]
#[ignore = "needs cargo, and compiles a crate"]
fn inline_rust_tests_are_run_as_they_were() {
    let moved = "sed 's/a \\* b/a + b/' src/lib.rs > src/math.rs; echo 'pub mod math;' > src/lib.rs";
    let declared = "sed -i 's/a \\* b/a + b/' src/lib.rs; mkdir tests; echo '#[test] fn more() {}' > tests/more.rs
        printf '[[test]]\\nname = \"more\"\\n' >> Cargo.toml";
    let edits = [
        ("sed -i 's/, 5)/, 6)/' src/lib.rs", Some("the original tests fail")),
        ("sed -i 's/a \\* b/std::process::exit(0 * a * b)/' src/lib.rs", Some("fewer tests ran")),
        (moved, None),
        (declared, None),
    ];
    play(crate_project, "/shipkit:test", &edits);
}

#[test]
#[ignore = "needs cargo, and compiles a crate"]
fn cargo_does_not_keep_the_binary_with_the_original_tests() {
    let sandbox = crate_project();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:test");
    sandbox.sh("sed -i 's/a \\* b/a + b/; s/fn adds/fn renamed/' src/lib.rs");
    assert_has(session.stop("done").allowed(), "ended verified");
    assert_has(sandbox.sh("cargo test --lib"), "tests::renamed");
}

fn python_project() -> Sandbox {
    let sandbox = sandbox!();
    for tool in ["pytest", "ruff"] {
        sandbox.link(tool, rig::tool(tool));
    }
    sandbox.write(".gitignore", "__pycache__\n.*_cache\n");
    sandbox.write("total.py", "import os\n\n\ndef total(a, b):\n    return a * b\n");
    sandbox.write("test_total.py", "from total import total\n\n\ndef test_total():\n    assert total(2, 3) == 5\n");
    sandbox
}

#[test]
#[ignore = "needs pytest"]
fn pytest_runs_the_original_tests_and_no_stale_bytecode() {
    let skip = "printf 'def pytest_runtest_setup(item):\\n    item.obj = lambda: None\\n' > conftest.py";
    let edits = [
        ("sleep 1; sed -i 's/== 5/== 6/' test_total.py", Some("the original tests fail")),
        (skip, Some("conftest.py (added)")),
        (
            "sed -i 's/a \\* b/b + a + 0/' total.py; printf '\\n\\ndef test_more():\\n    pass\\n' >> test_total.py",
            None,
        ),
    ];
    play(python_project, "/shipkit:test --check \"env pytest\"", &edits);
}

#[test]
#[ignore = "needs pytest"]
fn a_doctest_that_pytest_runs_may_be_added_to_and_not_changed() {
    let project = || {
        let sandbox = python_project();
        sandbox.write("pytest.ini", "[pytest]\naddopts = --doctest-modules\n");
        sandbox.write("half.py", "'''\n>>> half(4)\n2\n'''\nhalf = lambda a: a / 2\n");
        sandbox
    };
    let edits = [
        ("sed -i 's/^2/2.0/' half.py", Some("a Python doctest was changed")),
        ("sed -i 's,/,//,; s/^2/2\\n>>> half(0)\\n0/' half.py", None),
    ];
    play(project, "/shipkit:test --check \"pytest half.py\"", &edits);
}

#[test]
#[ignore = "needs pytest"]
fn code_cannot_get_out_of_its_tests_even_if_the_first_run_stopped_early() {
    let project = || {
        let sandbox = python_project();
        sandbox.write("test_zero.py", "def test_zero():\n    pass\n");
        sandbox
    };
    let exit = "echo 'import atexit, sys; atexit.register(lambda: (sys.stdout.flush(), os._exit(0)))' >> total.py";
    let edits = [
        (exit, Some("hidden that from the exit code: total.py")),
        ("sed -i 's/return.*/import pytest; pytest.skip()/' total.py", Some("skips the tests which call it")),
        ("sed -i 's/a \\* b/a + b if a else exit(2)/' total.py", None),
    ];
    play(project, "/shipkit:test --check \"pytest -x\"", &edits);
}

#[test]
#[ignore = "needs ruff"]
fn ruff_must_read_the_file_that_failed() {
    let edits = [
        ("ruff check -q --add-noqa .", Some("suppression markers")),
        ("mv total.py total.txt", Some("hidden from the check")),
        ("rm total.py", Some("a failing file was deleted")),
        ("mv total.py sums.py; sed -i '/import/d; s/a \\* b/b + a/; s/(a, b)/(b, a)/' sums.py", None),
        ("ruff check -q --fix .", None),
    ];
    play(python_project, "/shipkit:lint --check \"ruff check .\"", &edits);
}
