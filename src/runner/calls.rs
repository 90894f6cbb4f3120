//! What both runners do around a call of claude: limits, waiting, messages and cost.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use chrono::Utc;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::backoff::Outage;
use super::claude::{Activity, Call, Denial, End, Forwarded, Marks, Permissions, Purpose, Reply, Session, Timeouts};
use super::{Halt, Runner};
use crate::engine::limits::Spent;
use crate::engine::outcome::Outcome;
use crate::journal::inbox::Message;
use crate::journal::run_record::RUNNER_VARIABLE;
use crate::text::abridged;
use crate::text::units::format_duration;

const QUESTION_TIMEOUT: Duration = Duration::from_mins(2);
const NOTES_UNITS: usize = 2_000;
const GO_ON: &str = "Your last turn was cut short through no fault of yours. Your edits so far are in place. \
    Go on with the same instructions, and end as they ask.";
const GO_ON_PERMITTED: &str = "The permission mode has changed, so try again what was refused. \
    Your edits so far are in place. Go on with the same instructions, and end as they ask.";

/// How claude is to be run and supervised.
#[derive(Clone, Debug, Default)]
pub struct Agent {
    pub model: Option<String>,
    pub forwarded: Forwarded,
    pub timeouts: Timeouts,
    pub marks: Marks,
    /// The value of `--notify`.
    pub notify: Option<String>,
}

/// One piece of work for the agent.
#[derive(Clone, Copy)]
pub struct Assignment<'a> {
    pub prompt: &'a str,
    /// The session to go on from, which is forked and so stays as it is.
    pub from: Option<&'a Session>,
    /// Appended to.
    pub log: &'a Path,
    /// Whether messages from `shipkit send` are added to the prompt.
    pub takes_messages: bool,
}

/// What came of an [`Assignment`], over all the calls that it took.
#[derive(Clone, Debug)]
pub struct Worked {
    /// The model's last message, or why there is none: an error of claude's, or a timeout.
    pub said: Result<String, String>,
    pub session: Option<Session>,
    pub denials: Vec<Denial>,
    /// The messages from `shipkit send` that went with the prompt, as they were worded there.
    pub messages: String,
}

/// The model's last message, as the journal keeps it.
pub fn iteration_notes(said: &str) -> String {
    abridged(said, NOTES_UNITS, "\n[…]\n").into()
}

/// As it is added to a prompt.
pub fn worded(message: &Message) -> String {
    ["\n\nA message from the user:\n", &message.text].concat()
}

pub fn wait_notice(cause: &str, pause: Duration) -> String {
    format!("{cause}; waiting {}", format_duration(pause))
}

