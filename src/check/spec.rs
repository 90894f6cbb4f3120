//! What a loop's work is held to. Every flag parser builds this, so all loops say the same things about it.

use std::time::Duration;

use super::guard::Guard;
use crate::engine::checks::{Checks, DEFAULT_TIMEOUT};

#[derive(Clone, Debug, Default)]
pub struct Spec {
    pub checks: Option<Checks>,
    /// From `--protect`.
    pub patterns: Vec<String>,
    /// What shipkit protects by itself.
    pub default_guards: Vec<Guard>,
}

impl Spec {
    pub fn new(commands: Vec<String>, timeout: Option<Duration>, patterns: Vec<String>) -> Self {
        Self { checks: Checks::new(commands, timeout.unwrap_or(DEFAULT_TIMEOUT)), patterns, default_guards: Vec::new() }
    }

    pub fn guards(&self) -> Vec<Guard> {
        let patterns = self.patterns.iter().map(|pattern| Guard::Glob(pattern.trim().into()));
        self.default_guards.iter().cloned().chain(patterns).collect()
    }

    /// What the user should know before anything is spent.
    pub(super) fn warnings(&self) -> Vec<String> {
        let filters = self.commands().iter().filter_map(|command| filter_at_end(command));
        filters
            .map(|filter| format!("Take care: a check that ends in `| {filter}` passes whenever {filter} does."))
            .collect()
    }

    /// What the model is told at the start. Empty if there is no check and no guard.
    pub fn instructions(&self) -> String {
        let mut sentences = Vec::new();
        if self.checks.is_some() {
            let commands = self.commands().join("` and `");
            sentences.push(format!("When you end your reply, shipkit runs `{commands}`, which must pass."));
        }
        if !self.default_guards.is_empty() {
            sentences
                .push("Existing tests and the check's configuration may be protected; a change to those fails.".into());
        }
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
