//! Reads claude's events. Their structured fields classify a call, never words in a message or a file.
//!
//! The one exception is a claude that refuses the permission mode `auto` before any event: only its stderr says so.

use std::collections::BTreeMap;
use std::time::Duration;

use chrono::DateTime;
use serde::Deserialize;
use serde_json::Value;

use super::answers::Answers;
use super::background::Background;
use super::busy::Busy;
use super::reply::{Denial, End, Reply, Session, ToolInput};
use super::{Activity, Overdue, Permissions, Purpose, Timeouts};
use crate::engine::tokens::{ApiUsage, Tokens};
use crate::sys::clock::Stopwatch;
use crate::sys::process::Exit;
use crate::text::units::format_duration;
use crate::text::{one_line, printable};

const STDERR_BYTES: usize = 4096;
const MOST_DENIALS: usize = 100;

/// The fields that are read, of all kinds of event together.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    r#type: String,
    subtype: String,
    session_id: Option<String>,
    parent_tool_use_id: Option<String>,
    task_id: Option<String>,
    task_type: Option<String>,
    tool_use_id: Option<String>,
    status: Value,
    #[serde(rename = "permissionMode")]
    permission_mode: Option<String>,
    message: Option<Message>,
    error: Value,
    attempt: u32,
    rate_limit_info: Value,
    is_error: bool,
    result: Option<String>,
    errors: Vec<String>,
    structured_output: Option<Value>,
    terminal_reason: Option<String>,
    prompt_ending: Value,
    startup_failure_reason: Option<String>,
    api_error: Option<String>,
    api_error_status: Option<u16>,
    permission_denials: Vec<Denial>,
    total_cost_usd: Option<f64>,
    usage: Option<ApiUsage>,
    model_usage_since_last_result: Option<BTreeMap<String, Usage>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    id: Option<String>,
    content: Vec<Block>,
    usage: Option<ApiUsage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    id: Option<String>,
    text: Option<String>,
    name: Option<String>,
    input: ToolInput,
}

/// One model's share of a turn, subagents included.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Usage {
    #[serde(rename = "costUSD")]
    dollars: f64,
    input_tokens: u64,
    cache_creation_input_tokens: u64,
    cache_read_input_tokens: u64,
    output_tokens: u64,
}

impl Event {
    fn tokens(&self) -> Tokens {
        let Some(models) = &self.model_usage_since_last_result else {
            // Older releases give a turn's own figures only without its subagents'.
            return self.usage.as_ref().map(ApiUsage::tokens).unwrap_or_default();
        };
        let mut tokens = Tokens::default();
        for usage in models.values() {
            tokens += Tokens {
                fresh_input: usage.input_tokens.saturating_add(usage.cache_creation_input_tokens),
                cached_input: usage.cache_read_input_tokens,
                output: usage.output_tokens,
            };
        }
        tokens
    }
}

/// The end of the newest turn.
pub struct TurnResult {
    pub succeeded: bool,
    /// Since it came, or since a background job last ended, which starts another turn.
    pub age: Duration,
}

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "independent observations, each from another kind of event")]
pub struct Reading {
    pub busy: Busy,
    answers: Answers,
    background: Background,
    tokens: Tokens,
    conversation_tokens: u64,
    last_change: Option<Stopwatch>,
    wants_auto: bool,
    auto_unavailable: bool,
    key_is_bad: bool,
    model_spoke: bool,
    session_id: Option<String>,
    total_dollars: f64,
    dollars: f64,
    /// The class of the API error that stands in for the newest message.
    error_class: Option<String>,
    resets_at: Option<i64>,
    denials: Vec<Denial>,
    /// The result of the newest turn. A background command can start another turn, which clears it.
    result: Option<Event>,
    stderr: Vec<u8>,
}

impl Reading {
    pub fn new(purpose: Purpose<'_>) -> Self {
        let Purpose::Work { from, permissions, marks, .. } = purpose else { return Self::default() };
        let total_dollars = from.map_or(0.0, Session::total_dollars);
        Self {
            wants_auto: permissions == Permissions::Auto,
            total_dollars,
            answers: Answers::new(marks.clone()),
            ..Self::default()
        }
    }

