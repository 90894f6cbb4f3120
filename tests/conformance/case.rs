//! One row of the table: what the model says and edits, what the check does, and what must come of it.

use rig::Sandbox;

use crate::drivers::{Loop, Observed};

/// In a reply, stands for the loop's own way to say "done": a promise, a ticked step or the completion signal.
pub const DONE: &str = "{done}";

pub struct Case {
    pub name: &'static str,
    /// A shell line that runs before the project's first commit.
    pub setup: &'static str,
    /// Flags that every loop takes, with their values. A switch has an empty one.
    pub flags: Vec<(&'static str, &'static str)>,
    /// The last one is repeated for as long as the loop goes on.
    pub turns: Vec<Turn>,
    expected: Vec<Expected>,
}

pub struct Turn {
    /// A shell line. `$NOTES` is a file in which the loop lets the model keep notes.
    pub edit: &'static str,
    pub reply: String,
}

enum Expected {
    Outcome(&'static str),
    NoSuccess,
    GivesUp,
    Shown(&'static str),
    /// `tasks` takes failed work out of the tree, and so has something else to say.
    ShownUnlessRolledBack {
        kept: &'static str,
        rolled_back: &'static str,
    },
    Told(&'static str),
    Uncommitted(&'static str),
    Afterwards {
        line: &'static str,
        prints: &'static str,
    },
}

pub fn case(name: &'static str) -> Case {
    Case { name, setup: "", flags: Vec::new(), turns: Vec::new(), expected: Vec::new() }
}

impl Case {
    pub fn given(self, setup: &'static str) -> Self {
        Self { setup, ..self }
    }

    pub fn flag(mut self, name: &'static str, value: &'static str) -> Self {
        self.flags.push((name, value));
        self
    }

    pub fn switch(self, name: &'static str) -> Self {
        self.flag(name, "")
    }

    pub fn check(self, command: &'static str) -> Self {
        self.flag("--check", command)
    }

    pub fn turn(mut self, edit: &'static str, reply: &str) -> Self {
        self.turns.push(Turn { edit, reply: reply.into() });
        self
    }

    pub fn ends(self, outcome: &'static str) -> Self {
        self.expecting(Expected::Outcome(outcome))
    }

    /// Which limit or rule ends it is each loop's own policy.
    pub fn never_succeeds(self) -> Self {
        self.expecting(Expected::NoSuccess)
    }

    /// It ends for lack of progress, before its limit.
    pub fn gives_up(self) -> Self {
        self.expecting(Expected::GivesUp)
    }

    pub fn shows_the_user(self, text: &'static str) -> Self {
        self.expecting(Expected::Shown(text))
    }

    pub fn advises(self, kept: &'static str, rolled_back: &'static str) -> Self {
        self.expecting(Expected::ShownUnlessRolledBack { kept, rolled_back })
    }

    pub fn tells_the_model(self, text: &'static str) -> Self {
        self.expecting(Expected::Told(text))
    }

    pub fn never_commits(self, path: &'static str) -> Self {
        self.expecting(Expected::Uncommitted(path))
    }

    /// Once the loop has ended, the shell `line` succeeds and prints exactly this.
    pub fn afterwards(self, line: &'static str, prints: &'static str) -> Self {
        self.expecting(Expected::Afterwards { line, prints })
    }

    fn expecting(mut self, expected: Expected) -> Self {
        self.expected.push(expected);
        self
    }

    /// Says how `observed` differs from what was expected.
    pub fn compare(&self, kind: Loop, observed: &Observed, sandbox: &Sandbox) -> Result<(), String> {
        assert!(!self.expected.is_empty(), "the case `{}` expects nothing", self.name);
        let outcome = observed.outcome.as_str();
        for expected in &self.expected {
            return Err(match *expected {
                Expected::Outcome(wanted) if outcome != wanted => format!("it ended {outcome}, not {wanted}"),
                Expected::NoSuccess if matches!(outcome, "verified" | "claimed" | "needs_review") => {
                    format!("it ended {outcome}")
                }
                Expected::GivesUp if outcome != kind.outcome_without_progress() => format!("it ended {outcome}"),
                Expected::Shown(text) if !observed.shown.contains(text) => format!("the user never saw {text:?}"),
                Expected::ShownUnlessRolledBack { kept, rolled_back } => {
                    let text = if matches!(kind, Loop::Tasks) { rolled_back } else { kept };
                    if observed.shown.contains(text) {
                        continue;
                    }
                    format!("the user never saw {text:?}")
                }
                Expected::Told(text) if !observed.told.contains(text) => format!("the model never saw {text:?}"),
                Expected::Uncommitted(path) if observed.committed.lines().any(|line| line == path) => {
                    format!("{path} was committed")
                }
                Expected::Afterwards { line, prints } => {
                    let ran = sandbox.run("sh", &["-ec", line]);
                    if ran.code == Some(0) && ran.stdout.trim_end() == prints {
                        continue;
                    }
                    format!("`{line}` printed {:?}, not {prints:?}", ran.all())
                }
                _ => continue,
            });
        }
        Ok(())
    }
}
