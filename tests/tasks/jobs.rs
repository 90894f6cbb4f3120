//! `--jobs`.

use std::fmt::Write;

use rig::model::{bash, say};
use rig::terminal::Terminal;
use rig::{Model, Ran, Sandbox, assert_has, assert_lacks, eventually};

use crate::support::{DONE, Tasks, obedient, real};

const JOBS: [&str; 4] = ["--jobs", "3", "--independent", "tasks"];

fn with<'a>(flags: &[&'a str]) -> Vec<&'a str> {
    [&JOBS, flags].concat()
}

fn worktrees(sandbox: &Sandbox) -> usize {
    sandbox.sh("git worktree list").lines().count() - 1
}

#[test]
fn marked_tasks_run_at_once_from_the_current_tree_and_the_next_sees_their_work() {
    let sandbox = obedient(
        "- [ ] T1 [P] RUN meet 2; cp draft a; echo last >> shared\n\
         - [ ] T2 [P] RUN meet 2; cp .env b; rm old; (echo first; cat shared) > new; mv new shared\n\
         - [ ] T3 RUN cat a b > c\n",
    );
    sandbox.sh(
        "seq 5 > shared; touch old; echo .env | tee .gitignore > .worktreeinclude; git add -A; git commit -qm more",
    );
    sandbox.sh("echo uncommitted > draft; echo ignored > .env");
    sandbox.tasks(&["--jobs", "4", "--check", "true", "--setup", "echo >> ~/setups"]).exits(0);
    assert_eq!(sandbox.read("c"), "uncommitted\nignored\n");
    assert_eq!(sandbox.read("shared"), "first\n1\n2\n3\n4\n5\nlast\n");
    assert_eq!((sandbox.in_home("setups").len(), worktrees(&sandbox), sandbox.exists("old")), (2, 0, false));
    assert_lacks(sandbox.read("tasks.md"), "[ ]");
    sandbox.tasks(&["--revert", "2"]).exits(0);
    assert_eq!(sandbox.read("shared"), "1\n2\n3\n4\n5\nlast\n");
}

#[test]
fn a_task_that_conflicts_starts_again_on_the_new_base_and_spends_no_attempt() {
    let sandbox = obedient("- RUN meet 3; echo a >> all\n- RUN meet 3; echo b >> all\n- RUN meet 3; echo c >> all\n");
    assert_has(sandbox.tasks(&with(&["--commit"])).exits(0).stdout, "conflicts with newer work in all");
    assert_eq!(sandbox.sh("git show HEAD:all | sort").trim(), "a\nb\nc");
    assert_eq!(sandbox.sh("git rev-list --count HEAD; git status --short").trim(), "4");
    assert_eq!(sandbox.standing(), "completed 1, completed 1, completed 1");
}

#[test]
fn tasks_that_pass_alone_and_fail_together_are_found_out_in_the_main_tree() {
    // The first task's check holds the other two back, so that they arrive as one batch.
    let wait = "meet 3; until test -e ~/checking; do sleep 0.02; done";
    let sandbox = obedient(&format!(
        "- RUN meet 3; touch z\n- RUN {wait}; touch a ~/a\n- RUN {wait}; test -e a && touch c || touch b ~/b\n"
    ));
    let check = "if [ -e z ] && mkdir ~/checking; then until [ -e ~/a -a -e ~/b ]; do sleep 0.02; done; sleep 1; fi; \
                 ! [ -e a -a -e b ]";
    sandbox.tasks(&with(&["--check", check])).exits(0);
    assert_eq!(sandbox.sh("ls").trim(), "a\nc\ntasks.md\nz");
    assert_eq!(sandbox.standing(), "completed 1, completed 1, completed 2");
    sandbox.shipkit(&["undo"]).exits(0);
    assert_eq!(sandbox.sh("ls").trim(), "tasks.md");
}

