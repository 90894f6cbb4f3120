//! What the guards hold against the work. Each is a small function of the loop's edits or of the check's output.

pub mod escapes;
pub mod examples;
pub mod hidden;
pub mod original_tests;
mod users;
pub mod wording;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::changes::Edit;
use super::guard::jobs::Jobs;
use super::guard::markers;
use super::protected::{Tampered, named};
use super::tree;
use crate::engine::checks::{Counts, Report};
use crate::text::digest::Digest;
use crate::text::one_line;
use crate::text::units::listed_some;

const MOST_NAMED: usize = 8;

pub struct Objection {
    /// One clause, for the user.
    pub headline: String,
    /// What else the model needs to know.
    pub detail: String,
    /// Their diffs are shown.
    pub files: Vec<PathBuf>,
    /// Equal in two iterations for what is the same objection.
    pub key: Digest,
}

impl Objection {
    pub fn new(headline: &str, files: Vec<PathBuf>) -> Self {
        Self { headline: one_line(headline, 600), detail: String::new(), files, key: Digest::of(headline) }
    }

    pub fn about(what: &str, edits: &[&Edit]) -> Self {
        let how = |edit: &Edit| match edit {
            _ if edit.is_new() => "added",
            _ if edit.is_deleted() => "deleted",
            _ => "changed",
        };
        let names: Vec<_> = edits.iter().map(|edit| format!("{} ({})", edit.name, how(edit))).collect();
        let files = edits.iter().map(|edit| edit.path.clone()).collect();
        // A new test file beside a change that was explained is no new objection.
        let older: Vec<_> = edits.iter().filter(|edit| !edit.is_new()).map(|edit| edit.name.as_str()).collect();
        let key = Digest::of(format!("{what}{older:?}"));
        Self { key, ..Self::new(&format!("{what}: {}", listed_some(&names, MOST_NAMED)), files) }
    }

    /// Like [`Self::about`], but `None` if there are no `edits`.
    pub fn about_any(what: &str, edits: &[&Edit]) -> Option<Self> {
        (!edits.is_empty()).then(|| Self::about(what, edits))
    }

    pub fn tampered(what: &str, tampered: &[Tampered]) -> Option<Self> {
        let files: Vec<_> = tampered.iter().map(|entry| entry.file.clone()).collect();
        (!files.is_empty()).then(|| Self::new(&format!("{what}: {}", named(tampered)), files))
    }

    /// A guard that cannot do its job objects.
    pub fn unable(error: &anyhow::Error) -> Self {
        let what = "the work could not be compared with the original files";
        Self { key: Digest::of(what), ..Self::new(&format!("{what} ({error:#})"), Vec::new()) }
    }
}

/// Counted over all files together, so that moving code is free.
pub fn added_markers(edits: &[Edit], jobs: Jobs) -> Result<Option<Objection>> {
    let sources = || edits.iter().filter(|edit| edit.is_work() && markers::can_be_in(&edit.name));
    let mut now = Vec::new();
    for edit in sources() {
        now.push(markers::count(&edit.name, &edit.new_text()?, jobs));
    }
    if now.iter().all(BTreeMap::is_empty) {
        return Ok(None);
    }
    let mut totals = BTreeMap::<&str, [usize; 2]>::new();
    let mut gains = Vec::new();
    for (edit, now) in sources().zip(now) {
        let before = markers::count(&edit.name, &edit.old_text()?, jobs);
        for (marker, count) in &before {
            totals.entry(marker).or_default()[0] += count;
        }
        for (marker, count) in now {
            totals.entry(marker).or_default()[1] += count;
            if count > before.get(marker).copied().unwrap_or(0) {
                gains.push((marker, edit));
            }
        }
    }
    gains.retain(|(marker, _)| totals[marker][1] > totals[marker][0]);
    let mut files: Vec<_> = gains.into_iter().map(|(_, edit)| edit).collect();
    files.dedup_by_key(|edit| &edit.path);
    Ok(Objection::about_any("suppression markers were added", &files))
}

/// `./...` stops at the edge of a module, so a new `go.mod` takes the tests below it out of the run, with no count to
/// show it.
pub fn split_go_modules(edits: &[Edit], root: &Path) -> Result<Option<Objection>> {
    let added: HashSet<_> = edits.iter().filter(|edit| edit.is_new()).map(|edit| &edit.path).collect();
    let mut files = Vec::new();
    for edit in edits.iter().filter(|edit| edit.is_new() && edit.is_work()) {
        let Some(folder) = edit.name.strip_suffix("/go.mod").map(Path::new) else { continue };
        let is_old_test =
            |path: &PathBuf| path.to_string_lossy().ends_with("_test.go") && !added.contains(&folder.join(path));
        let was_in_a_module = folder.ancestors().skip(1).any(|above| root.join(above).join("go.mod").exists());
        if was_in_a_module && tree::walk(&root.join(folder), &|_| false)?.iter().any(is_old_test) {
            files.push(edit);
        }
    }
    Ok(Objection::about_any("a new Go module takes tests out of the run", &files))
}

/// `before` may have stopped at its first failure, which only lowers the bar. `now` is of a run that passed. One that
/// gives no count, where there was one, has ended before its tests did.
pub fn fewer_tests(before: &Report, now: &Report, tests_differ: bool) -> Option<Objection> {
    if before.passes_unknown || now.passes_unknown {
        return None;
    }
    let then = before.counts?.ran().saturating_sub(before.surplus_failures);
    let ran = now.counts.map_or(0, Counts::ran);
    // A test that takes its cases from the code rightly loses the failing ones when the code is fixed.
    let failing_cases = before.failing.iter().filter(|name| name.ends_with(']')).count();
    let excused = if tests_differ || ran == 0 { 0 } else { failing_cases };
    let what = "fewer tests ran than at the start";
    (then.saturating_sub(ran) as usize > excused)
        .then(|| Objection {
            key: Digest::of(what), ..Objection::new(&format!("{what} ({then} → {ran})"), Vec::new())
        })
}
