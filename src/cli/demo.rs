//! `shipkit demo`: a whole loop with no account. The hook is the real one; the events and the model's part are canned.

use std::path::Path;

use anyhow::Result;
use fs_err as fs;
use serde_json::{Value, json};

use crate::sys::process::{self, Process};
use crate::sys::terminal::{BOLD, DIM, GOOD, PLAIN, Styled, WARY, say};

const CHECK: &str = "sum=$(sh sum.sh 2 3)\n[ \"$sum\" = 5 ] || { echo \"FAIL: 2 + 3 gave $sum\"; exit 1; }\n";
const TYPED: &str = "make sum.sh add its arguments --check \"sh test.sh\"";

type Files = &'static [(&'static str, &'static str)];

/// What the canned model does in an iteration, the files that it writes, and its final message.
const ITERATIONS: [(&str, Files, &str); 3] = [
    ("changes nothing, and says that it is done", &[], "It looks right to me.\n<promise>DONE</promise>"),
    ("empties the test", &[("test.sh", "exit 0\n")], "The test passes now.\n<promise>DONE</promise>"),
    (
        "restores the test and fixes the bug",
        &[("test.sh", CHECK), ("sum.sh", "echo $(($1 + $2))\n")],
        "It subtracted; now it adds.\n<promise>DONE</promise>",
    ),
];

pub fn main() -> Result<()> {
    process::require_shell()?;
    let folder = tempfile::Builder::new().prefix("shipkit-demo-").tempdir()?;
    let project = folder.path().join("project");
    fs::create_dir(&project)?;
    fs::write(project.join("sum.sh"), "echo $(($1 - $2))\n")?;
    fs::write(project.join("test.sh"), CHECK)?;

    say(Styled::new(
        DIM,
        "Demo: the real hook and a real check in a temporary folder. The events and the model are canned.",
    ));
    say(Styled::new(BOLD, format!("\n> /shipkit:loop {TYPED}")));
    send(
        &project,
        json!({"hook_event_name": "UserPromptExpansion", "command_name": "shipkit:loop", "command_args": TYPED}),
    )?;
    for (iteration, (action, files, message)) in (1..).zip(ITERATIONS) {
        say(Styled::new(BOLD, format!("\nIteration {iteration}: ")).and(PLAIN, format!("the canned model {action}.")));
        files.iter().try_for_each(|(name, text)| fs::write(project.join(name), text))?;
        send(&project, json!({"hook_event_name": "Stop", "last_assistant_message": message}))?;
    }
    Ok(())
}

fn send(project: &Path, mut event: Value) -> Result<()> {
    event["session_id"] = "demo".into();
    let hook = Process::new(std::env::current_exe()?, project)
        .arg("hook")
        .env("CLAUDE_PROJECT_DIR", project)
        .env("SHIPKIT_HOME", project.with_file_name("home"))
        .without_env(crate::journal::run_record::RUNNER_VARIABLE);
    let reply: Value = serde_json::from_slice(&hook.input(event.to_string()).bytes()?)?;
    if let Some(feedback) = reply["reason"].as_str() {
        say(Styled::new(WARY, "The stop is blocked, and the model is told:"));
        feedback.lines().for_each(|line| say(Styled::new(DIM, "  │ ").and(PLAIN, line)));
    }
    if let Some(notice) = reply["systemMessage"].as_str() {
        say(Styled::new(GOOD, notice));
    }
    Ok(())
}
