//! Gathers the objections to an iteration, and decides what each of them does.

use anyhow::Result;

use super::Verifier;
use super::extra_runs::ExtraRuns;
use super::verify::Look;
use crate::check::changes::Edit;
use crate::check::objections::{self, Objection, escapes, examples, wording};
use crate::check::protected::{ProtectedFiles, Tampered, blame_the_check};
use crate::check::spec::Guarding;
use crate::check::swap::Content;
use crate::engine::checks::{Checked, Report};
use crate::engine::evidence::{Findings, KeptChange};

/// The guarded files that differ from the start.
pub(super) struct Tampering {
    protected: Vec<Tampered>,
    settings: Vec<Tampered>,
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
            objections.extend(examples::changed_in_rust(edits, &self.root)?);
            if self.runs_doctests() {
                objections.extend(examples::changed_in_python(edits)?);
            }
            objections.extend(escapes::early_exits(edits)?);
            objections.extend(objections::split_go_modules(edits, &self.root)?);
        }
        // Coverage markers matter only to a check that measures coverage.
        let baseline = self.memory.originals.baseline.as_ref();
        jobs.tests &= baseline.is_some_and(|run| run.report.coverage_only)
            || self.spec.commands().iter().any(|command| command.contains("cov"));
        objections.extend(objections::added_markers(edits, jobs)?);
        Ok(())
    }

    fn runs_doctests(&self) -> bool {
        let settings = self.memory.originals.settings.files();
        let texts = settings.iter().filter_map(|file| std::fs::read_to_string(self.root.join(file)).ok());
        let mut texts = self.spec.commands().iter().cloned().chain(texts);
        texts.any(|text| text.contains("--doctest-modules") || text.contains("-m doctest"))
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
        let mut unshown = edits.iter().collect();
        findings.objections = standing.iter().map(|objection| objection.problem(&mut unshown)).collect();
        if let Some(last) = findings.objections.last_mut() {
            last.explanation = format!("{}\n{}", last.explanation, advice.join("\n"));
        }
    }
}
