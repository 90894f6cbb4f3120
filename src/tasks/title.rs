//! What `shipkit tasks` shows to people and says to the model.

use crate::text::one_line;

/// `Group / task`, on one line.
pub fn title(group: &str, task: &str, limit: usize) -> String {
    let task = one_line(task, limit);
    if group.is_empty() { task } else { format!("{} / {task}", one_line(group, limit / 2)) }
}
