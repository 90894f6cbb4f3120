//! What `shipkit tasks` adds to the calls that it makes: `cargo bench --bench tasks [-- FILTER]`.

use std::time::Duration;

use rig::bench::{compare, figure, is_selected, peak_mib, time, under_gnu_time};
use rig::model::{bash, call, say};
use rig::{Model, Ran, Sandbox};
use serde_json::json;

const TASKS: usize = 20;
const RUNS: usize = 7;
/// The same calls as the runner makes: one session, forked for each task.
const BARE_LOOP: &str = r#"
    for n in $(seq 20); do
        echo "JOB $n" | claude -p --output-format stream-json --verbose --model opus --permission-mode auto \
            ${id:+--resume $id --fork-session} > ~/bare.log
        read -r first < ~/bare.log; id=${first#*'"session_id":"'}; id=${id%%'"'*}
    done"#;

fn main() {
    against_a_bare_loop("20 tasks, no rollback / bare loop", 1.15, "none", 0);
    against_a_bare_loop("20 tasks, rollback over 5,000 files / bare loop", 1.15, "git", 5_000);
    four_jobs("8 tasks of 6 s, --jobs 4 / one job");
    for flags in ["", "--commit", "--jobs 4 --independent tasks", "--dry-run"] {
        ten_times_the_list(flags);
    }
    memory("peak memory, 200 MB stream of 2 kB events", 2_000);
    memory("peak memory, 200 MB stream of 50 MB events", 50_000_000);
}

fn against_a_bare_loop(name: &str, target: f64, vcs: &str, files: usize) {
    if !is_selected(name) {
        return;
    }
    // Each task writes a new file, so that each checkpoint has something to store.
    let sandbox = rig::sandbox!();
    let made = sandbox.project.join("made");
    let model = Model::answering(move |request| {
        let write = json!({"file_path": made.join(fastrand::u64(..).to_string()), "content": "work"});
        if request.newest_input().contains("JOB") { call("Write", &write) } else { say("<promise>DONE</promise>") }
    });
    let sandbox = sandbox.with_claude(&model);
    sandbox.write("tasks.md", "- JOB\n".repeat(TASKS));
    for number in 0..files {
        sandbox.write(format!("src/{}/{number}.txt", number / 50), number.to_string());
    }
    if files > 0 {
        sandbox.commit_all();
    }
    let timed = |line: &str| {
        sandbox.sh("rm -rf made ~/.claude/projects");
        let taken = time(|| sandbox.sh(line));
        assert_eq!(std::fs::read_dir(sandbox.project.join("made")).unwrap().count(), TASKS);
        taken
    };
    let runner = format!("shipkit tasks --reset --vcs {vcs} tasks.md");
    compare(name, Some(target), RUNS, || timed(BARE_LOOP), || timed(&runner));
}

fn four_jobs(name: &str) {
    if !is_selected(name) {
        return;
    }
    let model = Model::answering(|request| {
        if !request.is_turn() || !request.newest_input().contains("JOB") {
            return say("<promise>DONE</promise>");
        }
        std::thread::sleep(Duration::from_secs(6));
        bash(&format!("mkdir -p made && echo work > made/{}", fastrand::u64(..)))
    });
    let sandbox = rig::sandbox!().with_claude(&model);
    sandbox.write("tasks.md", "- JOB\n".repeat(8));
    sandbox.commit_all();
    let timed = |jobs: u8| {
        sandbox.sh("rm -rf made ~/.claude/projects");
        let flags =
            "--reset --independent tasks --check true tasks.md -- --permission-mode acceptEdits --allowedTools Bash";
        let taken = time(|| sandbox.sh(&format!("shipkit tasks --jobs {jobs} {flags}")));
        assert_eq!(std::fs::read_dir(sandbox.project.join("made")).unwrap().count(), 8);
        taken
    };
    compare(name, Some(1.0 / 3.0), 1, || timed(1), || timed(4));
}

/// shipkit's own work, with a script in place of claude.
fn ten_times_the_list(flags: &str) {
    let name = format!("300 tasks / 30 {flags}");
    if !is_selected(&name) {
        return;
    }
    let timed = |tasks: usize| {
        let sandbox = rig::sandbox!();
        let result = r#"{"type":"result","subtype":"success","result":"<promise>DONE</promise>"}"#;
        sandbox.script("claude", &format!("cat > /dev/null; echo work > made-$$; echo '{result}'"));
        sandbox.write(
            "tasks.md",
            (0..tasks).map(|number| format!("- [ ] Add handler {number}")).collect::<Vec<_>>().join("\n"),
        );
        sandbox.commit_many(500);
        time(|| sandbox.sh(&format!("shipkit tasks tasks.md --check true {flags}")))
    };
    compare(&name, Some(12.0), 1, || timed(30), || timed(300));
}

fn memory(name: &str, event_bytes: usize) {
    if !is_selected(name) {
        return;
    }
    let sandbox: Sandbox = rig::sandbox!();
    let event =
        json!({"type": "assistant", "message": {"content": [{"type": "text", "text": "x".repeat(event_bytes)}]}});
    sandbox.write("stream", format!("{event}\n").repeat(200_000_000 / event_bytes));
    sandbox.script(
        "claude",
        r#"cat stream; echo '{"type":"result","subtype":"success","result":"<promise>DONE</promise>"}'"#,
    );
    sandbox.write("tasks.md", "- job\n");
    let report = sandbox.root.join("memory");
    let mut command = sandbox.command("/usr/bin/time");
    command.args(under_gnu_time(&report)).args(["shipkit", "tasks", "--vcs", "none", "tasks.md"]);
    Ran::wait_for(command.spawn().unwrap()).exits(0);
    assert!(sandbox.project.join(".agent-loop/logs/001-tasks--job.log").metadata().unwrap().len() > 200_000_000);
    figure(name, peak_mib(&report), "MiB", Some(20.0));
}
