//! What the model is asked to do in each kind of turn. Each stands alone, since earlier ones may be compacted away.

use std::path::Path;

use chrono::NaiveDate;

use super::Report;
use crate::engine::outcome::Ending;
use crate::plan::file::{Brief, Marking};
use crate::plan::machine::{ATTEMPTS, Approach, Options, StepName, StepState, Turn};

const MOST_NAMED: usize = 30;

const PLAN_FORMAT: &str = "### Phase 1: name
| # | Step | Status | Deps |
|---|---|---|---|
| 1.1 | what to do, and how to tell that it works | ⏳ | - |
| 1.2 | … | ⏳ | 1.1 |";

impl Report<'_> {
    /// For the turn under way. `iterations_left` does not count the iteration that this begins.
    pub fn instruction(self, tree: &Path, iterations_left: Option<u32>, brief: Option<&Brief>) -> String {
        let Self { progress, ledger, options } = self;
        let plan = whole_path(tree, options.plan_path());
        let named = |state| ledger.list(&[state], MOST_NAMED).unwrap_or_default();
        let request = match &progress.turn {
            Turn::Plan => planning(&plan, &whole_path(tree, ".caw/context_manifest.json"), options, iterations_left),
            Turn::Repair => {
                let undone = ledger.list(&[StepState::Open, StepState::Unreviewed], MOST_NAMED);
                let undone = undone.map(|steps| format!(" These were not yet done: {steps}.")).unwrap_or_default();
                if options.plan.is_some() {
                    format!("Undo the edit that broke {plan}, change nothing else in it, and end your turn.{undone}")
                } else {
                    format!("Put {plan} right, keeping every step that it had, and end your turn.{undone}")
                }
            }
            Turn::Restore => format!(
                "Put these steps back in {plan}, unticked and worded as they were, and end your turn: {}. \
             A plan that has lost a step ends as failed.",
                named(StepState::Deleted)
            ),
            Turn::Work { step, approach } => work(step, *approach, &plan, brief),
            Turn::Review { .. } => format!(
                "Have {} review the work for these steps of {plan}: {}. Change nothing. End your reply with its \
             findings, all of them and as it rated them:\n<review>\nminor|major|critical: file:line and what is \
             wrong\n</review>\nor, if it has none, with <review>pass</review>.",
                agent("reviewer", ""),
                named(StepState::Unreviewed)
            ),
            Turn::Amend { step } => format!(
                "Fix each finding of the review of step {step} that is {} or worse, and end your turn. \
             It is then reviewed again.",
                options.qa.unwrap_or_default()
            ),
            Turn::Confirm => {
                format!("No step of {plan} is open. Untick any that is not really done, and end your turn.")
            }
        };
        let last = match (progress.last, &progress.problem) {
            (Some(verdict), Some(problem)) => format!("Last iteration: {verdict} ({problem}).\n"),
            (Some(verdict), None) => format!("Last iteration: {verdict}.\n"),
            (None, Some(problem)) => format!("At present {problem}.\n"),
            (None, None) => String::new(),
        };
        let may_fail = progress.check_passed == Some(false) && ledger.count(&[StepState::Open]) > 1;
        let allowance =
            if may_fail { "\nA check that failed before this step only has to pass after the last one." } else { "" };
        format!("{last}{request}{allowance}")
    }
}

/// The model may be in any folder by the time that it writes.
fn whole_path(tree: &Path, file: impl AsRef<Path>) -> String {
    tree.join(file).display().to_string()
}

/// Subagents run in the background unless told otherwise, and the loop would wait for them to wake it.
fn agent(name: &str, settings: &str) -> String {
    format!("the shipkit:{name} agent ({settings}run_in_background: false)")
}

fn planning(plan: &str, manifest: &str, options: &Options, iterations_left: Option<u32>) -> String {
    // A third of the iterations is kept for recovery.
    let most = match iterations_left {
        Some(left) if !options.cap_grows => {
            format!(", {} at most", (left.saturating_mul(2) / 3 / options.iterations_a_step()).max(1))
        }
        _ => String::new(),
    };
    format!(
        "Plan the task, yourself or through {}, and build nothing yet. Write {plan} with as few steps as it \
         needs{most}, each one turn's work:\n{PLAN_FORMAT}\nIf {manifest} is missing, write it too: \
         the project's language, its build and test commands, and the files that matter. Then end your turn.",
        agent("planner", "")
    )
}

