//! The manual names every flag.

use std::fmt::Write;

use rig::{assert_has, sandbox};

use crate::root;

const INTRODUCTION: &str = "\
# Shell commands

This page is generated from `--help`. To regenerate it, run `UPDATE_HELP=1 cargo test --test project`.
The commands that you type in Claude Code are in [slash commands](slash-commands.md).
";
const SLASH_COMMANDS: &str = include_str!("../../docs/reference/slash-commands.md");

fn command_reference() -> String {
    let sandbox = sandbox!();
    let overview = sandbox.shipkit(&["--help"]).exits(0).stdout;
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = listed.map_while(|line| line.split_whitespace().next()).filter(|command| *command != "help");
    let mut page = format!("{INTRODUCTION}\n```console\n{overview}```\n");
    for command in commands {
        let help = sandbox.shipkit(&[command, "--help"]).exits(0).stdout;
        write!(page, "\n## shipkit {command}\n\n```console\n{help}```\n").unwrap();
    }
    page
}

fn long_flags(text: &str) -> Vec<&str> {
    let words = text.split(|c: char| !c.is_ascii_lowercase() && c != '-');
    words.filter(|word| word.starts_with("--") && word.len() > 2).collect()
}

#[test]
fn the_command_reference_is_what_the_help_says() {
    let (path, page) = (root().join("docs/reference/commands.md"), command_reference());
    if std::env::var_os("UPDATE_HELP").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(
        page == std::fs::read_to_string(path).unwrap(),
        "docs/reference/commands.md is stale; run `UPDATE_HELP=1 cargo test --test project`"
    );
}

#[test]
fn every_flag_in_the_help_is_in_the_completions() {
    let completions = sandbox!().shipkit(&["completions", "bash"]).exits(0).stdout;
    for line in command_reference().lines().filter(|line| line.trim_start().starts_with('-')) {
        assert_has(&completions, long_flags(line)[0]);
    }
}

#[test]
fn every_slash_command_and_its_options_are_in_the_reference() {
    for skill in root().join("skills").read_dir().unwrap() {
        assert_has(SLASH_COMMANDS, format!("`/shipkit:{}", skill.unwrap().file_name().display()));
    }
    let documented = long_flags(SLASH_COMMANDS);
    let sandbox = sandbox!();
    for command in ["loop", "test", "plan-loop", "standby", "resume"] {
        let help = sandbox.session("s").enter(&format!("/shipkit:{command} --help"));
        let options = long_flags(help.answered());
        assert!(options.contains(&"--max-tokens"), "{}", help.answered());
        for option in options {
            assert!(documented.contains(&option), "/shipkit:{command} {option}");
        }
    }
}
