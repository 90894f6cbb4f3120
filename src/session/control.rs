//! Choosing a loop, and pausing, cancelling or writing to it: the same from the shell and from a slash command.

use anyhow::{Result, bail};
use chrono::{DateTime, Utc};

use super::notices;
use super::scan::{self, Found, LoopStatus};
use super::sent::Sent;
use super::session_loop::Loop;
use super::state_file::short_session;
use super::state_files;
use super::state_files::StateFile;
use crate::engine::outcome::Outcome;
use crate::journal::format::{Event, SessionBinding};
use crate::journal::home::Project;
use crate::journal::inbox::Inbox;
use crate::journal::projects::Projects;
use crate::journal::record::Record;
use crate::journal::run_record;
use crate::text::{one_line, units};

/// Half of what an iteration's feedback can hold, so that a message is never cut.
pub const MAX_MESSAGE_UNITS: usize = 4_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Pause,
    Cancel,
}

impl Order {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Pause => "pause",
            Self::Cancel => "cancel",
        }
    }
}

/// The project's loops, in the hands of someone who holds its lock.
pub struct Controls<'a> {
    pub project: &'a Project,
    pub loops: &'a mut Vec<Found>,
    /// `None` in the shell.
    pub session: Option<&'a str>,
    /// The session in whose Bash tool the shell runs, if it does.
    pub bash_tool_of: Option<&'a str>,
    pub now: DateTime<Utc>,
    pub describe: Describe,
}

/// Says how a loop ended, or why it is paused. The final report is made in `status/`, above this folder.
pub type Describe = fn(&Record) -> String;

impl Controls<'_> {
    pub fn status(&self, index: usize) -> LoopStatus {
        self.loops[index].status(self.project, self.session, self.now)
    }

    pub fn recorded(&mut self, index: usize) -> &mut Loop {
        let binding = SessionBinding::owned_by(self.loops[index].owner());
        scan::recorded(self.loops, index, self.project, binding, None, self.now)
    }

    /// The one loop that `name` and `fits` leave, if any. A session's own come before others'.
    pub fn choose(&self, name: Option<&str>, fits: impl Fn(&Found, &LoopStatus) -> bool) -> Result<Option<usize>> {
        let named = (0..self.loops.len()).filter(|&index| name.is_none_or(|name| self.loops[index].answers_to(name)));
        let mut candidates: Vec<_> = named.filter(|&index| fits(&self.loops[index], &self.status(index))).collect();
        if candidates.iter().any(|&index| self.loops[index].is_owned_by(self.session)) {
            candidates.retain(|&index| self.loops[index].is_owned_by(self.session));
        }
        if candidates.len() > 1 {
            let described: Vec<_> = candidates.iter().map(|&index| self.handle(index, &candidates)).collect();
            bail!("there is more than one loop; name one of these: {}", described.join(", "));
        }
        Ok(candidates.pop())
    }

    /// What to type to mean this loop and none of the others.
    fn handle(&self, index: usize, among: &[usize]) -> String {
        let found = &self.loops[index];
        if among.iter().filter(|&&other| self.loops[other].answers_to(found.name())).count() == 1 {
            return found.name().into();
        }
        let exact = found.file().map(|file| file.name.full.clone()).or_else(|| Some(found.record()?.id.to_string()));
        let owner = found.owner().map_or_else(String::new, |owner| format!(" (session {})", short_session(owner)));
        format!("{}{owner}", exact.unwrap_or_default())
    }

    fn require(&self, name: Option<&str>, action: &str, fits: impl Fn(&Found, &LoopStatus) -> bool) -> Result<usize> {
        let named = name.map_or_else(String::new, |name| format!(" named `{}`", one_line(name, 60)));
        self.choose(name, fits)?
            .ok_or_else(|| anyhow::anyhow!("there is no loop{named} to {action}; `shipkit status` shows the live ones"))
    }

    pub fn has_live_loop(&self, name: Option<&str>) -> bool {
        !matches!(self.choose(name, |_, status| !matches!(status, LoopStatus::Ended(_))), Ok(None))
    }

    pub fn order(&mut self, order: Order, name: Option<&str>) -> Result<String> {
        let is_live = |_: &Found, status: &LoopStatus| !matches!(status, LoopStatus::Ended(_));
        let can_pause = |_: &Found, status: &LoopStatus| {
            status.is_active() || matches!(status, LoopStatus::Ready | LoopStatus::Pending)
        };
        let index = match order {
            Order::Pause if self.choose(name, can_pause)?.is_some() => self.require(name, "pause", can_pause)?,
            _ => self.require(name, order.verb(), is_live)?,
        };
        self.carry_out(order, index)
    }

    pub fn carry_out(&mut self, order: Order, index: usize) -> Result<String> {
        if let Found::Recorded(session_loop) = &mut self.loops[index] {
            // If this cannot be saved, neither can what follows, and the off switch must still be reached.
            let _ = session_loop.withdraw_if_reflection_edited(self.now);
        }
        let (status, now) = (self.status(index), self.now);
        let describe = self.describe;
        let is_from_outside = !self.loops[index].is_owned_by(self.session);
        // In the loop's own Bash tool this may be the model, and a recorded pause would let it raise its cap by an edit.
        let only_disables = self.loops[index].record().is_none() || self.loops[index].is_owned_by(self.bash_tool_of);
        if order == Order::Pause
            && only_disables
            && !matches!(status, LoopStatus::Paused(_))
            && let Some(file) = self.loops[index].file_mut()
        {
            file.disable()?;
            return Ok(format!("{} is paused. To go on: /shipkit:resume", file.name.loop_name()));
        }
        let session_loop = self.recorded(index);
        let name = session_loop.record.request.name.clone();
        if session_loop.record.request.kind.is_runner() {
            anyhow::ensure!(
                order == Order::Cancel,
                "{name} cannot be paused; cancel it, and run the same command to go on"
            );
            run_record::ask_to_cancel(&session_loop.record)?;
            return Ok(format!("{name} was asked to stop, and will end cancelled."));
        }
        if status.is_active() {
            session_loop.record.count_time(now);
            session_loop.binding().owner.stop_requested = is_from_outside;
        }
        let is_mid_turn = is_from_outside && matches!(status, LoopStatus::Running | LoopStatus::NeedsInput(_));
        let describe = |record| {
            let caveat =
                if is_mid_turn { "\nClaude still finishes its turn. Esc in its session stops it now." } else { "" };
            describe(record) + caveat
        };
        let would_go_on = session_loop.binding().owner.accident.take().is_some();
        match (order, status) {
            (Order::Pause, LoopStatus::Paused(reason)) if !would_go_on => {
                Ok(notices::paused(&session_loop.record, &reason))
            }
            (Order::Pause, _) => {
                session_loop.pause("you paused it", now)?;
                Ok(describe(&session_loop.record))
            }
            (Order::Cancel, _) => {
                let ending = session_loop
                    .record
                    .state
                    .ending()
                    .cloned()
                    .unwrap_or(Outcome::Cancelled.because("you cancelled it"));
                if let Err(error) = session_loop.end(ending, Event::Updated, now) {
                    // The off switch must work even when the journal does not, and disabling the file loses none of its notes.
                    session_loop.file.as_mut().map(StateFile::disable).transpose()?;
                    return Err(error.context(format!("{name} was stopped, but its ending could not be recorded")));
                }
                Ok(describe(&session_loop.record))
            }
        }
    }

    pub fn send(&mut self, name: Option<&str>, text: &str, awaits_reply: bool) -> Result<Sent> {
        anyhow::ensure!(!text.trim().is_empty(), "the message is empty");
        anyhow::ensure!(
            units(text) <= MAX_MESSAGE_UNITS,
            "the message is longer than the limit of {MAX_MESSAGE_UNITS} characters; put it in a file and send the path"
        );
        let can_receive =
            |found: &Found, status: &LoopStatus| found.record().is_some() && !matches!(status, LoopStatus::Ended(_));
        let index = match self.choose(name, |_, status| status.is_active())? {
            Some(index) => index,
            None => self.require(name, "send to", can_receive)?,
        };
        anyhow::ensure!(
            !(awaits_reply && self.loops[index].is_owned_by(self.bash_tool_of)),
            "a session cannot wait for its own reply; leave out --wait"
        );
        let has_subagent = self.loops[index].record().is_some_and(|record| record.state.binding.carried.has_subagent);
        let when = match self.status(index) {
            LoopStatus::Waiting => "It wakes now.",
            LoopStatus::Running | LoopStatus::NeedsInput(_) => "It arrives in the next iteration.",
            LoopStatus::Parked if has_subagent => "It arrives in the next iteration.",
            LoopStatus::Parked => {
                "It arrives when the session next stops; type /shipkit:resume there to deliver it now."
            }
            _ => "It arrives once the loop is resumed.",
        };
        let project = self.project;
        let record = &self.recorded(index).record;
        let sent = Sent::new(project, record, text, when)?;
        Inbox::of(record.folder()).send(text)?;
        Ok(sent)
    }
}