#[test]
fn a_worktree_in_which_the_check_breaks_is_found_before_any_call() {
    let sandbox = obedient("- a\n- b\n");
    sandbox.sh("echo .env > .gitignore; touch .env");
    assert_has(sandbox.tasks(&with(&["--check", "cat .env"])).exits(1).stdout, ".worktreeinclude");
    assert_has(sandbox.tasks(&with(&["--setup", "echo no registry; false"])).exits(1).stdout, "no registry");
    assert_eq!((sandbox.home.join("arguments").exists(), worktrees(&sandbox)), (false, 0));
}

#[test]
fn the_jobs_share_the_cost_limit() {
    let sandbox = obedient(&"- RUN meet 3; finish '<promise>DONE</promise>' 1\n".repeat(5));
    assert_has(sandbox.tasks(&with(&["--max-cost", "3"])).exits(1).stdout, "over_budget");
    assert_eq!(sandbox.in_home("arguments").matches("--max-budget-usd 1.000000").count(), 3);
    assert_eq!(sandbox.standing(), "completed 1, completed 1, completed 1, pending 0, pending 0");
}

#[test]
fn one_jobs_timeout_ends_no_other() {
    let talk = "for i in 1 2 3 4 5 6 7 8; do echo '{}'; sleep 0.4; done; touch b";
    let sandbox = obedient(&format!("- RUN once a && hang; touch a\n- RUN sleep 0.5; once b && block; {talk}\n"));
    sandbox.tasks(&with(&["--idle-timeout", "2s"])).exits(0);
    assert_eq!(sandbox.standing(), "completed 2, completed 2");
}

#[test]
fn after_any_interruption_each_job_goes_on_in_its_worktree() {
    for signal in ["INT", "KILL", "cancel"] {
        let task =
            |name| format!("- RUN if once {name}; then echo half > {name}; meet 2; hang; fi; echo done >> {name}\n");
        let sandbox = obedient(&[task("a"), task("b")].concat());
        let run = sandbox.start_hanging(&JOBS);
        if signal == "cancel" {
            sandbox.shipkit(&["cancel"]).exits(0);
            assert_has(Ran::wait_for(run).exits(1).stdout, "Tasks 1, 2 go on from their work in");
        } else {
            sandbox.signal(run, signal);
        }
        assert_eq!((worktrees(&sandbox), sandbox.exists("a")), (2, false));
        sandbox.tasks(&[]).exits(0);
        assert_eq!([sandbox.read("a"), sandbox.read("b")], ["half\ndone\n"; 2]);
        assert_eq!(worktrees(&sandbox), 0);
    }
}

#[test]
fn a_reset_spares_a_worktree_with_unsaved_work() {
    let sandbox = obedient("- RUN if once a; then touch half; hang; fi\n- b\n");
    let run = sandbox.start_hanging(&JOBS);
    sandbox.signal(run, "INT");
    assert_has(sandbox.tasks(&with(&["--reset"])).exits(0).stdout, "holds work that was not brought over");
    assert_has(sandbox.sh("find .. -name half"), "half");
}

#[test]
fn work_that_was_arriving_at_a_crash_lands_once_with_no_new_call() {
    let sandbox = obedient("- RUN echo a >> a\n- RUN echo b >> b\n");
    let check = "if [ -e a ] && mkdir ~/once; then touch ~/hanging; sleep 5; fi";
    let run = sandbox.start_hanging(&with(&["--check", check]));
    sandbox.signal(run, "KILL");
    sandbox.tasks(&with(&["--check", check])).exits(0);
    assert_eq!(sandbox.read("a"), "a\n");
    assert_eq!(sandbox.in_home("prompts").matches("RUN echo a").count(), 1);
    assert_has(sandbox.tasks(&["--diff", "1"]).stdout, "+a");
}