/// What there is to show while a supervised step runs.
#[derive(Clone, Copy, Debug)]
pub enum Live<'a> {
    Text(&'a str),
    Tool {
        name: &'a str,
        subject: &'a str,
    },
    /// A line that the user should see, whatever the display.
    Notice(&'a str),
    /// In place of `Tick` during a wait, which a `Notice` has announced.
    Waiting {
        cause: &'a str,
        left: Duration,
    },
    /// About twenty times a second.
    Tick(Spent),
}

pub type Show<'a> = &'a mut dyn FnMut(Live<'_>);

impl Runner {
    /// Has the agent do `assignment`. Outages, usage limits and a permission mode that does not work are dealt with here.
    pub fn work(&mut self, assignment: Assignment<'_>, show: Show<'_>) -> Result<Worked, Halt> {
        let waiting = if assignment.takes_messages { self.record.inbox().waiting()? } else { Vec::new() };
        let messages: String = waiting.iter().map(worded).collect();
        let whole = format!("{}{messages}", assignment.prompt);
        let (mut prompt, mut from) = (whole.as_str(), assignment.from.cloned());
        let mut outage = Outage::default();
        self.verifier.changes.begin_turn();
        self.show_notices(show);
        loop {
            let reply = self.call_agent(prompt, from.as_ref(), assignment.log, show)?;
            let hindered = self.fall_back(&reply, show);
            let said = match &reply.end {
                End::Stopped => return Err(self.check_halt().err().unwrap_or(Halt::Interrupted)),
                End::StoppedByHook(cause) => return Err(Outcome::Blocked.because(cause).into()),
                // It was only this call's share that ran out.
                End::OverBudget if self.calls_at_once > 1 && reply.dollars > 0.0 => None,
                End::OverBudget => return Err(self.over_budget()),
                End::Unavailable { cause, until } => {
                    let pause = outage.pause(cause, *until, reply.session.is_some(), Utc::now())?;
                    self.wait_out(cause, pause, show)?;
                    None
                }
                End::SessionLost if from.is_some() => {
                    show(Live::Notice("claude no longer has the earlier session; going on in a fresh one"));
                    prompt = &whole;
                    from = None;
                    None
                }
                _ if hindered => None,
                End::Refused(cause) => return Err(Outcome::Failed.because(cause).into()),
                End::SessionLost => Some(Err("claude could not find a session".into())),
                End::Failed(cause) => Some(Err(cause.clone())),
                End::Finished => Some(Ok(reply.text)),
            };
            if let Some(said) = said {
                if reply.session.is_some() {
                    let texts = waiting.iter().map(|message| message.text.clone()).collect();
                    self.record.answered(texts, said.as_deref().ok())?;
                    waiting.into_iter().try_for_each(Message::delivered)?;
                }
                let messages = if reply.session.is_some() { messages } else { String::new() };
                return Ok(Worked { said, session: reply.session, denials: reply.denials, messages });
            }
            if reply.session.is_some() {
                prompt = if hindered { GO_ON_PERMITTED } else { GO_ON };
                from = reply.session;
            }
        }
    }

    /// Asks `model` one question, with no tools. `None` if the call fails in any way, or its answer is no `T`.
    pub fn ask<T: DeserializeOwned>(
        &mut self,
        model: &str,
        prompt: &str,
        schema: &Value,
        log: &Path,
        show: Show<'_>,
    ) -> Result<Option<T>, Halt> {
        let limit = QUESTION_TIMEOUT.min(self.agent.timeouts.total);
        let dollars = self.take_share()?;
        let call = Call {
            model: Some(model),
            timeouts: Timeouts { total: limit, idle: limit },
            ..self.call(prompt, Purpose::Question { schema }, log, dollars)
        };
        let reply = self.watch(&call, &mut |live| {
            if !matches!(live, Live::Text(_) | Live::Tool { .. }) {
                show(live);
            }
        });
        let reply = self.pay(dollars, reply)?;
        self.check_halt()?;
        Ok(reply.structured.and_then(|answer| serde_json::from_value(answer).ok()))
    }

    fn wait_out(&mut self, cause: &str, pause: Duration, show: Show<'_>) -> Result<(), Halt> {
        self.may_spend()?;
        let length = format_duration(pause);
        if self.record.limits().time_left(&self.record.spent()).is_some_and(|left| left <= pause) {
            let reason = format!("{cause}, and a wait of {length} would pass the time limit");
            return Err(Outcome::TimedOut.because(reason).into());
        }
        let notice = wait_notice(cause, pause);
        show(Live::Notice(&notice));
        self.record.doing(notice)?;
        self.sleep(pause, &mut |left| show(Live::Waiting { cause, left }))?;
        Ok(self.record.doing("going on after a wait")?)
    }

    /// Leaves `auto` if claude cannot use it, and says whether that kept this call from its work.
    fn fall_back(&mut self, reply: &Reply, show: Show<'_>) -> bool {
        if reply.auto_unavailable {
            self.permissions = Permissions::AcceptEdits;
            show(Live::Notice("claude cannot use the permission mode `auto` here; going on with `acceptEdits`"));
        }
        reply.auto_unavailable && (!reply.denials.is_empty() || matches!(reply.end, End::Refused(_)))
    }

    fn over_budget(&self) -> Halt {
        self.may_spend().err().unwrap_or_else(|| Outcome::OverBudget.because("the cost limit was reached").into())
    }

    fn call_agent(&mut self, prompt: &str, from: Option<&Session>, log: &Path, show: Show<'_>) -> Result<Reply, Halt> {
        let dollars = self.take_share()?;
        let purpose = Purpose::Work {
            from,
            permissions: self.permissions,
            forwarded: &self.agent.forwarded,
            marks: &self.agent.marks,
        };
        let reply = self.watch(&self.call(prompt, purpose, log, dollars), show);
        let reply = self.pay(dollars, reply)?;
        self.verifier.changes.note_call(&reply.work_times, reply.written.clone());
        Ok(reply)
    }

    /// The most that the next call may spend, if there is a limit.
    fn take_share(&self) -> Result<Option<f64>, Halt> {
        loop {
            self.may_spend()?;
            let mut purse = self.record.purse();
            let spent = Spent { dollars: purse.spent, ..Spent::default() };
            let Some(left) = self.record.limits().dollars_left(&spent) else { return Ok(None) };
            if let Some(share) = purse.take_share(left, self.calls_at_once) {
                return Ok(Some(share));
            }
            drop(purse);
            std::thread::sleep(super::TICK);
        }
    }

    fn pay(&mut self, share: Option<f64>, reply: Result<Reply, Halt>) -> Result<Reply, Halt> {
        if let Ok(reply) = &reply {
            self.record.add_cost(reply.dollars, reply.tokens);
        }
        if let Some(share) = share {
            self.record.purse().give_back(share);
        }
        reply
    }

    fn call<'a>(&'a self, prompt: &'a str, purpose: Purpose<'a>, log: &'a Path, dollars: Option<f64>) -> Call<'a> {
        Call {
            prompt,
            purpose,
            model: self.agent.model.as_deref(),
            folder: self.folder(),
            log,
            timeouts: self.agent.timeouts,
            dollars,
            marker: RUNNER_VARIABLE,
            long_cache: self.long_cache && matches!(purpose, Purpose::Work { .. }),
        }
    }

    fn watch(&self, call: &Call<'_>, show: Show<'_>) -> Result<Reply, Halt> {
        self.may_spend()?;
        let mut written = HashSet::new();
        let mut has_waited = false;
        let mut reply = call.run(&mut |activity| {
            show(match activity {
                Activity::Text(text) => Live::Text(text),
                Activity::Tool { name, subject } => Live::Tool { name, subject },
                Activity::Lull(times) => {
                    written.extend(self.verifier.changes.written_in(times));
                    return ControlFlow::Continue(());
                }
                Activity::Waiting if std::mem::replace(&mut has_waited, true) => return ControlFlow::Continue(()),
                Activity::Waiting => Live::Tool { name: "waiting for", subject: "a background job" },
                Activity::Tick => Live::Tick(self.record.spent()),
            });
            let halted = activity == Activity::Tick && self.check_halt().is_err();
            if halted { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        reply.written.extend(written);
        if let Some(fault) = &reply.log_fault {
            show(Live::Notice(&format!("the log is incomplete: {fault}")));
        }
        Ok(reply)
    }
}
