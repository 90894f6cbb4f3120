//! `react-scripts test` waits for keys for ever unless `CI` is set. Other commands must not get it: it turns the
//! warnings of `react-scripts build` into errors.

use std::path::Path;

use serde_json::Value;

use crate::sys::files;

/// Scripts that call scripts are followed this deep.
const DEPTH: u8 = 3;

/// What `CI` must be for `command`, if anything.
pub fn ci_value(command: &str, folder: &Path) -> Option<&'static str> {
    if !starts("test", command, folder, DEPTH) {
        return None;
    }
    // Any value stops the watching, and this one alone leaves the build as it is.
    Some(if starts("build", command, folder, DEPTH) { "false" } else { "true" })
}

/// Whether `command` leads to `react-scripts ACTION`.
fn starts(action: &str, command: &str, folder: &Path, depth: u8) -> bool {
    let mut folder = folder.to_owned();
    for simple in command.split(['&', '|', ';', '(', ')', '\n']) {
        let words: Vec<_> = simple.split_whitespace().map(|word| word.trim_matches(['"', '\''])).collect();
        if let ["cd", inner] = words[..] {
            folder.push(inner);
        }
        let mut from_tool = words.iter().skip_while(|word| !word.ends_with("react-scripts"));
        if from_tool.any(|word| *word == action) {
            return true;
        }
        if depth > 0 && script_starts(action, &words, &folder, depth) {
            return true;
        }
    }
    false
}

fn script_starts(action: &str, words: &[&str], folder: &Path, depth: u8) -> bool {
    let Some(manager) = words.iter().position(|word| ["npm", "yarn", "pnpm", "bun"].contains(word)) else {
        return false;
    };
    let arguments = &words[manager + 1..];
    let option = arguments.windows(2).find(|pair| ["--prefix", "--cwd", "--dir", "-C"].contains(&pair[0]));
    let folder = option.map_or_else(|| folder.to_owned(), |pair| folder.join(pair[1]));
    let bytes = files::read_limited(&folder.join("package.json"), 1).ok().flatten().unwrap_or_default();
    let package: Value = serde_json::from_str(&crate::text::decode(&bytes)).unwrap_or_default();
    let names = arguments.iter().map(|&name| if name == "t" { "test" } else { name });
    let script = names.into_iter().find_map(|name| package["scripts"][name].as_str());
    script.is_some_and(|script| starts(action, script, &folder, depth - 1))
}
