//! Decides which task starts next, and where.

#[cfg(test)]
mod tests;

use crate::plan::task_list::{Independent, Task, prerequisites};

pub const MOST_FAILURES_IN_A_ROW: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Completed,
    /// Or reverted.
    Failed,
    Due(Place),
    /// It is due, but `--only` leaves it out.
    Skipped,
    /// A job has it.
    Running,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Anywhere,
    /// It has to run in the main tree, with nothing beside it.
    MainTree,
    /// A worktree holds what it has done so far.
    Worktree,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    InMainTree(usize),
    InWorktree(usize),
    /// Nothing can start until a job ends. With no job running, the list is finished.
    Nothing,
    TooManyFailures,
}

pub struct Schedule {
    /// For each task, those that must have ended, however they did.
    waits_for: Vec<Vec<usize>>,
    /// For each task, those that must have completed.
    needs: Vec<Vec<usize>>,
    /// Each task comes after all that it waits for.
    order: Vec<usize>,
    jobs: usize,
    failures_in_a_row: usize,
}

impl Schedule {
    /// The state, and not a box in the file, says which tasks are completed.
    pub fn new(tasks: &[Task], standings: &[Standing], independent: Option<Independent>, jobs: usize) -> Self {
        let mut tasks = tasks.to_vec();
        for (task, &standing) in tasks.iter_mut().zip(standings) {
            task.ticked = standing == Standing::Completed;
        }
        let waits_for = prerequisites(&tasks, independent);
        let depths = depths(&waits_for);
        let mut order: Vec<_> = (0..tasks.len()).collect();
        order.sort_by_key(|&index| depths[index]);
        Self { waits_for, needs: tasks.into_iter().map(|task| task.needs).collect(), order, jobs, failures_in_a_row: 0 }
    }

    /// Takes in how an attempt left its task.
    pub fn note(&mut self, standing: Standing) {
        match standing {
            Standing::Failed => self.failures_in_a_row += 1,
            Standing::Completed => self.failures_in_a_row = 0,
            _ => {}
        }
    }

    /// A task that has nothing to run beside needs no worktree, so a list with one job never gets one.
    pub fn next(&self, standings: &[Standing]) -> Next {
        let ready = self.ready(standings);
        let running = standings.iter().filter(|&&standing| standing == Standing::Running).count();
        let tied_to = |place| ready.iter().copied().find(|&index| standings[index] == Standing::Due(place));
        let Some(&first) = ready.first() else { return Next::Nothing };
        if self.failures_in_a_row >= MOST_FAILURES_IN_A_ROW {
            return if running == 0 { Next::TooManyFailures } else { Next::Nothing };
        }
        match (tied_to(Place::MainTree), tied_to(Place::Worktree)) {
            (Some(index), _) if running == 0 => Next::InMainTree(index),
            (Some(_), _) => Next::Nothing,
            _ if running >= self.jobs => Next::Nothing,
            (None, Some(index)) => Next::InWorktree(index),
            (None, None) if running == 0 && (ready.len() == 1 || self.jobs == 1) => Next::InMainTree(first),
            (None, None) => Next::InWorktree(first),
        }
    }

    /// For each task, a declared dependency that keeps it from running in this run.
    pub fn held(&self, standings: &[Standing]) -> Vec<Option<usize>> {
        let mut held = vec![None; standings.len()];
        for &index in self.order.iter().filter(|&&index| matches!(standings[index], Standing::Due(_))) {
            let is_lacking =
                |&need: &usize| matches!(standings[need], Standing::Failed | Standing::Skipped) || held[need].is_some();
            held[index] = self.needs[index].iter().copied().find(is_lacking);
        }
        held
    }

    /// How many jobs would be busy at most, if all tasks took equally long.
    pub fn width(&self, standings: &[Standing]) -> usize {
        let (mut standings, mut width) = (standings.to_vec(), 0);
        while width < self.jobs
            && let ready @ [_, ..] = self.ready(&standings).as_slice()
        {
            width = width.max(ready.len());
            for &index in ready {
                standings[index] = Standing::Completed;
            }
        }
        width.min(self.jobs)
    }

    /// In the order of the file.
    fn ready(&self, standings: &[Standing]) -> Vec<usize> {
        let held = self.held(standings);
        // Neither it nor anything that it waits for is still to run.
        let mut is_behind = vec![false; standings.len()];
        let mut ready = Vec::new();
        for &index in &self.order {
            let is_free = self.waits_for[index].iter().all(|&earlier| is_behind[earlier]);
            match standings[index] {
                Standing::Due(_) if held[index].is_none() && is_free => ready.push(index),
                Standing::Due(_) if held[index].is_none() => {}
                Standing::Running => {}
                _ => is_behind[index] = is_free,
            }
        }
        ready.sort_unstable();
        ready
    }
}

/// For each task, the length of the longest chain that it waits for.
fn depths(waits_for: &[Vec<usize>]) -> Vec<usize> {
    fn depth(index: usize, waits_for: &[Vec<usize>], known: &mut [Option<usize>]) -> usize {
        if let Some(depth) = known[index] {
            return depth;
        }
        let deepest = waits_for[index].iter().map(|&earlier| depth(earlier, waits_for, known) + 1).max();
        *known[index].insert(deepest.unwrap_or(0))
    }
    let mut known = vec![None; waits_for.len()];
    (0..waits_for.len()).map(|index| depth(index, waits_for, &mut known)).collect()
}
