//! Reads what Claude Code's settings say about shipkit. They are the user's, and are never written.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::managed;
use crate::sys::claude_settings::claude_folder;
use crate::sys::files::read_limited;
use crate::sys::git::tree_root;
use crate::sys::platform::in_claude_sandbox;
use crate::text::decode;

const LARGEST_MEGABYTES: u64 = 16;
pub const PYTHON_HOOK: &str = "relentless-stop-hook.py";

/// Settings, and the file that they are from.
pub(super) type Layer = (PathBuf, Value);

pub struct Settings {
    /// The file that overrides the others comes first.
    layers: Vec<Layer>,
    /// Those of the layers that an administrator wrote.
    managed: Vec<Layer>,
    marketplaces: Value,
    installed_plugins: Value,
    /// The project, and the top of its repository, since a session may be started in either.
    places: Vec<PathBuf>,
    /// Why each file that could not be read was left out.
    pub unreadable: Vec<String>,
}

/// The plugin as `claude plugin install` put it there. It hides the copy from `shipkit install`, even when disabled.
pub struct MarketplaceCopy {
    pub id: String,
    pub version: String,
    /// `user`, `project`, `local` or `managed`.
    pub scope: String,
}

impl MarketplaceCopy {
    pub fn is_for_every_project(&self) -> bool {
        !matches!(self.scope.as_str(), "project" | "local")
    }

    pub fn uninstall_command(&self) -> String {
        format!("claude plugin uninstall {} --scope {}", self.id, self.scope)
    }
}

impl Settings {
    pub fn load(project: &Path) -> Result<Self> {
        let claude = claude_folder()?;
        let top = tree_root(project).filter(|top| *top != project);
        let places: Vec<_> = [project].into_iter().chain(top).map(Path::to_owned).collect();
        let own = places
            .iter()
            .flat_map(|place| ["settings.local.json", "settings.json"].map(|name| place.join(".claude").join(name)));
        let mut paths: Vec<_> = own.collect();
        paths.push(claude.join("settings.json"));
        // In the home folder, the project's file is the user's.
        paths.dedup();
        let mut unreadable = Vec::new();
        let managed = managed::load(&claude, &mut unreadable);
        let mut read =
            |path: &Path| read_json(path).map_err(|error| unreadable.push(format!("{error:#}"))).unwrap_or_default();
        let installed_plugins = read(&claude.join("plugins").join("installed_plugins.json"));
        let marketplaces = read(&claude.join("plugins").join("known_marketplaces.json"));
        let layers = managed.iter().cloned().chain(paths.iter().map(|path| (path.clone(), read(path)))).collect();
        Ok(Self { layers, managed, marketplaces, installed_plugins, places, unreadable })
    }

    /// The value in force at a JSON pointer, and the file that sets it.
    pub fn get(&self, pointer: &str) -> Option<(&Value, &Path)> {
        self.layers.iter().find_map(|(path, settings)| Some((settings.pointer(pointer)?, path.as_path())))
    }

    /// The file that turns the plugin `id` off, if one does.
    pub fn disabling(&self, id: &str) -> Option<&Path> {
        self.get(&format!("/enabledPlugins/{id}")).filter(|(enabled, _)| **enabled == false).map(|(_, file)| file)
    }

    /// Each key that keeps the plugin's hooks from running, with the file that sets it and the fix.
    pub fn hooks_off(&self) -> Vec<(String, &'static str)> {
        let copy = self.marketplace_copy();
        let source = match copy.as_ref().and_then(|copy| copy.id.split_once('@')) {
            Some((_, marketplace)) => self.marketplaces[marketplace]["source"].clone(),
            None => json!({"source": "skills-dir"}),
        };
        let mut causes = managed::blocks(&self.managed, &source);
        let turned_on = |key| self.get(&format!("/{key}")).filter(|(value, _)| **value == true).map(|(_, file)| file);
        let is_managed = |file: &Path| self.managed.iter().any(|(managed, _)| managed == file);
        if let Some(file) = turned_on("disableAllHooks".to_owned()) {
            let fix = if is_managed(file) { managed::ASK_ADMINISTRATOR } else { "delete that key" };
            causes.push((format!("disableAllHooks in {}", file.display()), fix));
        }
        // A marketplace's plugin that the administrator turns on counts as managed.
        let is_exempt = copy.and_then(|copy| turned_on(format!("enabledPlugins/{}", copy.id))).is_some_and(is_managed);
        if !is_exempt && let Some(file) = turned_on("allowManagedHooksOnly".to_owned()).filter(|file| is_managed(file))
        {
            causes.push((format!("allowManagedHooksOnly in {}", file.display()), managed::ASK_ADMINISTRATOR));
        }
        causes
    }

