use crate::files_in;

/// Each may import only those after it.
const LAYERS: [&str; 15] = [
    "cli",
    "install",
    "hook",
    "tasks",
    "run",
    "status",
    "runner",
    "session",
    "check",
    "journal",
    "checkpoint",
    "plan",
    "sys",
    "engine",
    "text",
];
/// Decisions are pure inside a feature too.
const PURE: [&str; 9] = [
    "engine",
    "plan",
    "text",
    "check/detect",
    "check/excerpt",
    "check/guard",
    "session/slash",
    "session/state_file",
    "session/plan/text",
];

/// Fails on any of `forbidden` in a folder's code, tests aside.
fn forbid(folder: &str, forbidden: &[&str], except: &str) {
    for (path, text) in files_in(&format!("src/{folder}"), "rs") {
        let is_test =
            path.strip_prefix(crate::root()).unwrap().iter().any(|part| part == "tests" || part == "tests.rs");
        // A file's own submodules lie in a folder of the same name.
        if is_test || path.ends_with(except) || path.parent().unwrap().with_extension("rs").ends_with(except) {
            continue;
        }
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for word in forbidden {
            assert!(!code.contains(word), "{} uses {word}", path.display());
        }
    }
}

#[test]
fn imports_point_down() {
    for (depth, layer) in LAYERS.iter().enumerate() {
        for above in &LAYERS[..depth] {
            forbid(layer, &[&format!("crate::{above}::"), &format!("crate::{above};")], "none");
        }
    }
}

#[test]
fn every_folder_is_a_layer() {
    for entry in crate::root().join("src").read_dir().unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(name == "main.rs" || LAYERS.contains(&name.as_str()), "src/{name} has no place among the layers");
    }
}

#[test]
fn the_core_touches_no_file_clock_environment_or_process() {
    for folder in PURE {
        forbid(folder, &["std::fs", "fs_err", "env::var", "current_dir", "std::process", "::now()"], "none");
    }
}

#[test]
fn only_the_verifier_makes_evidence() {
    for layer in LAYERS.into_iter().filter(|layer| *layer != "check") {
        forbid(layer, &["Findings"], "engine/evidence.rs");
    }
}

#[test]
fn one_file_starts_processes_and_one_knows_the_platform() {
    for layer in LAYERS {
        forbid(layer, &["std::os::", "rustix", "cfg(unix)", "cfg(windows)"], "sys/platform.rs");
        if layer != "sys" {
            forbid(layer, &["process::Command"], "none");
        }
    }
}