#[test]
fn a_job_that_weakens_the_check_is_sent_back_in_the_main_tree() {
    let sandbox = obedient("- RUN echo true > check.sh; touch a\n- RUN touch b\n");
    sandbox.sh("echo 'test ! -e a' > check.sh; git add -A; git commit -qm check");
    let ran = sandbox.tasks(&with(&["--check", "sh check.sh"]));
    assert_has(&ran.stdout, "sent back");
    assert_has(sandbox.in_home("prompts"), "its work is in place");
    assert_lacks(ran.stdout.lines().last().unwrap(), "verified");
}

#[test]
fn a_task_that_needs_what_it_installed_ends_up_in_the_main_tree() {
    let install = "mkdir -p node_modules; touch node_modules/x uses-x";
    let sandbox = obedient(&format!("- RUN {install}\n- RUN until test -e ~/twice; do sleep 0.02; done\n"));
    let check = "[ ! -e uses-x ] || [ -e node_modules/x ] || { mkdir ~/once || touch ~/twice; false; }";
    sandbox.tasks(&with(&["--check", check])).exits(0);
    assert_eq!(sandbox.standing(), "completed 3, completed 1");
}

#[test]
#[ignore = "needs claude"]
fn a_call_that_uses_up_its_share_of_the_money_goes_on_with_another() {
    let model = Model::answering(|request| match request.newest_input() {
        input if input.contains("COSTLY") => bash("touch costly").using_tokens(200_000),
        input if input.contains("CHEAP") => bash("touch cheap"),
        _ => say(DONE),
    });
    let sandbox = real(&model, "- COSTLY\n- CHEAP\n");
    sandbox.commit_all();
    sandbox.tasks_allowed(&["--jobs", "32", "--independent", "tasks", "--max-cost", "20"]).exits(0);
    assert!(model.prompts().iter().any(|prompt| prompt.contains("cut short")));
    assert_eq!(sandbox.standing(), "completed 1, completed 1");
    assert!(sandbox.exists("cheap"));
}

#[test]
#[ignore = "needs jj"]
fn under_jj_each_jobs_work_is_one_change() {
    let sandbox = obedient("- [ ] RUN meet 2; touch a\n- [ ] RUN meet 2; touch b\n");
    sandbox.link("jj", rig::tool("jj"));
    sandbox.tasks(&with(&["--vcs", "jj"])).exits(0);
    for name in ["a", "b"] {
        let files = sandbox.sh(&format!("jj diff --name-only -r 'description(substring:\"touch {name}\")'"));
        assert_eq!(files, format!("{name}\ntasks.md"));
    }
}

