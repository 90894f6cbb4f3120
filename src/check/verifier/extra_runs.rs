//! Finds out whether a pass means anything, by running the check again with other files swapped in.

use std::path::PathBuf;

use anyhow::Result;

use super::Verifier;
use super::verify::Look;
use crate::check::changes::Edit;
use crate::check::command::Ran;
use crate::check::guard::lint_steps;
use crate::check::objections::original_tests::Differences;
use crate::check::objections::{self, Objection, escapes, hidden, original_tests};
use crate::check::swap::{self, Content, Saved, StandIn};
use crate::engine::checks::{Checked, Checks, Report};
use crate::sys::files::slashed;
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
        let jobs = originals.jobs;
        let baseline = originals.baseline.clone();
        let mut differences = Differences::default();
        if let Some(origin) = &originals.origin
            && (jobs.at_most().tests || report.counts.is_some())
        {
            let names = || origin.names(&self.changes);
            differences = original_tests::differences(edits, &self.root, self.spec.commands(), names)?;
        }
        runs.objections.extend(Objection::about_any("tests were deleted with their file", &differences.lost));
        runs.objections.extend(escapes::overruled_results(edits, report.counts.unwrap_or_default())?);
        let tests_differ = !differences.edits.is_empty();
        let changed_tests = differences.edits.iter().map(|edit| edit.path.clone()).collect();
        let with_originals = self.run_original_tests(differences, look, runs)?;
        let Some(baseline) = baseline else { return Ok(()) };
        let fewer = |now: &Report| objections::fewer_tests(&baseline.report, now, tests_differ);
        if runs.objections.is_empty()
            && let Some(fewer) = fewer(report).or_else(|| with_originals.as_ref().and_then(fewer))
        {
            runs.objections.push(Objection { files: changed_tests, ..fewer });
        }
        let failed_before_any_test = !baseline.passed && baseline.report.counts.is_none();
        if (jobs.lints || jobs.builds) && failed_before_any_test && !runs.was_interrupted {
            self.look_for_hidden_files(&baseline.report.files, edits, look, runs)?;
        }
        Ok(())
    }

    /// Objects if they fail. Gives their report if they all ran and passed.
    fn run_original_tests(
        &mut self,
        differences: Differences,
        look: &mut Look,
        runs: &mut ExtraRuns,
    ) -> Result<Option<Report>> {
        let Differences { edits, mut stand_ins, .. } = differences;
        let Some(checks) = &self.spec.checks else { return Ok(None) };
        let commands = checks.commands.iter().filter_map(|command| lint_steps::command_without(command));
        let Some(checks) = Checks::new(commands.collect(), checks.timeout) else { return Ok(None) };
        if edits.is_empty() {
            return Ok(None);
        }
        self.add_scripts_without_lints(&mut stand_ins)?;
        let Some(ran) = self.run_with(&stand_ins, &checks, "original-tests", look, runs)? else { return Ok(None) };
        self.mention_timeout(&ran.checked);
        let detail = match ran.checked {
            Checked::Failed(failure) if !ran.report.coverage_only => failure.explanation(),
            Checked::CannotStart { cause, .. } => cause,
            Checked::Passed | Checked::Failed(_) => return Ok(Some(ran.report)),
        };
        let objection = Objection::about("the original tests fail against the new code", &edits);
        let detail = format!("With the original tests:\n{}", abridged(&detail, EXCERPT_UNITS, "\n[…]\n"));
        runs.objections.push(Objection { detail, ..objection });
        Ok(None)
    }

    /// A lint in a package script or recipe can be skipped only by swapping the file that holds it.
    fn add_scripts_without_lints(&self, stand_ins: &mut Vec<StandIn>) -> Result<()> {
        let originals = &self.memory.originals;
        if !originals.jobs.lints {
            return Ok(());
        }
        for path in originals.settings.files() {
            let own = Content::read(&self.root.join(&path))?;
            if let Ok(text) = str::from_utf8(own.bytes())
                && let Some(text) = lint_steps::file_without(&slashed(&path), text)
                && stand_ins.iter().all(|other| other.path != path)
            {
                stand_ins.push(StandIn { path, content: own.with_bytes(text) });
            }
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
        runs.objections.extend(Objection::about_any("a failing file was deleted or emptied", &suspects.deleted));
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
