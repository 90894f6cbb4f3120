//! Every ending and every level of recovery.

use super::*;

const CHAIN: &str = "- [ ] 1.1 a\n- [ ] 1.2 b (deps: 1.1)\n";
const THREE_FAILURES: &str = "fail 1.1 => failure 1, Retry 1.1
    fail 1.1 => failure 2, Fixer 1.1
    fail 1.1 => failure 3, Alternative 1.1";

fn game(plan: &str) -> Game {
    Game::new(plan, Options::default())
}

fn reviewed(plan: &str) -> Game {
    Game::new(plan, Options { qa: Some(Severity::Major), ..Options::default() })
}

#[test]
fn each_exit_condition_ends_the_loop_and_nothing_else_does() {
    let cases = [
        "tick 1.1 => success 0, Build 1.2\ntick 1.2 => success 0, claimed",
        "tick 1.1, red => success 0, Build 1.2\ntick 1.2, green, last => success 0, verified",
        "tick 1.1, absent => success 0, Build 1.2\ntick 1.2, absent => success 0, failed",
        "tick 1.1, last => success 0, max_iterations_reached",
        "edit, late => partial 0, timed_out",
        "idle, spent => no_progress 0, over_budget",
        "say <blocked>a key</blocked> => failure 0, blocked",
        "tick all, say <blocked>a key</blocked> => success 0, blocked",
        "tick 1.1, promise, green => success 0, verified",
        "edit, promise => partial 0, claimed",
        "tick 1.1, promise, red => success 0, Build 1.2",
        "tick 1.1, say DONE => success 0, Build 1.2",
        "fail 1.1, promise => failure 1, Retry 1.1",
        "tick all, promise, green, tamper => failure 1, Retry 1.1\ntick all, green => success 0, verified",
    ];
    for script in cases {
        game(TWO).follow(script);
    }
}

#[test]
fn an_iteration_is_judged_from_the_plan_the_tree_and_the_check() {
    let cases = [
        "edit, red => partial 0, Build 1.1",
        "red => failure 1, Retry 1.1\nedit, red => failure 2, Fixer 1.1",
        "edit, green => partial 0, Build 1.1\nedit, red => failure 1, Retry 1.1",
        "idle => no_progress 0, Build 1.1\nedit => partial 0, Build 1.1\nidle => no_progress 1, Retry 1.1
         edit => partial 2, Fixer 1.1\nidle => no_progress 3, Alternative 1.1\nidle => skipped 4, Build 1.2
         idle => no_progress 0, Build 1.2",
        "fail 1.1 => failure 1, Retry 1.1\nedit => partial 0, Build 1.1\nidle => no_progress 2, Fixer 1.1",
        "tick 1.2 => success 0, Build 1.1",
        "tick 1.1 => success 0, Build 1.2\ntick 1.2, untick 1.1 => success 0, Build 1.1",
        "skip 1.1 => failure 1, Retry 1.1",
        "tick 1.1, skip 1.2 => success 0, Build 1.2",
    ];
    for script in cases {
        game(TWO).follow(script);
    }
}

#[test]
fn ticking_everything_while_the_check_fails_earns_nothing() {
    assert_eq!(game(TWO).follow("tick all, red => failure 1, Retry 1.1").plan, TWO);
}

#[test]
fn a_step_climbs_every_level_and_a_skipped_one_is_never_done() {
    let game = game(TWO).follow(THREE_FAILURES).follow(
        "add - [ ] 1.1a c => partial 0, Build 1.2
         tick 1.2 => success 0, Build 1.1a
         fail 1.1a => skipped 4, failed",
    );
    assert_eq!(game.reason(), "not every step was done: skipped 1.1a c");
    let script = "idle => skipped 4, Build 1.2\ntick all, green, promise => success 0, failed";
    assert_eq!(self::game(TWO).follow(THREE_FAILURES).follow(script).plan, "- [-] 1.1 a\n- [x] 1.2 b\n");
}

