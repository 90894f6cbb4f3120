use std::fs;

use tempfile::{TempDir, tempdir};

use super::log::{END_BYTES, START_BYTES};
use super::*;

fn check(folder: &TempDir, commands: &[&str]) -> Checked {
    let checks = Checks::new(commands.iter().map(|&command| command.into()).collect(), Duration::from_mins(5));
    run(&checks.unwrap(), folder.path(), &folder.path().join("logs/check.log"), &mut || true).unwrap().unwrap()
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
