//! What a new conversation is told of its group's earlier tasks. It comes from the journal, with no model call.

use std::collections::BTreeMap;

use super::rollback::change::Span;
use super::state::{Progress, Status};
use crate::engine::claim::without_promise;
use crate::journal::format::Event;
use crate::journal::home::LoopId;
use crate::journal::record::Record;
use crate::status::work::Work;
use crate::text::units::{counted, listed_some};
use crate::text::{abridged, one_line};

const MOST_TASKS: usize = 15;
const MOST_FILES: usize = 8;
const TASK_UNITS: usize = 160;
const NOTES_UNITS: usize = 400;
const FILES_UNITS: usize = 600;
const MESSAGES_UNITS: usize = 8_000;

/// What one run of the list has recorded.
#[derive(Default)]
struct Journal {
    notes: BTreeMap<u32, String>,
    work: Option<Work>,
}

/// `current` is the record of the run that is under way.
pub fn of<'a>(group: impl Iterator<Item = &'a Progress>, current: &Record) -> String {
    let mut done: Vec<_> = group.filter(|task| task.status == Status::Completed).collect();
    done.sort_by_key(|task| task.completed_at);
    let (older, latest) = done.split_at(done.len().saturating_sub(MOST_TASKS));
    let mut lines = vec!["These tasks were done before yours, in another conversation:".to_owned()];
    if !older.is_empty() {
        lines.push(format!("- {}, which the plan's file lists", counted(older.len(), "earlier task")));
    }
    let mut journals = BTreeMap::new();
    for task in latest {
        lines.push(format!("- {}", one_line(&task.task, TASK_UNITS)));
        if let Some(span) = &task.completed_in {
            let journal = journals.entry(&span.loop_id).or_insert_with(|| Journal::read(current, &span.loop_id));
            lines.extend(journal.details(span));
        }
    }
    // What the user sent to an earlier task would still be in the conversation that is left.
    let messages: String = done.iter().map(|task| task.messages.as_str()).collect();
    lines.join("\n") + &abridged(&messages, MESSAGES_UNITS, "\n[…]\n")
}

impl Journal {
    /// Empty if the run has been pruned.
    fn read(current: &Record, id: &LoopId) -> Self {
        let Ok(Some(record)) = Record::open(current.project(), id) else { return Self::default() };
        let notes = record.entries().unwrap_or_default().into_iter().filter_map(|entry| match entry.event {
            Event::Iteration(iteration) => Some((iteration.number, iteration.notes)),
            _ => None,
        });
        Self { notes: notes.collect(), work: Work::of(&record, false).ok() }
    }

    fn details(&self, span: &Span) -> Vec<String> {
        let notes = self.notes.get(&span.iteration).map(|notes| without_promise(notes)).unwrap_or_default();
        let changes = self.work.as_ref().and_then(|work| work.visible_changes(Some(span.iteration)).ok());
        let files: Vec<_> = changes.iter().flatten().map(|change| change.path.display()).collect();
        let details = [
            ("Reported", one_line(&notes, NOTES_UNITS)),
            ("Changed", one_line(&listed_some(&files, MOST_FILES), FILES_UNITS)),
        ];
        details.iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| format!("  {label}: {text}")).collect()
    }
}
