//! Which step is blamed for a failing check, in a plan loop and in a task list.

use rig::{Sandbox, assert_has, assert_lacks, sandbox};

const CHECK: &str = "for t in tests/*; do sh $t || exit 1; done";
const TEST_FIRST: &str = "echo 'test -f feature' > tests/b.sh";

fn project() -> Sandbox {
    let sandbox = sandbox!();
    sandbox.sh("mkdir tests; echo 'test -f app' > tests/a.sh; touch app");
    sandbox.write("plan.md", "- [ ] one\n- [ ] two\n");
    sandbox.commit_all();
    sandbox
}

/// The model does `edits[n]` in its nth call, and nothing after those.
fn run_tasks(sandbox: &Sandbox, edits: &[&str]) -> String {
    for (edit, number) in edits.iter().zip(1..) {
        sandbox.write(format!("../home/edit-{number}"), edit);
    }
    let script = r#"case "$*" in *--json-schema*) exit 1;; esac
        cat > /dev/null; echo >> ~/calls; sh ~/edit-$(($(wc -l < ~/calls))) >&2
        echo '{"type":"system","subtype":"init","session_id":"s1"}'
        echo '{"type":"result","subtype":"success","result":"<promise>DONE</promise>"}'"#;
    sandbox.script("claude", script);
    sandbox.shipkit(&["tasks", "plan.md", "--check", CHECK]).all()
}

#[test]
fn a_plan_step_may_not_break_the_check_unless_it_only_adds_tests() {
    for (edit, stands) in [("rm app", false), (TEST_FIRST, true)] {
        let sandbox = project();
        let mut session = sandbox.session("s");
        session.enter(&format!("/shipkit:plan-loop --plan plan.md --no-reflect --check \"{CHECK}\""));
        sandbox.sh(edit);
        sandbox.write("plan.md", "- [x] one\n- [ ] two\n");
        assert!(session.stop("Ticked.").blocks());
        assert_eq!(sandbox.read("plan.md").contains("[x] one"), stands, "{edit}");
    }
}

#[test]
fn a_task_that_breaks_the_check_fails() {
    let shown = run_tasks(&project(), &["rm app", "touch one", "touch two"]);
    assert_has(&shown, "failed: the check");
    assert_lacks(&shown, "check failing");
}

#[test]
fn a_test_first_task_completes_and_the_list_must_end_passing() {
    for (second, outcome) in
        [("touch feature", "verified"), ("touch other", "failed"), ("echo > tests/b.sh", "needs_review")]
    {
        let sandbox = project();
        assert_has(run_tasks(&sandbox, &[TEST_FIRST, second]), "completed (claimed, check failing)");
        assert_eq!(sandbox.last_ending().0, outcome);
    }
}

#[test]
fn a_test_weakened_while_the_check_fails_does_not_become_the_next_tasks_original() {
    let sandbox = project();
    sandbox.sh(&format!("{TEST_FIRST}; rm app"));
    run_tasks(&sandbox, &["echo > tests/a.sh", "touch feature"]);
    assert_eq!(sandbox.last_ending().0, "needs_review");
}
