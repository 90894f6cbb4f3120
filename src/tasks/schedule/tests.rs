use fastrand::Rng;

use super::*;
use crate::plan::task_list::parse;

const DUE: Standing = Standing::Due(Place::Anywhere);

/// `c` is completed, `f` failed, `r` running, `s` skipped, and `.` due.
fn next(source: &str, letters: &str, jobs: usize) -> Next {
    let standing = |letter| match letter {
        'c' => Standing::Completed,
        'f' => Standing::Failed,
        'r' => Standing::Running,
        's' => Standing::Skipped,
        _ => DUE,
    };
    let standings: Vec<_> = letters.chars().map(standing).collect();
    Schedule::new(&parse(source).unwrap(), &standings, None, jobs).next(&standings)
}

#[test]
fn order_makes_a_task_wait_and_only_a_declared_dependency_holds_it() {
    let marked = "- [ ] T1 [P] a\n- [ ] T2 [P] b\n- [ ] T3 c (depends on T1)\n- [ ] T4 d";
    for (source, letters, jobs, expected) in [
        ("- a\n- b", "..", 4, Next::InMainTree(0)),
        ("- a\n- b", "f.", 4, Next::InMainTree(1)),
        ("- a\n- b\n- c", "rs.", 4, Next::Nothing),
        (marked, "....", 1, Next::InMainTree(0)),
        (marked, "....", 2, Next::InWorktree(0)),
        (marked, "r...", 2, Next::InWorktree(1)),
        (marked, "rr..", 4, Next::Nothing),
        (marked, "fc..", 4, Next::InMainTree(3)),
        (marked, "ss.s", 4, Next::Nothing),
    ] {
        assert_eq!(next(source, letters, jobs), expected, "{letters} of {source:?}");
    }
}

/// Up to twelve tasks. Dependencies follow a random order, so they also point down the file.
fn random_plan(random: &mut Rng) -> Vec<Task> {
    let mut ranks: Vec<_> = (0..random.usize(1..=12)).collect();
    random.shuffle(&mut ranks);
    let mut lines = Vec::new();
    for (index, rank) in ranks.iter().enumerate() {
        let earlier = (0..ranks.len()).filter(|&other| ranks[other] < *rank && random.u8(..4) == 0);
        let needs: Vec<_> = earlier.map(|other| format!("T{}", other + 1)).collect();
        let needs = if needs.is_empty() { String::new() } else { format!(" (depends on {})", needs.join(", ")) };
        lines.push(format!("- [ ] T{} {}job{needs}", index + 1, if random.bool() { "[P] " } else { "" }));
    }
    parse(&lines.join("\n")).unwrap()
}

#[test]
fn through_failures_conflicts_and_kills_each_task_runs_in_its_turn_and_lands_once() {
    for seed in 0..2_000 {
        let random = &mut Rng::with_seed(seed);
        let tasks = random_plan(random);
        let independent = [None, Some(Independent::Tasks)][random.usize(..2)];
        let mut standings = vec![DUE; tasks.len()];
        let mut landings = vec![0; tasks.len()];
        let mut jobs = random.usize(1..=4);
        let mut schedule = Schedule::new(&tasks, &standings, independent, jobs);
        loop {
            let running: Vec<_> = (0..tasks.len()).filter(|&index| standings[index] == Standing::Running).collect();
            assert!(running.len() <= jobs, "seed {seed}");
            let next = schedule.next(&standings);
            if let Next::InMainTree(index) | Next::InWorktree(index) = next {
                assert!(matches!(standings[index], Standing::Due(_)), "seed {seed}");
                assert!(tasks[index].needs.iter().all(|&need| landings[need] == 1), "seed {seed}");
                let held = schedule.held(&standings);
                let has_ended = |&other: &usize| {
                    matches!(standings[other], Standing::Completed | Standing::Failed) || held[other].is_some()
                };
                assert!(schedule.waits_for[index].iter().all(has_ended), "seed {seed}");
            }
            let index = match next {
                Next::InWorktree(index) => {
                    standings[index] = Standing::Running;
                    continue;
                }
                Next::InMainTree(index) => {
                    assert!(running.is_empty(), "seed {seed}");
                    index
                }
                Next::Nothing if running.is_empty() => break,
                Next::Nothing => running[random.usize(..running.len())],
                Next::TooManyFailures => {
                    schedule = Schedule::new(&tasks, &standings, independent, jobs);
                    continue;
                }
            };
            standings[index] = match random.u8(..10) {
                0 => Standing::Failed,
                // A conflict, and one too many.
                1 => DUE,
                2 => Standing::Due(Place::MainTree),
                3 => {
                    for &killed in &running {
                        standings[killed] = Standing::Due(Place::Worktree);
                    }
                    jobs = random.usize(1..=4);
                    schedule = Schedule::new(&tasks, &standings, independent, jobs);
                    continue;
                }
                _ => Standing::Completed,
            };
            landings[index] += usize::from(standings[index] == Standing::Completed);
            schedule.note(standings[index]);
        }
        for (index, task) in tasks.iter().enumerate() {
            let is_excused = standings[index] == Standing::Failed || task.needs.iter().any(|&need| landings[need] == 0);
            assert_eq!(landings[index], usize::from(!is_excused), "task {index} with seed {seed}");
        }
    }
}