#[test]
fn sub_steps_supersede_their_step() {
    let rest = "tick 1.1a => success 0, Build 1.2\ntick 1.2 => success 0, claimed";
    let kept = game(CHAIN).follow(THREE_FAILURES).follow("skip 1.1, add - [ ] 1.1a c => partial 0, Build 1.1a");
    let kept = kept.follow(rest);
    assert!(kept.plan.starts_with("- [x] 1.1 a") && kept.progress.failures.is_empty());
    let gone = game(CHAIN).follow(THREE_FAILURES).follow("delete 1.1 a, add - [ ] 1.1a c => partial 0, Build 1.1a");
    gone.follow("fail 1.1a => failure 5, failed");
    game("- [ ] a\n").follow(
        "fail a => failure 1, Retry a
         add _- [ ] b => partial 0, Build b
         fail b => failure 2, Fixer b
         tick b => success 0, claimed",
    );
}

#[test]
fn without_auto_fix_the_second_failure_is_a_plain_retry() {
    let options = Options { auto_fix: false, ..Options::default() };
    Game::new(TWO, options).follow(&THREE_FAILURES.replace("2, Fixer", "1, Retry"));
}

#[test]
fn a_step_that_others_need_ends_the_loop_and_can_be_tried_afresh() {
    let mut game = game(CHAIN).follow(THREE_FAILURES).follow("idle, last => failure 5, failed");
    assert_eq!(game.reason(), "step 1.1: a failed 4 times, and 1.2 depends on it");
    assert!(game.plan.starts_with("- [!]"));
    assert_eq!((game.resume().as_str(), game.plan.as_str()), ("Build 1.1", CHAIN));
    game.follow(THREE_FAILURES);
}

#[test]
fn three_steps_given_up_in_a_row_end_the_loop() {
    let give_up = |game: Game, step: &str, end: &str| game.follow(&THREE_FAILURES.replace("1.1", step)).follow(end);
    let mut game = game(&(1..=6).map(|n| format!("- [ ] 1.{n} a\n")).collect::<Vec<_>>().concat());
    game = give_up(game, "1.1", "idle => skipped 4, Build 1.2\ntick 1.2 => success 0, Build 1.3");
    game = give_up(game, "1.3", "idle => skipped 4, Build 1.4");
    game = give_up(game, "1.4", "idle => skipped 4, Build 1.5");
    game = give_up(game, "1.5", "idle => failure 5, failed");
    assert_eq!(game.resume(), "Build 1.1");
    assert_eq!(game.ledger.count(&[StepState::Open]), 5);
}

#[test]
fn a_deleted_step_is_asked_for_once_and_is_never_done() {
    let deleted = || game(TWO).follow("tick 1.1, delete 1.2, green, promise => failure 0, Restore");
    deleted().follow("add - [ ] 1.2 b => success 0, Build 1.2\ntick 1.2 => success 0, claimed");
    let mut game = deleted().follow("green => failure 0, failed");
    assert_eq!(game.reason(), "not every step was done: deleted 1.2 b");
    assert_eq!(game.resume(), "Restore");
}

#[test]
fn a_step_without_a_number_survives_a_remark() {
    game("- [ ] login\n- [ ] logout\n").follow(
        "fail login => failure 1, Retry login
         fail login, remark login => failure 2, Fixer login (see auth.rs)
         tick all, remark logout => success 0, claimed",
    );
}

#[test]
fn a_plan_that_cannot_be_used_goes_back_four_times_at_most() {
    let script = "promise => failure 1, Plan\nadd words => failure 1, Repair\nidle => failure 1, Repair";
    game("").follow(script).follow("add - [ ] a => success 0, Build a");
    assert!(game("").follow(script).follow("idle => failure 5, failed").reason().contains("it has no steps"));
    game(TWO).follow("delete 1. => failure 1, Repair\nadd - [x] 1.1 a => failure 0, Restore");
}

