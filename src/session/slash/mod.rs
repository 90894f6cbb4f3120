//! The text after a slash command. It is prose, so flags are picked out and the rest is kept verbatim.

mod options;
mod own;
mod skill;
#[cfg(test)]
mod tests;
mod words;

pub use self::options::{Options, Starter};
pub use self::skill::SkillLoop;

const MAX_TEXT_BYTES: usize = 1024 * 1024;

/// The words of `text`, without their quotes. `@path` is how Claude Code completes a file's name.
pub fn words_of(text: &str) -> Vec<String> {
    words::split(text).iter().map(|word| words::Value::of(word.text.trim_start_matches('@')).text).collect()
}

fn within_limit(text: &str) -> Result<(), String> {
    if text.len() > MAX_TEXT_BYTES {
        return Err("the text is longer than the limit of 1 MB; put it in a file and name the file".into());
    }
    Ok(())
}

fn needs_quotes(flag: &str) -> String {
    format!(
        "put the command after `{flag}` in quotes, as in {flag} \"cargo test\" (and use ' or \\\" inside them). \
         If `{flag}` is part of the task, put it in backticks"
    )
}

/// In `--check "a" && "b"` only `a` would be checked.
fn refuse_operator(after_value: Option<&words::Word>) -> Result<(), String> {
    match after_value.map(|word| word.text) {
        Some(operator @ ("&&" | "||" | "|")) => Err(format!("`{operator}` belongs inside the check's quotes")),
        _ => Ok(()),
    }
}

fn needs_value(flag: &str) -> String {
    format!("`{flag}` needs a value")
}

fn mistyped(typed: &str, meant: &str) -> String {
    format!("`{typed}` is not an option; did you mean `{meant}`? If it is part of the task, put it in backticks")
}

/// A promise that a reply can really end with.
fn promise(flag: &str, text: &str) -> Result<String, String> {
    let text = text.trim();
    if text.is_empty() || text.len() > 500 || text.contains(char::is_control) {
        return Err(format!("`{flag}` must be one line of at most 500 bytes"));
    }
    Ok(text.into())
}

/// A check's command. Without quotes `--check cargo test` would run `cargo`, and pass.
fn command(flag: &str, value: Option<&words::Value>) -> Result<String, String> {
    match value {
        Some(value) if value.quoted && value.text.trim().is_empty() => {
            Err(format!("the command after `{flag}` is empty"))
        }
        Some(value) if value.quoted => Ok(value.text.clone()),
        _ => Err(needs_quotes(flag)),
    }
}
