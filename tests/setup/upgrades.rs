//! What package managers do to the program after `shipkit install`.

use rig::{Sandbox, assert_has, assert_lacks, sandbox};

use crate::packaging::model;
use crate::{HOOKS_PROGRAM, PLUGIN};

/// Installs from a versioned folder behind a link, as Homebrew and Nix have it.
fn brewed(sandbox: Sandbox) -> Sandbox {
    sandbox.sh("mkdir ../1; cp ../bin/shipkit ../1");
    sandbox.link("shipkit", "../1/shipkit");
    sandbox.shipkit(&["install"]).exits(0);
    sandbox
}

fn upgrade(sandbox: &Sandbox) {
    sandbox.sh("mkdir ../2; cp ../1/shipkit ../2; echo newer >> ../2/shipkit; rm -r ../1");
    sandbox.link("shipkit", "../2/shipkit");
}

fn notice(sandbox: &Sandbox) -> String {
    sandbox.sh(&format!("{HOOKS_PROGRAM} hook-version"))
}

#[test]
fn after_an_upgrade_the_hook_works_and_says_that_it_is_stale() {
    let sandbox = brewed(sandbox!());
    assert_eq!(notice(&sandbox), "");
    sandbox.sh("touch -t 202001010000 ../1/shipkit");
    assert_eq!(notice(&sandbox), "", "the same bytes are no upgrade");
    upgrade(&sandbox);
    assert_has(sandbox.sh(&format!("{HOOKS_PROGRAM} demo")), "verified");
    assert_has(notice(&sandbox), "Run `shipkit install`");
    sandbox.sh(&format!("{HOOKS_PROGRAM} install"));
    assert_has(notice(&sandbox), "Run `shipkit install`");
    assert_has(sandbox.shipkit(&["install"]).exits(0).stdout, "Updated");
    assert_eq!(notice(&sandbox), "");
}

#[test]
fn after_a_cache_is_cleaned_the_hook_works_and_notices_another_version_on_path() {
    let sandbox = sandbox!();
    sandbox.sh("mkdir cache; cp ../bin/shipkit cache; rm ../bin/shipkit; cache/shipkit install; rm -r cache");
    assert_has(sandbox.sh(&format!("{HOOKS_PROGRAM} demo")), "verified");
    sandbox.script("shipkit", concat!("echo shipkit ", env!("CARGO_PKG_VERSION")));
    assert_eq!(notice(&sandbox), "");
    sandbox.script("shipkit", "echo shipkit 99.0.0");
    assert_has(notice(&sandbox), "Run `shipkit install`");
}

#[test]
fn a_program_of_another_version_says_which_one_claude_code_runs() {
    let sandbox = sandbox!();
    let receipt = r#"{"version":1,"files":{},"program":{"version":"0.0.1","path":"/gone","size":1,"mtime":1}}"#;
    sandbox.write(format!("{PLUGIN}/.shipkit-install.json"), receipt);
    assert_has(sandbox.shipkit(&["status"]).stderr, "Claude Code runs 0.0.1");
    sandbox.shipkit(&["install"]).exits(0);
    assert_lacks(sandbox.shipkit(&["status"]).stderr, "Claude Code runs");
}

#[test]
#[ignore = "needs claude"]
fn a_real_session_runs_a_loop_after_an_upgrade_and_shows_the_notice() {
    let model = model();
    let sandbox = brewed(sandbox!().with_claude(&model));
    upgrade(&sandbox);
    let start = ["-p", "/shipkit:loop make it --check \"test -f made\"", "--allowedTools", "Bash"];
    let flags = ["--output-format", "stream-json", "--verbose", "--include-hook-events"];
    let events = sandbox.run("claude", &[start, flags].concat()).exits(0).stdout;
    for event in ["SessionStart", "UserPromptExpansion"] {
        let tells = |line: &str| line.contains(event) && line.contains("Run `shipkit install`");
        assert!(events.lines().any(tells), "{event} in {events}");
    }
    assert_eq!(sandbox.last_ending(), ("verified".into(), 2));
}
