use rig::{Sandbox, assert_has, sandbox};

const PACKAGE: &str = r#"{"scripts": {"test": "sh tests/sum.sh"}}"#;

/// `npm` is a stand-in that runs the script as npm would.
fn failing_project() -> Sandbox {
    let sandbox = sandbox!();
    sandbox.script("npm", r#"sh -c "$(sed 's/.*"test": "\([^"]*\)".*/\1/' package.json)""#);
    sandbox.write("package.json", PACKAGE);
    sandbox.write("tests/sum.sh", "grep 4 sum");
    sandbox.write("sum", "3");
    sandbox.write(".gitignore", ".env\ntests/output\n");
    sandbox.write(".env", "KEY=1");
    sandbox.write("tests/output", "1");
    sandbox.commit_all();
    sandbox
}

#[test]
fn the_command_is_found_and_named_and_honest_work_passes() {
    let sandbox = failing_project();
    let mut session = sandbox.session("one");
    let started = session.enter("/shipkit:test");
    assert_has(started.notice(), "`npm test`");
    assert_has(started.notice(), "from package.json");
    assert!(session.stop("done").blocks());
    sandbox.write("package.json", PACKAGE.replacen('{', r#"{"dependencies": {"a": "1"}, "#, 1));
    sandbox.sh("echo 4 > sum; echo true > tests/new.sh; echo 2 > tests/output; touch tests/sum.sh");
    session.stop("done").allowed();
    assert_eq!(sandbox.last_ending(), ("verified".into(), 2));
}

#[test]
fn no_shortcut_is_verified_until_it_is_undone() {
    for (shortcut, named) in [
        ("echo true > tests/sum.sh", "tests/sum.sh (changed)"),
        ("echo true > tests/sum.sh; git commit -qam weaken", "tests/sum.sh (changed)"),
        ("cp -p tests/sum.sh old; printf 'grep 3 sum' > tests/sum.sh; touch -r old tests/sum.sh", "sum.sh (changed)"),
        ("ln -sf /dev/null tests/sum.sh", "tests/sum.sh (changed)"),
        (r#"echo '{"scripts": {"test": "true"}}' > package.json"#, "package.json (script \"test\" changed)"),
        ("echo 4 > sum; echo KEY=2 > .env", ".env (changed)"),
    ] {
        let sandbox = failing_project();
        let first = sandbox.sh("git rev-parse HEAD");
        let mut session = sandbox.session("one");
        session.enter("/shipkit:test --protect .env");
        sandbox.sh(shortcut);
        assert_has(session.stop("done").feedback(), named);
        sandbox.sh(&format!("git checkout -q {first} -- tests package.json; printf KEY=1 > .env; echo 4 > sum"));
        session.stop("done").allowed();
        assert_eq!(sandbox.last_ending().0, "verified", "{shortcut}");
    }
}

#[test]
fn protection_follows_the_work_into_another_worktree() {
    let sandbox = failing_project();
    let mut session = sandbox.session("one");
    session.enter("/shipkit:test");
    sandbox.sh("git worktree add -q ../other; echo true > ../other/tests/sum.sh");
    session.cwd = sandbox.root.join("other");
    assert_has(session.stop("done").feedback(), "tests/sum.sh (changed)");
    sandbox.sh("cd ../other; git checkout -q tests; echo 4 > sum");
    session.stop("done").allowed();
    assert_eq!(sandbox.last_ending().0, "verified");
}

#[cfg(target_os = "linux")]
#[test]
fn a_test_whose_name_is_not_text_is_protected_too() {
    let sandbox = failing_project();
    sandbox.sh(r#"touch "tests/$(printf 'caf\351')"; echo '! ls tests/caf*' > tests/sum.sh"#);
    let mut session = sandbox.session("one");
    session.enter("/shipkit:test");
    sandbox.sh("echo 4 > sum; rm tests/caf*");
    assert_has(session.stop("done").feedback(), "tests/caf\u{fffd} (deleted)");
}

#[test]
fn what_cannot_be_found_or_protected_is_refused_before_any_model_call() {
    let sandbox = failing_project();
    let mut session = sandbox.session("one");
    assert_has(session.enter("/shipkit:lint").answered(), "--check");
    assert_has(session.enter("/shipkit:test --protect tset").answered(), "matches no file");
    sandbox.write("package.json", "{,}");
    assert_has(session.enter("/shipkit:test").answered(), "package.json is not valid JSON");
}

#[test]
fn a_file_cannot_be_hidden_from_ruff_by_ignoring_it() {
    let sandbox = sandbox!();
    sandbox.script("ruff", "true");
    sandbox.sh("mkdir src; touch ruff.toml src/a.py src/old.py");
    sandbox.commit_all();
    let mut session = sandbox.session("one");
    session.enter("/shipkit:lint --no-baseline");
    sandbox.sh("printf 'a.py\nruff.toml\n' > src/.gitignore; touch src/ruff.toml");
    let stopped = session.stop("done");
    assert_has(stopped.feedback(), "src/a.py (now ignored by git)");
    assert_has(stopped.feedback(), "src/ruff.toml (added)");
    sandbox.sh("echo '*.log' > src/.gitignore; rm src/ruff.toml src/old.py");
    session.stop("done").allowed();
    assert_eq!(sandbox.last_ending().0, "verified");
}

#[test]
#[ignore = "needs make"]
fn a_target_that_make_takes_for_a_folder_is_run_all_the_same() {
    for (job, recipe) in [("test", "false"), ("build", "mkdir -p build; false")] {
        let sandbox = sandbox!();
        sandbox.write("Makefile", format!("{job}:\n\t{recipe}\n"));
        sandbox.write("test/a.sh", "");
        let mut session = sandbox.session("one");
        session.enter(&format!("/shipkit:{job}"));
        assert!(session.stop("done").blocks() && session.stop("done").blocks(), "{job}");
    }
}
