use std::fs;

use tempfile::{TempDir, tempdir};

use super::log::{END_BYTES, START_BYTES};
use super::*;

fn check(folder: &TempDir, commands: &[&str]) -> Checked {
    let checks = Checks::new(commands.iter().map(|&command| command.into()).collect(), Duration::from_mins(5));
    run_in(
        &checks.unwrap(),
        &Setting { folder: folder.path(), log: &folder.path().join("logs/check.log"), scripts: &[] },
        &mut || true,
    )
    .unwrap()
    .unwrap()
    .checked
}

#[track_caller]
fn failure(checked: Checked) -> Failure {
    let Checked::Failed(failure) = checked else { panic!("{checked:?}") };
    failure
}

#[test]
fn commands_run_in_order_up_to_the_first_failure() {
    let folder = tempdir().unwrap();
    let failed = failure(check(&folder, &["echo first", "echo out; echo err >&2; exit 3", "touch ran"]));
    assert_eq!((failed.exit, failed.excerpt.as_str()), (FailedExit::Code(3), "out\nerr"));
    assert_eq!(fs::read_to_string(failed.log).unwrap(), "out\nerr\n");
    assert!(!folder.path().join("ran").exists());
    assert_eq!(check(&folder, &["true", "! read line"]), Checked::Passed);
    assert_eq!(failure(check(&folder, &["kill -9 $$"])).exit, FailedExit::Signal);
}

#[test]
fn only_a_mistake_in_the_command_itself_cannot_start() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("plain.sh"), "pytset\n").unwrap();
    for (command, expected) in [
        ("pytset -q", "`pytset` was not found"),
        ("true && CI=1 pytset", "`pytset` was not found"),
        ("pytset | cat", "`pytset` was not found"),
        ("/no/such/pytest", "`/no/such/pytest` was not found"),
        ("--version", "`--version` was not found"),
        ("./plain.sh", "`./plain.sh` is not executable"),
        ("echo 'open", "the shell cannot read it"),
        ("true &&", "the shell cannot read it"),
    ] {
        let checked = check(&folder, &[command]);
        assert!(matches!(&checked, Checked::CannotStart { cause, .. } if cause.starts_with(expected)), "{checked:?}");
    }
    for command in ["sh plain.sh", "sh -c pytset", "./to-be-written.sh", "cd to-be-made", "exit 127", "pytset || false"]
    {
        failure(check(&folder, &[command]));
    }
    assert_eq!(check(&folder, &["pytset || true"]), Checked::Passed);
}

#[test]
fn a_long_log_keeps_its_start_and_its_end() {
    let folder = tempdir().unwrap();
    let failed = failure(check(&folder, &["echo first; head -c 12000000 /dev/zero; echo; echo last; false"]));
    let log = fs::read_to_string(failed.log).unwrap();
    assert!(log.starts_with("first\n") && log.ends_with("\nlast\n"));
    let left_out = format!("\n[shipkit left out {} bytes here]\n", 12_000_012 - START_BYTES - END_BYTES);
    assert!(log.contains(&left_out));
    assert_eq!(log.len(), START_BYTES + END_BYTES + left_out.len());
}

#[test]
fn a_log_that_cannot_be_written_changes_no_verdict() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("logs"), "in the way").unwrap();
    assert_eq!(check(&folder, &["echo fine"]), Checked::Passed);
    assert_eq!(failure(check(&folder, &["echo bad; false"])).excerpt, "bad");
}

#[test]
fn reports_add_up_over_commands_that_pass() {
    let folder = tempdir().unwrap();
    let commands = vec!["echo 2 passed in 0.1s".into(), "echo 3 passed, 1 skipped in 0.1s".into()];
    let setting = Setting { folder: folder.path(), log: &folder.path().join("log"), scripts: &[] };
    let ran = run_in(&Checks::new(commands, Duration::from_mins(5)).unwrap(), &setting, &mut || true);
    assert_eq!(ran.unwrap().unwrap().report.ran(), Some(5));
}

