//! The words for the working model, and for the one that judges a failure.

use serde::Deserialize;
use serde_json::{Value, json};

use super::state::Progress;
use super::verdict::{MOST_ATTEMPTS, PROMISE};
use crate::runner::commit_message::SUBJECT_LABEL;
use crate::text::{head, tail};

const EXCERPT_UNITS: usize = 4_000;

/// What became of the last attempt, if it has no verdict.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Before {
    Nothing,
    Interrupted,
    /// The model had finished it, in the conversation that this prompt goes to.
    Finished,
    /// A job finished it, and its work is now in the main tree.
    Arrived,
}

impl Before {
    pub fn interrupted_if(was_interrupted: bool) -> Self {
        if was_interrupted { Self::Interrupted } else { Self::Nothing }
    }
}

/// What the run is like.
pub struct Setting {
    pub rolls_back: bool,
    pub commits: bool,
    pub is_in_job: bool,
    pub rules: String,
}

pub fn for_attempt(brief: String, progress: &Progress, setting: &Setting, before: Before) -> String {
    let mut parts = vec![brief];
    if let Some(hint) = &progress.hint {
        let edits = if setting.rolls_back { "its edits were rolled back" } else { "its edits are still in place" };
        parts.push(format!("An earlier attempt failed, and {edits}. A hint for this one:\n{hint}"));
    }
    let history = match before {
        Before::Nothing => "",
        Before::Interrupted => "An earlier attempt was interrupted. Part of the work may be in place, so look first.",
        Before::Finished => {
            "You finished this task, and the run was then cut off. Do not do it again: \
             see whether your work is still in place, and add only what is missing."
        }
        Before::Arrived => {
            "The task has been done, and its work is in place. Do not do it again, but see to what follows."
        }
    };
    parts.extend([history, &setting.rules].into_iter().filter(|text| !text.is_empty()).map(String::from));
    if setting.is_in_job {
        let advice = "Other tasks run at the same time, each in its own copy of the project. Change only files in \
            your working directory. The check runs once they have been merged into the main copy.";
        parts.push(advice.into());
    }
    if setting.commits {
        parts.push(format!(
            "Make no commit: shipkit does that, with your last reply as the message. Start that reply with a line \
             `{SUBJECT_LABEL} ` and a commit subject, and then say briefly what changed and why."
        ));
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
