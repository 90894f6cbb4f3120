//! A rollback takes back the attempt's own work, and nothing else.

use rig::model::{bash, call, say};
use rig::{Model, Ran, Sandbox, assert_has, assert_lacks};
use serde_json::json;

use crate::support::{Tasks, obedient, real, stand_in, triage};

/// `tool` runs a line between claude's events for a tool call. `meanwhile` runs one while the model thinks.
const EVENTS: &str = r#"
    tool() {
        echo '{"type":"assistant","message":{"id":"m","content":[{"type":"tool_use","id":"t","name":"Bash"}]}}'
        sh -c "$1" >&2
        echo '{"type":"user","message":{"content":[{"tool_use_id":"t","type":"tool_result"}]}}'
    }
    meanwhile() { sleep 3; sh -c "$1" >&2; }
"#;

fn repository(list: &str, agent: &str) -> Sandbox {
    let sandbox = stand_in(list, &format!("{EVENTS}\n{agent}"));
    sandbox.sh("echo old | tee app notes");
    sandbox.commit_all();
    sandbox
}

fn failing_once(agent: &str) -> Sandbox {
    repository("- a\n", &format!("[ $n = 1 ] && {{ {agent}; block; }}"))
}

fn edits_while_the_model_thinks_stay(sandbox: impl Fn(&str) -> Sandbox, vcs: &str) -> Sandbox {
    let sandbox = sandbox(
        "tool 'echo try'$n' | tee app new'$n; meanwhile 'echo user'$n' | tee -a notes mine'$n; [ $n = 1 ] && block",
    );
    let said = sandbox.tasks(&["--vcs", vcs]).exits(0).stdout;
    assert_has(said, "kept, since someone else changed it: mine1, notes");
    assert_eq!(sandbox.sh("cat notes mine1 mine2 app new* | xargs"), "old user1 user2 user1 user2 try2 try2");
    for diff in [sandbox.tasks(&["--diff", "1"]), sandbox.shipkit(&["diff"])] {
        assert_has(&diff.stdout, "+try2");
        assert_lacks(&diff.stdout, "user");
    }
    sandbox
}

#[test]
fn under_git_edits_while_the_model_thinks_stay() {
    edits_while_the_model_thinks_stay(|agent| repository("- a\n", agent), "git");
}

#[test]
#[ignore = "needs jj"]
fn under_jj_edits_while_the_model_thinks_stay() {
    let with_jj = |agent: &str| {
        let sandbox = repository("- a\n", agent);
        sandbox.link("jj", rig::tool("jj"));
        sandbox
    };
    let sandbox = edits_while_the_model_thinks_stay(with_jj, "jj");
    assert_eq!(sandbox.sh("jj diff --name-only -r @-"), "app\nnew2");
    assert_eq!(sandbox.sh("jj log | grep -c agent-loop"), "1");
}

#[test]
#[ignore = "needs claude"]
fn claudes_own_events_tell_its_tools_and_jobs_from_its_hooks() {
    let job = call("Bash", &json!({"command": "sleep 3; echo job > late", "run_in_background": true}));
    let blocked = || say("<blocked>x</blocked>");
    let model = Model::scripted([bash("echo bad > app"), job, blocked(), blocked(), triage(false, "no")]);
    let sandbox = real(&model, "- a\n");
    let stop = "[ ! -e late ] || { sleep 3; echo formatted > app; echo user > mine; }";
    let hooks = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": stop}]}]}});
    sandbox.write(".claude/settings.json", hooks.to_string());
    sandbox.write("app", "old");
    sandbox.commit_all();
    let said = sandbox.tasks_allowed(&["--max-duration", "40s"]).all();
    assert_has(&said, "counted as Claude's: app");
    assert_has(&said, "added    late");
    assert_has(&said, "kept, since someone else changed it: mine");
    assert_eq!(sandbox.sh("git status --short"), "?? mine");
}