    /// Each file that registers `shipkit hook` by hand, with how often it does so for `Stop`.
    pub fn hand_registered(&self) -> Vec<(&Path, usize)> {
        let count = |event: &Value| {
            list(event).iter().flat_map(|group| list(&group["hooks"])).filter(|hook| runs_shipkit(hook)).count()
        };
        let registers = |settings: &Value| {
            settings["hooks"].as_object().is_some_and(|events| events.values().any(|event| count(event) > 0))
        };
        let registering = self.layers.iter().filter(|(_, settings)| registers(settings));
        registering.map(|(path, settings)| (path.as_path(), count(&settings["hooks"]["Stop"]))).collect()
    }

    /// The file that still registers the Python hook that shipkit replaces. With both, each iteration counts twice.
    pub fn registering_python_hook(&self) -> Option<&Path> {
        let registers = |settings: &Value| {
            let hooks = list(&settings["hooks"]["Stop"]).iter().flat_map(|group| list(&group["hooks"]));
            hooks.flat_map(command_parts).any(|part| part.contains(PYTHON_HOOK))
        };
        self.layers.iter().find(|(_, settings)| registers(settings)).map(|(path, _)| path.as_path())
    }

    /// The copy from a marketplace that applies in this project.
    pub fn marketplace_copy(&self) -> Option<MarketplaceCopy> {
        let plugins =
            self.installed_plugins["plugins"].as_object()?.iter().filter(|(id, _)| id.starts_with("shipkit@"));
        let installs =
            plugins.flat_map(|(id, installs)| installs.as_array().into_iter().flatten().map(move |one| (id, one)));
        let applying = installs
            .filter(|(_, one)| one["projectPath"].as_str().is_none_or(|path| self.places.contains(&path.into())));
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let copies = applying.map(|(id, one)| MarketplaceCopy {
            id: id.clone(),
            version: text(&one["version"]),
            scope: text(&one["scope"]),
        });
        copies.max_by_key(MarketplaceCopy::is_for_every_project)
    }
}

pub(super) fn read_json(path: &Path) -> Result<Value> {
    // The sandbox puts a device in the place of each settings file that is missing, so that none can be written.
    if in_claude_sandbox() && !path.is_file() {
        return Ok(Value::Null);
    }
    let bytes = read_limited(path, LARGEST_MEGABYTES)?.unwrap_or_default();
    match decode(&bytes).trim() {
        "" => Ok(Value::Null),
        text => serde_json::from_str(text).with_context(|| format!("{} is not valid JSON", path.display())),
    }
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn command_parts(hook: &Value) -> impl Iterator<Item = &str> {
    [&hook["command"]].into_iter().chain(list(&hook["args"])).filter_map(Value::as_str)
}

/// Whether a hook's entry runs `shipkit hook`, through a shell or not, by any path.
fn runs_shipkit(hook: &Value) -> bool {
    let parts = command_parts(hook);
    let words: Vec<_> =
        parts.flat_map(|part| part.split([' ', '"', '\'', ';'])).filter(|word| !word.is_empty()).collect();
    let is_shipkit = |word: &str| matches!(word.rsplit(['/', '\\']).next(), Some("shipkit" | "shipkit.exe"));
    words.windows(2).any(|pair| is_shipkit(pair[0]) && pair[1] == "hook")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_hook_is_known_however_it_is_written() {
        for command in
            ["shipkit hook", "\"/my apps/shipkit\" hook --feedback context", r"cd x; C:\bin\shipkit.exe hook"]
        {
            assert!(runs_shipkit(&json!({"command": command})), "{command}");
        }
        assert!(runs_shipkit(&json!({"command": "/my apps/shipkit", "args": ["hook"]})));
        for command in ["shipkit status --line", "not-shipkit hook", "shipkit/notify hook"] {
            assert!(!runs_shipkit(&json!({"command": command})), "{command}");
        }
    }
}
