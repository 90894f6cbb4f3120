use std::time::Duration;

use serde_json::{Value, json};

use super::*;
use crate::engine::outcome::Outcome;
use crate::plan::machine::tests::{Game, TWO};
use crate::plan::machine::{DEFAULT_PLAN, start};

fn in_project(options: &Options, test: impl FnOnce(&PlanFiles)) {
    let (root, record) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    fs::create_dir(root.path().join(FOLDER)).unwrap();
    test(&PlanFiles { root: root.path(), tree: root.path(), record_folder: record.path(), options });
}

fn view<'a>(game: &'a Game, spent: &'a Spent, stage: Stage<'a>) -> View<'a> {
    View {
        loop_id: "one",
        task: "say \"hi\"\n    {\"number\":",
        promise: Some("DONE"),
        started_at: DateTime::UNIX_EPOCH,
        now: DateTime::UNIX_EPOCH,
        limits: &Limits { iterations: Some(20), time: None, tokens: None, dollars: None },
        spent,
        stage,
        progress: &game.progress,
        ledger: &game.ledger,
    }
}

fn iteration(number: u32, record: &IterationRecord) -> IterationView<'_> {
    let time = DateTime::UNIX_EPOCH;
    IterationView {
        number,
        started_at: time,
        completed_at: time,
        record,
        summary: "Step",
        notes: "## Iteration 99\n```",
    }
}

fn read_json(files: &PlanFiles, name: &str) -> Value {
    serde_json::from_slice(&fs::read(files.in_caw(name)).unwrap()).unwrap()
}

#[test]
fn an_old_plan_is_kept_in_the_record_unless_the_user_named_a_plan() {
    for plan in [None, Some(DEFAULT_PLAN.into())] {
        in_project(&Options { plan, ..Options::default() }, |files| {
            fs::write(files.plan_path(), TWO).unwrap();
            let kept = files.set_aside().unwrap().map(|path| fs::read_to_string(path).unwrap());
            assert_eq!(kept.as_deref(), files.options.plan.is_none().then_some(TWO));
            assert_eq!(files.read_plan().err(), kept.map(|_| PlanError::Missing));
        });
    }
}

#[test]
fn saving_edits_the_plan_and_keeps_the_ledger() {
    in_project(&Options { plan: Some("plan.md".into()), ..Options::default() }, |files| {
        fs::write(files.plan_path(), b"\xef\xbb\xbf- [!] caf\xe9\r\n").unwrap();
        assert_eq!(files.read_ledger().unwrap(), Ledger::default());
        let (_, ledger, changes) = start(files.options, files.read_plan()).unwrap();
        files.save(&changes, &ledger).unwrap();
        assert_eq!(fs::read(files.plan_path()).unwrap(), b"\xef\xbb\xbf- [ ] caf\xe9\r\n");
        assert_eq!(files.read_ledger().unwrap(), ledger);
        let stored = r#"{"version":1,"ledger":{"keys":[7],"states":"x","names":"a\n"}}"#;
        fs::write(files.record_folder.join(LEDGER), stored).unwrap();
        assert_eq!(files.read_ledger().unwrap().total(), 1);
        fs::write(files.record_folder.join(LEDGER), r#"{"version":2,"ledger":7}"#).unwrap();
        assert!(format!("{:#}", files.read_ledger().unwrap_err()).contains("format version 2; update shipkit"));
        fs::write(files.plan_path(), "- [ ] a\n".repeat(300_000)).unwrap();
        assert!(files.read_plan().unwrap_err().to_string().ends_with("the limit of 2 MB"));
    });
}

#[test]
fn the_views_show_each_iteration_and_the_recovery() {
    in_project(&Options::default(), |files| {
        let (mut game, spent) = (Game::new(TWO, Options::default()), Spent::default());
        let records = ["red", "red", "red", "red", "tick 1.2"].map(|moves| game.play(moves).record);
        let iterations: Vec<_> = (1..).zip(&records).map(|(number, record)| iteration(number, record)).collect();
        let ended = view(&game, &spent, Stage::Ended(game.progress.ending.as_ref().unwrap()));
        files.write_views(&ended, &iterations).unwrap();
        assert_eq!(fs::read_to_string(files.in_caw(OUTPUT)).unwrap().matches("\n## ").count(), 5);
        let state = read_json(files, LOOP_STATE);
        let recovery =
            json!({"total_retries": 1, "fixer_invocations": 1, "planner_invocations": 1, "steps_skipped": ["1.1"]});
        assert_eq!((&state["status"], &state["error_recovery"]), (&json!("failed"), &recovery));
        assert_eq!(state["iterations"][3]["outcome"], "skipped");
        assert_eq!(state["iterations"][4]["steps_completed"], json!(["1.2"]));
        assert!(!files.in_caw(METRICS).exists());
    });
}

#[cfg(unix)]
#[test]
fn a_view_is_never_written_through_a_link() {
    in_project(&Options::default(), |files| {
        let own = files.root.join("own");
        fs::write(&own, "{}").unwrap();
        for name in [LOOP_STATE, OUTPUT, METRICS] {
            fs::os::unix::fs::symlink(&own, files.in_caw(name)).unwrap();
        }
        let (game, ending) = (Game::new(TWO, Options::default()), Outcome::Cancelled.because(""));
        files.write_views(&view(&game, &Spent::default(), Stage::Ended(&ending)), &[]).unwrap();
        assert_eq!(fs::read_to_string(own).unwrap(), "{}");
    });
}

#[test]
fn metrics_keep_their_other_keys_and_count_a_resumed_loop_once() {
    in_project(&Options::default(), |files| {
        let (game, ending) = (Game::new(TWO, Options::default()), Outcome::Cancelled.because(""));
        let end = |iterations| {
            let spent = Spent { iterations, time: Duration::from_secs(9), ..Spent::default() };
            files.write_views(&view(&game, &spent, Stage::Ended(&ending)), &[])
        };
        fs::write(files.in_caw(METRICS), "\u{feff}{\"z\":[1],\"loops\":{\"total\":1,\"avg_iterations\":2,\"a\":3}}")
            .unwrap();
        end(4).and_then(|()| end(8)).unwrap();
        let loops = json!({"total": 2, "avg_iterations": 5.0, "a": 3, "last_duration": 9, "last_loop_id": "one",
            "last_iterations": 8});
        assert_eq!(read_json(files, METRICS), json!({"z": [1], "loops": loops}));
        fs::write(files.in_caw(METRICS), "{broken").unwrap();
        assert!(end(1).unwrap_err().to_string().contains("left as it is"));
        assert_eq!(fs::read_to_string(files.in_caw(METRICS)).unwrap(), "{broken");
    });
}
