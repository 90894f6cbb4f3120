//! The plugin's files as they are to be installed.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use include_dir::{Dir, DirEntry, include_dir};
use serde_json::{Value, json};

use crate::install::VERSION_HOOK;

const MANIFEST: &[u8] = include_bytes!("../../../.claude-plugin/plugin.json");
const HOOKS: &[u8] = include_bytes!("../../../hooks/hooks.json");
const FOLDERS: [(&str, Dir<'_>); 2] =
    [("skills", include_dir!("$CARGO_MANIFEST_DIR/skills")), ("agents", include_dir!("$CARGO_MANIFEST_DIR/agents"))];

/// Each file by its path in the plugin. The hooks name `program`, so that they do not depend on PATH.
pub fn files(program: &Path) -> Result<BTreeMap<String, Vec<u8>>> {
    let program = program.to_str().with_context(|| {
        format!("{} cannot be named in JSON; set CLAUDE_CONFIG_DIR to a folder whose name is UTF-8", program.display())
    })?;
    let mut hooks: Value = serde_json::from_slice(HOOKS)?;
    add_version_hooks(&mut hooks);
    point_at(program, &mut hooks);
    let mut files = BTreeMap::from([
        (".claude-plugin/plugin.json".into(), MANIFEST.into()),
        ("hooks/hooks.json".into(), format!("{hooks:#}\n").into()),
    ]);
    for (name, folder) in &FOLDERS {
        collect(name, folder, &mut files);
    }
    // A skill may register a hook of its own. A JSON string is also a YAML one.
    let command = format!("command: {}", Value::from(program));
    for (_, bytes) in files.iter_mut().filter(|(path, _)| path.ends_with("/SKILL.md")) {
        *bytes = String::from_utf8_lossy(bytes).replace("command: shipkit", &command).into();
    }
    Ok(files)
}

/// Only an installed plugin has a copy of the program that can go stale.
fn add_version_hooks(hooks: &mut Value) {
    for (event, matcher) in [("SessionStart", "startup|resume"), ("UserPromptExpansion", "^shipkit:.*")] {
        let hook = json!({"type": "command", "command": "shipkit", "args": [VERSION_HOOK], "timeout": 10});
        if let Some(groups) = hooks["hooks"][event].as_array_mut() {
            groups.push(json!({"matcher": matcher, "hooks": [hook]}));
        }
    }
}

fn point_at(program: &str, value: &mut Value) {
    if value.get("command").is_some_and(|command| command == "shipkit") {
        value["command"] = program.into();
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| point_at(program, item)),
        Value::Object(entries) => entries.values_mut().for_each(|item| point_at(program, item)),
        _ => {}
    }
}

fn collect(top: &str, folder: &Dir<'_>, files: &mut BTreeMap<String, Vec<u8>>) {
    for entry in folder.entries() {
        match entry {
            DirEntry::Dir(inner) => collect(top, inner, files),
            DirEntry::File(file) => {
                files.insert(format!("{top}/{}", file.path().display()), file.contents().into());
            }
        }
    }
}
