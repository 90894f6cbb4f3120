//! What happens to a loop that is left alone, in the real Claude Code.

use rig::model::{bash, call, fail, say};
use rig::{Model, Reply, Sandbox, Terminal, assert_has};
use serde_json::json;

use crate::real_cli::{ask, installed};
use crate::{DONE, ending, state};

pub fn in_background(command: &str) -> Reply {
    call("Bash", &json!({"command": command, "description": "a job", "run_in_background": true}))
}

/// Gives the user a Stop hook of their own, which asks a question whenever the shell line `when` succeeds.
pub fn add_foreign_hook(sandbox: &Sandbox, when: &str) {
    sandbox.script("foreign", &format!("cat > /dev/null; if {when}; then echo 'ONE MORE QUESTION' >&2; exit 2; fi"));
    let settings = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "foreign"}]}]}});
    sandbox.write(".claude/settings.json", settings.to_string());
}

fn state_is(sandbox: &Sandbox, state: &str) -> bool {
    sandbox.live_loops().first().is_some_and(|live| live["state"] == state)
}

#[test]
#[ignore = "needs the claude CLI"]
fn a_background_job_is_waited_for_and_a_server_is_not() {
    let server = in_background("until [ -e made ]; do sleep 0.2; done # npm run dev");
    let job = in_background("sleep 4; touch made");
    let model = Model::scripted([server, say("started"), job, say("waiting"), say(DONE)]);
    let sandbox = installed(&model);
    ask(&sandbox, "/shipkit:loop make it --check \"test -e made\"").exits(0);
    assert_has(&model.prompts()[2], "iteration 2/20");
    assert_has(&model.prompts()[4], "<task-notification>");
    assert_eq!(sandbox.last_ending(), ending("verified", 2));
}

#[test]
#[ignore = "needs the claude CLI"]
fn an_edit_that_another_hook_asks_for_is_checked() {
    let model =
        Model::scripted([bash("touch made"), say(DONE), bash("rm made"), say("tidied"), bash("touch made"), say(DONE)]);
    let sandbox = installed(&model);
    add_foreign_hook(&sandbox, "mkdir ../asked 2> /dev/null");
    ask(&sandbox, "/shipkit:loop make it --check \"test -e made\"").exits(0);
    assert_has(&model.prompts()[2], "ONE MORE QUESTION");
    assert_has(&model.prompts()[4], "`test -e made` failed");
    assert_eq!(sandbox.last_ending(), ending("verified", 2));
}

#[test]
#[ignore = "needs the claude CLI"]
fn a_turn_that_never_ends_is_warned_and_cut_off() {
    for (limit, step, outcome) in
        [("--max-tokens 5000", "true", "over_budget"), ("--max-duration 2s", "sleep 1", "timed_out")]
    {
        let model = Model::scripted((0..30).map(|_| bash(step)));
        let sandbox = installed(&model);
        // The skill's own hook must not depend on PATH either.
        sandbox.sh("rm ../bin/shipkit");
        let ran = ask(&sandbox, &format!("/shipkit:loop work {limit}")).exits(0);
        assert_has(model.turns().pop().unwrap().conversation(), "nearly used up");
        assert!(model.turns().len() < 15);
        assert_has(ran.stderr, format!("loop ended {outcome} after 1 iteration"));
    }
}

#[test]
#[ignore = "needs the claude CLI"]
fn plan_mode_is_refused_with_no_model_call() {
    let model = Model::scripted([]);
    let sandbox = installed(&model);
    for command in ["/shipkit:loop work", "/audit --loop 3"] {
        assert_has(sandbox.run("claude", &["-p", command, "--permission-mode", "plan"]).stdout, "plan mode");
    }
    assert_eq!(model.requests().len(), 0);
}

#[test]
#[ignore = "needs the claude CLI"]
fn a_headless_loop_that_stalls_says_so() {
    let model = Model::answering(|_| say("All tests pass now."));
    let sandbox = installed(&model);
    let ran = ask(&sandbox, "/shipkit:loop work --check \"false\"").exits(0);
    assert_eq!(ran.stdout, "All tests pass now.\n");
    assert_has(&ran.stderr, "shipkit: loop ended stalled after 3 iterations");
    assert_has(&ran.stderr, "Next: /shipkit:resume");
}

#[test]
#[ignore = "needs the claude CLI"]
fn a_skill_that_writes_and_deletes_its_file_through_bash_is_done() {
    let write = bash(&format!("cat > .shipkit/x-loop.local.md <<'END'\n{}END", state(1, 3)));
    let tidy = || bash("sleep 0.1; rm -f .shipkit/x-loop.local.md; sleep 0.3");
    for (script, expected) in [(vec![write, tidy()], ending("removed", 1)), (vec![tidy()], ending("finished", 3))] {
        let model = Model::scripted(script);
        let sandbox = installed(&model);
        ask(&sandbox, "/audit --loop 3").exits(0);
        assert_eq!(sandbox.last_ending(), expected);
    }
}

