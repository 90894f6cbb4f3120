//! What a long plan adds to a stop, as whole processes: `cargo bench --bench plan [-- FILTER]`.

use std::fmt::Write;
use std::time::Duration;

use rig::bench::{build_floor, compare, time};
use rig::hook::Session;
use rig::sandbox::feed;
use rig::{Sandbox, assert_has, sandbox};
use serde_json::json;

const RUNS: usize = 100;
const PLAN: &str = ".caw/task_plan.md";
const STEPS_IN_A_PHASE: usize = 10;

#[derive(Clone, Copy, Debug)]
enum Form {
    Table,
    Checklist,
}

/// A plan loop in which each iteration ticks a step, which is the dearest kind: the books are written too.
struct Loop<'a> {
    session: Session<'a>,
    /// The plan with none of its steps ticked, and with one.
    plans: [String; 2],
}

fn main() {
    let bare = sandbox!();
    let program = build_floor(&bare.root);
    let floor = || {
        let command = bare.command(&program);
        time(|| feed(command, "{}"))
    };
    for form in [Form::Table, Form::Checklist] {
        let sandboxes = [sandbox!(), sandbox!(), sandbox!()];
        let [short, long, longest] =
            [(0, 2), (1, 1_000), (2, 10_000)].map(|(n, steps)| Loop::new(&sandboxes[n], form, steps));
        let added = |by: &Loop| by.stop().saturating_sub(short.stop());
        compare(&format!("{form:?}: a stop with 2 steps / floor"), None, RUNS, floor, || short.stop());
        compare(&format!("{form:?}: added by 1,000 steps / floor"), Some(3.0), RUNS, floor, || added(&long));
        compare(
            &format!("{form:?}: a stop with 10,000 steps / with 1,000"),
            Some(12.0),
            RUNS,
            || long.stop(),
            || longest.stop(),
        );
        compare(
            &format!("{form:?}: added by 10,000 steps / by 1,000"),
            Some(12.0),
            RUNS,
            || added(&long),
            || added(&longest),
        );
    }
}

impl<'a> Loop<'a> {
    fn new(sandbox: &'a Sandbox, form: Form, steps: usize) -> Self {
        let plan = plan(form, steps);
        let ticked = plan.replacen("⏳", "✅", 1).replacen("[ ]", "[x]", 1);
        Self { session: sandbox.session("s"), plans: [plan, ticked] }
    }

    /// Each stop is the first of a new loop, so that all are alike.
    fn stop(&self) -> Duration {
        let Self { session, plans } = self;
        session.sandbox.sh("rm -rf \"$SHIPKIT_HOME\" .shipkit");
        session.sandbox.write(PLAN, &plans[0]);
        let command = json!({"command_name": "shipkit:plan-loop", "command_args": format!("--plan {PLAN}")});
        assert_has(session.send("UserPromptExpansion", &command).feedback(), "Do step 1.1");
        session.sandbox.write(PLAN, &plans[1]);
        let (hook, event) = (session.command(), session.event("Stop", &json!({"last_assistant_message": "Done."})));
        let (event, mut reply) = (event.to_string(), String::new());
        let taken = time(|| reply = feed(hook, &event).stdout);
        assert_has(reply, "Do step 1.2");
        taken
    }
}

/// Each step waits for the one before it, and each phase for the phase before.
fn plan(form: Form, steps: usize) -> String {
    let mut text = String::from("# Task Plan\n");
    for index in 0..steps {
        let (phase, step) = (index / STEPS_IN_A_PHASE + 1, index % STEPS_IN_A_PHASE + 1);
        if step == 1 {
            let after = if phase == 1 { "-".into() } else { format!("phase {}", phase - 1) };
            writeln!(text, "\n### Phase {phase}: Part {phase}\n**Phase Deps**: {after}\n").unwrap();
            if let Form::Table = form {
                text.push_str("| # | Step | Status | Agent | Deps |\n|---|---|---|---|---|\n");
            }
        }
        let after = if step == 1 { "-".into() } else { format!("{phase}.{}", step - 1) };
        let title = format!("Add handler {index} to `src/api.rs`, with tests");
        match form {
            Form::Table => writeln!(text, "| {phase}.{step} | {title} | ⏳ | Builder | {after} |"),
            Form::Checklist => writeln!(text, "- [ ] {phase}.{step} {title} (deps: {after})"),
        }
        .unwrap();
    }
    text
}
