//! Tells a command that cannot start from one that ran and failed.
//!
//! Exit code 127 alone does not: `npm test` passes it on from a script that the model can fix. But a shell starts
//! its messages with its own name, so the one that reads the user's command is given a name that no other has.

use std::path::Path;

use crate::sys::git;
use crate::sys::platform::SHELL;
use crate::sys::process::Process;
use crate::text::one_line;

pub const SHELL_NAME: &str = "shipkit-check";
const NOT_EXECUTABLE: i32 = 126;
const NOT_FOUND: i32 = 127;

/// What that shell said: `1: pytset: not found` from dash, `line 1: pytset: command not found` from bash.
pub struct Complaint(String);

impl Complaint {
    pub fn in_line(line: &[u8]) -> Option<Self> {
        let said = line.strip_prefix(SHELL_NAME.as_bytes())?.strip_prefix(b": ")?;
        Some(Self(one_line(&String::from_utf8_lossy(said), 500)))
    }

    /// uv and poetry look for the program themselves. Only one that `command` names is the user's mistake.
    pub fn of_launcher(line: &[u8], command: &str) -> Option<Self> {
        let (launcher, program) = match line.strip_prefix(b"error: Failed to spawn: ") {
            Some(program) => ("uv", program),
            None => ("poetry", line.strip_prefix(b"Command not found: ")?),
        };
        let program = str::from_utf8(program).ok()?.trim_matches('`');
        let words = command.split(|c: char| c.is_whitespace() || ";&|()'\"".contains(c));
        let mut from_launcher = words.skip_while(|word| word.rsplit('/').next() != Some(launcher));
        // A script of the project may be what the task is to write.
        let is_tool = !program.contains(['/', '.']);
        (is_tool && from_launcher.any(|word| word == program))
            .then(|| Self(format!("{launcher}: {program}: not found")))
    }

    /// What is wrong with `command` itself, if no work on the project can put it right.
    pub fn cannot_start(&self, command: &str, code: i32, folder: &Path) -> Option<String> {
        let program = self.0.rsplit(": ").nth(1).unwrap_or(command);
        // `pytset | tail` exits 0 and proves nothing; `nextest || cargo test` expects the first to be missing.
        let hidden_by_a_later_command = self.0.ends_with("not found") && !command.contains("||");
        // A file in the project may be the very thing that the task is to write or build.
        let file = Some(folder.join(program)).filter(|file| program.contains('/') && file.starts_with(folder));
        if code == NOT_FOUND || hidden_by_a_later_command {
            (file.is_none() || code == 0).then(|| format!("`{program}` was not found"))
        } else if code == NOT_EXECUTABLE {
            // Claude's Write tool sets no execute bit.
            let is_new =
                file.is_some_and(|file| git::tree_root(folder).is_some() && git::tracks(&file).is_ok_and(|is| !is));
            (!is_new).then(|| format!("`{program}` is not executable"))
        } else {
            syntax_error(command, folder)
        }
    }
}

fn syntax_error(command: &str, folder: &Path) -> Option<String> {
    let parsed = Process::new(SHELL[0], folder).args(["-n", SHELL[1], "--", command]).output().ok()?;
    let rejected = parsed.exit.code().is_some_and(|code| code != 0);
    rejected.then(|| format!("the shell cannot read it ({})", one_line(&String::from_utf8_lossy(&parsed.stderr), 300)))
}
