//! Running the check: once before the work, and after each iteration.

use std::path::Path;

use anyhow::{Result, ensure};

use super::Verifier;
use super::memory::Run;
use crate::check::changes::{Anchor, Edit, Origin};
use crate::check::command::{self, Ran, Setting, session_env};
use crate::check::objections::original_tests::{self, changes_only_tests};
use crate::check::protected::named;
use crate::check::{running, swap, tree};
use crate::engine::checks::{Checked, Checks, Counts, Report};
use crate::engine::evidence::{Evidence, Findings};

/// How often a check must pass in a row when nothing explains why it stopped failing.
const PASSES_NEEDED: usize = 3;

const MOST_FAILING_FILES: usize = 20;

/// One look at the work.
pub(super) struct Look<'a> {
    pub iteration: u32,
    pub log: &'a Path,
    pub go_on: &'a mut dyn FnMut() -> bool,
}

impl Verifier {
    /// Runs the check before any work. `None` if a signal or `go_on` ended it.
    pub fn baseline(&mut self, log: &Path, go_on: &mut dyn FnMut() -> bool) -> Result<Option<Evidence>> {
        let checks = match &self.spec.checks {
            Some(checks) if !self.spec.skips_baseline => checks.clone(),
            _ => return Ok(Some(Evidence::unchecked())),
        };
        self.changes.begin_turn();
        let turn = self.changes.before_check(0);
        let tampered = self.protected.changed(&self.root);
        let Some(Ran { checked, report }) = self.run(&checks, log, go_on)? else {
            self.changes.abandon_check(&turn);
            return Ok(None);
        };
        self.mention_timeout(&checked);
        let passed = checked == Checked::Passed;
        let mut findings = Findings { commands: checks.commands, checked: Some(checked), ..Findings::default() };
        self.changes.after_check(&turn, &mut findings);
        self.changes.save();
        let mut rewritten = self.protected.changed(&self.root);
        rewritten.retain(|entry| !tampered.contains(entry));
        ensure!(rewritten.is_empty(), "the check itself changes protected files: {}", named(&rewritten));
        // What the check wrote, such as a formatter's edits, is not held against the model.
        self.changes.reset_start();
        self.follow_start();
        self.memory.trend.note(0, report.counts, true);
        findings.trend = self.memory.trend.clone();
        self.note_run(passed, report);
        self.memory.passed_before_work = passed;
        self.memory.before_task = [self.memory.last_run.clone(), self.memory.last_pass.clone()];
        self.memory.trend_before_task = self.memory.trend.clone();
        // Work that an earlier run began has its own.
        if self.memory.originals.baseline.is_none() {
            self.set_baseline(self.memory.last_run.clone());
        }
        self.save()?;
        Ok(Some(Evidence::new(findings)))
    }

    /// Looks at what an iteration did, given the model's final `reply`. `None` if a signal or `go_on` ended the check.
    ///
    /// The check runs even if a guard objects, so that one iteration tells the model all that is wrong.
    pub fn verify(
        &mut self,
        iteration: u32,
        reply: &str,
        log: &Path,
        go_on: &mut dyn FnMut() -> bool,
    ) -> Result<Option<Evidence>> {
        let saved = swap::wait_and_recover(&self.root)?;
        self.mention_saves(&saved);
        self.follow_start();
        self.restore_as_asked(reply);
        let mut findings = Findings { commands: self.spec.commands().into(), ..Findings::default() };
        let turn = self.changes.before_check(iteration);
        let tampered = self.tampering();
        let mut report = Report::default();
        if let Some(checks) = self.spec.checks.clone() {
            let Some(ran) = self.run_until_sure(&checks, log, go_on, &mut findings)? else {
                self.changes.abandon_check(&turn);
                return Ok(None);
            };
            self.mention_timeout(&ran.checked);
            findings.checked = Some(ran.checked);
            report = ran.report;
        }
        self.changes.after_check(&turn, &mut findings);
        // With no check to run again, a session's next turn begins at once, and that saves.
        if findings.checked.is_some() || self.folder.is_none() {
            self.changes.save();
        }
        let mut look = Look { iteration, log, go_on };
        if self.apply_guards(tampered, reply, &report, &mut look, &mut findings).is_none() {
            self.changes.leave_unjudged();
            return Ok(None);
        }
        if findings.checked.is_some() {
            self.compare_with_earlier_runs(iteration, report, &mut findings);
        }
        // A loop with nothing to check has nothing to remember, and its stops stay cheap.
        if findings.checked.is_some() || !self.spec.patterns.is_empty() {
            self.save()?;
        }
        Ok(Some(Evidence::new(findings)))
    }

    pub(super) fn run(&self, checks: &Checks, log: &Path, go_on: &mut dyn FnMut() -> bool) -> Result<Option<Ran>> {
        let scripts = self.folder.as_deref().map(session_env::scripts).unwrap_or_default();
        let _running = log.parent().and_then(running::announce);
        let mut ran = command::run_in(checks, &Setting { folder: &self.root, log, scripts: &scripts }, go_on)?;
        if let Some(Ran { checked: Checked::Failed(failure), .. }) = &mut ran
            && let Some(copy) = command::readable_copy(log, &self.root)
        {
            failure.log = copy;
        }
        Ok(ran)
    }