#[test]
fn a_file_that_a_stop_hook_formats_and_one_that_a_background_job_writes_are_the_agents() {
    let event = |kind| format!(r#"echo '{{"type":"system","subtype":"{kind}","task_id":"b"}}'"#);
    let job = format!("{}; meanwhile 'touch late'; {}", event("task_started"), event("task_notification"));
    let sandbox = failing_once(&format!("tool 'echo bad > app'; {job}; meanwhile 'echo formatted > app'"));
    assert_has(sandbox.tasks(&[]).exits(0).stderr, "counted as Claude's: app");
    assert_eq!(sandbox.sh("git status --short"), "");
}

#[test]
fn the_users_commits_stay_on_any_branch() {
    let elsewhere = "git update-ref refs/heads/side $(git commit-tree -p side -m MINE side^{tree})";
    let cases = [(elsewhere, "side"), ("git commit -qm MINE --allow-empty", "main")];
    for (user, branch) in cases {
        let sandbox = failing_once(&format!("tool 'echo bad > app'; meanwhile '{user}'"));
        sandbox.sh("git branch side");
        sandbox.tasks(&[]).exits(0);
        assert_eq!(sandbox.sh(&format!("git log -1 --format=%s {branch}; cat app")), "MINE\nold");
    }
}

#[test]
#[ignore = "needs jj"]
fn under_jj_the_users_commits_stay() {
    for user in ["jj new --no-edit main -m MINE", "echo mine > notes; jj commit -m MINE notes"] {
        let sandbox = failing_once(&format!("tool 'echo bad > app'; meanwhile '{user}'"));
        sandbox.link("jj", rig::tool("jj"));
        sandbox.tasks(&["--vcs", "jj"]).exits(0);
        assert_eq!(sandbox.sh("jj log -r 'all()' | grep -c MINE; cat app"), "1\nold");
    }
}

#[test]
fn a_file_that_is_open_for_writing_is_not_replaced() {
    let sandbox = failing_once("echo bad | tee -a app data.db >&2");
    let script = "exec 3>> data.db; echo early >&3; shipkit tasks tasks.md 3>&- | tee run.log; echo late >&3";
    assert_has(sandbox.sh(script), "1 of 1 completed");
    assert_eq!(sandbox.sh("cat data.db app | xargs"), "early bad late old");
    assert_has(sandbox.read("run.log"), "[1/1] a\n  failed");
}

#[test]
fn filtered_and_converted_files_come_back_byte_for_byte() {
    let sandbox = failing_once("echo bad | tee book.ipynb dos.txt >&2");
    sandbox.sh("git config filter.strip.clean 'grep -v OUTPUT'; git config core.autocrlf input");
    sandbox.write(".gitattributes", "*.ipynb filter=strip\n* text=auto\n");
    sandbox.write("book.ipynb", "cell\nOUTPUT\n");
    sandbox.write("dos.txt", "a\r\nb\r\n");
    sandbox.sh("git add -A; git commit -qm more");
    sandbox.tasks(&[]).exits(0);
    assert_eq!([sandbox.read("book.ipynb"), sandbox.read("dos.txt")], ["cell\nOUTPUT\n", "a\r\nb\r\n"]);
}

#[test]
fn new_files_outside_a_sparse_cone_stay() {
    let sandbox = repository("- a\n- b\n", "case $n in 1) echo task > far/made;; 2) echo bad > app; block;; esac");
    sandbox.sh("git sparse-checkout set near; mkdir far; echo mine > far/mine");
    sandbox.tasks(&[]).exits(0);
    assert_eq!(sandbox.sh("cat far/* app | xargs"), "task mine old");
}

#[test]
fn nothing_enters_the_users_git_folder() {
    let sandbox = repository("- a\n", "echo $n > app; [ $n = 1 ] && block");
    sandbox.write(".env", "SECRET");
    std::fs::File::create(sandbox.project.join("huge")).unwrap().set_len(500 << 20).unwrap();
    let picture = || sandbox.sh("find .git -type f -exec cksum {} + | sort");
    let before = picture();
    sandbox.tasks(&[]).exits(0);
    assert_eq!(picture(), before);
}

#[test]
fn under_a_dotfiles_repository_only_the_project_is_covered() {
    let sandbox = stand_in("- a\n", "[ $n = 1 ] && { echo bad | tee app ~/outside >&2; block; }");
    sandbox.sh("cd; git init -q; mkdir .ssh work; echo PRIVATE > .ssh/id; echo old > work/app");
    sandbox.tasks(&["--dir", sandbox.home.join("work").to_str().unwrap()]).exits(0);
    assert_eq!(sandbox.sh("cd; cat work/app outside; find .git/objects -type f"), "old\nbad");
    assert_eq!(sandbox.sh(r#"grep -rl '\.ssh' ~ "${SHIPKIT_HOME:-$HOME}" || :"#), "");
}

#[test]
fn a_small_ignored_file_is_restored_and_a_large_one_is_named() {
    let sandbox = failing_once("echo bad | tee .env dump >&2");
    sandbox.sh("printf '.env\ndump\n' > .gitignore; echo SECRET > .env; head -c 2000000 /dev/zero > dump");
    assert_has(sandbox.tasks(&[]).exits(0).stdout, "not restored: dump (a large ignored file)");
    assert_eq!(sandbox.read(".env"), "SECRET\n");
}

#[test]
fn an_earlier_tasks_file_outlives_git_clean() {
    let sandbox = repository("- a\n- b\n", "[ $n = 1 ] && echo first > made || git clean -qfdx");
    assert_has(sandbox.tasks(&[]).exits(0).stderr, "erased uncommitted files, which are back: made");
    assert_eq!(sandbox.read("made"), "first\n");

    let sandbox = repository("- a\n- b\n", "[ $n = 1 ] && echo first > made || git clean -qfd");
    let said = sandbox.tasks(&[]).exits(0).stderr;
    sandbox.sh(&said.split('`').nth(1).unwrap().replace("PATH", "made"));
    assert_eq!(sandbox.read("made"), "first\n");
}

#[test]
fn the_listed_command_brings_a_failed_attempt_back_over_its_retry() {
    let sandbox = stand_in("- a\n", "echo try$n | tee app new$n >&2; [ $n = 1 ] && block");
    sandbox.write("app", "old\n");
    let said = sandbox.tasks(&[]).exits(0).stdout;
    assert_has(&said, "changed  app\n    added    new1\n");
    sandbox.sh(said.split("after the run: ").nth(1).unwrap().lines().next().unwrap());
    assert_eq!(sandbox.sh("cat app new1 | xargs"), "try1 try1");
    sandbox.shipkit(&["undo", "--redo"]).exits(0);
    assert_eq!(sandbox.sh("cat app new* | xargs"), "try2 try2");
}

#[test]
fn with_vcs_none_nothing_is_rolled_back() {
    let sandbox = failing_once("echo bad > app");
    sandbox.tasks(&["--vcs", "none"]).exits(0);
    assert_eq!(sandbox.read("app"), "bad\n");
}

#[test]
fn the_state_follows_undo_and_redo() {
    let sandbox = repository("- a\n- b\n", "echo $n >> app; touch made$n");
    sandbox.tasks(&[]).exits(0);
    let steps: [(&[&str], _); 6] = [
        (&["undo", "--to", "1"], "completed 1, reverted 1"),
        (&["undo"], "reverted 1, reverted 1"),
        (&["undo", "--redo"], "completed 1, reverted 1"),
        (&["undo", "--to", "2"], "completed 1, completed 1"),
        (&["tasks", "--revert", "2"], "completed 1, reverted 1"),
        (&["undo", "--redo"], "completed 1, completed 1"),
    ];
    for (command, standing) in steps {
        sandbox.shipkit(command).exits(0);
        assert_eq!(sandbox.standing(), standing, "{command:?}");
        assert_eq!(sandbox.exists("made2"), standing.ends_with("completed 1"));
    }
}

#[test]
fn a_change_whose_loop_is_gone_says_so() {
    let sandbox = repository("- a\n", "touch made");
    sandbox.tasks(&[]).exits(0);
    sandbox.sh(&format!("find '{}' -type d -name checkpoints -prune -exec rm -rf {{}} +", sandbox.root.display()));
    for flag in ["--diff", "--revert"] {
        assert_has(sandbox.tasks(&[flag, "1"]).exits(1).stderr, "it was pruned");
    }
    assert_eq!(sandbox.standing(), "completed 1");
}

#[test]
fn a_list_that_version_0_1_0_ran_is_shown_and_reverted() {
    let sandbox = rig::sandbox!();
    sandbox.write("../export", include_bytes!("list-v1/repository.fast-export"));
    sandbox.sh("git init -q -b main; git fast-import --quiet < ../export; git reset -q --hard");
    sandbox.write(".agent-loop/state.json", include_bytes!("list-v1/state.json"));
    assert_has(sandbox.tasks(&["--diff", "2"]).exits(0).stdout, "+bad");
    sandbox.sh("shipkit tasks --diff 1 | git apply; sed s/5/mine/ lines > t; mv t lines");
    sandbox.tasks(&["--revert", "1"]).exits(0);
    assert_eq!(sandbox.sh("cat lines gone | xargs; ls one || :"), "1 2 3 4 mine 6 7 8 9 old");
}

const SPOILS_ALL: &str = "for file in mine/*; do echo bad > $file; done";

fn with_many_files(agent: &str) -> Sandbox {
    let sandbox = failing_once(agent);
    sandbox.sh("mkdir mine; for n in $(seq 100); do echo user$n > mine/$n; done");
    sandbox
}

fn assert_undo_restores_all(sandbox: &Sandbox, loop_id: &str) {
    sandbox.shipkit(&["undo", loop_id, "--", "mine"]).exits(0);
    assert_eq!(sandbox.sh("ls -A mine | wc -l | xargs; cat mine/* | sort -u | grep -c user"), "100\n100");
}

#[test]
fn kill_9_during_a_rollback_loses_no_byte() {
    let mut random = fastrand::Rng::with_seed(11);
    for _ in 0..8 {
        let sandbox = with_many_files(&format!("{SPOILS_ALL}; touch ~/hanging"));
        let mut run = sandbox.start_hanging(&[]);
        std::thread::sleep(std::time::Duration::from_millis(random.u64(..150)));
        run.kill().unwrap();
        Ran::wait_for(run);
        let task = &sandbox.state()["tasks"][0];
        let loop_id = task["held_in"]["loop"].as_str().or(task["rolled_back"][0]["loop"].as_str()).unwrap();
        sandbox.tasks(&[]).exits(0);
        assert_undo_restores_all(&sandbox, loop_id);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_during_a_rollback_loses_no_byte() {
    let sandbox = with_many_files(&format!("{SPOILS_ALL}; echo bad > large; prlimit --pid $PPID --fsize=100000"));
    sandbox.write("large", "x".repeat(200_000));
    let said = sandbox.run("sh", &["-c", "trap '' XFSZ; exec shipkit tasks tasks.md"]).exits(1).all();
    assert_has(said, "the rollback did not finish: cannot restore large");
    assert_undo_restores_all(&sandbox, sandbox.state()["tasks"][0]["held_in"]["loop"].as_str().unwrap());
    sandbox.shipkit(&["undo"]).exits(0);
    assert_eq!(sandbox.read("large").len(), 200_000);
}

#[test]
fn uncommitted_edits_that_a_later_task_discards_are_named_in_the_summary() {
    let cases: [(&str, &[&str]); 4] = [
        ("git checkout -- .", &[]),
        ("git stash", &["--commit"]),
        ("git reset --hard", &["--jobs", "2"]),
        ("git restore app", &["--jobs", "2", "--commit"]),
    ];
    for (command, flags) in cases {
        let sandbox = obedient(&format!("- [P] RUN {command} >&2; echo b >> other\n- [P] RUN git add -A; touch c\n"));
        sandbox.sh("echo old | tee app other; git add -A; git commit -qm more; echo mine >> app");
        let said = sandbox.tasks(flags).exits(0).stdout;
        assert_has(&said, "task 1: erased uncommitted work in app;");
        assert_lacks(&said, "task 2: ");
        sandbox.sh(&said.split('`').nth(1).unwrap().replace("PATH", "app"));
        assert_eq!(sandbox.read("app"), "old\nmine\n");
    }
}