    pub fn take(&mut self, line: &[u8], show: &mut dyn FnMut(Activity<'_>)) {
        if line.starts_with(br#"{"type":"user""#) {
            self.busy.take_results(line);
            return;
        }
        let Ok(event) = serde_json::from_slice::<Event>(line) else { return };
        match (event.r#type.as_str(), event.subtype.as_str()) {
            ("system", "init") => {
                self.auto_unavailable |= self.wants_auto && event.permission_mode.is_some_and(|mode| mode != "auto");
                self.session_id = event.session_id;
                self.result = None;
                self.answers.begin_turn();
            }
            // claude would go on for three minutes. Its first retry may still renew an expired login.
            ("system", "api_retry") => self.key_is_bad |= event.error == "authentication_failed" && event.attempt > 1,
            ("system", "task_started") => {
                let [id, call_id, kind] =
                    [event.task_id, event.tool_use_id, event.task_type].map(Option::unwrap_or_default);
                self.busy.start(&id);
                self.background.start(&id, &call_id, &kind);
            }
            ("system", "task_notification") => {
                let id = event.task_id.unwrap_or_default();
                self.busy.end(&id);
                self.background.end(&id);
                self.last_change = Some(Stopwatch::start());
                if event.status == "failed" && self.result.is_some() {
                    self.answers.note_failed_job();
                }
            }
            ("rate_limit_event", _) => {
                let limit = &event.rate_limit_info;
                self.resets_at = if limit["status"] == "rejected" { limit["resetsAt"].as_i64() } else { None };
            }
            ("assistant", _) => self.take_message(&event, show),
            ("result", _) => self.take_result(event),
            _ => {}
        }
    }

    fn take_message(&mut self, event: &Event, show: &mut dyn FnMut(Activity<'_>)) {
        let own = event.parent_tool_use_id.is_none();
        if own {
            self.error_class = event.error.as_str().map(Into::into);
        }
        if !event.error.is_null() {
            return;
        }
        self.model_spoke = true;
        if own && let Some(Message { usage: Some(usage), .. }) = &event.message {
            self.conversation_tokens = usage.tokens().total();
        }
        if event.message.as_ref().is_some_and(|message| message.id.is_some()) {
            self.busy.note_message();
        }
        for block in event.message.iter().flat_map(|message| &message.content) {
            if let (Some(id), Some(name)) = (&block.id, &block.name) {
                self.busy.start(id);
                if name == "Bash" {
                    self.background.note_command(id, block.input.subject());
                }
                if matches!(name.as_str(), "Write" | "Edit" | "MultiEdit") {
                    self.busy.named.extend(block.input.file());
                }
            }
            if own {
                let message_id = event.message.as_ref().and_then(|message| message.id.as_deref());
                self.answers.take_block(message_id, block.text.as_deref(), block.name.is_some());
            }
            match (&block.name, &block.text) {
                (Some(name), _) => show(Activity::Tool { name, subject: block.input.subject() }),
                (None, Some(text)) if own => show(Activity::Text(text)),
                _ => {}
            }
        }
    }

    fn take_result(&mut self, mut event: Event) {
        let total = event.total_cost_usd.unwrap_or(self.total_dollars);
        // The total runs on across resumes and forks, and starts again if a killed process did not save it.
        self.dollars += match &event.model_usage_since_last_result {
            Some(models) => models.values().map(|usage| usage.dollars).sum(),
            None if total < self.total_dollars => total,
            None => total - self.total_dollars,
        };
        self.total_dollars = total;
        self.tokens += event.tokens();
        self.answers.end_turn(event.result.as_deref().unwrap_or_default());
        self.last_change = Some(Stopwatch::start());
        self.model_spoke |= !event.is_error;
        self.session_id = event.session_id.take().or(self.session_id.take());
        self.denials.append(&mut event.permission_denials);
        self.auto_unavailable |= self.wants_auto && self.denials.iter().any(|it| it.auto_mode_unchecked.is_some());
        self.denials.truncate(MOST_DENIALS);
        self.result = Some(event);
    }

    pub fn take_stderr(&mut self, bytes: &[u8]) {
        self.stderr.extend_from_slice(bytes);
        self.stderr.drain(..self.stderr.len().saturating_sub(STDERR_BYTES));
    }

    pub fn stderr(&self) -> String {
        printable(String::from_utf8_lossy(&self.stderr).trim())
    }

    /// `None` while a turn is under way.
    pub fn result(&self) -> Option<TurnResult> {
        Some(TurnResult { succeeded: !self.result.as_ref()?.is_error, age: self.last_change?.elapsed() })
    }

    /// How long claude may stay after a successful result. `None` for as long as the call may take.
    pub fn background_wait(&self) -> Option<Duration> {
        self.background.wait(self.answers.has_finished())
    }

    pub fn is_waiting(&self) -> bool {
        !self.background.is_empty()
            && self.result().is_some_and(|result| result.succeeded)
            && !self.answers.has_finished()
    }

    pub fn key_is_bad(&self) -> bool {
        self.key_is_bad
    }

    /// `overdue` is why claude was stopped, if it was for being slow.
    pub fn into_reply(mut self, exit: Exit, overdue: Option<Overdue>, timeouts: Timeouts) -> Reply {
        let end = match (exit, &self.result) {
            _ if self.key_is_bad => End::Refused(bad_key("the API answered 401")),
            (Exit::Exited(_), Some(result)) => self.classify(result),
            (Exit::Stopped, Some(result)) if overdue == Some(Overdue::Exit) => self.classify(result),
            (Exit::Stopped, _) if overdue == Some(Overdue::Event) => {
                End::Failed(format!("claude timed out: it printed nothing for {}", format_duration(timeouts.idle)))
            }
            (Exit::Stopped | Exit::Interrupted, _) => End::Stopped,
            // Ending claude has ended the job too.
            (Exit::TimedOut, Some(result)) if !result.is_error => End::Failed(format!(
                "claude timed out after {}, waiting for a background job",
                format_duration(timeouts.total)
            )),
            (Exit::TimedOut, _) => End::Failed(format!("claude timed out after {}", format_duration(timeouts.total))),
            (Exit::Exited(status), None) => {
                let cause = format!("claude ended with no result ({status}) {}", one_line(&self.stderr(), 600));
                // An error exit before the session began is about the flags or the installation.
                let at_start = self.session_id.is_none() && status.code().is_some_and(|code| code != 0);
                (if at_start { End::Refused } else { End::Failed })(cause.trim_end().into())
            }
        };
        let mode_unknown = matches!(end, End::Refused(_)) && self.stderr().contains("argument 'auto' is invalid");
        let result = self.result.unwrap_or_default();
        Reply {
            end,
            text: self.answers.word(),
            tokens: self.tokens,
            structured: result.structured_output,
            session: if self.model_spoke {
                self.session_id
                    .and_then(|id| Some(Session::new(&id, self.total_dollars)?.of_length(self.conversation_tokens)))
            } else {
                None
            },
            dollars: self.dollars,
            denials: self.denials,
            auto_unavailable: self.auto_unavailable || (self.wants_auto && mode_unknown),
            log_fault: None,
            written: std::mem::take(&mut self.busy.named),
            work_times: self.busy.finish(),
        }
    }

    fn classify(&self, result: &Event) -> End {
        if result.terminal_reason.as_deref() == Some("hook_stopped")
            || matches!(result.prompt_ending["kind"].as_str(), Some("blocked_by_hook" | "stopped_by_hook"))
        {
            return End::StoppedByHook(stopped_by_hook(result.result.as_deref().unwrap_or_default()));
        }
        if !result.is_error && !result.subtype.starts_with("error") {
            return End::Finished;
        }
        let errors = result.errors.join("; ");
        let words = [errors.as_str(), result.result.as_deref().unwrap_or(""), &result.subtype];
        let said = one_line(words.into_iter().find(|words| !words.is_empty()).unwrap_or("no cause was given"), 600);
        if result.subtype == "error_max_budget_usd" {
            return End::OverBudget;
        }
        match result.startup_failure_reason.as_deref() {
            Some("resume_target_not_found") => return End::SessionLost,
            Some(_) => return End::Refused(format!("claude could not start: {said}")),
            None => {}
        }
        let unavailable = |cause: String| End::Unavailable {
            cause,
            until: self.resets_at.and_then(|epoch| DateTime::from_timestamp(epoch, 0)),
        };
        let class =
            if result.terminal_reason.as_deref() == Some("api_error") { self.error_class.as_deref() } else { None };
        match (result.api_error.as_deref(), result.api_error_status, class) {
            (Some("usage_limit_reached"), ..) => unavailable("the usage limit is reached".into()),
            // claude classes this as a failed login, but a gateway also answers so for a model that the key may not use.
            (_, Some(403), _) => End::Refused(format!(
                "the API refused the call ({said}); check that the key may use this model, or choose another with --model"
            )),
            (Some("no_credential"), ..) | (_, Some(401), _) | (.., Some("authentication_failed")) => {
                End::Refused(bad_key(&said))
            }
            (_, Some(402 | 404), _) | (.., Some("billing_error" | "model_not_found")) => {
                End::Refused(format!("the API refused the call: {said}"))
            }
            (_, Some(429), _) | (.., Some("rate_limit")) => unavailable("the API's rate limit is reached".into()),
            (_, Some(status @ (408 | 500..)), _) => unavailable(format!("the API is unavailable (status {status})")),
            (Some("connection_failed"), ..) | (.., Some("server_error" | "overloaded")) => {
                unavailable("the API cannot be reached".into())
            }
            _ => End::Failed(format!("claude failed: {said}")),
        }
    }
}

/// After a blocked prompt, claude repeats the prompt below what the hook said.
fn stopped_by_hook(said: &str) -> String {
    let said = one_line(said.split("\n\nOriginal prompt:").next().unwrap_or_default(), 400);
    let said = if said.is_empty() { said } else { format!(" ({said})") };
    format!("a hook stopped claude{said}; see `/hooks` in Claude Code")
}

fn bad_key(said: &str) -> String {
    format!("claude is not logged in, or its key is bad ({said}); run `claude` and log in, or set ANTHROPIC_API_KEY")
}
