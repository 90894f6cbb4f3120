//! What the model is told of the plan around its task.

use std::path::{Path, PathBuf};

use crate::plan::task_list::{Task, TaskList};
use crate::text::abridged;

const INTRODUCTION_UNITS: usize = 8_000;
const NOTES_UNITS: usize = 8_000;
const GAP: &str = "\n[… the rest of this is in the plan's file …]\n";
/// What planning tools keep beside a plan.
const SIBLINGS: [&str; 10] = [
    "spec.md",
    "requirements.md",
    "proposal.md",
    "design.md",
    "plan.md",
    "data-model.md",
    "research.md",
    "quickstart.md",
    "contracts",
    "specs",
];

/// The plan's file and those beside it, as the model can name them.
pub struct Files {
    plan: String,
    siblings: Vec<String>,
}

impl Files {
    /// For a model that works in `folder`, which is `project` or a worktree's copy of it.
    pub fn find(plan: &Path, project: &Path, folder: &Path) -> Self {
        let plan = plan.canonicalize().unwrap_or_else(|_| plan.into());
        let shown = |path: &Path| {
            let inside = path.strip_prefix(project).ok().filter(|name| folder.join(name).exists());
            inside.unwrap_or(path).display().to_string()
        };
        Self { siblings: siblings(&plan).map(|path| shown(&path)).collect(), plan: shown(&plan) }
    }
}

/// The files and folders beside `plan`, which is canonical, that the model is pointed to.
pub fn siblings(plan: &Path) -> impl Iterator<Item = PathBuf> {
    let is_other = move |path: &PathBuf| path.canonicalize().is_ok_and(|path| path != plan);
    SIBLINGS.iter().map(|name| plan.with_file_name(name)).filter(is_other)
}

/// Ends with the task itself, which is never cut.
pub fn of(list: &TaskList, task: &Task, files: &Files) -> String {
    let mut source = format!("This is one task of the plan in `{}`.", files.plan);
    if !files.siblings.is_empty() {
        source.extend([" Beside it, read what you need of `", &files.siblings.join("`, `"), "`."]);
    }
    if task.tick.is_some() {
        source.push_str(" shipkit marks the task as done there, so you need not.");
    }
    let mut parts = vec![source];
    let prose = [
        ("The plan's introduction, whose rules hold for every task", &list.introduction, INTRODUCTION_UNITS),
        ("What the plan says of this part", &task.notes, NOTES_UNITS),
    ];
    for (label, text, limit) in prose.into_iter().filter(|(_, text, _)| !text.trim().is_empty()) {
        parts.push(format!("{label}:\n<plan>\n{}\n</plan>", abridged(text.trim(), limit, GAP)));
    }
    let headings: Vec<_> = [&task.group.name, &task.section].into_iter().filter(|it| !it.is_empty()).cloned().collect();
    let place = if headings.is_empty() { String::new() } else { format!(" (under \"{}\")", headings.join(" / ")) };
    parts.push(format!("Your task{place}:\n\n{}", task.text));
    parts.join("\n\n")
}
