//! Whole plan loops in the real Claude Code, through `claude -p`.

use std::process::Command;

use rig::model::{bash, call, say};
use rig::{Model, Ran, Reply, Sandbox, assert_has, sandbox};
use serde_json::json;

use crate::{CHAIN, PLAN, TWO, ending, iterations, loop_state};

pub const TABLE: &str = "### Phase 1: Auth
| # | Step | Status | Deps |
|---|---|---|---|
| 1.1 | Create JWT utility | ⏳ | - |
| 1.2 | Add token validation | ⏳ | 1.1 |
| 1.3 | Implement login endpoint | ⏳ | 1.2 |
";

pub fn installed(model: &Model) -> Sandbox {
    let sandbox = sandbox!().with_claude(model);
    sandbox.shipkit(&["install"]).exits(0);
    sandbox.commit_all();
    sandbox
}

fn claude(sandbox: &Sandbox, prompt: &str) -> Command {
    let mut command = sandbox.command("claude");
    command.args(["-p", prompt, "--permission-mode", "acceptEdits", "--allowedTools", "Bash"]);
    command
}

fn ask(sandbox: &Sandbox, prompt: &str) -> Ran {
    Ran::wait_for(claude(sandbox, prompt).spawn().unwrap()).exits(0)
}

pub fn write(path: &str, text: &str) -> Vec<Reply> {
    vec![call("Write", &json!({"file_path": path, "content": text})), say("Written.")]
}

/// A turn that does `work` and gives `step` the status of a box or of a cell.
fn mark(work: &str, step: &str, (inside, icon): (char, char)) -> Vec<Reply> {
    let script = format!("s/\\[ \\] {step} /[{inside}] {step} /; /^| {step} /s/⏳/{icon}/");
    vec![
        bash(&format!("{work}; sed '{script}' {PLAN} > .caw/new; mv .caw/new {PLAN}")),
        say(&format!("Worked on {step}.")),
    ]
}

pub fn build(step: &str) -> Vec<Reply> {
    mark(&format!("touch built-{step}"), step, ('x', '✅'))
}

pub fn fail(step: &str) -> Vec<Reply> {
    mark("true", step, ('!', '❌'))
}

/// A call of one of the plugin's agents, and that agent's own turn.
fn delegate(agent: &str, model: Option<&str>, answer: &str) -> Vec<Reply> {
    let mut input = json!({"description": "d", "prompt": format!("FOR {agent}"), "run_in_background": false,
                           "subagent_type": format!("shipkit:{agent}")});
    input.as_object_mut().unwrap().extend(model.map(|model| ("model".into(), model.into())));
    vec![call("Agent", &input), say(answer)]
}

/// The model and the system prompt that `agent` ran with.
fn agent_run(model: &Model, agent: &str) -> (String, String) {
    let turn = model.turns().into_iter().find(|turn| turn.newest_input().contains(&format!("FOR {agent}"))).unwrap();
    (turn.0["model"].to_string(), turn.0["system"].to_string())
}

#[test]
#[ignore = "needs the claude CLI"]
fn three_steps_are_planned_built_verified_and_reflected_on() {
    let worker = delegate("worker", None, "It works.");
    let script =
        [write(PLAN, TABLE), build("1.1"), worker, build("1.2"), build("1.3"), write(".caw/learnings.md", "a")];
    let model = Model::scripted(script.concat());
    let sandbox = installed(&model);
    ask(&sandbox, "/shipkit:plan-loop \"Implement JWT auth\" --check \"cat built-1.3\"");
    let prompts = model.prompts();
    for (turn, part) in [(0, "Plan the task"), (2, "Do step 1.1: Create JWT"), (4, "Do step 1.2"), (10, "learnings.md")]
    {
        assert_has(&prompts[turn], part);
    }
    assert_has(agent_run(&model, "worker").1, "one iteration of a longer loop");
    assert_eq!((model.requests().len(), sandbox.last_ending()), (12, ending("verified", 4)));
    assert_eq!((sandbox.read(PLAN), sandbox.read(".caw/learnings.md")), (TABLE.replace('⏳', "✅"), "a".into()));
}

#[test]
#[ignore = "needs the claude CLI"]
fn a_step_climbs_every_level_and_continue_finishes_it() {
    let replan = vec![bash(&format!("echo '- [ ] 1.1a another way' >> {PLAN}")), say("Replanned.")];
    let (fixer, planner) = (delegate("fixer", None, "No luck."), delegate("planner", Some("haiku"), "1.1a"));
    let first = [write(PLAN, CHAIN), fail("1.1"), fail("1.1"), fixer, fail("1.1"), planner, replan, fail("1.1a")];
    let model = Model::scripted([first.concat(), build("1.1a"), build("1.2")].concat());
    let sandbox = installed(&model);
    ask(&sandbox, "/shipkit:plan-loop add auth --no-reflect");
    assert_eq!(iterations(&sandbox), "success 0, failure 1, failure 2, failure 3, partial 0, failure 5");
    assert_eq!(sandbox.last_ending(), ending("failed", 6));
    for (agent, words) in [("fixer", "Reproduce the error"), ("planner", "You plan, and build nothing")] {
        let (name, system) = agent_run(&model, agent);
        assert_has(name, "haiku");
        assert_has(system, words);
    }

    let calls = model.requests().len();
    assert_has(ask(&sandbox, "/shipkit:plan-loop add search").stdout, "--continue");
    assert_eq!(model.requests().len(), calls);
    ask(&sandbox, "/shipkit:plan-loop --continue");
    assert_has(&model.prompts()[calls], "Do step 1.1a: another way");
    assert_eq!(sandbox.last_ending(), ending("claimed", 8));
    assert!(sandbox.read(PLAN).starts_with("- [x] 1.1 first"));
}

