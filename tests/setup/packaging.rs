//! Each way of installing ends in a loop that the real Claude Code runs.

use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use rig::model::{bash, say};
use rig::{Model, Sandbox, assert_has, sandbox};

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");
const TARGET: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/packaging");

/// Says too early that it is done, and then does the work.
pub fn model() -> Model {
    Model::scripted([say("<promise>DONE</promise>"), bash("touch made"), say("<promise>DONE</promise>")])
}

pub fn assert_a_loop_runs(sandbox: &Sandbox, model: &Model) {
    sandbox.shipkit(&["doctor"]).exits(0);
    sandbox.run("claude", &["-p", "/shipkit:loop make it --check \"test -f made\"", "--allowedTools", "Bash"]).exits(0);
    let history = sandbox.shipkit(&["history", "--json"]).exits(0).json();
    assert_eq!((&history[0]["outcome"], &history[0]["iterations"]), (&"verified".into(), &2.into()), "{history}");
    assert_eq!(model.turns().len(), 3);
    assert_eq!(model.prompts()[1].matches("failed with exit code 1").count(), 1, "the hook must run once");
}

/// A repository outside the checkout that holds the checkout's files as they are now, as a clone would.
fn copy_checkout(sandbox: &Sandbox) -> String {
    let copy = sandbox.root.join("source").display().to_string();
    let script = r#"mkdir "$2"; cd "$1"
        git -c safe.directory='*' ls-files -z --cached --others --exclude-standard | tar -c --null -T - | tar -xmC "$2"
        cd "$2"; git init -q; git add -A; git commit -qm copy"#;
    sandbox.run("sh", &["-ec", script, "sh", CHECKOUT, &copy]).exits(0);
    copy
}

/// Keeps the caller's environment, where cargo finds its toolchain and its downloads.
fn cargo(folder: impl AsRef<Path>, arguments: &[&str]) {
    // The builds share a target folder, in which each would overwrite the other's program.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let mut cargo = Command::new(env!("CARGO"));
    let output = cargo.current_dir(folder).args(arguments).args(["--locked", "--target-dir", TARGET]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn install_from(sandbox: &Sandbox, source: &[&str]) {
    let root = sandbox.root.join("installed");
    cargo(&sandbox.root, &[&["install", "--debug", "--root", root.to_str().unwrap()], source].concat());
    sandbox.link("shipkit", root.join("bin/shipkit"));
    sandbox.sh("rm -rf ../source ../shipkit-loop-*");
    sandbox.shipkit(&["install"]).exits(0);
}

#[test]
#[ignore = "needs claude, and builds the crate again"]
fn the_crate_archive_installs() {
    let model = model();
    let sandbox = sandbox!().with_claude(&model);
    cargo(copy_checkout(&sandbox), &["package", "--no-verify"]);
    let name = concat!(env!("CARGO_PKG_NAME"), "-", env!("CARGO_PKG_VERSION"));
    // With the archive's fixed times, cargo would take an earlier build for a fresh one.
    sandbox.run("tar", &["-xmf", &format!("{TARGET}/package/{name}.crate"), "-C", ".."]).exits(0);
    install_from(&sandbox, &["--path", name]);
    assert_a_loop_runs(&sandbox, &model);
}

#[test]
#[ignore = "needs claude, and builds the crate again"]
fn a_git_url_installs() {
    let model = model();
    let sandbox = sandbox!().with_claude(&model);
    install_from(&sandbox, &["--git", &format!("file://{}", copy_checkout(&sandbox)), env!("CARGO_PKG_NAME")]);
    assert_a_loop_runs(&sandbox, &model);
}

#[test]
#[ignore = "needs claude"]
fn the_marketplace_installs_and_never_doubles_the_hook() {
    for own_copy_first in [false, true] {
        let model = model();
        let sandbox = sandbox!().with_claude(&model);
        if own_copy_first {
            sandbox.shipkit(&["install"]).exits(0);
        }
        sandbox.run("claude", &["plugin", "install", "shipkit", "--marketplace", &copy_checkout(&sandbox)]).exits(0);
        assert_has(sandbox.shipkit(&["install"]).exits(0).stdout, "already has the plugin as shipkit@shipkit");
        assert_a_loop_runs(&sandbox, &model);
    }
}

#[test]
#[ignore = "needs claude"]
fn the_repository_and_the_installed_copy_pass_strict_validation() {
    let sandbox = sandbox!().with_claude(&model());
    sandbox.shipkit(&["install"]).exits(0);
    let copy = copy_checkout(&sandbox);
    for plugin in [&copy, &format!("{copy}/.claude-plugin/plugin.json"), crate::PLUGIN] {
        sandbox.run("claude", &["plugin", "validate", "--strict", plugin]).exits(0);
    }
}
