//! Steps that are rows of a table.

use std::ops::Range;

use super::Reader;
use crate::plan::file::draft::Flawed;
use crate::plan::file::error::Flaw;
use crate::plan::file::mark::{Mark, Slot};
use crate::plan::file::table::{self, Columns};
use crate::plan::file::{Body, Part, syntax};

impl Reader<'_> {
    pub(super) fn header(&mut self, line: &Range<usize>) -> Flawed<()> {
        let columns = Columns::of(&self.document.source()[line.clone()]);
        if columns.as_ref().is_some_and(|it| it.status.is_none() && it.number.is_some()) && self.phase.is_some() {
            return Err((line.start, Flaw::NoStatusColumn));
        }
        if columns.is_some() {
            self.tabled_phase = self.phase.map(|(phase, _)| phase);
        }
        self.table = columns.map(|columns| (columns, line.clone()));
        Ok(())
    }

    /// Reads `line` if it belongs to the table, and says whether it did.
    pub(super) fn row(&mut self, line: &Range<usize>) -> Flawed<bool> {
        let text = &self.document.source()[line.clone()];
        let columns = self.table.as_ref().map(|(columns, _)| columns);
        if columns.is_none_or(|columns| columns.status.is_none()) && table::looks_like_a_step(text) {
            return Err((line.start, Flaw::NoStatusColumn));
        }
        if !columns.is_some_and(|it| if it.bordered { text.starts_with('|') } else { text.contains('|') }) {
            self.table.take_if(|(columns, _)| !columns.bordered);
            return Ok(false);
        }
        if self.scan.has_table && !table::is_rule(text) {
            self.step_in(line)?;
        }
        Ok(true)
    }

    fn step_in(&mut self, line: &Range<usize>) -> Flawed<()> {
        let Some((Columns { number, title, status: Some(status), needs, .. }, ref header)) = self.table else {
            return Ok(());
        };
        let source = self.document.source();
        let header = header.clone();
        table::split(source, line.clone(), &mut self.cells);
        let cell = |column: Option<usize>| {
            column.and_then(|column| self.cells.get(column)).map(|cell| self.document.text(cell)).unwrap_or_default()
        };
        let number = cell(number);
        let title = cell(Some(title));
        let needs = cell(needs);
        let written = cell(Some(status));
        if number.is_empty() && title.is_empty() {
            return Ok(());
        }
        let start = self.cells.get(status).ok_or((line.start, Flaw::ShortRow))?.start;
        let unknown = || (line.start, Flaw::UnknownStatus(written.to_string()));
        let (status, length) = syntax::status_in_cell(&written).ok_or_else(unknown)?;
        let start = start + source[start..line.end].find(&written[..length]).ok_or_else(unknown)?;
        let (number, title) = match syntax::number_in_cell(&number) {
            Some(number) => (Some(number), &*title),
            None if title.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') => (Some(&*title), ""),
            None => syntax::numbered(&title).map_or((None, &*title), |(number, title)| (Some(number), title)),
        };
        let step = Part {
            status,
            marks: vec![Mark { slot: Slot::Cell, range: start..start + length, status }],
            heading: self.heading,
            body: Body::Row { header: header.clone(), line: line.clone() },
            ..Part::step(number, title)
        };
        let place = self.add_step(step, header.start);
        if !needs.is_empty() {
            self.draft.declare(place, line.start, &needs);
        }
        Ok(())
    }
}
