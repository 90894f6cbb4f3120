use rig::{Sandbox, assert_has, sandbox};

use crate::{HOOK_BY_HAND, HOOKS_PROGRAM, PLUGIN, USER_SETTINGS, record_marketplace_install};

fn healthy() -> Sandbox {
    let sandbox = sandbox!();
    sandbox.script("claude", "echo '2.10.0 (Claude Code)'");
    sandbox.shipkit(&["install"]).exits(0);
    sandbox
}

#[track_caller]
fn assert_finds(cause: &str, cure: &str, harm: impl FnOnce(&mut Sandbox)) {
    let mut sandbox = healthy();
    harm(&mut sandbox);
    let report = sandbox.shipkit(&["doctor"]).exits(1).stdout;
    for part in [cause, cure, "1 problem found"] {
        assert_has(&report, part);
    }
}

#[test]
fn a_healthy_setup_passes_and_nothing_is_created() {
    let mut sandbox = healthy();
    sandbox.set("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", "0");
    sandbox.write(USER_SETTINGS, r#"{"disableAllHooks": true}"#);
    sandbox.write(".claude/settings.json", r#"{"disableAllHooks": false}"#);
    let before = sandbox.sh("find .. | sort");
    assert_has(sandbox.shipkit(&["doctor"]).exits(0).stdout, "No problems found");
    assert_eq!(sandbox.sh("find .. | sort"), before);
}

#[test]
fn a_plugin_that_is_missing_stale_disabled_or_doubled_is_named() {
    assert_finds("not installed", "fix: shipkit install", |sandbox| drop(sandbox.shipkit(&["uninstall"])));
    assert_finds("stale", "fix: shipkit install", |sandbox| sandbox.write(format!("{PLUGIN}/hooks/hooks.json"), "{}"));
    assert_finds("stale", "fix: shipkit install", |sandbox| sandbox.write(HOOKS_PROGRAM, "another build"));
    assert_finds("it is 0.0.1", "claude plugin uninstall", |sandbox| record_marketplace_install(sandbox, "0.0.1"));
    assert_finds("registered twice", "delete the", |sandbox| sandbox.write(USER_SETTINGS, HOOK_BY_HAND));
    assert_finds("is disabled", "claude plugin enable shipkit@skills-dir", |sandbox| {
        sandbox.write(USER_SETTINGS, r#"{"enabledPlugins": {"shipkit@skills-dir": false}}"#);
    });
}

#[test]
fn what_keeps_claude_code_from_heeding_the_hook_is_named() {
    assert_finds("2.1.99 is too old", "claude update", |sandbox| sandbox.script("claude", "echo 2.1.99"));
    assert_finds("settings.json is not valid JSON", "fix the file", |sandbox| sandbox.write(USER_SETTINGS, "{,}"));
    assert_finds("disableAllHooks in", "delete that key", |sandbox| {
        sandbox.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    });
    assert_finds("to 2 in the environment", "unset it", |sandbox| sandbox.set("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", "2"));
    assert_finds("to 3 in /", "unset it", |sandbox| {
        sandbox.write(USER_SETTINGS, r#"{"env": {"CLAUDE_CODE_STOP_HOOK_BLOCK_CAP": "3"}}"#);
    });
}

#[test]
fn an_administrators_policy_that_blocks_the_plugin_is_named() {
    for (key, value) in [
        ("strictKnownMarketplaces", "[]"),
        ("blockedMarketplaces", r#"[{"source": "skills-dir"}]"#),
        ("strictPluginOnlyCustomization", "true"),
        ("allowManagedHooksOnly", "true"),
        ("disableAllHooks", "true"),
    ] {
        assert_finds(&format!("{key} in /"), "your administrator", |sandbox| {
            sandbox.write("../home/.claude/remote-settings.json", format!(r#"{{"{key}": {value}}}"#));
            assert_has(sandbox.shipkit(&["install"]).exits(1).stderr, key);
        });
    }
}

#[test]
fn claude_codes_sandbox_is_not_mistaken_for_a_fault() {
    let mut sandbox = healthy();
    let mut session = sandbox.session("one");
    // As in another namespace, no process has this id.
    session.pid = i32::MAX.cast_unsigned();
    session.enter("/shipkit:loop work --name x");
    sandbox.sh("mkdir .claude; ln -s /dev/null .claude/settings.json");
    assert_has(sandbox.shipkit(&["doctor"]).exits(1).stdout, "2 problems");
    sandbox.set("SANDBOX_RUNTIME", "1");
    let report = sandbox.shipkit(&["doctor"]).stdout;
    assert_has(&report, "in your own terminal");
    // Only Linux hides processes from the sandbox.
    assert_has(&report, if cfg!(target_os = "linux") { "No problems" } else { "1 problem" });
}

/// A file stands in for the folder, since permissions do not stop root.
#[test]
fn a_folder_that_cannot_be_written_is_named() {
    assert_finds("State files cannot be written", "make it a folder", |sandbox| sandbox.write(".shipkit", ""));
    assert_finds("Records cannot be written", "SHIPKIT_HOME", |sandbox| sandbox.write("../state", ""));
}

#[test]
fn a_state_file_that_is_broken_tracked_or_orphaned_is_named() {
    let file = ".shipkit/x-loop.local.md";
    assert_finds("x-loop.local.md is broken", "fix the file", |sandbox| {
        sandbox.write(file, "---\nmax_iterations: five\n---\nTask\n");
    });
    assert_finds("x-loop.local.md is tracked", "git rm --cached", |sandbox| {
        sandbox.write(file, "---\nmax_iterations: 5\n---\nTask\n");
        sandbox.commit_all();
    });
    assert_finds("is orphaned", "/shipkit:resume x", |sandbox| {
        let mut session = sandbox.session("one");
        session.enter("/shipkit:loop work --name x");
        assert_has(sandbox.shipkit(&["doctor"]).exits(0).stdout, "1 state file in order");
        session.send("SessionEnd", &serde_json::json!({"reason": "other"}));
    });
}

#[test]
fn the_settings_at_the_top_of_the_repository_are_seen_from_a_subfolder() {
    for (settings, cause) in
        [(r#"{"disableAllHooks": true}"#, "disabled by disableAllHooks"), (HOOK_BY_HAND, "by hand")]
    {
        let sandbox = healthy();
        sandbox.write(".claude/settings.json", settings);
        sandbox.sh("git init -q; mkdir src");
        assert_has(sandbox.run("sh", &["-c", "cd src; shipkit doctor"]).exits(1).stdout, cause);
        assert_has(sandbox.run("sh", &["-c", "cd src; shipkit install"]).exits(1).stderr, cause);
    }
}

#[test]
fn the_python_hook_that_shipkit_replaces_is_named_by_doctor_and_install() {
    let hook = r#"{"type": "command", "command": "python3 ~/.claude/hooks/shipkit-relentless-stop-hook.py"}"#;
    assert_finds("counts twice", "relentless-stop-hook.py", |sandbox| {
        sandbox.write(USER_SETTINGS, format!(r#"{{"hooks": {{"Stop": [{{"hooks": [{hook}]}}]}}}}"#));
        assert_has(sandbox.shipkit(&["install"]).exits(1).stderr, "still registers the Python hook");
    });
}
