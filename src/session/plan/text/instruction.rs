//! What the model is asked to do in each kind of turn. Each stands alone, since earlier ones may be compacted away.

use std::path::Path;

use chrono::NaiveDate;

use super::Report;
use crate::engine::outcome::Ending;
use crate::plan::machine::{ATTEMPTS, Approach, Options, StepName, StepState, Turn};

const MOST_NAMED: usize = 30;

const PLAN_FORMAT: &str = "### Phase 1: name
| # | Step | Status | Deps |
|---|---|---|---|
| 1.1 | what to do, and how to tell that it works | ⏳ | - |
| 1.2 | … | ⏳ | 1.1 |";

impl Report<'_> {
    /// For the turn under way. `iterations_left` does not count the iteration that this begins.
    pub fn instruction(self, tree: &Path, iterations_left: Option<u32>) -> String {
        let Self { progress, ledger, options } = self;
        let plan = whole_path(tree, options.plan_path());
        let named = |state| ledger.list(&[state], MOST_NAMED).unwrap_or_default();
        let request = match &progress.turn {
            Turn::Plan => planning(&plan, &whole_path(tree, ".caw/context_manifest.json"), options, iterations_left),
            Turn::Mend => {
                let undone = ledger.list(&[StepState::Open, StepState::Unreviewed], MOST_NAMED);
                let undone = undone.map(|steps| format!(" These were not yet done: {steps}.")).unwrap_or_default();
                format!("Put {plan} right, keeping every step that it had, and end your turn.{undone}")
            }
            Turn::Restore => format!(
                "Put these steps back in {plan}, unticked and worded as they were, and end your turn: {}. \
             A plan that has lost a step ends as failed.",
                named(StepState::Deleted)
            ),
            Turn::Work { step, approach } => work(step, *approach, &plan),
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
        let allowance = if may_fail { "\nThe check need pass only once the last step is done." } else { "" };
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
    let iterations_a_step = if options.qa.is_some() { 2 } else { 1 };
    let most = iterations_left.map(|iterations| (iterations.saturating_mul(2) / 3 / iterations_a_step).max(1));
    let most = most.map(|most| format!(", {most} at most")).unwrap_or_default();
    format!(
        "Plan the task, yourself or through {}, and build nothing yet. Write {plan} with as few steps as it \
         needs{most}, each one turn's work:\n{PLAN_FORMAT}\nIf {manifest} is missing, write it too: \
         the project's language, its build and test commands, and the files that matter. Then end your turn.",
        agent("planner", "")
    )
}

fn work(step: &StepName, approach: Approach, plan: &str) -> String {
    let opening = match approach {
        Approach::Build => format!("Do step {step}\nIf it is large, you may give it to {}.", agent("builder", "")),
        Approach::Retry => format!("Retry step {step}\nFind out why it failed before you change anything."),
        Approach::Fixer => {
            format!("Step {step} failed twice. Give its error to {}, then finish the step.", agent("fixer", ""))
        }
        Approach::Alternative => return alternative(step, plan),
    };
    let whole = step.part_of.as_ref().map(|whole| format!(" It is part of \"{whole}\", which ends with its parts."));
    format!(
        "{opening}{}\nOnce it works, tick it in {plan} (✅ or [x]) and end your turn; the next step follows. \
         If it fails, mark it ❌ or [!] and say why. Never skip or delete a step.",
        whole.unwrap_or_default()
    )
}

fn alternative(step: &StepName, plan: &str) -> String {
    let form = match &step.number {
        Some(number) => format!("numbered {number}a, {number}b and so on"),
        None => "as `- [ ]` items indented under it".into(),
    };
    format!(
        "Step {step} failed {} times. Give its errors to {} and ask for another way to the same result. \
         Add that to {plan} as sub-steps right below the step, {form}. Keep the step, build nothing, and end your turn.",
        ATTEMPTS - 1,
        agent("planner", "model: haiku, ")
    )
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
