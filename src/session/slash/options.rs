//! The options of the commands that start or resume a loop.

use std::time::Duration;

use super::own::{Flag, Takes, separate};
use super::words::Value;
use super::{command, needs_value, promise, within_limit};
use crate::check::detect::Job;
use crate::engine::fresh_context::FreshContext;
use crate::engine::limits::Limits;
use crate::text::safe_name;
use crate::text::units::{parse_duration, parse_iterations, parse_tokens};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Starter {
    Loop,
    Relentless(Job),
    Standby,
    Plan,
    Resume,
}

const LIMIT_FLAGS: [(&str, Takes); 4] = [
    ("--max-iterations", Takes::Value),
    ("--max", Takes::Value),
    ("--max-duration", Takes::Value),
    ("--max-tokens", Takes::Value),
];
/// Flags of shipkit's other commands, with what to use here. Taken for part of the task, a limit or a check would be lost.
const FOREIGN_FLAGS: [(&str, &str); 5] = [
    ("--loop", "--max-iterations N"),
    ("--loop-check", "--check \"CMD\""),
    ("--loop-promise", "--completion-promise TEXT"),
    ("--max-runs", "--max-iterations N"),
    ("--max-cost", "--max-tokens N"),
];
const LOOP_FLAGS: [(&str, Takes); 10] = [
    ("--check", Takes::Value),
    ("--check-timeout", Takes::Value),
    ("--completion-promise", Takes::Value),
    ("--stall", Takes::Value),
    ("--protect", Takes::Value),
    ("--no-protect", Takes::Nothing),
    ("--no-baseline", Takes::Nothing),
    ("--fresh-context", Takes::Value),
    ("--name", Takes::Value),
    ("--continue", Takes::Nothing),
];
const RESUME_FLAGS: [(&str, Takes); 2] = [("--accept", Takes::Nothing), ("--check-timeout", Takes::Value)];
const PLAN_FLAGS: [(&str, Takes); 10] = [
    ("--plan", Takes::Value),
    ("--plan-only", Takes::Nothing),
    ("--restart", Takes::Nothing),
    ("--auto-fix", Takes::Nothing),
    ("--no-auto-fix", Takes::Nothing),
    ("--reflect", Takes::Nothing),
    ("--no-reflect", Takes::Nothing),
    ("--verbose", Takes::Nothing),
    ("--qa-each-step", Takes::Nothing),
    ("--qa-severity", Takes::Value),
];

#[derive(Debug, Default, PartialEq)]
pub struct Options {
    pub task: String,
    /// Only those that were given.
    pub limits: Limits,
    pub checks: Vec<String>,
    pub check_timeout: Option<Duration>,
    pub promise: Option<String>,
    pub stall: Option<u32>,
    pub protect: Vec<String>,
    pub fresh_context: Option<FreshContext>,
    pub name: Option<String>,
    pub plan: Option<String>,
    pub qa_severity: Option<String>,
    /// A flag that stands inside the task, and so was kept as text.
    pub stranded: Option<String>,
    switches: Vec<&'static str>,
}

impl Options {
    pub fn parse(starter: Starter, text: &str) -> Result<Self, String> {
        within_limit(text)?;
        let known = match starter {
            Starter::Standby => LIMIT_FLAGS.to_vec(),
            Starter::Resume => [&LIMIT_FLAGS[..], &RESUME_FLAGS].concat(),
            Starter::Loop | Starter::Relentless(_) => [&LIMIT_FLAGS[..], &LOOP_FLAGS].concat(),
            Starter::Plan => [&LIMIT_FLAGS[..], &LOOP_FLAGS, &PLAN_FLAGS].concat(),
        };
        if matches!(text, "--help" | "-h") {
            let flags: Vec<_> = known
                .iter()
                .map(|&(name, takes)| format!("{name}{}", if takes == Takes::Value { " VALUE" } else { "" }))
                .collect();
            return Err(format!("its options, which go before or after the task, are {}", flags.join(", ")));
        }
        let known = [known, FOREIGN_FLAGS.map(|(name, _)| (name, Takes::Value)).into()].concat();
        let parts = separate(text, &known)?;
        // Plan tasks are usually typed in quotes.
        let task = if starter == Starter::Plan { Value::of(parts.task).text } else { parts.task.into() };
        let mut options = Self { task, stranded: parts.stranded.map(Into::into), ..Self::default() };
        for flag in parts.flags {
            if known.contains(&(flag.name, Takes::Nothing)) {
                options.switches.push(flag.name);
            } else {
                options.take(&flag)?;
            }
        }
        let opposites = [("--auto-fix", "--no-auto-fix"), ("--reflect", "--no-reflect"), ("--continue", "--restart")];
        match opposites.iter().find(|(one, other)| options.has(one) && options.has(other)) {
            Some((one, other)) => Err(format!("give `{one}` or `{other}`, not both")),
            None => Ok(options),
        }
    }

    pub fn has(&self, switch: &str) -> bool {
        self.switches.contains(&switch)
    }

    fn take(&mut self, Flag { name, value }: &Flag) -> Result<(), String> {
        let text = || value.as_ref().map(|value| value.text.as_str()).ok_or_else(|| needs_value(name));
        let named = |cause: String| format!("`{name}`: {cause}");
        match *name {
            "--check" => self.checks.push(command(name, value.as_ref())?),
            "--max-iterations" | "--max" => self.limits.iterations = Some(parse_iterations(text()?).map_err(named)?),
            "--max-duration" => self.limits.time = Some(parse_duration(text()?).map_err(named)?),
            "--max-tokens" => self.limits.tokens = Some(parse_tokens(text()?).map_err(named)?),
            "--check-timeout" => self.check_timeout = Some(parse_duration(text()?).map_err(named)?),
            "--completion-promise" => self.promise = Some(promise(name, text()?)?),
            "--stall" => {
                self.stall =
                    Some(text()?.parse().map_err(|_| named("give a number of iterations, or 0 for never".into()))?);
            }
            "--fresh-context" => self.fresh_context = Some(FreshContext::parse(text()?).map_err(named)?),
            "--protect" => self.protect.push(text()?.into()),
            "--plan" => self.plan = Some(text()?.into()),
            "--qa-severity" => self.qa_severity = Some(text()?.into()),
            "--name" if text()? == safe_name(text()?) && text()?.starts_with(char::is_alphanumeric) => {
                self.name = Some(text()?.into());
            }
            "--name" => return Err(named("use at most 48 letters, digits, `-` and `_`".into())),
            _ => {
                let instead =
                    FOREIGN_FLAGS.iter().find(|(foreign, _)| foreign == name).map_or("--help", |(_, instead)| instead);
                return Err(format!("`{name}` is not an option of this command; use `{instead}`"));
            }
        }
        Ok(())
    }
}
