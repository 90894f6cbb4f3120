//! An administrator's settings: where they are, and which of them keep the plugin from running.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::settings::{Layer, list, read_json};
use crate::sys::files::names_in;
use crate::sys::process::Process;

/// On Linux, macOS and Windows.
const FOLDERS: [&str; 3] =
    ["/etc/claude-code", "/Library/Application Support/ClaudeCode", r"C:\Program Files\ClaudeCode"];
pub const ASK_ADMINISTRATOR: &str = "ask your administrator to allow shipkit";
const PROFILES: &str = "/Library/Managed Preferences";
const PROFILE: &str = "com.anthropic.claudecode.plist";
const REGISTRY_KEY: &str = r"SOFTWARE\Policies\ClaudeCode";

/// The layers in force, the strongest first. Claude Code takes only the first source that sets anything, unless that
/// one asks for a merge.
pub fn load(claude: &Path, unreadable: &mut Vec<String>) -> Vec<Layer> {
    let mut layer = |path: PathBuf, read: fn(&Path) -> Result<Value>| {
        let settings = read(&path).map_err(|error| unreadable.push(format!("{error:#}"))).ok()?;
        settings.as_object().is_some_and(|keys| !keys.is_empty()).then_some((path, settings))
    };
    let registry = |hive: &str| (std::env::consts::OS == "windows").then(|| format!(r"{hive}\{REGISTRY_KEY}").into());
    let files = FOLDERS.iter().map(Path::new).filter(|folder| folder.is_absolute()).flat_map(files_in);
    let mut sources: Vec<Vec<Layer>> = vec![
        layer(claude.join("remote-settings.json"), read_json).into_iter().collect(),
        profiles().find_map(|path| layer(path, read_profile)).into_iter().collect(),
        registry("HKLM").and_then(|key| layer(key, read_registry)).into_iter().collect(),
        files.filter_map(|path| layer(path, read_json)).collect(),
        registry("HKCU").and_then(|key| layer(key, read_registry)).into_iter().collect(),
    ];
    sources.retain(|layers| !layers.is_empty());
    let first = sources.first().map_or(&[][..], Vec::as_slice);
    if !first.iter().any(|(_, settings)| settings["managedSourcesBehavior"] == "merge") {
        sources.truncate(1);
    }
    sources.concat()
}

/// A later drop-in overrides an earlier one, and all override the main file.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let drop_ins = folder.join("managed-settings.d");
    let paths = names_in(&drop_ins).unwrap_or_default().into_iter().rev().map(|name| drop_ins.join(name));
    let json = paths.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
    json.chain([folder.join("managed-settings.json")]).collect()
}

/// What device management has put on a Mac, for this user or for all.
fn profiles() -> impl Iterator<Item = PathBuf> {
    let own = std::env::var_os("USER").map(|user| Path::new(PROFILES).join(user));
    own.into_iter().chain([PROFILES.into()]).map(|folder| folder.join(PROFILE)).filter(|path| path.is_file())
}

fn read_profile(path: &Path) -> Result<Value> {
    let plutil = Process::new("/usr/bin/plutil", Path::new(".")).args(["-convert", "json", "-o", "-", "--"]);
    Ok(serde_json::from_slice(&plutil.arg(path).bytes()?)?)
}

fn read_registry(key: &Path) -> Result<Value> {
    let listing = Process::new("reg", Path::new(".")).arg("query").arg(key).args(["/v", "Settings"]).output()?.stdout;
    let listing = String::from_utf8_lossy(&listing);
    listing.find('{').map_or(Ok(Value::Null), |start| Ok(serde_json::from_str(&listing[start..])?))
}

/// Each key that keeps a plugin from `source` from loading, with the file that sets it and the fix.
pub fn blocks(layers: &[Layer], source: &Value) -> Vec<(String, &'static str)> {
    let is_own_copy = source["source"] == "skills-dir";
    let setting = |key| layers.iter().filter_map(move |(file, settings)| Some((file, settings.get(key)?)));
    let names_it = |entry: &Value| {
        entry.as_object().is_some_and(|fields| fields.iter().all(|(name, value)| source[name] == *value))
    };
    // Patterns are not evaluated, so one may allow any marketplace.
    let is_pattern = |entry: &Value| {
        entry["source"].as_str().is_some_and(|kind| kind.ends_with("Pattern"))
            || entry["repo"].as_str().is_some_and(|repo| repo.contains('*'))
    };
    let mut blocks = Vec::new();
    let mut block = |key: &str, file: &Path, fix| blocks.push((format!("{key} in {}", file.display()), fix));
    for key in ["strictKnownMarketplaces", "allowedMarketplaces"] {
        let mut entries = setting(key).flat_map(|(_, allowed)| list(allowed));
        let is_allowed = entries.any(|entry| names_it(entry) || (!is_own_copy && is_pattern(entry)));
        if !is_allowed && let Some((file, _)) = setting(key).find(|(_, allowed)| allowed.is_array()) {
            let own = r#"ask your administrator to add {"source": "skills-dir"} to that list"#;
            block(key, file, if is_own_copy { own } else { "ask your administrator to allow shipkit's marketplace" });
        }
    }
    if let Some((file, _)) = setting("blockedMarketplaces").find(|(_, blocked)| list(blocked).iter().any(names_it)) {
        block("blockedMarketplaces", file, ASK_ADMINISTRATOR);
    }
    let is_locked =
        |locked: &Value| *locked == true || list(locked).iter().any(|kind| kind == "hooks" || kind == "skills");
    if is_own_copy && let Some((file, _)) = setting("strictPluginOnlyCustomization").find(|(_, kinds)| is_locked(kinds))
    {
        block(
            "strictPluginOnlyCustomization",
            file,
            "install the plugin from a marketplace that your administrator allows",
        );
    }
    blocks
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn drop_ins_come_before_the_main_file_and_the_last_comes_first() {
        let folder = tempfile::tempdir().unwrap();
        let drop_ins = folder.path().join("managed-settings.d");
        std::fs::create_dir(&drop_ins).unwrap();
        for name in ["10.json", "20.json", ".hidden.json", "30.json.bak"] {
            std::fs::write(drop_ins.join(name), "{}").unwrap();
        }
        let expected =
            [drop_ins.join("20.json"), drop_ins.join("10.json"), folder.path().join("managed-settings.json")];
        assert_eq!(files_in(folder.path()), expected);
    }

    #[test]
    fn a_policy_blocks_the_installed_copy_or_one_from_a_marketplace() {
        let own = json!({"source": "skills-dir"});
        let market = json!({"source": "github", "repo": "a/b"});
        for (policy, expected) in [
            (json!({"model": "opus"}), [false, false]),
            (json!({"strictKnownMarketplaces": []}), [true, true]),
            (json!({"allowedMarketplaces": [market]}), [true, false]),
            (json!({"strictKnownMarketplaces": [own]}), [false, true]),
            (json!({"strictKnownMarketplaces": [{"source": "hostPattern", "hostPattern": ".*"}]}), [true, false]),
            (json!({"blockedMarketplaces": [own]}), [true, false]),
            (json!({"blockedMarketplaces": [market]}), [false, true]),
            (json!({"strictPluginOnlyCustomization": true}), [true, false]),
            (json!({"strictPluginOnlyCustomization": ["hooks"]}), [true, false]),
        ] {
            let layers = [(PathBuf::new(), policy.clone())];
            assert_eq!([&own, &market].map(|source| !blocks(&layers, source).is_empty()), expected, "{policy}");
        }
    }
}
