//! What `shipkit run` adds to the calls of claude that it makes.

use rig::bench::{compare, time};
use rig::{Model, Sandbox, model};

const ITERATIONS: usize = 10;
const RUNS: usize = 11;
const TARGET: f64 = 1.15;
const PERMISSIONS: &str = "--permission-mode acceptEdits --allowedTools Bash";

fn main() {
    for (files, tool_calls) in [(10, 0), (10, 10), (5_000, 1)] {
        let name = format!("run: {ITERATIONS} iterations, {tool_calls} tool calls, {files} files / shell loop");
        let model = model_that_calls(tool_calls);
        let sandbox = rig::sandbox!().with_claude(&model);
        sandbox.commit_many(files);
        let ours = format!("shipkit run -p 'add a line' -m {ITERATIONS} --disable-commits --stall 0 {PERMISSIONS}");
        // The shell loop sends the very prompt that shipkit does.
        sandbox.sh(&format!("{ours} --dry-run | sed '1,/^The first prompt/d' > ../prompt"));
        let bare = format!(
            "for i in $(seq {ITERATIONS}); do \
             claude -p --output-format stream-json --verbose {PERMISSIONS} < ../prompt > ../log; done"
        );
        let timed = |line: &str| all_turns(&sandbox, &model, line, ITERATIONS * (tool_calls + 1));
        compare(&name, Some(TARGET), RUNS, || timed(&bare), || timed(&ours));
    }
}

fn model_that_calls(tool_calls: usize) -> Model {
    Model::answering(move |request| {
        let messages = request.0["messages"].as_array().unwrap();
        let made = messages.iter().filter(|message| message["role"] == "assistant").count();
        if made < tool_calls { model::bash("echo line >> out.txt") } else { model::say("Summary: Add a line") }
    })
}

/// Times `line`, which must really have made `turns` requests.
fn all_turns(sandbox: &Sandbox, model: &Model, line: &str, turns: usize) -> std::time::Duration {
    let before = model.turns().len();
    let taken = time(|| sandbox.sh(line));
    assert_eq!(model.turns().len() - before, turns);
    taken
}
