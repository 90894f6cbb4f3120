//! A plan's steps, read from tables or checklists, with what each one waits for.

mod cycle;
mod edit;
mod error;
mod read;
mod syntax;
mod table;

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use self::edit::{Edit, edited};
pub use self::error::PlanError;
pub use crate::text::markdown::Status;

pub const LIMIT_MEGABYTES: u64 = 2;

/// What makes a step the same step in a later reading: its number, or else its words. Keys are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key(u64);

impl Key {
    pub fn of_number(number: &str) -> Self {
        Self::hash('#', number.chars().map(|c| c.to_ascii_lowercase()))
    }

    fn of_phase(number: &str) -> Self {
        Self::hash('*', number.chars())
    }

    fn of_title(title: &str) -> Self {
        Self::hash('"', letters(title))
    }

    /// Tells apart steps that have the same words.
    fn repeated(self, times: u64) -> Self {
        Self(self.0.wrapping_add(times))
    }

    /// FNV-1a: every step is hashed at every stop, and nothing rests on its being hard to forge.
    fn hash(kind: char, text: impl Iterator<Item = char>) -> Self {
        let mix = |hash: u64, c: char| (hash ^ u64::from(c)).wrapping_mul(0x0100_0000_01b3);
        Self(mix(text.fold(mix(0xcbf2_9ce4_8422_2325, kind), mix), kind))
    }
}

/// What is left of a title without its case, spacing, emphasis and icons.
pub fn letters(title: &str) -> impl Iterator<Item = char> {
    title.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase())
}

/// A step, or something that holds steps: a phase, or a step that its sub-steps supersede.
#[derive(Clone, Debug)]
pub struct Part {
    pub key: Key,
    /// Its number, if it has one, and then its title.
    pub name: String,
    pub status: Status,
    number_length: usize,
    role: Role,
    /// `None` for what has no row or box of its own.
    mark: Option<Mark>,
    within: Option<usize>,
    needs: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Step,
    Superseded,
    Phase,
}

/// Where a status is written.
#[derive(Clone, Debug)]
enum Mark {
    Cell(Range<usize>),
    Box(Range<usize>),
}

impl Part {
    pub fn number(&self) -> Option<&str> {
        (self.number_length > 0).then(|| &self.name[..self.number_length])
    }

    /// Whether it is work of its own.
    pub fn is_step(&self) -> bool {
        self.role == Role::Step
    }

    pub fn is_open(&self) -> bool {
        self.is_step() && !matches!(self.status, Status::Complete | Status::Skipped)
    }
}

/// Has at least one step, no unknown dependency and no cycle. So while any step is open, one is ready.
#[derive(Clone, Debug)]
pub struct Plan {
    parts: Vec<Part>,
    places: HashMap<Key, usize>,
}

impl Plan {
    pub fn parse(bytes: &[u8]) -> Result<Self, PlanError> {
        read::plan(&edit::text_of(bytes))
    }

    /// Steps are in the order of the file. The other methods take and give places in this list.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    pub fn find(&self, key: Key) -> Option<usize> {
        self.places.get(&key).copied()
    }

    /// Changes this reading only. [`edited`] changes the file's bytes.
    pub fn set(&mut self, place: usize, status: Status) -> Edit {
        self.parts[place].status = status;
        Edit { key: self.parts[place].key, status }
    }

    /// The step itself, and then each step that it supersedes, nearest first.
    pub fn lineage(&self, place: usize) -> impl Iterator<Item = &Part> {
        self.outwards(place).map(|place| &self.parts[place]).filter(|part| part.role != Role::Phase)
    }

    /// The first open step that waits for no open step.
    pub fn next_ready(&self) -> Option<usize> {
        let unfinished = self.holding(Part::is_open);
        let waits: Vec<_> = self.parts.iter().map(|part| part.needs.iter().any(|&need| unfinished[need])).collect();
        (0..self.parts.len()).find(|&place| self.parts[place].is_open() && !self.outwards(place).any(|at| waits[at]))
    }

    /// A step or phase with work left that waits for this step.
    pub fn dependent_of(&self, place: usize) -> Option<&Part> {
        let unfinished = self.holding(Part::is_open);
        let holds_it = self.holding(|part| part.key == self.parts[place].key);
        let waits = |part: &Part| part.needs.iter().any(|&need| holds_it[need]);
        self.parts.iter().zip(unfinished).find(|&(part, unfinished)| unfinished && waits(part)).map(|(part, _)| part)
    }

    /// The edits after which a superseded step is ticked exactly if all of its sub-steps are.
    pub fn superseded_edits(&self) -> Vec<Edit> {
        let undone = self.holding(|part| part.status != Status::Complete);
        let edit = |(part, undone): (&Part, bool)| {
            let is_wrong = part.role == Role::Superseded && undone == (part.status == Status::Complete);
            let status = if undone { Status::Pending } else { Status::Complete };
            (is_wrong && part.mark.is_some()).then_some(Edit { key: part.key, status })
        };
        self.parts.iter().zip(undone).filter_map(edit).collect()
    }

    /// For each part, whether it is or holds a step that passes `test`.
    fn holding(&self, test: impl Fn(&Part) -> bool) -> Vec<bool> {
        let mut holds = vec![false; self.parts.len()];
        for (place, _) in self.parts.iter().enumerate().filter(|(_, part)| part.is_step() && test(part)) {
            self.outwards(place).for_each(|at| holds[at] = true);
        }
        holds
    }

    fn outwards(&self, place: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(place), |&at| self.parts[at].within)
    }
}

#[cfg(test)]
mod tests;
