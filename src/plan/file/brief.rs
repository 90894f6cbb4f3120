//! The words of a plan: a step's whole text, and the prose around it. They are cut out only when asked for.

use std::ops::Range;

use super::mark::Slot;
use super::scan::Heading;
use super::table::{self, Columns};
use super::{Body, Key, Plan, Shape, syntax};
use crate::text::markdown::body_start;
use crate::text::units::counted;

/// Every task of a group gets a copy of its prose.
const LONGEST_NOTE_BYTES: usize = 16_000;

/// What a model needs to know of the plan for one step.
#[derive(Debug)]
pub struct Brief {
    /// Empty if its name says it all.
    pub text: String,
    pub notes: String,
    pub introduction: String,
    pub marking: Marking,
    /// Sub-steps can be numbered after it.
    pub is_numbered: bool,
}

/// How a step is marked as done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marking {
    /// Its box, or its cell.
    Tick,
    NewBox,
    EveryBox,
    StatusLine,
    Heading,
    Flag(&'static str),
    StatusField,
}

impl Plan {
    pub fn brief(&self, key: Key) -> Option<Brief> {
        let place = self.find(key)?;
        let part = &self.parts[place];
        let mut text = self.text(place);
        if super::letters(&text).eq(super::letters(&part.name)) && text.len() < 150 {
            text.clear();
        }
        let marking = match (&part.body, part.marks.first().map(|mark| mark.slot)) {
            (Body::Section(_), Some(Slot::Box)) => Marking::EveryBox,
            (Body::Section(_), Some(Slot::Cell)) => Marking::StatusLine,
            (_, Some(Slot::Box | Slot::Cell)) => Marking::Tick,
            (_, Some(Slot::NewBox)) => Marking::NewBox,
            (_, Some(Slot::Icon)) => Marking::Heading,
            (_, Some(Slot::Flag(name))) => Marking::Flag(name),
            (_, Some(Slot::Word) | None) => Marking::StatusField,
        };
        let is_numbered = part.number().is_some_and(|id| syntax::is_number(id) && Key::of_number(id) == key);
        Some(Brief { text, notes: self.notes(place), introduction: self.introduction(), marking, is_numbered })
    }

    pub fn text(&self, place: usize) -> String {
        let part = &self.parts[place];
        match &part.body {
            Body::None => part.name.clone(),
            Body::Item(item) => self.document.whole_text(item),
            Body::Section(whole) => self.document.passage(whole),
            Body::Row { header, line } => format!("{}{}", part.name, self.other_cells(header, line)),
            Body::Json { text, .. } => text.clone(),
        }
    }

    /// A line for each cell that is not the step's number, title, status or dependencies.
    fn other_cells(&self, header: &Range<usize>, line: &Range<usize>) -> String {
        let source = self.document.source();
        let Some(columns) = Columns::of(&source[header.clone()]) else { return String::new() };
        let mut names = Vec::new();
        let mut cells = Vec::new();
        table::split(source, header.clone(), &mut names);
        table::split(source, line.clone(), &mut cells);
        let known = [columns.number, Some(columns.title), columns.status, columns.needs];
        let others = names.iter().zip(&cells).enumerate().filter(|(column, _)| !known.contains(&Some(*column)));
        let described = others.filter_map(|(_, (name, cell))| {
            let cell = self.document.text(cell);
            (!matches!(&*cell, "" | "-")).then(|| format!("\n{}: {cell}", self.document.text(name)))
        });
        described.collect()
    }

    /// All that comes before the first task's group.
    pub fn introduction(&self) -> String {
        let Some(first) = self.first_step else { return self.preface.clone() };
        let group = self.headings.iter().find(|heading| heading.prose_end.is_some() && !self.is_title(heading));
        let end = group.map_or(first, |heading| heading.whole.start.min(first));
        self.document.passage(&(body_start(self.document.source())..end))
    }

    /// The prose under the headings that hold the step, and then the words of each item that holds it.
    pub fn notes(&self, place: usize) -> String {
        if let Body::Json { notes, .. } = &self.parts[place].body {
            return notes.clone();
        }
        let mut passages = Vec::new();
        for outer in self.outwards(place).skip(1) {
            if let Body::Item(item) = &self.parts[outer].body {
                let next = self.parts[outer + 1..].iter().find_map(|part| part.body.item());
                let end = next.map_or(item.whole.end, |next| next.marker.start.min(item.whole.end));
                passages.push(self.note(item.text.start..end));
            }
        }
        for heading in self.headings_of(place).filter(|heading| !self.is_title(heading)) {
            let prose = self.note(heading.whole.start..heading.prose_end.unwrap_or(heading.whole.end));
            if prose.contains('\n') {
                passages.push(prose);
            }
        }
        passages.reverse();
        passages.join("\n\n")
    }

    fn note(&self, range: Range<usize>) -> String {
        let end = self.document.source().floor_char_boundary(range.end.min(range.start + LONGEST_NOTE_BYTES));
        self.document.passage(&(range.start..end))
    }

    /// Nearest first.
    pub(super) fn headings_of(&self, place: usize) -> impl Iterator<Item = &Heading> {
        std::iter::successors(self.parts[place].heading, |&at| self.headings[at].parent).map(|at| &self.headings[at])
    }

    fn is_title(&self, heading: &Heading) -> bool {
        heading.level == 1 && heading.whole == self.headings[0].whole
    }

    /// How the file was read, as a sentence.
    pub fn reading(&self) -> &'static str {
        let has_rows = self.parts.iter().any(|part| matches!(part.body, Body::Row { .. }));
        match self.shape {
            Shape::Checklist if has_rows => "Read as a status table: each row is a task.",
            Shape::Checklist => "Read as a checklist: each box is a task, and plain bullets are not.",
            Shape::Bullets => "Read as a plain list: each item is a task.",
            Shape::TaskSections => "Read as sections: each Task heading is one task, with everything under it.",
            Shape::StageSections => "Read as sections: each phase or milestone is one task, since none lists its own.",
            Shape::Json => "Read as JSON: each item of the list is a task.",
        }
    }

    /// What was left out that its writer may have meant as work. Each kind is named once, at its first line.
    pub fn warnings(&self) -> Vec<String> {
        let warning = |(doubt, at, count): &(super::error::Doubt, usize, usize)| {
            let others = if *count > 1 { format!(" and {}", counted(count - 1, "other")) } else { String::new() };
            format!("line {}{others}: {doubt}", self.document.line_number(*at))
        };
        self.doubts.iter().map(warning).collect()
    }
}
