//! Whole loops, played against a plan in memory.

use proptest::prelude::*;

use super::*;
use crate::engine::checks::{Checked, FailedExit, Failure};
use crate::engine::evidence::{Findings, Problem};
use crate::engine::outcome::Outcome;
use crate::engine::seeded;
use crate::plan::file::edited;
use crate::text::digest::Digest;

mod cases;

pub const TWO: &str = "- [ ] 1.1 a\n- [ ] 1.2 b\n";

pub struct Game {
    pub options: Options,
    pub progress: Progress,
    pub ledger: Ledger,
    /// Empty if there is no file.
    pub plan: String,
}

impl Game {
    pub fn new(plan: &str, mut options: Options) -> Self {
        options.plan = (!plan.is_empty()).then(|| "plan.md".into());
        let (progress, ledger, changes) = start(&options, read(plan)).unwrap();
        let mut game = Self { options, progress, ledger, plan: plan.into() };
        game.apply(&changes);
        game
    }

    /// Plays an iteration in which the model does each of the comma-separated `moves`.
    pub fn play(&mut self, moves: &str) -> Decision {
        let (mut reply, mut check, mut protected, mut limit) = (String::new(), None, Vec::new(), None);
        for action in moves.split(", ") {
            match action.split_once(' ').unwrap_or((action, "")) {
                ("tick", step) => self.mark(step, 'x'),
                ("untick", step) => self.mark(step, ' '),
                ("fail", step) => self.mark(step, '!'),
                ("skip", step) => self.mark(step, '-'),
                ("delete", step) => self.rewrite(|line| if line.contains(step) { String::new() } else { line.into() }),
                ("add", line) => self.plan.extend([&line.replace('_', "  "), "\n"]),
                ("remark", step) => self.plan = self.plan.replace(step, &format!("{step} (see auth.rs)")),
                ("say", text) => reply = text.into(),
                ("review", text) => reply = format!("<review>{text}</review>"),
                ("promise", _) => reply = "<promise>DONE</promise>".into(),
                ("green", _) => check = Some(Checked::Passed),
                ("red", _) => check = Some(red()),
                ("absent", _) => check = Some(Checked::CannotStart { command: "t".into(), cause: "gone".into() }),
                ("tamper", _) => protected.push(Problem { headline: "tests/a.rs".into(), explanation: String::new() }),
                ("last", _) => limit = Some(Outcome::MaxIterationsReached.because("")),
                ("late", _) => limit = Some(Outcome::TimedOut.because("")),
                ("spent", _) => limit = Some(Outcome::OverBudget.because("")),
                ("edit" | "idle", _) => {}
                other => panic!("unknown move {other:?}"),
            }
        }
        let seen = Observation {
            plan: read(&self.plan),
            reply: &reply,
            promise: Some("DONE"),

            evidence: &Evidence::new(Findings {
                is_failure_expected: true,
                checked: check,
                objections: protected,
                is_idle: !moves.contains("edit"),
                ..Findings::default()
            }),
            limit,
        };
        let decision = judge(&mut self.progress, &mut self.ledger, &self.options, seen);
        self.apply(&decision.changes);
        decision
    }

    /// Gives the turn that it goes on with.
    fn resume(&mut self) -> String {
        let changes = resume(&mut self.progress, &mut self.ledger, &self.options, read(&self.plan));
        self.apply(&changes);
        self.next()
    }

    fn apply(&mut self, changes: &Changes) {
        if !changes.edits.is_empty() {
            self.plan =
                String::from_utf8(edited(self.plan.as_bytes(), Shape::Checklist, &changes.edits).unwrap()).unwrap();
        }
    }

    fn mark(&mut self, step: &str, mark: char) {
        self.rewrite(|line| match line.split_once('[') {
            Some((start, rest)) if step == "all" || rest[3..].split_whitespace().next() == Some(step) => {
                format!("{start}[{mark}{}", &rest[1..])
            }
            _ => line.into(),
        });
    }

    fn rewrite(&mut self, change: impl Fn(&str) -> String) {
        self.plan = self.plan.split_inclusive('\n').map(change).collect();
    }

