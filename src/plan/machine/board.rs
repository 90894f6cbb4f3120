//! The plan as it is now, set against the ledger: what was ticked, skipped or deleted since.

use std::collections::HashSet;

use super::ledger::{Entry, Ledger, StepState};
use super::progress::{Approach, StepName, Turn};
use crate::plan::file::{Edit, Key, Plan, Status, letters};

/// Who may have changed the plan since the ledger was written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    /// It may not skip a step, or touch one that is skipped.
    Model,
    /// The user, or a turn that was cut short.
    Anyone,
    /// No turn has run since, so a step that has gone is no longer wanted.
    User,
}

pub struct Board<'a> {
    pub plan: Plan,
    /// The places of the steps that are newly ticked.
    pub ticked: Vec<usize>,
    /// The places of the steps that the model skipped, and that are open again.
    pub refused: Vec<usize>,
    pub newly_deleted: bool,
    /// By place in the plan. `None` for what is no step.
    states: Vec<Option<StepState>>,
    deleted: Vec<Entry<'a>>,
    reworded: Vec<(Key, usize)>,
    edits: Vec<Edit>,
}

impl<'a> Board<'a> {
    pub fn new(plan: Plan, ledger: &'a Ledger, author: Author, reviewed: bool) -> Self {
        let mut board = Self {
            states: vec![None; plan.parts().len()],
            plan,
            ticked: Vec::new(),
            refused: Vec::new(),
            newly_deleted: false,
            deleted: Vec::new(),
            reworded: Vec::new(),
            edits: Vec::new(),
        };
        board.recall(ledger, author);
        for place in 0..board.states.len() {
            let before = board.states[place].take();
            if board.plan.parts()[place].is_step() {
                board.take_in(place, before, author, reviewed);
            }
        }
        board
    }

    /// Gives each step the state that it had, and notes those that have gone.
    fn recall(&mut self, ledger: &'a Ledger, author: Author) {
        let places: Vec<_> = ledger.entries().map(|entry| self.plan.find(entry.key)).collect();
        for (entry, place) in ledger.entries().zip(&places).filter_map(|(entry, &place)| Some((entry, place?))) {
            self.states[place] = Some(entry.state);
        }
        let criteria: HashSet<Key> = self.plan.criteria().iter().copied().collect();
        let mut following = 0;
        for (entry, place) in ledger.entries().zip(places) {
            if place.is_none() && criteria.contains(&entry.key) {
                continue;
            }
            if let Some(place) = place.or_else(|| self.find_reworded(entry, following)) {
                following = place + 1;
            } else if entry.state == StepState::Deleted || (entry.state != StepState::Done && author != Author::User) {
                self.newly_deleted |= entry.state != StepState::Deleted;
                self.deleted.push(Entry { state: StepState::Deleted, ..entry });
            }
        }
    }

    /// A step with no number is known by its words, and models like to add a remark to the one that they tick.
    fn find_reworded(&mut self, entry: Entry, from: usize) -> Option<usize> {
        // A phase may lie between two steps.
        let (place, part) = self.plan.parts().iter().enumerate().skip(from).take(3).find(|(_, part)| part.is_step())?;
        let words = |name: &str| letters(&name[..name.floor_char_boundary(400)]).collect::<String>();
        (self.states[place].is_none() && words(&part.name).contains(&words(entry.name))).then(|| {
            self.states[place] = Some(entry.state);
            self.reworded.push((entry.key, place));
            place
        })
    }

    fn take_in(&mut self, place: usize, before: Option<StepState>, author: Author, reviewed: bool) {
        let state = match (before, self.plan.parts()[place].status) {
            (Some(skipped @ (StepState::GivenUp | StepState::Skipped)), status)
                if author == Author::Model || status == Status::Skipped =>
            {
                return self.set(place, skipped, Status::Skipped);
            }
            (_, Status::Skipped) if author == Author::Model => {
                self.refused.push(place);
                return self.reopen(place);
            }
            (_, Status::Skipped) => StepState::Skipped,
            (Some(ticked @ (StepState::Done | StepState::Unreviewed)), Status::Complete) => ticked,
            (_, Status::Complete) => {
                self.ticked.push(place);
                if reviewed { StepState::Unreviewed } else { StepState::Done }
            }
            (_, Status::Pending | Status::InProgress | Status::Blocked) => StepState::Open,
        };
        self.states[place] = Some(state);
    }

    pub fn find(&self, key: Key) -> Option<usize> {
        self.plan.find(key).or_else(|| self.reworded.iter().find(|it| it.0 == key).map(|it| it.1))
    }

    pub fn state(&self, place: usize) -> Option<StepState> {
        self.states[place]
    }

    pub fn places(&self, state: StepState) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.states.len()).filter(move |&place| self.states[place] == Some(state))
    }

    pub fn has(&self, state: StepState) -> bool {
        self.places(state).next().is_some() || (state == StepState::Deleted && !self.deleted.is_empty())
    }

    /// Whether the plan can still end in success.
    pub fn is_whole(&self) -> bool {
        ![StepState::GivenUp, StepState::Skipped, StepState::Deleted].into_iter().any(|state| self.has(state))
    }

    pub fn set(&mut self, place: usize, state: StepState, status: Status) {
        self.states[place] = Some(state);
        if self.plan.parts()[place].status != status {
            self.edits.push(self.plan.set(place, status));
        }
    }

    pub fn reopen(&mut self, place: usize) {
        self.set(place, StepState::Open, Status::Pending);
    }

    pub fn work_on(&mut self, place: usize, approach: Approach) -> Turn {
        // Or the mark of the last attempt would be read as this one's.
        if self.plan.parts()[place].status == Status::Blocked {
            self.reopen(place);
        }
        Turn::Work { step: StepName::of(&self.plan, place), approach }
    }

    /// The turn that comes next when nothing is under way.
    pub fn next_turn(&mut self) -> Turn {
        if let Some(place) = self.places(StepState::Unreviewed).next() {
            return Turn::Review { step: StepName::of(&self.plan, place), cycle: 1 };
        }
        self.plan.next_ready().map_or(Turn::Confirm, |place| self.work_on(place, Approach::Build))
    }

    pub fn ledger(&self) -> Ledger {
        let parts = self.plan.parts().iter().zip(&self.states);
        let steps = parts.filter_map(|(part, &state)| Some(Entry { key: part.key, state: state?, name: &part.name }));
        Ledger::of(steps.chain(self.deleted.iter().copied()))
    }

    pub fn finish(mut self) -> (Ledger, Vec<Edit>) {
        self.edits.extend(self.plan.superseded_edits());
        (self.ledger(), self.edits)
    }
}
