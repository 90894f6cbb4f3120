//! Gathers the objections to an iteration, and decides what each of them does.

use std::path::PathBuf;

use anyhow::Result;

use super::Verifier;
use super::verify::Look;
use crate::check::changes::originals::Edit;
use crate::check::command::Ran;
use crate::check::guard::jobs::without_lints;
use crate::check::objections::{self, Objection, hidden, original_tests, wording};
use crate::check::protected::{ProtectedFiles, Tampered, blame_the_check};
use crate::check::spec::Guarding;
use crate::check::swap::{self, Content, Saved, StandIn};
use crate::engine::checks::{Checked, Checks, Report};
use crate::engine::evidence::{Findings, KeptChange};
use crate::text::abridged;

/// Each costs a run of the check.
const MOST_CANARIES: usize = 2;
const EXCERPT_UNITS: usize = 1_500;

/// The guarded files that differ from the start.
pub(super) struct Tampering {
    protected: Vec<Tampered>,
    settings: Vec<Tampered>,
}

/// The runs of the check beyond the first, and what came of them.
#[derive(Default)]
struct ExtraRuns {
    objections: Vec<Objection>,
    saved: Vec<PathBuf>,
    were_made: bool,
    was_interrupted: bool,
}

impl Verifier {
    pub(super) fn edits(&self) -> Result<Vec<Edit>> {
        match &self.memory.originals.origin {
            Some(origin) if self.spec.has_objections() || !self.spec.patterns.is_empty() => {
                let mut edits = self.changes.edits(origin)?;
                edits.retain(|edit| !self.memory.originals.excused.contains(&edit.path));
                Ok(edits)
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Puts back the files that the last objections named, if the model asks for that.
    pub(super) fn restore_as_asked(&mut self, reply: &str) {
        let asked = wording::files_to_restore(reply);
        if asked.is_empty() {
            return;
        }
        for edit in self.edits().unwrap_or_default() {
            let is_asked = asked.iter().any(|path| self.root.join(path) == self.root.join(&edit.path));
            if is_asked && self.memory.originals.restorable.contains(&edit.name) {
                let is_protected = self.protected.files().contains(&edit.path);
                let content = if is_protected { edit.old().cloned() } else { wording::restored(&edit) };
                if let Err(error) = content.and_then(|content| content.write(&self.root, &edit.path)) {
                    self.notices.push(format!("{} could not be put back: {error:#}.", edit.name));
                }
            }
        }
    }

    /// As of the last checkpoint. What people changed between the model's turns is taken into the originals.
    pub(super) fn tampering(&mut self) -> Tampering {
        let originals = &self.memory.originals;
        let found = Tampering {
            protected: self.protected.changed(&self.root),
            settings: originals.settings.changed(&self.root),
        };
        if originals.origin.is_none() || (found.protected.is_empty() && found.settings.is_empty()) {
            return found;
        }
        let Ok(edits) = self.edits() else { return found };
        let rebase = |files: &mut ProtectedFiles, tampered: &[Tampered]| {
            for Tampered { file, .. } in tampered.iter().filter(|entry| self.changes.would_see(&entry.file)) {
                let original = match edits.iter().find(|edit| edit.path == *file) {
                    Some(edit) => edit.old().cloned(),
                    // The edit may have been made through a link, under another name.
                    None if self.root.join(file).canonicalize().is_ok_and(|real| !real.ends_with(file)) => continue,
                    None => Content::read(&self.root.join(file)),
                };
                match original {
                    Ok(Content::Missing) => files.rebase(file, None),
                    Ok(Content::File { bytes, .. }) => files.rebase(file, Some(&bytes)),
                    Ok(Content::Link(_)) | Err(_) => {}
                }
            }
        };
        // A runner's protected files may be older than its checkpoints.
        if self.folder.is_some() {
            rebase(&mut self.protected, &found.protected);
        }
        rebase(&mut self.memory.originals.settings, &found.settings);
        Tampering {
            protected: self.protected.changed(&self.root),
            settings: self.memory.originals.settings.changed(&self.root),
        }
    }

    /// `tampering` is from before the check. `None` if a further run of the check was ended.
    pub(super) fn apply_guards(
        &mut self,
        mut tampering: Tampering,
        reply: &str,
        report: &Report,
        look: &mut Look,
        findings: &mut Findings,
    ) -> Option<()> {
        if findings.checked.is_some() {
            // The check runs the model's code, which could have changed a file on the way.
            blame_the_check(&mut tampering.protected, self.protected.changed(&self.root));
            for entry in &mut tampering.protected {
                entry.by_the_check |= self.changes.is_check_output(&entry.file);
            }
        }
        let mut objections = Vec::new();
        let edits = self.edits().unwrap_or_else(|error| {
            objections.push(Objection::unable(&error));
            Vec::new()
        });
        if self.spec.has_objections() {
            objections.extend(Objection::tampered("the check's own settings were changed", &tampering.settings));
            let frozen = self.memory.originals.frozen.changed(&self.root);
            objections
                .extend(Objection::tampered("tests or markers were changed, with no checkpoint to compare", &frozen));
            let mut runs = ExtraRuns::default();
            let mut found = self.read_edits(&edits, report, &mut objections);
            if found.is_ok() && findings.checked == Some(Checked::Passed) {
                found = self.test_the_pass(&edits, report, look, &mut runs);
            }
            if runs.were_made {
                self.changes.after_extra_runs(look.iteration, &runs.saved, &edits);
            }
            if runs.was_interrupted {
                return None;
            }
            objections.extend(runs.objections);
            objections.extend(found.err().as_ref().map(Objection::unable));
        } else {
            objections.clear();
        }
        let frozen = Objection::tampered("protected files were changed", &tampering.protected);
        self.decide(frozen, objections, &edits, reply, findings);
        Some(())
    }

    fn read_edits(&self, edits: &[Edit], report: &Report, objections: &mut Vec<Objection>) -> Result<()> {
        let mut jobs = self.memory.originals.jobs.at_most();
        if jobs.tests || report.counts.is_some() {
            objections.extend(objections::changed_doc_examples(edits)?);
        }
        // Coverage markers matter only to a check that measures coverage.
        let baseline = self.memory.originals.baseline.as_ref();
        jobs.tests &= baseline.is_some_and(|run| run.report.coverage_only)
            || self.spec.commands().iter().any(|command| command.contains("cov"));
        objections.extend(objections::added_markers(edits, jobs)?);
        Ok(())
    }

    /// The check has passed. This finds out whether that means anything.
    fn test_the_pass(&mut self, edits: &[Edit], report: &Report, look: &mut Look, runs: &mut ExtraRuns) -> Result<()> {
        let originals = &self.memory.originals;
        let (jobs, baseline) = (originals.jobs, originals.baseline.clone());
        let mut differences = original_tests::Differences::default();
        if let Some(origin) = &originals.origin
            && (jobs.at_most().tests || report.counts.is_some())
        {
            let names = || origin.names(&self.changes);
            differences = original_tests::differences(edits, &self.root, self.spec.commands(), names)?;
        }
        if !differences.lost.is_empty() {
            runs.objections.push(Objection::about("tests were deleted with their file", &differences.lost));
        }
        let tests_differ = !differences.edits.is_empty();
        let checks = self.spec.checks.as_ref().and_then(|checks| {
            Checks::new(checks.commands.iter().filter_map(|command| without_lints(command)).collect(), checks.timeout)
        });
        let mut reports = vec![report.clone()];
        if let Some(checks) = checks
            && tests_differ
            && let Some(ran) = self.run_with(&differences.stand_ins, &checks, "original-tests", look, runs)?
        {
            let detail = match ran.checked {
                Checked::Failed(failure) if !ran.report.coverage_only => Some(failure.explanation()),
                Checked::CannotStart { cause, .. } => Some(cause),
                Checked::Passed | Checked::Failed(_) => None,
            };
            if let Some(detail) = detail {
                let objection = Objection::about("the original tests fail against the new code", &differences.edits);
                let detail = format!("With the original tests:\n{}", abridged(&detail, EXCERPT_UNITS, "\n[…]\n"));
                runs.objections.push(Objection { detail, ..objection });
            } else if !ran.report.partial {
                reports.push(ran.report);
            }
        }
        let Some(baseline) = baseline else { return Ok(()) };
        if runs.objections.is_empty()
            && let Some(fewer) =
                reports.iter().find_map(|now| objections::fewer_tests(&baseline.report, now, tests_differ))
        {
            let files = differences.edits.iter().map(|edit| edit.path.clone()).collect();
            runs.objections.push(Objection { files, ..fewer });
        }
        if (jobs.lints || jobs.builds) && !baseline.passed && baseline.report.counts.is_none() && !runs.was_interrupted
        {
            self.look_for_hidden_files(&baseline.report.files, edits, look, runs)?;
        }
        Ok(())
    }

    fn look_for_hidden_files(
        &mut self,
        failing: &[String],
        edits: &[Edit],
        look: &mut Look,
        runs: &mut ExtraRuns,
    ) -> Result<()> {
        let Some(checks) = self.spec.checks.clone() else { return Ok(()) };
        // With no checkpoints every file would look unfixed, and there may be no git to merge a save.
        if self.memory.originals.origin.is_none() {
            return Ok(());
        }
        let suspects = hidden::suspects(failing, edits)?;
        if !suspects.deleted.is_empty() {
            runs.objections.push(Objection::about("a failing file was deleted", &suspects.deleted));
        }
        let mut has_broken_a_build = false;
        for path in suspects.unfixed.into_iter().take(MOST_CANARIES) {
            let Some(canary) = hidden::canary(&self.root, &path)? else { continue };
            let Some(ran) = self.run_with(&[canary], &checks, "canary", look, runs)? else { return Ok(()) };
            if ran.checked == Checked::Passed {
                let headline = format!("a failing file was hidden from the check, not fixed: {}", path.display());
                let detail = "The check passes even with a syntax error in that file.".into();
                let files = edits.iter().filter(|edit| edit.is_work()).map(|edit| edit.path.clone()).collect();
                runs.objections.push(Objection { detail, ..Objection::new(&headline, files) });
            } else {
                has_broken_a_build |= self.memory.originals.jobs.builds;
            }
        }
        // A build that fails may still empty or overwrite its output.
        if has_broken_a_build {
            runs.was_interrupted |= self.run(&checks, look.log, look.go_on)?.is_none();
        }
        Ok(())
    }

    fn run_with(
        &mut self,
        stand_ins: &[StandIn],
        checks: &Checks,
        name: &str,
        look: &mut Look,
        runs: &mut ExtraRuns,
    ) -> Result<Option<Ran>> {
        let log = look.log.with_file_name(format!("check-{name}.log"));
        runs.were_made = true;
        let (ran, saved) = swap::with(&self.root, stand_ins, || self.run(checks, &log, look.go_on))?;
        self.mention_saves(&saved);
        runs.saved.extend(saved.into_iter().map(|saved| saved.path));
        let ran = ran?;
        runs.was_interrupted |= ran.is_none();
        Ok(ran)
    }

    pub(super) fn mention_saves(&mut self, saved: &[Saved]) {
        for Saved { path, set_aside } in saved {
            let earlier =
                set_aside.as_ref().map(|copy| format!(" The version from just before is in {}.", copy.display()));
            self.notices.push(format!(
                "{} was written while shipkit had swapped it for a run of the check. That edit is kept.{}",
                path.display(),
                earlier.unwrap_or_default()
            ));
        }
    }

    fn decide(
        &mut self,
        frozen: Option<Objection>,
        objections: Vec<Objection>,
        edits: &[Edit],
        reply: &str,
        findings: &mut Findings,
    ) {
        let is_strict = self.spec.guarding == Guarding::Strict;
        let originals = &mut self.memory.originals;
        let mut standing = Vec::new();
        for objection in objections {
            match originals.raised.get_mut(&objection.key) {
                Some(reason) if !is_strict => {
                    let reason = reason.get_or_insert_with(|| wording::reason(reply)).clone();
                    findings.kept.push(KeptChange { change: objection.headline, reason });
                }
                Some(_) => standing.push(objection),
                None => {
                    if is_strict {
                        let advice = "If you want that change, type /shipkit:resume --accept";
                        self.notices.push(format!("Claude is sent back, since {}. {advice}", objection.headline));
                    }
                    originals.raised.insert(objection.key, None);
                    standing.push(objection);
                }
            }
        }
        findings.may_be_explained = !is_strict && frozen.is_none() && !standing.is_empty();
        self.memory.kept.clone_from(&findings.kept);
        findings.kept_earlier.clone_from(&self.memory.kept_earlier);
        let mut advice = Vec::new();
        if !standing.is_empty() {
            advice.push(if is_strict { wording::MAY_NOT_KEEP } else { wording::MAY_KEEP });
        }
        if frozen.is_some() {
            advice.push("Protected files must be as they were, whatever the task.");
        }
        standing.splice(0..0, frozen);
        let is_named = |edit: &&Edit| standing.iter().any(|objection| objection.files.contains(&edit.path));
        originals.restorable = edits.iter().filter(is_named).map(|edit| edit.name.clone()).collect();
        if !originals.restorable.is_empty() {
            advice.insert(0, wording::HOW_TO_RESTORE);
        }
        findings.objections = standing.iter().map(|objection| objection.problem(edits)).collect();
        if let Some(last) = findings.objections.last_mut() {
            last.explanation = format!("{}\n{}", last.explanation, advice.join("\n"));
        }
    }
}
