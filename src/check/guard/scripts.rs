//! Follows a package.json script to the others that it runs.

use std::collections::BTreeMap;

use serde_json::Value;

const RUNNERS: [&str; 10] =
    ["npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all", "concurrently", "turbo", "--run"];

/// The script `name`, its `pre` and `post` scripts, and so on for each that any of them calls.
pub fn reached_from<'a>(package: &'a Value, name: &str) -> BTreeMap<&'a str, &'a str> {
    let mut reached = BTreeMap::new();
    let Some(scripts) = package["scripts"].as_object() else { return reached };
    let mut called = vec![name.to_owned()];
    while let Some(call) = called.pop() {
        // npm-run-all and concurrently take `test:*`.
        let family = call.split_once('*').map(|(start, _)| start).filter(|start| !start.is_empty());
        let names: Vec<_> = match family {
            Some(start) => scripts.keys().filter(|name| name.starts_with(start)).collect(),
            None => vec![&call],
        };
        for name in names.into_iter().flat_map(|name| [format!("pre{name}"), name.clone(), format!("post{name}")]) {
            if let Some((name, Value::String(body))) = scripts.get_key_value(&name)
                && reached.insert(name.as_str(), body.as_str()).is_none()
            {
                called.extend(commands(body).flat_map(calls));
            }
        }
    }
    reached
}

/// The words of each simple command in a script. Near enough to a shell's reading to find names in it.
pub fn commands(body: &str) -> impl Iterator<Item = Vec<&str>> {
    body.split(['&', '|', ';', '\n', '(', ')'])
        .map(|command| command.split([' ', '\t', '\r', '"', '\'']).filter(|word| !word.is_empty()).collect())
}

/// The folders that `body` moves to, as they are written.
pub fn folders_entered(body: &str) -> Vec<&str> {
    let enters = |word: &str| matches!(word.trim_start_matches('@'), "cd" | "--prefix" | "--dir" | "--cwd" | "-C");
    let mut folders = Vec::new();
    for words in commands(body) {
        folders.extend(words.windows(2).filter(|pair| enters(pair[0])).map(|pair| pair[1]));
    }
    folders
}

/// The words of a command that may name scripts.
pub fn calls(words: Vec<&str>) -> impl Iterator<Item = String> {
    let arguments = words.into_iter().skip_while(|word| !RUNNERS.contains(&word.trim_start_matches('@'))).skip(1);
    arguments.take_while(|word| *word != "--").map(|word| word.strip_prefix("npm:").unwrap_or(word).to_owned())
}
