//! The calls of claude and of the check that an iteration makes, and what is carried from one to the next.

use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::Utc;

use super::principles::Principles;
use super::principles::decision::{Decision, reports_conflict};
use super::project_files::{log_decision, read_notes};
use super::prompts::Brief;
use super::screen::Screen;
use super::settings::{DECISION_LOG, DEFAULT_NOTES_FILE, Settings};
use super::{Setback, Stop, needs_person};
use crate::engine::claim::Claim;
use crate::engine::evidence::{Evidence, Fault, Problem};
use crate::journal::format::Iteration;
use crate::runner::claude::Denial;
use crate::runner::{Assignment, Halt, Live, Runner};
use crate::sys::terminal::{PLAIN, WARY};
use crate::text::one_line;

const COUNCIL_MODEL: &str = "sonnet";
/// The logs of older iterations are deleted.
const LOGS_KEPT: u32 = 20;

pub struct Caller<'a> {
    pub settings: &'a Settings,
    pub runner: Runner,
    pub screen: Screen,
    /// What the journal will say of this iteration.
    pub iteration: Iteration,
    /// What the next working call must be told.
    pub news: Vec<String>,
    principles: Option<Principles>,
    decision_log: PathBuf,
    messages: String,
    has_baseline: bool,
}

pub struct Answer {
    pub text: String,
    pub claim: Claim,
    pub denials: Vec<Denial>,
}

impl<'a> Caller<'a> {
    pub fn new(settings: &'a Settings, principles: Option<Principles>, start: &Path, runner: Runner) -> Self {
        Self {
            settings,
            runner,
            screen: Screen::default(),
            iteration: Iteration::default(),
            news: Vec::new(),
            principles,
            decision_log: start.join(DECISION_LOG),
            messages: String::new(),
            has_baseline: false,
        }
    }

    pub fn next_iteration(&mut self) {
        self.screen.iteration += 1;
        self.runner.iteration = self.screen.iteration;
        self.iteration = Iteration { number: self.screen.iteration, ..Iteration::default() };
        if let Some(old) = self.screen.iteration.checked_sub(LOGS_KEPT) {
            let _ = fs_err::remove_file(self.log_of(old));
        }
    }

    /// Tells both the terminal and `shipkit status`.
    pub fn announce(&mut self, activity: &str) -> Result<()> {
        self.screen.tell(activity);
        self.runner.record.doing(activity)
    }

    /// Does nothing after the first time.
    pub fn run_baseline(&mut self) -> Result<(), Halt> {
        if !std::mem::replace(&mut self.has_baseline, true) {
            let told = self.runner.baseline(&mut show(self.screen))?;
            if !told.is_empty() {
                self.news.push(told);
            }
        }
        Ok(())
    }

    pub fn work(&mut self) -> Result<Answer, Stop> {
        self.announce("Working")?;
        let read = |path: &Path| read_notes(&self.runner.folder().join(path));
        let notes = match read(&self.settings.notes_path())? {
            // A worktree's own notes start from the shared ones.
            None if self.settings.notes_file.is_none() => read(DEFAULT_NOTES_FILE.as_ref())?,
            notes => notes,
        };
        let answer = self.call(&self.brief().work(notes.as_deref(), &self.news), true)?;
        self.news.clear();
        Ok(answer)
    }

    pub fn review(&mut self, account: &str, start: Option<&str>) -> Result<(), Stop> {
        let Some(instructions) = &self.settings.review else { return Ok(()) };
        self.announce("Reviewing")?;
        self.call(&self.brief().review(instructions, account, start), false).map(drop)
    }

    pub fn fix(&mut self, failures: &str, last_attempt: &[String]) -> Result<Answer, Stop> {
        self.call(&self.brief().fix(failures, last_attempt), true)
    }

    pub fn answer_reviews(&mut self, comments: &str, last_attempt: &[String]) -> Result<Answer, Stop> {
        self.call(&self.brief().answer_reviews(comments, last_attempt), true)
    }

    pub fn resolve_conflict(&mut self, base: &str, files: &str) -> Result<Answer, Stop> {
        self.call(&self.brief().resolve_conflict(base, files), true)
    }

