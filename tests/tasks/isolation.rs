//! Rollback, `--diff` and `--revert`. Each scenario runs under git, jj beside git, and jj alone.

use rig::model::{bash, say};
use rig::{Model, Sandbox, assert_has, assert_lacks};

use crate::support::{DONE, Tasks, real, set_agent, stand_in, triage};

#[derive(Clone, Copy, PartialEq)]
enum System {
    Git,
    JjBesideGit,
    JjAlone,
}

macro_rules! under_each_system {
    ($($scenario:ident $(needs $tool:literal)?),* $(,)?) => {$(
        mod $scenario {
            use super::System;

            #[test]
            $(#[ignore = $tool])?
            fn git() {
                super::$scenario(System::Git);
            }

            #[test]
            #[ignore = "needs jj"]
            fn jj() {
                super::$scenario(System::JjBesideGit);
                super::$scenario(System::JjAlone);
            }
        }
    )*};
}

under_each_system!(
    a_rollback_leaves_all_of_the_users_work needs "needs claude",
    a_rollback_copes_with_any_shape_of_change,
    ignored_files_that_an_attempt_moved_come_back,
    a_large_new_file_is_part_of_its_tasks_change,
    an_agents_commit_goes_with_its_attempt,
    each_task_is_one_change_to_show_and_undo,
    a_revert_that_conflicts_changes_nothing,
    edits_after_a_stop_are_never_rolled_back,
    an_attempt_that_nobody_touched_since_ctrl_c_is_rolled_back_whole,
    the_runners_output_and_an_edited_list_outlive_a_rollback,
);

/// Commits some files, and then leaves uncommitted, staged, untracked and ignored work.
fn prepare(sandbox: &Sandbox, system: System) {
    sandbox.sh("mkdir src empty build; echo old | tee src/a tracked staged; printf '.env\nbuild/\n' > .gitignore");
    if system != System::JjAlone {
        sandbox.commit_all();
    }
    sandbox.sh("echo mine | tee -a tracked untracked build/out; echo SECRET > .env");
    if system == System::Git {
        sandbox.sh("echo staged > staged; git add staged; echo later >> staged");
    } else {
        sandbox.link("jj", rig::tool("jj"));
    }
    if system == System::JjBesideGit {
        sandbox.sh("jj git init --colocate");
    }
}

/// Every file's name, mode and content, and under git the index, HEAD and branch.
fn picture(sandbox: &Sandbox, system: System) -> String {
    let files = r"find . \( -name .git -o -name .jj -o -name .agent-loop \) -prune -o ! -type d -print | sort |
        while read -r file; do ls -ld -- $file | cut -c-4; cksum $file || :; done";
    let repository = "git ls-files --stage; git rev-parse HEAD; git symbolic-ref HEAD; git status --short";
    sandbox.sh(&format!("IFS='\n'; {files}; {}", if system == System::Git { repository } else { ":" }))
}

fn rolled_back(sandbox: &Sandbox) -> String {
    let attempt = &sandbox.state()["tasks"][0]["rolled_back"][0];
    sandbox.sh(&format!("shipkit diff {} --iteration {}", attempt["loop"], attempt["iteration"]))
}

fn a_rollback_leaves_all_of_the_users_work(system: System) {
    let havoc = bash(": > .gitignore; echo BAD | tee tracked staged new empty/new; rm untracked src/a");
    let model = Model::scripted([havoc, say("<blocked>x</blocked>"), triage(true, "go"), say(DONE)]);
    let sandbox = real(&model, "- ALPHA\n");
    prepare(&sandbox, system);
    let before = picture(&sandbox, system);
    assert_lacks(sandbox.tasks_allowed(&[]).exits(0).stderr, "denied");
    assert_eq!(picture(&sandbox, system), before);
    assert_eq!(sandbox.standing(), "completed 2");
    assert_has(rolled_back(&sandbox), "+BAD");
    assert_lacks(rolled_back(&sandbox), "SECRET");
}

fn a_rollback_copes_with_any_shape_of_change(system: System) {
    let agent = r#"case $n in
        1) echo hidden >> .gitignore; echo x > hidden; head -c 2000000 /dev/zero > large; chmod +x tracked;;
        2) rm -r src tracked; ln -s build src; mkdir tracked; echo x > tracked/x; echo x > './-a "b" *';;
        3) rm -r .agent-loop tasks.md .gitignore;;
        4) : > .gitignore; git add -A; jj status;;
        *) promise;;
        esac; block"#;
    let sandbox = stand_in("- a\n", agent);
    prepare(&sandbox, system);
    let before = picture(&sandbox, system);
    sandbox.tasks(&[]).exits(0);
    assert_eq!(picture(&sandbox, system), before);
    assert_eq!(sandbox.standing(), "completed 5");
}

