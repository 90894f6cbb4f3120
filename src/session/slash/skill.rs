//! `--loop` and the flags that go with it on someone else's skill, wherever they stand outside quotes.

use super::words::{Value, Word, split};
use super::{command, mistyped, needs_value, promise, refuse_operator, within_limit};
use crate::engine::fresh_context::FreshContext;
use crate::text::{near_miss, one_line};

const DEFAULT_ITERATIONS: u32 = 3;
const MOST_ITERATIONS: u32 = 10;
const COMPANIONS: [&str; 3] = ["--loop-check", "--loop-promise", "--loop-fresh-context"];

#[derive(Debug, PartialEq, Eq)]
pub struct SkillLoop {
    pub iterations: u32,
    pub checks: Vec<String>,
    pub promise: Option<String>,
    pub fresh_context: FreshContext,
    /// The skill's own arguments.
    pub rest: String,
}

impl SkillLoop {
    /// `None` if the text asks for no loop.
    pub fn parse(text: &str) -> Result<Option<Self>, String> {
        if !text.contains("--loop") && !text.contains("—loop") {
            return Ok(None);
        }
        within_limit(text)?;
        let words = split(text);
        let (mut iterations, mut checks, mut given_promise, mut typo) = (None, Vec::new(), None, None);
        let (mut rest, mut copied, mut index) = (String::new(), 0, 0);
        let mut fresh_context = None;
        while let Some(word) = words.get(index) {
            index += 1;
            let Some((name, attached)) = word.as_flag() else { continue };
            if name == "—loop" {
                return Err(mistyped(name, "--loop"));
            }
            if name != "--loop" && !COMPANIONS.contains(&name) {
                typo = typo.or_else(|| Some(mistyped(name, near_miss(name, COMPANIONS)?)));
                continue;
            }
            let takes_next = attached.is_none() && (name != "--loop" || looks_like_a_count(&words[index..]));
            let next = if takes_next { words.get(index).and_then(Word::as_value) } else { None };
            index += usize::from(next.is_some());
            let value = attached.or(next);
            match name {
                "--loop" if iterations.is_some() => return Err("give `--loop` only once".into()),
                "--loop" => iterations = Some(value.as_ref().map_or(Ok(DEFAULT_ITERATIONS), count)?),
                "--loop-check" => {
                    checks.push(refuse_operator(words.get(index)).and_then(|()| command(name, value.as_ref()))?);
                }
                "--loop-fresh-context" => {
                    let choice = FreshContext::parse(&value.ok_or_else(|| needs_value(name))?.text);
                    fresh_context = Some(choice.map_err(|cause| format!("`{name}`: {cause}"))?);
                }
                _ if value.as_ref().is_some_and(|value| !value.quoted)
                    && words.get(index).is_some_and(|next| next.text.chars().all(char::is_uppercase)) =>
                {
                    return Err(format!("put a promise of several words in quotes, as in {name} \"ALL GOOD\""));
                }
                _ => given_promise = Some(promise(name, &value.ok_or_else(|| needs_value(name))?.text)?),
            }
            rest.push_str(text[copied..word.span.start].trim_end_matches(' '));
            copied = words[index - 1].span.end;
        }
        rest.push_str(&text[copied..]);
        match (iterations, typo) {
            (Some(_), Some(typo)) => Err(typo),
            (Some(iterations), None) => Ok(Some(Self {
                iterations,
                checks,
                promise: given_promise,
                fresh_context: fresh_context.unwrap_or_default(),
                rest: rest.trim().into(),
            })),
            (None, _) if fresh_context.is_some() => Err("`--loop-fresh-context` needs `--loop N` beside it".into()),
            (None, _) if checks.is_empty() && given_promise.is_none() => Ok(None),
            (None, _) => Err("`--loop-check` and `--loop-promise` need `--loop N` beside them".into()),
        }
    }
}

/// Whether the word after `--loop` was meant as its N, well or badly, and not as an argument of the skill.
fn looks_like_a_count(after: &[Word]) -> bool {
    const NUMBERS: [&str; 10] = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
    let Some(next) = after.first() else { return false };
    let is_numeric = Value::of(next.text).text.trim_start_matches(['-', '+']).starts_with(char::is_numeric);
    let is_lone_word =
        next.text.chars().all(char::is_alphabetic) && after.get(1).is_none_or(|word| word.as_flag().is_some());
    is_numeric || is_lone_word || NUMBERS.contains(&next.text)
}

fn count(value: &Value) -> Result<u32, String> {
    value.text.parse().ok().filter(|iterations| (1..=MOST_ITERATIONS).contains(iterations)).ok_or_else(|| {
        let given = one_line(&value.text, 40);
        format!(
            "`--loop` takes a number from 1 to {MOST_ITERATIONS}, not `{given}`. For more iterations use /shipkit:loop"
        )
    })
}
