//! Plays a case in each kind of loop, through the real binary.

use std::fmt::Write;
use std::fs;

use rig::Sandbox;
use serde_json::json;

use crate::case::{Case, DONE, Turn};

const MOST_ITERATIONS: &str = "8";
const PROMISE: &str = "<promise>DONE</promise>";
const SIGNAL: &str = "CONTINUOUS_CLAUDE_PROJECT_COMPLETE";
/// Plays the turn numbered like the call, or else the last. It answers no question without tools.
const SCRIPTED_CLAUDE: &str = r#"
    case "$*" in *--json-schema*) exit 1;; esac
    cat >> ~/prompts; echo >> ~/calls
    turn=~/turn-$(($(wc -l < ~/calls)))
    [ -f "$turn.sh" ] || turn=~/turn-last
    sh "$turn.sh" >&2; cat "$turn.events""#;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loop {
    Session,
    Plan,
    Tasks,
    Run,
    /// `run --disable-commits`.
    RunInPlace,
}

#[derive(Default)]
pub struct Observed {
    pub outcome: String,
    /// All that the user was shown.
    pub shown: String,
    /// All that the model was told.
    pub told: String,
    /// The paths in the commits that were made, one on each line.
    pub committed: String,
}

impl Loop {
    pub fn outcome_without_progress(self) -> &'static str {
        match self {
            Self::Session | Self::Run | Self::RunInPlace => "stalled",
            Self::Plan | Self::Tasks => "failed",
        }
    }

    pub fn play(self, case: &Case, sandbox: &mut Sandbox) -> Observed {
        let is_run = matches!(self, Self::Run | Self::RunInPlace);
        sandbox.set("NOTES", if is_run { "SHARED_TASK_NOTES.md" } else { ".shipkit/notes.md" });
        sandbox.write("app.txt", "broken\n");
        sandbox.write("plan.md", "- [ ] fix the app\n");
        sandbox.sh(case.setup);
        sandbox.commit_all();
        let start = sandbox.sh("git rev-parse HEAD");
        let run = ["run", "-p", "fix the app", "-m", MOST_ITERATIONS, "--completion-threshold", "1"];
        let observed = match self {
            Self::Session => self.in_a_session(sandbox, case, "/shipkit:loop fix the app"),
            Self::Plan => self.in_a_session(sandbox, case, "/shipkit:plan-loop --plan plan.md --no-reflect"),
            Self::Tasks => in_a_runner(sandbox, case, &["tasks", "plan.md"], PROMISE),
            Self::Run => in_a_runner(sandbox, case, &[&run[..], &["--disable-branches"]].concat(), SIGNAL),
            Self::RunInPlace => in_a_runner(sandbox, case, &[&run[..], &["--disable-commits"]].concat(), SIGNAL),
        };
        let committed = sandbox.sh(&format!("git log --format= --name-only {start}..HEAD"));
        Observed { outcome: sandbox.last_ending().0, committed, ..observed }
    }

    fn in_a_session(self, sandbox: &Sandbox, case: &Case, command: &str) -> Observed {
        let mut typed = format!("{command} --max-iterations {MOST_ITERATIONS}");
        for (name, value) in &case.flags {
            write!(typed, " {name}").unwrap();
            if !value.is_empty() {
                write!(typed, " \"{value}\"").unwrap();
            }
        }
        let mut session = sandbox.session("s");
        let mut answer = session.enter(&typed);
        let mut observed = Observed::default();
        for turn in case.turns.iter().chain(std::iter::repeat(case.turns.last().unwrap())) {
            writeln!(observed.shown, "{}", answer.notice()).unwrap();
            if let Some(refusal) = answer.0["reason"].as_str() {
                observed.shown.push_str(refusal);
                break;
            }
            if !answer.blocks() {
                break;
            }
            observed.told.push_str(answer.feedback());
            sandbox.sh(turn.edit);
            if self == Self::Plan && turn.reply.contains(DONE) {
                sandbox.write("plan.md", "- [x] fix the app\n");
            }
            answer = session.stop(&turn.reply.replace(DONE, if self == Self::Plan { "Ticked." } else { PROMISE }));
        }
        observed
    }
}

fn in_a_runner(sandbox: &Sandbox, case: &Case, command: &[&str], done: &str) -> Observed {
    let save = |name: &str, turn: &Turn| {
        let init = json!({"type": "system", "subtype": "init", "session_id": "s1"});
        let result = json!({"type": "result", "subtype": "success", "result": turn.reply.replace(DONE, done)});
        fs::write(sandbox.home.join(format!("turn-{name}.sh")), turn.edit).unwrap();
        fs::write(sandbox.home.join(format!("turn-{name}.events")), format!("{init}\n{result}\n")).unwrap();
    };
    for (turn, number) in case.turns.iter().zip(1..) {
        save(&number.to_string(), turn);
    }
    save("last", case.turns.last().unwrap());
    sandbox.script("claude", SCRIPTED_CLAUDE);
    let flags: Vec<_> =
        case.flags.iter().flat_map(|&(name, value)| [name, value]).filter(|word| !word.is_empty()).collect();
    let shown = sandbox.shipkit(&[command, &flags].concat()).all();
    Observed {
        shown,
        told: fs::read_to_string(sandbox.home.join("prompts")).unwrap_or_default(),
        ..Observed::default()
    }
}