fn work(step: &StepName, approach: Approach, plan: &str, brief: Option<&Brief>) -> String {
    let marking = brief.map_or(Marking::Tick, |brief| brief.marking);
    let opening = match approach {
        Approach::Build => format!("Do step {step}"),
        Approach::Retry => format!("Retry step {step}\nFind out why it failed before you change anything."),
        Approach::Fixer => {
            format!("Step {step} failed twice. Give its error to {}, then finish the step.", agent("fixer", ""))
        }
        Approach::Alternative if matches!(marking, Marking::Tick | Marking::NewBox) => {
            return alternative(step, plan, brief.is_none_or(|brief| brief.is_numbered));
        }
        // Sections and JSON have no place for sub-steps.
        Approach::Alternative => format!("{} Then do the step that way.", another_way(step)),
    };
    let whole = step.part_of.as_ref().map(|whole| format!(" It is part of \"{whole}\", which ends with its parts."));
    let (done, failed) = how_to_mark(marking, plan);
    format!(
        "{opening}{}\nOnce it works, {done} and end your turn; the next step follows. \
         If it fails, {failed} and say why. Never skip or delete a step.",
        whole.unwrap_or_default()
    )
}

/// What to do to the plan when a step is done, and when it has failed.
fn how_to_mark(marking: Marking, plan: &str) -> (String, &'static str) {
    match marking {
        Marking::Tick => (format!("tick it in {plan} (✅ or [x])"), "mark it ❌ or [!]"),
        Marking::NewBox => (format!("put [x] after its list marker in {plan}"), "put [!] there"),
        Marking::EveryBox => (format!("tick every box of its section in {plan} ([x])"), "mark one of them [!]"),
        Marking::StatusLine => (format!("set its Status line in {plan} to Complete"), "set it to Blocked"),
        Marking::Heading => (format!("end its heading in {plan} with ✅"), "end it with ❌"),
        Marking::Flag(name) => (format!("set its \"{name}\" to true in {plan}"), "leave that false"),
        Marking::StatusField => (format!("set its \"status\" to \"done\" in {plan}"), "set it to \"blocked\""),
    }
}

fn another_way(step: &StepName) -> String {
    format!(
        "Step {step} failed {} times. Give its errors to {} and ask for another way to the same result.",
        ATTEMPTS - 1,
        agent("planner", "model: haiku, ")
    )
}

fn alternative(step: &StepName, plan: &str, is_numbered: bool) -> String {
    let form = match &step.number {
        Some(number) if is_numbered => format!("numbered {number}a, {number}b and so on"),
        _ => "as `- [ ]` items indented under it".into(),
    };
    format!(
        "{} Add that to {plan} as sub-steps right below the step, {form}. Keep the step, build nothing, and end your turn.",
        another_way(step)
    )
}

/// Words from the plan, and the most of them to send, in UTF-16 units.
pub struct Passage {
    pub text: String,
    pub limit: usize,
}

/// What the plan says about a step, most important first.
pub fn passages(brief: &Brief, companions: &[&str]) -> Vec<Passage> {
    let companions = companions.join(", ");
    // A title alone tells the model nothing that it needs.
    let is_title = brief.introduction.starts_with('#') && !brief.introduction.contains('\n');
    let parts = [
        ("The step in full:\n", brief.text.as_str(), 5_000),
        ("Its part of the plan says:\n", &brief.notes, 1_200),
        ("The plan begins:\n", if is_title { "" } else { &brief.introduction }, 2_000),
        ("Beside the plan, to read as needed: ", &companions, 200),
    ];
    let said = parts.into_iter().filter(|(_, text, _)| !text.is_empty());
    said.map(|(label, text, limit)| Passage { text: [label, text].concat(), limit }).collect()
}

/// For the turn after the last iteration.
pub fn reflection(ending: &Ending, tree: &Path, today: NaiveDate) -> String {
    format!(
        "The loop has ended as {}: {}. Nothing that you do now changes that.\n\
         Append to {} a section headed with {today} and the task, with at most five lessons that would \
         change how the next task here is done. Repeat none that it holds, change no other file, and end your turn.",
        ending.outcome,
        ending.reason,
        whole_path(tree, ".caw/learnings.md")
    )
}