#[test]
#[ignore = "needs tmux"]
fn each_running_task_has_a_live_line_with_its_latest_words() {
    let task = |name| {
        let event =
            format!(r#"{{"type":"assistant","message":{{"content":[{{"type":"text","text":"On '{name}'"}}]}}}}"#);
        format!("- {name}\n  RUN echo '{event}'; until test -e ~/go; do sleep 0.05; done\n")
    };
    let sandbox = obedient(&[task("cart"), task("till")].concat());
    let terminal =
        Terminal::running(&sandbox, &["sh", "-c", "shipkit tasks tasks.md -j 2 --independent tasks; read x"]);
    terminal.wait_for("$0.00 · On cart");
    terminal.wait_for("$0.00 · On till");
    sandbox.sh("touch ~/go");
    terminal.wait_for("2 of 2 completed");
    assert_lacks(terminal.screen(), "·");
}

/// Each task adds its line to a file of its own, or to one that others also write, and fails if a dependency's line
/// is missing. A task that goes on after a kill does not add its line twice, so only a second landing would.
#[test]
fn random_graphs_with_failures_conflicts_and_kills_land_each_task_once_and_in_its_turn() {
    for seed in 0..3 {
        let mut random = fastrand::Rng::with_seed(seed);
        let files: Vec<_> =
            (0..6).map(|number| if random.bool() { "out-all".into() } else { format!("out-{number}") }).collect();
        let mut list = String::new();
        for (number, file) in files.iter().enumerate() {
            let needs: Vec<_> =
                (0..number).filter(|_| random.u8(..4) == 0).map(|need| format!("T{}", need + 1)).collect();
            let (id, fails) = (format!("T{}", number + 1), if random.u8(..3) == 0 { "block" } else { ":" });
            let declared = if needs.is_empty() { String::new() } else { format!("(depends on {})", needs.join(", ")) };
            let look = format!("for need in {}; do cat out-* | grep -q $need || touch ~/early; done", needs.join(" "));
            let work = format!("grep -qs {id} {file} || echo {id} >> {file}; once {id} && {fails}");
            writeln!(list, "- [ ] {id} job {declared}\n  RUN {look}; {work}").unwrap();
        }
        let sandbox = obedient(&list);
        let flags = with(if seed == 0 { &["--commit"] } else { &["--check", "true"] });
        for _ in 0..2 {
            let (mut run, calls) = (sandbox.start(&flags), random.usize(1..6));
            let count = || std::fs::read_to_string(sandbox.home.join("arguments")).unwrap_or_default().lines().count();
            let enough = count() + calls;
            assert!(eventually(|| count() >= enough || run.try_wait().unwrap().is_some()));
            std::thread::sleep(std::time::Duration::from_millis(random.u64(..150)));
            run.kill().unwrap();
            run.wait().unwrap();
        }
        sandbox.tasks(&flags).exits(0);
        assert_eq!(sandbox.sh("cat out-* | sort").trim(), "T1\nT2\nT3\nT4\nT5\nT6", "seed {seed}");
        assert!(!sandbox.home.join("early").exists(), "seed {seed}");
        assert_lacks(sandbox.read("tasks.md"), "[ ]");
        assert_eq!(worktrees(&sandbox), 0, "seed {seed}");
    }
}

#[test]
fn a_jobs_work_in_ignored_files_comes_over_or_is_kept() {
    let first = "mkdir -p data node_modules; echo job | tee data/new data/old node_modules/x .env";
    let sandbox = obedient(&format!("- RUN {first}\n- RUN touch b\n"));
    sandbox.write(".gitignore", "data/\nnode_modules/\n.env\n");
    sandbox.write(".worktreeinclude", "data/seed\n");
    sandbox.sh("mkdir data; echo user | tee data/old data/seed .env");
    let ran = sandbox.tasks(&JOBS).exits(0);
    assert_eq!(sandbox.sh("cat data/new data/old .env"), "job\nuser\nuser");
    assert!(!sandbox.exists("node_modules"));
    assert_lacks(&ran.stdout, "seed");
    for name in [".env", "data/old"] {
        let (_, rest) = ran.stdout.split_once(&format!("keeps its own {name}; the task's is in ")).unwrap();
        assert_eq!(sandbox.read(format!("{}/{name}", rest.lines().next().unwrap())), "job\n");
    }
}

#[test]
fn status_names_each_running_job_and_a_wait() {
    let limit = concat!(
        r#"echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'$(($(date +%s) + 900))'}}';"#,
        r#"echo '{"type":"result","is_error":true,"api_error":"usage_limit_reached"}'"#
    );
    let sandbox = obedient(&format!("- one RUN {limit}; exit 1\n- two RUN hang\n- three RUN touch c\n"));
    let run = sandbox.start_hanging(&JOBS);
    let status = || sandbox.shipkit(&["status"]).stdout;
    let is_shown = eventually(|| {
        let status = status();
        ["the usage limit is reached; waiting", "[1/3] one", "[2/3] two"].iter().all(|it| status.contains(it))
            && !status.contains("three")
    });
    let last = status();
    sandbox.signal(run, "KILL");
    assert!(is_shown, "{last}");
    assert_has(sandbox.tasks(&["--status"]).stdout, "1 of 3 completed, 2 interrupted");
}
