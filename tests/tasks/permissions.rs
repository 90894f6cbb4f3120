//! Permission modes and denied tools, with the real Claude Code.

use rig::model::{bash, say};
use rig::{Model, assert_has, assert_lacks};

use crate::support::{DONE, Tasks, real};

const NEEDS_APPROVAL: &str = "sh -c 'echo x > made'";

fn modes(sandbox: &rig::Sandbox) -> String {
    sandbox.sh(r#"cat .agent-loop/logs/* | grep -o '"permissionMode":"[a-zA-Z]*' | cut -d'"' -f4 | xargs"#)
}

#[test]
#[ignore = "needs claude"]
fn auto_gives_way_to_accept_edits_once_and_spends_no_attempt() {
    let model = Model::scripted([bash(NEEDS_APPROVAL), say("refused"), bash("touch made"), say(DONE), say(DONE)]);
    let sandbox = real(&model, "- ALPHA\n- BETA\n");
    assert_eq!(sandbox.tasks(&[]).exits(0).stderr.matches("going on with `acceptEdits`").count(), 1);
    assert_eq!(modes(&sandbox), "auto acceptEdits acceptEdits");
    assert_eq!(sandbox.standing(), "completed 1, completed 1");
    assert_has(model.turns()[2].conversation(), "ALPHA");
    assert!(sandbox.exists("made"));
}

#[test]
#[ignore = "needs claude"]
fn a_model_without_auto_falls_back_too() {
    let model = Model::scripted([bash("touch made"), say("refused"), bash("touch made"), say(DONE)]);
    let sandbox = real(&model, "- ALPHA\n");
    assert_has(sandbox.tasks(&["--model", "claude-haiku-4-5"]).exits(0).stderr, "acceptEdits");
    assert!(sandbox.exists("made"));
}

#[test]
#[ignore = "needs claude"]
fn denials_with_no_change_stop_the_run_and_name_a_flag_that_works() {
    let refused = [bash(NEEDS_APPROVAL), say("I could not")];
    let model = Model::scripted([&refused[..], &refused, &[bash(NEEDS_APPROVAL), say(DONE), say(DONE)]].concat());
    let sandbox = real(&model, "- ALPHA\n- BETA\n");
    let said = sandbox.tasks(&["--check", "true"]).exits(1).stdout;
    assert_has(&said, "blocked after 0 iterations: claude was denied Bash");
    assert_has(&said, "add `-- --allowedTools Bash` and then `--permission-mode acceptEdits`");
    assert_eq!(sandbox.standing(), "pending 0, pending 0");
    sandbox.tasks(&["--", "--allowedTools", "Bash", "--permission-mode", "acceptEdits"]).exits(0);
    assert!(sandbox.exists("made"));
    assert_lacks(modes(&sandbox), "bypass");
}

#[test]
#[ignore = "needs claude"]
fn after_a_denial_only_the_promise_completes_a_task() {
    let attempt = |last| [bash(NEEDS_APPROVAL), bash("touch other"), say(last)];
    let script =
        [&attempt("Finished, I think")[..], &[say("Yes"), crate::support::triage(true, "go")], &attempt(DONE)].concat();
    let model = Model::scripted(script);
    let sandbox = real(&model, "- ALPHA\n");
    sandbox.tasks(&["--", "--permission-mode", "acceptEdits"]).exits(0);
    assert_eq!(sandbox.standing(), "completed 2");
}
