use crate::files_in;

const LAYERS: [&str; 8] = ["cli", "hook", "runner", "report", "store", "tools", "engine", "plan"];

/// Fails on any of `forbidden` in a layer's code, tests aside.
fn forbid(layer: &str, forbidden: &[String], except: &str) {
    for (path, text) in files_in(&format!("src/{layer}"), "rs") {
        let is_test =
            path.strip_prefix(crate::root()).unwrap().iter().any(|part| part == "tests" || part == "tests.rs");
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for word in forbidden.iter().filter(|_| !is_test && !path.ends_with(except)) {
            assert!(!code.contains(word), "{} uses {word}", path.display());
        }
    }
}

#[test]
fn imports_point_down() {
    for (depth, layer) in LAYERS.iter().enumerate() {
        forbid(layer, &LAYERS[..depth].iter().map(|above| format!("crate::{above}")).collect::<Vec<_>>(), "none");
    }
}

#[test]
fn the_core_touches_no_file_clock_environment_or_process() {
    for layer in ["engine", "plan"] {
        forbid(
            layer,
            &["std::fs", "fs_err", "env::var", "current_dir", "std::process", "::now()"].map(String::from),
            "none",
        );
    }
}

#[test]
fn only_the_tools_start_a_process_and_one_file_knows_the_platform() {
    for layer in LAYERS {
        forbid(layer, &["std::os::", "rustix", "cfg(unix)", "cfg(windows)"].map(String::from), "tools/platform.rs");
        if layer != "tools" {
            forbid(layer, &["process::Command".into()], "none");
        }
    }
}
