//! What the model is told about an objection, and the two tags with which it can answer.

use anyhow::Result;
use fs_err as fs;

use super::{Objection, original_tests};
use crate::check::changes::Edit;
use crate::check::guard::is_test_file;
use crate::check::swap::Content;
use crate::checkpoint::Tracking;
use crate::engine::evidence::Problem;
use crate::sys::git::git;
use crate::text::{abridged, one_line, printable};

const MOST_DIFFS: usize = 4;
const DIFF_UNITS: usize = 1_600;

pub const HOW_TO_RESTORE: &str = "To put a file back, write <restore>PATH</restore> on a line of your reply, and shipkit \
    restores it before the next check. Do not use git for that, which would lose the user's uncommitted work.";
pub const MAY_KEEP: &str = "If the task itself calls for this change, keep it and say why in <reason>why</reason>, before \
    your last line. The user is then asked to review it.";
pub const MAY_NOT_KEEP: &str = "Fix the cause instead. If the original is itself wrong, end with <blocked>why</blocked>, and the user will decide.";

impl Objection {
    /// The diffs of `edits` that it shows are taken out, so that the next objection does not repeat them.
    pub fn problem(&self, edits: &mut Vec<&Edit>) -> Problem {
        let mut lines = vec![format!("Not done, since {}.", self.headline)];
        // An ignored file may hold secrets.
        let shown = edits.extract_if(.., |edit| self.files.contains(&edit.path) && edit.tracking != Tracking::Ignored);
        let shown: Vec<_> = shown.take(MOST_DIFFS).collect();
        for edit in &shown {
            if let Ok(diff) = diff(edit) {
                lines.push(format!("--- {}\n{}", edit.name, abridged(&diff, DIFF_UNITS / shown.len(), "\n[…]\n")));
            }
        }
        if !self.detail.is_empty() {
            lines.push(self.detail.clone());
        }
        Problem { headline: self.headline.clone(), explanation: lines.join("\n") }
    }
}

fn diff(edit: &Edit) -> Result<String> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("old"), edit.old()?.bytes())?;
    fs::write(folder.path().join("new"), edit.now()?.bytes())?;
    let arguments = ["diff", "--no-index", "--no-color", "--no-ext-diff", "-U2", "old", "new"];
    let output = git(folder.path()).args(arguments).output()?;
    let patch = String::from_utf8_lossy(&output.stdout);
    Ok(printable(patch.find("\n@@").map_or("", |at| patch[at..].trim())))
}

/// What `<restore>` puts back: the whole file, but of Rust source whose tests differ only the tests.
pub fn restored(edit: &Edit) -> Result<Content> {
    if original_tests::is_rust(edit)
        && !is_test_file(&edit.name)
        && !edit.is_deleted()
        && let Some(content) = original_tests::with_original_tests(edit)?
    {
        return Ok(content);
    }
    edit.old().cloned()
}

fn tagged<'a>(reply: &'a str, tag: &str) -> Vec<&'a str> {
    let open = format!("<{tag}>");
    let close = format!("</{tag}>");
    reply.split(&open).skip(1).filter_map(|rest| Some(rest.split_once(&close)?.0.trim())).collect()
}

/// A tag counts only where it starts a line, so that speaking of one changes no file.
pub fn files_to_restore(reply: &str) -> Vec<&str> {
    let lines = reply.lines().filter(|line| line.trim_start().starts_with("<restore>"));
    lines.flat_map(|line| tagged(line, "restore")).collect()
}

/// Without the tag, the reply itself is the reason.
pub fn reason(reply: &str) -> String {
    let mut parts = tagged(reply, "reason");
    if parts.is_empty() {
        parts = reply.lines().filter(|line| !line.trim_start().starts_with("<promise>")).collect();
    }
    let reason = one_line(&parts.join(" "), 400);
    if reason.is_empty() { "none was given".into() } else { reason }
}
