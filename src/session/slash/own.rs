//! Finds the flags of shipkit's own commands: a run at the start of the text, and a run at its end.

use super::words::{Value, Word, split};
use super::{mistyped, needs_quotes};
use crate::text::{near_miss, one_line};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    Nothing,
    Value,
}

pub struct Flag {
    pub name: &'static str,
    pub value: Option<Value>,
}

pub struct Parts<'a> {
    pub flags: Vec<Flag>,
    pub task: &'a str,
    /// A flag inside the task, which stays text.
    pub stranded: Option<&'a str>,
}

type Known<'a> = &'a [(&'static str, Takes)];

pub fn separate<'a>(text: &'a str, known: Known) -> Result<Parts<'a>, String> {
    let words = split(text);
    let widths: Vec<_> =
        (0..words.len()).map(|index| flag_at(&words[index..], known).map(|(width, _)| width)).collect();
    let mut start = 0;
    while let Some(Some(width)) = widths.get(start) {
        start += width;
    }
    let mut reaches_end = vec![true; words.len() + 1];
    for index in (0..words.len()).rev() {
        reaches_end[index] = widths[index].is_some_and(|width| reaches_end[index + width]);
    }
    let end = (start..=words.len()).find(|&index| reaches_end[index]).unwrap_or(words.len());

    let mut flags = Vec::new();
    for mut run in [&words[..start], &words[end..]] {
        while let Some((width, flag)) = flag_at(run, known) {
            flags.push(flag?);
            run = &run[width..];
        }
    }
    let inside = &words[start..end];
    if start > 0 {
        super::refuse_operator(inside.first())?;
    }
    let task = inside.first().zip(inside.last()).map_or("", |(first, last)| &text[first.span.start..last.span.end]);
    Ok(Parts { flags, task, stranded: stranded(inside, known)? })
}

/// The flag that `words` start with, and how many words it takes. A near miss is one too, so that it is refused.
fn flag_at(words: &[Word], known: Known) -> Option<(usize, Result<Flag, String>)> {
    let (typed, attached) = words.first()?.as_flag()?;
    let meant = meant_by(typed, known)?;
    let &(name, takes) = known.iter().find(|(name, _)| *name == meant)?;
    let next = if takes == Takes::Value && attached.is_none() { words.get(1).and_then(Word::as_value) } else { None };
    let width = 1 + usize::from(next.is_some());
    let flag = match attached {
        _ if typed != name => Err(mistyped(typed, name)),
        Some(_) if takes == Takes::Nothing => Err(format!("`{name}` takes no value")),
        attached => Ok(Flag { name, value: attached.or(next) }),
    };
    Some((width, flag))
}

fn meant_by(typed: &str, known: Known) -> Option<&'static str> {
    let names = || known.iter().map(|(name, _)| *name);
    // Some keyboards turn two hyphens into a dash.
    let dashed = format!("--{}", typed.trim_start_matches(['-', '–', '—']));
    let shortened = || names().find(|name| typed.len() > 7 && name.starts_with(typed));
    names().find(|name| *name == dashed).or_else(|| near_miss(typed, names())).or_else(shortened)
}

/// `fix it --check cargo test` and `fix it --check "x" --typo` end in no run of flags, but plainly meant to, and must not
/// start a loop without their check. A flag with real prose after it is text.
fn stranded<'a>(task: &[Word<'a>], known: Known) -> Result<Option<&'a str>, String> {
    const WORDS_OF_PROSE: usize = 3;
    let last_prose = task.windows(WORDS_OF_PROSE).rposition(|words| words.iter().all(|word| word.as_flag().is_none()));
    let mut first = None;
    for (index, word) in task.iter().enumerate() {
        let Some((name, attached)) = word.as_flag().filter(|(typed, _)| known.iter().any(|(name, _)| name == typed))
        else {
            continue;
        };
        let (before, after) = (index.checked_sub(1).map(|index| &task[index]), task.get(index + 1));
        let is_spoken_of = before.is_some_and(|word| matches!(word.text, "the" | "The" | "a"))
            || after.is_some_and(|word| word.text.starts_with("flag") || word.text.starts_with("option"));
        let is_quoted = attached.or_else(|| after?.as_value()).is_some_and(|value| value.quoted);
        let takes_value = known.contains(&(name, Takes::Value));
        match name {
            _ if is_spoken_of => {}
            "--check" if !is_quoted => return Err(needs_quotes(name)),
            _ if takes_value && last_prose.is_none_or(|prose| prose < index) => {
                let stray = one_line(task.last().map_or("", |word| word.text), 40);
                return Err(format!(
                    "`{name}` is followed by `{stray}`, which is not an option. Options go first or last, each with one value. \
                     If `{name}` is part of the task, put it in backticks"
                ));
            }
            _ => first = first.or(Some(name)),
        }
    }
    Ok(first)
}