fn ignored_files_that_an_attempt_moved_come_back(system: System) {
    let agent = "case $n in
        1) mv app backend;;
        2) mv .env env.txt; mv build src/output;;
        3) mv large moved; mv app/key app/data src;;
        *) promise;;
        esac; block";
    let sandbox = stand_in("- a\n", agent);
    sandbox.sh("mkdir -p app/data; echo SECRET | tee app/key app/data/rows; printf 'key\ndata\n' > app/.gitignore");
    prepare(&sandbox, system);
    sandbox.sh("head -c 2000000 /dev/zero > large");
    let before = picture(&sandbox, system);
    sandbox.tasks(&[]).exits(0);
    assert_eq!((picture(&sandbox, system), sandbox.standing()), (before, "completed 4".into()));
    assert_lacks(rolled_back(&sandbox), "SECRET");
}

fn a_large_new_file_is_part_of_its_tasks_change(system: System) {
    let sandbox = stand_in("- a\n", "head -c 2000000 /dev/zero > large");
    prepare(&sandbox, system);
    sandbox.tasks(&[]).exits(0);
    assert_has(sandbox.tasks(&["--diff", "1"]).stdout, "b/large");
    sandbox.tasks(&["--revert", "1"]).exits(0);
    assert!(!sandbox.exists("large"));
}

fn an_agents_commit_goes_with_its_attempt(system: System) {
    let (commit, log) = match system {
        System::Git => ("git checkout -qB side; git add -A; git commit -qm", "git log --format=%s"),
        System::JjBesideGit => ("git add -A; git commit -qm", "jj log -r ::@"),
        System::JjAlone => ("jj commit -m", "jj log -r ::@"),
    };
    let agent = format!("[ $n = 2 ] && promise; echo $n > work$n; {commit} COMMIT-$n; [ $n = 1 ] && block");
    let sandbox = stand_in("- a\n", &agent);
    prepare(&sandbox, system);
    let before = picture(&sandbox, system);
    sandbox.tasks(&[]).exits(0);
    assert_eq!(picture(&sandbox, system), before);
    assert_lacks(sandbox.sh(log), "COMMIT-1");

    sandbox.tasks(&["--reset"]).exits(0);
    assert_has(sandbox.sh(log), "COMMIT-3");
    let diff = sandbox.tasks(&["--diff", "1"]).exits(0).stdout;
    assert!(diff.contains("b/work3") && !diff.contains("mine"), "{diff}");
    sandbox.tasks(&["--revert", "1"]).exits(0);
    assert!(!sandbox.exists("work3") && sandbox.exists("untracked"));
}

fn each_task_is_one_change_to_show_and_undo(system: System) {
    let agent = r"echo task$n > file$n; printf '\0\1' > binary$n; sed s/^$((n * 3))$/task$n/ lines > t; mv t lines";
    let sandbox = stand_in("## Group\n- a $(b) \"c\"\n- d\n", agent);
    sandbox.sh("seq 9 > lines");
    prepare(&sandbox, system);
    let untouched = || (system == System::Git).then(|| sandbox.sh("cksum .git/index .git/HEAD; git rev-parse main"));
    let before = untouched();
    sandbox.tasks(&[]).exits(0);
    sandbox.sh("echo afterwards >> tracked");

    if system != System::Git {
        let id = sandbox.state()["tasks"][0]["change"]["id"].as_str().unwrap()[..12].to_owned();
        assert_has(sandbox.tasks(&["--status"]).stdout, &id);
        let shown = sandbox.sh(&format!("jj show {id}"));
        assert_has(&shown, "agent-loop: Group / a $(b) \"c\"");
        assert_lacks(&shown, "no name configured");
    }
    let diff = sandbox.tasks(&["--diff", "2"]).exits(0).stdout;
    assert!(diff.contains("+task2") && !["+task1", "mine", "afterwards"].iter().any(|it| diff.contains(it)), "{diff}");

    sandbox.tasks(&["--revert", "1"]).exits(0);
    assert_eq!(sandbox.sh("cat lines tracked | xargs"), "1 2 3 4 5 task2 7 8 9 old mine afterwards");
    assert_eq!(sandbox.sh("echo file* binary*"), "file2 binary2");
    assert_eq!(untouched(), before);
    assert_has(sandbox.tasks(&["--revert", "1"]).exits(1).stderr, "already reverted");
    assert_has(sandbox.tasks(&["--diff", "0"]).exits(1).stderr, "no task 0");
    sandbox.tasks(&[]).exits(1);
}

fn a_revert_that_conflicts_changes_nothing(system: System) {
    let sandbox = stand_in("- a\n", "echo agent | tee src/a new");
    prepare(&sandbox, system);
    sandbox.tasks(&[]).exits(0);
    sandbox.write("src/a", "the user's own\n");
    let before = picture(&sandbox, system);
    assert_has(sandbox.tasks(&["--revert", "1"]).exits(1).stderr, "later edits conflict");
    assert_eq!((picture(&sandbox, system), sandbox.standing()), (before, "completed 1".into()));
}

const STOP_THEN_FAIL: &str = "case $n in 1) echo half > half; hang;; 2) echo bad > bad; block;; esac";