#[test]
#[ignore = "needs the claude CLI"]
fn a_step_that_nothing_needs_is_skipped_and_the_plan_is_not_called_done() {
    let model = Model::scripted(
        [write(PLAN, TWO), [fail("1.1"), fail("1.1"), fail("1.1"), fail("1.1")].concat(), build("1.2")].concat(),
    );
    let sandbox = installed(&model);
    ask(&sandbox, "/shipkit:plan-loop add auth --check \"true\"");
    assert_eq!(sandbox.read(PLAN), "- [-] 1.1 first\n- [x] 1.2 second\n");
    assert_eq!(sandbox.last_ending(), ending("failed", 6));
    assert_has(sandbox.shipkit(&["status", "--exit-code"]).exits(1).all(), "skipped 1.1 first");
}

#[test]
#[ignore = "needs the claude CLI"]
fn a_review_finds_a_fault_which_is_fixed_and_then_passes() {
    let review = |text| [delegate("reviewer", None, text), vec![say(text)]].concat();
    let (found, passed) = (review("<review>\nmajor: a.rs:3 leaks\n</review>"), review("<review>pass</review>"));
    let model = Model::scripted([build("1.1"), found, write("fix", "x"), passed].concat());
    let sandbox = installed(&model);
    sandbox.write(PLAN, "- [ ] 1.1 first\n");
    ask(&sandbox, "/shipkit:plan-loop --plan @.caw/task_plan.md --qa-each-step --no-reflect");
    assert_has(agent_run(&model, "reviewer").1, "take nobody's word");
    assert_has(&model.prompts()[5], "a.rs:3 leaks).\nFix each finding");
    assert_eq!(iterations(&sandbox), "success 0, partial 0, partial 0, success 0");
    assert_eq!(sandbox.last_ending(), ending("claimed", 4));
}

#[test]
#[ignore = "needs the claude CLI"]
fn after_kill_9_another_session_goes_on_at_the_same_step() {
    let hold = vec![bash("touch holding; while [ -e holding ]; do sleep 0.1; done")];
    let model = Model::scripted([write(PLAN, TABLE), build("1.1"), hold, build("1.2"), build("1.3")].concat());
    let sandbox = installed(&model);
    let mut first =
        claude(&sandbox, "/shipkit:plan-loop add auth --check \"cat built-1.3\" --no-reflect").spawn().unwrap();
    let was_held = rig::eventually(|| sandbox.exists("holding"));
    first.kill().unwrap();
    first.wait().unwrap();
    assert!(was_held);
    sandbox.sh("rm holding");
    assert_eq!(sandbox.live_loops()[0]["state"], "orphaned");
    ask(&sandbox, "/shipkit:plan-loop --continue");
    for part in ["iteration 3/20.\nLast iteration: success.\nDo step 1.2", "Task:\nadd auth", "Worked on 1.1."] {
        assert_has(&model.prompts()[5], part);
    }
    assert_eq!((sandbox.last_ending(), &loop_state(&sandbox)["status"]), (ending("verified", 4), &json!("completed")));
}

#[test]
#[ignore = "needs the claude CLI"]
fn a_model_that_enters_a_worktree_finds_the_plan_there() {
    let enter = vec![call("EnterWorktree", &json!({"name": "w"})), say("Entered.")];
    let model = Model::scripted([write(PLAN, TWO), enter, build("1.1"), build("1.2")].concat());
    let sandbox = installed(&model);
    ask(&sandbox, "/shipkit:plan-loop add auth --check \"cat built-1.2\" --no-reflect");
    assert_has(&model.prompts()[4], ".claude/worktrees/w/.caw/task_plan.md");
    assert_eq!((sandbox.last_ending(), sandbox.exists("built-1.2")), (ending("verified", 4), false));
}

#[test]
#[ignore = "needs the claude CLI"]
fn reflect_asks_for_lessons_and_starts_no_loop() {
    let model = Model::scripted(write(".caw/learnings.md", "a lesson"));
    let sandbox = installed(&model);
    ask(&sandbox, "/shipkit:reflect the flaky test");
    for part in ["Append to `.caw/learnings.md`", "the flaky test"] {
        assert_has(&model.prompts()[0], part);
    }
    assert_eq!((model.requests().len(), sandbox.history().len(), sandbox.exists(".caw/learnings.md")), (2, 0, true));
}