/// Does `action` under the lock of the project that has the loop which `name` means.
pub fn from_outside<T>(
    projects: &Projects,
    name: Option<&str>,
    bash_tool_of: Option<&str>,
    describe: Describe,
    action: impl FnOnce(&mut Controls) -> Result<T>,
) -> Result<T> {
    let project = project_with(projects, name)?;
    // Taking the lock makes the project's folder, which would then pass for a project in `Project::around`.
    let is_known = project.folder().exists() || !state_files::names(&project.root).is_empty();
    let _lock = is_known.then(|| state_files::lock(project));
    let mut loops = scan::of_project(project, &[])?;
    action(&mut Controls { project, loops: &mut loops, session: None, bash_tool_of, now: Utc::now(), describe })
}

/// The nearest project with a live loop that answers to `name`, or else the one where such a loop ended last.
fn project_with<'a>(projects: &'a Projects, name: Option<&str>) -> Result<&'a Project> {
    let is_named = |found: &Found| name.is_none_or(|name| found.answers_to(name));
    for group in projects.by_distance() {
        let mut live = Vec::new();
        for project in group {
            let loops = scan::of_project(project, &[])?.into_iter().filter(is_named);
            let loops = loops.filter(|found| !matches!(found.status(project, None, Utc::now()), LoopStatus::Ended(_)));
            live.extend(loops.map(|found| (project, found)));
        }
        let Some((first, _)) = live.first() else { continue };
        if live.iter().all(|(project, _)| project.root == first.root) {
            return Ok(first);
        }
        let describe = |(project, found): &(&Project, Found)| {
            let id = found.record().map(|record| format!(" ({})", record.id)).unwrap_or_default();
            format!("{}{id} in {}", found.name(), project.root.display())
        };
        bail!(
            "there is more than one loop; name one of these: {}",
            live.iter().map(describe).collect::<Vec<_>>().join(", ")
        );
    }
    Ok(scan::across(projects)?
        .into_iter()
        .find(|(_, found)| is_named(found))
        .map_or(projects.nearest(), |(project, _)| project))
}
