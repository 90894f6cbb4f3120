//! One project that either runner can work on.

use std::process::Child;

use rig::model::{Reply, call};
use rig::{Model, Sandbox, eventually};
use serde_json::{Value, json};

pub const TASKS: &str = "shipkit tasks tasks.md";
pub const RUN: &str = "shipkit run -p goal -m 1 --disable-branches --completion-signal END --completion-threshold 1";
/// Each runner, with the reply that ends it.
pub const RUNNERS: [(&str, &str); 2] =
    [(TASKS, "Summary: Add work\n<promise>DONE</promise>"), (RUN, "Summary: Add work\nEND")];
pub const ALLOW: &str = "-- --permission-mode acceptEdits --allowedTools Bash";

fn project(sandbox: Sandbox) -> Sandbox {
    sandbox.write("tasks.md", "- one\n");
    sandbox.commit_all();
    sandbox
}

pub fn real(model: &Model) -> Sandbox {
    project(rig::sandbox!().with_claude(model))
}

/// claude is a script that runs `body` and then gives `reply`.
pub fn stand_in(body: &str, reply: &str) -> Sandbox {
    let sandbox = project(rig::sandbox!());
    set_agent(&sandbox, body, reply);
    sandbox
}

pub fn set_agent(sandbox: &Sandbox, body: &str, reply: &str) {
    let usage = json!({"inputTokens": 200, "cacheCreationInputTokens": 1_000, "cacheReadInputTokens": 48_000,
                       "outputTokens": 300, "costUSD": 0.25});
    let result = json!({"type": "result", "subtype": "success", "result": reply, "session_id": "s",
                        "model_usage_since_last_result": {"model": usage}});
    let script =
        format!("case \"$*\" in *--json-schema*) exit 1;; esac\ncat > /dev/null\n{body}\nprintf '%s\\n' '{result}'");
    sandbox.script("claude", &script);
}

/// Starts a shell line in a group of its own, as a terminal's shell would, and waits until `~/started` is made.
pub fn start(sandbox: &Sandbox, line: &str) -> Child {
    use std::os::unix::process::CommandExt;
    let child = sandbox.command("sh").args(["-c", &format!("exec {line}")]).process_group(0).spawn().unwrap();
    assert!(eventually(|| std::fs::remove_file(sandbox.home.join("started")).is_ok()), "it never got there");
    child
}

pub fn signal(sandbox: &Sandbox, child: &Child, name: &str) {
    sandbox.sh(&format!("kill -s {name} -- -{}", child.id()));
}

/// The letter that `ps` gives a process, such as `T` for a stopped one. `None` once it has ended.
pub fn state_of(sandbox: &Sandbox, pid: &str) -> Option<char> {
    sandbox.run("ps", &["-o", "stat=", "-p", pid.trim()]).stdout.trim().chars().next().filter(|&state| state != 'Z')
}

pub fn newest_loop(sandbox: &Sandbox) -> Value {
    sandbox.shipkit(&["history", "--json"]).json()[0].clone()
}

pub fn in_background(command: &str) -> Reply {
    call("Bash", &json!({"command": command, "run_in_background": true}))
}

/// The user's own Stop hook, which gives `answer` once in each turn.
pub fn add_stop_hook(sandbox: &Sandbox, answer: &Value) {
    let script = format!("grep -q '\"stop_hook_active\":true' || echo '{answer}'");
    let settings = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": script}]}]}});
    sandbox.write("../home/.claude/settings.json", settings.to_string());
}
