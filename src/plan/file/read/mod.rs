//! Turns a Markdown document's blocks into a plan.

mod items;
mod rows;
mod sections;

use std::ops::Range;

use super::draft::{Draft, Flawed};
use super::error::{Doubt, Flaw};
use super::scan::Scan;
use super::table::{self, Columns};
use super::{Key, Part, Plan, PlanError, Role, Shape, needs, syntax, wording};
use crate::text::markdown::{Block, Document};

pub fn plan(text: &str, shape: Option<Shape>) -> Result<Plan, PlanError> {
    let document = Document::parse(text);
    let scan = Scan::of(&document);
    let mut reader = Reader {
        document: &document,
        draft: Draft::new(shape.unwrap_or_else(|| scan.shape()), document.blocks.len()),
        scan,
        heading: None,
        phase: None,
        tabled_phase: None,
        table: None,
        cells: Vec::new(),
        outer_items: Vec::new(),
        list_end: None,
    };
    reader.read().map_err(|(place, flaw)| PlanError::Line(document.line_number(place), flaw))?;
    let Reader { draft, scan: Scan { headings, .. }, .. } = reader;
    Ok(Plan { headings, document: document.into_owned(), ..draft.finish()? })
}

struct Reader<'a> {
    document: &'a Document<'a>,
    scan: Scan<'a>,
    draft: Draft,
    /// The last heading that was passed.
    heading: Option<usize>,
    /// The phase being read, and the level of its heading.
    phase: Option<(usize, u8)>,
    /// The phase that the last table of steps was in.
    tabled_phase: Option<usize>,
    /// The table being read, and the line that heads it.
    table: Option<(Columns, Range<usize>)>,
    cells: Vec<Range<usize>>,
    outer_items: Vec<items::Outer>,
    /// Where the last item at the margin ends, until a heading or prose follows.
    list_end: Option<usize>,
}

impl Reader<'_> {
    fn read(&mut self) -> Flawed<()> {
        if let Some(place) = self.document.unclosed {
            return Err((place, Flaw::Unclosed));
        }
        let mut sections = self.scan.sections(self.draft.plan.shape).into_iter().peekable();
        let mut index = 0;
        while let Some(block) = self.document.blocks.get(index) {
            match block {
                Block::Heading { level, text } => {
                    let heading = self.heading.map_or(0, |last| last + 1);
                    self.heading = Some(heading);
                    let is_section = sections.next_if_eq(&heading).is_some();
                    self.enter(*level, &if is_section { "".into() } else { self.document.text(text) });
                    if is_section {
                        index = self.section(heading);
                        continue;
                    }
                }
                Block::Item(item) => self.item(index, item)?,
                Block::Line(line) => self.line(index, line)?,
            }
            index += 1;
        }
        if matches!(self.draft.plan.shape, Shape::Checklist | Shape::Bullets) {
            self.draft.link_sub_steps();
        }
        self.draft.link_needs()
    }

    fn enter(&mut self, level: u8, heading: &str) {
        self.table = None;
        self.list_end = None;
        self.outer_items.clear();
        self.phase = match syntax::phase_number(heading) {
            Some(number) => {
                let phase = self.draft.phase_numbered(number);
                self.draft.plan.parts[phase].heading = self.heading;
                Some((phase, level))
            }
            None => self.phase.filter(|&(_, phase_level)| level > phase_level),
        };
    }

    fn line(&mut self, index: usize, line: &Range<usize>) -> Flawed<()> {
        if self.draft.plan.shape == Shape::Checklist {
            if table::header(self.document, index).is_some() {
                return self.header(line);
            }
            if self.row(line)? {
                return Ok(());
            }
        }
        self.phase_needs(line);
        if self.list_end.is_some_and(|end| line.start < end) {
            self.field(line);
            return Ok(());
        }
        let follows_an_item = self.list_end.take().is_some();
        let is_in_a_list = follows_an_item || matches!(self.document.blocks.get(index + 1), Some(Block::Item(_)));
        let text = self.document.text(line);
        if is_in_a_list && self.scan.topics[index] == wording::Topic::Work && wording::is_mistyped_item(&text) {
            if self.draft.plan.shape == Shape::Bullets || text.contains("[ ]") {
                return Err((line.start, Flaw::MistypedItem(crate::text::one_line(&text, 40))));
            }
            self.draft.doubt(Doubt::MistypedItem, line.start);
        }
        Ok(())
    }

    fn phase_needs(&mut self, line: &Range<usize>) {
        let text = self.document.text(line);
        let Some(list) = needs::of_phase(&text) else { return };
        let level = self.heading.map_or(0, |heading| self.scan.headings[heading].level);
        let (phase, _) = *self.phase.get_or_insert_with(|| {
            let parts = &mut self.draft.plan.parts;
            parts.push(Part { heading: self.heading, ..Part::new(Key::of_phase(""), "a phase".into(), Role::Phase) });
            (parts.len() - 1, level)
        });
        self.draft.declare(phase, line.start, list);
    }

    /// Adds a step that begins at `start`, in its phase and under `step.heading`.
    fn add_step(&mut self, mut step: Part, start: usize) -> usize {
        step.within = self.phase_of(if self.draft.plan.shape == Shape::StageSections { None } else { step.number() });
        let mut next = step.heading;
        let mut prose_end = start;
        while let Some(heading) = next.map(|at| &mut self.scan.headings[at]).filter(|it| it.prose_end.is_none()) {
            heading.prose_end = Some(prose_end);
            prose_end = heading.whole.start;
            next = heading.parent;
        }
        self.draft.plan.first_step.get_or_insert(start);
        self.draft.add(step)
    }

    /// Where no heading says `Phase 2`, the steps numbered `2.…` are phase 2.
    fn phase_of(&mut self, number: Option<&str>) -> Option<usize> {
        let prefix = number.and_then(|number| number.split_once('.')).map(|(prefix, _)| prefix);
        let Some((phase, _)) = self.phase else { return Some(self.draft.phase_numbered(prefix?)) };
        if let Some(prefix) = prefix
            && self.draft.plan.parts[phase].key == Key::of_phase("")
        {
            self.draft.plan.places.entry(Key::of_phase(prefix)).or_insert(phase);
        }
        Some(phase)
    }
}
