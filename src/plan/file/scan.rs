//! A first look at a document: how its headings nest, what its lists are about, and so where its tasks are.

use std::ops::Range;

use super::table::{self, Columns};
use super::wording::{self, Topic, Unit};
use super::{Shape, syntax};
use crate::text::markdown::{Block, Document, Item};

#[derive(Clone, Debug)]
pub struct Heading {
    pub level: u8,
    pub name: Range<usize>,
    pub parent: Option<usize>,
    /// From its first `#` to the next heading that it does not hold.
    pub whole: Range<usize>,
    /// The blocks that it holds.
    pub blocks: Range<usize>,
    /// Where its first task begins, or the subheading that leads to it. `None` if it holds no task.
    pub prose_end: Option<usize>,
    unit: Option<Unit>,
    topic: Topic,
}

pub struct Scan<'a> {
    document: &'a Document<'a>,
    pub headings: Vec<Heading>,
    /// For each block.
    pub topics: Vec<Topic>,
    /// It has a table of steps, and no boxes like `T001` that the table could only sum up.
    pub has_table: bool,
    /// Its boxes have ids like `T001`, so nobody would take a plain bullet for one of them.
    pub has_codes: bool,
}

impl<'a> Scan<'a> {
    pub fn of(document: &'a Document<'a>) -> Self {
        let topics = Vec::with_capacity(document.blocks.len());
        let mut scan = Self { document, headings: Vec::new(), topics, has_table: false, has_codes: false };
        let mut topic = Topic::Work;
        for (index, block) in document.blocks.iter().enumerate() {
            match block {
                Block::Heading { level, text } => topic = scan.add_heading(index, *level, text),
                Block::Line(line) if document.is_at_margin(line.start) => {
                    let above = scan.headings.last().map_or(Topic::Work, |heading| heading.topic);
                    topic = wording::topic_of_label(&document.source()[line.clone()]).unwrap_or(above);
                }
                Block::Item(item) => {
                    scan.has_codes |= item.checkbox.is_some() && syntax::coded(&document.text(&item.text)).is_some();
                }
                Block::Line(_) => {}
            }
            scan.topics.push(topic);
        }
        let mut headers = (0..document.blocks.len()).filter_map(|index| table::header(document, index));
        scan.has_table = !scan.has_codes
            && headers.any(|line| Columns::of(&document.source()[line.clone()]).is_some_and(|it| it.status.is_some()));
        scan
    }

    fn add_heading(&mut self, index: usize, level: u8, name: &Range<usize>) -> Topic {
        let source = self.document.source();
        let start = source[..name.start].trim_end_matches('#').len();
        let mut parent = self.headings.len().checked_sub(1);
        while let Some(ended) = parent.map(|at| &mut self.headings[at]).filter(|heading| heading.level >= level) {
            ended.whole.end = start;
            ended.blocks.end = index;
            parent = ended.parent;
        }
        let text = self.document.text(name);
        let unit = wording::label(&text).map(|label| label.unit);
        let outer = parent.map(|at| &self.headings[at]).filter(|outer| outer.level > 1 || outer.topic == Topic::Done);
        let topic = match wording::topic(&text) {
            Topic::Work if unit.is_none() => outer.map_or(Topic::Work, |outer| outer.topic),
            // A title says what the whole file is about.
            topic if topic != Topic::Done && level == 1 && self.headings.is_empty() => Topic::Work,
            topic => topic,
        };
        let whole = start..source.len();
        let blocks = index + 1..self.document.blocks.len();
        self.headings.push(Heading { level, name: name.clone(), parent, whole, blocks, prose_end: None, unit, topic });
        topic
    }

    pub fn shape(&self) -> Shape {
        let boxes = self.boxes_in(0..self.topics.len()).count();
        let tasks = self.sections(Shape::TaskSections);
        let inside: usize = tasks.iter().map(|&at| self.boxes_in(self.headings[at].blocks.clone()).count()).sum();
        if !tasks.is_empty() && inside * 2 >= boxes - inside && (inside > 0 || !self.has_table) {
            Shape::TaskSections
        } else if self.has_table || self.has_unheaded_steps() || (boxes > 0 && !self.is_a_list_with_ticks()) {
            Shape::Checklist
        } else if boxes == 0 && self.has_written_stages() {
            Shape::StageSections
        } else {
            Shape::Bullets
        }
    }

