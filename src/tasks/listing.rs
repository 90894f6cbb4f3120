//! What `--dry-run` shows: how the file was read, and each task with its marks and dependencies.

use serde_json::{Value, json};

use crate::plan::task_list::{Independent, Task, TaskList, prerequisites};
use crate::sys::terminal::{BOLD, DIM, PLAIN, Styled, WARY};
use crate::text::units::counted;

/// Of a longer task, only the start is shown.
const MOST_LINES: usize = 12;
const MOST_NEEDS: usize = 12;

pub fn text(list: &TaskList) -> Styled {
    let (mut text, mut number) = (Styled::new(DIM, list.reading), 0);
    for warning in &list.warnings {
        text.push_line(Styled::new(WARY, format!("Note: {warning}")));
    }
    let groups = || list.tasks.chunk_by(|one, next| one.group == next.group);
    for group in groups() {
        let name = &group[0].group.name;
        text.push_line(Styled::new(BOLD, if name.is_empty() { "(no heading)" } else { name }));
        for task in group {
            number += 1;
            let line = Styled::from(format!("{number:>4}. ")).and(DIM, if task.ticked { "[done] " } else { "" });
            text.push_line(line.and(PLAIN, start_of(&task.text).join("\n      ")));
            if let Some(marks) = marks(task, &list.tasks) {
                text.push_line(Styled::new(DIM, format!("      ({marks})")));
            }
        }
    }
    let (tasks, groups) = (counted(list.tasks.len(), "task"), counted(groups().count(), "group"));
    text.push_line(format!("\n{tasks} in {groups}, {} to do", to_do(list)));
    text
}

/// Tasks are counted from 1, as everywhere on the command line.
pub fn json(list: &TaskList, independent: Option<Independent>) -> Value {
    let numbers = |indices: &[usize]| indices.iter().map(|index| index + 1).collect::<Vec<_>>();
    let tasks = list.tasks.iter().zip(prerequisites(&list.tasks, independent)).zip(1..);
    let tasks = tasks.map(|((task, waits_for), number): (_, usize)| {
        json!({
            "number": number,
            "id": task.id,
            "title": task.title,
            "text": task.text,
            "group": task.group.name,
            "section": task.section,
            "notes": task.notes,
            "done": task.ticked,
            "tickable": task.tick.is_some(),
            "parallel": task.parallel,
            "depends_on": numbers(&task.needs),
            "waits_for": numbers(&waits_for),
        })
    });
    json!({
        "format": list.shape,
        "reading": list.reading,
        "warnings": list.warnings,
        "introduction": list.introduction,
        "tasks": tasks.collect::<Vec<_>>(),
        "to_do": to_do(list),
    })
}

fn to_do(list: &TaskList) -> usize {
    list.tasks.iter().filter(|task| !task.ticked).count()
}

fn start_of(text: &str) -> Vec<String> {
    let mut lines: Vec<_> = text.lines().take(MOST_LINES).map(String::from).collect();
    let more = text.lines().count() - lines.len();
    lines.extend((more > 0).then(|| format!("… {}", counted(more, "more line"))));
    lines
}

fn marks(task: &Task, tasks: &[Task]) -> Option<String> {
    let name = |&index: &usize| tasks[index].id.clone().unwrap_or_else(|| format!("task {}", index + 1));
    let mut needs: Vec<_> = task.needs.iter().take(MOST_NEEDS).map(name).collect();
    needs.extend((task.needs.len() > MOST_NEEDS).then(|| format!("and {} more", task.needs.len() - MOST_NEEDS)));
    let mut marks = Vec::new();
    marks.extend(task.parallel.then(|| "parallel".to_owned()));
    marks.extend((!needs.is_empty()).then(|| format!("after {}", needs.join(", "))));
    if marks.is_empty() {
        return None;
    }
    marks.splice(..0, task.id.iter().map(|id| format!("id {id}")));
    Some(marks.join("; "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_json_form_has_what_each_task_declares_and_what_it_waits_for() {
        let source = "Use no floats.\n## A\n- [x] T1 a\n- [ ] T2 [P] b\n- [ ] T3 [P] c (depends on T1)\n- [ ] T4 d";
        let list = TaskList::parse(source.as_bytes(), None).unwrap();
        let shown = json(&list, None);
        assert_eq!([&shown["format"], &shown["introduction"]], ["checklist", "Use no floats."]);
        assert_eq!([&shown["to_do"], &shown["tasks"][2]["depends_on"]], [&json!(3), &json!([1])]);
        assert_eq!(shown["tasks"][3]["waits_for"], json!([2, 3]));
        assert_eq!(json(&list, Some(Independent::Tasks))["tasks"][3]["waits_for"], json!([]));
    }
}