    /// The ending, or else the turn under way.
    fn next(&self) -> String {
        let name = |step: &StepName| step.number.clone().unwrap_or_else(|| step.title.clone());
        match (&self.progress.ending, &self.progress.turn) {
            (Some(ending), _) => ending.outcome.to_string(),
            (_, Turn::Work { step, approach }) => format!("{approach:?} {}", name(step)),
            (_, Turn::Review { step, cycle }) => format!("Review{cycle} {}", name(step)),
            (_, Turn::Amend { step }) => format!("Amend {}", name(step)),
            (_, turn) => format!("{turn:?}"),
        }
    }

    /// Plays lines of `MOVES => VERDICT LEVEL, NEXT`.
    fn follow(mut self, script: &str) -> Self {
        for line in script.lines().map(str::trim) {
            let (moves, expected) = line.split_once(" => ").unwrap();
            let record = self.play(moves).record;
            let actual = format!("{} {}, {}", record.verdict, record.recovery_level, self.next());
            assert_eq!(actual, expected, "at `{moves}` in\n{script}\nwith\n{}", self.plan);
        }
        self
    }

    fn reason(&self) -> &str {
        &self.progress.ending.as_ref().unwrap().reason
    }
}

fn read(plan: &str) -> Result<Plan, PlanError> {
    if plan.is_empty() { Err(PlanError::Missing) } else { Plan::parse(plan.as_bytes(), Some(Shape::Checklist)) }
}

fn red() -> Checked {
    let (command, exit, signature) = ("make test".into(), FailedExit::Code(1), Digest::of(""));
    Checked::Failed(Failure { command, exit, excerpt: String::new(), signature, log: "log".into() })
}

#[test]
fn what_this_version_stores_can_be_read() {
    let options = r#"{"plan":"plan.md","auto_fix":true,"reflect":true,"verbose":false,"qa":"major"}"#;
    let progress = r#"{"turn":{"work":{"step":{"key":15290026501560318885,"title":"b"},"approach":"retry"}},
        "last":"failure","problem":"the step is not ticked, and the check `make test` failed with exit code 1",
        "check_passed":false,"failures_in_a_row":1,"unfinished_iterations":0,"errors":1,"retries":1,"fixer_calls":0,
        "planner_calls":0,"given_up_in_a_row":0,"unusable_plans":0,"failures":[[15290026501560318885,1]]}"#;
    let ledger = r#"{"keys":[18428517661510140253,15290026501560318885],"states":"xo","names":"1.1 a\nb\n"}"#;
    let record = r#"{"turn":{"work":{"step":{"key":15290026501560318885,"title":"b"},"approach":"build"}},
        "verdict":"failure","problem":"the step is not ticked, and the check `make test` failed with exit code 1",
        "recovery_level":1,"promised":false}"#;
    let mut game = Game::new("- [x] 1.1 a\n- [ ] b\n", Options { qa: Some(Severity::Major), ..Options::default() });
    let played = game.play("red").record;
    assert_eq!(game.options, serde_json::from_str(options).unwrap());
    assert_eq!(game.progress, serde_json::from_str(progress).unwrap());
    assert_eq!(game.ledger, serde_json::from_str(ledger).unwrap());
    assert_eq!(played, serde_json::from_str(record).unwrap());
}

fn any_iteration() -> impl Strategy<Value = String> {
    let action = "(tick|tick|untick|fail|skip) (1\\.[12]a?|all)|delete 1\\.[12] |add - \\[ \\] 1\\.[12]a c|edit|promise|\
                  review (pass|major: x)";
    let actions = prop::collection::vec(proptest::string::string_regex(action).unwrap(), 0..3);
    (actions, "green|red|green, tamper").prop_map(|(actions, check)| [actions, vec![check]].concat().join(", "))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn success_needs_a_passing_check_and_every_step(iterations in prop::collection::vec(any_iteration(), 1..20), qa: bool) {
        let mut game = Game::new(TWO, Options { qa: qa.then_some(Severity::Major), ..Options::default() });
        for moves in iterations {
            game.play(&moves);
            let Some(ending) = &game.progress.ending else { continue };
            if ending.outcome.is_success() {
                let open = if moves.contains("promise") { game.ledger.count(&[StepState::Open]) } else { 0 };
                prop_assert!(moves.ends_with("green"));
                prop_assert_eq!(game.ledger.count(&[StepState::Done]) + open, game.ledger.total());
            }
            break;
        }
    }
}
