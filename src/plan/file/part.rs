//! A step, or something that holds steps: a phase, or a step that its sub-steps supersede.

use std::ops::Range;

use super::mark::Mark;
use super::{Key, Status};
use crate::text::markdown::Item;

#[derive(Clone, Debug)]
pub struct Part {
    pub key: Key,
    /// Its number, if it has one, and then its title.
    pub name: String,
    pub status: Status,
    pub(super) number_length: usize,
    pub(super) role: Role,
    /// Where its status is written, or would be.
    pub(super) marks: Vec<Mark>,
    pub(super) body: Body,
    /// The nearest heading above it.
    pub(super) heading: Option<usize>,
    pub(super) within: Option<usize>,
    pub(super) needs: Vec<usize>,
    pub(super) declares_needs: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Step,
    Superseded,
    Phase,
}

/// Where its words are.
#[derive(Clone, Debug)]
pub enum Body {
    None,
    Item(Item),
    Section(Range<usize>),
    Row { header: Range<usize>, line: Range<usize> },
    Json { text: String, notes: String },
}

impl Body {
    pub fn item(&self) -> Option<&Item> {
        if let Self::Item(item) = self { Some(item) } else { None }
    }
}

impl Part {
    pub(super) fn new(key: Key, name: String, role: Role) -> Self {
        Self {
            key,
            name,
            status: Status::Pending,
            number_length: 0,
            role,
            marks: Vec::new(),
            body: Body::None,
            heading: None,
            within: None,
            needs: Vec::new(),
            declares_needs: false,
        }
    }

    pub(super) fn step(number: Option<&str>, title: &str) -> Self {
        let Some(number) = number else { return Self::new(Key::of_title(title), title.into(), Role::Step) };
        let name = [number, " ", title].concat();
        Self { number_length: number.len(), ..Self::new(Key::of_number(number), name, Role::Step) }
    }

    pub fn number(&self) -> Option<&str> {
        (self.number_length > 0).then(|| &self.name[..self.number_length])
    }

    pub fn title(&self) -> &str {
        self.name[self.number_length..].trim()
    }

    /// Whether it is work of its own.
    pub fn is_step(&self) -> bool {
        self.role == Role::Step
    }

    pub fn is_open(&self) -> bool {
        self.is_step() && !self.status.is_closed()
    }

    /// Whether the file has a box, a cell or a field for its status.
    pub fn has_mark(&self) -> bool {
        self.marks.iter().any(Mark::is_present)
    }

    /// Whether `[P]` is among the tags before its title, or ends it.
    pub fn is_parallel(&self) -> bool {
        let words = || self.title().split_whitespace().map(|word| word.trim_matches(['*', '`']));
        let mut tags = words().take_while(|word| word.starts_with(['[', '('])).chain(words().next_back());
        tags.any(|tag| tag.contains("[P]") || tag == "(P)")
    }

    /// The places of the parts that it says it waits for.
    pub fn needs(&self) -> &[usize] {
        &self.needs
    }

    /// Whether it lists its dependencies, even if only as "none".
    pub fn declares_needs(&self) -> bool {
        self.declares_needs
    }
}
