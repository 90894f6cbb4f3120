//! Turns a document's blocks into a plan.

use std::collections::HashMap;
use std::ops::Range;

use super::error::Flaw;
use super::table::{self, Columns};
use super::{Key, Mark, Part, Plan, PlanError, Role, Status, cycle, syntax};
use crate::text::markdown::{Block, Document, Item};

pub fn plan(text: &str) -> Result<Plan, PlanError> {
    let document = Document::parse(text);
    let mut reader = Reader::new(text, &document);
    reader.read().map_err(|(place, flaw)| PlanError::Line(document.line_number(place), flaw))?;
    let plan = reader.plan;
    if !plan.parts.iter().any(Part::is_step) {
        return Err(PlanError::NoSteps);
    }
    cycle::find(&plan.parts).map_or(Ok(plan), |names| Err(PlanError::Cycle(names)))
}

/// A flaw, and its place in the text.
type Flawed<T> = Result<T, (usize, Flaw)>;

struct Reader<'a> {
    text: &'a str,
    document: &'a Document<'a>,
    plan: Plan,
    /// Beside a table of steps, boxes are things to verify, unless they are in a phase
    /// and either are numbered or have it to themselves.
    has_table: bool,
    /// The phase that the last table of steps was in.
    tabled_phase: Option<usize>,
    columns: Option<Columns>,
    cells: Vec<Range<usize>>,
    heading_level: u8,
    /// The phase being read, and the level of its heading.
    phase: Option<(usize, u8)>,
    /// For each item that holds the current one, the nearest step.
    outer_items: Vec<Option<usize>>,
    repeats: HashMap<Key, u64>,
    /// Each part's dependencies, with their place in the text. They may point ahead, so they are looked up last.
    needs: Vec<(usize, usize, String)>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, document: &'a Document<'a>) -> Self {
        let size = document.blocks.len();
        let has_table = (0..size)
            .filter_map(|index| header(text, document, index))
            .any(|line| Columns::of(&text[line.clone()]).is_some_and(|columns| columns.status.is_some()));
        Self {
            text,
            document,
            plan: Plan { parts: Vec::with_capacity(size), places: HashMap::with_capacity(size) },
            has_table,
            tabled_phase: None,
            columns: None,
            cells: Vec::new(),
            heading_level: 0,
            phase: None,
            outer_items: Vec::new(),
            repeats: HashMap::new(),
            needs: Vec::new(),
        }
    }

    fn read(&mut self) -> Flawed<()> {
        if let Some(place) = self.document.unclosed {
            return Err((place, Flaw::Unclosed));
        }
        for (index, block) in self.document.blocks.iter().enumerate() {
            match block {
                Block::Heading { level, text } => self.heading(*level, &self.document.text(text)),
                Block::Item(item) => self.item(item)?,
                Block::Line(line) if header(self.text, self.document, index).is_some() => self.header(line)?,
                Block::Line(line) => self.line(line)?,
            }
        }
        self.link_sub_steps();
        self.link_needs()
    }

    fn heading(&mut self, level: u8, text: &str) {
        self.columns = None;
        self.heading_level = level;
        self.phase = match syntax::phase_number(text) {
            Some(number) => Some((self.phase_numbered(number), level)),
            None => self.phase.filter(|&(_, phase_level)| level > phase_level),
        };
    }

    fn header(&mut self, line: &Range<usize>) -> Flawed<()> {
        let columns = Columns::of(&self.text[line.clone()]);
        if columns.as_ref().is_some_and(|it| it.status.is_none() && it.number.is_some()) && self.phase.is_some() {
            return Err((line.start, Flaw::NoStatusColumn));
        }
        if columns.is_some() {
            self.tabled_phase = self.phase.map(|(phase, _)| phase);
        }
        self.columns = columns;
        Ok(())
    }

    fn line(&mut self, line: &Range<usize>) -> Flawed<()> {
        let text = &self.text[line.clone()];
        let is_row = |columns: &Columns| if columns.bordered { text.starts_with('|') } else { text.contains('|') };
        if self.columns.as_ref().is_none_or(|columns| columns.status.is_none()) && table::looks_like_a_step(text) {
            return Err((line.start, Flaw::NoStatusColumn));
        }
        if !self.columns.as_ref().is_some_and(is_row) {
            self.columns.take_if(|columns| !columns.bordered);
            self.phase_needs(line);
            return Ok(());
        }
        if table::is_rule(text) { Ok(()) } else { self.row(line) }
    }

    fn phase_needs(&mut self, line: &Range<usize>) {
        let text = self.document.text(line);
        let Some(needs) = syntax::phase_needs(&text) else { return };
        let unnamed = || Part::holder(Key::of_phase(""), "a phase", Role::Phase);
        let (phase, _) = *self.phase.get_or_insert_with(|| {
            self.plan.parts.push(unnamed());
            (self.plan.parts.len() - 1, self.heading_level)
        });
        self.needs.push((phase, line.start, needs.into()));
    }

    fn row(&mut self, line: &Range<usize>) -> Flawed<()> {
        let Some(Columns { number, title, status: Some(status), needs, .. }) = self.columns else { return Ok(()) };
        table::split(self.text, line.clone(), &mut self.cells);
        let cell = |column: Option<usize>| {
            column.and_then(|column| self.cells.get(column)).map(|cell| self.document.text(cell)).unwrap_or_default()
        };
        let (number, title, needs, written) = (cell(number), cell(Some(title)), cell(needs), cell(Some(status)));
        if number.is_empty() && title.is_empty() {
            return Ok(());
        }
        let start = self.cells.get(status).ok_or((line.start, Flaw::ShortRow))?.start;
        let unknown = || (line.start, Flaw::UnknownStatus(written.to_string()));
        let (status, length) = syntax::status_in_cell(&written).ok_or_else(unknown)?;
        let start = start + self.text[start..line.end].find(&written[..length]).ok_or_else(unknown)?;
        let (number, title) = match syntax::number_in_cell(&number) {
            Some(number) => (Some(number), &*title),
            None if title.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') => (Some(&*title), ""),
            None => syntax::numbered(&title).map_or((None, &*title), |(number, title)| (Some(number), title)),
        };
        let place = self.add_step(number, title, status, Mark::Cell(start..start + length), line.start)?;
        self.needs.extend((!matches!(&*needs, "" | "-")).then(|| (place, line.start, needs.into_owned())));
        Ok(())
    }

    fn item(&mut self, item: &Item) -> Flawed<()> {
        self.outer_items.resize(item.depth, None);
        let outer = self.outer_items.last().copied().flatten();
        let step = self.boxed_step(item)?;
        if let (Some(step), Some(outer)) = (step, outer) {
            self.supersede(outer, step);
        }
        self.outer_items.push(step.or(outer));
        Ok(())
    }

    fn boxed_step(&mut self, item: &Item) -> Flawed<Option<usize>> {
        let text = self.document.text(&item.text);
        let Some(checkbox) = &item.checkbox else {
            self.phase_needs(&item.text);
            let odd_box = text.strip_prefix('[').and_then(|rest| rest.split_once("] ")).map(|(inside, _)| inside);
            let odd_box = odd_box.filter(|inside| inside.chars().count() == 1 && !inside.contains(char::is_numeric));
            return match odd_box {
                Some(inside) if !self.has_table => Err((item.text.start, Flaw::UnknownStatus(format!("[{inside}]")))),
                _ => Ok(None),
            };
        };
        let (text, needs) = syntax::title_and_needs(&text);
        let (number, title) = syntax::numbered(text).map_or((None, text), |(number, title)| (Some(number), title));
        let counts = self.phase.is_some_and(|(phase, _)| number.is_some() || self.tabled_phase != Some(phase));
        if item.whole.is_empty() || (self.has_table && !counts) {
            return Ok(None);
        }
        let mark = Mark::Box(checkbox.inside.clone());
        let place = self.add_step(number, title, checkbox.status, mark, item.text.start)?;
        self.needs.extend((!needs.is_empty()).then(|| (place, item.text.start, needs.into())));
        Ok(Some(place))
    }

    fn add_step(&mut self, number: Option<&str>, title: &str, status: Status, mark: Mark, at: usize) -> Flawed<usize> {
        let within = self.phase_of(number);
        let mut key = number.map_or_else(|| Key::of_title(title), Key::of_number);
        if self.plan.find(key).is_some() {
            if let Some(number) = number {
                return Err((at, Flaw::RepeatedNumber(number.into())));
            }
            key = key.repeated(*self.repeats.entry(key).and_modify(|times| *times += 1).or_insert(1));
        }
        let name = number.map_or_else(|| title.into(), |number| [number, " ", title].concat());
        let (number_length, mark) = (number.map_or(0, str::len), Some(mark));
        Ok(self.add(Part { key, name, status, number_length, role: Role::Step, mark, within, needs: Vec::new() }))
    }

    /// Where no heading says `Phase 2`, the steps numbered `2.…` are phase 2.
    fn phase_of(&mut self, number: Option<&str>) -> Option<usize> {
        let prefix = number.and_then(|number| number.split_once('.')).map(|(prefix, _)| prefix);
        let Some((phase, _)) = self.phase else { return Some(self.phase_numbered(prefix?)) };
        if let Some(prefix) = prefix
            && self.plan.parts[phase].key == Key::of_phase("")
        {
            self.plan.places.entry(Key::of_phase(prefix)).or_insert(phase);
        }
        Some(phase)
    }

    fn phase_numbered(&mut self, number: &str) -> usize {
        let key = Key::of_phase(number);
        self.plan.find(key).unwrap_or_else(|| self.add(Part::holder(key, &format!("phase {number}"), Role::Phase)))
    }

    fn add(&mut self, part: Part) -> usize {
        self.plan.places.insert(part.key, self.plan.parts.len());
        self.plan.parts.push(part);
        self.plan.parts.len() - 1
    }

    fn supersede(&mut self, outer: usize, step: usize) {
        self.plan.parts[outer].role = Role::Superseded;
        self.plan.parts[step].within = Some(outer);
    }

    /// Puts `2.1a` under `2.1`, which lives on for its dependents even if its row has gone.
    fn link_sub_steps(&mut self) {
        let mut place = 0;
        while let Some(part) = self.plan.parts.get(place) {
            if let Some(number) = part.number().and_then(syntax::superseded_by) {
                let key = Key::of_number(number);
                let stand_in =
                    Part { number_length: number.len(), within: part.within, ..Part::holder(key, number, Role::Step) };
                let outer = self.plan.find(key).unwrap_or_else(|| self.add(stand_in));
                if !self.plan.outwards(outer).any(|at| at == place) {
                    self.supersede(outer, place);
                }
            }
            place += 1;
        }
    }

    fn link_needs(&mut self) -> Flawed<()> {
        for (place, at, list) in std::mem::take(&mut self.needs) {
            for (written, key) in syntax::needs(&list, self.plan.parts[place].role == Role::Phase) {
                let need = self.plan.find(key).ok_or_else(|| (at, Flaw::UnknownDependency(written.into())))?;
                // A sub-step that names the step it replaces means only to come in its place.
                if !self.plan.lineage(place).skip(1).any(|outer| outer.key == key) {
                    self.plan.parts[place].needs.push(need);
                }
            }
        }
        Ok(())
    }
}

impl Part {
    fn holder(key: Key, name: &str, role: Role) -> Self {
        let (name, status) = (name.into(), Status::Pending);
        Self { key, name, status, number_length: 0, role, mark: None, within: None, needs: Vec::new() }
    }
}

/// The line at `index`, if it heads a table.
fn header<'a>(text: &str, document: &'a Document, index: usize) -> Option<&'a Range<usize>> {
    let [Block::Line(line), Block::Line(next), ..] = &document.blocks[index..] else { return None };
    let is_header = table::is_rule(&text[next.clone()]) && text[line.clone()].contains('|');
    // A rule that only parts the rows of one table has a row above it, which has a status.
    let has_status = |cell: &str| syntax::status_in_cell(cell.trim()).is_some() && !matches!(cell.trim(), "" | "-");
    (is_header && (Columns::of(&text[line.clone()]).is_some() || !text[line.clone()].split('|').any(has_status)))
        .then_some(line)
}
