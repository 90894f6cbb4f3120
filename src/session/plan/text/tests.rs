use super::*;
use crate::plan::machine::tests::{Game, TWO};
use crate::plan::machine::{Options, Severity};

fn after(plan: &str, options: Options, iterations: &[&str]) -> Game {
    let mut game = Game::new(plan, options);
    for moves in iterations {
        game.play(moves);
    }
    game
}

fn report(game: &Game) -> String {
    report_of(game).closing_note(game.progress.ending.as_ref().unwrap())
}

fn report_of(game: &Game) -> Report<'_> {
    Report { progress: &game.progress, ledger: &game.ledger, options: &game.options }
}

#[test]
fn each_instruction_is_short_and_names_its_step_and_the_last_iteration() {
    let cases: [(&str, &[&str], &str); 10] = [
        ("", &[], "Write .caw/task_plan.md with as few steps as it needs, 6 at most"),
        (TWO, &["add - [ ] 1.3 c (deps: 9)"], "Undo the edit that broke plan.md"),
        (TWO, &["tick 1.1", "review pass"], "Last iteration: success.\nDo step 1.2: b\n"),
        (TWO, &["fail 1.1, say no key"], "failure (the step was marked as failed: no key).\nRetry step 1.1: a"),
        (TWO, &["red"; 2], "the shipkit:fixer agent (run_in_background: false)"),
        (TWO, &["red"; 3], "(model: haiku, run_in_background: false)"),
        ("- [ ] a", &["red"; 3], "as `- [ ]` items indented under it"),
        (TWO, &["delete 1.2"], "and end your turn: 1.2 b."),
        (TWO, &["tick all"], "these steps of plan.md: 1.1 a; 1.2 b."),
        (TWO, &["tick 1.1", "review major: a leak"], "(the review found major: a leak).\nFix each finding"),
    ];
    for (plan, iterations, expected) in cases {
        let game = after(plan, Options { qa: Some(Severity::Major), ..Options::default() }, iterations);
        let text = report_of(&game).instruction("".as_ref(), Some(19), None);
        assert!(text.contains(expected) && text.len() < 600, "{text}");
    }
}

#[test]
fn an_iteration_shows_its_step_and_any_recovery() {
    let line = |verbose, moves| {
        let mut game = Game::new(TWO, Options { verbose, ..Options::default() });
        let record = game.play(moves).record;
        report_of(&game).iteration_line("1/20", &record, "Did\x1b[2J it")
    };
    assert_eq!(line(false, "tick 1.1"), "Iteration 1/20 ━━━━━━━━━━━━━━━━━━━━\n  └─ Step 1.1: a ✅");
    assert!(line(false, "tick 1.2").ends_with("Step 1.1: a ⏳ still open; ticked 1.2"));
    assert!(line(false, "red").ends_with("exit code 1\n  🔧 Recovery Level 1: retrying"));
    assert!(line(true, "tick 1.1").contains("Did it\n  → Outcome: success\n  → Steps completed: [1.1] (1/2 complete)"));
}

#[test]
fn the_report_names_what_was_not_done() {
    let done = after(TWO, Options::default(), &["red", "tick all, green"]);
    let expected = "✅ Loop Complete (all_steps_complete). Steps: 2/2 complete; Check: passed; Errors: 1 (recovered).";
    assert_eq!(report(&done), expected);
    assert!(report(&after(TWO, Options::default(), &["tick 1.1, promise"])).contains("1/2 complete; Open: 1.2 b"));
    let verbose = Options { verbose: true, ..Options::default() };
    let skipped = report(&after(TWO, verbose, &["red", "red", "red", "red", "tick all"]));
    for part in ["Ended (failed)", "1/2 complete; Skipped: 1.1 a", "1 fixer call"] {
        assert!(skipped.contains(part), "{skipped}");
    }
}

#[test]
fn a_long_plan_is_shown_around_the_current_step() {
    let lines: Vec<_> = (1..=1000).map(|n| format!("- [{}] 1.{n} a\n", if n < 500 { 'x' } else { ' ' })).collect();
    let game = Game::new(&lines.concat(), Options::default());
    let view = steps_view(&game.ledger, Some(&game.progress.turn)).plain();
    assert!(view.starts_with("Steps: 499/1000 complete\n  … 496 more\n  done       1.497 a"), "{view}");
    assert!(view.contains("current    1.500 a") && view.ends_with("1.526 a\n  … 474 more"), "{view}");
}
