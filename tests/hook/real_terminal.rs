//! What only a person at a real terminal can do: press Esc, and type while a loop runs.

use rig::model::{bash, say};
use rig::{Model, Sandbox, Terminal, assert_has};

use crate::real_cli::installed;
use crate::{DONE, ending};

/// Works in a tool call until the test creates `go`.
const HOLD: &str = "touch holding; until [ -e go ]; do sleep 0.1; done; rm holding go";

fn open(sandbox: &Sandbox) -> Terminal<'_> {
    Terminal::claude(sandbox, &["--allowedTools", "Bash"])
}

/// Types `text` during a held tool call, and lets the call finish once Claude Code has queued it.
fn type_mid_iteration(sandbox: &Sandbox, terminal: &Terminal, text: &str) {
    terminal.wait_until(|| sandbox.exists("holding") && !sandbox.exists("go"));
    terminal.enter(text);
    let queued = format!("grep -rq 'enqueue.*{}' $HOME/.claude/projects", text.trim());
    terminal.wait_until(|| sandbox.run("sh", &["-c", &queued]).code == Some(0));
    sandbox.write("go", "");
}

#[test]
#[ignore = "needs the claude CLI and tmux"]
fn esc_and_a_question_pause_the_loop_and_resume_sets_it_going() {
    let model = Model::scripted([say("first note"), bash(HOLD), say("It is noon."), say(DONE)]);
    let sandbox = installed(&model);
    let terminal = open(&sandbox);
    terminal.enter("/review --loop 3 --fix");
    terminal.wait_until(|| sandbox.exists("holding"));
    terminal.press("Escape");
    terminal.wait_for("Interrupted");
    terminal.enter("what time is it?");
    terminal.wait_for("review is paused in iteration 2/3");
    terminal.wait_for("It is noon.");
    terminal.enter("/shipkit:status");
    terminal.wait_for("it was interrupted");
    assert_eq!(model.turns().len(), 3);
    terminal.enter("/shipkit:resume");
    terminal.wait_for("review ended claimed after 2 iterations");
    assert_has(&model.prompts()[3], "first note");
}

#[test]
#[ignore = "needs the claude CLI and tmux"]
fn typing_mid_loop_steers_it_shows_its_status_pauses_it_and_cancels_it() {
    let model = Model::scripted((0..4).flat_map(|_| [bash(HOLD), say("more to do")]));
    let sandbox = installed(&model);
    let terminal = open(&sandbox);
    terminal.enter("/audit --loop 10");
    type_mid_iteration(&sandbox, &terminal, "mind the docs");
    type_mid_iteration(&sandbox, &terminal, "/shipkit:status");
    terminal.wait_for("audit  running");
    type_mid_iteration(&sandbox, &terminal, "/shipkit:pause");
    terminal.wait_for("blocked by hook: shipkit: audit is paused in iteration 3/10");
    assert_has(&model.prompts()[1], "mind the docs");
    assert_has(&model.prompts()[4], "overrides the task:\n- mind the docs");
    terminal.enter("/shipkit:resume");
    type_mid_iteration(&sandbox, &terminal, "/shipkit:cancel");
    terminal.wait_for("blocked by hook: shipkit: audit ended cancelled");
    assert_eq!((model.turns().len(), sandbox.last_ending().0), (8, "cancelled".into()));
}

#[test]
#[ignore = "needs the claude CLI and tmux"]
fn standby_waits_with_no_model_call_and_makes_way_for_the_user() {
    let model = Model::scripted([say("Standing by."), say("Deployed."), say("It is noon."), say("Rolled back.")]);
    let sandbox = installed(&model);
    let terminal = open(&sandbox);
    let waits_after = |turns| {
        terminal.wait_until(|| model.turns().len() == turns && sandbox.sh("shipkit status").contains("waiting"));
    };
    terminal.enter("/shipkit:standby");
    waits_after(1);
    sandbox.sh("shipkit send deploy");
    waits_after(2);
    terminal.enter("what time is it?");
    waits_after(3);
    sandbox.sh("shipkit send 'roll back'");
    waits_after(4);
    assert_has(&model.prompts()[3], "roll back");
    terminal.enter("/shipkit:cancel");
    terminal.wait_for("standby ended cancelled");
    assert_eq!((model.turns().len(), sandbox.last_ending()), (4, ending("cancelled", 2)));
}
