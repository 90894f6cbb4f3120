//! Limits, errors, the completion signal, notes and the reviewer.

use rig::{Model, assert_has, assert_lacks, model};
use serde_json::json;

use crate::world::{GOAL, HANG, SIGNAL, World, adds, fails, says, step};

#[test]
fn each_line_has_its_iteration_and_the_cost_adds_up() {
    let world = World::local(&[step("touch a", "one\n\x1b[31mtwo")]);
    let said = world.go("-m 2 --disable-commits").exits(0).stdout;
    assert_has(&said, "[Iteration 1] one\n[Iteration 1] two\n[Iteration 1] Cost: $0.25, total $0.25\n");
    assert_has(&said, "[Iteration 2] Cost: $0.25, total $0.50\nrun ended max_iterations_reached");
    assert_eq!((world.subjects().as_str(), world.exists("a")), ("work", true));
}

#[test]
fn only_successes_count_and_three_errors_in_a_row_end_the_run() {
    let world = World::local(&[fails(), fails(), adds("a"), fails(), fails(), adds("b")]);
    assert_has(world.go("-m 2 --disable-commits").exits(0).stdout, "[Iteration 6] Cost: $0.25, total $1.50\n");
    let world = World::local(&[adds("a"), fails(), fails(), fails()]);
    assert_has(
        world.go("-m 9 --disable-commits").exits(1).stdout,
        "failed after 1 iteration: 3 iterations in a row failed",
    );
    assert_eq!(world.prompts().len(), 4);
}

#[test]
fn every_call_counts_toward_the_cost_and_gets_what_is_left() {
    let world = World::local(&[fails()]);
    assert_has(
        world.go("-m 0 --max-cost 0.7 -r look --disable-commits").exits(0).stdout,
        "over_budget after 1 iteration: $0.75 was spent, of $0.70",
    );
    let budget = |call: &String| call.split("--max-budget-usd|").nth(1).unwrap()[..4].to_owned();
    assert_eq!(world.arguments().iter().map(budget).collect::<Vec<_>>(), ["0.70", "0.45", "0.20"]);
}

#[test]
fn a_cost_limit_that_cannot_be_reached_does_not_run_for_ever() {
    let world = World::local(&["a", "b", "c"].map(|file| adds(file).with(json!({"total_cost_usd": 0}))));
    assert_has(world.go("--max-cost 5 --disable-commits").exits(1).stdout, "claude reports no cost");
}

#[test]
#[ignore = "needs claude"]
fn the_real_claude_works_in_its_default_mode_and_stops_at_the_cost_limit() {
    let busy = std::iter::repeat_with(|| model::bash("echo again")).take(20);
    let model = Model::scripted([model::bash("touch a"), model::say("Summary: Add a")].into_iter().chain(busy));
    let world = World::local(&[]).with_model(model);
    world.shipkit(&["run", "-p", GOAL, "-m", "1", "--disable-branches"]).exits(0);
    assert_eq!(world.subjects(), "Add a|work");
    let said = world.shipkit(&["run", "-p", GOAL, "--max-cost", "0.02", "--disable-commits"]).exits(0);
    assert_has(said.stdout, "over_budget after 0 iterations: $0.02");
}

#[test]
fn the_duration_ends_a_running_call() {
    let world = World::local(&[step(HANG, "")]);
    assert_has(
        world.go("--max-duration 1s --disable-commits").exits(0).stdout,
        "timed_out after 0 iterations: the time limit of 1s",
    );
}

#[test]
fn a_call_that_times_out_is_an_error() {
    let world = World::local(&[step(HANG, "")]);
    assert_has(world.go("-m 1 --timeout 2s --disable-commits").exits(0).stdout, "Error 1/3: claude timed out after 2s");
}

#[test]
fn three_signals_in_a_row_end_the_run() {
    let done = || says(&format!("Nothing is left.\n{SIGNAL}"));
    let world = World::local(&[done(), done(), says(&format!("I will not say {SIGNAL}")), done(), done(), done()]);
    let said = world.go("-m 9 --disable-commits").exits(0).stdout;
    assert_has(&said, "[Iteration 4] Completion signal 1/3");
    assert_has(&said, "claimed after 6 iterations: the completion signal came 3 times in a row");
    assert_eq!(world.prompts().len(), 6);
}