    /// Work that a guard objects to is a setback, whether or not it would be committed.
    pub fn verify(&mut self, answer: &Answer) -> Result<Evidence, Stop> {
        if self.settings.spec.checks.is_some() {
            self.announce("Checking")?;
        }
        let log = self.runner.record.folder().join("check.log");
        let evidence = self.runner.verify(&answer.text, &log, &mut show(self.screen))?;
        match evidence.fault() {
            Some(fault @ Fault::Guard(_)) => return Err(Stop::Setback(fault.into())),
            Some(Fault::Check(problem)) => self.screen.say(WARY, problem.explanation),
            None if evidence.mark().is_some() => self.screen.tell("The check passed"),
            None => {}
        }
        Ok(evidence)
    }

    /// Has a conflict of principles decided, and logs decisions.
    pub fn note_decisions(&mut self, account: &str) -> Result<(), Halt> {
        let mut decisions: Vec<_> = Decision::in_reply(account).map(|decision| (decision, false)).into_iter().collect();
        // With no money left for this, the work that was paid for is still delivered.
        if self.principles.is_some() && reports_conflict(account) && self.runner.may_spend().is_ok() {
            decisions.extend(self.convene_council(account)?.map(|decision| (decision, true)));
        }
        let Some(principles) = &self.principles else { return Ok(()) };
        if !self.settings.log_decisions {
            return Ok(());
        }
        for (decision, council) in &decisions {
            let entry = decision.log_entry(Utc::now(), self.screen.iteration, principles.preset, *council);
            if let Err(error) = log_decision(&self.decision_log, &entry) {
                self.screen.say(WARY, format!("The decision was not logged: {error:#}"));
            }
        }
        Ok(())
    }

    fn convene_council(&mut self, account: &str) -> Result<Option<Decision>, Halt> {
        self.announce("Deciding a conflict of principles")?;
        let (question, schema) = self.brief().council(account);
        let log = self.log_of(self.screen.iteration);
        let decided: Option<Decision> =
            self.runner.ask(COUNCIL_MODEL, &question, &schema, &log, &mut show(self.screen))?;
        match &decided {
            Some(Decision { choice, rationale }) => {
                let ruling =
                    one_line(&format!("The conflict of principles was decided: {choice} ({rationale})"), 2_000);
                self.screen.tell(&ruling);
                self.news.push(ruling);
            }
            None => self.screen.say(WARY, "No decision came of it"),
        }
        Ok(decided)
    }

    fn call(&mut self, prompt: &str, takes_messages: bool) -> Result<Answer, Stop> {
        let log = self.log_of(self.screen.iteration);
        let assignment = Assignment { prompt, from: None, log: &log, takes_messages };
        let worked = self.runner.work(assignment, &mut show(self.screen))?;
        self.messages.push_str(&worked.messages);
        let text = worked.said.map_err(|cause| {
            let feedback = format!("The last call failed ({cause}). What it changed is still in the tree.");
            Stop::Setback(Setback { cause, feedback })
        })?;
        let claim = self.settings.completion.claim_in(&text);
        if let Some(reason) = claim.blocked() {
            return Err(needs_person(format!("the model needs a person: {reason}")).into());
        }
        Ok(Answer { text, claim, denials: worked.denials })
    }

    fn brief(&self) -> Brief<'_> {
        Brief {
            settings: self.settings,
            principles: self.principles.as_ref(),
            messages: &self.messages,
            verifier: &self.runner.verifier,
        }
    }

    fn log_of(&self, iteration: u32) -> PathBuf {
        self.runner.record.folder().join(format!("iteration-{iteration}.jsonl"))
    }
}

impl From<Fault> for Setback {
    fn from(fault: Fault) -> Self {
        let Problem { headline, explanation } = fault.into_problem();
        Self {
            cause: headline,
            feedback: format!("{explanation}\nSo nothing was accepted; the changes are still in the tree."),
        }
    }
}

fn show(screen: Screen) -> impl FnMut(Live<'_>) {
    move |live| match live {
        Live::Text(text) => screen.say(PLAIN, text),
        Live::Tool { name, subject } => screen.tool(name, subject),
        Live::Notice(notice) => screen.say(WARY, notice),
        Live::Waiting { .. } | Live::Tick(_) => {}
    }
}