fn edits_after_a_stop_are_never_rolled_back(system: System) {
    for signal in ["KILL", "INT"] {
        let sandbox = stand_in("- a\n", &STOP_THEN_FAIL.replace("hang", "touch ~/hanging; exec sleep 600"));
        prepare(&sandbox, system);
        sandbox.signal(sandbox.start_hanging(&[]), signal);
        assert_eq!(sandbox.tasks(&["--status"]).stdout.contains("running (interrupted)"), signal == "KILL");
        sandbox.sh("echo since | tee -a tracked new");
        // After a crash, the attempt's edits cannot be told from later ones.
        assert_eq!(sandbox.tasks(&[]).exits(0).stderr.contains("some may be yours"), signal == "KILL");
        sandbox.tasks(&["--revert", "1"]).exits(0);
        assert_eq!(sandbox.sh("cat tracked new | xargs"), "old mine since since");
        assert_eq!(sandbox.exists("half"), signal == "KILL");
    }
}

fn an_attempt_that_nobody_touched_since_ctrl_c_is_rolled_back_whole(system: System) {
    let sandbox = stand_in("- a\n", STOP_THEN_FAIL);
    prepare(&sandbox, system);
    let before = picture(&sandbox, system);
    sandbox.signal(sandbox.start_hanging(&[]), "INT").exits(130);
    assert!(sandbox.exists("half"));
    sandbox.tasks(&[]).exits(0);
    assert_eq!(picture(&sandbox, system), before);
    assert_has(rolled_back(&sandbox), "+half");
}

fn the_runners_output_and_an_edited_list_outlive_a_rollback(system: System) {
    let sandbox = stand_in("- a\n", "[ $n = 1 ] && echo '- added meanwhile' >> tasks.md && block");
    prepare(&sandbox, system);
    sandbox.sh("shipkit tasks tasks.md > nohup.out 2>&1");
    assert_has(sandbox.read("nohup.out"), "the task file was edited during the run");
    assert_has(sandbox.read("nohup.out"), "failed: the model is blocked");
    assert_eq!(sandbox.read("tasks.md"), "- a\n- added meanwhile\n");
}

#[test]
#[ignore = "needs jj"]
fn jj_takes_a_failed_attempts_commit_off_the_branch() {
    let sandbox = stand_in("- a\n", "[ $n = 1 ] && git checkout -q main && git commit -qm bad --allow-empty && block");
    sandbox.commit_all();
    sandbox.link("jj", rig::tool("jj"));
    sandbox.tasks(&["--vcs", "jj"]).exits(0);
    assert_eq!((sandbox.sh("git log --format=%s main"), sandbox.standing()), ("work".into(), "completed 2".into()));
}

#[test]
fn a_folder_that_the_repository_ignores_is_rolled_back_too() {
    let sandbox = stand_in("- a\n", "[ $n = 1 ] && touch bad && block");
    sandbox.sh("git init -q; mkdir scratch; echo scratch > .gitignore");
    sandbox.tasks(&["--dir", "scratch"]).exits(0);
    assert_eq!((sandbox.exists("scratch/bad"), sandbox.calls()), (false, 2));
}

#[test]
#[ignore = "needs jj"]
fn jj_enters_a_git_repository_only_when_asked_and_not_over_staged_changes() {
    let sandbox = stand_in("- a\n", "");
    prepare(&sandbox, System::Git);
    sandbox.link("jj", rig::tool("jj"));
    sandbox.tasks(&[]).exits(0);
    assert_has(sandbox.tasks(&["--reset", "--vcs", "jj"]).exits(1).stderr, "staged changes");
    assert!(!sandbox.exists(".jj"));
    assert_eq!(sandbox.standing(), "completed 1");
    sandbox.sh("git reset -q");
    set_agent(&sandbox, "touch new");
    sandbox.tasks(&["--reset", "--vcs", "jj"]).exits(0);
    assert_eq!(sandbox.sh("jj diff --summary -r @-"), "A new");
}

#[test]
#[ignore = "needs jj"]
fn a_jj_rollback_leaves_other_workspaces_alone() {
    let agent = "[ $n = 1 ] && { touch bad; echo theirs > ../other/work; jj -R ../other commit -m THEIRS; block; }";
    let sandbox = stand_in("- a\n", agent);
    prepare(&sandbox, System::JjBesideGit);
    sandbox.sh("jj workspace add ../other");
    sandbox.tasks(&[]).exits(0);
    assert!(!sandbox.exists("bad") && sandbox.exists("untracked"));
    assert_has(sandbox.sh("cd ../other; jj log"), "THEIRS");
}

#[test]
#[ignore = "needs jj"]
fn jj_spares_thousands_of_ignored_files() {
    let sandbox = stand_in("- a\n", "[ $n = 1 ] && : > .gitignore && block");
    sandbox.sh("touch kept; seq -f %g.o 5000 | xargs touch; echo '*.o' > .gitignore");
    sandbox.link("jj", rig::tool("jj"));
    sandbox.tasks(&[]).exits(0);
    assert_eq!(sandbox.sh("ls | grep -c 'o$'"), "5000");
}
