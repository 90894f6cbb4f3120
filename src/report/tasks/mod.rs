//! What `shipkit tasks` shows to people and says to the model.

mod fit;
pub mod progress;
pub mod prompt;
pub mod summary;

use crate::engine::text::one_line;

/// `Group / task`, on one line.
pub fn title(group: &str, task: &str, limit: usize) -> String {
    let task = one_line(task, limit);
    if group.is_empty() { task } else { format!("{} / {task}", one_line(group, limit / 2)) }
}
