//! Whether the programs that shipkit starts are there, and new enough.

use super::{Finding, doubt, problem};
use crate::sys::process::version::{CLAUDE, GIT, Requirement};
use crate::sys::{platform, process};

pub fn examine() -> Vec<Finding> {
    let mut findings = vec![version(&CLAUDE), version(&GIT)];
    let [shell, _] = platform::SHELL;
    if !process::is_installed(shell) {
        findings.push(problem(format!("Checks need `{shell}`, which is missing"), platform::GET_SHELL));
    }
    findings
}

fn version(requirement: &Requirement) -> Finding {
    let Requirement { name, oldest, fix, .. } = requirement;
    match requirement.installed() {
        Ok(version) => match requirement.objection(&version) {
            Some(objection) => problem(objection, *fix),
            None => Finding::Fine(format!("{name} {version}")),
        },
        Err(error) => doubt(
            format!("The version of {name} is unknown: {error:#}"),
            format!("make sure that {oldest} or later is installed"),
        ),
    }
}
