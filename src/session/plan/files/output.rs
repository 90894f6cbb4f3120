//! `.caw/iteration_output.md`: what each iteration did, in the model's words. It stays within about 1 MB.

use std::path::Path;

use anyhow::Result;

use super::IterationView;
use crate::sys::files::{self, Survive};
use crate::text::{abridged, printable};

const TITLE: &str = "# Iteration Output\n";
const CUT: &str = "\nEarlier iterations are in `shipkit history`.\n";
const LIMIT_BYTES: usize = 1024 * 1024;
const NOTES_UNITS: usize = 2_000;

pub fn write(path: &Path, iterations: &[IterationView]) -> Result<()> {
    let mut size = 0;
    let fits = |section: &String| {
        size += section.len();
        size < LIMIT_BYTES
    };
    let mut parts: Vec<_> = iterations.iter().rev().map(section).take_while(fits).collect();
    parts.push([TITLE, if parts.len() < iterations.len() { CUT } else { "" }].concat());
    parts.reverse();
    files::replace(path, parts.concat().as_bytes(), Survive::Crash)
}

/// The model's words go in an indented code block, where nothing that they hold is Markdown.
fn section(iteration: &IterationView) -> String {
    let IterationView { number, summary, record, .. } = iteration;
    let mut text = format!("\n## Iteration {number}\n\nStatus: {}\n\n", record.verdict);
    let notes = abridged(iteration.notes.trim(), NOTES_UNITS, "\n[…]\n");
    let words = [Some(*summary), record.problem.as_deref(), Some(&notes)].into_iter().flatten();
    for line in printable(&words.collect::<Vec<_>>().join("\n")).lines() {
        text.extend([if line.is_empty() { "" } else { "    " }, line, "\n"]);
    }
    text
}
