//! Steps that are whole sections, such as `### Task 3: Title` with everything under it.

use std::ops::Range;

use super::Reader;
use crate::plan::file::mark::{Mark, Slot};
use crate::plan::file::wording::Unit;
use crate::plan::file::{Body, Key, Part, Status, needs, syntax, wording};
use crate::text::markdown::Block;

impl Reader<'_> {
    /// Adds the section that `heading` opens, and gives the index of the block after it.
    pub(super) fn section(&mut self, heading: usize) -> usize {
        let section = self.scan.headings[heading].clone();
        let name = self.document.text(&section.name);
        let mut marks = Vec::new();
        let mut field = None;
        let mut lists = Vec::new();
        lists.extend(needs::in_title(&name).map(|list| (section.name.start, list.to_owned())));
        for block in &self.document.blocks[section.blocks.clone()] {
            let line = match block {
                Block::Heading { .. } => {
                    self.heading = self.heading.map(|last| last + 1);
                    continue;
                }
                Block::Item(item) if let Some(checkbox) = &item.checkbox => {
                    marks.push(Mark { slot: Slot::Box, range: checkbox.inside.clone(), status: checkbox.status });
                    continue;
                }
                Block::Item(item) => &item.text,
                Block::Line(line) => line,
            };
            field = field.or_else(|| self.status_field(line));
            let text = self.document.text(line);
            let list = needs::in_field(&text).or_else(|| needs::of_phase(&text));
            lists.extend(list.map(|list| (line.start, list.to_owned())));
        }
        let icon = self.icon_in(&section.name);
        // A heading or a Status line that says "done" holds even if nobody ticked the boxes.
        let verdict = field.iter().chain(&icon).map(|mark| mark.status).find(|&status| status != Status::Pending);
        let status = match verdict {
            Some(status) if status != Status::InProgress => status,
            _ => Mark::status_of(&marks),
        };
        marks.extend(field.into_iter().chain(icon));
        if marks.is_empty() {
            let end = section.name.start + self.document.source()[section.name.clone()].trim_end().len();
            marks.push(Mark::missing(Slot::Icon, end));
        }
        let label = wording::label(&name);
        let title = label.as_ref().map_or(&*name, |label| label.title);
        let step = Part {
            status,
            marks,
            heading: section.parent,
            body: Body::Section(section.whole.clone()),
            ..Part::step(label.as_ref().map(|label| label.id), syntax::without_icons(title).trim())
        };
        let place = self.add_step(step, section.whole.start);
        if let Some(label) = label.filter(|label| label.unit == Unit::Stage) {
            // The section is the whole phase, so `Phase 2` names it.
            self.draft.plan.places.insert(Key::of_phase(label.id), place);
        }
        for (at, list) in lists {
            self.draft.declare(place, at, &list);
        }
        section.blocks.end
    }

    fn status_field(&self, line: &Range<usize>) -> Option<Mark> {
        let value = wording::status_field(&self.document.source()[line.clone()]).filter(|value| !value.is_empty())?;
        let (status, length) = syntax::status_in_cell(value)?;
        let start = line.end - value.len();
        Some(Mark { slot: Slot::Cell, range: start..start + length, status })
    }

    /// The icon in a heading, with the space before it, or a word like `(done)` at its end.
    fn icon_in(&self, name: &Range<usize>) -> Option<Mark> {
        let text = self.document.source()[name.clone()].trim_end();
        let (found, status) = syntax::status_in_heading(text)?;
        let start = if found.end == text.len() { text[..found.start].trim_end().len() } else { found.start };
        Some(Mark { slot: Slot::Icon, range: name.start + start..name.start + found.end, status })
    }
}