#[test]
#[ignore = "needs the claude CLI"]
fn a_second_session_does_not_capture_a_scripts_file() {
    let model = Model::answering(|request| match request.newest_input() {
        input if input.contains("WRITE IT") => bash("sh start.sh; until [ -e go ]; do sleep 0.1; done"),
        _ => say("ok"),
    });
    let sandbox = installed(&model);
    sandbox.write("start.sh", format!("mkdir .shipkit; cat > {} <<'END'\n{}END", crate::FILE, state(1, 2)));
    let writer = sandbox.command("claude").args(["-p", "WRITE IT", "--allowedTools", "Bash"]).spawn().unwrap();
    assert!(rig::eventually(|| sandbox.exists(crate::FILE)));
    ask(&sandbox, "hello").exits(0);
    let after_second_session = model.turns().len();
    sandbox.write("go", "");
    assert_has(rig::Ran::wait_for(writer).exits(0).stderr, "after 2 iterations");
    assert_eq!(after_second_session, 2);
}

#[test]
#[ignore = "needs the claude CLI and tmux"]
fn an_outage_passes_by_itself_and_continue_fixes_what_does_not() {
    let model = Model::scripted([
        fail(529, "overloaded_error", &[]),
        say("one"),
        fail(401, "authentication_error", &[]),
        say(DONE),
    ]);
    let sandbox = installed(&model);
    let terminal = Terminal::claude(&sandbox, &[]);
    terminal.enter("/audit --loop 3");
    terminal.wait_until(|| model.turns().len() >= 3 && state_is(&sandbox, "paused"));
    assert_has(&model.prompts()[1], "the API failed a while ago");
    terminal.enter("continue");
    terminal.wait_for("ended claimed after 2 iterations");
}

#[test]
#[ignore = "needs the claude CLI and tmux"]
fn a_permission_prompt_needs_input_until_it_is_answered() {
    let model = Model::scripted([bash("sh -c true"), bash("sleep 20")]);
    let mut sandbox = installed(&model);
    sandbox.set("SHIPKIT_NOTIFY", "cat > ../told");
    // The oldest Claude Code does not tell of Esc.
    sandbox.link("claude", rig::tool("claude"));
    let terminal = Terminal::claude(&sandbox, &["--allowedTools", "Bash(sleep *)"]);
    terminal.enter("/audit --loop 3");
    terminal.wait_until(|| sandbox.exists("../told") && sandbox.read("../told").contains("needs_input"));
    assert!(state_is(&sandbox, "needs_input"));
    terminal.press("Enter");
    terminal.wait_until(|| state_is(&sandbox, "running") && model.turns().len() == 2);
    terminal.press("Escape");
    terminal.wait_until(|| state_is(&sandbox, "paused"));
}

#[test]
#[ignore = "needs the claude CLI and tmux"]
fn a_teammate_is_waited_for_while_it_works() {
    let model = Model::answering(|request| match request.newest_input() {
        _ if !request.is_turn() => say("ok"),
        input if input.contains("iteration 1/20") => {
            call("Agent", &json!({"description": "d", "prompt": "SUBTASK", "name": "bob"}))
        }
        input if input.contains("SUBTASK") => bash("sleep 4; touch made"),
        input if input.contains("idle_notification") => say(DONE),
        _ => say("waiting"),
    });
    let mut sandbox = installed(&model);
    sandbox.set("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "1");
    let terminal = Terminal::claude(&sandbox, &["--allowedTools", "Bash"]);
    terminal.enter("/shipkit:loop make it --check \"test -e made\"");
    terminal.wait_for("ended verified after 1 iteration");
}

#[test]
#[ignore = "needs the claude CLI and tmux"]
fn an_iteration_of_a_pytest_loop_fits_in_25_lines() {
    let note = format!("I looked at the parser.\n\n{}\n{DONE}", "- one more detail\n".repeat(12));
    let model = Model::answering(move |_| say(&note));
    let sandbox = installed(&model);
    sandbox.write("output", include_str!("../../src/check/excerpt/fixtures/pytest.1.txt"));
    let terminal = Terminal::claude(&sandbox, &[]);
    terminal.enter("/shipkit:loop make the tests pass --check \"cat output; false\" --max 4 --stall 0");
    terminal.wait_for("ended max_iterations_reached");
    let screen = terminal.screen();
    let from_feedback = screen.lines().skip_while(|line| !line.contains("iteration 4/4"));
    let feedback: Vec<_> = from_feedback
        .take_while(|line| !line.contains("I looked at the parser.") || line.contains("Iteration"))
        .collect();
    assert!((10..=25).contains(&feedback.len()), "{screen}");
}
