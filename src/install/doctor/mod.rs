//! `shipkit doctor`: names each cause of a loop that will not run, with its fix. It changes nothing.

mod claude;
mod programs;
mod project;

use std::process::ExitCode;

use anyhow::Result;

use crate::journal::home::Project;
use crate::sys::platform::with_plain_paths;
use crate::sys::terminal::{BAD, DIM, GOOD, PLAIN, Styled, WARY, say};
use crate::text::units::counted;

enum Finding {
    Fine(String),
    /// It may be as the user wants it, or it could not be checked.
    Doubt {
        what: String,
        fix: String,
    },
    Problem {
        what: String,
        fix: String,
    },
}

fn doubt(what: impl Into<String>, fix: impl Into<String>) -> Finding {
    Finding::Doubt { what: what.into(), fix: fix.into() }
}

fn problem(what: impl Into<String>, fix: impl Into<String>) -> Finding {
    Finding::Problem { what: what.into(), fix: fix.into() }
}

pub fn main() -> Result<ExitCode> {
    let project = Project::around(&std::env::current_dir()?)?;
    let mut findings = programs::examine();
    findings.extend(claude::examine(&project.root)?);
    findings.extend(project::examine(&project));
    for finding in &findings {
        say(line(finding));
    }
    let problems = findings.iter().filter(|finding| matches!(finding, Finding::Problem { .. })).count();
    if problems == 0 {
        say("\nNo problems found.");
        return Ok(ExitCode::SUCCESS);
    }
    say(format!("\n{} found.", counted(problems, "problem")));
    Ok(ExitCode::FAILURE)
}

fn line(finding: &Finding) -> Styled {
    let with_fix =
        |mark: Styled, what: &str, fix| mark.and(PLAIN, with_plain_paths(what)).and(DIM, "\n  fix: ").and(PLAIN, fix);
    match finding {
        Finding::Fine(what) => Styled::new(GOOD, "✓ ").and(PLAIN, with_plain_paths(what)),
        Finding::Doubt { what, fix } => with_fix(Styled::new(WARY, "! "), what, fix),
        Finding::Problem { what, fix } => with_fix(Styled::new(BAD, "✗ "), what, fix),
    }
}
