//! `--jobs`. A job is only the model's part of an attempt, done in a worktree. The rest is done in the main tree, by
//! the code that does it for any attempt.

mod arrival;
mod ignored;
mod pool;
mod prepare;
mod recovery;

use std::collections::HashMap;
use std::path::PathBuf;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result};

use self::pool::Pool;
pub use self::recovery::withdraw_arrivals;
use super::screen::Screen;
use super::state::{InWorktree, Status};
use super::verdict::{self, AttemptResult, Denied};
use super::{Run, prompt};
use crate::runner::claude::Session;
use crate::runner::git::Tree;
use crate::runner::{Assignment, Halt, Live, Runner, Worked};

const BETWEEN_LOOKS: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Jobs {
    /// `None` if the run can have no job.
    pool: Option<Pool>,
    /// The user's own tree, whose `.worktreeinclude` counts.
    source: Option<Tree>,
    setup: Option<String>,
    running: HashMap<usize, JoinHandle<Ended>>,
    /// How often each task's work conflicted or failed the check on arrival in this run.
    setbacks: HashMap<usize, u32>,
}

struct Ended {
    runner: Runner,
    worked: Result<Worked, Halt>,
    /// From `shipkit send`.
    messages: Vec<String>,
}

/// The model has ended its turn, and its work waits in a worktree.
pub struct Arrival {
    index: usize,
    worked: Worked,
}

impl Jobs {
    pub fn is_running(&self, index: usize) -> bool {
        self.running.contains_key(&index)
    }

    pub fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    fn pool(&mut self) -> Result<&mut Pool> {
        self.pool.as_mut().context("there are no worktrees")
    }
}

impl Run {
    pub(super) fn start_job(&mut self, index: usize) -> Result<(), Halt> {
        self.runner.may_spend()?;
        let answered = self.recall(index);
        let is_resumed = self.state.tasks[index].worktree.is_some();
        let place = match self.state.tasks[index].worktree {
            Some(place) => place,
            None => self.fresh_worktree()?,
        };
        let mut messages = Vec::new();
        if answered.is_none() {
            messages = self.take_messages(index)?;
            self.mark_log(index);
        }
        self.announce(index)?;
        self.state.tasks[index].worktree = Some(place);
        self.state.tasks[index].status = Status::Running;
        self.save()?;
        let slot = self.jobs.pool()?.slots.get_mut(&place.number).context("its worktree is gone")?;
        slot.occupy(place.base)?;
        let folder = slot.project.clone();
        let call = Call {
            prompt: self.prompt_for(index, &folder, prompt::Before::interrupted_if(is_resumed)),
            from: self.conversation_for(index),
            log: self.log(index),
            screen: self.screen.clone(),
        };
        let mut runner = self.runner.for_job(&folder)?;
        let job = thread::spawn(move || {
            let worked = answered.map_or_else(|| call.make(&mut runner), Ok);
            call.screen.doing("waiting to be checked");
            Ended { runner, worked, messages }
        });
        self.jobs.running.insert(index, job);
        Ok(())
    }

    fn fresh_worktree(&mut self) -> Result<InWorktree, Halt> {
        let taken = self.worktrees_in_use();
        let number = match self.jobs.pool()?.slots.keys().find(|number| !taken.contains(number)) {
            Some(&number) => number,
            None => self.add_worktrees(1)?[0],
        };
        Ok(InWorktree { number, base: self.follow_main_tree(number)? })
    }

    /// One task gets each message, and keeps it for its retries.
    fn take_messages(&mut self, index: usize) -> Result<Vec<String>> {
        let mut texts = Vec::new();
        for message in self.runner.record.inbox().waiting()? {
            texts.push(message.text.clone());
            self.state.tasks[index].messages.push_str(&crate::runner::worded(&message));
            self.save()?;
            message.delivered()?;
        }
        Ok(texts)
    }

    /// Waits until some jobs have ended. Gives those with an answer, and notes in `halt` why any other ended.
    pub(super) fn collect_jobs(&mut self, halt: &mut Option<Halt>) -> Vec<Arrival> {
        while !self.jobs.running.values().any(JoinHandle::is_finished) {
            let activity = self.screen.activity();
            if self.runner.record.journal().state.activity.as_ref() != Some(&activity) {
                // It is only for `shipkit status`, and the jobs must be waited for in any case.
                let _ = self.runner.record.doing(activity);
            }
            thread::sleep(BETWEEN_LOOKS);
        }
        let mut ended: Vec<_> = self.jobs.running.extract_if(|_, job| job.is_finished()).collect();
        ended.sort_by_key(|(index, _)| *index);
        let mut arrivals = Vec::new();
        for (index, job) in ended {
            let Ended { runner, worked, messages } =
                job.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            self.runner.learn_from(&runner);
            self.state.tasks[index].cost_usd += runner.record.own_dollars();
            let reply = worked.as_ref().ok().and_then(|worked| worked.said.as_deref().ok());
            if let Err(error) = self.runner.record.answered(messages, reply) {
                halt.get_or_insert(error.into());
            }
            match worked {
                // Its session belongs to the worktree, and names files by their paths there.
                Ok(worked) => arrivals.push(Arrival { index, worked: Worked { session: None, ..worked } }),
                Err(cause) => drop(halt.get_or_insert(cause)),
            }
        }
        arrivals
    }
}

struct Call {
    prompt: String,
    from: Option<Session>,
    log: PathBuf,
    screen: Screen,
}

impl Call {
    /// The nudge is given here, since the conversation cannot go on in the main tree.
    fn make(&self, runner: &mut Runner) -> Result<Worked, Halt> {
        let first = self.ask(runner, &self.prompt, self.from.as_ref())?;
        let denied = (!first.denials.is_empty()).then_some(Denied { tree_changed: true, again: false });
        let result = first.said.as_ref().map(|reply| verdict::judge(verdict::claim_in(reply), denied, false));
        if first.session.is_none() || result != Ok(AttemptResult::Nudge) {
            return Ok(first);
        }
        let mut next = self.ask(runner, &prompt::nudge(), first.session.as_ref())?;
        next.denials.splice(..0, first.denials);
        Ok(next)
    }

    fn ask(&self, runner: &mut Runner, prompt: &str, from: Option<&Session>) -> Result<Worked, Halt> {
        let before = runner.record.own_dollars();
        let assignment = Assignment { prompt, from, log: &self.log, takes_messages: false };
        let worked = runner.work(assignment, &mut |live: Live<'_>| self.screen.show(live));
        self.screen.add_cost(runner.record.own_dollars() - before);
        worked
    }
}
