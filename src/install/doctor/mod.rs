//! `shipkit doctor`: names each cause of a loop that will not run, with its cure. It changes nothing.

mod claude;
mod project;

use std::process::ExitCode;

use anyhow::Result;

use crate::journal::home::Project;
use crate::sys::terminal::{BAD, DIM, GOOD, PLAIN, Styled, WARY, say};
use crate::text::units::counted;

#[derive(clap::Args)]
pub struct Flags {}

enum Finding {
    Fine(String),
    /// It may be as the user wants it, or it could not be checked.
    Doubt {
        what: String,
        cure: String,
    },
    Problem {
        what: String,
        cure: String,
    },
}

fn doubt(what: impl Into<String>, cure: impl Into<String>) -> Finding {
    Finding::Doubt { what: what.into(), cure: cure.into() }
}

fn problem(what: impl Into<String>, cure: impl Into<String>) -> Finding {
    Finding::Problem { what: what.into(), cure: cure.into() }
}

pub fn main(_flags: &Flags) -> Result<ExitCode> {
    let project = Project::around(&std::env::current_dir()?)?;
    let mut findings = claude::examine(&project.root)?;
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
    let with_cure = |mark: Styled, what, cure| mark.and(PLAIN, what).and(DIM, "\n  fix: ").and(PLAIN, cure);
    match finding {
        Finding::Fine(what) => Styled::new(GOOD, "✓ ").and(PLAIN, what),
        Finding::Doubt { what, cure } => with_cure(Styled::new(WARY, "! "), what, cure),
        Finding::Problem { what, cure } => with_cure(Styled::new(BAD, "✗ "), what, cure),
    }
}
