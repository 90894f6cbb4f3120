//! The words for the working model, and for the one that judges a failure.

use serde::Deserialize;
use serde_json::{Value, json};

use super::state::Progress;
use super::verdict::{MOST_ATTEMPTS, PROMISE};
use crate::plan::task_list::Task;
use crate::text::{head, tail};

const EXCERPT_UNITS: usize = 4_000;

/// What became of earlier attempts.
#[derive(Clone, Copy)]
pub struct Before {
    pub rolls_back: bool,
    /// The model had finished the interrupted one, in the conversation that this prompt goes to.
    pub finished: bool,
}

pub fn for_attempt(task: &Task, progress: &Progress, rules: &str, before: Before) -> String {
    let headings: Vec<_> = [&task.group.name, &task.section].into_iter().filter(|it| !it.is_empty()).cloned().collect();
    let place = if headings.is_empty() { String::new() } else { format!(" (under \"{}\")", headings.join(" / ")) };
    let mut parts = vec![format!("Your task{place}:"), task.text.clone()];
    if let Some(hint) = &progress.hint {
        let edits = if before.rolls_back { "its edits were rolled back" } else { "its edits are still in place" };
        parts.push(format!("An earlier attempt failed, and {edits}. A hint for this one:\n{hint}"));
    }
    if before.finished {
        let advice = "You finished this task, and the run was then cut off. Do not do it again: \
            see whether your work is still in place, and add only what is missing.";
        parts.push(advice.into());
    } else if progress.unfinished {
        parts.push("An earlier attempt was interrupted. Part of the work may be in place, so look first.".into());
    }
    if !rules.is_empty() {
        parts.push(rules.into());
    }
    parts.push(format!("Do only this task. {}", how_to_end()));
    parts.join("\n\n") + &progress.messages
}

pub fn nudge() -> String {
    format!("Your reply did not say that the task is done. Do what remains of it now. {}", how_to_end())
}

pub fn send_back(objection: &str) -> String {
    format!("{objection}\n\n{}", how_to_end())
}

fn how_to_end() -> String {
    format!(
        "Nobody is there to answer questions. When it is done, end your reply with \
         <promise>{PROMISE}</promise> alone on the last line. If you cannot do it, end with <blocked>why</blocked>."
    )
}

#[derive(Deserialize)]
pub struct Triage {
    pub retry: bool,
    pub hint: String,
}

impl Triage {
    pub fn schema() -> Value {
        json!({
            "type": "object",
            "properties": {"retry": {"type": "boolean"}, "hint": {"type": "string"}},
            "required": ["retry", "hint"],
            "additionalProperties": false,
        })
    }

    pub fn question(progress: &Progress, failure: &str, last_words: &str) -> String {
        format!(
            "A coding agent failed attempt {} of {MOST_ATTEMPTS} at a task. Set `retry` to false only if no attempt \
             can succeed without a person. In `hint`, say what went wrong and what to do differently, with the exact \
             names and messages: the next attempt will know nothing else of this one. If you advise no retry, say \
             why.\n\n<task>\n{}\n</task>\n\n<previous_hint>\n{}\n</previous_hint>\n\n<failure>\n{}\n</failure>\n\n\
             <agents_last_message>\n{}\n</agents_last_message>",
            progress.attempts,
            head(&progress.task, EXCERPT_UNITS),
            progress.hint.as_deref().unwrap_or("none"),
            head(failure, EXCERPT_UNITS),
            tail(last_words, EXCERPT_UNITS),
        )
    }
}
