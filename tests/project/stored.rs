use rig::{Sandbox, assert_has, sandbox};

/// A project as it was when the sample records were written, with those records.
fn restored() -> Sandbox {
    let sandbox = sandbox!();
    sandbox.session("s").enter("/now --loop 2");
    sandbox.sh("shipkit cancel; shipkit prune --days 0");
    sandbox
        .sh(&format!("cp -R '{}'/tests/project/records-v1/* $SHIPKIT_HOME/projects/*/loops/", crate::root().display()));
    sandbox.write("spec.txt", "keep\n");
    sandbox
}

#[test]
fn every_kind_of_session_loop_in_version_1_opens() {
    let endings: Vec<_> = restored()
        .history()
        .iter()
        .map(|each| format!("{} {} {}", each["kind"], each["outcome"], each["iterations"]))
        .collect();
    let expected = [
        r#""file" "max_iterations_reached" 1"#,
        r#""standby" "cancelled" 0"#,
        r#""refused" "failed" 0"#,
        r#""skill" "claimed" 1"#,
        r#""relentless" "blocked" 1"#,
        r#""loop" "max_iterations_reached" 2"#,
    ];
    assert_eq!(endings, expected);
}

#[test]
fn a_version_1_loop_goes_on_with_its_notes_check_and_protected_files() {
    let sandbox = restored();
    let story = sandbox.sh("shipkit history checked");
    for part in ["Tokens: 700", "first try", "Message: mind the spec", "Paused: the API failed (rate_limit)", "Resumed"]
    {
        assert_has(&story, part);
    }
    let refused = sandbox.shipkit(&["resume", "checked", "--check-timeout", "1h"]).exits(1);
    assert_has(&refused.stderr, "0.1.0 started");
    let mut session = sandbox.session("new");
    assert_has(session.enter("/shipkit:resume checked").feedback(), "second try");
    sandbox.sh("touch fixed; echo changed > spec.txt");
    assert_has(session.stop("<promise>DONE</promise>").feedback(), "spec.txt (changed)");
    sandbox.write("spec.txt", "keep\n");
    assert_has(session.stop("<promise>DONE</promise>").allowed(), "verified after 4 iterations");

    session.enter("/shipkit:resume standby");
    assert_has(session.stop("").feedback(), "kept for later");
}

#[test]
fn a_version_1_baseline_still_knows_a_script_and_a_test_file() {
    let sandbox = restored();
    sandbox.script("npm", "true");
    sandbox.write("package.json", r#"{"name": "new", "scripts": {"test": "test -e fixed"}}"#);
    let mut session = sandbox.session("new");
    session.enter("/shipkit:resume test");
    assert_has(session.stop("").feedback(), "protected files were changed: tests/a.test.js (deleted).\n");
}

#[test]
fn a_record_from_a_later_version_is_named_and_left_alone() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/review --loop 3");
    sandbox.sh("for j in $SHIPKIT_HOME/projects/*/loops/*/journal.jsonl; do echo '{\"version\":2}' > $j; done");
    assert_has(session.stop("").allowed(), "format version 2; update shipkit");
    sandbox.sh("shipkit prune --days 0; ls $SHIPKIT_HOME/projects/*/loops/*/journal.jsonl");
}
