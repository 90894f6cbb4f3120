//! Why a plan cannot be used, in words that let a person or the model put it right.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PlanError {
    Missing,
    Unreadable(String),
    NoSteps,
    /// It had no open step when it was first seen, and no work stands behind its ticks.
    Finished,
    /// The names along it, with the first one again at the end.
    Cycle(Vec<String>),
    Line(usize, Flaw),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    Unclosed,
    NoStatusColumn,
    ShortRow,
    UnknownStatus(String),
    RepeatedNumber(String),
    UnknownDependency(String),
    MistypedItem(String),
    NoList,
    SeveralLists,
    NoTitle,
}

/// Something that is left out of a usable plan, though its writer may have meant it to count.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    Bullet,
    Note,
    Criterion,
    StrayBox,
    StrayBullet,
    Replaced,
    MistypedItem,
    Dependency(Flaw),
    OtherTag,
}

impl Doubt {
    pub fn is_like(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Bullet => "a plain bullet among checkboxes is not a task; to make it one, write `- [ ]`",
            Self::Note => "a bullet under a heading like Notes is not a task; to make it one, move it",
            Self::Criterion => "a box under a heading like Acceptance criteria or Validation is not a task",
            Self::StrayBox => "an open box outside the plan's sections or tables is not a task",
            Self::StrayBullet => "a bullet outside the plan's phases is not a task",
            Self::Replaced => {
                "a task like 2.1 is not run when 2.1a takes its place; to run both, give them different numbers"
            }
            Self::MistypedItem => "this looks like a list item but is not one; to make it a task, write `- [ ]`",
            Self::Dependency(flaw) => return write!(formatter, "a dependency is ignored: {flaw}"),
            Self::OtherTag => "only the tasks under the tag `master` are read",
        })
    }
}

const LONGEST_CYCLE_SHOWN: usize = 8;

impl fmt::Display for PlanError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => write!(formatter, "the file does not exist"),
            Self::Unreadable(cause) => write!(formatter, "{cause}"),
            Self::NoSteps => write!(
                formatter,
                "it has no steps; write them as `- [ ] step`, or as rows of a table headed `| # | Step | Status |`"
            ),
            Self::Finished => write!(formatter, "it has no open step, so it seems to belong to another task"),
            Self::Cycle(names) => {
                let shown = names[..names.len().min(LONGEST_CYCLE_SHOWN)].join(", which waits for ");
                let rest = if names.len() > LONGEST_CYCLE_SHOWN { ", and so on" } else { "" };
                write!(formatter, "its dependencies form a cycle: {}{rest}", shown.replacen(", which", "", 1))
            }
            Self::Line(line, flaw) => write!(formatter, "line {line}: {flaw}"),
        }
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unclosed => write!(formatter, "a code fence or comment opens and never closes, hiding the rest"),
            Self::NoStatusColumn => write!(formatter, "a table of steps needs columns headed Step and Status"),
            Self::ShortRow => write!(formatter, "the row has no Status cell"),
            Self::UnknownStatus(status) => {
                write!(formatter, "`{status}` is not a status; use pending, in progress, complete, blocked or skipped")
            }
            Self::RepeatedNumber(number) => {
                write!(formatter, "the dependency `{number}` fits several steps; give each its own number")
            }
            Self::MistypedItem(line) => write!(
                formatter,
                "`{line}` looks like a task but is not a list item; start it with `- `, or remove its mark"
            ),
            Self::NoList => write!(formatter, "a plan in JSON needs an array named `userStories` or `tasks`"),
            Self::SeveralLists => {
                write!(formatter, "it has several lists of tasks and none is `master`; copy one to a file of its own")
            }
            Self::NoTitle => write!(formatter, "each task must be an object with a `title` or a `description`"),
            Self::UnknownDependency(name) => write!(
                formatter,
                "the dependency `{name}` is not a step or phase of this plan; write them like `2.1, 2.3`, `1.*` or `-`"
            ),
        }
    }
}

impl std::error::Error for PlanError {}
