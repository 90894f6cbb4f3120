//! A `.shipkit/*.local.md` file: read leniently, and edited without touching any other byte.

mod body;
mod header;
mod layout;
mod name;
#[cfg(test)]
mod tests;

use std::fmt;

pub use self::body::{Body, Entry};
pub use self::header::Header;
use self::layout::Layout;
pub use self::name::{Family, FileName, short_session};

pub const MAX_FILE_MEGABYTES: u64 = 16;

/// Why a file cannot be understood.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub line: usize,
    pub cause: String,
}

impl Problem {
    fn at(line: usize, cause: impl Into<String>) -> Self {
        Self { line, cause: cause.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "line {}: {}", self.line, self.cause)
    }
}

impl std::error::Error for Problem {}

/// Kept as bytes, so that one which is not UTF-8 survives an edit.
#[derive(Clone, Debug)]
pub struct Document {
    bytes: Vec<u8>,
    layout: Layout,
    header: Header,
}

impl Document {
    pub fn parse(bytes: Vec<u8>) -> Result<Self, Problem> {
        let is_utf16 = encoding_rs::Encoding::for_bom(&bytes).is_some_and(|(found, _)| found != encoding_rs::UTF_8);
        let bytes = if is_utf16 { crate::text::decode(&bytes).into_owned().into_bytes() } else { bytes };
        let layout = Layout::of(&bytes)?;
        let header = Header::read(&bytes, &layout)?;
        Ok(Self { bytes, layout, header })
    }

    /// The file for a loop that shipkit starts.
    pub fn compose(skill: &str, header: &Header, task: &str) -> Result<Self, Problem> {
        let promise = header.promise.as_deref().unwrap_or_default();
        let text = format!(
            "---\nskill: {}\nenabled: {}\niteration: {}\nmax_iterations: {}\ncompletion_promise: {}\n---\n{}",
            header::scalar(skill),
            header.enabled,
            header.iteration,
            header.max_iterations,
            header::quoted(promise),
            body::compose(task),
        );
        Self::parse(text.into_bytes())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    /// `known_task` is skipped when looking for headings, since a task may hold any text.
    pub fn body(&self, known_task: &str) -> Body<'_> {
        Body::read(&self.bytes[self.layout.body..], known_task)
    }

    /// Makes the frontmatter say `wanted`, changing only the values that differ. Says whether any did.
    pub fn set_header(&mut self, wanted: &Header) -> Result<bool, Problem> {
        let changes = self.header.changes_to(wanted);
        if changes.is_empty() {
            return Ok(false);
        }
        let mut front = self.bytes[..self.layout.body].to_vec();
        let mut layout = self.layout.clone();
        for (key, value) in &changes {
            layout.set(&mut front, key, value);
        }
        // The edit goes by lines, so YAML itself must confirm that it means what was wanted.
        if !Header::read(&front, &layout).is_ok_and(|header| header == *wanted) {
            let line = self.layout.line_of(&self.bytes, changes[0].0);
            return Err(Problem::at(line, "shipkit can only update frontmatter with one `key: value` on each line"));
        }
        self.bytes.splice(..self.layout.body, front);
        self.layout = layout;
        self.header = wanted.clone();
        Ok(true)
    }

    /// Appends `### Iteration {iteration}` with `notes`.
    pub fn add_entry(&mut self, iteration: u32, notes: &str, known_task: &str) {
        let entry = self.body(known_task).addition(iteration, notes);
        let gap = if self.bytes.ends_with(b"\n") { "" } else { "\n" };
        self.bytes.extend(format!("{gap}{entry}").replace('\n', self.layout.line_end).bytes());
    }
}
