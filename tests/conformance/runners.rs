//! Rules for what happens around a loop: other loops in the same tree, the user's hooks, and where a command is typed.

use std::process::Child;

use rig::model::{bash, say};
use rig::{Model, Ran, Sandbox, assert_has, assert_lacks, eventually};
use serde_json::json;

const TASKS: &[&str] = &["tasks", "tasks.md"];
const RUN: &[&str] = &["run", "-p", "goal", "-m", "3", "--disable-branches"];
const HANG: &str = "touch ~/hanging; exec sleep 600";

fn project(sandbox: Sandbox) -> Sandbox {
    sandbox.write("tasks.md", "- one\n- two\n");
    sandbox.write("package/app.txt", "");
    sandbox.commit_all();
    sandbox
}

fn start_hanging(sandbox: &Sandbox, arguments: &[&str]) -> Child {
    sandbox.script("claude", HANG);
    let child = sandbox.command("shipkit").args(arguments).spawn().unwrap();
    assert!(eventually(|| std::fs::remove_file(sandbox.home.join("hanging")).is_ok()));
    child
}

#[test]
fn a_second_runner_in_the_same_tree_is_refused() {
    for (first, second) in [(TASKS, RUN), (RUN, TASKS), (&["tasks", "tasks.md", "--dir", "package"], RUN)] {
        let sandbox = project(rig::sandbox!());
        let running = start_hanging(&sandbox, first);
        assert_has(sandbox.shipkit(second).exits(1).stderr, "is already running in");
        sandbox.shipkit(&["cancel"]).exits(0);
        Ran::wait_for(running).exits(1);
    }
}

#[test]
fn a_runner_names_a_live_session_loop_in_its_tree() {
    for command in [TASKS, RUN] {
        let sandbox = project(rig::sandbox!());
        assert_lacks(sandbox.shipkit(command).all(), "is live");
        sandbox.session("s").enter("/shipkit:loop tidy up --name tidy");
        assert_has(sandbox.shipkit(command).stderr, "the loop `tidy` is live in a Claude Code session in this tree");
    }
}

#[test]
fn control_commands_find_a_runner_below_the_folder_even_without_a_repository() {
    let sandbox = project(rig::sandbox!());
    sandbox.sh("rm -rf .git");
    let running = start_hanging(&sandbox, &["tasks", "tasks.md", "--dir", "package"]);
    assert_has(sandbox.shipkit(&["status"]).stdout, "tasks  package  running");
    sandbox.shipkit(&["send", "hello"]).exits(0);
    sandbox.shipkit(&["cancel"]).exits(0);
    Ran::wait_for(running).exits(1);
    assert_eq!(sandbox.last_ending().0, "cancelled");
}

#[test]
fn control_commands_find_the_loops_of_the_whole_repository_and_prefer_the_nearest() {
    let sandbox = project(rig::sandbox!());
    for package in ["api", "web"] {
        sandbox.write(format!("{package}/app.txt"), "");
        let session = sandbox.session(package);
        let mut hook = session.command();
        hook.env("CLAUDE_PROJECT_DIR", sandbox.project.join(package));
        let fields = json!({"command_name": "shipkit:loop", "command_args": format!("fix --name {package}")});
        rig::sandbox::feed(hook, session.event("UserPromptExpansion", &fields).to_string()).exits(0);
    }
    assert_has(sandbox.shipkit(&["cancel"]).exits(1).stderr, "more than one loop");
    assert_has(sandbox.sh("cd api; shipkit status"), "web");
    assert_has(sandbox.sh("cd api; shipkit cancel"), "api ended cancelled");
    assert_has(sandbox.sh("cd api; shipkit pause"), "web is paused");
    assert_has(sandbox.sh("shipkit resume api"), "api is enabled");
    assert_has(sandbox.session("top").enter("/shipkit:cancel web").answered(), "web ended cancelled");
    assert_has(sandbox.sh("shipkit history web"), "web: cancelled");
    assert_has(sandbox.sh("shipkit prune --days 0"), "1 loop");
    assert_has(sandbox.sh("mkdir ../other; cd ../other; shipkit status"), "No live loops");
}

#[test]
#[ignore = "needs the pinned Claude Code"]
fn a_hook_that_halts_claude_or_blocks_the_prompt_stops_the_run() {
    let halt = r#"echo '{"continue": false, "stopReason": "enough"}'"#;
    let hooks =
        [("PreToolUse", halt, 1), ("UserPromptSubmit", halt, 0), ("UserPromptSubmit", "echo no >&2; exit 2", 0)];
    for command in [TASKS, RUN] {
        for (event, script, turns) in hooks {
            let model = Model::scripted([bash("ls"), say("<promise>DONE</promise>")]);
            let sandbox = project(rig::sandbox!().with_claude(&model));
            let settings = json!({"hooks": {event: [{"hooks": [{"type": "command", "command": script}]}]}});
            sandbox.write("../home/.claude/settings.json", settings.to_string());
            let ran = sandbox.shipkit(&[command, &["--", "--permission-mode", "acceptEdits"]].concat()).exits(1);
            assert_has(ran.stdout, "blocked after 0 iterations: a hook stopped claude");
            assert_eq!(model.turns().len(), turns);
        }
    }
}

#[test]
fn a_worktree_gets_its_included_files_and_is_set_up_once_before_any_call() {
    for command in [TASKS, RUN] {
        let sandbox = rig::sandbox!();
        sandbox.write(".gitignore", ".env\n");
        sandbox.write(".worktreeinclude", ".env\n");
        let sandbox = project(sandbox);
        sandbox.write(".env", "A=1\n");
        sandbox.script("claude", "touch ~/called; echo 'Invalid API key' >&2; exit 1");
        let with_setup = |setup| sandbox.shipkit(&[command, &["--worktree", "w", "--setup", setup]].concat());
        assert_has(with_setup("echo no registry; false").exits(1).stderr, "no registry");
        assert!(!sandbox.home.join("called").exists());
        for _ in 0..2 {
            with_setup("cat .env >> ~/setups");
        }
        assert_eq!(sandbox.read(sandbox.home.join("setups")), "A=1\n");
    }
}
