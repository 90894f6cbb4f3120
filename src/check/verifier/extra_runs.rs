//! Finds out whether a pass means anything, by running the check again with other files swapped in.

use std::path::PathBuf;

use anyhow::Result;

use super::Verifier;
use super::verify::Look;
use crate::check::changes::originals::Edit;
use crate::check::command::Ran;
use crate::check::guard::jobs::without_lints;
use crate::check::objections::{self, Objection, hidden, original_tests};
use crate::check::swap::{self, Saved, StandIn};
use crate::engine::checks::{Checked, Checks, Report};
use crate::text::abridged;

/// Each costs a run of the check.
const MOST_CANARIES: usize = 2;
const EXCERPT_UNITS: usize = 1_500;

/// The runs of the check beyond the first, and what came of them.
#[derive(Default)]
pub(super) struct ExtraRuns {
    pub objections: Vec<Objection>,
    pub saved: Vec<PathBuf>,
    pub were_made: bool,
    pub was_interrupted: bool,
}

impl Verifier {
    /// `report` is of the run that passed.
    pub(super) fn test_the_pass(
        &mut self,
        edits: &[Edit],
        report: &Report,
        look: &mut Look,
        runs: &mut ExtraRuns,
    ) -> Result<()> {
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
            runs.objections.push(Objection::about("a failing file was deleted or emptied", &suspects.deleted));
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
}