#[test]
fn a_tool_that_uv_or_poetry_lacks_cannot_start() {
    let folder = tempdir().unwrap();
    for (launcher, said) in [
        ("uv", "error: Failed to spawn: pytest"),
        ("uv", "error: Failed to spawn: `pytest`"),
        ("poetry", "Command not found: pytest"),
    ] {
        fs::write(folder.path().join(launcher), format!("echo '{said}'; exit 2")).unwrap();
        let checked = check(&folder, &[&format!("sh ./{launcher} run pytest")]);
        assert!(matches!(&checked, Checked::CannotStart { cause, .. } if cause == "`pytest` was not found"));
        failure(check(&folder, &[&format!("sh ./{launcher} run make")]));
    }
}

#[test]
fn only_react_scripts_test_is_told_that_it_runs_in_ci() {
    let folder = tempdir().unwrap();
    let scripts = r#"{"scripts": {"test": "react-scripts test", "all": "npm test", "build": "react-scripts build"}}"#;
    fs::write(folder.path().join("package.json"), scripts).unwrap();
    for command in ["npm test", "yarn run all", "npx react-scripts test --coverage"] {
        assert_eq!(watch_mode::ci_value(command, folder.path()), Some("true"), "{command}");
    }
    assert_eq!(watch_mode::ci_value("npm test && npm run build", folder.path()), Some("false"));
    for command in ["npm run build", "cargo test", "cd api && npm test", "react-scripts build && test -d build"] {
        assert_eq!(watch_mode::ci_value(command, folder.path()), None, "{command}");
    }
}

#[test]
fn a_check_runs_under_copies_of_the_sessions_scripts() {
    let folder = tempdir().unwrap();
    let session = folder.path().join("session-env/a-1");
    let record = folder.path().join("record");
    fs::create_dir_all(&session).unwrap();
    fs::write(session.join("sessionstart-hook-2.sh"), "set -eu; export A=two; echo noise; cd /").unwrap();
    fs::write(session.join("sessionstart-hook-10.sh"), "missing; export A=$A-ten").unwrap();
    session_env::copy(folder.path(), "a-1", &record).unwrap();
    fs::write(session.join("sessionstart-hook-10.sh"), "exit 0").unwrap();
    let under_scripts = |command: &str| {
        let checks = Checks::new(vec![command.into()], Duration::from_mins(5)).unwrap();
        let scripts = session_env::scripts(&record);
        let setting = Setting { folder: folder.path(), log: &record.join("log"), scripts: &scripts };
        run_in(&checks, &setting, &mut || true).unwrap().unwrap().checked
    };
    assert_eq!(failure(under_scripts("test -d record && echo $A; false")).excerpt, "two-ten");
    assert!(matches!(under_scripts("pytset"), Checked::CannotStart { .. }));
    session_env::copy(folder.path(), "a-1", &record).unwrap();
    assert_ne!(under_scripts("true"), Checked::Passed, "a script that exits must not pass for the check");
}

#[test]
fn readable_logs_stay_out_of_git_and_few() {
    let folder = tempdir().unwrap();
    crate::sys::git::git(folder.path()).arg("init").text().unwrap();
    for number in 0..15 {
        fs::write(log::readable_path(folder.path(), &number.to_string()).unwrap(), "").unwrap();
    }
    assert_eq!(crate::sys::files::names_in(&folder.path().join(".shipkit/logs")).unwrap().len(), 10);
    assert_eq!(crate::sys::git::git(folder.path()).args(["status", "--porcelain"]).text().unwrap(), "");
}

#[test]
fn no_log_is_written_through_a_link() {
    for planted in [".shipkit", ".shipkit/logs", ".shipkit/logs/.gitignore"] {
        let folder = tempdir().unwrap();
        let outside = tempdir().unwrap();
        let link = folder.path().join(planted);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(outside.path(), link).unwrap();
        assert_eq!(log::readable_path(folder.path(), "1"), None);
        assert_eq!(outside.path().read_dir().unwrap().count(), 0);
    }
}
