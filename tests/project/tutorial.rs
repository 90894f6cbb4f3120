//! Follows docs/tutorial.md as a reader would, and compares each screen with the one that it shows.

use rig::model::{bash, say};
use rig::{Model, Terminal, sandbox};

use crate::code_blocks;

const CUT: &str = "[…]";
const FIX: &str = "sed -i 's|- percent_off|* (100 - percent_off) / 100|' cart.py";
const REPLY: &str = "The discount was subtracted as an amount. It is now a percentage.";

/// Without line wrapping and loop ids, which differ from run to run.
fn comparable(text: &str) -> String {
    let is_id = |word: &str| word.len() == 20 && word.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    text.split_whitespace().filter(|word| !is_id(word)).collect()
}

#[track_caller]
fn assert_shows(screen: &str, shown: &str) {
    let whole = comparable(screen);
    let mut rest = whole.as_str();
    for part in shown.split(CUT) {
        let Some((_, after)) = rest.split_once(&comparable(part)) else { panic!("expected:\n{part}\nin:\n{screen}") };
        rest = after;
    }
}

#[test]
#[ignore = "needs the real Claude Code, tmux, make and python3"]
fn the_tutorial_works_as_it_is_written() {
    let model = Model::scripted([bash(FIX), say(REPLY)]);
    let sandbox = sandbox!().with_claude(&model);
    sandbox.shipkit(&["install"]).exits(0);
    for (language, block) in code_blocks(include_str!("../../docs/tutorial.md")) {
        if language == "sh" {
            sandbox.sh(&block);
        } else if let Some(typed) = block.strip_prefix("❯ ") {
            let terminal = Terminal::claude(&sandbox, &["--allowedTools", "Bash"]);
            terminal.enter(typed.lines().next().unwrap());
            terminal.wait_for("Next: shipkit");
            assert_shows(&terminal.screen(), &block);
        } else {
            for step in block.strip_prefix("$ ").unwrap().split("\n$ ") {
                let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
                assert_shows(&sandbox.run("sh", &["-c", &format!("exec 2>&1; {command}")]).stdout, shown);
            }
        }
    }
    assert_eq!(sandbox.last_ending(), ("verified".into(), 1));
    assert_eq!(sandbox.sh("git status --short"), " M cart.py\n?? NOTES.md");
}
