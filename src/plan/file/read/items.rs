//! Steps that are items of a list, with or without boxes.

use std::ops::Range;

use super::Reader;
use crate::plan::file::draft::Flawed;
use crate::plan::file::error::{Doubt, Flaw};
use crate::plan::file::mark::{Mark, Slot};
use crate::plan::file::wording::{self, Topic, Unit};
use crate::plan::file::{Body, Key, Part, Role, Shape, needs, syntax};
use crate::text::markdown::Item;

/// What an item passes on to those that are nested in it.
#[derive(Clone, Copy, Default)]
pub struct Outer {
    /// The nearest step.
    step: Option<usize>,
    /// Boxes here are conditions to meet.
    holds_criteria: bool,
}

impl Reader<'_> {
    pub(super) fn item(&mut self, index: usize, item: &Item) -> Flawed<()> {
        self.outer_items.resize(item.depth, Outer::default());
        let mut outer = self.outer_items.last().copied().unwrap_or_default();
        if item.depth == 0 {
            self.list_end = Some(item.whole.end);
        }
        let text = self.document.text(&item.text);
        let is_step = if item.checkbox.is_some() {
            self.is_boxed_step(index, item, outer)
        } else {
            let topic = wording::topic_of_label(&text);
            outer.holds_criteria |= matches!(topic, Some(Topic::Criteria | Topic::Checks));
            self.is_plain_step(index, item)?
        };
        if is_step && !(text.is_empty() && self.document.whole_text(item).is_empty()) {
            outer.step = Some(self.add_item(item, outer.step));
        }
        self.outer_items.push(outer);
        Ok(())
    }

    fn is_boxed_step(&mut self, index: usize, item: &Item, outer: Outer) -> bool {
        let text = self.document.text(&item.text);
        let is_open = item.checkbox.as_ref().is_some_and(|checkbox| !checkbox.status.is_closed());
        let has_lists = matches!(self.draft.plan.shape, Shape::Checklist | Shape::Bullets);
        // Beside a table of steps, boxes count only in a phase, and if they are numbered or have it to themselves.
        let is_tabled = self.scan.has_table
            && self
                .phase
                .is_none_or(|(phase, _)| self.tabled_phase == Some(phase) && syntax::numbered(&text).is_none());
        let is_criterion = outer.holds_criteria || self.scan.is_criterion(index, item);
        if has_lists && !is_tabled && !is_criterion {
            return true;
        }
        if is_open && outer.step.is_none() {
            self.draft.doubt(if is_criterion { Doubt::Criterion } else { Doubt::StrayBox }, item.text.start);
        }
        if has_lists && !is_tabled {
            // A ledger of version 0.1.0 has it as a step, and must not take it for a deleted one.
            self.draft.plan.criteria.push(Key::of_title(syntax::without_needs(&text)));
        }
        false
    }

    fn is_plain_step(&mut self, index: usize, item: &Item) -> Flawed<bool> {
        let text = self.document.text(&item.text);
        self.phase_needs(&item.text);
        self.field(&item.text);
        let could_be = self.scan.is_plain_task(index, item) && needs::of_phase(&text).is_none();
        match self.draft.plan.shape {
            Shape::Bullets if could_be => return Ok(true),
            Shape::Bullets if item.depth == 0 && self.scan.topics[index] != Topic::Done => {
                self.draft.doubt(Doubt::Note, item.text.start);
            }
            Shape::Checklist if !self.scan.has_table => {
                if let Some(inside) = odd_box(&text) {
                    return Err((item.text.start, Flaw::UnknownStatus(format!("[{inside}]"))));
                }
                if could_be && !self.scan.has_codes && !wording::is_remark(&text) {
                    self.draft.doubt(Doubt::Bullet, item.text.start);
                }
            }
            Shape::StageSections if could_be && !wording::is_remark(&text) => {
                self.draft.doubt(Doubt::StrayBullet, item.text.start);
            }
            _ => {}
        }
        Ok(false)
    }

    /// Takes a line like `Depends on: 1.1` for the step that it is nested in.
    pub(super) fn field(&mut self, line: &Range<usize>) {
        if let Some(step) = self.outer_items.last().and_then(|outer| outer.step)
            && let Some(list) = needs::in_field(&self.document.text(line))
        {
            self.draft.declare(step, line.start, list);
        }
    }

    fn add_item(&mut self, item: &Item, outer: Option<usize>) -> usize {
        let line = self.document.text(&item.text);
        let text = syntax::without_needs(&line);
        let mut step = match syntax::numbered(text) {
            Some((number, title)) => Part::step(Some(number), title),
            None => known_by_its_words(text),
        };
        let start = item.text.start;
        let mark = match &item.checkbox {
            Some(checkbox) => Mark { slot: Slot::Box, range: checkbox.inside.clone(), status: checkbox.status },
            None => Mark::missing(Slot::NewBox, start),
        };
        step.status = mark.status;
        step.marks = vec![mark];
        step.heading = self.heading;
        step.body = Body::Item(item.clone());
        let list_number = self.document.source()[item.marker.clone()].strip_suffix(['.', ')']);
        let alias = if item.depth == 0 { step.number().or(list_number) } else { step.number() }.map(Key::of_number);
        let alias = alias.filter(|&alias| alias != step.key);
        let outer = outer.or_else(|| self.numbered_parent(step.number()?));
        let place = self.add_step(step, item.marker.start);
        if let Some(alias) = alias {
            self.draft.alias(alias, place);
        }
        if let Some(outer) = outer {
            self.draft.supersede(outer, place);
        }
        if let Some(list) = needs::in_title(&line) {
            self.draft.declare(place, start, list);
        }
        place
    }

    /// The item `1.`, for a `1.2` that follows it under the same heading without being indented.
    fn numbered_parent(&self, number: &str) -> Option<usize> {
        let (prefix, _) = number.rsplit_once('.')?;
        let plan = &self.draft.plan;
        let last = plan.parts.iter().rposition(|part| part.role != Role::Phase)?;
        plan.outwards(last)
            .find(|&at| plan.parts[at].number() == Some(prefix) && plan.parts[at].heading == self.heading)
    }
}

/// Ids like `T007` get repeated in real plans, so they are shown and looked up, but are no key.
fn known_by_its_words(text: &str) -> Part {
    let step = match wording::label(text).filter(|label| label.unit == Unit::Task) {
        Some(label) => Part::step(Some(label.id), label.title),
        None => Part::step(None, text),
    };
    Part { key: Key::of_title(text), ..step }
}

/// The `?` of `[?] Title`.
fn odd_box(text: &str) -> Option<&str> {
    let (inside, _) = text.strip_prefix('[')?.split_once("] ")?;
    (inside.chars().count() == 1 && inside != "P" && !inside.contains(char::is_numeric)).then_some(inside)
}
