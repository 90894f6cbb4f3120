//! What a person at a real terminal sees.

use rig::model::{bash, say};
use rig::{Model, Terminal};

use crate::real_cli::{TABLE, build, fail, installed, write};
use crate::{PLAN, ending};

#[test]
#[ignore = "needs the claude CLI and tmux"]
fn each_iteration_and_the_report_reach_the_screen_across_esc_and_continue() {
    let hold = vec![bash("touch holding; while [ -e holding ]; do sleep 0.1; done")];
    let script = [write(PLAN, TABLE), build("1.1"), fail("1.2"), hold, build("1.2"), build("1.3"), vec![say("Noted.")]];
    let model = Model::scripted(script.concat());
    let sandbox = installed(&model);
    let terminal = Terminal::claude(&sandbox, &["--allowedTools", "Bash"]);
    terminal.enter("/shipkit:plan-loop \"Implement JWT auth\" --check \"cat built-1.3\"");
    terminal.wait_for("└─ Step 1.2: Add token validation ❌ failure");
    terminal.wait_for("Recovery Level 1: retrying");
    terminal.wait_until(|| sandbox.exists("holding"));
    terminal.press("Escape");
    terminal.wait_for("Interrupted");
    terminal.enter("/shipkit:status");
    terminal.wait_for("current    1.2 Add token validation");
    terminal.enter("/shipkit:plan-loop --continue");
    terminal.wait_for("Loop Complete (all_steps_complete)");
    terminal.wait_for("Errors: 1 (recovered)");
    assert_eq!(sandbox.last_ending(), ending("verified", 5));
}
