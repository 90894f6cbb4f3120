//! What a loop's work is held to. Every flag parser builds this, so all loops say the same things about it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::detect::Job;
use super::guard::Guard;
use crate::engine::checks::{Checks, DEFAULT_TIMEOUT};

#[derive(Clone, Debug, Default)]
pub struct Spec {
    pub checks: Option<Checks>,
    /// From `--protect`.
    pub patterns: Vec<String>,
    /// The job of `/shipkit:test`, `:lint` or `:build`.
    pub job: Option<Job>,
    pub guarding: Guarding,
    /// From `--no-baseline`.
    pub skips_baseline: bool,
}

/// What an objection does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Guarding {
    /// From `--no-protect`: there are none.
    Off,
    /// The model is sent back once. What it then keeps is for the user to review.
    #[default]
    Review,
    /// The iteration fails.
    Strict,
}

impl Spec {
    pub fn new(commands: Vec<String>, timeout: Option<Duration>, patterns: Vec<String>) -> Self {
        Self { checks: Checks::new(commands, timeout.unwrap_or(DEFAULT_TIMEOUT)), patterns, ..Self::default() }
    }

    /// Those of `--protect`.
    pub fn guards(&self) -> Vec<Guard> {
        self.patterns.iter().map(|pattern| Guard::Glob(pattern.trim().into())).collect()
    }

    pub(super) fn has_objections(&self) -> bool {
        self.checks.is_some() && self.guarding != Guarding::Off
    }

    /// What the user should know before anything is spent.
    pub(super) fn warnings(&self) -> Vec<String> {
        let filters = self.commands().iter().filter_map(|command| filter_at_end(command));
        filters
            .map(|filter| format!("Take care: a check that ends in `| {filter}` passes whenever {filter} does."))
            .collect()
    }

    /// What the model is told at the start, with `guarded` as the sentence about objections.
    pub(super) fn instructions(&self, guarded: Option<String>) -> String {
        let mut sentences = Vec::new();
        if self.checks.is_some() {
            let commands = self.commands().join("` and `");
            sentences.push(format!("When you end your reply, shipkit runs `{commands}`, which must pass."));
        }
        sentences.extend(guarded);
        sentences
            .extend(self.patterns.iter().map(|pattern| format!("Change no existing file that matches `{pattern}`.")));
        sentences.join(" ")
    }

    pub fn commands(&self) -> &[String] {
        self.checks.as_ref().map_or(&[], |checks| &checks.commands)
    }
}

/// The last stage of a pipeline, if it is one that hides the result of those before it.
fn filter_at_end(command: &str) -> Option<&str> {
    let (_, last) =
        command.rsplit_once('|').filter(|(before, last)| !before.ends_with('|') && !last.contains([';', '&']))?;
    last.split_whitespace().next().filter(|program| matches!(*program, "tail" | "head" | "tee" | "cat"))
}
