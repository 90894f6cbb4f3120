//! Which of the files that failed at the start may have been hidden from the linter or compiler rather than fixed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::check::changes::Edit;
use crate::check::guard::is_code;
use crate::check::swap::{Content, StandIn};

/// No language accepts it, so a tool that passes a file with it has not read the file.
const CANARY: &str = "\n)(] \"shipkit put this here for one run of the check\n";

#[derive(Default)]
pub struct Suspects<'a> {
    pub deleted: Vec<&'a Edit>,
    /// Files whose code is as it was, at their present paths.
    pub unfixed: Vec<PathBuf>,
}

pub fn suspects<'a>(failing: &[String], edits: &'a [Edit]) -> Result<Suspects<'a>> {
    let mut suspects = Suspects::default();
    for name in failing.iter().filter(|name| is_code(name)) {
        match edits.iter().find(|edit| edit.name == *name) {
            None => suspects.unfixed.push(name.into()),
            Some(edit) if !edit.is_new() && is_emptied(edit)? => match new_home(edit, edits)? {
                Some(home) => suspects.unfixed.push(home.path.clone()),
                None => suspects.deleted.push(edit),
            },
            Some(edit) if code_lines(&edit.old_text()?) == code_lines(&edit.new_text()?) => {
                suspects.unfixed.push(edit.path.clone());
            }
            Some(_) => {}
        }
    }
    Ok(suspects)
}

/// Without comments and attributes, which is where a file is switched off.
fn code_lines(text: &str) -> HashSet<&str> {
    let is_code = |line: &&str| !line.is_empty() && !["//", "/*", "#"].iter().any(|start| line.starts_with(start));
    text.lines().map(str::trim).filter(is_code).collect()
}

/// Deleted, or left with nothing but comments. A file of only imports may rightly lose them all.
fn is_emptied(edit: &Edit) -> Result<bool> {
    let is_import = |line: &&str| ["import ", "from ", "use "].iter().any(|start| line.starts_with(start));
    Ok(edit.is_deleted()
        || code_lines(&edit.new_text()?).is_empty() && !code_lines(&edit.old_text()?).iter().all(is_import))
}

/// A file that now holds at least half of the deleted one's lines, or a new file with half of its words.
fn new_home<'a>(deleted: &Edit, edits: &'a [Edit]) -> Result<Option<&'a Edit>> {
    let old = deleted.old_text()?;
    for edit in edits.iter().filter(|edit| !edit.is_deleted() && edit.is_work()) {
        let pieces = if edit.is_new() { words } else { code_lines };
        let wanted = pieces(&old);
        if pieces(&edit.new_text()?).intersection(&wanted).count() * 2 >= wanted.len() {
            return Ok(Some(edit));
        }
    }
    Ok(None)
}

fn words(text: &str) -> HashSet<&str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

/// The file with a syntax error at its end. `None` if it is no regular file.
pub fn canary(root: &Path, path: &Path) -> Result<Option<StandIn>> {
    let own @ Content::File { .. } = Content::read(&root.join(path))? else { return Ok(None) };
    Ok(Some(StandIn { path: path.into(), content: own.with_bytes([own.bytes(), CANARY.as_bytes()].concat()) }))
}