#[test]
fn a_signal_counts_only_with_the_check_passing() {
    for mode in ["--disable-commits", "--disable-branches"] {
        let world = World::local(&[says(SIGNAL), says("FIN"), step("touch ok", "FIN")]);
        let flags = format!("-m 9 --completion-signal FIN --completion-threshold 1 {mode} --check");
        assert_has(
            world.go_with(&flags, &["test -f ok || { echo no ok file; exit 1; }"]).exits(0).stdout,
            "ended verified after",
        );
        let prompts = world.prompts();
        assert_eq!(prompts.len(), 3);
        assert_has(&prompts[0], "put FIN alone");
        assert_has(&prompts[2], "exit code 1:\nno ok file");
    }
}

#[test]
fn three_idle_iterations_stall_after_a_warning() {
    let idle = vec![says("Thinking."); 5];
    let world = World::local(&idle);
    assert_has(
        world.go("-m 5 --disable-commits").exits(1).stdout,
        "stalled after 3 iterations: 3 iterations in a row changed nothing",
    );
    let warned: Vec<_> = world.prompts().iter().map(|prompt| prompt.contains("changed nothing")).collect();
    assert_eq!(warned, [false, false, true]);
    assert_has(World::local(&idle).go("-m 5 --stall 0 --disable-commits").exits(0).stdout, "5 iterations");
}

#[test]
fn denied_tools_and_no_change_stop_the_run_with_the_flag() {
    let denied = json!({"permission_denials": [{"tool_name": "Bash", "tool_input": {"command": "make"}}]});
    let world = World::local(&[adds("a").with(denied.clone()), says("I may not.").with(denied)]);
    assert_has(world.go("-m 5 --disable-branches").exits(1).stdout, "add `--allowedTools Bash`");
    assert_eq!(world.prompts().len(), 2);
}

#[test]
fn a_model_that_needs_a_person_stops_the_run() {
    let world = World::local(&[step("touch a", "<blocked>I need a key</blocked>")]);
    assert_has(
        world.go("-m 5 --disable-branches").exits(1).stdout,
        "blocked after 0 iterations: the model needs a person: I need a key",
    );
    assert_eq!(world.sh("git status --porcelain"), "?? a");
}

#[test]
fn notes_reach_the_next_iteration() {
    for (flag, file) in [("", "SHARED_TASK_NOTES.md"), ("--notes-file plan.txt", "plan.txt")] {
        let world = World::local(&[step(&format!("echo 'next: the lexer' > {file}"), "")]);
        world.go(&format!("-m 2 --disable-commits {flag}")).exits(0);
        let prompts = world.prompts();
        assert_has(&prompts[0], format!("Keep `{file}`"));
        assert_lacks(&prompts[0], "the lexer");
        assert_has(&prompts[1], format!("{GOAL}\n\n# Notes from earlier iterations\n\nnext: the lexer"));
    }
}

#[test]
fn long_notes_are_cut_in_the_middle_and_utf16_is_read() {
    let world = World::local(&[]);
    let notes = format!("\u{feff}first\r\n{}last\r\n", "filler\r\n".repeat(200_000));
    world.write("SHARED_TASK_NOTES.md", notes.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    world.go("-m 1 --disable-commits").exits(0);
    let prompt = &world.prompts()[0];
    assert!(
        prompt.len() < 30_000
            && ["\nfirst\nfiller", "filler\nlast\n", "prune it"].iter().all(|part| prompt.contains(part))
    );
}

#[test]
fn the_reviewer_works_before_the_commit_and_its_signal_does_not_count() {
    let world = World::local(&[adds("a"), step("echo reviewed >> a", SIGNAL)]);
    let said = world.go_with("-m 1 --completion-threshold 1 --disable-branches", &["--review-prompt", "mind the gaps"]);
    assert_has(said.exits(0).stdout, "max_iterations_reached");
    assert_has(&world.prompts()[1], "It was missing.\n\n# Review\n\nmind the gaps");
    assert_eq!(world.sh("git log -1 --format=%s; git show HEAD:a"), "Add a\na\nreviewed");
}

#[test]
fn work_that_was_not_reviewed_is_not_committed() {
    let world = World::local(&[adds("a")]);
    assert_has(world.go("--max-cost 0.25 -r look --disable-branches").exits(0).stdout, "Uncommitted work is left");
    assert_eq!(world.subjects(), "work");
}

#[test]
fn only_the_newest_logs_are_kept() {
    let world = World::local(&[]);
    world.go("-m 22 --disable-commits").exits(0);
    assert_eq!(world.sh("find ../state -name 'iteration-*' | wc -l").trim(), "20");
}