#[test]
fn a_plan_that_is_finished_when_first_seen_needs_work_behind_it() {
    assert_eq!(game("").follow("add - [x] a => failure 1, Plan").resume(), "Plan");
    game("").follow("add - [x] a, edit => success 0, claimed");
}

#[test]
fn a_named_plan_must_exist_and_have_work_left() {
    let options = Options { plan: Some("p.md".into()), ..Options::default() };
    assert!(start(&options, read("")).unwrap_err().contains("does not exist"));
    assert!(start(&options, read("- [x] a")).unwrap_err().contains("no open step"));
    let supplied = Options { plan: Some("plan.md".into()), ..Options::default() };
    assert!(start(&supplied, read("- [ ] 1.1 a (deps: 9)")).unwrap_err().contains("line 1: the dependency `9`"));
    assert_eq!(reviewed("- [x] a\n- [ ] b").next(), "Build b");
}

#[test]
fn a_step_is_done_only_once_its_review_passes() {
    let cases = [
        "review minor: x => success 0, claimed",
        "review major: x => partial 0, Amend 1.1\nedit => partial 0, Review2 1.1\nreview pass => success 0, claimed",
        "promise => no_progress 0, Review2 1.1\nsay fine => qa_failed 1, Retry 1.1",
        "review major: x => partial 0, Amend 1.1\nedit, red => failure 1, Retry 1.1",
        "review major: x, last => partial 0, max_iterations_reached",
        "review critical: x => partial 0, Amend 1.1\nidle => no_progress 0, Review2 1.1
         review major: x => qa_failed 1, Retry 1.1\ntick all => success 0, Review1 1.1
         idle => no_progress 0, Review2 1.1\nreview major: x => qa_failed 2, Fixer 1.1",
    ];
    for script in cases {
        reviewed(TWO).follow("tick all, promise => success 0, Review1 1.1").follow(script);
    }
    reviewed(TWO).follow("tick 1.1 => success 0, Review1 1.1\nreview pass, tick 1.2 => success 0, Review1 1.2");
}

#[test]
fn reflection_comes_unless_time_or_tokens_are_out() {
    for (moves, reflects) in [("tick all", true), ("last", true), ("late", false), ("tick all, spent", false)] {
        assert_eq!(game(TWO).play(moves).next == Next::Reflect, reflects, "{moves}");
    }
    let mut game = Game::new(TWO, Options { reflect: false, ..Options::default() });
    assert!(matches!(game.play("tick all").next, Next::End(ending) if ending.outcome.word() == "claimed"));
}

#[test]
fn resuming_keeps_the_level_and_tells_the_users_deletions_from_the_models() {
    let mut paused = game(TWO).follow(THREE_FAILURES);
    assert_eq!(paused.resume(), "Alternative 1.1");
    paused.plan = "- [ ] 1.2 b\n".into();
    assert_eq!(paused.resume(), "Restore");
    let mut ended = game(TWO).follow("last => no_progress 0, max_iterations_reached");
    ended.plan = "- [x] 1.2 b\n".into();
    assert_eq!(ended.resume(), "Confirm");
    ended.follow("green => success 0, verified");
}

#[test]
fn a_crash_between_two_writes_never_passes_a_step_that_failed_its_review() {
    for writes in 0..3 {
        let mut game = reviewed(TWO).follow("tick 1.1 => success 0, Review1 1.1\nidle => no_progress 0, Review2 1.1");
        let (progress, plan, ledger) = (game.progress.clone(), game.plan.clone(), game.ledger.clone());
        game.play("review major: x");
        game.ledger = ledger;
        game.plan = if writes < 2 { plan } else { game.plan };
        game.progress = if writes < 1 { progress } else { game.progress };
        assert_eq!(game.resume(), ["Review2 1.1", "Review1 1.1", "Retry 1.1"][writes]);
    }
}
