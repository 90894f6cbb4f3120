//! Sharing a list among the cores.

use std::thread;

const MOST_THREADS: usize = 4;

/// Does `work` on consecutive shares of `items`, each of `fewest` or more, and gives the results in order.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], fewest: usize, work: impl Fn(&[T]) -> R + Sync) -> Vec<R> {
    if items.len() < 2 * fewest {
        return vec![work(items)];
    }
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let shares = items.chunks(items.len().div_ceil(threads).max(fewest));
    thread::scope(|scope| {
        let workers: Vec<_> = shares.map(|share| scope.spawn(|| work(share))).collect();
        let finished = workers.into_iter().map(thread::ScopedJoinHandle::join);
        finished.map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}
