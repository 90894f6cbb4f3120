//! The command that goes on with a run: the one that was typed, without what would start it afresh.

use std::ffi::OsString;
use std::path::Path;

const STARTS_AFRESH: [&str; 2] = ["--reset", "--reset-principles"];
/// Their values may hold a key or a webhook's address, and a report ends up in logs.
const PRIVATE: [&str; 3] = ["--notify", "--settings", "--mcp-config"];
const LONGEST: usize = 300;

/// `arguments` begin with the program. A command that cannot be shown on one line is only described.
pub fn of(arguments: &[OsString], flag: Option<&str>) -> String {
    let mut words: Vec<_> = arguments.iter().map(|word| word.to_string_lossy()).collect();
    if let Some((program, typed)) = words.first_mut().zip(arguments.first()) {
        *program = Path::new(typed).file_stem().unwrap_or_default().to_string_lossy();
    }
    let dropped: Vec<_> = words.extract_if(.., |word| STARTS_AFRESH.contains(&&**word)).collect();
    let added = flag.filter(|flag| !words.iter().any(|word| word == flag));
    if let Some(flag) = added {
        let end_of_own = words.iter().position(|word| word == "--").unwrap_or(words.len());
        words.insert(end_of_own, flag.into());
    }
    let command = words.iter().map(|word| for_shell(word)).collect::<Vec<_>>().join(" ");
    let is_private = words.iter().any(|word| PRIVATE.iter().any(|flag| word.starts_with(flag)));
    let is_plain = !command.contains(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER);
    if is_plain && !is_private && command.len() <= LONGEST {
        return command;
    }
    let changes =
        dropped.iter().map(|flag| format!(", without {flag}")).chain(added.map(|flag| format!(", with {flag}")));
    format!("the same command{}", changes.collect::<String>())
}

fn for_shell(word: &str) -> String {
    let is_bare = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=:,@+".contains(c));
    if is_bare { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_every_flag_but_a_reset_and_shows_no_secret() {
        let cases = [
            (
                "/bin/shipkit|tasks|a.md|--reset|--check|it's ok|--|-x",
                r"shipkit tasks a.md --check 'it'\''s ok' --again -- -x",
            ),
            ("shipkit|tasks|a.md|--again", "shipkit tasks a.md --again"),
            ("shipkit|tasks|a.md|--reset|--notify=curl key", "the same command, without --reset, with --again"),
            ("shipkit|run|-p|two\nlines|--again", "the same command"),
        ];
        for (typed, shown) in cases {
            let arguments: Vec<_> = typed.split('|').map(OsString::from).collect();
            assert_eq!(of(&arguments, Some("--again")), shown);
        }
    }
}