    /// The headings that are one task each, if the plan has that `shape`. One that holds others is only their group.
    pub fn sections(&self, shape: Shape) -> Vec<usize> {
        let unit = match shape {
            Shape::TaskSections => Some(Unit::Task),
            Shape::StageSections => Some(Unit::Stage),
            Shape::Checklist | Shape::Bullets | Shape::Json => return Vec::new(),
        };
        let mut found: Vec<usize> = Vec::new();
        for (at, heading) in self.headings.iter().enumerate().filter(|(_, heading)| heading.unit == unit) {
            found.pop_if(|outer| self.headings[*outer].whole.end > heading.whole.start);
            found.push(at);
        }
        if matches!(found[..], [only] if self.headings[only].level == 1) { Vec::new() } else { found }
    }

    /// Whether the box at `index` is a condition to meet. One with an id is work wherever it stands.
    pub fn is_criterion(&self, index: usize, item: &Item) -> bool {
        matches!(self.topics[index], Topic::Criteria | Topic::Checks) && !self.has_id(item)
    }

    /// Whether the item at `index`, which has no box, would be a task in a plain list.
    pub fn is_plain_task(&self, index: usize, item: &Item) -> bool {
        item.depth == 0 && matches!(self.topics[index], Topic::Work | Topic::Checks)
    }

    fn has_id(&self, item: &Item) -> bool {
        let text = self.document.text(&item.text);
        syntax::numbered(&text).or_else(|| syntax::coded(&text)).is_some()
    }

    fn boxes_in(&self, blocks: Range<usize>) -> impl Iterator<Item = &Item> {
        blocks.filter_map(|index| match &self.document.blocks[index] {
            Block::Item(item) if item.checkbox.is_some() && !self.is_criterion(index, item) => Some(item),
            _ => None,
        })
    }

    fn has_unheaded_steps(&self) -> bool {
        let source = self.document.source();
        let is_step =
            |block: &Block| matches!(block, Block::Line(line) if table::looks_like_a_step(&source[line.clone()]));
        self.document.blocks.iter().any(is_step)
    }

    /// Whether boxes only say which bullets of a plain list are done: none is open, and they share a list with bullets.
    fn is_a_list_with_ticks(&self) -> bool {
        let is_open = |item: &Item| item.checkbox.as_ref().is_some_and(|it| !it.status.is_closed());
        if self.boxes_in(0..self.topics.len()).any(|item| (item.depth == 0 && is_open(item)) || self.has_id(item)) {
            return false;
        }
        let mut has_box = false;
        let mut has_bullet = false;
        let mut blocks = self.document.blocks.iter().enumerate().peekable();
        while let Some((index, block)) = blocks.next() {
            let Block::Item(item) = block else {
                has_box = false;
                has_bullet = false;
                continue;
            };
            let mut end = index + 1;
            while blocks.next_if(|(_, nested)| nested.start() < item.whole.end).is_some() {
                end += 1;
            }
            if self.boxes_in(index..end).next().is_some() {
                has_box = true;
            } else if self.is_plain_task(index, item) && !wording::is_remark(&self.document.text(&item.text)) {
                has_bullet = true;
            }
            if has_box && has_bullet {
                return true;
            }
        }
        false
    }

    /// Whether it has phases that are more than headings over plain lists, or that stand in a longer document.
    fn has_written_stages(&self) -> bool {
        let stages = self.sections(Shape::StageSections);
        let is_prose = |block: &Block| match block {
            Block::Heading { .. } => true,
            Block::Line(line) => {
                let text = self.document.text(line);
                self.document.is_at_margin(line.start)
                    && text.contains(char::is_alphabetic)
                    && !wording::is_mistyped_item(&text)
            }
            Block::Item(item) => item.depth == 0 && wording::is_remark(&self.document.text(&item.text)),
        };
        let is_written = |&at: &usize| {
            let blocks = &self.document.blocks[self.headings[at].blocks.clone()];
            blocks.is_empty() || blocks.iter().any(is_prose)
        };
        let items =
            |blocks: &[Block]| blocks.iter().filter(|it| matches!(it, Block::Item(item) if item.depth == 0)).count();
        let inside: usize =
            stages.iter().map(|&at| items(&self.document.blocks[self.headings[at].blocks.clone()])).sum();
        stages.len() > 1 && (stages.iter().any(is_written) || inside * 2 < items(&self.document.blocks))
    }
}