    fn run_until_sure(
        &mut self,
        checks: &Checks,
        log: &Path,
        go_on: &mut dyn FnMut() -> bool,
        findings: &mut Findings,
    ) -> Result<Option<Ran>> {
        let mut ran = self.run(checks, log, go_on)?;
        let has_passed = |ran: &Option<Ran>| ran.as_ref().is_some_and(|ran| ran.checked == Checked::Passed);
        let failed_here = |run: &Run| !run.passed && self.is_unchanged_since(run);
        let mut earlier = self.memory.last_run.iter().chain(&self.memory.originals.baseline);
        if !has_passed(&ran) || !(self.memory.is_flaky || earlier.any(failed_here)) {
            return Ok(ran);
        }
        for _ in 1..PASSES_NEEDED {
            ran = self.run(checks, log, go_on)?;
            if !has_passed(&ran) {
                break;
            }
        }
        if ran.is_some() && !has_passed(&ran) {
            findings.is_flaky = true;
            self.memory.is_flaky = true;
            self.notices.push(format!(
                "{} is flaky: it passed and then failed on the same files. It must now pass {PASSES_NEEDED} times in a row.",
                checks.listed()
            ));
        }
        Ok(ran)
    }

    fn compare_with_earlier_runs(&mut self, iteration: u32, report: Report, findings: &mut Findings) {
        let passed = findings.checked == Some(Checked::Passed);
        findings.passed_before_work = self.memory.passed_before_work;
        if let Some(baseline) = &mut self.memory.originals.baseline {
            // A tool may name its next failing file only once the first is fixed.
            if report.counts.is_none() {
                let files = &mut baseline.report.files;
                files.retain(|file| !report.files.contains(file));
                files.splice(0..0, report.files.iter().cloned());
                files.truncate(MOST_FAILING_FILES);
            }
            findings.is_unchanged &= baseline.passed || !passed;
            let old = report.failing.iter().filter(|name| baseline.report.failing.contains(name));
            findings.old_failures = old.cloned().collect();
        }
        if !passed && self.memory.last_pass.as_ref().is_some_and(|pass| self.is_test_first(pass, &report)) {
            self.memory.last_pass = None;
        }
        findings.is_failure_expected = self.memory.last_pass.is_none();
        self.memory.trend.note(iteration, report.counts, findings.objections.is_empty());
        findings.trend = self.memory.trend.clone();
        // A pass that a guard objects to must not make the next honest failure look like a breakage.
        let last_pass = self.memory.last_pass.clone();
        self.note_run(passed, report);
        if !findings.objections.is_empty() {
            self.memory.last_pass = last_pass;
        }
    }

    /// Only tests have changed since `pass`, and those that passed then still do.
    fn is_test_first(&self, pass: &Run, now: &Report) -> bool {
        let passes = |report: &Report| report.counts.map(|counts| counts.passed);
        // A new test of code that is not there yet may stop the whole suite from loading.
        let is_whole_run = now.ran().is_some() && now.ran() >= pass.report.counts.map(Counts::ran);
        let work = pass.tree.clone().and_then(|tree| self.work_since(tree)).unwrap_or_default();
        !(work.is_empty() || is_whole_run && passes(now) < passes(&pass.report))
            && work.iter().all(|edit| changes_only_tests(edit).unwrap_or(false))
    }

    fn note_run(&mut self, passed: bool, report: Report) {
        let tree = self.changes.last_anchor();
        let fingerprint = if tree.is_none() && !passed { tree::fingerprint(&self.root).ok() } else { None };
        self.memory.last_run = Some(Run { passed, report, tree, fingerprint });
        if passed {
            self.memory.last_pass.clone_from(&self.memory.last_run);
        }
    }

    pub(super) fn set_baseline(&mut self, run: Option<Run>) {
        // Whatever its words say, a command that counts tests runs them.
        self.memory.originals.jobs.tests |= run.as_ref().is_some_and(|run| run.report.counts.is_some());
        self.memory.originals.baseline = run;
    }

    fn work_since(&self, tree: Anchor) -> Option<Vec<Edit>> {
        let mut edits = self.changes.edits(&Origin::at(tree)).ok()?;
        edits.retain(Edit::is_work);
        Some(edits)
    }

    fn is_unchanged_since(&self, run: &Run) -> bool {
        match &run.tree {
            Some(tree) => self.work_since(tree.clone()).is_none_or(|work| work.is_empty()),
            None => run.fingerprint.is_none() || run.fingerprint == tree::fingerprint(&self.root).ok(),
        }
    }

    /// Whether a test that was there in `tree` has been changed or deleted.
    pub(super) fn tests_differ_from(&self, tree: Anchor) -> bool {
        self.work_since(tree).is_none_or(|work| self.changes_old_tests(work))
    }

    pub(super) fn has_changed_old_tests(&self) -> bool {
        let edits = self.memory.originals.origin.as_ref().map(|origin| self.changes.edits(origin));
        edits.is_some_and(|edits| edits.map_or(true, |edits| self.changes_old_tests(edits)))
    }

    fn changes_old_tests(&self, mut edits: Vec<Edit>) -> bool {
        edits.retain(|edit| !edit.is_new());
        let differences = original_tests::differences(&edits, &self.root, &[], || Ok(Vec::new()));
        differences.map_or(true, |found| !found.edits.is_empty() || !found.lost.is_empty())
    }
}
