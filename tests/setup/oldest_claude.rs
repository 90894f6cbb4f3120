//! The oldest supported Claude Code. `.ci/check-oldest-claude` runs the session and plan tests on it as well.

use rig::model::{bash, say};
use rig::{Model, Sandbox, assert_has, sandbox};

use crate::packaging::{assert_a_loop_runs, model};

fn oldest(model: &Model) -> Sandbox {
    let sandbox = sandbox!().with_claude(model);
    sandbox.link("claude", rig::tool("claude-oldest"));
    sandbox
}

#[test]
#[ignore = "needs claude"]
fn it_is_the_version_that_shipkit_asks_for_and_runs_a_session_loop() {
    let model = model();
    let sandbox = oldest(&model);
    sandbox.shipkit(&["install"]).exits(0);
    assert_has(sandbox.shipkit(&["doctor"]).stdout, "Claude Code 2.1.277");
    assert_a_loop_runs(&sandbox, &model);
}

#[test]
#[ignore = "needs claude"]
fn both_runners_end_verified() {
    let run = ["run", "--prompt", "make it", "--max-runs", "2", "--disable-commits"];
    let run = [&run[..], &["--completion-signal", "<promise>DONE</promise>", "--completion-threshold", "1"]].concat();
    for runner in [&["tasks", "tasks.md", "--vcs", "none"][..], &run] {
        let model = Model::scripted([bash("touch made"), say("<promise>DONE</promise>")]);
        let sandbox = oldest(&model);
        sandbox.write("tasks.md", "- make it\n");
        let arguments = [runner, &["--check", "test -f made", "--", "--allowedTools", "Bash"]].concat();
        assert_has(sandbox.shipkit(&arguments).exits(0).stdout, "verified");
    }
}
