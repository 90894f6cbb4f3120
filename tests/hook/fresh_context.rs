//! Long loops give their iterations to the `shipkit:worker` agent.

use rig::hook::{Answer, Session};
use rig::meter::Meter;
use rig::worker::{HANDED_ON, REPORT, Worker};
use rig::{Model, Sandbox, Terminal, assert_has, assert_lacks, sandbox};
use serde_json::json;

const HANDOVER: &str = "Give this iteration to the shipkit:worker agent";
const DONE: &str = "<promise>DONE</promise>";

/// An iteration in which the conversation is `tokens` long.
fn iterate(session: &Session, number: u32, tokens: u64) -> Answer {
    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": tokens, "output_tokens": 5});
    session.add_to_transcript(&json!({"type": "assistant", "message": {"id": format!("m{number}"), "usage": usage}}));
    session.sandbox.write(format!("file-{number}"), "work");
    session.stop(&format!("Tried way {number}."))
}

fn brief(session: &Session) -> String {
    session.send("SubagentStart", &json!({"agent_id": "a", "agent_type": "shipkit:worker"})).feedback().into()
}

fn report(session: &Session, text: &str) {
    let fields = json!({"agent_id": "a", "agent_type": "shipkit:worker", "last_assistant_message": text});
    assert!(session.send("SubagentStop", &fields).0.is_null());
}

#[test]
fn only_a_long_loop_with_a_long_history_hands_over() {
    let cases = [
        ("", 30_000, Some(4)),
        ("", 12_000, Some(6)),
        ("", 1_000, None),
        ("--fresh-context never", 30_000, None),
        ("--fresh-context always", 0, Some(1)),
    ];
    for (flag, growth, expected) in cases {
        let sandbox = sandbox!();
        let mut session = sandbox.session("s");
        let mut told = vec![session.enter(&format!("/shipkit:loop port it {flag}"))];
        told.extend((1..=6).map(|number| iterate(&session, number, 200_000 + growth * u64::from(number))));
        let first = told.iter().position(|answer| answer.feedback().contains(HANDOVER));
        assert_eq!(first.map(|index| index + 1), expected, "{flag} {growth}");
    }
}

#[test]
fn the_worker_is_briefed_on_everything_and_the_session_on_little() {
    let sandbox = sandbox!();
    sandbox.write("check.sh", "echo 'error: THE-FAILURE'; echo '3 failed, 2 passed in 0.1s'; exit 1");
    let mut session = sandbox.session("s");
    session.enter("/shipkit:loop port THE-TASK --check \"sh check.sh\" --protect check.sh");
    session.send("UserPromptSubmit", &json!({"prompt": "use THE-LIBRARY"}));
    iterate(&session, 1, 20_000);
    iterate(&session, 2, 50_000);
    let told = iterate(&session, 3, 80_000);
    assert_has(told.feedback(), "`sh check.sh` failed");
    assert_lacks(told.feedback(), "THE-TASK");
    let brief = brief(&session);
    let history = ["Tried way 1", "Tried way 3", "failing: 3 → 3", "so far: file-1, file-2, file-3"];
    for part in [&["iteration 4/20", "THE-TASK", "THE-LIBRARY", "THE-FAILURE", "check.sh", DONE][..], &history].concat()
    {
        assert_has(&brief, part);
    }
    assert!(session.send("SubagentStart", &json!({"agent_id": "b", "agent_type": "Explore"})).0.is_null());
}

#[test]
fn the_report_is_the_iterations_notes_and_claude_has_the_last_word() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:loop port it --fresh-context always");
    sandbox.write("a", "work");
    report(&session, &format!("THE-REPORT\n{DONE}"));
    assert_has(session.stop("It missed a handler.").feedback(), "iteration 2/20");
    assert_has(brief(&session), "THE-REPORT");
    assert_lacks(sandbox.read(".shipkit/loop-loop.local.md"), DONE);
    report(&session, "THE-SECOND");
    session.stop(DONE).allowed();
    assert_eq!(sandbox.last_ending(), ("claimed".into(), 2));
    assert_eq!(sandbox.sh("shipkit history loop | grep -c THE-REPORT"), "1");
}

#[test]
fn claude_gets_the_whole_feedback_if_it_does_the_work_itself() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:loop port THE-TASK --fresh-context always");
    let told = iterate(&session, 1, 20_000);
    assert_has(told.feedback(), "THE-TASK");
    assert_has(told.feedback(), HANDOVER);
}

#[test]
fn a_plan_hands_over_its_steps_and_a_skill_its_instructions() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    assert_lacks(session.enter("/shipkit:plan-loop port it --fresh-context always").feedback(), HANDOVER);
    sandbox.write(".caw/task_plan.md", "- [ ] 1.1 THE-STEP\n- [ ] 1.2 another\n");
    assert_has(session.stop("Planned.").feedback(), HANDOVER);
    assert_has(brief(&session), "Do step 1.1: THE-STEP");
    session.enter("/shipkit:cancel");
    let told = session.enter("/polish --loop 2 --loop-fresh-context always");
    assert_has(told.feedback(), "pass on the skill's instructions");
}

#[test]
fn a_wrong_choice_is_refused() {
    let sandbox = sandbox!();
    let refusal = sandbox.session("s").enter("/shipkit:loop port it --fresh-context yes");
    assert_has(refusal.0["reason"].as_str().unwrap(), "use auto, always or never");
}

const FIVE_ITERATIONS: &str = "/shipkit:loop port THE-TASK --max 5";

fn real() -> (Model, Sandbox) {
    let model = Model::answering(Meter::default().around(|request| Worker::default().answer(request)));
    let sandbox = sandbox!().with_claude(&model);
    sandbox.shipkit(&["install"]).exits(0);
    Worker::set_up(&sandbox, 5);
    sandbox.commit_all();
    (model, sandbox)
}

fn the_last_iteration_was_a_workers(model: &Model, sandbox: &Sandbox) {
    assert_eq!(sandbox.last_ending(), ("max_iterations_reached".into(), 5));
    assert_eq!(sandbox.read("progress").lines().count(), 5);
    let turns = model.turns();
    let worker =
        turns.iter().rfind(|turn| turn.0["system"].to_string().contains("one iteration of a longer loop")).unwrap();
    for part in ["iteration 5/5", "THE-TASK", HANDED_ON, "so far: plan.md, progress"] {
        assert_has(worker.conversation(), part);
    }
    assert_eq!(worker.0["model"], turns[0].0["model"]);
    assert_lacks(turns.last().unwrap().conversation(), "so far: plan.md");
    assert_eq!(sandbox.sh(&format!("shipkit history loop | grep -c '{}'", &REPORT[..20])), "5");
}

#[test]
#[ignore = "needs the claude CLI"]
fn one_delegation_is_one_iteration_under_print() {
    let (model, sandbox) = real();
    sandbox
        .run("claude", &["-p", FIVE_ITERATIONS, "--permission-mode", "acceptEdits", "--allowedTools", "Bash"])
        .exits(0);
    the_last_iteration_was_a_workers(&model, &sandbox);
}

#[test]
#[ignore = "needs the claude CLI and tmux"]
fn one_delegation_is_one_iteration_in_a_terminal() {
    let (model, sandbox) = real();
    let terminal = Terminal::claude(&sandbox, &["--allowedTools", "Bash"]);
    terminal.enter(FIVE_ITERATIONS);
    terminal.wait_until(|| !sandbox.history().is_empty());
    the_last_iteration_was_a_workers(&model, &sandbox);
}
