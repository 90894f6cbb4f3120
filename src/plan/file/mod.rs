//! The one reader of plans and task lists: their steps, in any [`Shape`], with what each one waits for.

mod brief;
mod cycle;
mod draft;
mod edit;
mod error;
mod json;
mod key;
mod mark;
mod needs;
mod part;
mod read;
mod scan;
mod syntax;
mod table;
mod units;
mod wording;

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

pub use self::brief::{Brief, Marking};
pub use self::edit::{Edit, edited};
pub use self::error::PlanError;
pub use self::key::{Key, letters};
pub use self::part::Part;
use self::part::{Body, Role};
pub use self::syntax::unticked;
use crate::text::markdown::Document;
pub use crate::text::markdown::Status;

pub const LIMIT_MEGABYTES: u64 = 2;

/// What the tasks of a file are. It is stored, so that ticks cannot change how a plan is read while it is worked on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// Boxes, or the rows of status tables.
    #[default]
    Checklist,
    Bullets,
    TaskSections,
    /// Phases, milestones or the like.
    StageSections,
    Json,
}

/// Has at least one step, no unknown dependency and no cycle. So while any step is open, one is ready.
#[derive(Clone, Debug)]
pub struct Plan {
    shape: Shape,
    parts: Vec<Part>,
    places: HashMap<Key, usize>,
    /// The keys of the boxes that are conditions to meet.
    criteria: Vec<Key>,
    /// Each kind of doubt, with its first place in the text and how often it arose.
    doubts: Vec<(error::Doubt, usize, usize)>,
    document: Document<'static>,
    headings: Vec<scan::Heading>,
    /// Where the first step begins in a Markdown plan.
    first_step: Option<usize>,
    /// The introduction of a plan in JSON.
    preface: String,
}

impl Plan {
    /// Without a `shape`, the file's own look decides.
    pub fn parse(bytes: &[u8], shape: Option<Shape>) -> Result<Self, PlanError> {
        Self::of_text(&edit::text_of(bytes), shape)
    }

    /// Like [`Self::parse`], but a stray byte becomes U+FFFD, as it has in the task texts that are stored.
    pub fn parse_lossy(bytes: &[u8], shape: Option<Shape>) -> Result<Self, PlanError> {
        Self::of_text(&crate::text::decode(bytes), shape)
    }

    fn of_text(text: &str, shape: Option<Shape>) -> Result<Self, PlanError> {
        if text.contains('\0') {
            return Err(PlanError::Unreadable("it holds NUL bytes, so it is not text; save it as UTF-8".into()));
        }
        let is_json = shape.map_or_else(|| json::is_json(text), |shape| shape == Shape::Json);
        if is_json { json::plan(text) } else { read::plan(text, shape) }
    }

    fn empty(shape: Shape, size: usize) -> Self {
        Self {
            shape,
            parts: Vec::with_capacity(size),
            places: HashMap::with_capacity(size),
            criteria: Vec::new(),
            doubts: Vec::new(),
            document: Document::plain(""),
            headings: Vec::new(),
            first_step: None,
            preface: String::new(),
        }
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    pub fn criteria(&self) -> &[Key] {
        &self.criteria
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
            (is_wrong && !part.marks.is_empty()).then_some(Edit { key: part.key, status })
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

    /// The part itself, and then each that holds it.
    pub fn outwards(&self, place: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(place), |&at| self.parts[at].within)
    }
}

#[cfg(test)]
mod tests;
