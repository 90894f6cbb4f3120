//! Whether a loop can keep its state here, and what is wrong with those that are here already.

use std::io::Write;
use std::path::Path;

use chrono::Utc;

use super::{Finding, doubt, problem};
use crate::journal::home::Project;
use crate::session::notices::{fix_for, why_held};
use crate::session::scan::{self, Found, Hold, LoopStatus};
use crate::session::state_files::FOLDER;
use crate::sys::files::DRAFT_PREFIX;
use crate::sys::{git, platform};
use crate::text::units::counted;

pub fn examine(project: &Project) -> Vec<Finding> {
    let mut findings = if platform::in_claude_sandbox() {
        // The hook runs outside the sandbox, so what cannot be done here says nothing about it.
        vec![doubt(
            "Claude Code's sandbox hides which folders the hook can write to, and which sessions are running",
            "run `shipkit doctor` in your own terminal",
        )]
    } else {
        vec![
            writable("State files", &project.root.join(FOLDER), "make it a folder that you can write to"),
            writable("Records", project.folder(), "make it writable, or set SHIPKIT_HOME to a folder that is"),
        ]
    };
    // Records that cannot be written mostly cannot be read either, and that is one problem.
    match scan::of_project(project, &[]) {
        Ok(loops) => findings.extend(state_files(project, &loops)),
        Err(_) if !matches!(findings.last(), Some(Finding::Fine(_))) => {}
        Err(error) => findings.push(problem(format!("The records cannot be read: {error:#}"), "make them readable")),
    }
    findings
}

fn state_files(project: &Project, loops: &[Found]) -> Vec<Finding> {
    let faults: Vec<_> = loops.iter().filter_map(|found| fault(project, found)).collect();
    match loops.iter().filter_map(Found::file).count() {
        count @ 1.. if faults.is_empty() => vec![Finding::Fine(format!("{} in order", counted(count, "state file")))],
        _ => faults,
    }
}

fn fault(project: &Project, found: &Found) -> Option<Finding> {
    let path = &found.file()?.path;
    let name = found.name();
    let file = path.strip_prefix(&project.root).unwrap_or(path).display();
    let untrack = "take it out of git with `git rm --cached`";
    Some(match found.status(project, None, Utc::now()) {
        LoopStatus::Broken(cause) => problem(format!("{file} is broken: {cause}"), "fix the file, or delete it"),
        LoopStatus::Held(hold) => {
            let (label, fix) = match hold {
                Hold::Tracked => ("tracked", format!("{untrack}. {}", fix_for(name, &hold))),
                Hold::Orphaned => ("orphaned", fix_for(name, &hold)),
                _ => ("not being run", fix_for(name, &hold)),
            };
            problem(format!("{file} is {label}: {}", why_held(&hold)), fix)
        }
        _ if git::tracks(path).unwrap_or(false) => {
            doubt(format!("{file} is tracked by git, so a checkout or a stash can change or remove it"), untrack)
        }
        LoopStatus::Paused(reason) => doubt(format!("{file} is paused: {reason}"), format!("/shipkit:resume {name}")),
        _ => return None,
    })
}

/// Really writes a byte, since permissions say nothing of a full disk or a read-only mount.
fn writable(what: &str, folder: &Path, fix: &str) -> Finding {
    let nearest = folder.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()).unwrap_or(folder);
    let probe = tempfile::Builder::new().prefix(DRAFT_PREFIX).tempfile_in(nearest);
    match probe.and_then(|mut probe| probe.write_all(b"\n")) {
        Ok(()) => Finding::Fine(format!("{what} can be written to {}", folder.display())),
        Err(error) => problem(format!("{what} cannot be written to {}: {}", nearest.display(), error.kind()), fix),
    }
}
