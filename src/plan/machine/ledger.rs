//! Every step as it was last judged, which is how ticks and deletions are noticed, and what reports are made from.

use serde::{Deserialize, Serialize};

use super::StepName;
use crate::plan::file::{Key, Plan};
use crate::text::one_line;

const NAME_BYTES: usize = 100;
const NAME_UNITS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepState {
    Open,
    /// Ticked, and waiting for its review.
    Unreviewed,
    Done,
    /// Skipped by recovery.
    GivenUp,
    /// Skipped by the user.
    Skipped,
    /// Gone from the plan before it was done, with no sub-step in its place.
    Deleted,
}

const LETTERS: [(StepState, char); 6] = [
    (StepState::Open, 'o'),
    (StepState::Unreviewed, 'u'),
    (StepState::Done, 'x'),
    (StepState::GivenUp, 'g'),
    (StepState::Skipped, 's'),
    (StepState::Deleted, 'd'),
];

/// Kept by column, so that reading it takes three allocations however long the plan is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ledger {
    keys: Vec<Key>,
    /// A letter for each step.
    states: String,
    /// A line for each step.
    names: String,
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub(super) key: Key,
    pub state: StepState,
    /// The start of its number and title, as the plan has them.
    pub name: &'a str,
}

impl Entry<'_> {
    pub fn is(&self, step: &StepName) -> bool {
        self.key == step.key
    }

    /// Its number, or else its title.
    pub fn label(&self) -> &str {
        self.name.split(' ').next().filter(|word| Key::of_number(word) == self.key).unwrap_or(self.name)
    }
}

impl Ledger {
    /// In the plan's order, with deleted steps last.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        let columns = self.keys.iter().zip(self.states()).zip(self.names.split('\n'));
        columns.map(|((&key, state), name)| Entry { key, state, name })
    }

    /// Whether it has a step of `plan`, by number and words.
    pub fn shares_a_step_with(&self, plan: &Plan) -> bool {
        self.entries().any(|entry| plan.find(entry.key).is_some_and(|at| plan.parts()[at].name.starts_with(entry.name)))
    }

    pub fn total(&self) -> usize {
        self.keys.len()
    }

    pub fn count(&self, states: &[StepState]) -> usize {
        self.states().filter(|state| states.contains(state)).count()
    }

    /// The first `most` steps in any of `states`, as in `1.1 Add; 1.2 Test; and 3 more`. `None` if there is none.
    pub fn list(&self, states: &[StepState], most: usize) -> Option<String> {
        let more = Some(self.count(states)).filter(|&count| count > 0)?.saturating_sub(most);
        let entries = self.entries().filter(|entry| states.contains(&entry.state)).take(most);
        let names = entries.map(|entry| one_line(entry.name, NAME_UNITS));
        Some(names.chain((more > 0).then(|| format!("and {more} more"))).collect::<Vec<_>>().join("; "))
    }

    fn states(&self) -> impl Iterator<Item = StepState> {
        self.states.chars().map(|letter| LETTERS.iter().find(|it| it.1 == letter).map_or(StepState::Open, |it| it.0))
    }

    pub(super) fn of<'a>(entries: impl Iterator<Item = Entry<'a>>) -> Self {
        let mut ledger = Self::default();
        for Entry { key, state, name } in entries {
            ledger.keys.push(key);
            ledger.states.extend(LETTERS.iter().find(|it| it.0 == state).map(|it| it.1));
            ledger.names.extend([&name[..name.floor_char_boundary(NAME_BYTES)], "\n"]);
        }
        ledger
    }
}
