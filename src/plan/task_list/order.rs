//! What each task must wait for. Order is a dependency unless the plan, or the user, says otherwise.

use super::Task;

/// What the user says may run at the same time, in a plan that does not say so itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Independent {
    Tasks,
    Groups,
}

/// For each task, the unticked tasks that must end before it starts. There is no cycle, and one that is waited for
/// through another is left out. A declared dependency always holds.
pub fn prerequisites(tasks: &[Task], independent: Option<Independent>) -> Vec<Vec<usize>> {
    let order = running_order(tasks);
    let batches = batches(tasks);
    let waits = |later: usize, earlier: usize| {
        let task = &tasks[later];
        let other = &tasks[earlier];
        let by_order = match independent {
            Some(Independent::Tasks) => false,
            Some(Independent::Groups) if task.group != other.group => false,
            _ if let Some(phase) = task.phase
                && task.phase != other.phase =>
            {
                !phase.declares_needs
            }
            _ => !task.declares_needs && batches[later] != batches[earlier],
        };
        by_order || task.needs.binary_search(&earlier).is_ok()
    };
    let mut direct = vec![Vec::new(); tasks.len()];
    // For each task, a bit for each one that it waits for, however indirectly.
    let mut behind = vec![Vec::new(); tasks.len()];
    for (position, &later) in order.iter().enumerate() {
        let mut covered = vec![0_u64; tasks.len().div_ceil(64)];
        for &earlier in order[..position].iter().rev() {
            if covered[earlier / 64] >> (earlier % 64) & 1 == 0 && waits(later, earlier) {
                direct[later].push(earlier);
                covered[earlier / 64] |= 1 << (earlier % 64);
                covered.iter_mut().zip(&behind[earlier]).for_each(|(own, other)| *own |= other);
            }
        }
        direct[later].sort_unstable();
        behind[later] = covered;
    }
    direct
}

/// The unticked tasks in the order of the file, but each after those that it declares.
fn running_order(tasks: &[Task]) -> Vec<usize> {
    let mut seen: Vec<_> = tasks.iter().map(|task| task.ticked).collect();
    let mut order = Vec::new();
    for first in 0..tasks.len() {
        let mut path = Vec::new();
        if !std::mem::replace(&mut seen[first], true) {
            path.push(first);
        }
        while let Some(&index) = path.last() {
            if let Some(&need) = tasks[index].needs.iter().find(|&&need| !seen[need]) {
                seen[need] = true;
                path.push(need);
            } else {
                order.extend(path.pop());
            }
        }
    }
    order
}

/// A number for each task, shared by `[P]` tasks that follow each other under one heading.
fn batches(tasks: &[Task]) -> Vec<usize> {
    let together = |one: &Task, next: &Task| {
        one.parallel && next.parallel && one.group == next.group && one.section == next.section
    };
    tasks.chunk_by(together).enumerate().flat_map(|(number, batch)| std::iter::repeat_n(number, batch.len())).collect()
}
