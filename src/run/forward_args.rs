//! Parts our own arguments from those that go on to claude.

use std::ffi::OsString;

use anyhow::{Result, bail};
use clap::{Arg, Command};

use crate::text::{near_miss, one_line};

/// claude's own, though they look like slips for ours.
const NO_TYPOS: &[&str] = &["--max-turns", "--print"];
/// The limits of session loops, and what to give here instead.
const OTHER_LIMITS: &[(&str, &str)] = &[("--max-iterations", "--max-runs"), ("--max-tokens", "--max-cost")];
/// claude would take a word after one of these for more of the prompt.
const CLAUDES_SWITCHES: &[&str] =
    &["--verbose", "--dangerously-skip-permissions", "--allow-dangerously-skip-permissions", "--bare", "--safe-mode"];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Split {
    /// A value is joined to its flag by `=`, so that it may start with a dash.
    pub own: Vec<OsString>,
    pub forwarded: Vec<OsString>,
}

/// An unknown flag takes with it every word up to the next flag, since only claude knows how many it wants.
pub fn split(mut command: Command, arguments: Vec<OsString>) -> Result<Split> {
    command.build();
    let mut split = Split::default();
    let mut forwarding = false;
    let is_goal = |word: &str| own_flag(&command, word).is_some_and(|flag| flag.get_id() == "prompt");
    let has_goal = arguments.iter().filter_map(|word| word.to_str()).any(is_goal);
    let mut words = arguments.into_iter().peekable();
    while let Some(mut word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        if text == "--" {
            split.forwarded.extend(words);
            break;
        }
        if let Some(flag) = own_flag(&command, &text) {
            let wants_value = flag.get_action().takes_values() && is_bare(&text);
            let is_value = |next: &OsString| next.to_str().is_none_or(|next| !names_own_flag(&command, next));
            if let Some(value) = words.next_if(|next| wants_value && is_value(next)) {
                word.push("=");
                word.push(value);
            }
            split.own.push(word);
            forwarding = false;
            continue;
        }
        if is_flag(&text) {
            refuse_typo(&command, name_of(&text))?;
            forwarding = !text.contains('=') && !CLAUDES_SWITCHES.contains(&text.as_str());
        } else if !forwarding {
            let advice = if has_goal {
                "put a prompt or command of several words in quotes"
            } else {
                "give the goal with -p, as in `shipkit run -p \"add tests\" -m 5`"
            };
            bail!("unexpected argument `{}`; {advice}", one_line(&text, 60));
        }
        split.forwarded.push(word);
    }
    Ok(split)
}

fn name_of(word: &str) -> &str {
    word.split('=').next().unwrap_or(word)
}

/// Prose that starts with a dash, such as a bullet, is no flag.
fn is_flag(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-') && !name_of(word).contains(char::is_whitespace)
}

/// Without a value attached, as `--flag=value` and `-m5` have.
fn is_bare(word: &str) -> bool {
    if word.starts_with("--") { !word.contains('=') } else { word.chars().count() == 2 }
}

fn names_own_flag(command: &Command, word: &str) -> bool {
    is_bare(word) && own_flag(command, word).is_some()
}

/// A short flag takes a value without `=` only if it is a number: `-prompt` is a slip, not `-p rompt`.
fn own_flag<'a>(command: &'a Command, word: &str) -> Option<&'a Arg> {
    let name = name_of(word);
    let short = name.trim_end_matches(|c: char| c.is_ascii_digit());
    command.get_arguments().find(|flag| {
        flag.get_long().is_some_and(|long| name.strip_prefix("--") == Some(long))
            || flag.get_short().is_some_and(|letter| short == format!("-{letter}"))
    })
}

fn refuse_typo(command: &Command, name: &str) -> Result<()> {
    if let Some((_, ours)) = OTHER_LIMITS.iter().find(|(other, _)| *other == name) {
        bail!("`shipkit run` has no `{name}`; limit it with `{ours}`");
    }
    let known: Vec<_> = command.get_arguments().filter_map(Arg::get_long).map(|long| format!("--{long}")).collect();
    let shortened = || known.iter().map(String::as_str).find(|flag| name.len() > 4 && flag.starts_with(name));
    match near_miss(name, known.iter().map(String::as_str)).or_else(shortened) {
        Some(meant) if !NO_TYPOS.contains(&name) => {
            bail!("unknown flag `{name}`; did you mean `{meant}`? If it is claude's, put it after `--`")
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(line: &str) -> Result<[String; 2]> {
        let split = split(crate::cli::run::command(), line.split('|').map(OsString::from).collect())?;
        Ok([split.own, split.forwarded].map(|words| words.join("|".as_ref()).into_string().unwrap()))
    }

    #[test]
    fn unknown_flags_go_on_with_their_values() {
        let cases = [
            ("-p|x|--model|opus|-m5", "-p=x|-m5", "--model|opus"),
            ("--allowedTools|Bash|Edit|--dry-run|--effort=high", "--dry-run", "--allowedTools|Bash|Edit|--effort=high"),
            ("-p|- a bullet|--prompt|--model|--max-cost=1", "-p=- a bullet|--prompt=--model|--max-cost=1", ""),
            ("--max-turns|3|--append-system-prompt|- be brief", "", "--max-turns|3|--append-system-prompt|- be brief"),
            ("-p|--dry-run", "-p|--dry-run", ""),
            ("-h|--|--max-cots|5", "-h", "--max-cots|5"),
        ];
        for (line, own, forwarded) in cases {
            assert_eq!(parts(line).unwrap(), [own, forwarded], "{line}");
        }
    }

    #[test]
    fn slips_are_refused() {
        let cases = [
            ("--max-cots|5", "did you mean `--max-cost`"),
            ("--disable-comits", "did you mean `--disable-commits`"),
            ("--dry", "did you mean `--dry-run`"),
            ("--dry_run", "did you mean `--dry-run`"),
            ("-prompt|x", "did you mean `--prompt`"),
            ("--check|cargo|test", "unexpected argument `test`"),
            ("--verbose|tests", "unexpected argument `tests`"),
        ];
        for (line, expected) in cases {
            let error = parts(line).unwrap_err().to_string();
            assert!(error.contains(expected), "{line}: {error}");
        }
    }
}
