//! The parts of a plan as whole tasks, for a runner that gives each task one call.

use super::{Plan, Role};

/// A heading above a task.
pub struct HeadingName {
    pub level: u8,
    pub name: String,
    /// Tells apart two headings of one name.
    pub start: usize,
}

impl Plan {
    /// For each task, its place and then those of the boxes that are a part of it: the nested ones that have no id.
    pub fn units(&self) -> Vec<Vec<usize>> {
        let mut is_split = vec![false; self.parts.len()];
        for (place, _) in self.parts.iter().enumerate().filter(|(_, part)| part.number().is_some()) {
            self.outwards(place).skip(1).for_each(|outer| is_split[outer] = true);
        }
        let mut units: Vec<Vec<usize>> = Vec::new();
        for (place, part) in self.parts.iter().enumerate() {
            if part.role == Role::Phase || is_split[place] {
                continue;
            }
            let is_nested = part.within.is_some_and(|outer| self.parts[outer].role != Role::Phase && !is_split[outer]);
            match units.last_mut() {
                Some(unit) if is_nested => unit.push(place),
                _ => units.push(vec![place]),
            }
        }
        units
    }

    /// The headings that hold the part at `place`, nearest first.
    pub fn heading_names(&self, place: usize) -> impl Iterator<Item = HeadingName> {
        self.headings_of(place).map(|heading| HeadingName {
            level: heading.level,
            name: self.document.text(&heading.name).into(),
            start: heading.whole.start,
        })
    }

    /// The phase that holds the part at `place`, if the plan gives it a heading.
    pub fn headed_phase(&self, place: usize) -> Option<usize> {
        self.outwards(place).find(|&at| self.parts[at].role == Role::Phase && self.parts[at].heading.is_some())
    }
}
