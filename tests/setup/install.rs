use rig::{Sandbox, assert_has, assert_lacks, sandbox};

use crate::{HOOK_BY_HAND, PLUGIN, USER_SETTINGS, record_marketplace_install};

fn listing(sandbox: &Sandbox) -> String {
    sandbox.sh("cd ../home; find . -type f -exec cksum {} + | sort")
}

#[test]
fn installing_twice_is_installing_once_and_uninstalling_undoes_it() {
    let sandbox = sandbox!();
    sandbox.write(USER_SETTINGS, "{ \"model\": \"opus\" }");
    sandbox.write("../home/.claude/skills/mine/SKILL.md", "mine");
    let before = listing(&sandbox);
    assert_has(sandbox.shipkit(&["install"]).exits(0).stdout, "Installed shipkit");
    let installed = listing(&sandbox);
    assert_has(sandbox.shipkit(&["install"]).exits(0).stdout, "Already installed");
    assert_eq!(listing(&sandbox), installed);
    for folder in ["skills", "agents"] {
        // A skill's own hook names the installed program.
        sandbox.sh(&format!("diff -r -I '^ *command: ' '{}/{folder}' {PLUGIN}/{folder}", env!("CARGO_MANIFEST_DIR")));
    }
    assert_has(sandbox.shipkit(&["uninstall"]).exits(0).stdout, "Removed");
    assert_has(sandbox.shipkit(&["uninstall"]).exits(0).stdout, "Nothing to remove");
    assert_eq!(listing(&sandbox), before);
    assert!(!sandbox.exists(PLUGIN));
}

#[test]
fn the_hooks_name_the_plugins_own_program_wherever_the_claude_folder_is() {
    let mut sandbox = sandbox!();
    sandbox.set("CLAUDE_CONFIG_DIR", sandbox.root.join(r#"my "claude""#));
    sandbox.shipkit(&["install"]).exits(0);
    let hooks = sandbox.read(r#"../my "claude"/skills/shipkit/hooks/hooks.json"#);
    let program = format!(r#"{}/my \"claude\"/skills/shipkit/libexec/shipkit"#, sandbox.root.display());
    assert_has(&hooks, format!(r#""command": "{program}""#));
    assert_lacks(&hooks, r#""command": "shipkit""#);
    assert!(!sandbox.exists(PLUGIN));
}

#[test]
fn a_folder_that_is_someone_elses_is_left_alone() {
    for name in ["SKILL.md", "hooks/hooks.json", "libexec/shipkit"] {
        let sandbox = sandbox!();
        sandbox.write(format!("{PLUGIN}/{name}"), "mine");
        let before = listing(&sandbox);
        assert_has(sandbox.shipkit(&["install"]).exits(1).stderr, format!("{name} is not shipkit's"));
        sandbox.shipkit(&["uninstall"]).exits(0);
        assert_eq!(listing(&sandbox), before);
    }
}

#[test]
fn edits_and_added_files_outlive_both_commands() {
    let sandbox = sandbox!();
    sandbox.shipkit(&["install"]).exits(0);
    sandbox.write(format!("{PLUGIN}/skills/mine/SKILL.md"), "mine");
    for (command, kept) in [("install", "SKILL.md.edited-1"), ("uninstall", "SKILL.md.edited-2")] {
        sandbox.write(format!("{PLUGIN}/skills/test/SKILL.md"), command);
        assert_has(sandbox.shipkit(&[command]).exits(0).stdout, kept);
        assert_eq!(sandbox.read(format!("{PLUGIN}/skills/test/{kept}")), command);
    }
    assert_eq!(sandbox.read(format!("{PLUGIN}/skills/mine/SKILL.md")), "mine");
    sandbox.shipkit(&["install"]).exits(0);
}

#[test]
fn an_install_by_the_first_version_or_one_cut_short_is_brought_up_to_date() {
    let sandbox = sandbox!();
    let receipt = r#"{"version":1,"files":{"skills/old/SKILL.md":[7748076420210162913],"hooks/hooks.json":[1]}}"#;
    sandbox.write(format!("{PLUGIN}/.shipkit-install.json"), receipt);
    sandbox.write(format!("{PLUGIN}/skills/old/SKILL.md"), "1");
    sandbox.write(crate::HOOKS_PROGRAM, "left by a later version, before a downgrade");
    assert_has(sandbox.shipkit(&["install"]).exits(0).stdout, "Updated");
    assert!(!sandbox.exists(format!("{PLUGIN}/skills/old")) && sandbox.exists(format!("{PLUGIN}/hooks/hooks.json")));
}

#[test]
fn the_hook_is_never_registered_a_second_time() {
    for file in [USER_SETTINGS, ".claude/settings.local.json"] {
        let sandbox = sandbox!();
        sandbox.write(file, format!("\u{feff}{HOOK_BY_HAND}\r\n"));
        assert_has(sandbox.shipkit(&["install"]).exits(1).stderr, "registers `shipkit hook` by hand");
        assert!(!sandbox.exists(PLUGIN));
    }
    let sandbox = sandbox!();
    record_marketplace_install(&sandbox, "0.1.0");
    assert_has(sandbox.shipkit(&["install"]).exits(0).stdout, "claude plugin uninstall shipkit@shipkit");
    assert!(!sandbox.exists(PLUGIN));
}
