//! The flags that both runners have.

use std::time::Duration;

use super::claude::Timeouts;
use crate::check::guard::Guard;
use crate::check::{Guarding, Spec};
use crate::engine::checks::DEFAULT_TIMEOUT;
use crate::text::units::{format_duration, parse_duration};

#[derive(clap::Args)]
pub struct Supervision {
    /// A shell command that must pass for the work to count as done (repeatable)
    #[arg(long, value_name = "COMMAND", value_parser = words)]
    check: Vec<String>,
    #[arg(help = with_default("How long each check may take", DEFAULT_TIMEOUT))]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    check_timeout: Option<Duration>,
    /// Files that must not change, as a .gitignore pattern (repeatable)
    #[arg(long, value_name = "GLOB", value_parser = pattern)]
    protect: Vec<String>,
    /// Allow changes that weaken the check; --protect still applies
    #[arg(long)]
    no_protect: bool,
    /// Do not run the check before the work
    #[arg(long)]
    no_baseline: bool,
    #[arg(help = with_default("How long each call of claude may take", Timeouts::default().total))]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    timeout: Option<Duration>,
    #[arg(help = "A command to run when the loop ends or needs you, or `off` [default: $SHIPKIT_NOTIFY]")]
    #[arg(long, value_name = "COMMAND", value_parser = words)]
    pub notify: Option<String>,
}

impl Supervision {
    pub fn spec(&self) -> Spec {
        Spec {
            guarding: if self.no_protect { Guarding::Off } else { Guarding::Review },
            skips_baseline: self.no_baseline,
            ..Spec::new(self.check.clone(), self.check_timeout, self.protect.clone())
        }
    }

    pub fn call_timeout(&self) -> Duration {
        self.timeout.unwrap_or(Timeouts::default().total)
    }
}

pub fn with_default(help: &str, default: Duration) -> String {
    format!("{help} [default: {}]", format_duration(default))
}

/// An unset shell variable must not become an empty prompt, or a check that always passes.
pub fn words(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it is empty") } else { Ok(text.into()) }
}

pub fn pattern(text: &str) -> Result<String, String> {
    Guard::glob(text).map(|_| text.into())
}
