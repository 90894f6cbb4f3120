//! Two agents: the real Claude Code with a scripted model, and a shell script that prints its events.

use std::process::Child;

use rig::model::{Reply, call};
use rig::{Model, Ran, Sandbox, eventually};
use serde_json::{Value, json};

pub const DONE: &str = "<promise>DONE</promise>";
pub const ALLOW: [&str; 5] = ["--", "--permission-mode", "acceptEdits", "--allowedTools", "Bash"];

pub fn real(model: &Model, list: &str) -> Sandbox {
    let sandbox = rig::sandbox!().with_claude(model);
    sandbox.write("tasks.md", list);
    sandbox
}

/// `body` runs for each working call, with its number in `$n`. It may call `finish TEXT [DOLLARS]`, and otherwise
/// it gives the promise. Prompts and arguments are kept in the home folder. Triage always fails.
pub fn stand_in(list: &str, body: &str) -> Sandbox {
    let sandbox = rig::sandbox!();
    sandbox.write("tasks.md", list);
    set_agent(&sandbox, body);
    sandbox
}

pub fn set_agent(sandbox: &Sandbox, body: &str) {
    let script = r#"
        case "$*" in *--json-schema*) exit 1;; esac
        echo "$*" >> ~/arguments
        n=$(($(wc -l < ~/arguments)))
        cat > ~/prompt$n
        finish() {
            printf '{"type":"result","subtype":"success","result":"%s","total_cost_usd":%s}\n' "$1" "${2:-0}"
            exit
        }
        promise() { finish '<promise>DONE</promise>' "$1"; }
        block() { finish '<blocked>no</blocked>'; }
        hang() { touch ~/hanging; sleep 600; }
        echo '{"type":"system","subtype":"init","session_id":"session-'$n'"}'
    "#;
    sandbox.script("claude", &format!("{script}\n{body}\npromise"));
}

/// A committed project whose agent runs what its task says after `RUN`. Unlike [`stand_in`], it suits parallel calls.
/// `meet N` waits until N calls have got that far, and `once NAME` holds the first time that it is asked.
pub fn obedient(list: &str) -> Sandbox {
    let sandbox = rig::sandbox!();
    sandbox.write("tasks.md", list);
    sandbox.commit_all();
    let script = r#"
        case "$*" in *--json-schema*) exit 1;; esac
        echo "$*" >> ~/arguments
        prompt=$(cat)
        printf '%s\n' "$prompt" >> ~/prompts
        finish() {
            printf '{"type":"result","subtype":"success","result":"%s","total_cost_usd":%s}\n' "$1" "${2:-0}"
            exit
        }
        block() { finish '<blocked>no</blocked>'; }
        once() { mkdir ~/once-$1 2>/dev/null; }
        meet() { echo >> ~/met; until [ $(wc -l < ~/met) -ge $1 ]; do sleep 0.02; done; }
        hang() { touch ~/hanging; while kill -0 $PPID; do sleep 0.1; done; exit 1; }
        echo '{"type":"system","subtype":"init","session_id":"session-'$$'"}'
        eval "$(printf '%s\n' "$prompt" | sed -n 's/.*RUN //p' | head -n 1)"
        finish '<promise>DONE</promise>'
    "#;
    sandbox.script("claude", script);
    sandbox
}

pub fn triage(retry: bool, hint: &str) -> Reply {
    call("StructuredOutput", &json!({"retry": retry, "hint": hint}))
}

pub trait Tasks {
    fn start(&self, flags: &[&str]) -> Child;
    fn tasks(&self, flags: &[&str]) -> Ran;
    /// With the real agent allowed to run commands.
    fn tasks_allowed(&self, flags: &[&str]) -> Ran;
    fn state(&self) -> Value;
    /// Each task's status and attempts, as in `completed 1, pending 0`.
    fn standing(&self) -> String;
    fn in_home(&self, name: &str) -> String;
    fn calls(&self) -> usize;
    /// Starts a run, and returns once the agent has touched `~/hanging`.
    fn start_hanging(&self, flags: &[&str]) -> Child;
    fn signal(&self, run: Child, name: &str) -> Ran;
    fn await_exit_of(&self, pid: &str);
}

impl Tasks for Sandbox {
    fn start(&self, flags: &[&str]) -> Child {
        self.command("shipkit").args(["tasks", "tasks.md"]).args(flags).spawn().unwrap()
    }

    fn tasks(&self, flags: &[&str]) -> Ran {
        Ran::wait_for(self.start(flags))
    }

    fn tasks_allowed(&self, flags: &[&str]) -> Ran {
        self.tasks(&[flags, &ALLOW].concat())
    }

    fn state(&self) -> Value {
        serde_json::from_str(&self.read(".agent-loop/state.json")).unwrap()
    }

    fn standing(&self) -> String {
        let one = |task: &Value| format!("{} {}", task["status"].as_str().unwrap(), task["attempts"]);
        self.state()["tasks"].as_array().unwrap().iter().map(one).collect::<Vec<_>>().join(", ")
    }

    fn in_home(&self, name: &str) -> String {
        self.read(self.home.join(name))
    }

    fn calls(&self) -> usize {
        self.in_home("arguments").lines().count()
    }

    fn start_hanging(&self, flags: &[&str]) -> Child {
        let run = self.start(flags);
        assert!(eventually(|| std::fs::remove_file(self.home.join("hanging")).is_ok()), "the agent never got there");
        run
    }

    fn signal(&self, run: Child, name: &str) -> Ran {
        self.sh(&format!("kill -{name} {}", run.id()));
        Ran::wait_for(run)
    }

    fn await_exit_of(&self, pid: &str) {
        let state = || self.run("ps", &["-o", "stat=", "-p", pid.trim()]).stdout;
        assert!(eventually(|| matches!(state().trim().chars().next(), None | Some('Z'))), "{pid} is still running");
    }
}
