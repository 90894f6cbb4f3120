//! Whether a loop can keep its state here, and what is wrong with those that are here already.

use std::io::Write;
use std::path::Path;

use super::{Finding, problem};
use crate::store::files::DRAFT_PREFIX;
use crate::store::home::Project;
use crate::tools::{platform, process};

pub fn examine(project: &Project) -> Vec<Finding> {
    let mut findings = vec![
        writable("State files", &project.root.join(".shipkit"), "make it a folder that you can write to"),
        writable("Records", project.folder(), "make it writable, or set SHIPKIT_HOME to a folder that is"),
    ];
    let [shell, _] = platform::SHELL;
    if !process::is_installed(shell) {
        findings.push(problem(
            format!("Checks need `{shell}`, which is not on PATH"),
            "on Windows, add Git's bin folder to PATH",
        ));
    }
    findings
}

/// Really writes a byte, since permissions say nothing of a full disk or a read-only mount.
fn writable(what: &str, folder: &Path, cure: &str) -> Finding {
    let nearest = folder.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()).unwrap_or(folder);
    let probe = tempfile::Builder::new().prefix(DRAFT_PREFIX).tempfile_in(nearest);
    match probe.and_then(|mut probe| probe.write_all(b"\n")) {
        Ok(()) => Finding::Fine(format!("{what} can be written to {}", folder.display())),
        Err(error) => problem(format!("{what} cannot be written to {}: {}", nearest.display(), error.kind()), cure),
    }
}
