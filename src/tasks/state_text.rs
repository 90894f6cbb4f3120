//! The text of `state.json`, in which one task can be written anew without the others.

use anyhow::{Context, Result};

use super::state::{Progress, TaskListState};

/// A run saves twice for each attempt, so serialising every task each time would cost the square of the list.
pub struct StateText {
    text: String,
    /// The length of each task's part of the text. They follow one another, up to [`END`].
    lengths: Vec<usize>,
}

const NEW_LINE: &str = "\n    ";
const END: &str = "\n  ]\n}\n";

impl StateText {
    pub fn of(state: &TaskListState) -> Result<Self> {
        let parts =
            state.tasks.iter().enumerate().map(|(index, task)| part(index, task)).collect::<Result<Vec<_>>>()?;
        let text = [start(state)?, parts.concat(), END.into()].concat();
        Ok(Self { text, lengths: parts.iter().map(String::len).collect() })
    }

    /// Follows `state`, in which no task has changed but the one at `index`.
    pub fn update(&mut self, state: &TaskListState, index: usize) -> Result<()> {
        let (start, part) = (start(state)?, part(index, &state.tasks[index])?);
        let place = self.text.len() - END.len() - self.lengths[index..].iter().sum::<usize>();
        let start_length = place - self.lengths[..index].iter().sum::<usize>();
        self.text.replace_range(place..place + self.lengths[index], &part);
        self.text.replace_range(..start_length, &start);
        self.lengths[index] = part.len();
        Ok(())
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }
}

/// All that comes before the first task.
fn start(state: &TaskListState) -> Result<String> {
    let (task_file, file_hash) = (state.task_file.clone(), state.file_hash.clone());
    let json = serde_json::to_string_pretty(&TaskListState {
        version: state.version,
        task_file,
        file_hash,
        tasks: Vec::new(),
    })?;
    Ok(json.strip_suffix("]\n}").context("the tasks must come last in the state")?.into())
}

fn part(index: usize, task: &Progress) -> Result<String> {
    let comma = if index == 0 { "" } else { "," };
    Ok([comma, NEW_LINE, &serde_json::to_string_pretty(task)?.replace('\n', NEW_LINE)].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_any_update_it_is_the_text_of_the_whole_state() {
        let mut state: TaskListState = serde_json::from_str(include_str!("state-v1.json")).unwrap();
        state.tasks.push(Progress::default());
        let mut text = StateText::of(&state).unwrap();
        for (index, words) in [(1, "größer\n]\n}"), (0, "a"), (2, "\"last\""), (1, "")] {
            (state.tasks[index].messages, state.file_hash) = (words.into(), words.into());
            text.update(&state, index).unwrap();
            assert_eq!(text.as_str(), serde_json::to_string_pretty(&state).unwrap() + "\n");
        }
    }
}
