//! What the words of a heading, a label or a bullet say about it.

use super::syntax::{self, after, plain};

/// What the items under a heading or a label are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Work,
    /// Conditions that the work must meet, with or without boxes.
    Criteria,
    /// Boxes here are conditions too, but a plain list may well have a group of tasks called Validation.
    Checks,
    /// Plain bullets here are no tasks.
    Notes,
    Done,
}

const CRITERIA: [&str; 6] =
    ["criteria", "definition of done", "done when", "quality gates", "checkpoint", "acceptance"];
const CHECKS: [&str; 4] = ["validation", "verification", "verify", "review checklist"];
const CHECK_SUFFIXES: [&str; 6] = ["", " checklist", " commands", " gates", " steps", " checks"];
const DONE: [&str; 6] = ["done", "completed", "complete", "finished", "already done", "shipped"];
const NOTES: [&str; 12] = [
    "notes",
    "note",
    "context",
    "background",
    "overview",
    "assumptions",
    "constraints",
    "references",
    "risks",
    "open questions",
    "out of scope",
    "non goals",
];
const LONGEST_LABEL: usize = 80;

pub fn topic(heading: &str) -> Topic {
    if label(heading).is_some() || syntax::numbered(heading).is_some() {
        return Topic::Work;
    }
    let lead = heading.split([':', '(']).next().unwrap_or_default().to_lowercase();
    let words: Vec<_> = lead.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    let words = words.join(" ");
    let bare = ["final ", "manual ", "automated "].iter().find_map(|it| words.strip_prefix(it)).unwrap_or(&words);
    if CRITERIA.iter().any(|name| bare.ends_with(name)) {
        Topic::Criteria
    } else if CHECKS.iter().any(|name| bare.strip_prefix(name).is_some_and(|rest| CHECK_SUFFIXES.contains(&rest))) {
        Topic::Checks
    } else if DONE.contains(&bare.trim_end_matches(" tasks")) {
        Topic::Done
    } else if NOTES.contains(&bare) {
        Topic::Notes
    } else {
        Topic::Work
    }
}

/// The topic of a line like `**Acceptance criteria:**`, which heads a list as a heading would.
pub fn topic_of_label(line: &str) -> Option<Topic> {
    let is_label = line.len() <= LONGEST_LABEL && line.ends_with([':', '*']);
    is_label.then(|| topic(line)).filter(|&topic| topic != Topic::Work)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Task,
    /// A phase, a milestone or the like, which is a task only if it lists none.
    Stage,
}

pub struct Label<'a> {
    pub unit: Unit,
    pub id: &'a str,
    pub title: &'a str,
}

/// Reads `Task 3: Title`, `US-001: Title` or `Phase 2 - Title`.
pub fn label(heading: &str) -> Option<Label<'_>> {
    const WORDS: [(&str, Unit); 7] = [
        ("task", Unit::Task),
        ("iteration", Unit::Task),
        ("story", Unit::Task),
        ("phase", Unit::Stage),
        ("milestone", Unit::Stage),
        ("stage", Unit::Stage),
        ("step", Unit::Stage),
    ];
    let text = heading.trim_start_matches("[x]").trim_start_matches(|c: char| !c.is_alphanumeric());
    let Some((rest, unit)) = WORDS.iter().find_map(|&(word, unit)| Some((after(word, text)?.strip_prefix(' ')?, unit)))
    else {
        return syntax::coded(text).map(|(id, title)| Label { unit: Unit::Task, id, title });
    };
    let rest = rest.trim_start_matches([' ', '#']);
    let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '-').unwrap_or(rest.len());
    let id = rest[..end].trim_end_matches(['.', '-']);
    let is_letter = id.len() == 1 && id.bytes().all(|byte| byte.is_ascii_uppercase());
    let title = rest[end..].trim_start_matches([' ', ':', '*', ')', '-', '–', '—', '：']);
    (is_letter || syntax::is_number(id) || syntax::is_code(id)).then_some(Label { unit, id, title })
}

/// Whether a plain bullet reads as a remark, as `**Status:** done` and `None yet` do.
pub fn is_remark(text: &str) -> bool {
    let is_field = text.starts_with("**") && (text.contains(":**") || text.contains("**:"));
    let lead = plain(text.split(':').next().unwrap_or_default());
    is_field
        || text.starts_with("[P]")
        || ["none", "none yet", "n/a", "note", "notes", "status", "nb"].iter().any(|it| it.eq_ignore_ascii_case(lead))
}

/// Whether a line was meant as an item, as `-two`, `2.two` and `• two` were.
pub fn is_mistyped_item(line: &str) -> bool {
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if after_digits.len() < line.len() {
        after_digits.strip_prefix(['.', ')', '、'])
    } else if line.starts_with(['•', '◦', '‣', '●', '▪', '·', '・', '–', '—', '−', '☐', '\x1b'])
        || line.starts_with("[ ]")
    {
        return line.contains(char::is_alphabetic);
    } else {
        line.strip_prefix(['-', '+']).or_else(|| line.strip_prefix('*').filter(|rest| !rest.contains('*')))
    };
    rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_alphabetic() || c == '`'))
}

/// What follows the label in `**Status:** done`.
pub fn status_field(line: &str) -> Option<&str> {
    let rest = after("status", line.trim_start_matches(['*', '_', '-', ' ']))?.trim_start_matches(['*', '_']);
    Some(rest.strip_prefix(':')?.trim_start_matches(['*', '_']).trim_start())
}
