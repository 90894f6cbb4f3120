//! Examples in documentation are tests that cannot be swapped back, so they are compared. One may move to another file.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use super::Objection;
use super::original_tests::is_rust;
use super::users::files_that_mention;
use crate::check::changes::Edit;
use crate::check::guard::doc_examples::{self, Example};
use crate::sys::files::without_dots;

pub fn changed_in_rust(edits: &[Edit], root: &Path) -> Result<Option<Objection>> {
    let mut sources = Vec::new();
    for edit in edits.iter().filter(|edit| edit.is_work()) {
        if is_rust(edit) || is_included_markdown(edit, root)? {
            sources.push(edit);
        }
    }
    let examples = |edit: &Edit, text: String| -> Vec<Example> {
        if is_rust(edit) { doc_examples::in_rust(&text) } else { doc_examples::in_markdown(&text) }
    };
    let mut now = Vec::new();
    for &edit in &sources {
        now.extend(examples(edit, edit.new_text()?));
    }
    let mut files = Vec::new();
    for edit in sources {
        let is_lost = |old: &Example| !now.iter().any(|new| old.is_kept_in(new));
        if examples(edit, edit.old_text()?).iter().any(is_lost) {
            files.push(edit);
        }
    }
    Ok(Objection::about_any("a Rust doc example was changed", &files))
}

/// Whether a Rust file takes this file for its documentation.
fn is_included_markdown(edit: &Edit, root: &Path) -> Result<bool> {
    const INCLUDE: &str = "doc = include_str!(\"";
    let is_in_a_crate = || edit.path.ancestors().skip(1).any(|folder| root.join(folder).join("Cargo.toml").exists());
    if !edit.has_extension("md") || !is_in_a_crate() {
        return Ok(false);
    }
    let includes = |source: &Path, text: &str| {
        let mut paths = text.split(INCLUDE).skip(1).filter_map(|rest| rest.split('"').next());
        paths.any(|path| without_dots(&root.join(source).with_file_name("").join(path)) == root.join(&edit.path))
    };
    Ok(files_that_mention(INCLUDE, root)?.iter().any(|(source, text)| includes(source, text)))
}

/// Only for a check that runs doctests, since most docstrings are not run.
pub fn changed_in_python(edits: &[Edit]) -> Result<Option<Objection>> {
    let sources = || edits.iter().filter(|edit| edit.is_work() && edit.has_extension("py"));
    let mut now = HashSet::new();
    for edit in sources() {
        now.extend(doc_examples::in_python(&edit.new_text()?));
    }
    let mut files = Vec::new();
    for edit in sources() {
        if doc_examples::in_python(&edit.old_text()?).iter().any(|example| !now.contains(example)) {
            files.push(edit);
        }
    }
    Ok(Objection::about_any("a Python doctest was changed", &files))
}
